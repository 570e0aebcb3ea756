//! The events of one command, gathered for the writers that need them all.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::value::RawValue;

use super::plot::Drawing;
use crate::error::{Error, Exit, failure};
use crate::events::{Matrix, Row, Verdict};

#[derive(Default)]
pub struct Record {
    pub command: &'static str,
    /// Whether a warning fails the run.
    pub is_strict: bool,
    pub elapsed: Duration,
    pub rows: Vec<Row>,
    pub errors: Vec<Error>,
    pub notes: Vec<String>,
    pub tested: BTreeMap<String, String>,
    pub figures: Vec<(&'static str, Box<RawValue>)>,
    pub plots: Vec<Drawing>,
    pub matrices: Vec<Matrix>,
    /// The same as Markdown.
    pub matrix_summary: String,
}

/// How many rows have each verdict.
#[derive(Default)]
pub struct Counts(BTreeMap<Verdict, usize>);

impl Counts {
    pub fn of(&self, verdict: Verdict) -> usize {
        self.0.get(&verdict).copied().unwrap_or(0)
    }

    fn add(&mut self, verdict: Verdict) {
        *self.0.entry(verdict).or_default() += 1;
    }

    fn has_check(&self) -> bool {
        self.0.keys().any(|&verdict| verdict != Verdict::Skip)
    }

    /// As in "3 passed, 1 failed".
    pub fn in_words(&self) -> Vec<String> {
        let words = |verdict| match verdict {
            Verdict::Pass => "passed",
            Verdict::Xfail => "failed as expected",
            Verdict::Skip => "skipped",
            Verdict::Warn => "warned",
            Verdict::Xpass => "passed unexpectedly",
            Verdict::Fail => "failed",
        };
        self.0
            .iter()
            .map(|(&verdict, count)| format!("{count} {}", words(verdict)))
            .collect()
    }
}

impl Record {
    /// Two lanes of a run may each have their own version of a part.
    pub fn add_tested(&mut self, facts: BTreeMap<String, String>) {
        const AND: &str = " and ";
        for (part, version) in facts {
            let known = self.tested.entry(part).or_insert(version.clone());
            if *known != version && !known.split(AND).any(|own| own == version) {
                *known = format!("{known}{AND}{version}");
            }
        }
    }

    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for row in &self.rows {
            counts.add(row.verdict);
        }
        counts
    }

    pub fn counts_by_lane(&self) -> BTreeMap<&str, Counts> {
        let mut lanes = BTreeMap::<_, Counts>::new();
        for row in &self.rows {
            if let Some(lane) = &row.lane {
                lanes.entry(lane.as_str()).or_default().add(row.verdict);
            }
        }
        lanes
    }

    pub fn fails(&self, row: &Row) -> bool {
        row.verdict.fails(self.is_strict)
    }

    /// Why the rows prove nothing: all of them were skipped, or all of one lane's.
    pub fn lack_of_evidence(&self) -> Option<Error> {
        if !self.counts().has_check() {
            return Some(failure!("nothing was checked, which is not a pass"));
        }
        let (lane, _) = self
            .counts_by_lane()
            .into_iter()
            .find(|(_, counts)| !counts.has_check())?;
        Some(failure!(
            "nothing of {lane} was checked, which is not a pass"
        ))
    }

    /// The verdict on the whole run.
    pub fn headline(&self) -> &'static str {
        match self.exit() {
            Exit::Passed => "Passed",
            Exit::Failed => "Failed",
            Exit::Usage | Exit::CouldNotRun => "Could not run",
            Exit::Signal(_) => "Interrupted",
        }
    }

    /// Work that could not run outranks a failed check: its results prove nothing.
    pub fn exit(&self) -> Exit {
        let interrupted = self
            .errors
            .iter()
            .find(|error| matches!(error.exit, Exit::Signal(_)));
        match interrupted.or(self.errors.first()) {
            Some(error) => error.exit,
            None if self.rows.iter().any(|row| self.fails(row)) => Exit::Failed,
            None => Exit::Passed,
        }
    }
}
