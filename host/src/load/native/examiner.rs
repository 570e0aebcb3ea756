//! Whether a reply is sound, is what its call expects, and is that call's own.

use std::cell::RefCell;
use std::sync::Arc;

use memchr::memmem;
use wire::http::StatusCode;
use wire::{Answer, Reply};

use super::plan::Plan;
use crate::load::crossing::Asked;
use crate::load::expectation::{CROSSED, Cause, WRONG_CONTENT};

/// One worker's.
pub struct Examiner {
    plan: Arc<Plan>,
    /// For each identity and step.
    known_good: RefCell<Vec<Vec<KnownGood>>>,
}

/// The last result that was good. The same bytes need no second look, with the new call's word in
/// the places of the old one's.
#[derive(Clone, Default)]
struct KnownGood {
    result: Vec<u8>,
    places: Vec<usize>,
}

impl KnownGood {
    fn keep(&mut self, result: &[u8], word: &str) {
        result.clone_into(&mut self.result);
        self.places.clear();
        self.places.extend(memmem::find_iter(result, word));
    }

    fn is_repeated_by(&mut self, result: &[u8], word: &str) -> bool {
        for &place in &self.places {
            self.result[place..place + word.len()].copy_from_slice(word.as_bytes());
        }
        self.result == result
    }
}

impl Examiner {
    pub fn new(plan: Arc<Plan>) -> Self {
        let known_good = vec![vec![KnownGood::default(); plan.steps.len()]; plan.callers.len()];
        Self {
            plan,
            known_good: known_good.into(),
        }
    }

    pub fn examine(&self, asked: &Asked, reply: &Reply) -> Result<(), Cause> {
        let is_repeatable = self.plan.steps[asked.call].is_repeatable;
        // Any events before the response have to be looked at.
        let is_plain = reply.status == StatusCode::OK && reply.events.len() <= 1;
        let result = match reply.answer() {
            Some(Answer::Result(result)) if is_repeatable && is_plain => result,
            _ => return self.examine_in_full(asked, reply),
        };

        let known_good = &mut self.known_good.borrow_mut()[asked.identity][asked.call];
        let word = asked.scope.unique;
        if !known_good.is_repeated_by(result, word) {
            self.examine_in_full(asked, reply)?;
            known_good.keep(result, word);
            // A word that came with escapes in it has no place, and so would pass for any other.
            if known_good.places.is_empty() && self.plan.steps[asked.call].expects_word {
                known_good.result.clear();
            }
        }
        Ok(())
    }

    fn examine_in_full(&self, asked: &Asked, reply: &Reply) -> Result<(), Cause> {
        let plan = &self.plan;
        let step = &plan.steps[asked.call];
        let outcome = match plan.judge(step.call.method(), &step.params, reply) {
            Ok(outcome) => outcome,
            Err(cause) => {
                return Err(self
                    .crossed(asked.other_call_in_text(reply.last()))
                    .unwrap_or(cause));
            }
        };
        let keep_reply = || plan.keep_failed_reply(|| reply.summary());
        let Some(result) = step
            .call
            .expect
            .check_kind(&outcome)
            .inspect_err(|_| keep_reply())?
        else {
            return Ok(());
        };

        if let Some(cause) = self.crossed(asked.other_words_in(result)) {
            return Err(cause);
        }
        if step.call.expect.is_met_by(result, &asked.scope) {
            return Ok(());
        }
        keep_reply();
        let story = asked
            .other_call_in_result(result)
            .or_else(|| asked.other_expectation_in(result));
        Err(self.crossed(story).unwrap_or(WRONG_CONTENT.into()))
    }

    fn crossed(&self, story: Option<String>) -> Option<Cause> {
        let story = story?;
        self.plan.crossed_reply.get_or_init(|| story);
        Some(CROSSED.into())
    }
}
