//! Whether a target is up, which revisions it speaks, and which tools it has.

mod newest;
mod old_transport;
mod replay;

use std::collections::BTreeSet;

pub use newest::newest_revision;
pub(crate) use old_transport::refuse_old_transport;

use serde_json::{Value, json};

use crate::{
    Conversation, Endpoint, Exchange, Fault, FaultKind, List, Listing, Reply, Revision, Session,
};

pub enum Health {
    /// With the result of its handshake, sound or not. That is null if it has none.
    Speaks(Value),
    /// The target works, but not in this revision. The text says what it answered.
    Refuses(String),
}

/// A refusal counts only from a target that is seen to speak something else. Otherwise a wrong
/// path or a broken server would pass for one.
pub async fn health(endpoint: &Endpoint, revision: &Revision) -> Result<Health, Fault> {
    let exchange = handshake(endpoint, revision).await?;
    let greeting = exchange.reply.result();
    let is_agreed = greeting.is_some() && named_in(&exchange.reply).contains(revision);
    if is_agreed || serves_without_discovery(endpoint, revision).await? {
        return Ok(Health::Speaks(greeting.unwrap_or_default()));
    }
    let spoken = spoken_revisions(endpoint).await?;
    let summary = exchange.summary();
    if spoken.is_empty() || spoken.contains(revision) {
        let message = format!(
            "{} completes no MCP handshake for {revision}: {summary}",
            endpoint.label()
        );
        let fault = Fault::new(FaultKind::NoHandshake, message);
        return Err(fault.hint("check the URL's path, and the server's log"));
    }
    let spoken = spoken
        .iter()
        .map(Revision::as_str)
        .collect::<Vec<_>>()
        .join(", ");
    Ok(Health::Refuses(format!(
        "the target refuses {revision} as a whole, and speaks {spoken}; it answered {summary}"
    )))
}

/// The handshake's result, for work that is nothing without the revision.
pub async fn greeting(endpoint: &Endpoint, revision: &Revision) -> Result<Value, Fault> {
    match health(endpoint, revision).await? {
        Health::Speaks(greeting) => Ok(greeting),
        Health::Refuses(answer) => Err(Fault::new(FaultKind::NoHandshake, answer)
            .hint("choose a revision with --protocol-version")),
    }
}

/// Whether a handshake's result declares a capability, given as a JSON pointer.
pub fn declares(greeting: &Value, capability: &str) -> bool {
    let declared = greeting["capabilities"].pointer(capability);
    declared.is_some_and(|declared| !declared.is_null() && declared != false)
}

/// The tools, and a conversation that knows their headers and output schemas.
pub async fn list_tools(
    endpoint: &Endpoint,
    revision: &Revision,
) -> Result<(Listing, Conversation), Fault> {
    let mut session = Session::new(endpoint.clone(), revision.clone());
    let listing = match session.open().await {
        Ok(None) => session.list(List::TOOLS).await,
        Ok(Some(exchange)) => Ok(Listing {
            items: Vec::new(),
            exchange,
            has_loop: false,
        }),
        Err(fault) => Err(fault),
    };
    let conversation = session.conversation.for_another_session();
    session.close().await;
    Ok((listing?, conversation))
}

/// The revisions that the target accepts, or says that it does.
pub async fn spoken_revisions(endpoint: &Endpoint) -> Result<BTreeSet<Revision>, Fault> {
    let mut spoken = BTreeSet::new();
    for revision in Revision::known() {
        spoken.extend(named_in(&handshake(endpoint, &revision).await?.reply));
    }
    if spoken.is_empty() {
        old_transport::look_for(endpoint).await?;
    }
    Ok(spoken)
}

async fn handshake(endpoint: &Endpoint, revision: &Revision) -> Result<Exchange, Fault> {
    let mut session = Session::new(endpoint.clone(), revision.clone());
    let exchange = session.handshake().await?;
    session.close().await;
    Ok(exchange)
}

/// A stateless server with a broken `server/discover` has a finding, and can still be tested.
async fn serves_without_discovery(endpoint: &Endpoint, revision: &Revision) -> Result<bool, Fault> {
    if !revision.is_stateless() {
        return Ok(false);
    }
    let mut session = Session::new(endpoint.clone(), revision.clone());
    let exchange = session.request(List::TOOLS.method, json!({})).await?;
    let result = exchange.reply.result().unwrap_or_default();
    Ok(result["resultType"].is_string() && result["tools"].is_array())
}

fn named_in(reply: &Reply) -> BTreeSet<Revision> {
    let message: Value = serde_json::from_slice(reply.last()).unwrap_or_default();
    let lists = [
        &message["result"]["supportedVersions"],
        &message["error"]["data"]["supported"],
    ];
    let listed = lists.into_iter().filter_map(Value::as_array).flatten();
    let dates = listed
        .chain([&message["result"]["protocolVersion"]])
        .filter_map(Value::as_str);
    dates
        .filter(|date| date.starts_with('2'))
        .filter_map(|date| date.parse().ok())
        .collect()
}

/// An open session, with its handshake's result.
pub async fn connect(endpoint: &Endpoint, revision: &Revision) -> Result<(Session, Value), Fault> {
    let mut session = Session::new(endpoint.clone(), revision.clone());
    let reply = session.handshake().await?.reply;
    let result = match reply.result() {
        Some(result) if named_in(&reply).contains(revision) => result,
        _ => {
            session.close().await;
            // This says what is wrong, unless the server is one that works without discovery.
            let result = greeting(endpoint, revision).await?;
            return Ok((Session::new(endpoint.clone(), revision.clone()), result));
        }
    };
    if !revision.is_stateless() {
        session
            .notify("notifications/initialized", Value::Null)
            .await?;
    }
    Ok((session, result))
}

/// The stateless revision, or the newest with sessions for a target that refuses that.
pub async fn modern_or_legacy(endpoint: &Endpoint) -> Result<Revision, Fault> {
    Ok(match health(endpoint, &Revision::modern()).await? {
        Health::Speaks(_) => Revision::modern(),
        Health::Refuses(_) => Revision::legacy(),
    })
}
