//! Holding checks to a baseline, through the comparator, and writing what it proposes.

mod baseline_file;
mod bless;
mod expected_failures;
mod options;
mod passing;
mod store;
mod subject;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use baseline_file::{BaselineFile, StoredEntry};
use expected_failures::ExpectedFailures;
pub use options::GateOptions;
use store::Baselines;
pub use subject::{RUNNER_PART, Subject};
use wire::Revision;

use crate::baseline::{Baseline, Entry, Judgement};
use crate::error::{Result, failure, usage};
use crate::events::{self, Verdict};
use crate::files::MIB;
use crate::interrupt;
use crate::plugin::{self, Comparison, Kind, Plugin};
use crate::workspace::Workspace;

pub const NOTHING_BLESSED: &str = "nothing was blessed, because not everything ran";
const FILE_LIMIT: usize = 16 * MIB;

pub struct Gate<'a> {
    options: &'a GateOptions,
    comparator: Arc<Plugin>,
    baselines: Baselines,
}

impl<'a> Gate<'a> {
    pub fn new(options: &'a GateOptions, workspace: &Workspace) -> Result<Self> {
        let name = options.comparator.as_deref().unwrap_or("conformance-gate");
        let comparator = workspace.plugins.find(Kind::Comparator, name)?;
        let baselines = Baselines::new(
            options.baseline_dir.as_deref(),
            &workspace.settings,
            options.bless,
        )?;
        Ok(Self {
            options,
            comparator,
            baselines,
        })
    }

    /// Finds a malformed file before anything is started.
    pub async fn check_files(&self, files: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        let files = BTreeSet::from_iter(files);
        if let Some(path) = &self.options.expected_failures {
            ExpectedFailures::read(path, self.options.bless)?;
            if files.len() > 1 {
                return Err(
                    usage!("an expected-failures file is for one --url at one revision")
                        .hint("use baselines for lanes and for several revisions"),
                );
            }
            return Ok(());
        }
        let baselines = self.baselines.lock(false).await?;
        for file in files {
            baselines.find(&file, &file)?;
        }
        Ok(())
    }

    /// A subject with no checks yet, whose files are known to be good. While its revision is not
    /// known, it stands in for the real one.
    pub async fn prepare(
        &self,
        command: &str,
        revision: Option<&Revision>,
        lane: &str,
    ) -> Result<Subject> {
        let subject = Subject::of_command(command, revision.unwrap_or(&Revision::modern()), lane);
        self.check_files([subject.file.clone()]).await?;
        Ok(subject)
    }

    /// For a command with one subject: blesses if that was asked for, and judges as the next run
    /// would. Of a run that broke off, what it got to is still judged.
    pub async fn conclude(&self, subject: Subject, is_complete: bool) -> Result<()> {
        interrupt::check()?;
        self.bless(std::slice::from_ref(&subject), is_complete)
            .await;
        self.judge_so_far(subject, is_complete).await
    }

    pub async fn judge_so_far(&self, mut subject: Subject, is_complete: bool) -> Result<()> {
        if subject.checks.is_empty() {
            return Ok(());
        }
        if !is_complete {
            subject.select_observed();
        }
        self.judge(&mut subject, is_complete).await?;
        Ok(())
    }

    /// For checks that no entry can excuse.
    pub async fn judge_without_baseline(&self, mut subject: Subject) -> Result<()> {
        let judgement = self.compare(&subject, Baseline::default()).await?;
        events::rows(subject.take_rows(&judgement.rows));
        Ok(())
    }

    pub fn is_blessing(&self) -> bool {
        self.options.bless
    }

    /// Whether a file that is not there fails the run.
    pub fn demands_files(&self) -> bool {
        self.baselines.named_by_flag
    }

    /// Where a bless writes a file.
    pub fn destination(&self, name: &Path) -> PathBuf {
        self.baselines.destination(name)
    }

    /// The name and path of each file in one of the baselines' own folders.
    pub fn files_in(&self, folder: &str) -> Result<Vec<(String, PathBuf)>> {
        self.baselines.files_in(folder)
    }

