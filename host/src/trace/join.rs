//! Which of the backend's requests belong to a request of the client's.
//!
//! A gateway gives its requests ids of its own, and we add no marker that could change what it
//! does. So they are matched by time, method and parameters.

use std::ops::RangeInclusive;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wire::trace::Entry;
use wire::{json, redact};

use super::difference::{self, Difference};

/// A gateway may accept a notification first, and pass it on afterwards.
const NOTIFICATION_LAG: Duration = Duration::from_millis(100);
const ENTRY_LIMIT: usize = 10;

/// What the backend saw of one request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Backend {
    /// All that the gateway sent it on that account, such as a handshake of its own.
    #[serde(skip)]
    pub entries: Vec<Entry>,
    /// The position among them of the request itself, if that was passed on.
    pub counterpart: Option<usize>,
    pub differences: Vec<Difference>,
    /// What the gateway did, in a sentence.
    pub summary: String,
    /// No other request of a client's could account for them.
    pub is_certain: bool,
}

pub struct Joiner {
    /// Every request to the gateway, whichever row it is for.
    clients: Vec<Seen>,
    backend: Vec<Seen>,
}

struct Seen {
    entry: Entry,
    /// JSON-RPC's, or else HTTP's.
    method: String,
    /// Without `_meta`, which gateways rewrite.
    params: Value,
    is_request: bool,
}

impl Seen {
    fn new(entry: Entry) -> Self {
        let sent = entry.sent();
        let mut params = sent["params"].as_object().cloned().unwrap_or_default();
        params.remove("_meta");
        let method = sent["method"].as_str();
        Self {
            is_request: method.is_some() && sent.get("id").is_some(),
            method: method.unwrap_or(&entry.method).into(),
            params: params.into(),
            entry,
        }
    }

    /// When the gateway could have called the backend for it.
    fn span(&self) -> RangeInclusive<SystemTime> {
        let started = self.entry.started;
        match (self.is_request, self.method.as_str()) {
            (true, _) => started..=self.entry.ended(),
            // Such a stream is open all the while, and would account for anything.
            (false, "GET") => started..=started + NOTIFICATION_LAG,
            (false, _) => started..=self.entry.ended() + NOTIFICATION_LAG,
        }
    }

    fn is_like(&self, other: &Self) -> bool {
        self.method == other.method && json::same(&self.params, &other.params)
    }
}

/// A request of the backend's that may be on account of the client's.
struct Match<'a> {
    seen: &'a Seen,
    likeness: Likeness,
    is_certain: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    OtherMethod,
    SameMethod,
    Same,
}

fn likeness(client: &Seen, backend: &Seen) -> Likeness {
    if client.is_like(backend) {
        Likeness::Same
    } else if client.method == backend.method {
        Likeness::SameMethod
    } else {
        Likeness::OtherMethod
    }
}

impl Joiner {
    pub fn new(clients: Vec<Entry>, backend: Vec<Entry>) -> Self {
        Self {
            clients: clients.into_iter().map(Seen::new).collect(),
            backend: backend.into_iter().map(Seen::new).collect(),
        }
    }

    pub fn has_backend_traffic(&self) -> bool {
        !self.backend.is_empty()
    }

    /// Gives nothing for a message that needs no answer and has not come, as it still might.
    pub fn join(&self, client: &Entry) -> Option<Backend> {
        let client = Seen::new(client.clone());
        let in_span = self
            .backend
            .iter()
            .filter(|seen| client.span().contains(&seen.entry.started));
        let mut matches: Vec<_> = in_span
            .filter_map(|seen| self.consider(&client, seen))
            .collect();

        let best = matches.iter().map(|found| found.likeness).max();
        let best = best.filter(|&best| best > Likeness::OtherMethod);
        if best.is_none() && !client.is_request {
            return None;
        }
        if best.is_some() {
            matches.retain(|found| found.is_certain || Some(found.likeness) == best);
        }
        matches.drain(..matches.len().saturating_sub(ENTRY_LIMIT));

        // After a retry, it is the last reply that the gateway passes on.
        let counterpart = matches
            .iter()
            .rposition(|found| Some(found.likeness) == best);
        let mut backend = Backend {
            entries: matches
                .iter()
                .map(|found| found.seen.entry.clone())
                .collect(),
            counterpart,
            differences: Vec::new(),
            summary: String::new(),
            is_certain: matches.iter().all(|found| found.is_certain),
        };
        backend.summary = match counterpart {
            Some(position) => {
                let forwarded = &backend.entries[position];
                backend.differences = difference::between(&client.entry, forwarded);
                passed_on(&client.entry, forwarded, &backend.differences)
            }
            None => kept_back(&client.entry, &matches),
        };
        if !backend.is_certain {
            backend.summary += " (not certain: other requests were under way at the same time)";
        }
        Some(backend)
    }

