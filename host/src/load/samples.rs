//! A few of a run's failed requests, with their replies.

use std::collections::BTreeMap;
use std::sync::Mutex;

use wire::trace::{Entry, Recording};

use super::expectation::CROSSED;
use crate::trace::{Role, Transcript};

const SAMPLES_OF_EACH_CAUSE: usize = 3;
const CAUSE_LIMIT: usize = 10;

#[derive(Default)]
pub struct Samples(Mutex<BTreeMap<String, Vec<Entry>>>);

impl Samples {
    /// Most failures are not kept, so `record` is called only for one that is.
    pub fn offer(&self, cause: &str, record: impl FnOnce() -> Recording) {
        let mut by_cause = self.0.lock().unwrap();
        let has_room = match by_cause.get(cause) {
            Some(samples) => samples.len() < SAMPLES_OF_EACH_CAUSE,
            None => by_cause.len() < CAUSE_LIMIT || cause == CROSSED,
        };
        if has_room {
            by_cause
                .entry(cause.into())
                .or_default()
                .push(record().masked());
        }
    }

    /// The first of each cause stands for the others.
    pub fn transcript(&self, is_wanted: impl Fn(&str) -> bool) -> Transcript {
        let mut transcript = Transcript::default();
        for (_, samples) in self
            .0
            .lock()
            .unwrap()
            .iter()
            .filter(|(cause, _)| is_wanted(cause))
        {
            let mut own = Transcript::of(samples.iter().cloned()).roundtrips;
            own[0].role = Role::Cause;
            transcript.roundtrips.extend(own);
        }
        transcript
    }
}
