//! A workload made ready for one target.

use std::sync::Arc;

use serde_json::Value;
use wire::judge::{Judge, Question};
use wire::layer::TokenSource;
use wire::{Conversation, Endpoint, HarmlessCall, List, Message, Revision, survey};

use super::Workload;
use super::call::{Call, Request};
use super::data::Data;
use super::identity::{self, Identity};
use super::template::Template;
use super::unique::UniqueWords;
use crate::error::{Result, failure};
use crate::events;
use crate::fixture::orders::Backend;
use crate::lane::Route;
use crate::words::Words;

#[derive(Clone)]
pub struct Script {
    /// That of the first identity.
    pub endpoint: Endpoint,
    /// Before any session.
    conversation: Conversation,
    pub calls: Vec<Call>,
    /// There is at least one.
    pub identities: Vec<Identity>,
    /// For each call: those of each identity, or none at all.
    pub own_words: Vec<Vec<Words>>,
    pub data: Arc<Data>,
    pub unique_words: UniqueWords,
}

/// What opens a session.
pub struct Opening {
    pub initialize: Message,
    /// Its headers also suit any other request in the session.
    pub initialized: Message,
}

impl Script {
    /// Sees that the target speaks the revision, and learns its tools. `known_call` is one that
    /// it takes even if it cannot list them. `layout` is the route to two backends, if it is one.
    pub async fn prepare(
        workload: &Workload,
        identities: Vec<Identity>,
        revision: &Revision,
        known_call: Option<HarmlessCall>,
        layout: Option<&Route>,
    ) -> Result<Self> {
        let endpoint = identities[0].endpoint.clone();
        survey::greeting(&endpoint, revision).await?;
        let mut calls = workload.calls.clone();
        let (listing, conversation) = match survey::list_tools(&endpoint, revision).await {
            Ok((listing, conversation)) => (Some(listing), conversation),
            // Named calls can do without the list.
            Err(_) if !calls.is_empty() => (None, Conversation::new(revision.clone())),
            Err(fault) => return Err(fault.into()),
        };
        let tools = listing.as_ref().map_or(&[][..], |listing| &listing.items);
        let listed = |name: &str| {
            tools
                .iter()
                .find(|tool| List::TOOLS.name_of(tool) == Some(name))
        };
        if let Some(listing) = &listing {
            for name in calls.iter().filter_map(|call| served_name(call, layout)) {
                // A gateway may serve a tool that it does not list, so this is no refusal.
                if listing.is_sound() && listed(&name).is_none() {
                    events::note(format!("the target lists no tool \"{name}\""));
                }
            }
            if calls.is_empty() {
                calls.push(Call::of_tool(
                    &harmless_call(listing, known_call)?.tool,
                    None,
                ));
            }
        }
        for call in &mut calls {
            let Some(served) = served_name(call, layout) else {
                continue;
            };
            call.complete(listed(&served).map_or(&Value::Null, |tool| &tool["inputSchema"]));
            if let Request::Tool { name, .. } = &mut call.request {
                *name = served;
            }
        }
        Ok(Self {
            own_words: identity::learn_own_words(&identities, &calls, &conversation).await,
            identities,
            data: workload.data.clone(),
            unique_words: UniqueWords::new(),
            endpoint,
            conversation,
            calls,
        })
    }

    pub fn revision(&self) -> &Revision {
        &self.conversation.revision
    }

    /// That of a login, if one of the identities has it.
    pub fn token_source(&self) -> Option<&Arc<dyn TokenSource>> {
        self.identities
            .iter()
            .find_map(|identity| identity.endpoint.credential().source())
    }

    pub fn template(&self, call: &Call) -> Template {
        Template::new(&call.params(), |params| self.message(call, params))
    }

    /// Without the credential.
    pub fn message(&self, call: &Call, mut params: Value) -> Message {
        // The engines keep their own connections, which the endpoint's prefix does not reach.
        if let Some(prefix) = &self.endpoint.prefix {
            prefix.add_to(call.method(), &mut params);
        }
        self.conversation.message(call.method(), params)
    }

    /// None where the revision has no sessions.
    pub fn opening(&self) -> Option<Opening> {
        if self.conversation.revision.is_stateless() {
            return None;
        }
        let (method, params) = self.conversation.handshake();
        Some(Opening {
            initialize: self.conversation.message(method, params),
            initialized: self
                .conversation
                .message("notifications/initialized", Value::Null),
        })
    }

    pub fn judge<'a>(&'a self, method: &'a str, params: &'a Value) -> Judge<'a> {
        self.conversation.judge(Question::new(method, params))
    }

    pub fn call_titles(&self) -> Vec<String> {
        let title = |call: &Call| {
            format!("{} {}", call.method(), call.tool().unwrap_or_default())
                .trim_end()
                .to_owned()
        };
        self.calls.iter().map(title).collect()
    }
}

/// With two backends, the prefix of a tool's name says which is meant.
fn served_name(call: &Call, layout: Option<&Route>) -> Option<String> {
    let prefix = match (layout, call.backend) {
        (None, _) => "",
        (Some(route), Backend::First) => &route.prefix,
        (Some(route), Backend::Second) => route.second_prefix.as_deref().unwrap_or_default(),
    };
    Some(format!("{prefix}{}", call.tool()?))
}

fn harmless_call(
    listing: &wire::Listing,
    known_call: Option<HarmlessCall>,
) -> Result<HarmlessCall> {
    match (HarmlessCall::among(&listing.items), known_call) {
        (Some(call), _) => Ok(call),
        (None, _) if listing.is_sound() => {
            Err(failure!("no listed tool is known to be harmless").hint("name one with --tool"))
        }
        (None, Some(call)) => Ok(call),
        (None, None) => Err(
            failure!("the tools cannot be listed: {}", listing.exchange.summary())
                .hint("name a tool with --tool"),
        ),
    }
}
