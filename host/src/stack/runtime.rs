//! Which runtime a run uses, and the settings that this leaves without effect.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::journal::Journal;
use super::{StackSpec, docker};
use crate::assets;
use crate::error::{Result, failure, usage};
use crate::events;
use crate::lane::{DEFAULT_LANE, Runtime, SELF_SUFFICIENT_LANE, Traffic};
use crate::plugin::{Manifest, Plugin};
use crate::workspace::{RuntimeChoice, Workspace};
use wire::http;

/// The settings that are set, and that only one runtime can honour.
struct Wishes {
    for_processes: BTreeSet<String>,
    for_docker: BTreeSet<String>,
    /// Those for Docker that also name the checkout of `live`.
    for_checkouts: BTreeSet<String>,
}

impl Wishes {
    fn of(workspace: &Workspace, lanes: &[Arc<Plugin>]) -> Self {
        let set = |names_of: fn(&Manifest) -> &Vec<String>| {
            let names = lanes.iter().map(|lane| names_of(&lane.manifest));
            let picked = names.flat_map(|names| workspace.settings.pick(names));
            picked.map(|(name, _)| name).collect::<BTreeSet<_>>()
        };
        let mut for_docker = set(|manifest| &manifest.docker_settings);
        if workspace.settings.get("CF_FIXTURE_IMAGE").is_some() {
            for_docker.insert("CF_FIXTURE_IMAGE".into());
        }
        if !workspace.overlays.is_empty() {
            for_docker.insert("--overlay".into());
        }
        Self {
            for_processes: set(|manifest| &manifest.process_settings),
            for_docker,
            for_checkouts: set(|manifest| &manifest.checkout_settings),
        }
    }

    async fn call_for_docker(&self, traffic: Traffic) -> bool {
        if !self.for_docker.is_subset(&self.for_checkouts) {
            return true;
        }
        if self.for_docker.is_empty() || !self.for_processes.is_empty() {
            return false;
        }
        traffic != Traffic::LiveSuites || has_docker().await
    }

    fn note_idle(&self, runtime: Runtime, traffic: Traffic) {
        let mut idle = BTreeSet::new();
        if runtime != Runtime::Process {
            idle.extend(self.for_processes.clone());
        }
        if runtime != Runtime::Docker {
            idle.extend(self.for_docker.clone());
        }
        if traffic == Traffic::LiveSuites {
            idle.retain(|name| !self.for_checkouts.contains(name));
        }
        if !idle.is_empty() {
            let names = Vec::from_iter(idle).join(", ");
            events::note(format!(
                "the {} runtime has no use for {names}",
                runtime.name()
            ));
        }
    }
}

async fn has_docker() -> bool {
    docker::check_engine().await.is_ok()
}

/// The plans of a run's lanes, all for one runtime.
pub async fn plan_lanes(
    workspace: &Arc<Workspace>,
    lanes: &[Arc<Plugin>],
    traffic: Traffic,
) -> Result<Vec<Arc<StackSpec>>> {
    let wishes = Wishes::of(workspace, lanes);
    let runtime = match workspace.runtime {
        RuntimeChoice::Process => Runtime::Process,
        RuntimeChoice::Attach => Runtime::Attach,
        RuntimeChoice::Docker => Runtime::Docker,
        RuntimeChoice::Auto if wishes.call_for_docker(traffic).await => Runtime::Docker,
        RuntimeChoice::Auto => Runtime::Process,
    };
    let mut specs = plan_each(workspace, lanes, traffic, runtime).await?;
    let may_change = workspace.runtime == RuntimeChoice::Auto && runtime == Runtime::Process;
    if may_change && needs_docker(&specs, &wishes).await {
        specs = plan_each(workspace, lanes, traffic, Runtime::Docker).await?;
    }
    if let Some(spec) = specs.first() {
        wishes.note_idle(spec.runtime, traffic);
    }
    settle(workspace, specs)
}

/// The same on a runtime that has been chosen already.
pub async fn plan_lanes_on(
    workspace: &Arc<Workspace>,
    lanes: &[Arc<Plugin>],
    traffic: Traffic,
    runtime: Runtime,
) -> Result<Vec<Arc<StackSpec>>> {
    settle(
        workspace,
        plan_each(workspace, lanes, traffic, runtime).await?,
    )
}

async fn plan_each(
    workspace: &Arc<Workspace>,
    lanes: &[Arc<Plugin>],
    traffic: Traffic,
    runtime: Runtime,
) -> Result<Vec<StackSpec>> {
    let mut specs = Vec::new();
    for lane in lanes {
        specs.push(StackSpec::new(workspace, lane.clone(), runtime, traffic).await?);
    }
    Ok(specs)
}

