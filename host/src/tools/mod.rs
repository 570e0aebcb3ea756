//! Outside programs: taken from `PATH`, or installed once into the user's cache.

mod conda;
mod node;
mod python;
pub mod python_project;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use conda::{find_installer, is_conda_installed};
pub use node::{INSPECTOR, InstalledPackage, NodePackage, PRIVATE_ARGUMENTS, RUNNER, node_on_path};
pub use python::{UV_HINT, python_package, python_package_is_installed, python_package_with, uv};
use tokio::process::Command;

use crate::error::{Result, failure};
use crate::files::{self};
use crate::lane::Executable;
use crate::lock::Lock;
use crate::output::progress;
use crate::process::Process;
use crate::settings::Settings;

const INSTALL_LIMIT: Duration = Duration::from_secs(30 * 60);

/// Where an executable is without installing it. A relative path starts at `root`.
pub fn locate(executable: &Executable, root: &Path) -> Option<PathBuf> {
    which::which_in(&executable.command, std::env::var_os("PATH"), root).ok()
}

pub async fn executable(executable: &Executable, root: &Path) -> Result<PathBuf> {
    let Executable {
        command,
        conda_package,
        hint,
    } = executable;
    match (locate(executable, root), conda_package) {
        (Some(path), _) => Ok(path),
        (None, Some(package)) => conda::install(package, command, hint).await,
        (None, None) => Err(failure!("there is no program `{command}`").hint(hint)),
    }
}

/// A folder in the cache, named after everything that decides its content.
struct Installation {
    folder: PathBuf,
    /// What is installed, for people.
    title: String,
}

impl Installation {
    fn new(name: &str, title: String, recipe: &str) -> Result<Self> {
        let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        let folder =
            Settings::cache_dir()?.join(format!("tools/{name}-{}", files::short_digest(recipe)));
        Ok(Self { folder, title })
    }

    fn is_complete(&self) -> bool {
        self.folder.join(".complete").exists()
    }

    /// Runs `install` unless it has finished before and `find` still finds what it made. It
    /// works in place, since environments cannot be moved, and a marker says when it is done.
    async fn ensure(
        &self,
        find: impl Fn(&Path) -> Option<PathBuf>,
        install: impl AsyncFnOnce() -> Result<()>,
    ) -> Result<PathBuf> {
        let installed = || {
            if self.is_complete() {
                find(&self.folder)
            } else {
                None
            }
        };
        if let Some(path) = installed() {
            return Ok(path);
        }
        let _lock = Lock::take(
            &self.folder.with_extension("lock"),
            &format!("installing {}", self.title),
        )
        .await?;
        if installed().is_none() {
            files::remove(&self.folder)?;
            progress::step(&format!("Install {}", self.title), install()).await?;
            files::write(&self.folder.join(".complete"), "")?;
        }
        installed().ok_or_else(|| failure!("{} lacks the program that it should hold", self.title))
    }

    async fn run(&self, name: &str, command: &mut Command) -> Result<()> {
        let process = Process::spawn(name, command, &self.folder.with_extension("log"))?;
        let outcome = process.succeed(INSTALL_LIMIT).await;
        outcome.map_err(|error| {
            error
                .within(format!("cannot install {}", self.title))
                .hint("unless that output names another cause: the first run needs the network")
        })
    }
}

/// A program in a conda or Python environment, on any platform.
fn program_in(environment: &Path, command: &str) -> Option<PathBuf> {
    let folders =
        ["sbin", "bin", "Scripts", "Library/bin", ""].map(|folder| environment.join(folder));
    which::which_in(command, std::env::join_paths(folders).ok(), environment).ok()
}
