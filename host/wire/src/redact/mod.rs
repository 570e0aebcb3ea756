//! Every secret that this process knows, and its removal from whatever leaves the process.
//!
//! Each byte of a secret becomes `*`, so that a `Content-Length` stays true.

mod spelling;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::RwLock;

/// A shorter value, such as the token `test`, is also part of ordinary words.
const SHORTEST_UNMISTAKABLE: usize = 8;
/// Masking a still shorter one would hide numbers and words, and no secret.
const SHORTEST_MASKED: usize = 4;
/// No spelling of a secret is longer, so text beyond an excerpt and this need not be searched.
pub(crate) const LONGEST_SPELLING: usize = 64 * 1024;

#[derive(PartialEq)]
struct Secret {
    text: String,
    /// It may also be an ordinary word. It is masked only where it stands alone in our output,
    /// since masking it in traffic could change a verdict.
    is_wordlike: bool,
}

static SECRETS: RwLock<Vec<Secret>> = RwLock::new(Vec::new());

/// Notes a value that is known to be secret.
pub fn register(secret: &str) {
    add(secret, secret.len() < SHORTEST_UNMISTAKABLE);
}

/// Notes a value that only looks like a secret. It is masked in output, and never in traffic.
pub fn register_suspect(value: &str) {
    add(value, true);
}

/// Notes the value of a header or query parameter that the user gave. Any of them may be a secret.
pub fn register_value_of(name: &str, value: &str) {
    if is_secret_name(name) {
        register(value);
    } else if value.len() >= SHORTEST_UNMISTAKABLE && !is_date(value) {
        add(
            value,
            !value.contains(|letter: char| letter.is_ascii_digit()),
        );
    }
}

fn add(text: &str, is_wordlike: bool) {
    // Logs are shown line by line, so the whole of a key of several lines would not be found.
    if text.contains('\n') {
        let lines = text.lines().map(str::trim);
        for line in lines.filter(|line| line.len() >= SHORTEST_UNMISTAKABLE) {
            add(line, true);
        }
    }
    let secret = Secret {
        text: text.into(),
        is_wordlike,
    };
    let mut secrets = SECRETS.write().unwrap();
    if text.len() >= SHORTEST_MASKED && !secrets.contains(&secret) {
        secrets.push(secret);
    }
}

fn is_date(value: &str) -> bool {
    value.replace(|letter: char| letter.is_ascii_digit(), "0") == "0000-00-00"
}

/// Whether the name of a header, query parameter or variable says that it holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    [
        "auth",
        "cookie",
        "credential",
        "jwt",
        "key",
        "passw",
        "secret",
        "signature",
        "token",
    ]
    .iter()
    .any(|word| name.contains(word))
}

/// Masks traffic that goes on to an outside tool or a plugin.
pub fn bytes(text: &[u8]) -> Cow<'_, [u8]> {
    mask(text, false)
}

/// The same, as text.
pub fn traffic(text: impl AsRef<[u8]>) -> String {
    String::from_utf8_lossy(&bytes(text.as_ref())).into_owned()
}

/// Masks what people will read.
pub(crate) fn bytes_for_people(text: &[u8]) -> Cow<'_, [u8]> {
    mask(text, true)
}

/// The same, as text.
pub fn text(text: impl AsRef<[u8]>) -> String {
    String::from_utf8_lossy(&bytes_for_people(text.as_ref())).into_owned()
}

/// At most `limit` characters, and a mark if there are more. Secrets are masked first, since
/// the start of one is no longer recognised after the cut.
pub fn excerpt(whole: impl AsRef<[u8]>, limit: usize) -> String {
    let whole = whole.as_ref();
    let searched = whole
        .len()
        .min(limit * char::MAX_LEN_UTF8 + LONGEST_SPELLING);
    let mut shown = text(&whole[..searched]);
    if let Some((end, _)) = shown.char_indices().nth(limit) {
        shown.truncate(end);
        shown.push('…');
    }
    shown
}

/// Whether a variable's value is a secret, or has one in it.
pub fn holds_secret(text: &[u8]) -> bool {
    let is_one = |secret: &Secret| secret.text.as_bytes() == text;
    matches!(bytes(text), Cow::Owned(_)) || SECRETS.read().unwrap().iter().any(is_one)
}