    /// Gives nothing if another request of a client's accounts for it better.
    fn consider<'a>(&self, client: &Seen, backend: &'a Seen) -> Option<Match<'a>> {
        let own = likeness(client, backend);
        if own == Likeness::OtherMethod && !client.is_request {
            return None;
        }
        let mut equals = 0;
        for rival in self
            .clients
            .iter()
            .filter(|rival| rival.span().contains(&backend.entry.started))
        {
            let theirs = likeness(rival, backend);
            if theirs > own {
                return None;
            }
            if theirs == own && (rival.is_request || own > Likeness::OtherMethod) {
                equals += 1;
            }
        }
        // The client's request is among the rivals.
        Some(Match {
            seen: backend,
            likeness: own,
            is_certain: equals <= 1,
        })
    }
}

fn passed_on(client: &Entry, backend: &Entry, differences: &[Difference]) -> String {
    let bodies = [
        &client.request,
        &client.reply,
        &backend.request,
        &backend.reply,
    ];
    match differences.first() {
        Some(first) => format!("The gateway {first}"),
        None if bodies.iter().any(|message| message.body.is_cut()) => {
            "The gateway passed it on, and a body is too long to compare".into()
        }
        None if client.status != backend.status => {
            format!(
                "The backend gave {}, and the gateway {}",
                backend.outcome(),
                client.outcome()
            )
        }
        None => "The gateway passed the request and the reply on unchanged".into(),
    }
}

fn kept_back(client: &Entry, others: &[Match]) -> String {
    let describe =
        |other: &Match| format!("{} ({})", other.seen.method, other.seen.entry.outcome());
    let described: Vec<_> = others.iter().map(describe).collect();
    let summary = if described.is_empty() {
        "The backend was never reached".into()
    } else {
        format!(
            "The request never reached the backend, which got only {}",
            described.join(", ")
        )
    };
    match client.response().get("error") {
        Some(error) => format!(
            "{summary}. The gateway itself gave the error {}",
            redact::excerpt(error.to_string(), 200)
        ),
        None => summary,
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;
    use crate::trace::sample;

    fn call(during: Range<u64>, tool: &str, text: &str) -> Entry {
        let request = format!(r#"{{"id":1,"method":"tools/call","params":{{"name":"{tool}"}}}}"#);
        sample(
            during,
            &request,
            &format!(r#"{{"id":1,"result":{{"text":"{text}"}}}}"#),
        )
    }

    /// For the first of the clients.
    fn summary(clients: &[Entry], backend: &[Entry]) -> String {
        let joiner = Joiner::new(clients.to_vec(), backend.to_vec());
        joiner.join(&clients[0]).unwrap().summary
    }

    #[test]
    fn calls_at_the_same_time_are_told_apart_by_their_parameters() {
        let clients = [call(0..10, "a", "lost"), call(0..10, "b", "2")];
        let backend = [call(2..3, "a", "1"), call(4..5, "b", "2")];
        assert_eq!(
            summary(&clients, &backend),
            r#"The gateway changed /result/text in the reply, from "1" to "lost""#
        );
        assert_eq!(
            summary(&clients, &backend[1..]),
            "The backend was never reached"
        );
    }

    #[test]
    fn equal_calls_at_the_same_time_are_not_certain() {
        let backend = [call(2..3, "a", "1")];
        let overlapping = [call(0..10, "a", "1"), call(1..10, "a", "1")];
        assert!(summary(&overlapping, &backend).contains("not certain"));
        let in_turn = [call(0..10, "a", "1"), call(11..20, "a", "1")];
        assert_eq!(
            summary(&in_turn, &backend),
            "The gateway passed the request and the reply on unchanged"
        );
    }

    #[test]
    fn a_renamed_call_is_still_joined() {
        assert_eq!(
            summary(&[call(0..10, "up-a", "1")], &[call(2..3, "a", "1")]),
            r#"The gateway changed /params/name in the request, from "up-a" to "a""#
        );
    }

    #[test]
    fn a_refused_handshake_of_the_gateways_own_is_shown() {
        let refused = Entry {
            status: 400,
            ..sample(2..3, r#"{"id":0,"method":"initialize"}"#, "")
        };
        assert_eq!(
            summary(&[call(0..10, "a", "1")], &[refused, call(11..12, "a", "1")]),
            "The request never reached the backend, which got only initialize (HTTP 400)"
        );
    }
}
