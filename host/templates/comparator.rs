//! A comparator: it decides what counts as a regression. This one excuses no FAILURE.

use std::collections::BTreeMap;

use cf_integration_sdk::comparator::{Comparator, Input, Judgement, Row, Verdict};
use cf_integration_sdk::{Check, Result, Status, export_comparator};

pub struct Strict;

export_comparator!(Strict);

impl Comparator for Strict {
    fn compare(input: &Input) -> Result<Judgement> {
        Ok(Judgement {
            rows: rows(&input.observed),
            unexpected: Vec::new(),
            stale: Vec::new(),
            // With this, --bless changes nothing.
            proposed: input.baseline.clone(),
        })
    }
}

/// The host wants a row for each scenario.
fn rows(checks: &[Check]) -> Vec<Row> {
    let mut rows = BTreeMap::new();
    for check in checks {
        let scenario = check.id.scenario.clone();
        let row = rows.entry(scenario.clone()).or_insert(Row {
            scenario,
            verdict: Verdict::Skip,
            notes: Vec::new(),
        });
        match check.status {
            Status::Failure => {
                row.verdict = Verdict::Fail;
                row.notes.push(check.detail.clone());
            }
            Status::Success if row.verdict == Verdict::Skip => row.verdict = Verdict::Pass,
            _ => {}
        }
    }
    rows.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_failure_fails_its_scenario() {
        let checks = [Status::Failure, Status::Success]
            .map(|status| Check::new("ping", "answers", status, ""));
        assert_eq!(rows(&checks)[0].verdict, Verdict::Fail);
        assert_eq!(rows(&checks[1..])[0].verdict, Verdict::Pass);
    }
}