fn mask(text: &[u8], words_too: bool) -> Cow<'_, [u8]> {
    let mut masked = Cow::Borrowed(text);
    for secret in SECRETS.read().unwrap().iter() {
        if secret.is_wordlike && !words_too {
            continue;
        }
        for place in spelling::find(text, secret.text.as_bytes()).whole {
            if !secret.is_wordlike || stands_alone(text, &place) {
                masked.to_mut()[place].fill(b'*');
            }
        }
    }
    masked
}

fn stands_alone(text: &[u8], place: &Range<usize>) -> bool {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let before = &text[..place.start];
    let follows_escape = matches!(before, [.., b'\\', _] | [.., b'%', _, _]);
    let starts_word = follows_escape || !before.last().is_some_and(is_in_word);
    starts_word && !text.get(place.end).is_some_and(is_in_word)
}

/// Masks traffic that comes in chunks, between which a secret may be split.
#[derive(Default)]
pub struct Stream {
    /// The end of the input so far, as it came and as it is masked, while it may begin a secret.
    held: Vec<u8>,
    held_masked: Vec<u8>,
}

impl Stream {
    pub fn push(&mut self, chunk: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(chunk);
        let mut masked = self.held_masked.clone();
        masked.extend_from_slice(chunk);
        let mut settled = masked.len();
        for secret in SECRETS
            .read()
            .unwrap()
            .iter()
            .filter(|secret| !secret.is_wordlike)
        {
            let found = spelling::find(&self.held, secret.text.as_bytes());
            for place in found.whole {
                masked[place].fill(b'*');
            }
            settled = settled.min(found.unfinished.unwrap_or(settled));
        }
        self.held.drain(..settled);
        self.held_masked = masked.split_off(settled);
        masked
    }

    pub fn finish(self) -> Vec<u8> {
        self.held_masked
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SECRET: &str = "zq/1+\"é 2\\x%&zq";
    const SPELLINGS: [&str; 8] = [
        SECRET,
        r#"zq/1+\"é 2\\x%&zq"#,
        r#"zq\/1+\"\u00e9 2\\x%&zq"#,
        r#"zq/1\u002B\u0022\u00E9 2\\x%\u0026zq"#,
        r#"zq\\\/1+\\\"\\u00e9 2\\\\x%&zq"#,
        "zq%2F1%2b%22%C3%A9+2%5Cx%25%26zq",
        "zq%252F1%252B%2522%25C3%25A9%25202%255Cx%2525%2526zq",
        "zq&#x2F;1&#43;&quot;é 2\\x%&amp;zq",
    ];

    #[test]
    fn every_spelling_is_masked() {
        register(SECRET);
        for spelling in SPELLINGS {
            assert_eq!(
                traffic(format!("<{spelling}>")),
                format!("<{}>", "*".repeat(spelling.len()))
            );
        }
    }

    #[test]
    fn a_wordlike_value_is_masked_alone_and_never_in_traffic() {
        register("hunter2");
        register_value_of("X-Toolsets", "wordlike-toolset");
        register_value_of("X-Api-Version", "2024-01-31");
        let line = r"hunter2, hunter2_tool, \nhunter2, wordlike-toolset 2024-01-31";
        assert_eq!(
            text(line),
            r"*******, hunter2_tool, \n*******, **************** 2024-01-31"
        );
        assert_eq!(traffic(line), line);
    }

    #[test]
    fn a_cut_is_marked_and_shows_no_part_of_a_secret() {
        register(SECRET);
        assert_eq!(excerpt(format!("ab{SECRET}"), 6), "ab****…");
        assert_eq!(excerpt("short", 5), "short");
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_stream_is_masked_like_the_whole_wherever_it_is_split(
            words in prop::collection::vec(prop::sample::select([&SPELLINGS[..], &["zq", " ", "%", "&"]].concat()), 0..8),
            size in 1..20usize,
        ) {
            register(SECRET);
            let whole = words.concat();
            let mut stream = Stream::default();
            let mut masked: Vec<u8> = whole.as_bytes().chunks(size).flat_map(|chunk| stream.push(chunk)).collect();
            masked.extend(stream.finish());
            prop_assert_eq!(String::from_utf8(masked).unwrap(), traffic(&whole));
        }
    }
}
