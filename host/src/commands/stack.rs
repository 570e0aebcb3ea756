use std::fs::File;
use std::io::{BufRead, BufReader};
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::help::examples;
use crate::error::{Context, Error, Exit, Result, failure, first_error, usage};
use crate::events;
use crate::files;
use crate::interrupt::{CleanUp, interruptible};
use crate::lane::{Runtime, Traffic};
use crate::output::text::{print, printable};
use crate::output::{Format, progress};
use crate::plugin::{Kind, Plugin};
use crate::process;
use crate::stack::{
    Inspection, ServiceStatus, Stack, StackSpec, plan_lanes, refuse_unstartable_default,
};
use crate::target::DEFAULT_TIMEOUT;
use crate::workspace::{RuntimeChoice, Workspace};
use wire::{Revision, http};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start a lane's services, print their URLs, and leave them running
    #[command(visible_alias = "u")]
    #[command(after_help = examples!["stack up --lane controlplane"])]
    Up {
        #[command(flatten)]
        topology: Topology,
        /// Delete the stack's data first
        #[arg(long, short)]
        fresh: bool,
        #[arg(long, short, hide = true)]
        protocol_version: Option<Revision>,
    },
    /// Stop the services, and whatever a killed run left behind
    #[command(visible_alias = "d")]
    #[command(after_help = examples!["stack down --volumes"])]
    Down {
        /// A lane, or `all`
        #[arg(
            long,
            short = 'l',
            visible_alias = "lane",
            value_name = "NAME",
            default_value = "all"
        )]
        topology: String,
        /// Delete the stack's data too
        #[arg(long, short)]
        volumes: bool,
        // Takes the place of the global option, whose -v is --volumes here, as in Compose.
        /// Log each step, on stderr
        #[arg(long, action = clap::ArgAction::Count)]
        verbose: u8,
    },
    /// List the services and their state. Exit 1 if one of a stack that is up has ended
    #[command(visible_alias = "s")]
    #[command(after_help = examples!["stack status --lane controlplane"])]
    Status {
        #[command(flatten)]
        topology: Topology,
        /// How the list is written to stdout
        #[arg(long, value_enum, default_value_t, ignore_case = true)]
        format: Format,
    },
    /// Show the services' logs, from their last start
    #[command(visible_alias = "l")]
    #[command(after_help = examples!["stack logs gateway --lane controlplane"])]
    Logs {
        #[command(flatten)]
        topology: Topology,
        /// Keep showing new lines
        #[arg(long, short)]
        follow: bool,
        /// Only these services
        #[arg(value_name = "SERVICE")]
        services: Vec<String>,
    },
    /// Print what would be started, without any secret
    #[command(visible_alias = "c")]
    #[command(after_help = examples!["stack config --lane controlplane"])]
    Config(Topology),
}

#[derive(clap::Args)]
pub struct Topology {
    /// The lane whose stack is meant [setting: CF_MCP_STACK_MODE] [default: dataplane]
    #[arg(long, short = 'l', visible_alias = "lane", value_name = "NAME")]
    topology: Option<String>,
}

impl Topology {
    async fn to_start(&self, workspace: &Arc<Workspace>) -> Result<Arc<StackSpec>> {
        Ok(plan_lanes(
            workspace,
            &[workspace.lane(self.topology.as_deref())?],
            Traffic::Fixture,
        )
        .await?
        .remove(0))
    }

    /// For commands about a running stack: unless one is named, the one that is up.
    pub async fn running(&self, workspace: &Arc<Workspace>) -> Result<Arc<StackSpec>> {
        let usual = spec(workspace, workspace.lane(self.topology.as_deref())?).await?;
        if workspace.chosen_lane(self.topology.as_deref())?.is_none()
            && !Inspection::of(&usual)?.is_up().await?
        {
            for lane in workspace
                .started_lanes()?
                .iter()
                .filter_map(|name| workspace.plugins.find(Kind::Lane, name).ok())
            {
                let other = spec(workspace, lane).await?;
                if Inspection::of(&other)?.is_up().await? {
                    return Ok(other);
                }
            }
        }
        Ok(usual)
    }
}

async fn spec(workspace: &Arc<Workspace>, lane: Arc<Plugin>) -> Result<Arc<StackSpec>> {
    // For a stack that exists, the journal says where it runs, and no choice is to be made.
    let runtime = match workspace.runtime {
        RuntimeChoice::Attach => Runtime::Attach,
        _ if workspace.settings.get("CF_FIXTURE_IMAGE").is_some()
            || Stack::is_in_docker(workspace, &lane) =>
        {
            Runtime::Docker
        }
        _ => Runtime::Process,
    };
    StackSpec::new(workspace, lane, runtime, Traffic::Any)
        .await
        .map(Arc::new)
}

pub async fn run(command: Command, workspace: &Arc<Workspace>) -> Result<()> {
    if workspace.runtime == RuntimeChoice::Attach && !matches!(command, Command::Down { .. }) {
        return Err(usage!(
            "an attached stack is someone else's to start and to look at"
        ));
    }
    match command {
        Command::Up {
            topology,
            fresh,
            protocol_version,
        } => {
            if protocol_version.is_some() {
                events::note(
                    "--protocol-version has no effect here: a stack speaks every revision",
                );
            }
            let spec = topology.to_start(workspace).await?;
            if workspace
                .chosen_lane(topology.topology.as_deref())?
                .is_none()
            {
                refuse_unstartable_default(std::slice::from_ref(&spec))?;
            }
            up(&spec, fresh).await
        }
        Command::Down {
            topology, volumes, ..
        } => down(workspace, &topology, volumes).await,
        Command::Status { topology, format } => {
            status(&*topology.running(workspace).await?, format).await
        }
        Command::Logs {
            topology,
            follow,
            services,
        } => {
            let spec = topology.running(workspace).await?;
            logs(&spec, &services, follow).await
        }
        Command::Config(topology) => print(&printable(
            &topology.to_start(workspace).await?.config().await?,
        )),
    }
}

