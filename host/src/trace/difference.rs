//! The fields at which the two sides of a gateway part.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wire::trace::Entry;
use wire::{json, redact};

const DIFFERENCE_LIMIT: usize = 10;
const SHOWN_LIMIT: usize = 160;
const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
/// Each hop has its own revision, client and progress token.
const OWN_TO_EACH_HOP: [&str; 2] = ["io.modelcontextprotocol/", "progressToken"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub part: Part,
    /// A JSON pointer into the message, or the name of a header or a notification.
    pub place: String,
    /// As it came to the gateway.
    pub before: Option<String>,
    /// As the gateway passed it on.
    pub after: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Request,
    Reply,
}

/// What was lost or changed comes first, since gateways add much that is harmless.
pub fn between(client: &Entry, backend: &Entry) -> Vec<Difference> {
    let sent = client.sent();
    let forwarded = backend.sent();
    let answered = messages(backend);

    let mut request = Comparison::of(Part::Request);
    if !client.request.body.is_cut() && !backend.request.body.is_cut() {
        request.field("params", &sent, &forwarded);
    }
    request.mirrored_headers(client, backend);

    let mut reply = Comparison::of(Part::Reply);
    if !client.reply.body.is_cut() && !backend.reply.body.is_cut() {
        reply.messages(&answered, &messages(client));
    }

    // Few requests need a capability, so a lost one comes first only if the backend refused.
    let capabilities = capabilities(&sent, &forwarded);
    let was_refused = response_in(&answered).get("error").is_some();
    let (first, last) = if was_refused {
        (capabilities, Vec::new())
    } else {
        (Vec::new(), capabilities)
    };

    let mut differences = [first, request.found, reply.found].concat();
    differences.sort_by_key(|difference| difference.before.is_none());
    differences.extend(last);
    differences.truncate(DIFFERENCE_LIMIT);
    differences
}

/// Only a stateless request has them, so a backend with sessions has lost none.
fn capabilities(sent: &Value, forwarded: &Value) -> Vec<Difference> {
    let mut comparison = Comparison::of(Part::Request);
    let [before, after] =
        [sent, forwarded].map(|request| request["params"]["_meta"].get(CAPABILITIES));
    if let (Some(before), Some(after)) = (before, after)
        && !json::same(before, after)
    {
        let pointer = format!("/params/_meta/{}", schema::pointer_step(CAPABILITIES));
        comparison.add(pointer, Some(before.to_string()), Some(after.to_string()));
    }
    comparison.found
}

fn messages(entry: &Entry) -> Vec<Value> {
    let payloads = entry.reply.payloads();
    payloads
        .iter()
        .filter_map(|payload| payload.parse().ok())
        .collect()
}

struct Comparison {
    part: Part,
    found: Vec<Difference>,
}

impl Comparison {
    fn of(part: Part) -> Self {
        Self {
            part,
            found: Vec::new(),
        }
    }

    fn add(&mut self, place: String, before: Option<String>, after: Option<String>) {
        let alike = self
            .found
            .iter()
            .filter(|other| other.before.is_some() == before.is_some());
        if alike.count() == DIFFERENCE_LIMIT {
            return;
        }
        let shown = |text: String| redact::excerpt(text, SHOWN_LIMIT);
        self.found.push(Difference {
            part: self.part,
            place,
            before: before.map(shown),
            after: after.map(shown),
        });
    }

    fn mirrored_headers(&mut self, client: &Entry, backend: &Entry) {
        for header in &client.request.headers {
            let forwarded = backend.request.header(&header.name);
            if header.name.starts_with("mcp-param-") && forwarded != Some(&header.value) {
                let place = format!("the header {}", header.name);
                self.add(
                    place,
                    Some(header.value.clone()),
                    forwarded.map(String::from),
                );
            }
        }
    }

    fn messages(&mut self, before: &[Value], after: &[Value]) {
        self.responses(response_in(before), response_in(after));
        let sent = count_by_method(before);
        let passed_on = count_by_method(after);
        for method in BTreeSet::from_iter(sent.keys().chain(passed_on.keys())) {
            if sent.get(method) != passed_on.get(method) {
                let count = |counts: &BTreeMap<&str, usize>| {
                    Some(format!("{} of them", counts.get(method)?))
                };
                self.add(
                    format!("the messages {method}"),
                    count(&sent),
                    count(&passed_on),
                );
            }
        }
    }

    fn responses(&mut self, before: &Value, after: &Value) {
        for (key, other) in [("result", "error"), ("error", "result")] {
            if let (Some(answered), None, Some(given)) =
                (before.get(key), after.get(key), after.get(other))
            {
                let before = if key == "result" {
                    "a result".into()
                } else {
                    format!("the error {answered}")
                };
                return self.add(
                    format!("/{key}"),
                    Some(before),
                    Some(format!("the {other} {given}")),
                );
            }
        }
        self.field("result", before, after);
        self.field("error", before, after);
    }

