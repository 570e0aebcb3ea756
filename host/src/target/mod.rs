//! What traffic is sent to: a lane, or any server.

mod args;
mod health;
mod server;
mod stdio;
mod supervisor;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub use args::{SERVER_OPTIONS, TARGET_OPTIONS, TargetArgs};
use futures_util::future::join_all;
use serde_json::json;
pub use server::StoredLogin;
use server::{ServerProcess, ServerTarget};
use stdio::StdioServer;
use tokio::sync::OnceCell;
use wire::{Endpoint, HarmlessCall, Revision, survey};

use crate::error::{Error, Result};
use crate::events;
use crate::gate::Subject;
use crate::interrupt::{CleanUp, interruptible};
use crate::lane::Runtime;
use crate::plugin::Plugin;
use crate::process::{self, Usage};
use crate::stack::{Stack, StackSpec, Tap};
use crate::trace::Watch;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// A target whose arguments are known to be good. Nothing has been written or started for it.
pub enum TargetSpec {
    Server(Box<ServerTarget>),
    Lane(Arc<StackSpec>, Duration),
}

/// A target that this command holds.
pub struct Target {
    kind: TargetKind,
    /// How many of the server's deaths a failed check has shown.
    reported_deaths: Cell<usize>,
    /// The revision is the newest that it was found to speak.
    has_negotiated: Cell<bool>,
    started: OnceCell<()>,
    tap: OnceCell<Option<Tap>>,
}

enum TargetKind {
    Server(Box<ServerTarget>),
    Lane(Stack),
}

impl TargetSpec {
    /// The name in files and result rows.
    pub fn name(&self) -> &str {
        match self {
            Self::Server(server) => &server.name,
            Self::Lane(spec, _) => spec.plugin.manifest.long_name(),
        }
    }

    /// The one to test at, where that is known before the target runs. A server or a lane of
    /// the project file has the newest that it speaks, unless one is named.
    pub fn revision(&self, chosen: Option<Revision>) -> Option<Revision> {
        match self {
            Self::Server(server) => chosen.or(server.revision.clone()),
            Self::Lane(spec, _) => match &spec.plugin.project_lane {
                Some(lane) => chosen.or(lane.revision.clone()),
                None => Some(chosen.unwrap_or_else(Revision::modern)),
            },
        }
    }

    /// Whether we start what is under test, and so can see what it uses.
    pub fn is_ours(&self) -> bool {
        match self {
            Self::Server(server) => !matches!(server.process, ServerProcess::Foreign),
            Self::Lane(spec, _) => spec.runtime != Runtime::Attach,
        }
    }

    pub fn takes_orders(&self) -> bool {
        matches!(self, Self::Lane(spec, _) if spec.takes_orders())
    }

    /// A lane has none before it is started.
    pub fn endpoint(&self) -> Option<&Endpoint> {
        match self {
            Self::Server(server) => Some(&server.endpoint),
            Self::Lane(..) => None,
        }
    }

    pub fn plugin(&self) -> Option<&Arc<Plugin>> {
        match self {
            Self::Server(_) => None,
            Self::Lane(spec, _) => Some(&spec.plugin),
        }
    }
}

/// Holds the targets for `work`, and cleans up after it however it ends. Failures are reported.
pub async fn with_targets<T>(
    specs: Vec<TargetSpec>,
    work: impl AsyncFnOnce(&[Target]) -> Result<T>,
) -> Option<T> {
    let targets = events::or_report(claim(specs).await)?;
    // A second signal cuts the clean-up short. Dropping the targets then kills their processes.
    let _clean_up = CleanUp::begin();
    let working = async {
        let outcome = work(&targets).await;
        for target in &targets {
            events::or_report(target.end_shared_state().await);
            target.report_other_deaths().await;
            target.report_noise();
        }
        outcome
    };
    let outcome = events::or_report(interruptible(working).await);
    for error in join_all(targets.iter().map(Target::close))
        .await
        .into_iter()
        .flatten()
    {
        events::error(error);
    }
    outcome
}

