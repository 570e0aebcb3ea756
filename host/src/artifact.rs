//! Artifacts of GitHub Actions, through the `gh` command.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use tempfile::TempDir;

use crate::error::{Context, Result, failure};
use crate::process;

pub const STEP_LIMIT: Duration = Duration::from_secs(30 * 60);

#[derive(Deserialize)]
struct Listed {
    expired: bool,
    workflow_run: WorkflowRun,
}

#[derive(Deserialize)]
struct WorkflowRun {
    id: u64,
    head_sha: String,
}

pub struct Artifact<'a> {
    repository: &'a str,
    name: &'a str,
    run: u64,
}

impl<'a> Artifact<'a> {
    /// The newest one of that name that was built from the commit.
    pub async fn find(repository: &'a str, name: &'a str, commit: &str) -> Result<Self> {
        let path = format!("repos/{repository}/actions/artifacts");
        let filter = format!("name={name}");
        let mut command = process::inheriting("gh");
        command
            .args(["api", "--method", "GET", "--paginate", &path])
            .args(["--raw-field", &filter, "--jq", ".artifacts[]"]);
        let listing = process::output_of("gh api", &mut command, STEP_LIMIT).await?;
        for listed in serde_json::Deserializer::from_str(&listing).into_iter() {
            let listed: Listed = listed.context("the list of artifacts")?;
            if !listed.expired && listed.workflow_run.head_sha == commit {
                let run = listed.workflow_run.id;
                return Ok(Self {
                    repository,
                    name,
                    run,
                });
            }
        }
        let error = failure!("{repository} has no artifact {name} of commit {commit}");
        Err(error.hint("wait for the run that builds it, or name its commit with --revision"))
    }

    /// Into a new folder under `parent`, so that no earlier file passes for one of its own.
    pub async fn download(&self, parent: &Path) -> Result<TempDir> {
        std::fs::create_dir_all(parent).at(parent)?;
        let folder = tempfile::tempdir_in(parent).at(parent)?;
        let mut command = process::inheriting("gh");
        command
            .args(["run", "download", &self.run.to_string()])
            .args(["--repo", self.repository, "--name", self.name, "--dir"])
            .arg(folder.path());
        process::output_of("gh run download", &mut command, STEP_LIMIT).await?;
        Ok(folder)
    }
}

/// Whether `path` is a file, and stays inside `folder`.
pub fn holds_file(folder: &Path, path: &Path) -> bool {
    match (folder.canonicalize(), path.canonicalize()) {
        (Ok(folder), Ok(path)) => path.starts_with(folder) && path.is_file(),
        _ => false,
    }
}

/// An artifact keeps no file modes.
#[cfg(unix)]
pub fn make_executable(path: &Path) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).at(path)
}

/// Docker gives every file from Windows that mode.
#[cfg(windows)]
pub fn make_executable(_: &Path) -> Result<()> {
    Ok(())
}
