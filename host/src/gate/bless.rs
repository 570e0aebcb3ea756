//! Making a run's results the new baselines.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::expected_failures::ExpectedFailures;
use super::{Gate, NOTHING_BLESSED, Subject};
use crate::baseline::Judgement;
use crate::error::Result;
use crate::lock::Lock;
use crate::{events, interrupt};

impl Gate<'_> {
    /// With `--bless`, and only if everything ran, replaces all their files or none.
    pub async fn bless(&self, subjects: &[Subject], is_complete: bool) {
        if !self.options.bless {
            return;
        }
        if !is_complete || subjects.is_empty() || !subjects.iter().all(Subject::has_evidence) {
            events::note(NOTHING_BLESSED);
            return;
        }
        events::or_report(match &self.options.expected_failures {
            Some(path) => self.bless_expected_failures(path, &subjects[0]).await,
            None => self.bless_baselines(subjects, Vec::new()).await,
        });
    }

    async fn bless_expected_failures(&self, path: &Path, subject: &Subject) -> Result<()> {
        let _lock = Lock::on_file(path).await?;
        let file = ExpectedFailures::read(path, true)?;
        let judgement = self.compare(subject, file.baseline_for(subject).0).await?;
        let note = bless_note(path, &judgement);
        interrupt::check()?;
        file.replace(subject, judgement.proposed)?;
        events::note(note);
        Ok(())
    }

    /// Replaces the subjects' files and the `others`, all or none. Subjects may share a file.
    pub async fn bless_baselines(
        &self,
        subjects: &[Subject],
        others: Vec<(PathBuf, String)>,
    ) -> Result<()> {
        let baselines = self.baselines.lock(true).await?;
        let mut files = BTreeMap::new();
        let mut notes = Vec::new();
        for subject in subjects {
            let name = self.baselines.name_of(subject);
            let mut file = match files.remove(&name) {
                Some(file) => file,
                None => baselines
                    .find(&name, &subject.embedded_file())?
                    .unwrap_or_default(),
            };
            let (in_scope, out_of_scope) = file.baseline.split(subject.scope());
            let mut judgement = self.compare(subject, in_scope).await?;
            notes.push(bless_note(&self.baselines.destination(&name), &judgement));
            if !subject.records_passes {
                judgement.proposed.passing.clear();
            }
            file.baseline = out_of_scope.merged(judgement.proposed);
            file.versions = subject.versions.clone();
            files.insert(name, file);
        }

        let mut texts = others;
        for (name, _) in &texts {
            notes.push(format!(
                "blessed {}",
                self.baselines.destination(name).display()
            ));
        }
        for (name, file) in files {
            texts.push((name, file.render()?));
        }
        interrupt::check()?;
        baselines.replace(&texts)?;
        notes.into_iter().for_each(events::note);
        Ok(())
    }
}

fn bless_note(file: &Path, judgement: &Judgement) -> String {
    format!(
        "blessed {}: {} added, {} removed",
        file.display(),
        judgement.unexpected.len(),
        judgement.stale.len()
    )
}
