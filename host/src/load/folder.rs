//! The files of a run, and the folder that they go to.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use wire::redact;

use super::record::{FORMAT, RunRecord};
use super::timeline::{self, Timeline};
use crate::error::{Context, Error, Result, failure, usage};
use crate::files::{self, MIB};
use crate::lock::Lock;
use crate::statistics::StatisticsFile;
use crate::trace::{Transcript, har};

pub const STATS: &str = "locust_stats.csv";
pub const HISTORY: &str = "locust_stats_history.csv";
pub const FAILURES: &str = "locust_failures.csv";
pub const EXCEPTIONS: &str = "locust_exceptions.csv";
pub const LOCUST_LOG: &str = "locust.log";
pub const LOCUST_PAGE: &str = "locust_report.html";
pub const PAGE: &str = "report.html";
const SAMPLES: &str = "failures.har";
const RECORD: &str = "run.json";
const TIMELINE: &str = "load_timeline.json";
/// All that a run may write. Whatever else is in the folder is the user's.
const OWN_FILES: [&str; 11] = [
    RECORD,
    TIMELINE,
    SAMPLES,
    STATS,
    HISTORY,
    FAILURES,
    EXCEPTIONS,
    "locust.json",
    LOCUST_LOG,
    LOCUST_PAGE,
    PAGE,
];
/// Where a run writes until it ends. While this is there, the files beside it are not the last
/// run's.
const UNFINISHED: &str = ".unfinished";
const FILE_LIMIT: usize = 64 * MIB;

/// A folder that holds the files of one run.
pub struct RunFolder(PathBuf);

