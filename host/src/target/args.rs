//! The options that name a target.

use std::sync::Arc;
use std::time::Duration;

use wire::{Credential, Endpoint, http};

use super::supervisor::Supervisor;
use super::{DEFAULT_TIMEOUT, TargetSpec, UrlTarget};
use crate::error::{Result, usage};
use crate::lane::Traffic;
use crate::plugin::{Kind, Plugin};
use crate::process::{PORT_HOLE, ServerCommand};
use crate::settings;
use crate::stack::{plan_lanes, refuse_unstartable_default};
use crate::workspace::Workspace;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Target")]
pub struct TargetArgs {
    /// fixture-direct, controlplane, dataplane, or a plugin's lane
    #[arg(long, short, value_name = "NAME", conflicts_with = "url")]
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
    /// Deadline for one request [setting: CF_PROBE_REQUEST_TIMEOUT] [default: 30s; 60s for load]
    #[arg(long, value_name = "DURATION", value_parser = settings::duration)]
    pub timeout: Option<Duration>,
}

impl TargetArgs {
    pub fn timeout(&self, workspace: &Workspace) -> Result<Duration> {
        let setting = workspace
            .settings
            .parse("CF_PROBE_REQUEST_TIMEOUT", settings::duration)?;
        Ok(self.timeout.or(setting).unwrap_or(DEFAULT_TIMEOUT))
    }

    /// For commands that take a single target.
    pub async fn one(&self, workspace: &Arc<Workspace>, traffic: Traffic) -> Result<TargetSpec> {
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
    ) -> Result<Vec<TargetSpec>> {
        if let Some(spec) = self.url_target(workspace)? {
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

    pub fn url_target(&self, workspace: &Workspace) -> Result<Option<TargetSpec>> {
        let Some(url) = &self.url else {
            return Ok(None);
        };
        let (mut url, supervisor) = match &self.server_command {
            Some(line) => {
                let command = ServerCommand::new(line, url)?;
                (command.url.clone(), Some(Supervisor::new(command)))
            }
            None if url.contains(PORT_HOLE) => {
                return Err(usage!("{PORT_HOLE} in the URL needs --server-command"));
            }
            None => (http::parse_url(url)?, None),
        };
        let mut credential = self.credential(workspace)?;
        credential.take_query(&mut url);
        let mut endpoint =
            Endpoint::new(url, self.timeout(workspace)?)?.with_credential(credential);
        if let Some(supervisor) = &supervisor {
            endpoint = endpoint.layered(|inner| supervisor.wrap(inner));
        }
        Ok(Some(TargetSpec::Url(Box::new(UrlTarget {
            endpoint,
            supervisor,
        }))))
    }

    fn credential(&self, workspace: &Workspace) -> Result<Credential> {
        let mut credential = Credential::default();
        for header in &self.header {
            let Some((name, value)) = header.split_once(':') else {
                return Err(usage!("--header takes `Name: value`"));
            };
            credential.add_header(name.trim(), value.trim())?;
        }
        if let Some(variable) = &self.bearer_env {
            if credential.has_authorization() {
                return Err(usage!("--bearer-env and --header both set Authorization"));
            }
            credential.add_bearer(workspace.secret_variable(variable, "--bearer-env")?)?;
        }
        Ok(credential)
    }
}
