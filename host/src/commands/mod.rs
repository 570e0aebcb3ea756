//! The command line.

mod browse;
mod check;
mod ci;
mod conformance;
mod debug;
mod diff;
mod doctor;
mod fixture;
mod help;
mod live;
mod load;
mod login;
mod options;
mod plugin;
mod probe;
mod scenario;
mod stack;

use std::sync::{Arc, Mutex};

use clap::{ArgAction, CommandFactory, FromArgMatches, Parser, Subcommand};

use self::help::examples;
use crate::error::{Exit, Result};
use crate::invocation::Invocation;
use crate::output::{OutputArgs, Reporter, text};
use crate::target::TargetArgs;
use crate::workspace::{Workspace, WorkspaceArgs};
use crate::{events, interrupt};

/// Tests MCP gateways and servers.
#[derive(Parser)]
#[command(name = "cf-integration", version, after_help = help::OVERVIEW)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log each step and what plugins print, on stderr. Twice: each request and reply too
    #[arg(long, short, global = true, action = ArgAction::Count)]
    pub verbose: u8,
    #[command(flatten)]
    workspace: WorkspaceArgs,
}

// Only the command that runs has its options defined, which saves time at every start.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Find the faults of a server or gateway, with every check that applies to it
    #[command(after_help = examples![
        "check --stdio 'node server.js'",
        "check --url http://127.0.0.1:3000/mcp --skip conformance --bless",
        "check --lane controlplane",
    ])]
    Check(Box<check::Args>),
    /// Show a target's tools, prompts and resources, or one of them with its schema
    #[command(after_help = examples![
        "list --stdio 'node server.js'",
        "list echo --lane fixture-direct",
    ])]
    List(browse::ListArgs),
    /// Call a tool, get a prompt or read a resource, and print the result
    #[command(after_help = examples![
        r#"call echo --args '{"message": "hi"}' --lane fixture-direct"#,
    ])]
    Call(browse::CallArgs),
    /// Check that a target works: a handshake, the tool list and one call
    #[command(visible_alias = "p")]
    #[command(after_help = examples![
        "probe --url http://127.0.0.1:3000/mcp",
        "probe --lane controlplane",
    ])]
    Probe(probe::Args),
    /// Run YAML scenarios: your own, or the bundled packs
    #[command(subcommand)]
    #[command(after_help = examples!["scenario run tests/scenarios --stdio 'node server.js'"])]
    Scenario(scenario::Command),
    /// List what a gateway changes in the traffic that goes through it
    #[command(after_help = examples!["diff --lane controlplane"])]
    Diff(diff::Args),
    /// Run the official conformance suite, and judge it against baselines
    #[command(subcommand, visible_alias = "c")]
    #[command(after_help = examples!["conformance run --lane controlplane"])]
    Conformance(conformance::Command),
    /// Put a target under load, and judge how it holds up
    #[command(visible_alias = "l")]
    #[command(after_help = examples![
        "load --url http://127.0.0.1:3000/mcp --users 10 --run-time 30s",
    ])]
    Load(Box<load::Args>),
    /// Run the gateway's own live test suites against a lane
    #[command(visible_alias = "v")]
    #[command(after_help = examples!["live --lane controlplane --group protocol"])]
    Live(live::Args),
    /// Log in to a server with OAuth. Other commands then use the token, and renew it
    #[command(after_help = examples!["login --url https://mcp.example/mcp"])]
    Login(login::Args),
    /// Remove a server's stored tokens
    #[command(after_help = examples!["logout --url https://mcp.example/mcp"])]
    Logout(TargetArgs),
    /// Keep a lane's services running between commands
    #[command(subcommand, visible_alias = "s")]
    #[command(after_help = examples!["stack up --lane controlplane"])]
    Stack(stack::Command),
    /// Run the built-in MCP server, which stands behind every lane
    #[command(subcommand)]
    #[command(after_help = examples!["fixture serve --port 3000"])]
    Fixture(fixture::Command),
    /// Write, check, add and pin plugins
    #[command(subcommand)]
    #[command(after_help = examples!["plugin list"])]
    Plugin(plugin::Command),
    /// Get a token for a running lane, or start the official Inspector
    #[command(subcommand, visible_alias = "d")]
    #[command(after_help = examples!["debug inspect --url http://127.0.0.1:3000/mcp"])]
    Debug(debug::Command),
    /// Say which outside tools are there, and how to get the others
    #[command(after_help = examples!["doctor"])]
    Doctor(OutputArgs),
    /// Print the completion script for a shell
    #[command(after_help = examples!["completions bash"])]
    Completions {
        /// The shell that is to read the script
        shell: clap_complete::Shell,
    },
    /// Run a step of a gateway's own CI
    #[command(subcommand)]
    #[command(after_help = examples![
        "ci prepare-image --artifact linux --binary gateway --image gateway:test",
    ])]
    Ci(ci::Command),
    #[command(name = "__driver", hide = true)]
    Driver { url: String },
}

