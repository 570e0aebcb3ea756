//! Whether a reply belongs to another call, or to another identity.

use memchr::memmem;
use serde_json::Value;

use super::expectation::holds;
use super::scope::Scope;
use super::script::Script;
use crate::words;

/// One call of one user's.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    pub script: &'a Script,
    /// Positions in the script.
    pub call: usize,
    pub identity: usize,
    /// Among the user's calls, from 1.
    pub number: u64,
    pub scope: Scope<'a>,
}

impl Asked<'_> {
    /// For a reply that is not sound.
    pub fn other_call_in_text(&self, reply: &[u8]) -> Option<String> {
        if memmem::find(reply, self.scope.unique.as_bytes()).is_some() {
            return None;
        }
        self.other_call_in(reply)
    }

    /// For a result that misses its expectation.
    pub fn other_call_in_result(&self, result: &Value) -> Option<String> {
        if holds(result, self.scope.unique) {
            return None;
        }
        self.other_call_in(result.to_string().as_bytes())
    }

    fn other_call_in(&self, reply: &[u8]) -> Option<String> {
        let origin = self
            .script
            .unique_words
            .other_in(reply, self.scope.unique)?;
        if !self.script.calls[self.call].is_marked() {
            return None;
        }
        Some(format!(
            "{} sent {}\nand got the reply to call {} of user {}, which sent {}",
            self.title(),
            self.scope.unique,
            origin.call,
            origin.user,
            origin.word
        ))
    }

    /// For a result that misses its own expectation.
    pub fn other_expectation_in(&self, result: &Value) -> Option<String> {
        let expect = &self.script.calls[self.call].expect;
        let other = self.script.identities.iter().find(|other| {
            expect.is_met_by(
                result,
                &Scope {
                    constants: &other.constants,
                    ..self.scope
                },
            )
        })?;
        Some(self.got_answer_of(&other.name))
    }

    /// Goes by what each identity got before the run, when it called alone.
    pub fn other_words_in(&self, result: &Value) -> Option<String> {
        let own_words = &self.script.own_words[self.call];
        let own = own_words.get(self.identity)?;
        let found = words::words_in(result);
        let is_found = |words: &words::Words| !words.is_empty() && words.is_subset(&found);
        if is_found(own) {
            return None;
        }
        let other = own_words.iter().position(is_found)?;
        Some(self.got_answer_of(&self.script.identities[other].name))
    }

    fn got_answer_of(&self, other: &str) -> String {
        let own = &self.script.identities[self.identity].name;
        format!(
            "{} was made as `{own}`\nand got the answer for `{other}`",
            self.title()
        )
    }

    fn title(&self) -> String {
        let row = self.script.calls[self.call].row_name();
        format!("call {} of user {} ({row})", self.number, self.scope.user)
    }
}
