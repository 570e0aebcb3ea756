//! The official runner's rules for an expected-failures file.

use cf_integration_sdk::comparator::{Exemption, Finding, Input, Judgement, Verdict};
use cf_integration_sdk::{Check, CheckId, Status};

use crate::{Rows, describe, findings, ids_with, is_finding};

pub fn judge(input: &Input, exemptions: &[Exemption]) -> Judgement {
    let covers = |entry: &Exemption, id: &CheckId| {
        entry.scenario == id.scenario && entry.check.as_ref().is_none_or(|check| *check == id.check)
    };
    let (mut rows, mut kept) = (Rows::of(&input.observed), Vec::new());
    let (mut unexpected, mut stale) = (Vec::new(), Vec::new());
    let finding =
        |id: &CheckId, status| Finding { id: id.clone(), status, reason: None, flaky: false };

    let failing = ids_with(&input.observed, is_finding);
    for entry in exemptions {
        let own: Vec<_> = input.observed.iter().filter(|check| covers(entry, &check.id)).collect();
        // Were this no change, a server could lose a whole capability and stay green.
        let undeclared = input.observed.iter().find(|check| {
            check.id.scenario == entry.scenario && check.id.check == "capability-declared"
        });
        // A check that was skipped, or never came, has not been seen to pass. Of a whole scenario
        // of the runner's, it is enough that it ran.
        let counts = |check: &&Check| {
            check.status == Status::Success || (entry.check.is_none() && check.id.check != "steps")
        };
        let passed = own
            .iter()
            .copied()
            .find(counts)
            .filter(|_| !own.iter().any(|check| failing.contains(&check.id)));
        let Some(check) = undeclared.or(passed) else {
            kept.push(entry.clone());
            continue;
        };
        let name = entry
            .check
            .as_ref()
            .map_or(entry.scenario.clone(), |check| format!("{}:{check}", entry.scenario));
        let why = undeclared.map_or("it passes", |check| &check.detail);
        rows.raise(&check.id, Verdict::Xpass, Some(format!("the entry `{name}` is stale: {why}")));
        stale.push(finding(&check.id, Status::Failure));
    }
    for ((id, status), detail) in findings(&input.observed) {
        let what = describe(id, status);
        if exemptions.iter().any(|entry| covers(entry, id)) {
            rows.raise(id, Verdict::Xfail, Some(format!("{what}: {detail}")));
            continue;
        }
        rows.raise(id, Verdict::Fail, Some(format!("unexpected {what}: {detail}")));
        unexpected.push(finding(id, status));
        if !kept.iter().any(|entry| covers(entry, id)) {
            kept.push(Exemption { scenario: id.scenario.clone(), check: Some(id.check.clone()) });
        }
    }
    Judgement {
        rows: rows.finish(&input.observed),
        unexpected,
        stale,
        proposed: input.baseline.clone(),
        proposed_exemptions: kept,
    }
}
