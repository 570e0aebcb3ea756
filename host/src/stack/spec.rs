//! A lane's plan under the current settings. Making one writes nothing and starts nothing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use url::Url;

use super::admin::Admin;
use super::deployment::Deployment;
use super::fixture::{self, FixtureSource};
use super::journal::Journal;
use super::vault::Vault;
use super::{plan, processes};
use crate::error::{Result, usage};
use crate::lane::DIRECT_LANE;
use crate::lane::{Address, Piece, Plan, Program, PythonPackage, Service};
use crate::lane::{Runtime, Traffic};
use crate::plugin::{Lane, Plugin};
use crate::settings::Settings;
use crate::tools::python_project::{self, Project};
use crate::workspace::Workspace;
use crate::{files, project_files, tools};
use wire::http;

#[derive(Clone)]
pub struct StackSpec {
    pub workspace: Arc<Workspace>,
    pub plugin: Arc<Plugin>,
    pub runtime: Runtime,
    pub plan: Plan,
    pub(super) traffic: Traffic,
    pub(super) fixture: FixtureSource,
    pub(super) overlays: Vec<PathBuf>,
    /// The services of every lane in the run.
    pub(super) neighbours: Vec<String>,
    pub(super) fixed_ports: BTreeMap<Address, u16>,
    attached_to: Option<Url>,
    pub(super) standing_in_for: Option<String>,
}

impl StackSpec {
    pub async fn new(
        workspace: &Arc<Workspace>,
        plugin: Arc<Plugin>,
        runtime: Runtime,
        traffic: Traffic,
    ) -> Result<Self> {
        let settings = &workspace.settings;
        let attached_to = match runtime {
            Runtime::Attach => Some(attached_url(settings)?),
            Runtime::Process | Runtime::Docker => None,
        };
        let mut spec = Self {
            workspace: workspace.clone(),
            plugin,
            runtime,
            plan: Plan::default(),
            traffic,
            fixture: FixtureSource::from_settings(settings, runtime)?,
            overlays: Vec::new(),
            neighbours: Vec::new(),
            fixed_ports: BTreeMap::new(),
            attached_to,
            standing_in_for: None,
        };
        spec.make_plan(BTreeMap::new()).await?;
        Ok(spec)
    }

    /// The same with the plan for services that print this help.
    pub(super) async fn with_help(&self, help: BTreeMap<String, String>) -> Result<Self> {
        let mut spec = self.clone();
        if !help.is_empty() {
            spec.make_plan(help).await?;
        }
        Ok(spec)
    }

    async fn make_plan(&mut self, help: BTreeMap<String, String>) -> Result<()> {
        let nowhere = Arc::new(Deployment {
            vault: self.vault()?.into(),
            read_only: true,
            ..Deployment::default()
        });
        nowhere.journal().live.help = help;
        self.plan = self.lane(&nowhere, self.traffic).plan().await?;
        plan::check(&self.plan, self.runtime).map_err(|broken| {
            self.plugin
                .stopped(format!("has a plan that is refused: {broken}"))
        })?;
        self.plugin.authorize(&self.plan, self.runtime)
    }

    /// For stopping the stack of a lane whose own plugin cannot be used.
    pub async fn stand_in(workspace: &Arc<Workspace>, lane: &str) -> Result<Self> {
        let bare = Self::new(
            workspace,
            workspace.plugins.bundled(DIRECT_LANE)?,
            Runtime::Process,
            Traffic::Any,
        )
        .await?;
        Ok(Self {
            standing_in_for: Some(lane.into()),
            ..bare
        })
    }

    /// Where its generated secrets are. Another party's lane does not get those of the bundled
    /// ones.
    pub(super) fn secrets_dir(&self) -> PathBuf {
        let state_dir = self.workspace.settings.state_dir();
        if self.plugin.has_bundled_name {
            state_dir
        } else {
            state_dir.join("plugins").join(self.name())
        }
    }

    pub fn name(&self) -> &str {
        self.standing_in_for
            .as_ref()
            .unwrap_or(&self.plugin.manifest.name)
    }

