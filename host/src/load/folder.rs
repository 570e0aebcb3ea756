//! The files of one run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Engine, Shape};
use crate::error::{Result, failure, usage};
use crate::files::{self, MIB};
use crate::lock::Lock;
use crate::mcp::Revision;
use crate::plugin::wit::audit::File;
use crate::redact;

pub const STATS: &str = "locust_stats.csv";
pub const HISTORY: &str = "locust_stats_history.csv";
pub const FAILURES: &str = "locust_failures.csv";
pub const EXCEPTIONS: &str = "locust_exceptions.csv";
pub const LOCUST_LOG: &str = "locust.log";
pub const LOCUST_PAGE: &str = "locust_report.html";
pub const PAGE: &str = "report.html";
const RECORD: &str = "run.json";
/// All that a run may write. Whatever else is in the folder is the user's.
const OWN_FILES: [&str; 9] =
    [RECORD, STATS, HISTORY, FAILURES, EXCEPTIONS, "locust.json", LOCUST_LOG, LOCUST_PAGE, PAGE];
const FILE_LIMIT: usize = 64 * MIB;

/// What Locust's files have no place for.
#[derive(Default, Serialize)]
pub struct RunRecord {
    format: u32,
    pub complete: bool,
    engine: Engine,
    revision: String,
    users: usize,
    workers: usize,
    target_rate: Option<f64>,
    pub seconds: f64,
    pub successes: u64,
    /// Handshakes and the ends of sessions, which are in no other figure unless they fail.
    pub setup_requests: u64,
    /// Requests of a fixed rate that fell due while every user was still waiting.
    pub unsent: u64,
    /// Requests that were in flight when the run was interrupted.
    pub abandoned: u64,
    /// The start of one reply that failed, since a cause does not say what the server said.
    pub failed_reply: Option<String>,
    pub generator_cpu_seconds: f64,
    /// The share of the time that the busiest worker had no moment to spare.
    pub generator_busy: f64,
    pub tested: BTreeMap<String, String>,
}

impl RunRecord {
    pub fn new(shape: &Shape, revision: &Revision, tested: BTreeMap<String, String>) -> Self {
        let (engine, users, workers) =
            (shape.engine, shape.users, shape.workers + shape.remote_workers);
        Self {
            format: 1,
            engine,
            revision: revision.to_string(),
            users,
            workers,
            target_rate: shape.rate,
            tested,
            ..Self::default()
        }
    }
}

/// An output folder that no other run writes to meanwhile.
pub struct Folder {
    path: PathBuf,
    _lock: Lock,
}

impl Folder {
    pub async fn claim(path: &Path) -> Result<Self> {
        let path = std::path::absolute(path).map_err(|error| usage!("--output-dir: {error}"))?;
        for name in [RECORD, PAGE] {
            refuse_foreign(&path.join(name))?;
        }
        let folder = Self { _lock: Lock::on(&path).await?, path };
        // Should this run not start, the last one's files must not pass for its own.
        folder.clear().map(|()| folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn clear(&self) -> Result<()> {
        OWN_FILES.iter().try_for_each(|name| files::remove(&self.path.join(name)))
    }

    /// Until it is finished, the record says that the run was cut short.
    pub fn begin(&self, record: &RunRecord) -> Result<()> {
        self.clear()?;
        files::write(&self.path.join(RECORD), files::json(record))
    }

    /// A file of this run that holds a secret is deleted, and fails the run.
    pub fn finish(&self, record: &RunRecord) -> Result<()> {
        let mut leaked = Vec::new();
        for (name, path) in OWN_FILES
            .map(|name| (name, self.path.join(name)))
            .into_iter()
            .filter(|(_, path)| path.exists())
        {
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
        files::write(&self.path.join(RECORD), files::json(record))
    }

    /// Takes over the files of a run that was made elsewhere.
    pub fn copy_from(&self, other: &Self) -> Result<()> {
        self.clear()?;
        let present = OWN_FILES.into_iter().rev().filter(|name| other.path.join(name).exists());
        present.into_iter().try_for_each(|name| {
            files::write(&self.path.join(name), files::read(&other.path.join(name), FILE_LIMIT)?)
        })
    }
}

/// Two of our files have names that anyone's might have, so they are known by their content.
pub fn refuse_foreign(path: &Path) -> Result<()> {
    let is_ours = |text: String| {
        text.contains("<title>MCP load</title>") || text.contains("\"generator_busy\"")
    };
    if path.exists() && !files::read_text(path, FILE_LIMIT).is_ok_and(is_ours) {
        return Err(usage!("{} is not from a load run, and would be replaced", path.display())
            .hint("choose another --output-dir"));
    }
    Ok(())
}

/// The statistics in a folder, for the audit. It changes nothing.
pub fn read_files(folder: &Path) -> Result<Vec<File>> {
    if !folder.is_dir() {
        return Err(usage!("{} is not a folder", folder.display()));
    }
    let mut entries = files::entries(folder)?;
    let prefixes: Vec<String> = entries
        .iter()
        .filter_map(|(name, _)| name.strip_suffix("_stats.csv"))
        .chain(["locust"])
        .map(String::from)
        .collect();
    let is_of_a_run = |name: &str| {
        let mut suffixes = prefixes.iter().filter_map(|prefix| name.strip_prefix(prefix));
        suffixes.any(|suffix| {
            ["_stats.csv", "_stats_history.csv", "_failures.csv", "_exceptions.csv", ".json"]
                .contains(&suffix)
        })
    };
    entries.retain(|(name, _)| name == RECORD || is_of_a_run(name));
    let read = |(name, path): (String, PathBuf)| {
        Ok(File { name, content: redact::text(files::read_text(&path, FILE_LIMIT)?) })
    };
    entries.into_iter().map(read).collect::<Result<_>>().map_err(|error| error.into_usage())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_file_of_the_run_that_holds_a_secret_is_deleted_and_no_other() {
        redact::register("a-load-token");
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder::claim(scratch.path()).await.unwrap();
        for name in [LOCUST_LOG, "notes.txt"] {
            files::write(&scratch.path().join(name), "Bearer a-load-token").unwrap();
        }
        assert!(folder.finish(&RunRecord::default()).unwrap_err().message.contains(LOCUST_LOG));
        assert_eq!(
            files::entries(scratch.path())
                .unwrap()
                .into_iter()
                .map(|(name, _)| name)
                .collect::<Vec<_>>(),
            ["notes.txt"]
        );
    }
}
