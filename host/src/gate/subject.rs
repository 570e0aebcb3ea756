//! One target's checks, and what says which baseline they are held to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use wire::Revision;

use crate::baseline::{Baseline, Reporting};
use crate::check::Check;
use crate::lane::VARIANT_PART;
use crate::plugin::is_plain_name;

/// The official runner, among the versions.
pub const RUNNER_PART: &str = "runner";

pub struct Subject {
    /// The baseline's path within a baseline folder.
    pub file: PathBuf,
    /// Without the file, no finding is expected. Otherwise its absence fails the run.
    pub file_is_optional: bool,
    /// `<revision>/<command>`: its part of a file of expected failures.
    pub section: String,
    pub suite: String,
    pub lane: String,
    pub row_prefix: String,
    pub reporting: Reporting,
    pub checks: Vec<Check>,
    pub reference: Vec<Check>,
    /// The target refused the revision, and the one check says so.
    pub is_refused: bool,
    /// The scenarios that were selected, unless all were.
    pub selected: Option<BTreeSet<String>>,
    pub versions: BTreeMap<String, String>,
}

impl Subject {
    /// For a command whose baselines are `<revision>/<command>/<lane>.yml`. It has no checks yet.
    pub fn of_command(command: &str, revision: &Revision, lane: &str) -> Self {
        Self {
            file: format!("{revision}/{command}/{lane}.yml").into(),
            file_is_optional: true,
            section: format!("{revision}/{command}"),
            suite: revision.to_string(),
            lane: lane.into(),
            row_prefix: format!("{command}::{lane}::"),
            reporting: Reporting::ByScenario,
            checks: Vec::new(),
            reference: Vec::new(),
            is_refused: false,
            selected: None,
            versions: BTreeMap::new(),
        }
    }

    /// The name of its baseline among the project's own, which has a set for each kind of build.
    pub fn embedded_file(&self) -> PathBuf {
        match self
            .versions
            .get(VARIANT_PART)
            .filter(|variant| is_plain_name(variant))
        {
            Some(variant) => self.file.with_extension(format!("{variant}.yml")),
            None => self.file.clone(),
        }
    }

    pub fn observed_scenarios(&self) -> BTreeSet<&str> {
        self.checks
            .iter()
            .map(|check| check.id.scenario.as_str())
            .collect()
    }

    /// Whether this run has a say on a scenario. Entries for the others are left alone.
    pub fn scope(&self) -> impl Fn(&str) -> bool {
        let deselected = self.checks.iter().filter(|check| check.is_deselected);
        let deselected: BTreeSet<_> = deselected.map(|check| check.id.scenario.as_str()).collect();
        move |scenario| {
            !deselected.contains(scenario)
                && self
                    .selected
                    .as_ref()
                    .is_none_or(|selected| selected.contains(scenario))
        }
    }

    /// Another release of the runner has other checks. The pass of one that it made of no lane is
    /// not lost.
    pub fn drop_passes_of_other_runner(
        &self,
        baseline: &mut Baseline,
        blessed_with: &BTreeMap<String, String>,
    ) {
        let blessed = blessed_with.get(RUNNER_PART);
        if blessed.is_none() || blessed == self.versions.get(RUNNER_PART) {
            return;
        }
        let checks = self.checks.iter().chain(&self.reference);
        let made: BTreeSet<_> = checks.map(|check| &check.id).collect();
        let checked = self.checks.iter().filter(|check| check.status.is_checked());
        let ran: BTreeSet<_> = checked.map(|check| &check.id.scenario).collect();
        baseline
            .passing
            .retain(|id| made.contains(id) || !ran.contains(&id.scenario));
    }

    pub fn has_evidence(&self) -> bool {
        self.checks.iter().any(|check| check.status.is_checked())
    }
}
