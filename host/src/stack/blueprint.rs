//! A lane's plan under the current settings. Making one writes nothing and starts nothing.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use url::Url;

use super::admin::Admin;
use super::fixture::{self, FixtureSource};
use super::journal::Journal;
use super::site::Site;
use super::vault::Vault;
use super::{plan, processes};
use crate::error::{Result, usage};
use crate::plugin::wit::lane::Context;
use crate::plugin::wit::plans::{Plan, Service};
use crate::plugin::{Lane, Plugin};
use crate::workspace::{Runtime, Workspace};
use crate::{files, http, tools};

pub struct Blueprint {
    pub workspace: Arc<Workspace>,
    pub plugin: Arc<Plugin>,
    pub plan: Plan,
    pub(super) fixture: FixtureSource,
    pub(super) attached_to: Option<Url>,
    pub(super) needs_fixture: bool,
}

impl Blueprint {
    pub async fn new(
        workspace: &Arc<Workspace>,
        plugin: Arc<Plugin>,
        needs_fixture: bool,
    ) -> Result<Self> {
        let settings = &workspace.settings;
        let attached_to = (workspace.runtime == Runtime::Attach).then(|| {
            let default =
                format!("http://127.0.0.1:{}", settings.get("NGINX_PORT").unwrap_or("8080"));
            http::parse_url(settings.get("MCP_CLI_BASE_URL").unwrap_or(&default))
                .map_err(|error| error.within("MCP_CLI_BASE_URL"))
        });
        let mut blueprint = Self {
            workspace: workspace.clone(),
            plugin,
            plan: Plan { services: Vec::new(), secrets: Vec::new() },
            fixture: FixtureSource::from_settings(settings)?,
            attached_to: attached_to.transpose()?,
            needs_fixture,
        };
        if blueprint.attached_to.is_none()
            && settings.get("MCP_CLI_BASE_URL").is_some()
            && workspace.runtime == Runtime::Auto
        {
            crate::output::progress::note(
                "MCP_CLI_BASE_URL applies to `--runtime attach` only; this stack gets ports of its own",
            );
        }
        let nowhere =
            Arc::new(Site { vault: blueprint.vault()?.into(), read_only: true, ..Site::default() });
        blueprint.plan = blueprint.lane(&nowhere).plan().await?;
        plan::check(&blueprint.plan).map_err(|broken| {
            blueprint.plugin.stopped(format!("has a plan that is refused: {broken}"))
        })?;
        Ok(blueprint)
    }

    pub fn name(&self) -> &str {
        &self.plugin.manifest.name
    }

    pub(super) fn lane(&self, site: &Arc<Site>) -> Lane<'_, Admin> {
        let context = Context {
            settings: self.plugin.settings.clone(),
            secrets: site.vault().names(),
            needs_fixture: self.needs_fixture,
            attached: self.attached_to.is_some(),
        };
        Lane { plugin: &self.plugin, context, admin: Admin(site.clone()) }
    }

    /// The services that this machine runs, the fixture first.
    pub(super) fn services(&self) -> Result<Vec<Service>> {
        let planned = self.plan.services.iter().filter(|_| self.attached_to.is_none());
        Ok([fixture::service()?].into_iter().chain(planned.cloned()).collect())
    }

    /// Fails if a program that cannot be installed is missing.
    pub(super) async fn require_programs(&self) -> Result<()> {
        for (_, executable) in processes::supplied_programs(&self.services()?) {
            tools::executable(executable, &self.workspace.settings.root).await?;
        }
        Ok(())
    }

    /// The lane's folder. What was created in someone else's stack is noted by that stack's URL.
    pub(super) fn folder(&self) -> PathBuf {
        let place = self
            .attached_to
            .as_ref()
            .map(|url| format!("@{}", files::short_digest(http::label(url))));
        self.workspace.settings.state_dir().join(format!(
            "stacks/{}{}",
            self.name(),
            place.unwrap_or_default()
        ))
    }

    /// For a run that finds the lane's folder taken by a stack with other settings.
    pub(super) fn second_folder(&self) -> PathBuf {
        self.folder().with_extension("second")
    }

    fn vault(&self) -> Result<Vault> {
        let (settings, mut vault) = (&self.workspace.settings, Vault::default());
        for (name, value) in settings.pick(&self.plugin.manifest.secrets) {
            vault.insert(&name, &value);
        }
        vault.load(&settings.state_dir(), &self.plan.secrets)?;
        Ok(vault)
    }

    /// The stack in `folder`, as its journal has it.
    pub(super) fn site(&self, folder: PathBuf, timeout: Duration) -> Result<Site> {
        let (journal, mut vault) = (Journal::load(&folder)?, self.vault()?);
        for (name, value) in &journal.live.secrets {
            vault.insert(name, value);
        }
        let is_remote = self.attached_to.as_ref().is_some_and(|url| !http::is_loopback(url));
        let remote_fixture = match &self.fixture {
            FixtureSource::Url(url) if is_remote => Some(url.clone()),
            _ if is_remote && self.needs_fixture && !self.plan.services.is_empty() => {
                let error = usage!(
                    "a stack on another machine cannot reach the fixture on this one's loopback"
                );
                return Err(error.hint("run a fixture where it can, and set CF_FIXTURE_URL"));
            }
            _ => None,
        };
        let attached_to = self.attached_to.clone();
        Ok(Site {
            folder,
            attached_to,
            remote_fixture,
            timeout,
            read_only: false,
            journal: journal.into(),
            vault: vault.into(),
        })
    }

    /// A digest of all that would make the running services differ.
    pub(super) fn fingerprint(&self, site: &Site) -> String {
        let secrets: Vec<_> = self
            .plan
            .secrets
            .iter()
            .map(|secret| site.vault().get(&secret.name).ok().map(String::from))
            .collect();
        let programs = processes::supplied_programs(&self.plan.services).map(|(_, executable)| {
            let file = tools::locate(executable, &self.workspace.settings.root)?.metadata().ok()?;
            Some((file.len(), file.modified().ok()))
        });
        let (version, programs) = (env!("CARGO_PKG_VERSION"), programs.collect::<Vec<_>>());
        files::sha256(format!(
            "{:?}",
            (version, self.plugin.digest(), &self.plan, &self.fixture, secrets, programs)
        ))
    }
}