    fn field(&mut self, key: &str, before: &Value, after: &Value) {
        self.values(format!("/{key}"), before.get(key), after.get(key));
    }

    fn values(&mut self, pointer: String, before: Option<&Value>, after: Option<&Value>) {
        let is_meta = pointer.ends_with("/_meta");
        let nothing = Value::Object(Default::default());
        // An absent `_meta` says as much as one that holds only what is own to its hop.
        let absent = is_meta.then_some(&nothing);
        match (before.or(absent), after.or(absent)) {
            (Some(Value::Object(before)), Some(Value::Object(after))) => {
                let added = after.keys().filter(|key| !before.contains_key(*key));
                for key in before.keys().chain(added) {
                    if is_meta && OWN_TO_EACH_HOP.iter().any(|start| key.starts_with(start)) {
                        continue;
                    }
                    let pointer = format!("{pointer}/{}", schema::pointer_step(key));
                    self.values(pointer, before.get(key), after.get(key));
                }
            }
            (Some(Value::Array(before)), Some(Value::Array(after))) => {
                for index in 0..before.len().max(after.len()) {
                    self.values(
                        format!("{pointer}/{index}"),
                        before.get(index),
                        after.get(index),
                    );
                }
            }
            (Some(before), Some(after)) if json::same(before, after) => {}
            (None, None) => {}
            (before, after) => self.add(
                pointer,
                before.map(Value::to_string),
                after.map(Value::to_string),
            ),
        }
    }
}

fn response_in(messages: &[Value]) -> &Value {
    let response = messages
        .iter()
        .rfind(|message| message.get("method").is_none());
    response.unwrap_or(&Value::Null)
}

fn count_by_method(messages: &[Value]) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for method in messages
        .iter()
        .filter_map(|message| message["method"].as_str())
    {
        *counts.entry(method).or_default() += 1;
    }
    counts
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let place = &self.place;
        let part = match self.part {
            Part::Request => "request",
            Part::Reply => "reply",
        };
        match (&self.before, &self.after) {
            (Some(before), Some(after)) => {
                write!(
                    formatter,
                    "changed {place} in the {part}, from {before} to {after}"
                )
            }
            (Some(before), None) => write!(formatter, "dropped {place} from the {part}: {before}"),
            (None, after) => {
                let after = after.as_deref().unwrap_or_default();
                write!(formatter, "added {place} to the {part}: {after}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::sample;

    fn described(client: (&str, &str), backend: (&str, &str)) -> Vec<String> {
        let client = sample(0..1, client.0, client.1);
        let backend = sample(0..1, backend.0, backend.1);
        between(&client, &backend)
            .iter()
            .map(ToString::to_string)
            .collect()
    }

    #[test]
    fn a_loss_comes_before_an_addition() {
        let client = (
            r#"{"params":{"a":1}}"#,
            r#"{"result":{"new":0,"list":[{"a/b":2}]}}"#,
        );
        let backend = (
            r#"{"params":{"a":1,"b":2}}"#,
            r#"{"result":{"list":[{"a/b":1},3]}}"#,
        );
        assert_eq!(
            described(client, backend),
            [
                "changed /result/list/0/a~1b in the reply, from 1 to 2",
                "dropped /result/list/1 from the reply: 3",
                "added /params/b to the request: 2",
                "added /result/new to the reply: 0",
            ]
        );
    }

    #[test]
    fn a_lost_capability_explains_a_refusal() {
        let request =
            |declared| format!(r#"{{"params":{{"_meta":{{"{CAPABILITIES}":{declared}}}}}}}"#);
        let differences = described(
            (&request(r#"{"roots":{}}"#), r#"{"result":{}}"#),
            (&request("{}"), r#"{"error":{"code":1}}"#),
        );
        assert!(
            differences[0]
                .ends_with(r#"clientCapabilities in the request, from {"roots":{}} to {}"#)
        );
        assert_eq!(
            differences[1],
            r#"changed /error in the reply, from the error {"code":1} to the result {}"#
        );
    }

    #[test]
    fn what_is_own_to_each_hop_is_no_difference() {
        let client = (
            r#"{"id":1,"params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"x"}}}"#,
            r#"{"id":1,"result":{"a":1.0,"b":2}}"#,
        );
        let backend = (
            r#"{"id":7,"params":{}}"#,
            r#"{"id":7,"result":{"b":2,"a":1}}"#,
        );
        assert_eq!(described(client, backend), [""; 0]);
    }
}
