//! One target's checks, and what says which baseline they are held to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use wire::Revision;

use crate::baseline::{Baseline, JudgedScenario, Reporting};
use crate::check::CheckId;
use crate::check::{Check, STDOUT_ROW};
use crate::details::Details;
use crate::error::Result;
use crate::events::{Row, Verdict};
use crate::filter::Filter;
use crate::invocation::shell_line;
use crate::lane::VARIANT_PART;
use crate::plugin::is_plain_name;

/// The official runner, among the versions.
pub const RUNNER_PART: &str = "runner";

pub struct Subject {
    /// The baseline's path within a baseline folder.
    pub file: PathBuf,
    /// Without the file, no finding is expected. Otherwise its absence fails the run.
    pub file_is_optional: bool,
    /// The target chose the revision, and may have chosen another when it was blessed.
    pub is_revision_negotiated: bool,
    /// `<revision>/<command>`: its part of a file of expected failures.
    pub section: String,
    pub suite: String,
    pub lane: String,
    pub row_prefix: String,
    /// For a suite of which most does not apply to most targets.
    pub folds_skips: bool,
    pub reporting: Reporting,
    pub checks: Vec<Check>,
    pub reference: Vec<Check>,
    /// The target refused the revision, and the one check says so.
    pub is_refused: bool,
    /// If it is false, a bless records findings but no passes.
    pub records_passes: bool,
    /// The scenarios that were selected, unless all were.
    pub selected: Option<BTreeSet<String>>,
    /// Rows in its file that are another subject's.
    pub foreign_rows: Vec<&'static str>,
    pub versions: BTreeMap<String, String>,
    /// By scenario.
    pub details: BTreeMap<String, Details>,
    /// A command that runs its checks again, to which the choice of one can be added.
    pub command: Option<String>,
}

impl Subject {
    /// For a command whose baselines are `<revision>/<command>/<lane>.yml`. It has no checks yet.
    pub fn of_command(command: &str, revision: &Revision, lane: &str) -> Self {
        Self {
            file: format!("{revision}/{command}/{lane}.yml").into(),
            file_is_optional: true,
            is_revision_negotiated: false,
            section: format!("{revision}/{command}"),
            suite: revision.to_string(),
            lane: lane.into(),
            row_prefix: format!("{command}::{lane}::"),
            folds_skips: false,
            reporting: Reporting::ByScenario,
            checks: Vec::new(),
            reference: Vec::new(),
            is_refused: false,
            records_passes: true,
            selected: None,
            foreign_rows: Vec::new(),
            versions: BTreeMap::new(),
            details: BTreeMap::new(),
            command: None,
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

    /// Whether this run has a say on a check of a scenario. Entries for the others are left alone.
    pub fn scope(&self) -> impl Fn(&str, Option<&str>) -> bool {
        let (deselected, made): (Vec<_>, Vec<_>) =
            self.checks.iter().partition(|check| check.is_deselected);
        let made: BTreeSet<_> = made
            .iter()
            .map(|check| check.id.scenario.as_str())
            .collect();
        let mut left_out: BTreeSet<_> = self.foreign_rows.iter().map(|row| (*row, None)).collect();
        for CheckId {
            scenario, check, ..
        } in deselected.into_iter().map(|check| &check.id)
        {
            if made.contains(scenario.as_str()) {
                left_out.insert((scenario.as_str(), Some(check.as_str())));
            } else {
                left_out.insert((scenario.as_str(), None));
            }
        }
        move |scenario, check| {
            !left_out.contains(&(scenario, None))
                && !left_out.contains(&(scenario, check))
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

    /// Keeps the checks that the user has chosen, of a command that always makes all of them.
    pub fn narrow(&mut self, filter: &Filter) -> Result<()> {
        if !filter.is_set() || self.checks.is_empty() {
            return Ok(());
        }
        filter.check(self.observed_scenarios().iter().copied())?;
        self.keep_selected(filter);
        Ok(())
    }

    /// The same, where the filter may be meant for another subject.
    pub fn keep_selected(&mut self, filter: &Filter) {
        if filter.is_set() {
            self.checks
                .retain(|check| filter.selects(&check.id.scenario));
            self.select_observed();
        }
    }

    /// Gives the run a say only on the scenarios that it has checks of.
    pub fn select_observed(&mut self) {
        let observed = self.observed_scenarios().into_iter();
        self.selected = Some(observed.map(String::from).collect());
    }

    /// A row for each scenario, with all that shows why it has its verdict.
    pub fn take_rows(&mut self, judged: &[JudgedScenario]) -> Vec<Row> {
        for check in self.checks.iter().filter(|check| check.status.is_finding()) {
            let details = self.details.entry(check.id.scenario.clone()).or_default();
            details.rules.extend(check.rule.clone());
        }
        let mut rows = Vec::new();
        for JudgedScenario {
            scenario,
            verdict,
            notes,
        } in judged
        {
            let mut details = self.details.remove(scenario).unwrap_or_default();
            if details.repeat.is_none() && !matches!(verdict, Verdict::Pass | Verdict::Skip) {
                details.repeat = self.command_for(scenario);
            }
            rows.push(Row {
                notes: notes.clone(),
                details: details.into(),
                is_folded: self.folds_skips && *verdict == Verdict::Skip,
                ..self.row(scenario, *verdict, "")
            });
        }
        rows
    }

    pub fn row(&self, scenario: &str, verdict: Verdict, note: &str) -> Row {
        let name = format!("{}{scenario}", self.row_prefix);
        Row::new(&self.suite, &name, verdict, note).on_lane(&self.lane)
    }

    fn command_for(&self, scenario: &str) -> Option<String> {
        let command = self.command.as_ref()?;
        let name = shell_line([scenario]);
        Some(match self.reporting {
            _ if self.is_refused || scenario == STDOUT_ROW => command.clone(),
            Reporting::ByCheck => format!("{command} --scenario {name}"),
            Reporting::ByScenario => format!("{command} --exact --filter {name}"),
        })
    }

    pub fn has_evidence(&self) -> bool {
        self.checks.iter().any(|check| check.status.is_checked())
    }
}
