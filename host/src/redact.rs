//! Every secret that this process knows, and its removal from whatever leaves the process.

use std::borrow::Cow;
use std::sync::RwLock;

use memchr::memmem;

/// A shorter value, such as the token `test`, would also mask ordinary words in replies.
const SHORTEST_SECRET: usize = 8;

static SECRETS: RwLock<Vec<String>> = RwLock::new(Vec::new());

pub fn register(secret: &str) {
    let quoted = serde_json::Value::from(secret).to_string();
    let in_json = &quoted[1..quoted.len() - 1];
    let in_url: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    let mut secrets = SECRETS.write().unwrap();
    for form in [secret, in_json, &in_url] {
        if secret.len() >= SHORTEST_SECRET && !secrets.iter().any(|known| known == form) {
            secrets.push(form.into());
        }
    }
}

/// Whether a header, query parameter or variable of this name is taken to hold a secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    ["auth", "cookie", "credential", "key", "passw", "secret", "signature", "token"]
        .iter()
        .any(|word| name.contains(word))
}

/// Each byte of a secret becomes `*`, so that a `Content-Length` stays true.
pub fn bytes(text: &[u8]) -> Cow<'_, [u8]> {
    let mut masked = Cow::Borrowed(text);
    for secret in SECRETS.read().unwrap().iter() {
        for start in memmem::find_iter(text, secret) {
            masked.to_mut()[start..start + secret.len()].fill(b'*');
        }
    }
    masked
}

pub fn text(text: impl AsRef<[u8]>) -> String {
    String::from_utf8_lossy(&bytes(text.as_ref())).into_owned()
}

pub fn holds_secret(text: &[u8]) -> bool {
    matches!(bytes(text), Cow::Owned(_))
}

/// Redacts a stream, in which a secret may be split between chunks.
#[derive(Default)]
pub struct Stream {
    /// The end of the input so far, as it came and as it is masked, while it may begin a secret.
    held: Vec<u8>,
    held_masked: Vec<u8>,
}

impl Stream {
    pub fn push(&mut self, chunk: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(chunk);
        let mut masked = bytes(&self.held).into_owned();
        for (byte, _) in masked.iter_mut().zip(&self.held_masked).filter(|(_, was)| **was == b'*') {
            *byte = b'*';
        }
        let begun = |secret: &String| {
            (1..secret.len())
                .rev()
                .find(|&length| self.held.ends_with(&secret.as_bytes()[..length]))
        };
        let keep = SECRETS.read().unwrap().iter().filter_map(begun).max().unwrap_or(0);
        self.held.drain(..masked.len() - keep);
        self.held_masked = masked.split_off(masked.len() - keep);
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

    #[test]
    fn escaped_forms_are_masked_and_short_words_are_not() {
        register("pa\"ss word/1");
        register("test");
        let masked = text(r#"{"a":"pa\"ss word/1"} ?p=pa%22ss+word%2F1 test_tool"#);
        assert_eq!(masked, r#"{"a":"*************"} ?p=**************** test_tool"#);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_stream_is_masked_like_the_whole_wherever_it_is_split(
            words in prop::collection::vec(prop::sample::select(vec!["zq-secret-zq", "zq", "-secret-", " ", "é"]), 0..12),
            size in 1..20usize,
        ) {
            register("zq-secret-zq");
            let whole = words.concat();
            let mut stream = Stream::default();
            let mut masked: Vec<u8> = whole.as_bytes().chunks(size).flat_map(|chunk| stream.push(chunk)).collect();
            masked.extend(stream.finish());
            let masked = String::from_utf8(masked).unwrap();
            prop_assert!(!masked.contains("zq-secret-zq"));
            prop_assert_eq!(masked.len(), whole.len());
            if !whole.contains("zq-secret-zq-secret-zq") {
                prop_assert_eq!(masked, text(&whole));
            }
        }
    }
}
