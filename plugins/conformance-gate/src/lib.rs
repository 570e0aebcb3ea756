//! Holds conformance results to a baseline: no new finding, no stale entry, no lost pass.

mod exemptions;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use cf_integration_sdk::comparator::{
    Baseline, Comparator, Finding, Input, Judgement, Row, Verdict,
};
use cf_integration_sdk::{Check, CheckId, Result, Status, export_comparator};

pub struct Gate;

export_comparator!(Gate);

impl Comparator for Gate {
    fn compare(input: &Input) -> Result<Judgement> {
        if let Some(exemptions) = &input.exemptions {
            return Ok(exemptions::judge(input, exemptions));
        }
        let observed = findings(&input.observed);
        // A refusal is the gateway's own answer, whatever the fixture would have said.
        let subtracted = if input.refused { BTreeMap::new() } else { findings(&input.reference) };
        let expected: BTreeMap<_, _> = input
            .baseline
            .findings
            .iter()
            .map(|entry| ((&entry.id, entry.status), entry))
            .collect();

        let mut rows = Rows::of(&input.observed);
        let (mut unexpected, mut stale, mut proposed) = (Vec::new(), Vec::new(), Vec::new());

        for (key @ &(id, status), &detail) in &observed {
            let what = describe(id, status);
            if let Some(&direct) = subtracted.get(key) {
                let note = if direct == detail {
                    format!("{what} is subtracted, as the fixture has it too: {detail}")
                } else {
                    format!(
                        "{what} is subtracted, but says `{detail}` where the fixture says `{direct}`"
                    )
                };
                rows.raise(id, Verdict::Xfail, Some(note));
            } else if let Some(&entry) = expected.get(key) {
                let why = entry.reason.as_deref().unwrap_or(detail);
                let note = if input.refused { detail.into() } else { format!("{what}: {why}") };
                rows.raise(id, Verdict::Xfail, Some(note));
                proposed.push(entry.clone());
            } else {
                rows.raise(id, Verdict::Fail, Some(format!("unexpected {what}: {detail}")));
                // What someone wrote about a check outlives a change of its status.
                let earlier = input.baseline.findings.iter().find(|entry| entry.id == *id);
                let reason = earlier.and_then(|entry| entry.reason.clone());
                let finding = Finding { id: id.clone(), status, reason, flaky: false };
                unexpected.push(finding.clone());
                proposed.push(finding);
            }
        }

        let passing = ids_with(&input.observed, |status| status == Status::Success);
        let failing = ids_with(&input.observed, is_finding);
        let skipped = ids_with(&input.observed, |status| status == Status::Skipped);
        let fate = |id| if skipped.contains(id) { "skipped" } else { "absent" };

        // A refused cell is one row: every other entry is missing for that same reason.
        if !input.refused {
            for (key @ &(id, status), &entry) in &expected {
                if observed.contains_key(key) && !subtracted.contains_key(key) {
                    continue;
                }
                if entry.flaky && (passing.contains(id) || failing.contains(id)) {
                    proposed.push(entry.clone());
                    continue;
                }
                let now = match (passing.contains(id), failing.contains(id)) {
                    (_, true) if observed.contains_key(key) => "subtracted",
                    (_, true) => "of another status",
                    (true, false) => "passing",
                    (false, false) => fate(id),
                };
                let note =
                    format!("the baseline expects {}, which is now {now}", describe(id, status));
                rows.raise(id, Verdict::Xpass, Some(note));
                stale.push(entry.clone());
            }
            for id in &input.baseline.passing {
                if !passing.contains(id) && !failing.contains(id) {
                    let note = format!("{} used to pass, and is now {}", label(id), fate(id));
                    rows.raise(id, Verdict::Fail, Some(note));
                }
            }
        }

        let unsteady: BTreeSet<_> =
            proposed.iter().filter(|entry| entry.flaky).map(|entry| &entry.id).collect();
        let passing =
            passing.into_iter().filter(|id| !failing.contains(id) && !unsteady.contains(id));
        let passing = passing.cloned().collect();
        let proposed = Baseline { findings: proposed, passing };
        Ok(Judgement {
            rows: rows.finish(&input.observed),
            unexpected,
            stale,
            proposed,
            proposed_exemptions: Vec::new(),
        })
    }
}

/// A scenario's row shows the gravest thing that happened in it.
struct Rows(BTreeMap<String, Row>);

impl Rows {
    fn of(checks: &[Check]) -> Self {
        let mut rows = Self(BTreeMap::new());
        for check in checks {
            rows.raise(
                &check.id,
                if check.status == Status::Success { Verdict::Pass } else { Verdict::Skip },
                None,
            );
        }
        rows
    }

    /// A scenario that was skipped as a whole says why.
    fn finish(mut self, checks: &[Check]) -> Vec<Row> {
        for check in checks.iter().filter(|check| check.status == Status::Skipped) {
            if let Some(row) = self
                .0
                .get_mut(&check.id.scenario)
                .filter(|row| row.notes.is_empty() && row.verdict == Verdict::Skip)
            {
                row.notes.push(check.detail.clone());
            }
        }
        self.0.into_values().collect()
    }

    fn raise(&mut self, id: &CheckId, verdict: Verdict, note: Option<String>) {
        const MILDEST_FIRST: [Verdict; 5] =
            [Verdict::Skip, Verdict::Pass, Verdict::Xfail, Verdict::Xpass, Verdict::Fail];
        let gravity = |verdict| MILDEST_FIRST.iter().position(|&known| known == verdict);

        let blank = || Row { scenario: id.scenario.clone(), verdict, notes: Vec::new() };
        let row = self.0.entry(id.scenario.clone()).or_insert_with(blank);
        if gravity(verdict) > gravity(row.verdict) {
            row.verdict = verdict;
        }
        row.notes.extend(note);
    }
}

fn is_finding(status: Status) -> bool {
    matches!(status, Status::Failure | Status::Warning)
}

/// Repeats collapse, and the first one's message stands for them all.
fn findings(checks: &[Check]) -> BTreeMap<(&CheckId, Status), &str> {
    let found = checks.iter().rev().filter(|check| is_finding(check.status));
    found.map(|check| ((&check.id, check.status), check.detail.as_str())).collect()
}

fn ids_with(checks: &[Check], wanted: impl Fn(Status) -> bool) -> BTreeSet<&CheckId> {
    checks.iter().filter(|check| wanted(check.status)).map(|check| &check.id).collect()
}

fn label(id: &CheckId) -> String {
    match id.name.as_str() {
        "" => id.check.clone(),
        name => format!("{} ({name})", id.check),
    }
}

fn describe(id: &CheckId, status: Status) -> String {
    let word = if status == Status::Warning { "WARNING" } else { "FAILURE" };
    format!("{word} {}", label(id))
}
