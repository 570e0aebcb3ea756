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

    pub fn params(&self) -> Value {
        self.params
            .and_then(|params| params.get().parse().ok())
            .unwrap_or_default()
    }

    /// Most requests have none, which is seen without taking them apart.
    pub fn progress_token(&self) -> Option<Value> {
        self.params
            .filter(|params| params.get().contains("progressToken"))?;
        self.params()["_meta"].get("progressToken").cloned()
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
