//! A fault's words without the parts that change from run to run.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use wire::redact;

use crate::files;

/// Longer text is cut, and a digest stands for the rest.
const LENGTH_LIMIT: usize = 240;
const READ_LIMIT: usize = 4000;

pub const TIME_PATTERN: &str = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?";

/// Applied in order. A `*` is a wildcard in a baseline, so none is left.
const REPLACEMENTS: [(&str, &str); 11] = [
    (r"\s+", " "),
    (r"\*{4,}", "<secret>"),
    (r"\*", "<star>"),
    (TIME_PATTERN, "<time>"),
    (r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "<id>"),
    (r"\b1[6-9]\d{8}(\d{3})?\b", "<time>"),
    // A backend has one address among processes, and another among containers.
    (r"(https?://)[\w.-]+:\d{2,5}\b", "$1<address>"),
    (r"(localhost|\d+\.\d+\.\d+\.\d+|\]):\d{2,5}\b", "$1:<port>"),
    (r"\b\d+(\.\d+)? ?ms\b", "<duration>"),
    (r#"("id\\?": ?|\bfor id )\d+"#, "$1<id>"),
    (r"\b0x[0-9a-f]{6,}\b", "<id>"),
];

static PATTERNS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    REPLACEMENTS
        .iter()
        .map(|(pattern, replacement)| (regex(pattern), *replacement))
        .collect()
});
static WORD: LazyLock<Regex> = LazyLock::new(|| regex("[A-Za-z0-9]{8,}"));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

pub fn fingerprint(fault: &str) -> String {
    let mut text = redact::excerpt(fault.trim(), READ_LIMIT);
    for (pattern, replacement) in PATTERNS.iter() {
        text = pattern.replace_all(&text, *replacement).into_owned();
    }
    let without_ids = WORD.replace_all(&text, |word: &Captures| {
        let word = &word[0];
        if looks_random(word) {
            "<id>".into()
        } else {
            word.to_owned()
        }
    });
    match without_ids.char_indices().nth(LENGTH_LIMIT) {
        Some((end, _)) => {
            let (start, rest) = without_ids.split_at(end);
            format!("{start}… {:.8}", files::sha256(rest))
        }
        None => without_ids.into_owned(),
    }
}

/// Hexadecimal with both letters and digits, or a long mix of them.
fn looks_random(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let is_hex = word.bytes().all(|byte| byte.is_ascii_hexdigit());
    digits > 0 && digits < word.len() && (is_hex || word.len() >= 20)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_changes_between_runs_makes_no_difference() {
        for (first, second) in [
            (
                "at 2027-01-05T10:00:00.123Z",
                "at 2028-02-06T11:01:01+01:00",
            ),
            (
                "session 550e8400-e29b-41d4-a716-446655440000",
                "session 6ba7b810-9dad-11d1-80b4-00c04fd430c8",
            ),
            (
                "tool 3f9a1c0de4b5a6978877665544332211-echo",
                "tool 00112233445566778899aabbccddeeff-echo",
            ),
            ("request a1b2c3d4 failed", "request 9f8e7d6c failed"),
            (
                "token V1StGXR8Z5jdHi6BmyTq0a",
                "token Uakgb1J5m9AI0B1EoMRBcd",
            ),
            ("127.0.0.1:20001 refused", "127.0.0.1:31999 refused"),
            ("http://localhost:20001/mcp", "http://fixture:8080/mcp"),
            (
                "after 12 ms, at 1799150000",
                "after 3.5ms, at 1799150001123",
            ),
            (
                r#"{"id":7} has no response for id 7"#,
                r#"{"id":12} has no response for id 12"#,
            ),
            ("two\n  lines ", "two lines"),
        ] {
            assert_eq!(fingerprint(first), fingerprint(second));
        }
    }

    #[test]
    fn another_fault_has_another_fingerprint() {
        let long = "x ".repeat(LENGTH_LIMIT);
        for (first, second) in [
            (
                "JSON-RPC error -32602".into(),
                "JSON-RPC error -32603".into(),
            ),
            ("HTTP 400".into(), "HTTP 500".into()),
            ("speaks 2025-06-18".into(), "speaks 2025-11-25".into()),
            (
                "/n is 9007199254740992".into(),
                "/n is 9007199254740994".into(),
            ),
            (format!("{long}a"), format!("{long}b")),
        ] {
            assert_ne!(fingerprint(&first), fingerprint(&second), "{first}");
        }
        assert!(!fingerprint("allows * and ********").contains('*'));
    }
}