impl Cli {
    /// Exits if they are wrong.
    pub fn from_arguments() -> Self {
        let mut definition = Self::command();
        let matches = definition.get_matches_mut();
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        let words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
        cli.workspace.invocation = Invocation::new(&definition, &matches, words.collect());
        cli
    }

    /// Whether more threads would cost it more than they gain.
    pub fn is_brief(&self) -> bool {
        matches!(
            self.command,
            Command::Check(_) | Command::Probe(_) | Command::List(_) | Command::Call(_)
        )
    }

    pub async fn run(self) -> Exit {
        let Self {
            command, workspace, ..
        } = self;
        let results = command.results();
        let new_reporter = || {
            let (name, options) = results.clone().unwrap_or_default();
            Reporter::new(name, options)
        };
        let reporter = Arc::new(Mutex::new(new_reporter()));
        let consumer = reporter.clone();
        events::subscribe(move |event| consumer.lock().unwrap().handle(event));

        if events::or_report(interrupt::listen()).is_some() {
            match command {
                Command::Check(args) if args.watch => {
                    let run = async || {
                        *reporter.lock().unwrap() = new_reporter();
                        let checking =
                            async { check::run(&args, &Workspace::open(&workspace)?).await };
                        report(&reporter, Box::pin(checking), true).await;
                    };
                    let Err(error) = check::watch(&args, run).await;
                    events::error(error);
                }
                _ => {
                    report(
                        &reporter,
                        Box::pin(command.run(workspace)),
                        results.is_some(),
                    )
                    .await
                }
            }
        }
        reporter.lock().unwrap().exit()
    }
}

/// Runs a command between the beginning and the end of its report.
async fn report(
    reporter: &Mutex<Reporter>,
    work: impl Future<Output = Result<()>>,
    has_rows: bool,
) {
    let begun = reporter.lock().unwrap().begin();
    if events::or_report(begun).is_some() {
        events::or_report(interrupt::command(work).await);
    }
    if has_rows {
        reporter.lock().unwrap().finish();
    }
}

impl Command {
    /// For a command that has rows: its name in reports, and how they are written.
    fn results(&self) -> Option<(&'static str, OutputArgs)> {
        match self {
            Self::Check(args) => Some(("check", args.output.clone())),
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

    /// The setting that one of its flags stands for.
    fn setting(&self) -> Option<(&'static str, String)> {
        match self {
            Self::Debug(debug::Command::Inspect(args)) => {
                Some(("MCP_SERVER_ID", args.server_id.clone()?))
            }
            Self::Load(args) => Some(("GATEWAY_MEM_LIMIT", args.memory_limit()?)),
            _ => None,
        }
    }

    async fn run(self, mut options: WorkspaceArgs) -> Result<()> {
        options.overrides.extend(self.setting());
        let workspace = || Workspace::open(&options);
        match self {
            Self::Check(args) => Box::pin(check::run(&args, &workspace()?)).await,
            Self::List(args) => browse::list(&args, &workspace()?).await,
            Self::Call(args) => browse::call(&args, &workspace()?).await,
            Self::Probe(args) => probe::run(&args, &workspace()?).await,
            Self::Scenario(command) => scenario::run(command, &workspace()?).await,
            Self::Diff(args) => diff::run(&args, &workspace()?).await,
            Self::Conformance(command) => conformance::run(command, &workspace()?).await,
            Self::Load(args) => load::run(*args, &workspace()?).await,
            Self::Live(args) => live::run(&args, &workspace()?).await,
            Self::Login(args) => login::log_in(&args, &workspace()?).await,
            Self::Logout(target) => login::log_out(&target, &*workspace()?).await,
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
            Self::Ci(command) => ci::run(command, &*workspace()?).await,
            Self::Driver { url } => crate::conformance::drive_from_runner(url),
        }
    }
}

#[test]
fn no_two_options_share_a_name() {
    Cli::command().debug_assert();
}