    /// The path and text of a file that is blessed beside the baselines.
    pub async fn read(&self, name: &Path, limit: usize) -> Result<Option<(PathBuf, String)>> {
        self.baselines.lock(false).await?.read(name, limit)
    }

    /// Reports the rows. Gives the judgement, and the entries that the checks were held to.
    pub async fn judge(
        &self,
        subject: &mut Subject,
        may_be_blessed: bool,
    ) -> Result<(Judgement, Vec<Entry>)> {
        events::tested([self.comparator.fact()]);
        let found = self.find_baseline(subject).await?;
        let is_missing = found.is_none();
        let baseline = found.unwrap_or_default();
        let expected = baseline.entries.clone();
        let judgement = self.compare(subject, baseline).await?;

        events::rows(subject.take_rows(&judgement.rows));

        let destination = self.baselines.destination(&self.baselines.name_of(subject));
        let destination = destination.display();
        let has_failure = judgement
            .rows
            .iter()
            .any(|judged| judged.verdict == Verdict::Fail);
        if is_missing && (!subject.file_is_optional || self.baselines.named_by_flag) {
            let note = format!("the baseline {destination} is missing; --bless writes it");
            events::row(subject.row("baseline", Verdict::Fail, &note));
        } else if is_missing && let Some(earlier) = self.earlier_revision(subject)? {
            let note = format!(
                "the target now speaks {}, and was blessed at {earlier}; --bless writes {destination}",
                subject.suite
            );
            events::row(subject.row("baseline", Verdict::Fail, &note));
        } else if is_missing && has_failure && may_be_blessed {
            events::note(format!(
                "to accept these findings, --bless writes them to {destination}"
            ));
        }
        Ok((judgement, expected))
    }

    /// A target that moves to another revision would otherwise leave its baseline behind unnoticed.
    fn earlier_revision(&self, subject: &Subject) -> Result<Option<String>> {
        if !subject.is_revision_negotiated {
            return Ok(None);
        }
        self.baselines.revision_with_file(subject)
    }

    /// The part of the baseline that this run has a say on.
    async fn find_baseline(&self, subject: &Subject) -> Result<Option<Baseline>> {
        if let Some(path) = &self.options.expected_failures {
            let file = ExpectedFailures::read(path, self.options.bless)?;
            let (baseline, unmatched) = file.baseline_for(subject);
            if !unmatched.is_empty() {
                events::note(format!(
                    "these entries of {} match nothing that ran: {}",
                    path.display(),
                    unmatched.join(", ")
                ));
            }
            return Ok(Some(baseline));
        }
        let name = self.baselines.name_of(subject);
        let baselines = self.baselines.lock(false).await?;
        let Some(file) = baselines.find(&name, &subject.embedded_file())? else {
            return Ok(None);
        };
        for (part, tested) in &subject.versions {
            if let Some(blessed) = file.versions.get(part)
                && blessed != tested
            {
                events::note(format!(
                    "{part} is {tested}, but the baselines were blessed with {blessed}"
                ));
            }
        }
        let (mut baseline, _) = file.baseline.split(subject.scope());
        subject.drop_passes_of_other_runner(&mut baseline, &file.versions);
        if baseline
            .entries
            .iter()
            .any(|entry| entry.faults.is_empty() && !entry.flaky)
        {
            events::note(
                "a baseline has entries without a `fault`, which excuse any; --bless records \
                 theirs",
            );
        }
        Ok(Some(baseline))
    }

    async fn compare(&self, subject: &Subject, baseline: Baseline) -> Result<Judgement> {
        let comparison = Comparison {
            observed: &subject.checks,
            reporting: subject.reporting,
            reference: &subject.reference,
            baseline,
            is_refused: subject.is_refused,
        };
        plugin::compare(&self.comparator, comparison).await
    }
}

/// A file that could not be read again must not be written.
fn check_size(text: &str) -> Result<()> {
    if text.len() > FILE_LIMIT {
        return Err(failure!(
            "nothing was blessed: the file would be larger than the limit of {} MiB",
            FILE_LIMIT / MIB
        ));
    }
    Ok(())
}
