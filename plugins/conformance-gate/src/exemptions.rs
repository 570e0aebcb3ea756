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
        // A check that was skipped, or never came, has not been seen to pass. But a whole scenario
        // need only have run, which one that the host left out has not.
        let counts = |check: &&&Check| {
            check.status == Status::Success
                || (entry.check.is_none()
                    && check.id.check != "capability-declared"
                    && check.id.check != "steps")
        };
        match own.iter().find(counts) {
            Some(passed) if !own.iter().any(|check| failing.contains(&check.id)) => {
                let name = entry
                    .check
                    .as_ref()
                    .map_or(entry.scenario.clone(), |check| format!("{}:{check}", entry.scenario));
                rows.raise(
                    &passed.id,
                    Verdict::Xpass,
                    Some(format!("the entry `{name}` is stale: it passes")),
                );
                stale.push(finding(&passed.id, Status::Failure));
            }
            _ => kept.push(entry.clone()),
        }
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
