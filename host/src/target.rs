//! What traffic is sent to: a lane, or any URL.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::join_all;
use tempfile::TempDir;
use tokio::sync::Mutex;

use crate::error::{Context, Error, Result, usage};
use crate::events;
use crate::interrupt::{CleanUp, interruptible};
use crate::mcp::Endpoint;
use crate::output::progress;
use crate::plugin::wit::lane::Traffic;
use crate::plugin::{Kind, Plugin};
use crate::process::{PORT_HOLE, Process, ServerCommand};
use crate::stack::{Blueprint, Stack, plan_lanes};
use crate::workspace::Workspace;
use crate::{http, settings};

/// The name of a `--url` target in files and rows.
pub const URL_LANE: &str = "url";
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Target")]
pub struct TargetArgs {
    /// fixture-direct, controlplane, dataplane, or a plugin's lane
    #[arg(long, value_name = "NAME", conflicts_with = "url")]
    pub lane: Vec<String>,
    /// Any MCP endpoint, in place of a lane
    #[arg(long)]
    pub url: Option<String>,
    /// Send this variable's value as the bearer token
    #[arg(long, value_name = "VAR", requires = "url", conflicts_with = "lane")]
    bearer_env: Option<String>,
    /// Send this header with every request
    #[arg(long, value_name = "'K: V'", requires = "url", conflicts_with = "lane")]
    header: Vec<String>,
    /// Start this for --url, and stop it afterwards. {port} in both stands for a free port
    #[arg(long, value_name = "CMD", requires = "url", conflicts_with = "lane")]
    server_command: Option<String>,
    /// Deadline for one request [setting: CF_PROBE_REQUEST_TIMEOUT] [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = settings::duration)]
    pub timeout: Option<Duration>,
}

/// A target whose arguments are known to be good. Nothing has been written or started for it.
pub enum Chosen {
    Url(Box<UrlTarget>),
    Lane(Arc<Blueprint>, Duration),
}

pub enum Target {
    Url(Box<UrlTarget>),
    Lane(Stack),
}

pub struct UrlTarget {
    endpoint: Endpoint,
    command: Option<Mutex<ServerCommand>>,
    server: OnceLock<(Process, TempDir)>,
}

impl TargetArgs {
    pub fn timeout(&self, workspace: &Workspace) -> Result<Duration> {
        let setting = workspace.settings.parse("CF_PROBE_REQUEST_TIMEOUT", settings::duration)?;
        Ok(self.timeout.or(setting).unwrap_or(DEFAULT_TIMEOUT))
    }

    /// For commands that take a single target.
    pub async fn one(&self, workspace: &Arc<Workspace>, traffic: Traffic) -> Result<Chosen> {
        if self.lane.len() > 1 {
            return Err(usage!("this command takes one --lane"));
        }
        Ok(self.several(workspace, traffic).await?.remove(0))
    }

    /// The URL, or the named lanes, or else the usual lane.
    pub async fn several(
        &self,
        workspace: &Arc<Workspace>,
        traffic: Traffic,
    ) -> Result<Vec<Chosen>> {
        if let Some(chosen) = self.url_target(workspace)? {
            return Ok(vec![chosen]);
        }
        let lanes = if self.lane.is_empty() {
            vec![workspace.lane(None)?]
        } else {
            self.named_lanes(workspace)?
        };
        self.lane_targets(workspace, &lanes, traffic).await
    }

    /// Each once, in the order given.
    pub fn named_lanes(&self, workspace: &Workspace) -> Result<Vec<Arc<Plugin>>> {
        let mut lanes: Vec<Arc<Plugin>> = Vec::new();
        for name in &self.lane {
            let lane = workspace.plugins.find(Kind::Lane, name)?;
            lanes
                .extend((!lanes.iter().any(|earlier| Arc::ptr_eq(earlier, &lane))).then_some(lane));
        }
        Ok(lanes)
    }

    pub async fn lane_targets(
        &self,
        workspace: &Arc<Workspace>,
        lanes: &[Arc<Plugin>],
        traffic: Traffic,
    ) -> Result<Vec<Chosen>> {
        let timeout = self.timeout(workspace)?;
        Ok(plan_lanes(workspace, lanes, traffic)
            .await?
            .into_iter()
            .map(|blueprint| Chosen::Lane(blueprint, timeout))
            .collect())
    }

    pub fn url_target(&self, workspace: &Workspace) -> Result<Option<Chosen>> {
        let Some(url) = &self.url else { return Ok(None) };
        if url.contains(PORT_HOLE) && self.server_command.is_none() {
            return Err(usage!("{PORT_HOLE} in the URL needs --server-command"));
        }
        let command =
            self.server_command.as_ref().map(|line| ServerCommand::new(line, url)).transpose()?;
        let url = command
            .as_ref()
            .map_or_else(|| http::parse_url(url), |command| Ok(command.url.clone()))?;
        let mut endpoint = Endpoint::new(url, self.timeout(workspace)?)?;
        for header in &self.header {
            let (name, value) =
                header.split_once(':').ok_or_else(|| usage!("--header takes `Name: value`"))?;
            endpoint.add_header(name.trim(), value.trim())?;
        }
        if let Some(variable) = &self.bearer_env {
            if endpoint.headers.contains_key(http::header::AUTHORIZATION) {
                return Err(usage!("--bearer-env and --header both set Authorization"));
            }
            endpoint.add_bearer(workspace.secret_variable(variable)?)?;
        }
        let target =
            UrlTarget { endpoint, command: command.map(Mutex::new), server: OnceLock::new() };
        Ok(Some(Chosen::Url(Box::new(target))))
    }
}

