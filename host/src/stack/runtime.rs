//! Which runtime a run uses, and the settings that this leaves without effect.

use std::sync::Arc;

use super::journal::Journal;
use super::{StackSpec, docker};
use crate::assets;
use crate::error::{Result, usage};
use crate::events;
use crate::lane::{Runtime, Traffic};
use crate::plugin::Plugin;
use crate::workspace::{RuntimeChoice, Workspace};
use wire::http;

/// The plans of a run's lanes, all for one runtime.
pub async fn plan_lanes(
    workspace: &Arc<Workspace>,
    lanes: &[Arc<Plugin>],
    traffic: Traffic,
) -> Result<Vec<Arc<StackSpec>>> {
    let settings = &workspace.settings;
    let set = |names: Vec<String>| {
        settings
            .pick(&names)
            .into_iter()
            .map(|(name, _)| name)
            .collect::<Vec<_>>()
    };
    let for_processes = set(lanes
        .iter()
        .flat_map(|lane| lane.manifest.process_settings.clone())
        .collect());
    let mut for_docker = set(lanes
        .iter()
        .flat_map(|lane| lane.manifest.docker_settings.clone())
        .chain(["CF_FIXTURE_IMAGE".into()])
        .collect());
    for_docker.extend(workspace.overlays.first().map(|_| "--overlay".into()));

    let plan_all = async |runtime| {
        let mut specs = Vec::new();
        for lane in lanes {
            specs.push(StackSpec::new(workspace, lane.clone(), runtime, traffic).await?);
        }
        Ok::<_, crate::error::Error>(specs)
    };
    let mut specs = match workspace.runtime {
        RuntimeChoice::Process => plan_all(Runtime::Process).await?,
        RuntimeChoice::Attach => plan_all(Runtime::Attach).await?,
        RuntimeChoice::Auto if for_docker.is_empty() => {
            let as_processes = plan_all(Runtime::Process).await?;
            let is_up_in_docker = |spec: &StackSpec| {
                Journal::load(&spec.folder()).is_ok_and(|journal| {
                    journal.live.kept_as.is_some() && journal.live.containers.is_some()
                })
            };
            // A program that the user named, and that is not there, is a mistake to report.
            let lacks_program =
                for_processes.is_empty() && as_processes.iter().any(StackSpec::lacks_program);
            if as_processes.iter().any(is_up_in_docker)
                || (lacks_program && docker::find_compose().await.is_some())
            {
                plan_all(Runtime::Docker).await?
            } else {
                as_processes
            }
        }
        RuntimeChoice::Auto | RuntimeChoice::Docker => plan_all(Runtime::Docker).await?,
    };

    let Some(runtime) = specs.first().map(|spec| spec.runtime) else {
        return Ok(Vec::new());
    };
    let mut idle = [
        (Runtime::Process, for_processes),
        (Runtime::Docker, for_docker),
    ]
    .into_iter()
    .filter(|(own, _)| *own != runtime)
    .flat_map(|(_, names)| names)
    .collect::<Vec<_>>();
    idle.sort();
    idle.dedup();
    if !idle.is_empty() {
        events::note(format!(
            "the {} runtime has no use for {}",
            runtime.name(),
            idle.join(", ")
        ));
    }
    if runtime == Runtime::Docker {
        assets::checkout(settings)?;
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
        .or(port("NGINX_PORT")?)
        .filter(|_| !attached);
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
