//! The command line.

mod conformance;
mod debug;
mod diff;
mod doctor;
mod fixture;
mod live;
mod load;
mod plugin;
mod probe;
mod scenario;
mod stack;

use std::sync::Arc;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::{Exit, Result, usage};
use crate::files;
use crate::output::{OutputArgs, Report, progress};
use crate::settings::STATE_FOLDER;
use crate::workspace::{Workspace, WorkspaceArgs};

/// Tests MCP gateways and servers.
#[derive(Parser)]
#[command(name = "cf-integration", version, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    workspace: WorkspaceArgs,
}

const EXIT_CODES: &str = "Exit codes: 0 passed, 1 a check failed, 2 wrong arguments or input, \
    3 could not run, 130 or 143 interrupted.";

#[derive(Subcommand)]
enum Command {
    /// Check that a target works: a handshake, the tool list and one call
    Probe(probe::Args),
    /// Run YAML scenarios: your own, or the bundled packs
    #[command(subcommand)]
    Scenario(scenario::Command),
    /// List what a gateway changes in the traffic that goes through it
    Diff(diff::Args),
    /// Run the official conformance suite, and judge it against baselines
    #[command(subcommand)]
    Conformance(conformance::Command),
    /// Put a target under load, and judge how it holds up
    Load(Box<load::Args>),
    /// Run the gateway's own live test suites against a lane
    Live(live::Args),
    /// Keep a lane's services running between commands
    #[command(subcommand)]
    Stack(stack::Command),
    /// The MCP server that stands behind every lane
    #[command(subcommand)]
    Fixture(fixture::Command),
    /// Write, check, add and pin plugins
    #[command(subcommand)]
    Plugin(plugin::Command),
    /// Tokens and the official Inspector
    #[command(subcommand)]
    Debug(debug::Command),
    /// Say which outside tools are there, and how to get the others
    Doctor(OutputArgs),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    Ci {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        rest: Vec<String>,
    },
    #[command(name = "__driver", hide = true)]
    Driver { url: String },
}

impl Cli {
    /// Whether more threads would cost it more than they gain.
    pub fn is_brief(&self) -> bool {
        matches!(self.command, Command::Probe(_))
    }

    pub async fn run(self) -> Exit {
        let Self { command, mut workspace } = self;
        if let Command::Debug(debug::Command::Inspect(args)) = &command {
            workspace.overrides.extend(args.server_id.clone().map(|id| ("MCP_SERVER_ID", id)));
        }
        match command {
            Command::Probe(args) => {
                with_results("probe", &args.output, &workspace, async |workspace, report| {
                    probe::run(&args, workspace, report).await
                })
                .await
            }
            Command::Live(args) => with_results("live", &args.output, &workspace, async |workspace, report| live::run(&args, workspace, report).await).await,
            Command::Ci { .. } => exit_of(Err(usage!("this tool has no release commands").hint("load the image with `docker load`, and set CF_DATAPLANE_IMAGE and CF_DATAPLANE_PULL_POLICY=never"))),
            Command::Load(args) => load::run(*args, &workspace).await,
            Command::Scenario(command) => scenario::run(command, &workspace).await,
            Command::Diff(args) => with_results("diff", &args.output, &workspace, async |workspace, report| diff::run(&args, workspace, report).await).await,
            Command::Plugin(command) => plugin::run(command, &workspace).await,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "cf-integration", &mut script);
                exit_of(crate::output::text::print(&String::from_utf8_lossy(&script)))
            }
            Command::Conformance(command) => conformance::run(command, &workspace).await,
            Command::Stack(command) => {
                without_results(&workspace, async |workspace, report| {
                    stack::run(command, workspace, report).await
                })
                .await
            }
            Command::Fixture(command) => fixture::run(command).await.unwrap_or_else(|error| exit_of(Err(error))),
            Command::Debug(command) => {
                without_results(&workspace, async |workspace, report| {
                    debug::run(command, workspace, report).await
                })
                .await
            }
            Command::Doctor(output) => {
                with_results("doctor", &output, &workspace, doctor::run).await
            }
            Command::Driver { url } => exit_of(crate::conformance::drive_from_runner(url)),
        }
    }
}

/// Runs a command whose rows, and whose failure too, go out in the chosen format.
async fn with_results(
    name: &'static str,
    output: &OutputArgs,
    workspace: &WorkspaceArgs,
    command: impl AsyncFnOnce(&Arc<Workspace>, &Arc<Report>) -> Result<()>,
) -> Exit {
    let report = Arc::new(Report::new(name, output.clone()));
    if let Some(workspace) = report.check(Workspace::open(workspace)) {
        report.check(command(&workspace, &report).await);
        let state = workspace.settings.root.join(STATE_FOLDER);
        // A courtesy, since whatever holds a secret is covered when it is written.
        let _ = state.is_dir().then(|| files::keep_out_of_git(&state, "*\n"));
    }
    report.finish()
}

/// Runs a command that has no rows. The report gathers its errors.
async fn without_results(
    workspace: &WorkspaceArgs,
    command: impl AsyncFnOnce(&Arc<Workspace>, &Report) -> Result<()>,
) -> Exit {
    let report = Report::new("", OutputArgs::default());
    report.check(async { command(&Workspace::open(workspace)?, &report).await }.await);
    report.exit()
}

/// For flags that take `LEFT=RIGHT`.
fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (left, right) = text.split_once('=').ok_or("expected two parts with = between them")?;
    Ok((left.into(), right.into()))
}

fn exit_of(outcome: Result<()>) -> Exit {
    outcome.inspect_err(progress::error).map_or_else(|error| error.exit, |()| Exit::Passed)
}
