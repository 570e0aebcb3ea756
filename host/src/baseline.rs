//! What the user has accepted of a target, and a comparator's verdict on that.

use std::collections::BTreeSet;

use crate::check::{CheckId, Status};
use crate::events::Verdict;

/// An accepted finding. A part that is not given stands for any.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub scenario: String,
    pub check: Option<String>,
    pub name: Option<String>,
    pub status: Option<Status>,
    /// The fingerprints that it excuses. With none it excuses any.
    pub faults: Vec<String>,
    pub reason: Option<String>,
    pub flaky: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Baseline {
    pub entries: Vec<Entry>,
    pub passing: BTreeSet<CheckId>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reporting {
    /// A check has the same id whether it passes or fails.
    ByCheck,
    /// A scenario that passes has one check. One that does not has its findings in that place.
    ByScenario,
}

pub struct JudgedScenario {
    pub scenario: String,
    pub verdict: Verdict,
    pub notes: Vec<String>,
}

pub struct Judgement {
    pub rows: Vec<JudgedScenario>,
    pub unexpected: Vec<Entry>,
    pub stale: Vec<Entry>,
    /// What a bless writes.
    pub proposed: Baseline,
}

impl Entry {
    pub fn covers(&self, id: &CheckId) -> bool {
        self.scenario == id.scenario
            && self.check.as_ref().is_none_or(|check| *check == id.check)
            && self.name.as_ref().is_none_or(|name| *name == id.name)
    }
}

impl Baseline {
    /// The part that `is_wanted` picks by scenario and check, and the rest.
    pub fn split(self, is_wanted: impl Fn(&str, Option<&str>) -> bool) -> (Self, Self) {
        let (entries, other_entries) = self
            .entries
            .into_iter()
            .partition(|entry| is_wanted(&entry.scenario, entry.check.as_deref()));
        let (passing, other_passing) = self
            .passing
            .into_iter()
            .partition(|id| is_wanted(&id.scenario, Some(&id.check)));
        (
            Self { entries, passing },
            Self {
                entries: other_entries,
                passing: other_passing,
            },
        )
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.entries.extend(other.entries);
        self.entries.sort();
        self.passing.extend(other.passing);
        self
    }
}