async fn up(spec: &Arc<StackSpec>, fresh: bool) -> Result<()> {
    process::stop_orphans().await?;
    let stack = Stack::claim(spec, DEFAULT_TIMEOUT).await?;
    let _clean_up = CleanUp::begin();
    let starting = async {
        let restart = spec.workspace.settings.flag("CF_FORCE_STACK_RESTART")?;
        let is_unfit = stack.is_up().await?
            && (restart || !stack.fits() || stack.check_services().await.is_err());
        if fresh || is_unfit {
            first_error(stack.tear_down().await)?;
        }
        if fresh {
            stack.delete_data().await?;
        }
        stack.start().await?;
        // Later commands then find their seats ready.
        let (_, endpoint) =
            tokio::try_join!(stack.endpoint(0), stack.endpoint_for(Traffic::Any, 0))?;
        stack.keep()?;
        let base = endpoint.url.origin().ascii_serialization();
        let fixture = stack.fixture_url(None)?;
        print(&format!(
            "gateway  {base}\nmcp      {}\nfixture  {}\n",
            endpoint.label(),
            http::label(&fixture)
        ))
    };
    if events::or_report(interruptible(starting).await).is_none() {
        stack.release().await.into_iter().for_each(events::error);
    }
    Ok(())
}

async fn down(workspace: &Arc<Workspace>, topology: &str, volumes: bool) -> Result<()> {
    let lanes = if topology.eq_ignore_ascii_case("all") {
        workspace.started_lanes()?
    } else {
        vec![
            workspace
                .plugins
                .find(Kind::Lane, topology)?
                .manifest
                .name
                .clone(),
        ]
    };
    let _clean_up = CleanUp::begin();
    events::or_report(process::stop_orphans().await);
    for lane in lanes {
        events::or_report(stop_lane(workspace, &lane, volumes).await);
    }
    Ok(())
}

async fn stop_lane(workspace: &Arc<Workspace>, lane: &str, volumes: bool) -> Result<()> {
    let planning = async { spec(workspace, workspace.plugins.find(Kind::Lane, lane)?).await };
    // A plugin that is gone, changed or refused must not keep its services alive.
    let spec = match planning.await {
        Ok(spec) => spec,
        Err(error) => {
            events::note(format!(
                "{lane} is stopped without its plugin's own clean-up: {error}"
            ));
            Arc::new(StackSpec::stand_in(workspace, lane).await?)
        }
    };
    let stacks = Stack::claim_existing(&spec, DEFAULT_TIMEOUT).await?;
    let stopping = async {
        let mut errors = Vec::new();
        for stack in &stacks {
            errors.extend(stack.tear_down().await);
            if volumes {
                errors.extend(stack.delete_data().await.err());
            }
        }
        let last = errors.pop();
        errors.into_iter().for_each(events::error);
        last.map_or(Ok(()), Err)
    };
    if stacks.iter().any(Stack::has_services) {
        progress::step(&format!("Stop the {} lane", spec.name()), stopping).await
    } else {
        stopping.await
    }
}

async fn status(spec: &StackSpec, format: Format) -> Result<()> {
    let stack = Inspection::of(spec)?;
    let lane = spec.name();
    let services = stack.services().await?;
    let text = match format {
        Format::Json => {
            let is_up = stack.is_up().await?;
            files::json(&json!({ "lane": lane, "up": is_up, "services": services }))
        }
        Format::Human if services.is_empty() => format!("the {lane} stack is down\n"),
        Format::Human => services.iter().map(status_line).collect(),
    };
    print(&text)?;
    if stack.is_kept()
        && let Some(service) = services.iter().find(|service| !service.running)
    {
        let message = format!("the service `{}` is down", service.name);
        return Err(Error::new(Exit::Failed, message));
    }
    Ok(())
}

fn status_line(service: &ServiceStatus) -> String {
    let state = if service.running { "running" } else { "down" };
    let address = service
        .port
        .map(|port| format!("127.0.0.1:{port}"))
        .unwrap_or_default();
    format!(
        "{:<16} {state:<8} {address:<16} {}\n",
        service.name, service.id
    )
}

async fn logs(spec: &StackSpec, services: &[String], follow: bool) -> Result<()> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let all = Inspection::of(spec)?.logs(scratch.path(), follow).await?;
    if all.is_empty() {
        return Err(failure!("the {} stack has never been started", spec.name()));
    }
    let mut readers = Vec::new();
    let names = if services.is_empty() {
        all.iter().map(|(name, _)| name.as_str()).collect()
    } else {
        Vec::from_iter(
            services
                .iter()
                .map(|name| spec.plugin.manifest.service_called(name)),
        )
    };
    for name in names {
        let unknown = || {
            usage!("no service is called `{name}`").suggest(name, all.iter().map(|(name, _)| name))
        };
        let (_, path) = all
            .iter()
            .find(|(known, _)| known == name)
            .ok_or_else(unknown)?;
        readers.push((name, BufReader::new(File::open(path).at(path)?)));
    }
    loop {
        for (name, reader) in &mut readers {
            let mut line = Vec::new();
            while reader.read_until(b'\n', &mut line).context(&name)? > 0 {
                // Half a line may end in half a secret, so it waits for its other half.
                if follow && !line.ends_with(b"\n") {
                    reader.seek_relative(-(line.len() as i64)).context(&name)?;
                    break;
                }
                print(&format!(
                    "{name} | {}\n",
                    printable(String::from_utf8_lossy(&line).trim_end())
                ))?;
                line.clear();
            }
        }
        if !follow {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
