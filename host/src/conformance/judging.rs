//! Conformance results before the gate.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;
use wire::{Revision, redact};

use super::catalog::Catalog;
use super::matrix::{Cell, Direction};
use super::saved::{REFUSAL, Saved};
use super::{coverage, traces};
use crate::baseline::{Entry, Judgement, Reporting};
use crate::error::{Result, failure};
use crate::fixture::Era;
use crate::gate::{Gate, StoredEntry, Subject};
use crate::lane::{DIRECT_LANE, is_gateway, is_server};
use crate::{events, files, yaml};

type Finished = BTreeMap<Cell, Saved>;

/// The file `baseline-comparison.yml`.
#[derive(Serialize)]
struct BaselineComparison<'a> {
    client_version: &'a Revision,
    server_era: Era,
    direction: Direction,
    lane: &'a str,
    actual: Vec<StoredEntry>,
    expected: Vec<StoredEntry>,
    unexpected: Vec<StoredEntry>,
    stale: Vec<StoredEntry>,
}

fn subject(saved: &Saved, finished: &Finished) -> Result<Subject> {
    let cell = &saved.cell;
    let mut checks = saved.checks.clone();
    let mut reference = Vec::new();
    if let Some(direct) = cell.reference() {
        let unusable =
            |why| failure!("{cell} cannot be judged: the results for {direct} are {why}");
        let direct = finished.get(&direct).ok_or_else(|| unusable("missing"))?;
        if !direct.is_reference_for(saved) {
            return Err(unusable("from another fixture, runner or selection"));
        }
        reference = direct.checks.clone();
        checks = coverage::covered_checks(saved, direct);
    } else if cell.lane == DIRECT_LANE {
        checks = coverage::covered_checks(saved, saved);
    }
    let mut selected = saved.selected();
    // After a whole run, an entry for a scenario that does not exist is stale.
    let is_whole = selected == saved.listed
        && Catalog::built_in()
            .scenarios(cell)
            .iter()
            .all(|name| selected.contains(*name));
    selected.insert(REFUSAL.into());
    Ok(Subject {
        file: cell.baseline_file(),
        is_revision_negotiated: false,
        file_is_optional: is_server(&cell.lane),
        section: format!("{}/conformance", cell.revision),
        suite: cell.position(),
        lane: cell.lane.clone(),
        row_prefix: cell.row_name(""),
        folds_skips: false,
        reporting: Reporting::ByCheck,
        checks,
        reference,
        is_refused: saved.is_refused(),
        records_passes: true,
        selected: (!is_whole).then_some(selected),
        foreign_rows: Vec::new(),
        versions: saved.versions(),
        details: BTreeMap::new(),
        command: saved
            .evidence
            .as_ref()
            .and_then(|evidence| evidence.command.clone()),
    })
}

pub fn subject_with_traces(saved: &Saved, finished: &Finished) -> Result<Subject> {
    Ok(Subject {
        details: traces::read(saved),
        ..subject(saved, finished)?
    })
}

/// A report has whatever can be judged, and says why the rest cannot.
pub async fn judge_for_report(gate: &Gate<'_>, finished: &Finished) {
    for saved in finished.values() {
        let judging = async {
            let mut subject = subject_with_traces(saved, finished)?;
            gate.judge(&mut subject, !saved.is_refused()).await
        };
        if let Err(error) = judging.await {
            events::note(error.message);
        }
    }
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
            let mut subject = subject_with_traces(saved, finished)?;
            let (judgement, expected) = gate.judge(&mut subject, !saved.is_refused()).await?;
            write_comparison(output_dir, saved, judgement, &expected)
        };
        events::or_report(judging.await);
    }
}

fn write_comparison(
    output_dir: &Path,
    saved: &Saved,
    judgement: Judgement,
    expected: &[Entry],
) -> Result<()> {
    let stored = |entries: &[Entry]| {
        let sorted = BTreeSet::from_iter(entries);
        sorted.into_iter().map(StoredEntry::from).collect()
    };
    // A flaky entry is proposed even when its check has passed.
    let mut actual = judgement.proposed.entries;
    actual.retain(|entry| {
        saved
            .checks
            .iter()
            .any(|check| check.status.is_finding() && entry.covers(&check.id))
    });
    let cell = &saved.cell;
    let comparison = BaselineComparison {
        client_version: &cell.revision,
        server_era: cell.era,
        direction: cell.direction,
        lane: &cell.lane,
        actual: stored(&actual),
        expected: stored(expected),
        unexpected: stored(&judgement.unexpected),
        stale: stored(&judgement.stale),
    };
    let path = output_dir
        .join("conformance")
        .join(cell.path())
        .join("baseline-comparison.yml");
    files::write(&path, redact::text(yaml::render(&comparison)?))
}

pub async fn bless(gate: &Gate<'_>, finished: &Finished, is_complete: bool) {
    let blessable = |saved: &Saved| {
        if saved.evidence.is_none() {
            return Err(failure!(
                "the results for {} come with no evidence that the target was up",
                saved.cell
            )
            .hint("only results from `conformance run` can be blessed"));
        }
        subject(saved, finished)
    };
    let subjects: Vec<_> = finished
        .values()
        .filter_map(|saved| events::or_report(blessable(saved)))
        .collect();
    gate.bless(&subjects, is_complete && subjects.len() == finished.len())
        .await;
}

/// Fails for each target that refused all its cells, since nothing of it was checked. Says
/// whether there was none.
pub fn report_refused_targets(cells: &[Cell], finished: &Finished) -> bool {
    let mut lanes: BTreeSet<_> = cells.iter().map(|cell| cell.lane.as_str()).collect();
    // Beside a gateway, the fixture is only the reference.
    if lanes.iter().any(|lane| is_gateway(lane)) {
        lanes.remove(DIRECT_LANE);
    }
    let is_refused = |cell: &Cell| finished.get(cell).is_some_and(Saved::is_refused);
    lanes.retain(|lane| {
        cells
            .iter()
            .filter(|cell| cell.lane == *lane)
            .all(is_refused)
    });
    for &lane in &lanes {
        let (target, options) = match lane {
            _ if is_server(lane) => ("the server", "--spec-version"),
            _ => (lane, "--client-era or --server-era"),
        };
        let error =
            failure!("{target} refuses every revision of this run, so nothing of it was checked");
        events::error(error.hint(format!("choose one that it speaks with {options}")));
    }
    lanes.is_empty()
}
