//! A reply as expectations and captures see it.

use serde_json::{Map, Value, json};
use wire::{Exchange, Outcome, Reply};

pub struct Observation {
    pub exchange: Exchange,
    /// `http_status`, `headers`, `body`, `events`, `notifications`, `requests`, and `result` or
    /// `error`.
    pub parts: Value,
    /// The key and the joined items of a list that was read to its end.
    all_pages: Option<(String, Value)>,
}

impl Observation {
    pub fn new(exchange: Exchange, all_pages: Option<(String, Value)>) -> Self {
        let mut observation = Self {
            exchange,
            parts: Value::Null,
            all_pages,
        };
        observation.refresh();
        observation
    }

    /// Takes the reply apart again, after more has come on the session's stream.
    pub fn refresh(&mut self) {
        let reply = &self.exchange.reply;
        let body = parse(reply.last());
        let (mut requests, notifications): (Vec<_>, Vec<_>) = reply
            .server_messages()
            .partition(|message| message.get("id").is_some());
        requests.extend(self.exchange.input_requests.iter().cloned());

        let mut parts = Map::new();
        if self.has_response() {
            for key in ["result", "error"] {
                if !body[key].is_null() {
                    parts.insert(key.into(), body[key].clone());
                }
            }
        }
        if let (Some((key, items)), Some(Value::Object(result))) =
            (&self.all_pages, parts.get_mut("result"))
        {
            result.insert(key.clone(), items.clone());
        }
        parts.insert("http_status".into(), reply.status.as_u16().into());
        parts.insert("headers".into(), headers(reply));
        parts.insert("notifications".into(), notifications.into());
        parts.insert("requests".into(), requests.into());
        parts.insert("events".into(), events(reply, &body).into());
        parts.insert("body".into(), body);
        self.parts = parts.into();
    }

    /// An error that came before the request's id was read counts too.
    pub fn has_response(&self) -> bool {
        self.exchange.reply.response().is_some()
            || matches!(self.exchange.outcome, Ok(Outcome::Error(_)))
    }

    pub fn event_count(&self) -> usize {
        self.parts["events"].as_array().map_or(0, Vec::len)
    }
}

fn parse(text: &[u8]) -> Value {
    serde_json::from_slice(text).unwrap_or_else(|_| String::from_utf8_lossy(text).into())
}

fn headers(reply: &Reply) -> Value {
    let joined = |name| {
        let values = reply.headers.get_all(name).iter();
        let texts: Vec<_> = values
            .map(|value| String::from_utf8_lossy(value.as_bytes()))
            .collect();
        texts.join(", ")
    };
    reply
        .headers
        .keys()
        .map(|name| (name.as_str(), joined(name)))
        .collect()
}

fn events(reply: &Reply, body: &Value) -> Vec<Value> {
    // A server may answer any request with plain JSON in place of a stream of one event.
    if reply.events.is_empty() && body.is_object() {
        return vec![json!({ "event": "message", "data": body })];
    }
    let events = reply.events.iter();
    events
        .map(|event| json!({ "event": event.name, "data": parse(event.data.as_bytes()) }))
        .collect()
}
