//! The official runner as a child process.

use std::path::Path;
use std::time::Duration;

use semver::Version;
use tokio::process::Command;
use tokio::sync::{OnceCell, Semaphore, SemaphorePermit};
use wire::Revision;

use super::catalog::{Catalog, Suite};
use super::matrix::{Cell, Direction};
use super::saved::OFFICIAL;
use crate::error::{Result, usage};
use crate::process::Process;
use crate::tools::{InstalledPackage, NodePackage, RUNNER};
use std::num::NonZeroUsize;

/// Each request has its own deadline at the relay. This one is for the runner itself.
const SUITE_LIMIT: Duration = Duration::from_secs(30 * 60);

pub struct Runner {
    package: NodePackage,
    installed: OnceCell<Result<InstalledPackage>>,
    jobs: Semaphore,
    job_count: u32,
}

impl Runner {
    /// `version` takes the place of the default one.
    pub fn new(version: Option<&Version>, jobs: Option<NonZeroUsize>) -> Self {
        // A suite spends part of its time waiting.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let jobs = jobs.map_or(cores + 1, usize::from).min(1024);
        Self {
            package: version.map_or(RUNNER, |version| RUNNER.at(version)),
            installed: OnceCell::new(),
            jobs: Semaphore::new(jobs),
            job_count: jobs as u32,
        }
    }

    pub async fn installed(&self) -> Result<&InstalledPackage> {
        self.installed
            .get_or_init(|| self.package.install())
            .await
            .as_ref()
            .map_err(Clone::clone)
    }

    pub fn pin(&self) -> String {
        self.package.pin()
    }

    /// The default runner's is known, so that a run can be planned before it is installed.
    pub async fn catalog(&self) -> Result<Catalog> {
        if self.package.is_locked() {
            return Ok(Catalog::built_in());
        }
        let list = self.installed().await?.output_of(&["list"]).await?;
        Catalog::from_list(&list).ok_or_else(|| {
            usage!("{} does not list its scenarios by revision", self.pin())
                .hint("choose a newer one with --runner")
        })
    }

    /// The runner's group that has all of a suite. Another runner may draw their lines elsewhere.
    pub fn group(&self, suite: Suite, revision: &Revision) -> &'static str {
        if self.package.is_locked() {
            suite.runners_group(revision)
        } else {
            Suite::All.runners_group(revision)
        }
    }

    /// Whether it gives up on a server scenario after a time of its own.
    async fn has_timeout(&self) -> Result<bool> {
        if self.package.is_locked() {
            return Ok(true);
        }
        let installed = self.installed().await?;
        let help = installed.output_of(&["server", "--help"]).await?;
        Ok(help.contains("--timeout"))
    }

    /// Waits until fewer than `--jobs` runners are at work.
    pub async fn turn(&self) -> SemaphorePermit<'_> {
        self.jobs
            .acquire()
            .await
            .expect("the semaphore is never closed")
    }

    /// Waits until no other runner is at work.
    pub async fn sole_turn(&self) -> SemaphorePermit<'_> {
        self.jobs
            .acquire_many(self.job_count)
            .await
            .expect("the semaphore is never closed")
    }

    pub async fn command(&self, cell: &Cell, folder: &Path) -> Result<Command> {
        let mut command = self.installed().await?.command();
        match cell.direction {
            Direction::Client => command.arg("client"),
            Direction::Server => command.arg("server"),
        };
        // Its own default would replace the checks of a slow scenario with one failure.
        if cell.direction == Direction::Server && self.has_timeout().await? {
            command.args(["--timeout", &SUITE_LIMIT.as_millis().to_string()]);
        }
        command
            .args(["--spec-version", cell.revision.as_str(), "--output-dir"])
            .arg(folder.join(OFFICIAL));
        command.env("NO_COLOR", "1");
        Ok(command)
    }
}

/// Exit 1 says only that some check failed, which the result files say better.
pub async fn finish(runner: &Process) -> Result<()> {
    match runner.finish(SUITE_LIMIT).await? {
        status if matches!(status.code(), Some(0 | 1)) => Ok(()),
        status => Err(runner.failure(format!("was killed or crashed ({status})"))),
    }
}
