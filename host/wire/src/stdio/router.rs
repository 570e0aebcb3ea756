//! Which request each of the server's messages belongs to.
//!
//! Several clients take turns on one pipe, so each request goes out under an id of ours.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::mpsc;

use super::message::{Head, with_id};
use crate::Fault;

const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";

pub enum Delivery {
    /// A notification or request of the server's.
    Message(Vec<u8>),
    Response(Vec<u8>),
    Fault(Fault),
}

pub type Sender = mpsc::Sender<Delivery>;

pub struct Pending {
    pub sender: Sender,
    /// As the client wrote it.
    pub id: String,
    pub progress_token: Option<Value>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Handshake,
    /// It has no response while all is well.
    Subscription,
    /// Text that is no request, so that its response has no id of ours.
    Verbatim,
    Other,
}

pub enum Destination {
    Request(Sender, Delivery),
    /// The session's own stream.
    Session,
    /// A response that nobody waits for any more.
    Nobody,
    /// It is no message, or a second response to one request.
    Noise,
}

#[derive(Default)]
pub struct Router {
    pending: BTreeMap<u64, Pending>,
    /// Requests that nobody waits for, which may still get their one response.
    given_up: BTreeSet<u64>,
    last_id: u64,
    /// Responses that may still come to text which was no request of ours.
    strays: usize,
}

/// An id of ours has the type of the client's, so that the server's handling of both is tested.
fn spelt_like(own: u64, clients: &str) -> String {
    if clients.starts_with('"') {
        format!("\"{own}\"")
    } else {
        own.to_string()
    }
}

fn own_id(id: &str) -> Option<u64> {
    id.trim_matches('"').parse().ok()
}

impl Router {
    /// Gives our id, and the request with it.
    pub fn add(&mut self, request: &[u8], id: &RawValue, pending: Pending) -> (u64, Vec<u8>) {
        let own = self.add_pending(pending);
        (own, with_id(request, id, &spelt_like(own, id.get())))
    }

    /// Gives our id.
    pub fn add_pending(&mut self, pending: Pending) -> u64 {
        self.last_id += 1;
        self.pending.insert(self.last_id, pending);
        self.last_id
    }

    /// Gives it with the id that the server knows it by.
    pub fn remove(&mut self, own: u64) -> Option<(Pending, Value)> {
        let pending = self.pending.remove(&own)?;
        self.given_up.insert(own);
        let id = spelt_like(own, &pending.id).parse().ok()?;
        Some((pending, id))
    }

    /// The newest request to which a client has given this id.
    pub fn find(&self, clients: &Value) -> Option<u64> {
        let clients = clients.to_string();
        let (own, _) = self
            .pending
            .iter()
            .rfind(|(_, pending)| pending.id == clients)?;
        Some(*own)
    }

    pub fn expect_stray(&mut self) {
        self.strays += 1;
    }

    pub fn is_idle(&self) -> bool {
        self.pending.is_empty()
    }

    pub fn clear(&mut self) {
        self.given_up
            .extend(std::mem::take(&mut self.pending).into_keys());
    }

    pub fn route(&mut self, line: &[u8], head: &Head) -> Destination {
        if head.method.is_none() {
            return self.route_response(line, head);
        }
        if !head.is_well_formed() {
            return Destination::Noise;
        }
        let params = head.params_with("subscriptionId");
        let subscription = own_id(&params["_meta"][SUBSCRIPTION_ID].to_string());
        if let Some(pending) = subscription.and_then(|own| self.pending.get(&own)) {
            let mut message: Value = serde_json::from_slice(line).unwrap_or_default();
            message["params"]["_meta"][SUBSCRIPTION_ID] = pending.id.parse().unwrap_or_default();
            return Destination::Request(
                pending.sender.clone(),
                Delivery::Message(message.to_string().into()),
            );
        }

        // Nothing else says which request it is about, but only one is under way unless under load.
        let requests = || self.pending.values().rev();
        let params = head.params_with("progressToken");
        let by_token = params.get("progressToken").and_then(|token| {
            requests().find(|pending| pending.progress_token.as_ref() == Some(token))
        });
        let newest = || requests().find(|pending| pending.kind != Kind::Subscription);
        match by_token.or_else(newest).or_else(|| requests().next()) {
            Some(pending) => {
                Destination::Request(pending.sender.clone(), Delivery::Message(line.into()))
            }
            None => Destination::Session,
        }
    }

    /// The judge says whether it is a sound one.
    fn route_response(&mut self, line: &[u8], head: &Head) -> Destination {
        // A line of a JSON log may have an `id` too.
        if head.jsonrpc.is_none() && head.result.is_none() && head.error.is_none() {
            return Destination::Noise;
        }
        let is_verbatim = |_: &u64, pending: &mut Pending| pending.kind == Kind::Verbatim;
        if let Some((_, verbatim)) = self.pending.extract_if(.., is_verbatim).next() {
            return Destination::Request(verbatim.sender, Delivery::Response(line.into()));
        }
        let own = head
            .id
            .and_then(|id| own_id(id.get()))
            .filter(|own| *own <= self.last_id);
        if let (Some(id), Some(own)) = (head.id, own) {
            if self.given_up.remove(&own) {
                return Destination::Nobody;
            }
            let Some(pending) = self.pending.remove(&own) else {
                return Destination::Noise;
            };
            // An id that comes back as another type is not the request's, and must not look so.
            let is_same = id.get() == spelt_like(own, &pending.id);
            let response = if is_same {
                with_id(line, id, &pending.id)
            } else {
                with_id(line, id, "null")
            };
            return Destination::Request(pending.sender, Delivery::Response(response));
        }
        if head.jsonrpc.is_none() || (head.id.is_none() && !head.is_message()) {
            return Destination::Noise;
        }
        if self.strays > 0 {
            self.strays -= 1;
            return Destination::Nobody;
        }
        // With no id of ours it can only be about the one request that is under way.
        if self.pending.len() != 1 {
            // An error may be about a notification of ours. A result is about nothing.
            return if head.error.is_some() {
                Destination::Nobody
            } else {
                Destination::Noise
            };
        }
        let (own, only) = self.pending.pop_first().expect("there is one");
        self.given_up.insert(own);
        // The client may have given its request that very id.
        let response = head.id.map_or(line.into(), |id| with_id(line, id, "null"));
        Destination::Request(only.sender, Delivery::Response(response))
    }
}
