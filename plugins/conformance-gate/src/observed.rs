//! The observed checks, indexed so that a large baseline takes linear time.

use std::collections::BTreeMap;

use cf_integration_sdk::comparator::{Entry, Reporting};
use cf_integration_sdk::{Check, CheckId};

use crate::entries::covers;

pub struct Observed<'a> {
    scenarios: BTreeMap<&'a str, Scenario<'a>>,
    reporting: Reporting,
}

#[derive(Default)]
struct Scenario<'a> {
    all: Vec<&'a Check>,
    by_check: BTreeMap<&'a str, Vec<&'a Check>>,
    without_finding: Vec<&'a Check>,
}

impl<'a> Observed<'a> {
    pub fn new(checks: &'a [Check], reporting: Reporting) -> Self {
        let mut scenarios = BTreeMap::<_, Scenario>::new();
        for check in checks {
            let scenario = scenarios.entry(check.id.scenario.as_str()).or_default();
            scenario.all.push(check);
            scenario
                .by_check
                .entry(&check.id.check)
                .or_default()
                .push(check);
            if !check.is_finding() {
                scenario.without_finding.push(check);
            }
        }
        Self {
            scenarios,
            reporting,
        }
    }

    /// The checks that speak for an entry. By scenario, a pass or a skip speaks for all of them.
    pub fn for_entry(&self, entry: &Entry) -> Vec<&'a Check> {
        let Some(scenario) = self.scenarios.get(entry.scenario.as_str()) else {
            return Vec::new();
        };
        let mut checks = match &entry.check {
            Some(check) => scenario
                .by_check
                .get(check.as_str())
                .cloned()
                .unwrap_or_default(),
            None => scenario.all.clone(),
        };
        checks.retain(|check| covers(entry, &check.id));
        if self.reporting == Reporting::ByScenario {
            checks.extend(&scenario.without_finding);
        }
        checks
    }

    /// The checks that are now in the place of a pass.
    pub fn for_pass(&self, id: &CheckId) -> Vec<&'a Check> {
        let Some(scenario) = self.scenarios.get(id.scenario.as_str()) else {
            return Vec::new();
        };
        if self.reporting == Reporting::ByScenario {
            return scenario.all.clone();
        }
        let checks = scenario
            .by_check
            .get(id.check.as_str())
            .into_iter()
            .flatten();
        checks.filter(|check| check.id == *id).copied().collect()
    }
}
