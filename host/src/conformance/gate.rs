//! Putting results before the comparator, and writing what it proposes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use super::baseline::{self, Baseline, Entry};
use super::baseline_store::{Baselines, Found};
use super::matrix::Cell;
use super::results::Saved;
use crate::error::{Result, failure};
use crate::output::{Report, Row, Verdict};
use crate::plugin::wit::comparator::{self, Finding, Input, Judgement};
use crate::plugin::{self, Plugin};
use crate::target::URL_LANE;
use crate::{files, redact, yaml};

pub struct Gate<'a> {
    pub comparator: Arc<Plugin>,
    pub baselines: Baselines,
    pub output_dir: PathBuf,
    pub report: &'a Report,
}

type Finished = BTreeMap<Cell, Saved>;

impl Gate<'_> {
    /// Finds a malformed baseline before anything is started.
    pub async fn check_baselines(&self, cells: &[Cell]) -> Result<()> {
        let held = self.baselines.hold(false).await?;
        cells.iter().try_for_each(|cell| held.find(cell).map(drop))
    }

    /// Reports the rows of those finished cells that `wanted` picks.
    pub async fn judge(&self, finished: &Finished, wanted: impl Fn(&Cell) -> bool) {
        self.report.tested([self.comparator.fact()]);
        for saved in finished.values().filter(|saved| wanted(&saved.cell)) {
            self.report.check(self.judge_cell(saved, finished).await);
        }
    }

    async fn judge_cell(&self, saved: &Saved, finished: &Finished) -> Result<()> {
        let cell = &saved.cell;
        let found = self.baselines.hold(false).await?.find(cell)?;
        let baseline = found.as_ref().map(|found| found.baseline.clone()).unwrap_or_default();
        let judgement = self.compare(saved, finished, &baseline).await?;
        self.write_comparison(saved, &baseline, &judgement)?;

        let rows = judgement.rows.into_iter().map(|row| {
            let verdict = match row.verdict {
                comparator::Verdict::Pass => Verdict::Pass,
                comparator::Verdict::Xfail => Verdict::Xfail,
                comparator::Verdict::Xpass => Verdict::Xpass,
                comparator::Verdict::Fail => Verdict::Fail,
                comparator::Verdict::Skip => Verdict::Skip,
            };
            Row {
                suite: cell.position(),
                name: cell.row_name(&row.scenario),
                verdict,
                notes: row.notes,
            }
        });
        self.report.rows(rows);
        let file = self.baselines.destination(cell);
        match found {
            Some(found) => self.note_other_versions(saved, &found),
            None if cell.lane == URL_LANE && !self.baselines.named_by_flag => {
                self.report.note(format!(
                    "there is no {}, so no finding is expected; --bless writes it",
                    file.display()
                ));
            }
            None => {
                let missing =
                    format!("the baseline {} is missing; --bless writes it", file.display());
                self.report.rows([Row::new(
                    &cell.position(),
                    &cell.row_name("baseline"),
                    Verdict::Fail,
                    missing,
                )]);
            }
        }
        Ok(())
    }

    async fn compare(
        &self,
        saved: &Saved,
        finished: &Finished,
        baseline: &Baseline,
    ) -> Result<Judgement> {
        let cell = &saved.cell;
        let reference = match cell.reference() {
            None => Vec::new(),
            Some(direct) => match finished.get(&direct) {
                Some(direct) if direct.is_reference_for(saved) => direct.checks.clone(),
                Some(_) => return Err(failure!("{cell} cannot be judged: the results for {direct} are from another fixture or selection").hint("run `conformance run` for it again")),
                None => {
                    return Err(failure!(
                        "{cell} cannot be judged: the results for {direct} are missing"
                    ));
                }
            },
        };
        let input = Input {
            settings: self.comparator.settings.clone(),
            observed: saved.checks.clone(),
            reference,
            baseline: comparator::Baseline {
                findings: baseline
                    .findings
                    .iter()
                    .filter(|entry| saved.covers(&entry.id.scenario))
                    .cloned()
                    .collect(),
                passing: baseline
                    .passing
                    .iter()
                    .filter(|id| saved.covers(&id.scenario))
                    .cloned()
                    .collect(),
            },
            refused: saved.is_refused(),
        };
        plugin::compare(&self.comparator, &input).await
    }

    fn note_other_versions(&self, saved: &Saved, found: &Found) {
        for (part, tested) in saved.evidence.iter().flat_map(|evidence| &evidence.versions) {
            if let Some(blessed) =
                found.baseline.versions.get(part).filter(|blessed| *blessed != tested)
            {
                self.report.note(format!(
                    "{part} is {tested}, but the baselines were blessed with {blessed}"
                ));
            }
        }
    }

    fn write_comparison(
        &self,
        saved: &Saved,
        baseline: &Baseline,
        judgement: &Judgement,
    ) -> Result<()> {
        let entries = |findings: &mut dyn Iterator<Item = &Finding>| {
            findings.map(Entry::from).collect::<Vec<_>>()
        };
        let expected = baseline.findings.iter().filter(|entry| saved.covers(&entry.id.scenario));
        let was_observed = |entry: &&Finding| {
            saved.checks.iter().any(|check| (&check.id, check.status) == baseline::order(entry))
        };
        let cell = &saved.cell;
        let comparison = json!({
            "client_version": cell.revision,
            "server_era": cell.era,
            "direction": cell.direction,
            "lane": cell.lane,
            "actual": entries(&mut judgement.proposed.findings.iter().filter(was_observed)),
            "expected": entries(&mut expected.into_iter()),
            "unexpected": entries(&mut judgement.unexpected.iter()),
            "stale": entries(&mut judgement.stale.iter()),
        });
        let path =
            self.output_dir.join("conformance").join(cell.path()).join("baseline-comparison.yml");
        files::write(&path, redact::text(yaml::render(&comparison)?))
    }

    /// Blesses only if nothing at all has gone wrong, and then judges as the next run would.
    pub async fn bless_and_judge(&self, finished: &Finished) {
        if self.report.has_errors() || finished.is_empty() {
            self.report.note("nothing was blessed, because not everything ran".into());
        } else {
            self.report.check(self.bless(finished).await);
        }
        self.judge(finished, |_| true).await;
    }

    /// Replaces the baselines of all these cells, or of none.
    async fn bless(&self, finished: &Finished) -> Result<()> {
        let held = self.baselines.hold(true).await?;
        let (mut texts, mut notes) = (Vec::new(), Vec::new());
        for (cell, saved) in finished {
            let Some(evidence) = &saved.evidence else {
                let error =
                    failure!("the results for {cell} come with no evidence that the target was up");
                return Err(error.hint("only results from `conformance run` can be blessed"));
            };
            let (old, old_text) =
                held.find(cell)?.map(|found| (found.baseline, found.text)).unwrap_or_default();
            let Judgement { proposed, unexpected, stale, .. } =
                self.compare(saved, finished, &old).await?;
            let mut new = Baseline { versions: evidence.versions.clone(), ..old };
            new.findings.retain(|entry| !saved.covers(&entry.id.scenario));
            new.findings.extend(proposed.findings);
            new.findings.sort_by(|a, b| baseline::order(a).cmp(&baseline::order(b)));
            new.passing.retain(|id| !saved.covers(&id.scenario));
            new.passing.extend(proposed.passing);
            texts.push((cell, new.render(&old_text)?));
            let file = self.baselines.destination(cell);
            notes.push(format!(
                "blessed {}: {} added, {} removed",
                file.display(),
                unexpected.len(),
                stale.len()
            ));
        }
        held.replace(&texts)?;
        notes.into_iter().for_each(|note| self.report.note(note));
        Ok(())
    }
}
