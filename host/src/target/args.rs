//! The options that name a target.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::server::{ServerTarget, StoredLogin};
use super::{DEFAULT_TIMEOUT, TargetSpec};
use crate::error::{Result, usage};
use crate::lane::{STDIO_LANE, Traffic, URL_LANE};
use crate::plugin::{Kind, PROJECT_FILE, Plugin};
use crate::servers::{ClientFile, HttpServer, Program, Server, Transport};
use crate::settings;
use crate::stack::{plan_lanes, refuse_unstartable_default};
use crate::workspace::Workspace;

/// The options that name a server, for those that go only with a lane.
pub const SERVER_OPTIONS: [&str; 4] = ["url", "stdio", "target", "client_config"];
/// Those that any command with a target takes, as users spell them.
pub const TARGET_OPTIONS: [&str; 15] = [
    "bearer-env",
    "client-config",
    "header",
    "lane",
    "locked",
    "overlay",
    "plugin",
    "runtime",
    "server",
    "server-command",
    "standalone",
    "stdio",
    "target",
    "timeout",
    "url",
];
const NOT_A_URL: [&str; 4] = ["lane", "stdio", "target", "client_config"];

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Target")]
pub struct TargetArgs {
    /// A gateway with the fixture behind it: controlplane, dataplane, one of your own, or
    /// fixture-direct for no gateway
    #[arg(long, short, value_name = "NAME", group = "which_target")]
    pub lane: Vec<String>,
    /// Any MCP endpoint, in place of a lane
    #[arg(long, group = "which_target")]
    url: Option<String>,
    /// Start this, and speak to it on its standard input and output
    #[arg(long, value_name = "CMD", group = "which_target")]
    stdio: Option<String>,
    /// A server from cf-integration.yml [default: its only one]
    #[arg(long, value_name = "NAME", group = "which_target")]
    target: Option<String>,
    /// A server from the file of Claude, Cursor, VS Code or the Inspector
    #[arg(long, value_name = "FILE", group = "which_target")]
    client_config: Option<PathBuf>,
    /// Which server of that file [default: its only one]
    #[arg(long, value_name = "NAME", requires = "client_config", conflicts_with_all = ["lane", "url", "stdio", "target"])]
    server: Option<String>,
    /// Send this variable's value as the bearer token
    #[arg(long, value_name = "VAR", requires = "url", conflicts_with_all = NOT_A_URL)]
    bearer_env: Option<String>,
    /// Send this header with every request
    #[arg(long, value_name = "'K: V'", requires = "url", conflicts_with_all = NOT_A_URL)]
    header: Vec<String>,
    /// Start this for --url, and stop it afterwards. {port} in both stands for a free port
    #[arg(long, value_name = "CMD", requires = "url", conflicts_with_all = NOT_A_URL)]
    server_command: Option<String>,
    /// Deadline for one request [setting: CF_PROBE_REQUEST_TIMEOUT] [default: 30s; 60s for load]
    #[arg(long, value_name = "DURATION", value_parser = settings::duration)]
    pub timeout: Option<Duration>,
    /// Where neither the user nor the project file gives one.
    #[arg(skip = DEFAULT_TIMEOUT)]
    pub usual_timeout: Duration,
}

impl TargetArgs {
    pub fn timeout(&self, workspace: &Workspace) -> Result<Duration> {
        Ok(self
            .chosen_timeout(workspace)?
            .unwrap_or(self.usual_timeout))
    }

    fn chosen_timeout(&self, workspace: &Workspace) -> Result<Option<Duration>> {
        let setting = workspace
            .settings
            .parse("CF_PROBE_REQUEST_TIMEOUT", settings::duration)?;
        Ok(self.timeout.or(setting))
    }

    /// For commands that take a single target.
    pub async fn one(&self, workspace: &Arc<Workspace>, traffic: Traffic) -> Result<TargetSpec> {
        if self.lane.len() > 1 {
            return Err(usage!("this command takes one --lane"));
        }
        Ok(self.several(workspace, traffic).await?.remove(0))
    }

    /// The server, or the named lanes, or else the usual lane.
    pub async fn several(
        &self,
        workspace: &Arc<Workspace>,
        traffic: Traffic,
    ) -> Result<Vec<TargetSpec>> {
        if let Some(spec) = self.server_target(workspace, StoredLogin::Used)? {
            return Ok(vec![spec]);
        }
        let lanes = if self.lane.is_empty() {
            vec![workspace.lane(None)?]
        } else {
            self.named_lanes(workspace)?
        };
        let is_default = self.lane.is_empty() && workspace.chosen_lane(None)?.is_none();
        self.lane_targets(workspace, &lanes, traffic, is_default)
            .await
    }