async fn claim(specs: Vec<TargetSpec>) -> Result<Vec<Target>> {
    process::stop_orphans().await?;
    // Every command locks in the same order, so that two never wait for each other.
    let mut by_name: Vec<_> = specs.into_iter().enumerate().collect();
    by_name.sort_by(|(_, a), (_, b)| a.name().cmp(b.name()));
    let mut targets = BTreeMap::new();
    for (position, spec) in by_name {
        let kind = match spec {
            TargetSpec::Server(server) => TargetKind::Server(server),
            TargetSpec::Lane(spec, timeout) => {
                TargetKind::Lane(Stack::claim_fitting(&spec, timeout).await?)
            }
        };
        targets.insert(
            position,
            Target {
                kind,
                reported_deaths: Cell::new(0),
                has_negotiated: Cell::new(false),
                started: OnceCell::new(),
                tap: OnceCell::new(),
            },
        );
    }
    Ok(targets.into_values().collect())
}

impl Target {
    pub fn stack(&self) -> Option<&Stack> {
        match &self.kind {
            TargetKind::Server(_) => None,
            TargetKind::Lane(stack) => Some(stack),
        }
    }

    fn server(&self) -> Option<&ServerTarget> {
        match &self.kind {
            TargetKind::Server(server) => Some(server),
            TargetKind::Lane(_) => None,
        }
    }

    fn stdio(&self) -> Option<&StdioServer> {
        match &self.server()?.process {
            ServerProcess::Stdio(stdio) => Some(stdio),
            ServerProcess::Foreign | ServerProcess::Http(_) => None,
        }
    }

    /// The name in files and result rows.
    pub fn name(&self) -> &str {
        match &self.kind {
            TargetKind::Server(server) => &server.name,
            TargetKind::Lane(stack) => stack.spec.plugin.manifest.long_name(),
        }
    }

    /// Only the first call does anything.
    pub async fn start(&self) -> Result<()> {
        let start = async || match &self.kind {
            TargetKind::Server(server) => server.start().await,
            TargetKind::Lane(stack) => stack.start().await,
        };
        self.started.get_or_try_init(start).await.copied()
    }

    /// Over stdio, sessions share a process unless this comes between them.
    pub async fn end_shared_state(&self) -> Result<()> {
        match self.stdio() {
            Some(stdio) => Ok(stdio.bridge.stop().await?),
            None => Ok(()),
        }
    }

    /// Stops a server that we started and that is stuck. The next request starts it again.
    pub async fn stop_stuck_server(&self) -> Result<()> {
        match self.server() {
            Some(server) => server.stop().await,
            None => Ok(()),
        }
    }

    pub async fn endpoint(&self, seat: u32) -> Result<Endpoint> {
        match &self.kind {
            TargetKind::Server(server) => Ok(server.endpoint.clone()),
            TargetKind::Lane(stack) => stack.endpoint(seat).await,
        }
    }

    /// A new record of traffic, with the backend's side and the logs where we have those.
    pub async fn watch(&self) -> Watch {
        match &self.kind {
            TargetKind::Server(server) => server.watch(),
            TargetKind::Lane(stack) => {
                let tap = self.tap.get_or_init(|| stack.start_tap()).await;
                let log_files = stack.log_files();
                Watch::new(move || log_files.clone(), tap.clone())
            }
        }
    }

    /// Whether sessions that run at the same time disturb each other unless each has its own seat.
    pub fn needs_seat_for_each(&self) -> bool {
        self.stack()
            .is_some_and(|stack| stack.provisioned().is_ok_and(|lane| lane.seat_for_each))
    }

    /// Tools that the server behind a lane has, whether or not the gateway lists them.
    pub async fn served_tools(&self) -> Result<Vec<String>> {
        let Some(stack) = self.stack() else {
            return Ok(Vec::new());
        };
        let mut names = stack.route().await?.tools;
        if names.is_empty() {
            names.push("echo".into());
        }
        Ok(names)
    }

