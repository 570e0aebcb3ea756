//! Holding checks to a baseline, through the comparator, and writing what it proposes.

mod baseline;
mod expected_failures;
mod store;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

pub use baseline::{Baseline, Entry};
use expected_failures::ExpectedFailures;
use store::Baselines;

use crate::error::{Result, usage};
use crate::events;
use crate::events::{Row, Verdict};
use crate::interrupt;
use crate::mcp::Revision;
use crate::plugin::wit::comparator::{self, Finding, Input, Judgement};
use crate::plugin::wit::types::{Check, CheckId, Status};
use crate::plugin::{self, Kind, Plugin};
use crate::workspace::Workspace;

/// The scenario of the one check that stands for a refused revision.
pub const REFUSAL: &str = "protocol-revision";

pub fn refusal(answer: String) -> Check {
    let id = CheckId {
        scenario: REFUSAL.into(),
        check: "revision-refused".into(),
        name: "RevisionRefused".into(),
    };
    Check { id, status: Status::Failure, detail: answer }
}

pub fn status_word(status: Status) -> &'static str {
    ["SUCCESS", "FAILURE", "WARNING", "SKIPPED", "INFO"][status as usize]
}

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Baselines")]
pub struct GateOptions {
    /// Look here for baselines first, and bless here
    #[arg(long, value_name = "DIR")]
    baseline_dir: Option<PathBuf>,
    /// A file in the official runner's format, in place of baselines
    #[arg(long, value_name = "FILE", conflicts_with = "baseline_dir")]
    pub expected_failures: Option<PathBuf>,
    /// Make the results the new baselines, if everything ran
    #[arg(long)]
    pub bless: bool,
    /// The comparator plugin that judges [default: conformance-gate]
    #[arg(long, value_name = "NAME")]
    comparator: Option<String>,
}

/// Checks that ran to their end, and what they are held to.
pub struct Subject {
    /// The baseline's path within a baseline folder.
    pub file: PathBuf,
    /// Without the file, no finding is expected. Otherwise its absence fails the run.
    pub file_is_optional: bool,
    pub suite: String,
    pub row_prefix: String,
    pub checks: Vec<Check>,
    pub reference: Vec<Check>,
    /// The scenarios that were selected, unless all were. Entries for others are left alone.
    pub selected: Option<BTreeSet<String>>,
    pub versions: BTreeMap<String, String>,
}

impl Subject {
    /// For scenarios and diffs, whose baselines are `<revision>/<kind>/<lane>.yml`. It has no checks yet.
    pub fn beside_conformance(kind: &str, revision: &Revision, lane: &str) -> Self {
        Self {
            file: format!("{revision}/{kind}/{lane}.yml").into(),
            file_is_optional: true,
            suite: revision.to_string(),
            row_prefix: format!("{kind}::{lane}::"),
            checks: Vec::new(),
            reference: Vec::new(),
            selected: None,
            versions: BTreeMap::new(),
        }
    }

    fn covers(&self, id: &CheckId) -> bool {
        id.scenario == REFUSAL
            || self.selected.as_ref().is_none_or(|selected| selected.contains(&id.scenario))
    }
}

pub struct Gate<'a> {
    options: &'a GateOptions,
    comparator: Arc<Plugin>,
    baselines: Baselines,
}

impl<'a> Gate<'a> {
    pub fn new(options: &'a GateOptions, workspace: &Workspace) -> Result<Self> {
        let comparator = workspace
            .plugins
            .find(Kind::Comparator, options.comparator.as_deref().unwrap_or("conformance-gate"))?;
        let baselines =
            Baselines::new(options.baseline_dir.as_deref(), &workspace.settings, options.bless)?;
        Ok(Self { options, comparator, baselines })
    }

    fn expected_failures(&self) -> Result<Option<ExpectedFailures>> {
        self.options
            .expected_failures
            .as_deref()
            .map(|path| ExpectedFailures::read(path, self.options.bless))
            .transpose()
    }

    /// Finds a malformed file before anything is started.
    pub async fn check_files(&self, files: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        let files = BTreeSet::from_iter(files);
        if self.expected_failures()?.is_some() {
            let error = usage!("an expected-failures file is for one --url at one revision");
            return if files.len() > 1 {
                Err(error.hint("use baselines for lanes and for several revisions"))
            } else {
                Ok(())
            };
        }
        let held = self.baselines.hold(false).await?;
        files.iter().try_for_each(|file| held.find(file).map(drop))
    }

