//! Whether what a step got is what it expects.

use serde_json::{Map, Value, json};

use super::format::{END_SESSION, RAW_HTTP, Status, Step};
use super::matcher;
use crate::mcp::{self, Reply};
use crate::redact;

/// A reply as expectations and captures see it.
pub struct Observation {
    /// `http_status`, `headers`, `body`, `events`, `notifications`, `requests`, and `result` or `error`.
    pub parts: Value,
    pub summary: String,
    is_empty: bool,
}

impl Observation {
    pub fn of(reply: &Reply, step: &Step) -> Self {
        let parse = |text: &[u8]| {
            serde_json::from_slice(text).unwrap_or_else(|_| Value::from(redact::text(text)))
        };
        let mut events: Vec<_> = reply
            .events
            .iter()
            .map(|event| json!({ "event": event.name, "data": parse(event.data.as_bytes()) }))
            .collect();
        let body = parse(reply.last());
        // A server may answer any request with plain JSON in place of a stream of one event.
        if events.is_empty() && body.is_object() {
            events.push(json!({ "event": "message", "data": body }));
        }

        let (requests, notifications): (Vec<_>, Vec<_>) =
            reply.server_messages().partition(|message| message.get("id").is_some());
        let joined = |name| {
            reply
                .headers
                .get_all(name)
                .iter()
                .map(|value| String::from_utf8_lossy(value.as_bytes()))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let headers: Map<_, _> =
            reply.headers.keys().map(|name| (name.to_string(), joined(name).into())).collect();
        let mut parts = json!({ "http_status": reply.status.as_u16(), "headers": headers, "notifications": notifications, "requests": requests });

        // An error that came before the request's id was read has no id.
        let is_early_error = reply.status.is_client_error()
            && body["jsonrpc"] == "2.0"
            && body["id"].is_null()
            && body["error"].is_object();
        let last = events.last().map(|event| &event["data"]);
        // Some servers name the event of a response `response` or `error`. Clients ignore those,
        // so they count only for a step that looks at the events.
        let is_named = step.stream_expect.is_some() && reply.response_in_named_event();
        let is_response = reply.is_answered() || is_early_error || is_named;
        for key in ["result", "error"].into_iter().filter(|_| is_response) {
            if let Some(part) =
                last.and_then(|message| message.get(key)).filter(|part| !part.is_null())
            {
                parts[key] = part.clone();
            }
        }
        (parts["events"], parts["body"]) = (events.into(), body);
        Self { parts, summary: reply.summary(), is_empty: reply.is_empty() }
    }

    /// `expect` and `events` are the step's own, with their variables filled in.
    pub fn check(&self, step: &Step, mut expect: Value, events: &Value) -> Result<(), String> {
        let parts = &self.parts;
        let is_tool_error =
            parts["result"].get("isError").is_some_and(|flag| flag != false && !flag.is_null());
        let has_result = parts["http_status"] == 200 && parts.get("result").is_some();
        let is_accepted = parts["http_status"].as_u64().is_some_and(|status| status / 100 == 2);
        let (is_met, wanted) =
            match step.status().unwrap_or_else(|| self.implied_status(step, &expect, events)) {
                Status::Success if step.is_notification() => {
                    (is_accepted && self.is_empty, "an empty 2xx reply")
                }
                Status::Success if [RAW_HTTP, END_SESSION].contains(&step.op.as_str()) => {
                    (is_accepted, "a 2xx reply")
                }
                Status::Success
                    if !mcp::is_complete(&parts["result"])
                        && expect["result"].get("resultType").is_none() =>
                {
                    (false, "a complete result")
                }
                Status::Success => (
                    has_result && (!is_tool_error || expect["result"].get("isError").is_some()),
                    "a result that is no tool error",
                ),
                Status::Error => (parts["error"]["code"].is_i64(), "a JSON-RPC error"),
                Status::NoResponse => (is_accepted && self.is_empty, "an empty 2xx reply"),
                Status::Refused => (self.is_refusal() || is_tool_error, "a refusal"),
                Status::Any => (true, ""),
            };
        if step.cancel_after_events.is_some()
            && step.status().is_none()
            && (!is_accepted || parts.get("result").or(parts.get("error")).is_some())
        {
            return Err(format!(
                "expected a request that could still be cancelled\n  actual {}",
                self.summary
            ));
        }
        if !is_met {
            return Err(format!("expected {wanted}\n  actual {}", self.summary));
        }

        if let Some(error) = expect.get_mut("error").and_then(Value::as_object_mut) {
            error.retain(|_, part| !part.is_null());
            if let Some(message) = error.get_mut("message").filter(|message| message.is_string()) {
                *message = json!({ "$contains": message });
            }
        }
        if let Some(headers) = expect.get_mut("headers").and_then(Value::as_object_mut) {
            let as_text = |value: Value| {
                if value.is_number() || value.is_boolean() {
                    value.to_string().into()
                } else {
                    value
                }
            };
            *headers = std::mem::take(headers)
                .into_iter()
                .map(|(name, value)| (name.to_lowercase(), as_text(value)))
                .collect();
        }
        let mut expected: Map<_, _> = expect
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, part)| !part.is_null())
            .map(|(key, part)| (key.clone(), part.clone()))
            .collect();
        if let Some(stream) = &step.stream_expect {
            let (wanted, came) = (
                stream.min_events.max(stream.events.len()),
                parts["events"].as_array().map_or(0, Vec::len),
            );
            if came < wanted || (!is_accepted && step.expect.is_none() && stream.events.is_empty())
            {
                return Err(format!(
                    "expected {wanted} events\n  actual {came}, in {}",
                    self.summary
                ));
            }
            expected.insert("events".into(), events.clone());
        }
        matcher::check(&expected.into(), Some(parts)).map_err(|mismatch| mismatch.to_string())
    }

    /// Not an internal error, an unknown method or a lost session: those turn nothing down.
    fn is_refusal(&self) -> bool {
        match self.parts["error"]["code"].as_i64() {
            Some(code) => ![-32601, -32603].contains(&code),
            None => self.parts["http_status"]
                .as_u64()
                .is_some_and(|status| status / 100 == 4 && status != 404),
        }
    }

    /// A step without `status` expects a success, unless what it does name says otherwise.
    fn implied_status(&self, step: &Step, expect: &Value, events: &Value) -> Status {
        let has_response = self.parts.get("result").or(self.parts.get("error")).is_some();
        let last_event = self.parts["events"].as_array().map_or(0, Vec::len).saturating_sub(1);
        let on_response = &events[last_event]["data"];
        let names_the_failure =
            on_response.get("error").or(on_response["result"].get("isError")).is_some();
        match () {
            () if !expect["error"].is_null() => Status::Error,
            () if !expect["result"].is_null() => Status::Success,
            () if !expect["http_status"].is_null() || step.cancel_after_events.is_some() => {
                Status::Any
            }
            // A stream that is read only in part has no response yet.
            () if step.stream_expect.is_some()
                && (names_the_failure || (!has_response && step.expect.is_none())) =>
            {
                Status::Any
            }
            () => Status::Success,
        }
    }
}
