//! A gate that passes everything, for the host's tests.

use std::collections::BTreeSet;

use cf_integration_sdk::comparator::{Comparator, Input, Judgement, Row, Verdict};
use cf_integration_sdk::{Result, export_comparator};

pub struct Lenient;

export_comparator!(Lenient);

impl Comparator for Lenient {
    fn compare(input: &Input) -> Result<Judgement> {
        let scenarios: BTreeSet<_> = input
            .observed
            .iter()
            .map(|check| check.id.scenario.clone())
            .collect();
        let row = |scenario| Row {
            scenario,
            verdict: Verdict::Pass,
            notes: Vec::new(),
        };
        let rows = scenarios.into_iter().map(row).collect();
        Ok(Judgement {
            rows,
            unexpected: Vec::new(),
            stale: Vec::new(),
            proposed: input.baseline.clone(),
        })
    }
}
