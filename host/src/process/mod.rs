//! Child processes. Each leads a group of its own, which is stopped as a whole.

mod group;
mod managed;
mod orphans;
mod port;
mod program;
mod secrets;
mod usage;

use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

pub use group::Group;
pub use managed::{PORT_HOLE, ServerCommand};
pub use orphans::stop_orphans;
pub use port::Port;
pub use program::{admit, command_for};
pub use secrets::{register_given_variable, register_secrets_in};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
pub use usage::{Usage, usage_of};

use crate::error::{Context, Error, Result, failure};
use crate::{files, redact};

pub const START_LIMIT: Duration = Duration::from_secs(180);

/// What any program needs to run at all.
const BASIC_VARIABLES: [&str; 19] = [
    "PATH",
    "HOME",
    "LANG",
    "LC_ALL",
    "TZ",
    "TMPDIR",
    "TEMP",
    "TMP",
    "LD_LIBRARY_PATH",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "SYSTEMROOT",
    "SYSTEMDRIVE",
    "COMSPEC",
    "PATHEXT",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
];

/// A command that gets none of the user's variables but the basic ones.
pub fn isolated(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    let basics = BASIC_VARIABLES
        .iter()
        .filter_map(|name| Some((name, env::var_os(name)?)));
    command.env_clear().envs(basics);
    command
}

/// A command that gets the user's variables, less those that hold one of our secrets.
pub fn inheriting(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    withhold_secrets(&mut command);
    command
}

pub fn withhold_secrets(command: &mut Command) {
    for (name, _) in
        env::vars_os().filter(|(_, value)| redact::holds_secret(value.as_encoded_bytes()))
    {
        command.env_remove(name);
    }
}

/// A line for the user's shell, with the user's variables.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    #[cfg(windows)]
    // Without /S, quotes of the line's own would be taken off.
    command
        .args(["/D", "/S", "/C"])
        .raw_arg(format!("\"{line}\""));
    #[cfg(unix)]
    command.arg("-c").arg(line);
    command
}

/// The output of a quick command, such as a version check, if it succeeds.
pub async fn ask(command: &mut Command) -> Option<String> {
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output();
    let output = timeout(Duration::from_secs(30), output).await.ok()?.ok()?;
    output
        .status
        .success()
        .then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

/// All that a command writes to either stream. It must succeed within `limit`.
pub async fn output_of(name: &str, command: &mut Command, limit: Duration) -> Result<String> {
    let log = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
    Process::spawn(name, command, log.path())?
        .succeed(limit)
        .await?;
    files::read_text(log.path(), 64 * files::MIB)
}

/// All that a command writes to either stream until it ends or `limit` is up, however it ends.
pub async fn printed_by(name: &str, command: &mut Command, limit: Duration) -> Result<String> {
    let log = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
    let process = Process::spawn(name, command, log.path())?;
    if timeout(limit, process.exited()).await.is_err() {
        process.group.stop().await?;
    }
    Ok(redact::text(files::read(log.path(), files::MIB)?))
}

fn start(name: &str, command: &mut Command) -> Result<Child> {
    Group::lead(command);
    let program = command.as_std().get_program().display().to_string();
    let child = command
        .spawn()
        .context(format!("cannot start {name} ({program})"))?;
    // Its arguments may hold a secret that we do not know.
    tracing::info!(
        "started {name} ({program}), as process {}",
        child.id().unwrap_or_default()
    );
    Ok(child)
}

/// A running child. Dropping it kills its group.
pub struct Process {
    name: String,
    log: PathBuf,
    /// What comes before is from an earlier start.
    log_start: u64,
    pub group: Group,
    record: orphans::Record,
    exit: watch::Receiver<Option<ExitStatus>>,
}

impl Process {
    /// Starts a command, with both of its outputs going to `log`.
    pub fn spawn(name: &str, command: &mut Command, log: &Path) -> Result<Self> {
        files::make_parent(log)?;
        let output = File::create(log).at(log)?;
        command.stdout(output.try_clone().at(log)?).stderr(output);
        Self::spawn_in_view(name, command).map(|mut process| {
            process.log = log.into();
            process
        })
    }

    /// Starts a command that writes where this process does.
    pub fn spawn_in_view(name: &str, command: &mut Command) -> Result<Self> {
        let child = start(name, command.stdin(Stdio::null()))?;
        Ok(Self::watch(name, child))
    }

    /// Starts a command that is spoken to over pipes, with its stderr going to `log`.
    pub fn spawn_piped(
        name: &str,
        command: &mut Command,
        log: &Path,
    ) -> Result<(Self, ChildStdin, ChildStdout)> {
        let output = File::options()
            .create(true)
            .append(true)
            .open(log)
            .at(log)?;
        let log_start = output.metadata().at(log)?.len();
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(output);
        let mut child = start(name, command)?;
        let stdin = child.stdin.take().expect("it is piped");
        let stdout = child.stdout.take().expect("it is piped");
        let mut process = Self::watch(name, child);
        process.log = log.into();
        process.log_start = log_start;
        Ok((process, stdin, stdout))
    }

    fn watch(name: &str, mut child: Child) -> Self {
        let group = Group::of(child.id().expect("the child has not been waited for"));
        let (sender, exit) = watch::channel(None);
        tokio::spawn(async move { sender.send(child.wait().await.ok()) });
        Self {
            name: name.into(),
            log: PathBuf::new(),
            log_start: 0,
            group,
            record: orphans::Record::of(group),
            exit,
        }
    }

    /// For a process that a journal of its own accounts for.
    pub fn hand_to_journal(&self, journal: &Path) {
        self.record.hand_to_journal(journal, self.group);
    }

    pub fn has_exited(&self) -> bool {
        self.exit.borrow().is_some()
    }

    pub async fn exited(&self) -> ExitStatus {
        match self
            .exit
            .clone()
            .wait_for(Option::is_some)
            .await
            .map(|status| *status)
        {
            Ok(Some(status)) => status,
            _ => std::future::pending().await,
        }
    }

    /// An error about this process, with the end of its log.
    pub fn failure(&self, what: impl std::fmt::Display) -> Error {
        failure!("{} {what}", self.name).log(files::tail_from(&self.log, self.log_start))
    }

    pub async fn finish(&self, limit: Duration) -> Result<ExitStatus> {
        let late = |_| {
            self.failure(format!(
                "did not finish in {}",
                humantime::format_duration(limit)
            ))
        };
        timeout(limit, self.exited()).await.map_err(late)
    }

    pub async fn succeed(&self, limit: Duration) -> Result<()> {
        match self.finish(limit).await? {
            status if status.success() => Ok(()),
            status => Err(self.failure(format!("failed ({status})"))),
        }
    }

    /// Polls until the process serves, exits or runs out of time.
    pub async fn wait_until<Check: Future<Output = bool>>(
        &self,
        ready: impl Fn() -> Check,
    ) -> Result<()> {
        let polling = async {
            let mut pause = Duration::from_millis(1);
            while !ready().await {
                sleep(pause).await;
                pause = (pause * 3 / 2).min(Duration::from_millis(50));
            }
        };
        tokio::select! {
            biased;
            status = self.exited() => Err(self.failure(format!("exited before it was ready ({status})"))),
            polled = timeout(START_LIMIT, polling) => {
                polled.map_err(|_| self.failure(format!("was not ready after {} s", START_LIMIT.as_secs())))
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.group.kill();
        self.record.erase();
    }
}
