//! What traffic is sent to: a lane, or any URL.

mod args;
mod supervisor;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub use args::TargetArgs;
use futures_util::future::join_all;
use serde_json::json;
pub use supervisor::Death;
use supervisor::Supervisor;
use tokio::sync::OnceCell;
use wire::{Endpoint, HarmlessCall};

use crate::error::{Error, Result};
use crate::events::{self, Row, Verdict};
use crate::interrupt::{CleanUp, interruptible};
use crate::lane::URL_LANE;
use crate::output::progress;
use crate::plugin::Plugin;
use crate::process;
use crate::stack::{Stack, StackSpec, Tap};
use crate::trace::Watch;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// A dying service closes its connections a moment before it is seen to be gone.
const DYING_TIME: Duration = Duration::from_millis(100);

/// A target whose arguments are known to be good. Nothing has been written or started for it.
pub enum TargetSpec {
    Url(Box<UrlTarget>),
    Lane(Arc<StackSpec>, Duration),
}

pub struct UrlTarget {
    endpoint: Endpoint,
    supervisor: Option<Arc<Supervisor>>,
}

/// A target that this command holds.
pub struct Target {
    kind: TargetKind,
    /// How many of the server's deaths a failed check has shown.
    reported_deaths: Cell<usize>,
    tap: OnceCell<Option<Tap>>,
}

enum TargetKind {
    Url(Box<UrlTarget>),
    Lane(Stack),
}

impl TargetSpec {
    /// The name in files and result rows.
    pub fn name(&self) -> &str {
        self.plugin()
            .map_or(URL_LANE, |plugin| plugin.manifest.long_name())
    }

    pub fn plugin(&self) -> Option<&Arc<Plugin>> {
        match self {
            Self::Url(_) => None,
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
            target.report_other_deaths().await;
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
            TargetSpec::Url(target) => TargetKind::Url(target),
            TargetSpec::Lane(spec, timeout) => {
                TargetKind::Lane(Stack::claim_fitting(&spec, timeout).await?)
            }
        };
        targets.insert(
            position,
            Target {
                kind,
                reported_deaths: Cell::new(0),
                tap: OnceCell::new(),
            },
        );
    }
    Ok(targets.into_values().collect())
}

impl Target {
    pub fn stack(&self) -> Option<&Stack> {
        match &self.kind {
            TargetKind::Url(_) => None,
            TargetKind::Lane(stack) => Some(stack),
        }
    }

    fn supervisor(&self) -> Option<&Supervisor> {
        match &self.kind {
            TargetKind::Url(target) => target.supervisor.as_deref(),
            TargetKind::Lane(_) => None,
        }
    }

    /// The name in files and result rows.
    pub fn name(&self) -> &str {
        self.stack()
            .map_or(URL_LANE, |stack| stack.spec.plugin.manifest.long_name())
    }

    pub async fn start(&self) -> Result<()> {
        if let Some(supervisor) = self.supervisor() {
            progress::step("Start the server", supervisor.ensure_running()).await?;
        }
        match self.stack() {
            Some(stack) => stack.start().await,
            None => Ok(()),
        }
    }

    pub async fn endpoint(&self, seat: u32) -> Result<Endpoint> {
        match &self.kind {
            TargetKind::Url(target) => Ok(target.endpoint.clone()),
            TargetKind::Lane(stack) => stack.endpoint(seat).await,
        }
    }

    /// A new record of traffic, with the backend's side and the logs where we have those.
    pub async fn watch(&self) -> Watch {
        match &self.kind {
            TargetKind::Url(target) => {
                let supervisor = target.supervisor.clone();
                let log_files = move || supervisor.iter().flat_map(|own| own.log_files()).collect();
                Watch::new(log_files, None)
            }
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
        self.supervisor().is_some()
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

    /// The versions of the parts under test.
    pub fn versions(&self) -> BTreeMap<String, String> {
        self.stack().map(Stack::versions).unwrap_or_default()
    }

    /// The versions, and how the target was reached.
    pub fn facts(&self) -> BTreeMap<String, String> {
        let mut facts = self.versions();
        match &self.kind {
            TargetKind::Url(target) => {
                facts.extend([("url".into(), target.endpoint.label().into())])
            }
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

    /// Fails if a service of the lane has ended.
    pub async fn check_services(&self) -> Result<()> {
        match self.stack() {
            Some(stack) => stack.check_services().await,
            None => Ok(()),
        }
    }

    /// Names the service that is down, where that is what lies behind an error.
    pub async fn explained<T>(&self, outcome: Result<T>) -> Result<T> {
        let Err(error) = outcome else { return outcome };
        if self.stack().is_none() || error.log.is_some() {
            return Err(error);
        }
        tokio::time::sleep(DYING_TIME).await;
        match self.check_services().await {
            Err(down) => Err(down.within(&error)),
            Ok(()) => Err(error),
        }
    }

    /// The deaths of a server that we started. `after_trouble` allows for one that is under way.
    pub async fn deaths(&self, after_trouble: bool) -> Vec<Death> {
        match self.supervisor() {
            Some(supervisor) => supervisor.deaths(after_trouble).await,
            None => Vec::new(),
        }
    }

    /// Says that failed checks show this many more of the deaths.
    pub fn mark_deaths_reported(&self, count: usize) {
        self.reported_deaths.update(|earlier| earlier + count);
    }

    /// A restart must not hide a death that no check saw.
    async fn report_other_deaths(&self) {
        let deaths = self.deaths(false).await;
        if deaths.len() > self.reported_deaths.get() {
            let notes = deaths.iter().map(|death| death.fault.to_string()).collect();
            let row = Row::new("server", "stays-up", Verdict::Fail, "").on_lane(self.name());
            events::row(Row { notes, ..row });
        }
    }

    async fn close(&self) -> Vec<Error> {
        match (self.stack(), self.supervisor()) {
            (Some(stack), _) => stack.release().await,
            (None, Some(supervisor)) => Vec::from_iter(supervisor.stop().await.err()),
            (None, None) => Vec::new(),
        }
    }
}
