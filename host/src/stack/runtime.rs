//! Which runtime a run uses, and the settings that this leaves without effect.

use std::sync::Arc;

use super::journal::Journal;
use super::{Blueprint, docker};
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
) -> Result<Vec<Arc<Blueprint>>> {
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
        let mut blueprints = Vec::new();
        for lane in lanes {
            blueprints.push(Blueprint::new(workspace, lane.clone(), runtime, traffic).await?);
        }
        Ok::<_, crate::error::Error>(blueprints)
    };
    let mut blueprints = match workspace.runtime {
        RuntimeChoice::Process => plan_all(Runtime::Process).await?,
        RuntimeChoice::Attach => plan_all(Runtime::Attach).await?,
        RuntimeChoice::Auto if for_docker.is_empty() => {
            let as_processes = plan_all(Runtime::Process).await?;
            let is_up_in_docker = |blueprint: &Blueprint| {
                Journal::load(&blueprint.folder()).is_ok_and(|journal| {
                    journal.live.kept_as.is_some() && journal.live.containers.is_some()
                })
            };
            // A program that the user named, and that is not there, is a mistake to report.
            let lacks_program =
                for_processes.is_empty() && as_processes.iter().any(Blueprint::lacks_program);
            match as_processes.iter().any(is_up_in_docker)
                || (lacks_program && docker::find_compose().await.is_some())
            {
                true => plan_all(Runtime::Docker).await?,
                false => as_processes,
            }
        }
        RuntimeChoice::Auto | RuntimeChoice::Docker => plan_all(Runtime::Docker).await?,
    };

    let Some(runtime) = blueprints.first().map(|blueprint| blueprint.runtime) else {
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
    blueprints
        .iter()
        .try_for_each(Blueprint::refuse_unasked_release)?;
    share_out(workspace, &mut blueprints)?;
    Ok(blueprints.into_iter().map(Arc::new).collect())
}

/// Overlays and fixed ports go to the gateways, or to the direct lane when it runs alone. A port
/// can go to only one of them.
fn share_out(workspace: &Workspace, blueprints: &mut [Blueprint]) -> Result<()> {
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
    let attached = blueprints
        .iter()
        .any(|blueprint| blueprint.runtime == Runtime::Attach);
    let neighbours: Vec<_> = blueprints
        .iter()
        .flat_map(|blueprint| &blueprint.plan.services)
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
    for blueprint in blueprints
        .iter_mut()
        .rev()
        .filter(|blueprint| neighbours.is_empty() || !blueprint.plan.services.is_empty())
    {
        blueprint.neighbours = neighbours.clone();
        blueprint.overlays = if blueprint.runtime == Runtime::Docker {
            workspace.overlays.clone()
        } else {
            Vec::new()
        };
        let fixed = [
            (blueprint.plan.entry.clone(), entry_port.take()),
            (Some(super::site::fixture_address()), fixture_port.take()),
        ];
        blueprint.fixed_ports = fixed
            .into_iter()
            .filter_map(|(address, port)| address.zip(port.filter(|port| *port != 0)))
            .collect();
    }
    Ok(())
}
