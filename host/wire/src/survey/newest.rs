//! Finding the newest revision that a server speaks.

use std::pin::pin;
use std::time::Duration;

use serde_json::Value;
use tokio::time::timeout;

use super::named_in;
use super::replay::Replay;
use crate::RpcError;
use crate::{Endpoint, Exchange, Fault, FaultKind, Reply, Revision, Session};

/// After so long without an answer to discovery, `initialize` is sent as well.
const SILENCE: Duration = Duration::from_secs(1);
/// A server that was only slow answers both. One that has now answered `initialize` gets this
/// much longer for discovery.
const LAST_CHANCE: Duration = Duration::from_millis(200);

struct Attempt {
    session: Session,
    exchange: Exchange,
}

/// Gives the endpoint to go on with. For a server that completes no handshake, the revision is
/// the one in which the command can best say what is wrong.
pub async fn newest_revision(endpoint: Endpoint) -> Result<(Revision, Endpoint), Fault> {
    let replay = Replay::default();
    let endpoint = endpoint.layered(|inner| replay.wrap(inner));
    let found = find(&endpoint, &replay).await;
    replay.settle();
    Ok((found?, endpoint))
}

async fn find(endpoint: &Endpoint, replay: &Replay) -> Result<Revision, Fault> {
    endpoint.ready().await?;
    let mut discovering = pin!(attempt(endpoint, Revision::modern()));
    let mut initializing = pin!(initialize(endpoint));
    let mut initialized = None;
    let discovered = match endpoint
        .clock
        .deadline(SILENCE)
        .wait_for(&mut discovering)
        .await
    {
        Some(discovered) => Some(discovered),
        None => tokio::select! {
            biased;
            discovered = &mut discovering => Some(discovered),
            outcome = &mut initializing => {
                let is_agreed = outcome.as_ref().is_ok_and(|attempt| attempt.exchange.reply.result().is_some());
                initialized = Some(outcome);
                let patience = if is_agreed { LAST_CHANCE } else { endpoint.timeout };
                timeout(patience, &mut discovering).await.ok()
            }
        },
    };

    match discovered {
        Some(Ok(Attempt { exchange, .. }))
            if exchange.reply.result().is_some()
                && named_in(&exchange.reply).contains(&Revision::modern()) =>
        {
            if let Some(Ok(unused)) = initialized {
                unused.session.close().await;
            }
            replay.keep("server/discover", &exchange.reply);
            return Ok(Revision::modern());
        }
        Some(Err(fault)) if !may_be_a_refusal(&fault, endpoint) => return Err(fault),
        _ => {}
    }

    let Attempt { session, exchange } = match initialized {
        Some(outcome) => outcome?,
        None => initializing.await?,
    };
    // A result names the revision that was agreed on, and an error may name those that would be.
    let named = named_in(&exchange.reply).pop_last();
    let is_as_offered = exchange.reply.result().is_some() && named == Some(Revision::legacy());
    if !(is_as_offered && replay.keep("initialize", &exchange.reply)) {
        session.close().await;
    }
    Ok(named.unwrap_or_else(|| revision_to_blame(&exchange.reply)))
}

/// A server that fails at `initialize` for a reason of its own does know the method.
fn revision_to_blame(initialized: &Reply) -> Revision {
    let response: Value = serde_json::from_slice(initialized.last()).unwrap_or_default();
    match response["error"]["code"].as_i64() {
        Some(RpcError::METHOD_NOT_FOUND) | None => Revision::modern(),
        Some(_) => Revision::legacy(),
    }
}

/// Servers turn away a request that they do not know in all these ways.
fn may_be_a_refusal(fault: &Fault, endpoint: &Endpoint) -> bool {
    match fault.kind {
        FaultKind::Dropped
        | FaultKind::TimedOut
        | FaultKind::Died
        | FaultKind::Forbidden
        | FaultKind::Unavailable => true,
        // Over stdio, some end at once.
        FaultKind::Unreachable => !endpoint.features().http,
        _ => false,
    }
}

async fn initialize(endpoint: &Endpoint) -> Result<Attempt, Fault> {
    match attempt(endpoint, Revision::legacy()).await {
        // It may have been discovery that ended the process.
        Err(fault) if fault.kind == FaultKind::Unreachable && !endpoint.features().http => {
            attempt(endpoint, Revision::legacy()).await
        }
        outcome => outcome,
    }
}

async fn attempt(endpoint: &Endpoint, revision: Revision) -> Result<Attempt, Fault> {
    let mut session = Session::new(endpoint.clone(), revision);
    let exchange = session.handshake().await?;
    Ok(Attempt { session, exchange })
}