async fn needs_docker(as_processes: &[StackSpec], wishes: &Wishes) -> bool {
    let is_up_in_docker = |spec: &StackSpec| {
        Journal::load(&spec.folder()).is_ok_and(|journal| {
            journal.live.kept_as.is_some() && journal.live.containers.is_some()
        })
    };
    if as_processes.iter().any(is_up_in_docker) {
        return true;
    }
    // A program that the user named, and that is not there, is a mistake to report.
    wishes.for_processes.is_empty()
        && as_processes.iter().any(StackSpec::lacks_program)
        && has_docker().await
}

/// For a command that names no lane. Where its usual one cannot start, this gives a command that can.
pub fn refuse_unstartable_default(specs: &[Arc<StackSpec>]) -> Result<()> {
    let Some(spec) = specs.iter().find(|spec| spec.name() == DEFAULT_LANE) else {
        return Ok(());
    };
    let workspace = &spec.workspace;
    let settings = &workspace.settings;
    let is_asked_for =
        settings.get("CF_DATAPLANE_BIN").is_some() || settings.flag("CF_STANDALONE")?;
    if spec.runtime != Runtime::Process || is_asked_for || !spec.lacks_program() {
        return Ok(());
    }
    let error = failure!(
        "the {DEFAULT_LANE} lane needs a data plane: its program in CF_DATAPLANE_BIN, or a Docker \
         engine to run its image"
    );
    let command = workspace.invocation.with(&["--lane", SELF_SUFFICIENT_LANE]);
    Err(error.hint(format!(
        "the {SELF_SUFFICIENT_LANE} lane needs neither:\n    {command}\n\
         for a server of your own, give --stdio CMD or --url URL"
    )))
}

fn settle(workspace: &Workspace, mut specs: Vec<StackSpec>) -> Result<Vec<Arc<StackSpec>>> {
    if specs.iter().any(|spec| spec.runtime == Runtime::Docker) {
        assets::checkout(&workspace.settings)?;
    }
    specs
        .iter()
        .try_for_each(StackSpec::refuse_unasked_release)?;
    assign_overlays_and_ports(workspace, &mut specs)?;
    Ok(specs.into_iter().map(Arc::new).collect())
}

/// Overlays and fixed ports go to the gateways, or to the direct lane when it runs alone. A port
/// can go to only one of them.
fn assign_overlays_and_ports(workspace: &Workspace, specs: &mut [StackSpec]) -> Result<()> {
    let settings = &workspace.settings;
    let port = |name| {
        settings.parse(name, |text| {
            text.parse::<u16>()
                .map_err(|_| "expected a port number".into())
        })
    };
    let base_url = settings
        .get("MCP_CLI_BASE_URL")
        .map(|url| http::parse_url(url).map_err(|fault| fault.within("MCP_CLI_BASE_URL")))
        .transpose()?;
    let attached = specs.iter().any(|spec| spec.runtime == Runtime::Attach);
    let neighbours: Vec<_> = specs
        .iter()
        .flat_map(|spec| &spec.plan.services)
        .map(|service| service.name.clone())
        .collect();
    if !attached
        && !neighbours.is_empty()
        && base_url
            .as_ref()
            .is_some_and(|url| !http::is_loopback(url) || url.scheme() != "http")
    {
        return Err(
            usage!("MCP_CLI_BASE_URL names a stack that this tool cannot start")
                .hint("use `--runtime attach`"),
        );
    }
    let mut entry_port = base_url
        .and_then(|url| url.port_or_known_default())
        .or(port("NGINX_PORT")?);
    if attached {
        entry_port = None;
    }
    let mut fixture_port = port("CF_CONFORMANCE_PORT")?;
    for spec in specs
        .iter_mut()
        .rev()
        .filter(|spec| neighbours.is_empty() || !spec.plan.services.is_empty())
    {
        spec.neighbours = neighbours.clone();
        spec.overlays = if spec.runtime == Runtime::Docker {
            workspace.overlays.clone()
        } else {
            Vec::new()
        };
        let fixed = [
            (spec.plan.entry.clone(), entry_port.take()),
            (
                Some(super::deployment::fixture_address()),
                fixture_port.take(),
            ),
        ];
        spec.fixed_ports = fixed
            .into_iter()
            .filter_map(|(address, port)| address.zip(port.filter(|port| *port != 0)))
            .collect();
    }
    Ok(())
}
