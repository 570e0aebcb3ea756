//! The process of a server that speaks on its standard input and output.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use tempfile::TempDir;
use tokio::time::timeout;
use wire::stdio::{Child, Launched, Stdio};
use wire::{Fault, FaultKind};

use super::supervisor::{DEATH_LIMIT, EXIT_TIME};
use crate::check::{Check, CheckId, STDOUT_ROW, Status};
use crate::error::{Context, Error, Result};
use crate::output::text::counted;
use crate::process::{self, Process};
use crate::servers::Program;
use crate::trace::LogFile;

const RULE: &str =
    "https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#stdio";

pub struct StdioServer {
    pub bridge: Stdio,
    /// Of its latest start.
    pub pid: Arc<Mutex<Option<u32>>>,
    /// Of all its starts.
    log: PathBuf,
    _log_folder: TempDir,
}

impl StdioServer {
    /// Nothing is started before the first request.
    pub fn new(program: Program) -> Result<Self> {
        process::admit(&program)?;
        let log_folder = TempDir::new().context("cannot make a temporary folder")?;
        let log = log_folder.path().join("stderr.log");
        let stderr = log.clone();
        let pid = Arc::<Mutex<_>>::default();
        let latest_pid = pid.clone();
        let launch = move |deaths| {
            if deaths >= DEATH_LIMIT {
                let message =
                    format!("the server has died {DEATH_LIMIT} times, and is not started again");
                return Err(Fault::new(FaultKind::Unreachable, message));
            }
            let spawned =
                Process::spawn_piped("the server", &mut process::command_for(&program), &stderr);
            let (process, stdin, stdout) =
                spawned.map_err(|error| fault(FaultKind::Unreachable, error))?;
            *latest_pid.lock().unwrap() = Some(process.group.pid);
            Ok(Launched {
                stdin: Box::new(stdin),
                stdout: Box::new(stdout),
                child: Arc::new(process),
            })
        };
        Ok(Self {
            bridge: Stdio::new(Box::new(launch)),
            pid,
            log,
            _log_folder: log_folder,
        })
    }

    pub fn log_file(&self) -> LogFile {
        LogFile {
            service: "the server".into(),
            path: self.log.clone(),
        }
    }

    /// A finding for all that has come since the last one, if anything has.
    pub fn take_noise(&self) -> Option<Check> {
        let noise = self.bridge.take_noise();
        if noise.count == 0 {
            return None;
        }
        let detail = format!(
            "the server wrote {} to stdout that clients cannot read. Logs belong on stderr\n  | {}",
            counted(noise.count, "line"),
            noise.lines.join("\n  | ")
        );
        let check = Check::new(
            CheckId::new(STDOUT_ROW, STDOUT_ROW),
            Status::Failure,
            detail,
        );
        Some(Check {
            rule: Some(RULE.into()),
            ..check.with_fault("text that is no message")
        })
    }
}

fn fault(kind: FaultKind, error: Error) -> Fault {
    Fault {
        log: error.log,
        ..Fault::new(kind, error.message)
    }
}

impl Child for Process {
    fn exited(&self) -> BoxFuture<'_, ()> {
        Box::pin(async { _ = Process::exited(self).await })
    }

    fn explain_end(&self, has_served: bool) -> BoxFuture<'_, Fault> {
        Box::pin(async move {
            let what = match (timeout(EXIT_TIME, Process::exited(self)).await, has_served) {
                (Ok(status), true) => format!("died ({status})"),
                (Ok(status), false) => format!("exited before it answered ({status})"),
                (Err(_), _) => "closed its stdout".into(),
            };
            let kind = if has_served {
                FaultKind::Died
            } else {
                FaultKind::Unreachable
            };
            fault(kind, self.failure(what))
        })
    }

    /// As the specification says: time to end by itself, then SIGTERM, then SIGKILL.
    fn stop(&self) -> BoxFuture<'_, Result<(), Fault>> {
        // Once it has ended, nothing says whose they were.
        let detached = self.group.detached_children();
        Box::pin(async move {
            let _ = timeout(EXIT_TIME, Process::exited(self)).await;
            for group in [self.group].into_iter().chain(detached) {
                group
                    .stop()
                    .await
                    .map_err(|error| fault(FaultKind::Local, error))?;
            }
            Ok(())
        })
    }
}
