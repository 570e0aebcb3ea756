//! Whether a target is up, and which revisions it speaks.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Client, Conversation, Endpoint, Reply, Revision};
use crate::error::{Result, failure};

pub enum Health {
    /// With the result of its handshake, if that worked.
    Speaks(Value),
    /// The target works, but not in this revision. The text says what it answered.
    Refuses(String),
}

/// A refusal counts only from a target that is seen to speak something else. Otherwise a wrong
/// path or a broken server would pass for one.
pub async fn health(endpoint: &Endpoint, revision: &Revision) -> Result<Health> {
    let reply = handshake(endpoint, revision).await?;
    let spoken_here = reply.result().is_some() && named_in(&reply).contains(revision);
    if spoken_here || serves_without_discovery(endpoint, revision).await? {
        return Ok(Health::Speaks(reply.result().unwrap_or_default()));
    }
    let (spoken, summary) = (spoken_revisions(endpoint).await?, reply.summary());
    if spoken.is_empty() || spoken.contains(revision) {
        let error =
            failure!("{} completes no MCP handshake for {revision}: {summary}", endpoint.label());
        return Err(error.hint("check the URL's path, and the server's log"));
    }
    let spoken = spoken.iter().map(Revision::as_str).collect::<Vec<_>>().join(", ");
    Ok(Health::Refuses(format!(
        "the target refuses {revision} as a whole, and speaks {spoken}; it answered {summary}"
    )))
}

/// The handshake's result, for work that is nothing without the revision.
pub async fn greeting(endpoint: &Endpoint, revision: &Revision) -> Result<Value> {
    match health(endpoint, revision).await? {
        Health::Speaks(greeting) => Ok(greeting),
        Health::Refuses(answer) => {
            Err(failure!("{answer}").hint("choose a revision with --protocol-version"))
        }
    }
}

/// Whether a handshake's result declares a capability, given as a JSON pointer.
pub fn declares(greeting: &Value, capability: &str) -> bool {
    greeting["capabilities"]
        .pointer(capability)
        .is_some_and(|declared| !declared.is_null() && declared != false)
}

/// The tools, or why there is no list, and a conversation that knows which headers they want.
pub async fn list_tools(
    endpoint: &Endpoint,
    revision: &Revision,
) -> Result<(Result<Vec<Value>, String>, Conversation)> {
    let mut client = Client::new(endpoint.clone(), revision.clone());
    let listed = async {
        client.open().await?;
        client.list_all("tools/list", "tools").await
    }
    .await;
    let conversation = client.conversation.for_another_session();
    client.close().await;
    Ok((listed?, conversation))
}

/// The revisions that the target accepts, or says that it does.
pub async fn spoken_revisions(endpoint: &Endpoint) -> Result<BTreeSet<Revision>> {
    let mut spoken = BTreeSet::new();
    for revision in Revision::known() {
        spoken.extend(named_in(&handshake(endpoint, &revision).await?));
    }
    Ok(spoken)
}

async fn handshake(endpoint: &Endpoint, revision: &Revision) -> Result<Reply> {
    let mut client = Client::new(endpoint.clone(), revision.clone());
    let reply = client.handshake().await?;
    client.close().await;
    Ok(reply)
}

/// A stateless server with a broken `server/discover` has a finding, and can still be tested.
async fn serves_without_discovery(endpoint: &Endpoint, revision: &Revision) -> Result<bool> {
    if !revision.is_stateless() {
        return Ok(false);
    }
    let reply =
        Client::new(endpoint.clone(), revision.clone()).request("tools/list", json!({})).await?;
    Ok(reply
        .result()
        .is_some_and(|result| result["resultType"].is_string() && result["tools"].is_array()))
}

fn named_in(reply: &Reply) -> BTreeSet<Revision> {
    let message: Value = serde_json::from_slice(reply.last()).unwrap_or_default();
    let lists = [&message["result"]["supportedVersions"], &message["error"]["data"]["supported"]];
    let listed = lists.into_iter().filter_map(Value::as_array).flatten();
    let dates = listed.chain([&message["result"]["protocolVersion"]]).filter_map(Value::as_str);
    dates.filter(|date| date.starts_with('2')).filter_map(|date| date.parse().ok()).collect()
}
