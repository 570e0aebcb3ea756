//! As much of a line as says where it goes.

use std::borrow::Cow;
use std::range::Range;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

#[derive(Deserialize)]
pub struct Head<'a> {
    #[serde(borrow)]
    pub jsonrpc: Option<&'a RawValue>,
    #[serde(borrow)]
    pub id: Option<&'a RawValue>,
    #[serde(borrow)]
    pub method: Option<Cow<'a, str>>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    pub result: Option<&'a RawValue>,
    #[serde(borrow)]
    pub error: Option<&'a RawValue>,
}

impl<'a> Head<'a> {
    pub fn of(message: &'a [u8]) -> Option<Self> {
        let text = str::from_utf8(message)
            .ok()
            .filter(|text| text.starts_with('{'))?;
        serde_json::from_str(text).ok()
    }

    pub fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    /// Whether it is a request, a notification or a response at all.
    pub fn is_message(&self) -> bool {
        self.method.is_some() || self.result.is_some() || self.error.is_some()
    }

    /// For a request or notification: whether its envelope is one that clients take.
    pub fn is_well_formed(&self) -> bool {
        let has_version = self
            .jsonrpc
            .is_some_and(|version| version.get() == r#""2.0""#);
        has_version
            && self
                .params
                .is_none_or(|params| params.get().starts_with('{'))
    }

    /// Its params, if this text is in them. Large ones are not taken apart for nothing.
    pub fn params_with(&self, text: &str) -> Value {
        if self
            .params
            .is_some_and(|params| params.get().contains(text))
        {
            return self.params();
        }
        Value::Null
    }

    pub fn params(&self) -> Value {
        self.params
            .and_then(|params| params.get().parse().ok())
            .unwrap_or_default()
    }

    pub fn progress_token(&self) -> Option<Value> {
        let params = self.params_with("progressToken");
        params["_meta"].get("progressToken").cloned()
    }
}

/// The message with another id, and every other byte as it was. `id` is a part of it.
pub fn with_id(message: &[u8], id: &RawValue, other: &str) -> Vec<u8> {
    let Range { start, end } = message
        .subslice_range(id.get().as_bytes())
        .expect("it is a part");
    let mut changed = Vec::with_capacity(message.len() + other.len() + 1);
    changed.extend_from_slice(&message[..start]);
    changed.extend_from_slice(other.as_bytes());
    changed.extend_from_slice(&message[end..]);
    changed
}

/// In JSON a line break can only be white space.
pub fn on_one_line(mut message: Vec<u8>) -> Vec<u8> {
    for byte in &mut message {
        if matches!(byte, b'\n' | b'\r') {
            *byte = b' ';
        }
    }
    message
}