impl Chosen {
    /// The name in files and result rows.
    pub fn name(&self) -> &str {
        self.plugin().map_or(URL_LANE, |plugin| plugin.manifest.long_name())
    }

    pub fn plugin(&self) -> Option<&Arc<Plugin>> {
        match self {
            Self::Url(_) => None,
            Self::Lane(blueprint, _) => Some(&blueprint.plugin),
        }
    }
}

/// Holds the targets for `work`, and cleans up after it however it ends. Failures are reported.
pub async fn with_targets<T>(
    chosen: Vec<Chosen>,
    work: impl AsyncFnOnce(&[Target]) -> Result<T>,
) -> Option<T> {
    let targets = events::or_report(claim(chosen).await)?;
    // A second signal cuts the clean-up short. Dropping the targets then kills their processes.
    let _clean_up = CleanUp::begin();
    let outcome = events::or_report(interruptible(work(&targets)).await);
    for error in join_all(targets.iter().map(Target::close)).await.into_iter().flatten() {
        events::error(error);
    }
    outcome
}

async fn claim(chosen: Vec<Chosen>) -> Result<Vec<Target>> {
    crate::process::stop_orphans().await?;
    // Every command locks in the same order, so that two never wait for each other.
    let mut by_name: Vec<_> = chosen.into_iter().enumerate().collect();
    by_name.sort_by(|(_, a), (_, b)| a.name().cmp(b.name()));
    let mut targets = BTreeMap::new();
    for (position, chosen) in by_name {
        let target = match chosen {
            Chosen::Url(target) => Target::Url(target),
            Chosen::Lane(blueprint, timeout) => {
                Target::Lane(Stack::claim_fitting(&blueprint, timeout).await?)
            }
        };
        targets.insert(position, target);
    }
    Ok(targets.into_values().collect())
}

impl Target {
    pub fn stack(&self) -> Option<&Stack> {
        match self {
            Self::Url(_) => None,
            Self::Lane(stack) => Some(stack),
        }
    }

    /// The name in files and result rows.
    pub fn name(&self) -> &str {
        self.stack().map_or(URL_LANE, |stack| stack.blueprint.plugin.manifest.long_name())
    }

    pub async fn start(&self) -> Result<()> {
        match self {
            Self::Url(target) => target.start().await,
            Self::Lane(stack) => stack.start().await,
        }
    }

    pub async fn endpoint(&self, seat: u32) -> Result<Endpoint> {
        match self {
            Self::Url(target) => Ok(target.endpoint.clone()),
            Self::Lane(stack) => stack.endpoint(seat).await,
        }
    }

    /// Whether sessions that run at the same time disturb each other unless each has its own seat.
    pub fn needs_seat_for_each(&self) -> bool {
        self.stack().is_some_and(|stack| stack.provisioned().is_ok_and(|lane| lane.seat_for_each))
    }

    /// Starts the target and runs `work` on its first seat.
    pub async fn visit<T>(&self, work: impl AsyncFnOnce(Endpoint) -> Result<T>) -> Result<T> {
        let visiting = async {
            self.start().await?;
            events::tested(self.facts());
            work(self.endpoint(0).await?).await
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
        match self {
            Self::Url(target) => facts.extend([("url".into(), target.endpoint.label().into())]),
            Self::Lane(stack) => {
                facts.extend(stack.setting().into_iter().chain([stack.blueprint.plugin.fact()]))
            }
        }
        facts
    }

    /// Fails if a process behind the target has ended.
    pub async fn check_services(&self) -> Result<()> {
        match self {
            Self::Lane(stack) => stack.check_services().await,
            Self::Url(target) => match target.server.get() {
                Some((server, _)) if !server.group.is_running() => {
                    Err(server.failure(format!("exited early ({})", server.exited().await)))
                }
                _ => Ok(()),
            },
        }
    }

    /// Names the process that is down, where that is what lies behind an error.
    pub async fn explained<T>(&self, outcome: Result<T>) -> Result<T> {
        let Err(error) = outcome else { return outcome };
        // A dying process closes its connections a moment before it is seen to be gone.
        tokio::time::sleep(Duration::from_millis(if self.stack().is_some() { 100 } else { 10 }))
            .await;
        match self.check_services().await {
            Err(down) if error.log.is_none() => Err(down.within(&error)),
            _ => Err(error),
        }
    }

    async fn close(&self) -> Vec<Error> {
        match self {
            Self::Lane(stack) => stack.release().await,
            Self::Url(target) => match target.server.get() {
                Some((server, _)) => server.group.stop().await.err().into_iter().collect(),
                None => Vec::new(),
            },
        }
    }
}

impl UrlTarget {
    async fn start(&self) -> Result<()> {
        let Some(command) = &self.command else { return Ok(()) };
        let starting = async {
            let (mut command, folder) =
                (command.lock().await, TempDir::new().context("cannot make a temporary folder")?);
            let process = command.spawn("the server", &folder.path().join("server.log")).await?;
            command.ready(&self.server.get_or_init(|| (process, folder)).0).await
        };
        progress::step("Start the server", starting).await
    }
}