    /// Reports the rows. Gives the judgement, and the entries that it was held to.
    pub async fn judge(&self, subject: &Subject) -> Result<(Judgement, Vec<Finding>)> {
        events::tested([self.comparator.fact()]);
        let (listed, file) = (self.expected_failures()?, self.baselines.destination(&subject.file));
        let found = match listed {
            Some(_) => None,
            None => {
                self.baselines.hold(false).await?.find(&subject.file)?.map(|found| found.baseline)
            }
        };
        let input = self.input(subject, &found.clone().unwrap_or_default(), listed.as_ref());
        let judgement = plugin::compare(&self.comparator, &input).await?;
        let row = |name: &str, verdict, notes| Row {
            suite: subject.suite.clone(),
            lane: None,
            name: format!("{}{name}", subject.row_prefix),
            verdict,
            notes,
        };
        events::rows(
            judgement
                .rows
                .iter()
                .map(|judged| row(&judged.scenario, judged.verdict.into(), judged.notes.clone())),
        );

        match (listed, found) {
            (Some(listed), _) => {
                listed.unmatched(&subject.checks).into_iter().for_each(|note| events::note(note))
            }
            (None, Some(found)) => {
                for (part, tested) in &subject.versions {
                    if let Some(blessed) =
                        found.versions.get(part).filter(|blessed| *blessed != tested)
                    {
                        events::note(format!(
                            "{part} is {tested}, but the baselines were blessed with {blessed}"
                        ));
                    }
                }
            }
            (None, None) if !subject.file_is_optional || self.baselines.named_by_flag => {
                events::rows([row(
                    "baseline",
                    Verdict::Fail,
                    vec![format!("the baseline {} is missing; --bless writes it", file.display())],
                )]);
            }
            (None, None) if judgement.unexpected.is_empty() => {}
            (None, None) if input.refused => {
                events::note("--spec-version chooses another revision")
            }
            (None, None) => events::note(format!(
                "to accept these findings, --bless writes them to {}",
                file.display()
            )),
        }
        Ok((judgement, input.baseline.findings))
    }

    fn input(
        &self,
        subject: &Subject,
        baseline: &Baseline,
        listed: Option<&ExpectedFailures>,
    ) -> Input {
        Input {
            settings: self.comparator.settings.clone(),
            observed: subject.checks.clone(),
            reference: subject.reference.clone(),
            baseline: comparator::Baseline {
                findings: baseline
                    .findings
                    .iter()
                    .filter(|entry| subject.covers(&entry.id))
                    .cloned()
                    .collect(),
                passing: baseline.passing.iter().filter(|id| subject.covers(id)).cloned().collect(),
            },
            exemptions: listed.map(|listed| listed.entries.clone()),
            refused: subject.checks.iter().any(|check| check.id.scenario == REFUSAL),
        }
    }

    /// With `--bless`, and only if nothing at all has gone wrong, replaces all their files or none.
    pub async fn bless(&self, subjects: &[Subject], is_complete: bool) {
        let was_checked = |subject: &Subject| {
            subject
                .checks
                .iter()
                .any(|check| !matches!(check.status, Status::Skipped | Status::Info))
        };
        match (
            self.options.bless,
            !is_complete
                || interrupt::check().is_err()
                || subjects.is_empty()
                || !subjects.iter().all(was_checked),
        ) {
            (false, _) => {}
            (true, true) => events::note("nothing was blessed, because not everything ran"),
            (true, false) => drop(events::or_report(self.replace_files(subjects).await)),
        }
    }

    async fn replace_files(&self, subjects: &[Subject]) -> Result<()> {
        let note = |file: &std::path::Path, judgement: &Judgement| {
            format!(
                "blessed {}: {} added, {} removed",
                file.display(),
                judgement.unexpected.len(),
                judgement.stale.len()
            )
        };
        if let Some(listed) = self.expected_failures()? {
            let judgement = plugin::compare(
                &self.comparator,
                &self.input(&subjects[0], &Baseline::default(), Some(&listed)),
            )
            .await?;
            return listed
                .replace(&judgement.proposed_exemptions)
                .map(|()| events::note(note(&listed.path, &judgement)));
        }
        let held = self.baselines.hold(true).await?;
        let (mut texts, mut notes) = (Vec::new(), Vec::new());
        for subject in subjects {
            let (old, old_text) = held
                .find(&subject.file)?
                .map(|found| (found.baseline, found.text))
                .unwrap_or_default();
            let judgement =
                plugin::compare(&self.comparator, &self.input(subject, &old, None)).await?;
            notes.push(note(&self.baselines.destination(&subject.file), &judgement));
            let mut new = Baseline { versions: subject.versions.clone(), ..old };
            new.findings.retain(|entry| !subject.covers(&entry.id));
            new.findings.extend(judgement.proposed.findings);
            new.findings.sort_by(|a, b| baseline::order(a).cmp(&baseline::order(b)));
            new.passing.retain(|id| !subject.covers(id));
            new.passing.extend(judgement.proposed.passing);
            texts.push((subject.file.as_path(), new.render(&old_text)?));
        }
        held.replace(&texts)?;
        notes.into_iter().for_each(|note| events::note(note));
        Ok(())
    }

    /// Blesses if that was asked for, and judges as the next run would.
    pub async fn conclude(&self, subject: Subject) -> Result<()> {
        self.bless(std::slice::from_ref(&subject), true).await;
        self.judge(&subject).await.map(drop)
    }
}

impl From<comparator::Verdict> for Verdict {
    fn from(verdict: comparator::Verdict) -> Self {
        match verdict {
            comparator::Verdict::Pass => Self::Pass,
            comparator::Verdict::Xfail => Self::Xfail,
            comparator::Verdict::Xpass => Self::Xpass,
            comparator::Verdict::Fail => Self::Fail,
            comparator::Verdict::Skip => Self::Skip,
        }
    }
}