    /// A call that the server behind a lane takes, whether or not the gateway lists its tool.
    pub async fn known_call(&self) -> Result<Option<HarmlessCall>> {
        let names = self.served_tools().await?;
        let tools: Vec<_> = names.iter().map(|name| json!({ "name": name })).collect();
        Ok(HarmlessCall::among(&tools))
    }

    /// The methods that a lane's gateway refuses by design.
    pub async fn refused_methods(&self) -> Result<Vec<String>> {
        match self.stack() {
            Some(stack) => Ok(stack.route().await?.refused_methods),
            None => Ok(Vec::new()),
        }
    }

    /// Whether we started the server, and so start it again when it dies.
    pub fn is_supervised(&self) -> bool {
        self.server()
            .is_some_and(|server| !matches!(server.process, ServerProcess::Foreign))
    }

    /// Starts the target and runs `work` on its first seat.
    pub async fn visit<T>(&self, work: impl AsyncFnOnce(Endpoint) -> Result<T>) -> Result<T> {
        let visiting = async {
            self.start().await?;
            events::tested(self.facts());
            let outcome = work(self.endpoint(0).await?).await?;
            // A gateway whose backend has died still answers, with errors that look like findings.
            self.check_services().await?;
            Ok(outcome)
        };
        self.explained(visiting.await).await
    }

    /// The same at a revision: the known one, or else the newest that the server speaks.
    pub async fn visit_at<T>(
        &self,
        known: Option<Revision>,
        work: impl AsyncFnOnce(Endpoint, Revision) -> Result<T>,
    ) -> Result<T> {
        self.visit(async |endpoint| match known {
            Some(revision) => work(endpoint, revision).await,
            None => {
                let (revision, endpoint) = survey::newest_revision(endpoint).await?;
                self.has_negotiated.set(true);
                // A server that has fallen over a request of another era has only refused it.
                self.reported_deaths.set(self.deaths(false).await.len());
                events::tested([(
                    "revision".into(),
                    format!("{revision}, the newest that it speaks"),
                )]);
                work(endpoint, revision).await
            }
        })
        .await
    }

    /// Where a command's checks of this target are gathered for the gate.
    pub fn subject(&self, command: &str, revision: &Revision) -> Subject {
        Subject {
            versions: self.versions(),
            // One run on a lane may use several revisions, so a file at another proves nothing.
            is_revision_negotiated: self.has_negotiated.get() && self.stack().is_none(),
            ..Subject::of_command(command, revision, self.name())
        }
    }

    /// The versions of the parts under test.
    pub fn versions(&self) -> BTreeMap<String, String> {
        self.stack().map(Stack::versions).unwrap_or_default()
    }

    /// The versions, and how the target was reached.
    pub fn facts(&self) -> BTreeMap<String, String> {
        let mut facts = self.versions();
        match &self.kind {
            TargetKind::Server(server) if server.endpoint.features().http => {
                facts.extend([("url".into(), server.endpoint.label().into())])
            }
            // A command line may hold a secret, so it is left out.
            TargetKind::Server(_) => facts.extend([("transport".into(), "stdio".into())]),
            TargetKind::Lane(stack) => {
                facts.extend(stack.setting());
                facts.extend([stack.spec.plugin.fact()]);
                if self.name() != stack.spec.name() {
                    facts.insert(
                        format!("lane {}", stack.spec.name()),
                        format!("as {}", self.name()),
                    );
                }
            }
        }
        facts
    }

    /// Of each service that we have started, by its name.
    pub async fn usage(&self) -> Result<Vec<(String, Usage)>> {
        match &self.kind {
            TargetKind::Server(server) => Ok(Vec::from_iter(
                server.usage().map(|usage| ("server".into(), usage)),
            )),
            TargetKind::Lane(stack) => stack.inspect().usage().await,
        }
    }

    async fn close(&self) -> Vec<Error> {
        match &self.kind {
            TargetKind::Lane(stack) => stack.release().await,
            TargetKind::Server(server) => Vec::from_iter(server.stop().await.err()),
        }
    }
}
