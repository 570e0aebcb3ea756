//! A row for each scenario, which shows the gravest thing that happened in it.

use std::collections::BTreeMap;

use cf_integration_sdk::comparator::{Reporting, Row, Verdict};
use cf_integration_sdk::{Check, Status};

/// In the order in which their scenarios first came.
#[derive(Default)]
pub struct Rows {
    rows: Vec<Row>,
    positions: BTreeMap<String, usize>,
}

impl Rows {
    pub fn of(checks: &[Check]) -> Self {
        let mut rows = Self::default();
        for check in checks {
            let row = rows.row(&check.id.scenario);
            if check.status == Status::Success {
                row.verdict = Verdict::Pass;
            }
        }
        rows
    }

    pub fn raise(&mut self, scenario: &str, verdict: Verdict, note: String) {
        let row = self.row(scenario);
        if gravity(verdict) > gravity(row.verdict) {
            row.verdict = verdict;
        }
        row.notes.push(note);
    }

    /// The fixture fails it by itself, so its other checks do not make it a pass of the gateway.
    pub fn mark_uncovered(&mut self, scenario: &str, note: String) {
        let row = self.row(scenario);
        if row.verdict == Verdict::Pass {
            row.verdict = Verdict::Skip;
        }
        row.notes.push(note);
    }

    /// A scenario that was skipped as a whole says why, and one that is a single check says how
    /// it passed.
    pub fn finish(mut self, checks: &[Check], reporting: Reporting) -> Vec<Row> {
        let mut is_explained = vec![false; self.rows.len()];
        for check in checks
            .iter()
            .filter(|check| !matches!(check.status, Status::Skipped | Status::Info))
        {
            is_explained[self.positions[&check.id.scenario]] = true;
        }
        for check in checks.iter().filter(|check| !check.detail.is_empty()) {
            let position = self.positions[&check.id.scenario];
            let is_shown = match check.status {
                Status::Skipped => !is_explained[position],
                Status::Success => reporting == Reporting::ByScenario,
                _ => false,
            };
            if is_shown {
                self.rows[position].notes.push(check.detail.clone());
                is_explained[position] = true;
            }
        }
        self.rows
    }

    fn row(&mut self, scenario: &str) -> &mut Row {
        let position = *self
            .positions
            .entry(scenario.into())
            .or_insert(self.rows.len());
        if position == self.rows.len() {
            self.rows.push(Row {
                scenario: scenario.into(),
                verdict: Verdict::Skip,
                notes: Vec::new(),
            });
        }
        &mut self.rows[position]
    }
}

fn gravity(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Skip => 0,
        Verdict::Pass => 1,
        Verdict::Xfail => 2,
        Verdict::Warn => 3,
        Verdict::Xpass => 4,
        Verdict::Fail => 5,
    }
}
