//! The two ends of a body of any length.

use std::collections::VecDeque;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::redact::{self, LONGEST_SPELLING};

/// What is shown of each end. A stream has its response last.
const SHOWN: usize = 128 * 1024;
/// With enough beyond that to recognise a secret that the cut goes through.
const KEPT: usize = SHOWN + LONGEST_SPELLING;

/// A body as it passes, with its secrets.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Ends {
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    start: Vec<u8>,
    /// The last of what follows `start`.
    end: VecDeque<u8>,
    size: usize,
}

/// A body without its secrets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Content {
    /// With a mark where its middle is left out.
    pub text: String,
    /// Of the whole body, in bytes.
    pub size: usize,
}

impl Ends {
    pub fn push(&mut self, chunk: &[u8]) {
        self.size += chunk.len();
        let room = KEPT - self.start.len();
        let (first, rest) = chunk.split_at(room.min(chunk.len()));
        self.start.extend_from_slice(first);

        let last = &rest[rest.len().saturating_sub(KEPT)..];
        let excess = (self.end.len() + last.len()).saturating_sub(KEPT);
        self.end.drain(..excess);
        self.end.extend(last);
    }

    pub fn kept(&self) -> usize {
        self.start.len() + self.end.len()
    }

    pub fn masked(&self) -> Content {
        let mut bytes = self.start.clone();
        bytes.extend(&self.end);
        // Where the two do not meet, the seam is in the part that is left out.
        let bytes = redact::bytes_for_people(&bytes);
        let mut content = Content {
            text: String::new(),
            size: self.size,
        };
        if !content.is_cut() {
            content.text = String::from_utf8_lossy(&bytes).into_owned();
            return content;
        }
        let start = String::from_utf8_lossy(&bytes[..SHOWN]);
        let end = String::from_utf8_lossy(&bytes[bytes.len() - SHOWN..]);
        let left_out = self.size - 2 * SHOWN;
        content.text = format!("{start}\n\n[… {left_out} bytes are left out …]\n\n{end}");
        content
    }
}

impl Content {
    pub fn is_cut(&self) -> bool {
        self.size > 2 * SHOWN
    }
}

fn to_base64<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    let text = String::deserialize(deserializer)?;
    BASE64_STANDARD.decode(text).map_err(de::Error::custom)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_long_stream_keeps_its_two_ends() {
        let mut ends = Ends::default();
        ends.push(b"first");
        for _ in 0..10_000 {
            ends.push(&[b'x'; 1000]);
        }
        ends.push(b"last");
        assert_eq!(ends.kept(), 2 * KEPT);
        let content = ends.masked();
        assert_eq!(content.size, 10_000_009);
        assert!(content.text.starts_with("first") && content.text.ends_with("last"));
        assert!(content.text.contains("[… 9737865 bytes are left out …]"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 30, ..crate::seeded() })]

        #[test]
        fn a_cut_leaves_no_part_of_a_secret(
            shift in 1..20usize,
            middle in prop_oneof![1..100usize, 200_000..300_000usize],
            chunk in 1000..500_000usize,
        ) {
            const SECRET: &str = "QQQQQQQQQQ0QQQQQQQQQ";
            redact::register(SECRET);
            let edge = ".".repeat(SHOWN - shift);
            let body = [&edge, SECRET, &".".repeat(middle), SECRET, &edge].concat();
            let mut ends = Ends::default();
            body.as_bytes().chunks(chunk).for_each(|piece| ends.push(piece));
            let content = ends.masked();
            prop_assert!(content.is_cut());
            prop_assert!(!content.text.contains('Q'));
        }
    }
}
