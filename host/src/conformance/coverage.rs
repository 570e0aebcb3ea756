//! Scenarios that the fixture cannot serve. They say nothing of a lane, whatever came of them.

use super::catalog;
use super::saved::Saved;
use crate::check::{Check, CheckId, Status};

/// `direct` is the same cell without a gateway.
fn why_uncovered(scenario: &str, direct: &Saved) -> Option<String> {
    if direct.is_refused() && catalog::needs_own_era(scenario) {
        let era = direct.cell.era;
        return Some(format!(
            "not covered: a {era} fixture cannot ask for input in this way"
        ));
    }
    if !direct.listed.contains(scenario) || catalog::is_served_by_fixture(scenario) {
        return None;
    }
    // It is from a newer runner, and may call tools that the fixture lacks.
    let mut checks = direct.checks.iter();
    let failure =
        checks.find(|check| check.id.scenario == scenario && check.status == Status::Failure)?;
    Some(format!(
        "not covered: the fixture cannot serve this scenario: {}",
        failure.detail
    ))
}

/// A lane's checks, with one skip for each scenario that is not covered.
pub fn covered_checks(saved: &Saved, direct: &Saved) -> Vec<Check> {
    let mut checks = Vec::new();
    for own in saved.checks.chunk_by(|a, b| a.id.scenario == b.id.scenario) {
        let scenario = &own[0].id.scenario;
        match why_uncovered(scenario, direct) {
            Some(reason) => {
                checks.push(Check::deselected(CheckId::new(scenario, "covered"), reason))
            }
            None => checks.extend_from_slice(own),
        }
    }
    checks
}