    /// Each once, in the order given.
    pub fn named_lanes(&self, workspace: &Workspace) -> Result<Vec<Arc<Plugin>>> {
        let mut lanes: Vec<Arc<Plugin>> = Vec::new();
        for name in &self.lane {
            let lane = workspace.plugins.find(Kind::Lane, name)?;
            if !lanes.iter().any(|earlier| Arc::ptr_eq(earlier, &lane)) {
                lanes.push(lane);
            }
        }
        Ok(lanes)
    }

    /// `is_default` says that the user has named none of the lanes.
    pub async fn lane_targets(
        &self,
        workspace: &Arc<Workspace>,
        lanes: &[Arc<Plugin>],
        traffic: Traffic,
        is_default: bool,
    ) -> Result<Vec<TargetSpec>> {
        let timeout = self.timeout(workspace)?;
        let planned = plan_lanes(workspace, lanes, traffic).await?;
        if is_default {
            refuse_unstartable_default(&planned)?;
        }
        Ok(planned
            .into_iter()
            .map(|lane| TargetSpec::Lane(lane, timeout))
            .collect())
    }

    /// Gives nothing where the target is a lane.
    pub fn server_target(
        &self,
        workspace: &Workspace,
        login: StoredLogin,
    ) -> Result<Option<TargetSpec>> {
        let Some(server) = self.server(workspace)? else {
            return Ok(None);
        };
        let timeout = self
            .chosen_timeout(workspace)?
            .or(server.timeout)
            .unwrap_or(self.usual_timeout);
        let target = ServerTarget::new(server, timeout, workspace, login)?;
        Ok(Some(TargetSpec::Server(Box::new(target))))
    }

    pub fn server(&self, workspace: &Workspace) -> Result<Option<Server>> {
        if let Some(url) = &self.url {
            return Ok(Some(Server::new(
                URL_LANE,
                Transport::Http(self.at_url(url)?),
            )));
        }
        if let Some(line) = &self.stdio {
            return Ok(Some(Server::new(
                STDIO_LANE,
                Transport::Stdio(Program::of_line(line)),
            )));
        }
        if let Some(path) = &self.client_config {
            return ClientFile::read(path)?
                .server(self.server.as_deref(), &workspace.settings)
                .map(Some);
        }
        self.in_project(workspace)
    }

    fn at_url(&self, url: &str) -> Result<HttpServer> {
        let mut headers = Vec::new();
        for header in &self.header {
            let Some((name, value)) = header.split_once(':') else {
                return Err(usage!("--header takes `Name: value`"));
            };
            headers.push((name.into(), value.into()));
        }
        Ok(HttpServer {
            url: url.into(),
            headers,
            bearer_env: self.bearer_env.clone(),
            program: self.server_command.as_deref().map(Program::of_line),
        })
    }

    /// A lane that a flag or a setting names comes before the project's default.
    fn in_project(&self, workspace: &Workspace) -> Result<Option<Server>> {
        let targets = &workspace.plugins.project.targets;
        let names: Vec<_> = targets.keys().map(String::as_str).collect();
        let lanes: Vec<_> = workspace
            .plugins
            .project
            .lanes
            .keys()
            .map(String::as_str)
            .collect();
        let name = match (&self.target, &names[..], &lanes[..]) {
            (Some(name), ..) => name.as_str(),
            (None, [], []) => return Ok(None),
            _ if !self.lane.is_empty() || workspace.chosen_lane(None)?.is_some() => {
                return Ok(None);
            }
            (None, [only], []) => only,
            (None, _, []) => {
                let error = usage!("{PROJECT_FILE} has several targets: {}", names.join(", "));
                return Err(error.hint("choose one with --target NAME"));
            }
            (None, ..) => {
                let error = usage!(
                    "{PROJECT_FILE} has several lanes or targets: {}",
                    [lanes, names].concat().join(", ")
                );
                return Err(error.hint("choose one with --lane NAME or --target NAME"));
            }
        };
        let Some(entry) = targets.get(name) else {
            return Err(usage!("{PROJECT_FILE} has no target called `{name}`").suggest(name, names));
        };
        let place = format!(
            "{PROJECT_FILE}:{}: the target `{name}`",
            entry.referenced.line()
        );
        let server = entry.value.server(name, &workspace.settings);
        server.map(Some).map_err(|error| error.within(place))
    }
}
