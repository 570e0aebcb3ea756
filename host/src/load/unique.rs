//! `${unique}`: a word for each call, which says whose call it is.

use std::fmt::Write;

use memchr::memmem;

use crate::files;

/// The words of one run. All have one length, and the locustfile spells them alike.
#[derive(Clone)]
pub struct UniqueWords {
    pub start: String,
}

/// The call that a word was made for.
#[derive(Debug, PartialEq)]
pub struct Origin {
    pub word: String,
    pub user: usize,
    pub call: u64,
}

const USER_DIGITS: usize = 6;
const CALL_DIGITS: usize = 10;

impl UniqueWords {
    pub fn new() -> Self {
        Self {
            start: format!("cf{}u", files::random_hex(3)),
        }
    }

    pub fn write(&self, word: &mut String, user: usize, call: u64) {
        word.clone_from(&self.start);
        write!(word, "{user:0USER_DIGITS$}n{call:0CALL_DIGITS$}").expect("a string takes any text");
    }

    /// The first word in a reply that is not the call's own.
    pub fn other_in(&self, reply: &[u8], own: &str) -> Option<Origin> {
        memmem::find_iter(reply, &self.start).find_map(|at| {
            let word = str::from_utf8(reply.get(at..at + own.len())?).ok()?;
            if word == own {
                return None;
            }
            let (user, call) = word[self.start.len()..].split_once('n')?;
            Some(Origin {
                word: word.into(),
                user: user.parse().ok()?,
                call: call.parse().ok()?,
            })
        })
    }
}

#[test]
fn a_word_says_whose_call_it_was_made_for() {
    let words = UniqueWords::new();
    let [mut own, mut other] = [String::new(), String::new()];
    words.write(&mut own, 1, 7);
    words.write(&mut other, 100_000, 8);

    let origin = words.other_in(format!("{own} {} é {other}", words.start).as_bytes(), &own);
    assert_eq!(
        origin,
        Some(Origin {
            word: other.clone(),
            user: 100_000,
            call: 8
        })
    );
    assert_eq!(words.other_in(own.as_bytes(), &own), None);
    assert_eq!(words.other_in(&other.as_bytes()[..12], &own), None);
}
