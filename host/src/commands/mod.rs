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

use std::sync::{Arc, Mutex};

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::{Exit, Result, usage};
use crate::output::{OutputArgs, Reporter, text};
use crate::workspace::{Workspace, WorkspaceArgs};
use crate::{events, interrupt};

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
        let Self { command, workspace } = self;
        let results = command.results();
        let (name, options) = results.clone().unwrap_or_default();
        let reporter = Arc::new(Mutex::new(Reporter::new(name, options)));
        let consumer = reporter.clone();
        events::subscribe(move |event| consumer.lock().unwrap().handle(event));

        let begun = interrupt::listen().and_then(|()| reporter.lock().unwrap().begin());
        if events::or_report(begun).is_some() {
            events::or_report(interrupt::command(command.run(workspace)).await);
        }
        let mut reporter = reporter.lock().unwrap();
        if results.is_some() {
            reporter.finish();
        }
        reporter.exit()
    }
}

impl Command {
    /// For a command that has rows: its name in reports, and how they are written.
    fn results(&self) -> Option<(&'static str, OutputArgs)> {
        match self {
            Self::Probe(args) => Some(("probe", args.output.clone())),
            Self::Scenario(command) => command.results(),
            Self::Diff(args) => Some(("diff", args.output.clone())),
            Self::Conformance(command) => command.results(),
            Self::Load(args) => args.results(),
            Self::Live(args) => Some(("live", args.output.clone())),
            Self::Plugin(command) => command.results(),
            Self::Doctor(output) => Some(("doctor", output.clone())),
            _ => None,
        }
    }

    async fn run(self, mut options: WorkspaceArgs) -> Result<()> {
        if let Self::Debug(debug::Command::Inspect(args)) = &self {
            options
                .overrides
                .extend(args.server_id.clone().map(|id| ("MCP_SERVER_ID", id)));
        }
        let workspace = || Workspace::open(&options);
        match self {
            Self::Probe(args) => probe::run(&args, &workspace()?).await,
            Self::Scenario(command) => scenario::run(command, &workspace()?).await,
            Self::Diff(args) => diff::run(&args, &workspace()?).await,
            Self::Conformance(command) => conformance::run(command, &workspace()?).await,
            Self::Load(args) => load::run(*args, &workspace()?).await,
            Self::Live(args) => live::run(&args, &workspace()?).await,
            Self::Stack(command) => stack::run(command, &workspace()?).await,
            Self::Fixture(command) => fixture::run(command).await,
            Self::Plugin(command) => plugin::run(command, &options).await,
            Self::Debug(command) => debug::run(command, &workspace()?).await,
            Self::Doctor(_) => doctor::run(&workspace()?).await,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "cf-integration", &mut script);
                text::print(&String::from_utf8_lossy(&script))
            }
            Self::Ci { .. } => Err(usage!("this tool has no release commands").hint(
                "load the image with `docker load`, \
                 and set CF_DATAPLANE_IMAGE and CF_DATAPLANE_PULL_POLICY=never",
            )),
            Self::Driver { url } => crate::conformance::drive_from_runner(url),
        }
    }
}

/// For flags that take `LEFT=RIGHT`.
fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (left, right) = text
        .split_once('=')
        .ok_or("expected two parts with = between them")?;
    Ok((left.into(), right.into()))
}
