//! Conformance results before the gate.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use super::matrix::Cell;
use super::saved::Saved;
use crate::error::{Result, failure};
use crate::events;
use crate::gate::{Entry, Gate, Subject};
use crate::plugin::wit::comparator::Finding;
use crate::target::URL_LANE;
use crate::{files, redact, yaml};

type Finished = BTreeMap<Cell, Saved>;

fn subject(saved: &Saved, finished: &Finished) -> Result<Subject> {
    let cell = &saved.cell;
    let reference = match cell.reference().map(|direct| (finished.get(&direct), direct)) {
        None => Vec::new(),
        Some((Some(direct), _)) if direct.is_reference_for(saved) => direct.checks.clone(),
        Some((found, direct)) => {
            let why = if found.is_some() {
                "are from another fixture or selection"
            } else {
                "are missing"
            };
            return Err(failure!("{cell} cannot be judged: the results for {direct} {why}"));
        }
    };
    Ok(Subject {
        file: cell.baseline_file(),
        file_is_optional: cell.lane == URL_LANE,
        suite: cell.position(),
        row_prefix: cell.row_name(""),
        checks: saved.checks.clone(),
        reference,
        selected: saved.selected(),
        versions: saved
            .evidence
            .as_ref()
            .map(|evidence| evidence.versions.clone())
            .unwrap_or_default(),
    })
}

/// Reports the rows of those finished cells that `wanted` picks.
pub async fn judge(
    gate: &Gate<'_>,
    output_dir: &Path,
    finished: &Finished,
    wanted: impl Fn(&Cell) -> bool,
) {
    for saved in finished.values().filter(|saved| wanted(&saved.cell)) {
        let judging = async {
            let (judgement, expected) = gate.judge(&subject(saved, finished)?).await?;
            let entries =
                |findings: &[Finding]| findings.iter().map(Entry::from).collect::<Vec<_>>();
            let mut actual = judgement.proposed.findings;
            actual.retain(|entry| {
                saved
                    .checks
                    .iter()
                    .any(|check| check.id == entry.id && check.status == entry.status)
            });
            let cell = &saved.cell;
            let comparison = json!({
                "client_version": cell.revision,
                "server_era": cell.era,
                "direction": cell.direction,
                "lane": cell.lane,
                "actual": entries(&actual),
                "expected": entries(&expected),
                "unexpected": entries(&judgement.unexpected),
                "stale": entries(&judgement.stale),
            });
            let path =
                output_dir.join("conformance").join(cell.path()).join("baseline-comparison.yml");
            files::write(&path, redact::text(yaml::render(&comparison)?))
        };
        events::or_report(judging.await);
    }
}

pub async fn bless_and_judge(
    gate: &Gate<'_>,
    output_dir: &Path,
    finished: &Finished,
    mut is_complete: bool,
) {
    let blessable = |saved: &Saved| match saved.evidence {
        Some(_) => subject(saved, finished),
        None => {
            let error = failure!(
                "the results for {} come with no evidence that the target was up",
                saved.cell
            );
            Err(error.hint("only results from `conformance run` can be blessed"))
        }
    };
    // Most likely a flag was forgotten, and the gate would be green with nothing behind it.
    if !finished.is_empty()
        && finished.values().all(|saved| saved.cell.lane == URL_LANE && saved.is_refused())
    {
        let error =
            failure!("the target refuses every revision of this run, so there is nothing to bless");
        events::error(error.hint("choose a revision with --spec-version"));
        is_complete = false;
    }
    let subjects: Vec<_> =
        finished.values().filter_map(|saved| events::or_report(blessable(saved))).collect();
    gate.bless(&subjects, is_complete && subjects.len() == finished.len()).await;
    judge(gate, output_dir, finished, |_| true).await;
}
