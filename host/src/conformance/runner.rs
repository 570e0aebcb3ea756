//! The official runner as a child process.

use std::path::Path;
use std::time::Duration;

use tokio::process::Command;
use tokio::sync::{OnceCell, Semaphore, SemaphorePermit};

use super::matrix::{Cell, Direction};
use super::saved::OFFICIAL;
use crate::error::Result;
use crate::process::Process;
use crate::tools::{InstalledPackage, RUNNER};

/// Each request has its own deadline at the relay. This one is for the runner itself.
const SUITE_LIMIT: Duration = Duration::from_secs(30 * 60);

pub struct Runner {
    installed: OnceCell<Result<InstalledPackage>>,
    jobs: Semaphore,
}

impl Runner {
    pub fn new(jobs: usize) -> Self {
        Self {
            installed: OnceCell::new(),
            jobs: Semaphore::new(jobs),
        }
    }

    pub async fn installed(&self) -> Result<&InstalledPackage> {
        self.installed
            .get_or_init(|| RUNNER.install())
            .await
            .as_ref()
            .map_err(Clone::clone)
    }

    /// Waits until fewer than `--jobs` runners are at work.
    pub async fn turn(&self) -> SemaphorePermit<'_> {
        self.jobs
            .acquire()
            .await
            .expect("the semaphore is never closed")
    }

    pub async fn command(&self, cell: &Cell, folder: &Path) -> Result<Command> {
        let mut command = self.installed().await?.command();
        command.arg(if cell.direction == Direction::Client {
            "client"
        } else {
            "server"
        });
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
