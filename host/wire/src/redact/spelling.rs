//! Finding a secret however a server spells it: in JSON, in a URL or in HTML.

use std::ops::Range;

/// Where a secret is in a text.
#[derive(Default)]
pub struct Found {
    pub whole: Vec<Range<usize>>,
    /// Where the end of the text could be the start of the secret.
    pub unfinished: Option<usize>,
}

pub fn find(text: &[u8], secret: &[u8]) -> Found {
    let mut found = Found::default();
    for (start, &byte) in text.iter().enumerate() {
        if byte != secret[0] && !matches!(byte, b'\\' | b'%' | b'&') {
            continue;
        }
        // The escape that a run of backslashes begins was tried at the first of them.
        if byte == b'\\' && start > 0 && text[start - 1] == b'\\' && secret[0] != b'\\' {
            continue;
        }
        match match_start(&text[start..], secret) {
            Match::Length(length) => found.whole.push(start..start + length),
            Match::TextEnded => found.unfinished = found.unfinished.or(Some(start)),
            Match::No => {}
        }
    }
    found
}

enum Match {
    Length(usize),
    TextEnded,
    No,
}

/// Whether `text` starts with the secret. A `%` may stand for itself or begin an escape, so
/// both readings are followed.
fn match_start(text: &[u8], secret: &[u8]) -> Match {
    let mut outcome = Match::No;
    let mut other_readings = Vec::new();
    let mut reading = Some((0, 0));
    while let Some((in_text, in_secret)) = reading.take().or_else(|| other_readings.pop()) {
        let wanted = &secret[in_secret..];
        let rest = &text[in_text..];
        if wanted.is_empty() {
            return Match::Length(in_text);
        }
        if rest.is_empty() {
            outcome = Match::TextEnded;
            continue;
        }
        if rest[0] == wanted[0] {
            reading = Some((in_text + 1, in_secret + 1));
        }
        match unescape(rest) {
            Escape::Of { bytes, length } if wanted.starts_with(&bytes) => {
                other_readings.push((in_text + length, in_secret + bytes.len()));
            }
            Escape::Unfinished => outcome = Match::TextEnded,
            Escape::Of { .. } | Escape::None => {}
        }
        // These are also how a longer escape begins.
        for plain in [&b"%25"[..], b"\\\\"] {
            if wanted[0] == plain[0] && rest.starts_with(plain) {
                other_readings.push((in_text + plain.len(), in_secret + 1));
            }
        }
    }
    outcome
}

enum Escape {
    Of { bytes: Vec<u8>, length: usize },
    Unfinished,
    None,
}

impl Escape {
    fn of_letter(letter: Option<char>, length: usize) -> Self {
        match letter {
            Some(letter) => Self::Of {
                bytes: letter.to_string().into_bytes(),
                length,
            },
            None => Self::None,
        }
    }
}

/// The escape that `text` starts with.
fn unescape(text: &[u8]) -> Escape {
    match text[0] {
        b'+' => Escape::of_letter(Some(' '), 1),
        b'%' => percent_escape(text),
        b'\\' => json_escape(text),
        b'&' => html_escape(text),
        _ => Escape::None,
    }
}

/// `%2F`, or `%252F` from a URL inside a URL.
fn percent_escape(text: &[u8]) -> Escape {
    if text.starts_with(b"%25") && text.len() < 5 {
        return Escape::Unfinished;
    }
    let is_nested = text.starts_with(b"%25") && hex(&text[3..5]).is_some();
    let start = if is_nested { 3 } else { 1 };
    match text.get(start..start + 2).map(hex) {
        Some(Some(byte)) => Escape::Of {
            bytes: vec![byte as u8],
            length: start + 2,
        },
        Some(None) => Escape::None,
        None => Escape::Unfinished,
    }
}

/// JSON inside JSON has more backslashes at each level.
fn json_escape(text: &[u8]) -> Escape {
    let backslashes = text.iter().take_while(|&&byte| byte == b'\\').count();
    let rest = &text[backslashes..];
    match rest.first() {
        None => Escape::Unfinished,
        Some(b'u') if rest.len() < 5 => Escape::Unfinished,
        Some(b'u') => Escape::of_letter(hex(&rest[1..5]).and_then(char::from_u32), backslashes + 5),
        Some(&letter @ (b'/' | b'"' | b'\'')) => {
            Escape::of_letter(Some(letter.into()), backslashes + 1)
        }
        Some(_) if backslashes > 1 => Escape::of_letter(Some('\\'), backslashes),
        Some(_) => Escape::None,
    }
}

fn html_escape(text: &[u8]) -> Escape {
    const LONGEST: usize = "&#x10FFFF;".len();
    let Some(end) = text.iter().take(LONGEST).position(|&byte| byte == b';') else {
        let could_go_on = text[1..]
            .iter()
            .all(|&byte| byte == b'#' || byte.is_ascii_alphanumeric());
        return if text.len() < LONGEST && could_go_on {
            Escape::Unfinished
        } else {
            Escape::None
        };
    };
    let letter = match &text[1..end] {
        b"amp" => Some('&'),
        b"lt" => Some('<'),
        b"gt" => Some('>'),
        b"quot" => Some('"'),
        b"apos" => Some('\''),
        [b'#', b'x' | b'X', digits @ ..] => hex(digits).and_then(char::from_u32),
        [b'#', digits @ ..] => number(digits, 10).and_then(char::from_u32),
        _ => None,
    };
    Escape::of_letter(letter, end + 1)
}

fn hex(digits: &[u8]) -> Option<u32> {
    number(digits, 16)
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}
