//! Reading a message, or naming what keeps clients from reading it.

use serde_json::Value;

use super::{Flaw, FlawKind};
use crate::redact;

pub fn decode(message: &[u8]) -> Result<Value, Flaw> {
    serde_json::from_slice(message)
        .map_err(|error| Flaw::new(FlawKind::Undecodable, cause(message, &error)))
}

fn cause(message: &[u8], error: &serde_json::Error) -> String {
    let text = match str::from_utf8(message) {
        Ok(text) => text,
        Err(error) => {
            let offset = error.valid_up_to();
            return format!(
                "is not UTF-8: it has the byte 0x{:02X} at offset {offset}",
                message[offset]
            );
        }
    };
    if text.starts_with('\u{feff}') {
        return "starts with a byte order mark, which JSON does not allow".into();
    }
    if let Some(escape) = lone_surrogate(text) {
        return format!("has {escape}, half of a surrogate pair, which is no character");
    }
    let masked = redact::bytes(message);
    let line = masked
        .split(|&byte| byte == b'\n')
        .nth(error.line().saturating_sub(1))
        .unwrap_or_default();
    let rest = line
        .get(error.column().saturating_sub(1)..)
        .unwrap_or_default();
    if error.is_eof() {
        return format!("is not JSON: {error}");
    }
    format!(
        "is not JSON: {error}, before `{}`",
        redact::excerpt(rest, 20)
    )
}

/// The first `\uD800`-like escape that lacks its other half. Cutting text by UTF-16 length
/// leaves one.
pub fn lone_surrogate(json: &str) -> Option<&str> {
    let unit_at = |start: usize| {
        let digits = json.get(start..start + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut position = 0;
    while let Some(offset) = memchr::memchr(b'\\', json.as_bytes().get(position..)?) {
        let start = position + offset;
        position = match (unit_at(start), unit_at(start + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => start + 12,
            (Some(0xD800..=0xDFFF), _) => return Some(&json[start..start + 6]),
            _ => start + 2,
        };
    }
    None
}
