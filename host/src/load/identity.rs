//! Who the users are. They take the identities in turn.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};
use wire::{Conversation, Endpoint, Session, redact};

use super::Workload;
use super::call::Call;
use super::scope::IDENTITY;
use crate::error::{Result, usage};
use crate::target::Target;
use crate::words::{self, CONFIRMATIONS, Words};

/// The target's own credential, as in scenarios.
pub const USUAL: &str = "lane";

#[derive(Clone)]
pub struct Identity {
    pub name: String,
    pub endpoint: Endpoint,
    /// The workload's variables, and its own.
    pub constants: Map<String, Value>,
}

/// Those of the workload and of `--identity`. The target's own credential keeps a single one company.
pub async fn resolve(
    workload: &Workload,
    tokens: &BTreeMap<String, String>,
    target: &Target,
    usual: &Endpoint,
) -> Result<Vec<Identity>> {
    let mut names: BTreeSet<_> = workload
        .identities
        .keys()
        .chain(tokens.keys())
        .map(String::as_str)
        .collect();
    if names.is_empty() || (names.len() == 1 && usual.credential().has_authorization()) {
        names.insert(USUAL);
    }

    let mut identities = Vec::new();
    for name in names {
        let endpoint = match (tokens.get(name), target.stack()) {
            (Some(token), _) => Some(usual.with_bearer(token)?),
            (None, _) if name == USUAL => Some(usual.clone()),
            // The lane gives the route to its usual layout.
            (None, Some(stack)) if workload.has_second_backend() => {
                let own = stack.endpoint_as(name).await?;
                own.map(|own| usual.clone().with_credential(own.credential().clone()))
            }
            (None, Some(stack)) => stack.endpoint_as(name).await?,
            (None, None) => None,
        };
        let unknown = || {
            usage!("the target has no identity `{name}`")
                .hint(format!("give its token with --identity {name}=VAR"))
        };
        let mut constants = workload.vars.clone();
        constants.extend(workload.identities.get(name).cloned().unwrap_or_default());
        constants.insert(IDENTITY.into(), name.into());
        let mut of_others = workload.identities.values().flat_map(Map::keys);
        if let Some(variable) = of_others.find(|variable| !constants.contains_key(*variable)) {
            return Err(usage!("the identity `{name}` has no `{variable}`")
                .hint("set it under `identities` or `vars`"));
        }
        identities.push(Identity {
            name: name.into(),
            endpoint: endpoint.ok_or_else(unknown)?,
            constants,
        });
    }
    Ok(identities)
}

/// For each call, the words that only each identity gets while nobody else calls. There are none
/// for a call with variables, whose expectation must tell whose a reply is.
pub async fn learn_own_words(
    identities: &[Identity],
    calls: &[Call],
    conversation: &Conversation,
) -> Vec<Vec<Words>> {
    let mut own_words = vec![Vec::new(); calls.len()];
    if identities.len() < 2 {
        return own_words;
    }
    for (call, own_words) in calls.iter().zip(&mut own_words) {
        if call.variables_sent().is_empty() {
            *own_words = own_words_of(call, identities, conversation).await;
        }
    }
    own_words
}

/// In a session of its own, so that no word of a session's or a replica's passes for the identity's.
async fn answer_to(call: &Call, identity: &Identity, conversation: &Conversation) -> Option<Value> {
    let mut session = Session::continuing(
        identity.endpoint.clone(),
        conversation.for_another_session(),
    );
    session.open().await.ok()?;
    let exchange = session.request(call.method(), call.params()).await;
    session.close().await;
    exchange.ok()?.outcome.ok()?.result().cloned()
}

async fn own_words_of(
    call: &Call,
    identities: &[Identity],
    conversation: &Conversation,
) -> Vec<Words> {
    let mut answers = vec![Vec::new(); identities.len()];
    let mut own_words = Vec::new();
    for _ in 0..=CONFIRMATIONS {
        for turn in words::turns(identities.len()) {
            // The run itself reports a call that fails.
            let Some(result) = answer_to(call, &identities[turn], conversation).await else {
                return Vec::new();
            };
            // Workers on other machines get these words, and so none may be part of a secret.
            let masked = redact::text(result.to_string());
            let mut own = words::words_in(&result);
            own.retain(|word| masked.contains(word));
            answers[turn].push(own);
        }
        own_words = words::own_words(&answers);
        if own_words.iter().all(Words::is_empty) {
            return Vec::new();
        }
    }
    own_words
}