impl RunFolder {
    pub fn at(path: &Path) -> Self {
        Self(path.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    fn present_files(&self) -> Vec<&'static str> {
        OWN_FILES
            .into_iter()
            .filter(|name| self.0.join(name).exists())
            .collect()
    }

    fn clear(&self) -> Result<()> {
        OWN_FILES
            .iter()
            .try_for_each(|name| files::remove(&self.0.join(name)))
    }

    /// Until it is finished, the record says that the run was cut short.
    pub fn begin(&self, record: &RunRecord) -> Result<()> {
        self.clear()?;
        files::write(&self.0.join(RECORD), files::json(record))
    }

    /// A file of this run that holds a secret is deleted, and fails the run.
    pub fn finish(&self, record: &RunRecord) -> Result<()> {
        let mut leaked = Vec::new();
        for name in self.present_files() {
            let path = self.0.join(name);
            if redact::holds_secret(&files::read(&path, 1024 * MIB)?) {
                files::remove(&path)?;
                leaked.push(name);
            }
        }
        if !leaked.is_empty() {
            return Err(failure!(
                "a secret was found in {}, which has been deleted",
                leaked.join(", ")
            ));
        }
        if !record.complete {
            self.mark_as_cut_short()?;
        }
        files::write(&self.0.join(RECORD), files::json(record))
    }

    pub fn write_timeline(&self, timeline: &Timeline) -> Result<()> {
        let json = serde_json::to_string(timeline).expect("our types have string keys");
        files::write(&self.0.join(TIMELINE), redact::text(json))
    }

    /// None for a run of Locust by itself, or of an earlier release.
    pub fn timeline(&self) -> Result<Option<Timeline>> {
        let path = self.0.join(TIMELINE);
        if !path.exists() {
            return Ok(None);
        }
        let timeline: Timeline =
            files::read_json(&path, 4 * FILE_LIMIT).map_err(Error::into_usage)?;
        if timeline.format > timeline::FORMAT {
            return Err(too_new(&path));
        }
        Ok(Some(timeline))
    }

    pub fn write_samples(&self, failures: &Transcript) -> Result<()> {
        if failures.roundtrips.is_empty() {
            return Ok(());
        }
        har::write(&self.0.join(SAMPLES), "failures", failures)
    }

    /// In Locust's own files too, since they may be passed on without the record.
    fn mark_as_cut_short(&self) -> Result<()> {
        let path = self.0.join(EXCEPTIONS);
        if !path.exists() {
            return Ok(());
        }
        let mut file = fs::File::options().append(true).open(&path).at(&path)?;
        writeln!(file, "1,the run was cut short,,").at(&path)
    }

    /// Puts the files of a run that was made elsewhere in the place of its own. The record comes
    /// last.
    pub fn take_from(&self, other: &Self) -> Result<()> {
        self.clear()?;
        for name in other.present_files().into_iter().rev() {
            let path = self.0.join(name);
            fs::rename(other.0.join(name), &path).at(&path)?;
        }
        Ok(())
    }

    /// None for a run that Locust made by itself. One that cannot be read was not finished.
    pub fn record(&self) -> Result<Option<RunRecord>> {
        let path = self.0.join(RECORD);
        if !path.exists() {
            return Ok(None);
        }
        let record: RunRecord = files::read_json(&path, FILE_LIMIT).unwrap_or_default();
        if record.format > FORMAT {
            return Err(too_new(&path));
        }
        Ok(Some(record))
    }

    /// The statistics, for the audit. It changes nothing.
    pub fn statistics(&self) -> Result<Vec<StatisticsFile>> {
        let folder = &self.0;
        if !folder.is_dir() {
            return Err(usage!("{} is not a folder", folder.display()));
        }
        let unfinished = folder.join(UNFINISHED);
        if unfinished.exists() {
            return Err(
                failure!("the last run into {} did not finish", folder.display()).hint(format!(
                    "run it again, or delete {} to judge the files of an earlier one",
                    unfinished.display()
                )),
            );
        }
        let entries = files::entries(folder)?;
        let mut prefixes: Vec<_> = entries
            .iter()
            .filter_map(|(name, _)| name.strip_suffix("_stats.csv"))
            .collect();
        prefixes.push("locust");
        let endings = [
            "_stats.csv",
            "_stats_history.csv",
            "_failures.csv",
            "_exceptions.csv",
            ".json",
        ];
        let mut statistics = Vec::new();
        for (name, path) in &entries {
            if prefixes
                .iter()
                .filter_map(|prefix| name.strip_prefix(prefix))
                .any(|ending| endings.contains(&ending))
            {
                let text =
                    files::read_text(path, FILE_LIMIT).map_err(|error| error.into_usage())?;
                statistics.push(StatisticsFile {
                    name: name.clone(),
                    content: redact::traffic(text),
                });
            }
        }
        Ok(statistics)
    }
}

fn too_new(path: &Path) -> Error {
    usage!("{} was written by a newer release", path.display()).hint("upgrade")
}

/// The folder that a run's files go to. No other run writes there meanwhile, and what is there
/// stays until there is something to put in its place.
pub struct OutputFolder {
    published: RunFolder,
    pub unfinished: RunFolder,
    _lock: Lock,
}

impl OutputFolder {
    pub async fn claim(path: &Path) -> Result<Self> {
        let path = std::path::absolute(path).map_err(|error| usage!("--output-dir: {error}"))?;
        for name in [RECORD, PAGE] {
            refuse_foreign(&path.join(name))?;
        }
        let lock = Lock::on_file(&path).await?;
        let unfinished = path.join(UNFINISHED);
        files::remove(&unfinished)?;
        fs::create_dir_all(&unfinished).at(&unfinished)?;
        Ok(Self {
            published: RunFolder(path),
            unfinished: RunFolder(unfinished),
            _lock: lock,
        })
    }

    pub fn publish(&self) -> Result<()> {
        self.published.take_from(&self.unfinished)?;
        files::remove(self.unfinished.path())
    }
}

/// Two of our files have names that anyone's might have, so they are known by their content.
pub fn refuse_foreign(path: &Path) -> Result<()> {
    let is_ours = |text: String| {
        text.contains("<title>MCP load</title>") || text.contains("\"generator_busy\"")
    };
    if path.exists() && !files::read_text(path, FILE_LIMIT).is_ok_and(is_ours) {
        return Err(usage!(
            "{} is not from a load run, and would be replaced",
            path.display()
        )
        .hint("choose another --output-dir"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_of_the_run_that_holds_a_secret_is_deleted_and_no_other() {
        redact::register("a-load-token");
        let scratch = tempfile::tempdir().unwrap();
        for name in [LOCUST_LOG, "notes.txt"] {
            files::write(&scratch.path().join(name), "Bearer a-load-token").unwrap();
        }
        let error = RunFolder::at(scratch.path())
            .finish(&RunRecord::default())
            .unwrap_err();
        assert!(error.message.contains(LOCUST_LOG));
        let left = files::entries(scratch.path()).unwrap();
        assert_eq!(
            left.iter().map(|(name, _)| name).collect::<Vec<_>>(),
            ["notes.txt"]
        );
    }
}