    pub(super) fn lane(&self, deployment: &Arc<Deployment>, traffic: Traffic) -> Lane<'_, Admin> {
        let secrets = deployment.vault().names();
        Lane {
            plugin: &self.plugin,
            secrets,
            runtime: self.runtime,
            traffic,
            help: deployment.journal().live.help.clone().into_iter().collect(),
            host: Admin(deployment.clone()),
        }
    }

    /// The services that run as processes, and those that run in containers.
    pub(super) fn services(&self) -> Result<(Vec<Service>, Vec<Service>)> {
        let fixture = self.fixture.services()?;
        let planned = self.plan.services.clone();
        Ok(match self.runtime {
            Runtime::Process => ([fixture, planned].concat(), Vec::new()),
            Runtime::Attach => (fixture, Vec::new()),
            Runtime::Docker if fixture::RUNS_IN_CONTAINERS => {
                (Vec::new(), [fixture, planned].concat())
            }
            Runtime::Docker => (fixture, planned),
        })
    }

    /// Whether a service has no program, and none can be installed for it.
    pub(super) fn lacks_program(&self) -> bool {
        let is_absent =
            |(_, executable)| tools::locate(executable, &self.workspace.settings.root).is_none();
        self.plan
            .services
            .iter()
            .any(|service| service.program.is_none())
            || processes::supplied_programs(&self.plan.services).any(is_absent)
    }

    fn python_packages(&self) -> impl Iterator<Item = &PythonPackage> {
        self.local_services()
            .iter()
            .filter_map(|service| match &service.program {
                Some(Program::Python(package)) => Some(package),
                _ => None,
            })
    }

    /// The lane's services that run as processes.
    fn local_services(&self) -> &[Service] {
        match self.runtime {
            Runtime::Process => &self.plan.services,
            Runtime::Docker | Runtime::Attach => &[],
        }
    }

    /// In a package's own checkout, a pass of its pinned release would be taken for the checkout's.
    pub(super) fn refuse_unasked_release(&self) -> Result<()> {
        let settings = &self.workspace.settings;
        let mut names = self.plugin.manifest.process_settings.iter();
        let unset = names.find(|name| name.ends_with("_PACKAGE") && settings.get(name).is_none());
        let Some((setting, here)) = unset.zip(Project::in_folder(&settings.root)) else {
            return Ok(());
        };
        let Some(PythonPackage { name, source, .. }) = self
            .python_packages()
            .find(|package| package.name == here.name)
        else {
            return Ok(());
        };
        let error =
            usage!("this folder is a checkout of {name}, but its release {source} would be tested");
        Err(error.hint(format!(
            "set {setting}=. to test the checkout, or {setting}={source}"
        )))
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

    /// The Compose project of the stack in `folder`. The digest keeps it apart from all others.
    pub(super) fn project(&self, folder: &std::path::Path) -> String {
        let chosen = self
            .plan
            .project
            .as_deref()
            .or(self.workspace.settings.get("CF_INTEGRATION_PROJECT"));
        let start = chosen
            .unwrap_or("cf")
            .to_lowercase()
            .replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        format!(
            "{}-{}-{:.8}",
            start.trim_start_matches('-'),
            self.name(),
            files::sha256(folder.as_os_str().as_encoded_bytes())
        )
    }

    fn vault(&self) -> Result<Vault> {
        let settings = &self.workspace.settings;
        let mut vault = Vault::default();
        for (name, value) in settings.pick(&self.plugin.manifest.secrets) {
            vault.insert(&name, &value);
        }
        vault.load(&self.secrets_dir(), &self.plan.secrets)?;
        Ok(vault)
    }

    /// The stack in `folder`, as its journal has it.
    pub(super) fn deployment(&self, folder: PathBuf, timeout: Duration) -> Result<Deployment> {
        let journal = Journal::load(&folder)?;
        let mut vault = self.vault()?;
        for (name, value) in &journal.live.secrets {
            vault.insert(name, value);
        }
        let is_remote = self
            .attached_to
            .as_ref()
            .is_some_and(|url| !http::is_loopback(url));
        let remote_fixture = match &self.fixture {
            FixtureSource::Url(url) if is_remote => Some(url.clone()),
            _ if is_remote
                && self.traffic == Traffic::Fixture
                && !self.plan.services.is_empty() =>
            {
                let error = usage!(
                    "a stack on another machine cannot reach the fixture on this one's loopback"
                );
                return Err(error.hint("run a fixture where it can, and set CF_FIXTURE_URL"));
            }
            _ => None,
        };
        let attached_to = self.attached_to.clone();
        Ok(Deployment {
            folder,
            attached_to,
            remote_fixture,
            timeout,
            read_only: false,
            journal: journal.into(),
            vault: vault.into(),
            clients: Default::default(),
        })
    }

    /// A digest of all that would make the running services differ.
    pub(super) fn fingerprint(&self, deployment: &Deployment) -> String {
        let root = &self.workspace.settings.root;
        let mut parts = vec![
            env!("CARGO_PKG_VERSION").to_owned(),
            self.plugin.digest().into(),
            self.runtime.name().into(),
            format!("{:?}", self.plan.services),
            format!("{:?}", self.fixture),
        ];
        for secret in &self.plan.secrets {
            parts.push(
                deployment
                    .vault()
                    .get(&secret.name)
                    .unwrap_or_default()
                    .into(),
            );
        }
        for (_, executable) in processes::supplied_programs(self.local_services()) {
            parts.extend(tools::locate(executable, root).map(|path| files::stamp(&path)));
        }
        for package in self.python_packages() {
            parts.push(python_project::edits_digest(&root.join(&package.source)));
        }
        for service in self.local_services() {
            if service.starts_in_project {
                parts.push(project_files::source_digest(root));
                parts.extend(named_scripts(service, root));
            }
        }
        files::sha256(parts.join("\0"))
    }

    /// A digest of the overlays, if there are any.
    pub(super) fn overlays_digest(&self) -> Option<String> {
        if self.overlays.is_empty() {
            return None;
        }
        let contents: Vec<_> = self
            .overlays
            .iter()
            .map(|path| std::fs::read(path).ok())
            .collect();
        Some(files::sha256(format!("{contents:?}")))
    }
}

/// A stamp of each file that is an argument. It may be one that git ignores, such as a build's.
fn named_scripts(service: &Service, root: &Path) -> Vec<String> {
    let mut stamps = Vec::new();
    for argument in &service.args {
        if let [Piece::Text(word)] = &argument[..]
            && root.join(word).is_file()
        {
            stamps.push(files::stamp(&root.join(word)));
        }
    }
    stamps
}

fn attached_url(settings: &Settings) -> Result<Url> {
    let port = settings.get("NGINX_PORT").unwrap_or("8080");
    let usual = format!("http://127.0.0.1:{port}");
    let url = http::parse_url(settings.get("MCP_CLI_BASE_URL").unwrap_or(&usual));
    Ok(url.map_err(|fault| fault.within("MCP_CLI_BASE_URL"))?)
}
