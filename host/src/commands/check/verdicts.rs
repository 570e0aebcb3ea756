//! What becomes of each part's checks: rows as they come, or one bless at the end.

use std::collections::BTreeSet;
use std::path::PathBuf;

use wire::Revision;

use super::plan::Plan;
use crate::catalog::Contract;
use crate::error::Result;
use crate::events::{self, Row, Verdict};
use crate::filter::Filter;
use crate::gate::{Gate, NOTHING_BLESSED, Subject};
use crate::interrupt;
use crate::lane::{STDIO_LANE, URL_LANE};
use crate::part::Part;

/// In the names of baselines, for `--url` and `--stdio` alike.
pub const UNNAMED_SERVER: &str = "server";

pub struct Verdicts<'a> {
    pub gate: &'a Gate<'a>,
    target: String,
    filter: &'a Filter,
    /// The names of all rows so far.
    names: BTreeSet<String>,
    /// With `--bless`, what waits for the end of the run.
    subjects: Vec<Subject>,
    files: Vec<(PathBuf, String)>,
    /// A part has found that its results are too poor to be recorded.
    is_unfit: bool,
}

impl<'a> Verdicts<'a> {
    pub fn new(gate: &'a Gate<'a>, target: &str, filter: &'a Filter) -> Self {
        Self {
            gate,
            target: target.into(),
            filter,
            names: BTreeSet::new(),
            subjects: Vec::new(),
            files: Vec::new(),
            is_unfit: false,
        }
    }

    /// Finds a malformed file before anything is started, and gives the blessed catalog.
    pub async fn check_files(
        &self,
        plan: &Plan<'_>,
        revision: Option<&Revision>,
    ) -> Result<Option<Contract>> {
        let folders = plan
            .parts
            .iter()
            .map(|part| part.baseline_folder())
            .chain(["diff".into()]);
        for folder in folders {
            self.gate
                .prepare(&folder, revision, self.baseline_name())
                .await?;
        }
        if !plan.has(Part::Contract) {
            return Ok(None);
        }
        Contract::read(self.gate, self.baseline_name())
            .await
            .map(Some)
    }

    fn baseline_name(&self) -> &str {
        match self.target.as_str() {
            URL_LANE | STDIO_LANE => UNNAMED_SERVER,
            name => name,
        }
    }

    /// For a part that cannot apply.
    pub fn skip(&self, part: Part, revision: &Revision, reason: &str) {
        if !self.filter.is_set() {
            let name = format!("{}::{}", part.name(), self.target);
            events::row(
                Row::new(revision.as_str(), &name, Verdict::Skip, reason).on_lane(&self.target),
            );
        }
    }

    /// Of a part that broke off, what it got to is still judged.
    pub async fn add(&mut self, mut subject: Subject, is_complete: bool) -> Result<()> {
        self.narrow(&mut subject);
        subject
            .file
            .set_file_name(format!("{}.yml", self.baseline_name()));
        if self.gate.is_blessing() && is_complete {
            self.subjects.push(subject);
            return Ok(());
        }
        self.gate.judge_so_far(subject, is_complete).await
    }

    /// For checks that are accepted by blessing a file of their own, and not by an entry.
    pub async fn add_without_baseline(&mut self, mut subject: Subject) -> Result<()> {
        self.narrow(&mut subject);
        self.gate.judge_without_baseline(subject).await
    }

    pub fn bless_file(&mut self, name: PathBuf, text: String) {
        self.files.push((name, text));
    }

    pub fn forbid_bless(&mut self) {
        self.is_unfit = true;
    }

    fn narrow(&mut self, subject: &mut Subject) {
        subject.keep_selected(self.filter);
        self.names
            .extend(subject.observed_scenarios().into_iter().map(String::from));
    }

    pub async fn conclude(self, has_finished: bool) -> Result<()> {
        interrupt::check()?;
        if has_finished {
            self.filter.check(self.names.iter().map(String::as_str))?;
        }
        if !self.gate.is_blessing() {
            return Ok(());
        }

        let has_evidence =
            !self.files.is_empty() || self.subjects.iter().any(Subject::has_evidence);
        let is_blessed = has_finished && has_evidence && !self.is_unfit;
        if is_blessed {
            events::or_report(self.gate.bless_baselines(&self.subjects, self.files).await);
        } else {
            events::note(NOTHING_BLESSED);
        }
        for subject in self.subjects {
            self.gate.judge_so_far(subject, is_blessed).await?;
        }
        Ok(())
    }
}
