use std::sync::Arc;

use super::help::examples;
use super::options::{EraArg, RevisionArg};
use super::stack::Topology;
use crate::error::{Context, Error, Exit, Result, failure, usage};
use crate::output::text;
use crate::process::Process;
use crate::stack::{Inspection, Stack};
use crate::target::{DEFAULT_TIMEOUT, SERVER_OPTIONS, Target, TargetArgs, with_targets};
use crate::tools::{INSPECTOR, InstalledPackage};
use crate::workspace::{RuntimeChoice, Workspace};
use wire::relay::Relay;
use wire::{Endpoint, Revision, survey};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a token for a stack that is up. It is never revoked
    #[command(visible_alias = "t")]
    #[command(after_help = examples!["debug token --kind scoped --lane controlplane"])]
    Token {
        /// What the token is for
        #[arg(long, short, value_enum, ignore_case = true)]
        kind: TokenKind,
        /// The virtual server that a scoped token is for [default: the lane's]
        #[arg(long, short = 'i', value_name = "ID")]
        server_id: Option<String>,
        #[command(flatten)]
        topology: Topology,
    },
    /// Run the official Inspector against a target, with the credential already applied
    #[command(visible_alias = "i")]
    #[command(after_help = examples![
        "debug inspect --url http://127.0.0.1:3000/mcp --method prompts/list",
    ])]
    Inspect(Box<InspectArgs>),
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum TokenKind {
    /// For MCP traffic to one virtual server, for a day
    Scoped,
    /// For the control plane's API, for twenty minutes
    Admin,
}

#[derive(clap::Args)]
pub struct InspectArgs {
    /// The MCP method to call
    #[arg(long, short, default_value = "tools/list", conflicts_with = "ui")]
    method: String,
    /// Open the web UI, until Ctrl-C
    #[arg(long)]
    ui: bool,
    /// The virtual server to go to [setting: MCP_SERVER_ID]
    #[arg(long, short = 'i', value_name = "ID", conflicts_with_all = SERVER_OPTIONS)]
    pub server_id: Option<String>,
    /// The Inspector's own arguments, such as --tool-name echo --tool-arg message=hi. Put them last
    #[arg(
        trailing_var_arg = true,
        allow_hyphen_values = true,
        value_name = "INSPECTOR_ARGS"
    )]
    passed_on: Vec<String>,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    revision: RevisionArg,
    #[command(flatten)]
    era: EraArg,
}

pub async fn run(command: Command, workspace: &Arc<Workspace>) -> Result<()> {
    match command {
        Command::Token {
            kind: TokenKind::Admin,
            server_id: Some(_),
            ..
        } => Err(usage!("--server-id is for --kind scoped")),
        Command::Token {
            kind,
            server_id,
            topology,
        } => {
            let spec = topology.running(workspace).await?;
            if workspace.runtime != RuntimeChoice::Attach && !Inspection::of(&spec)?.is_up().await?
            {
                return Err(failure!("the {} stack is not up", spec.name())
                    .hint("start it with `stack up`"));
            }
            let token = Stack::issue_token(
                &spec,
                DEFAULT_TIMEOUT,
                kind == TokenKind::Admin,
                server_id.as_deref(),
            )
            .await?;
            text::print(&format!("{token}\n"))
        }
        Command::Inspect(args) => {
            let revision = args.revision.chosen(workspace)?;
            let chosen = args.target.one(workspace, args.era.traffic()).await?;
            let revision = if chosen.plugin().is_some() {
                revision
            } else {
                chosen.revision(revision)
            };
            with_targets(vec![chosen], async |targets| {
                let inspector = INSPECTOR.install().await?;
                let target = &targets[0];
                target
                    .visit(async |endpoint| {
                        inspect(&args, &inspector, target, endpoint, revision).await
                    })
                    .await
            })
            .await;
            Ok(())
        }
    }
}

async fn inspect(
    args: &InspectArgs,
    inspector: &InstalledPackage,
    target: &Target,
    endpoint: Endpoint,
    revision: Option<Revision>,
) -> Result<()> {
    args.era.apply(target).await?;
    let revision = match revision {
        Some(named) => named,
        None if target.stack().is_some() => survey::modern_or_legacy(&endpoint).await?,
        None => survey::newest_revision(endpoint.clone()).await?.0,
    };
    let era = if revision.is_stateless() {
        "modern"
    } else {
        "legacy"
    };
    let relay = Relay::start(endpoint, revision)?;
    let config = serde_json::json!({
        "mcpServers": {
            target.name(): { "type": "http", "url": relay.url.as_str(), "protocolEra": era },
        },
    });
    // In a file, since the relay's URL is as good as the credential and arguments are public.
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let file = folder.path().join("servers.json");
    crate::files::write_private(&file, config.to_string())?;

    let mut command = inspector.command();
    if args.ui {
        command
            .arg("--web")
            .env("HOST", "127.0.0.1")
            .envs(for_the_browser());
    } else {
        command.args(["--cli", "--server", target.name(), "--method", &args.method]);
    }
    let process = Process::spawn_in_view(
        "the Inspector",
        command.arg("--config").arg(&file).args(&args.passed_on),
    )?;
    let status = process.exited().await;
    relay.traffic()?;
    if status.success() {
        Ok(())
    } else {
        Err(Error::new(
            Exit::Failed,
            format!("the Inspector failed ({status})"),
        ))
    }
}

/// What the Inspector needs to find a desktop, and its own settings for the UI.
fn for_the_browser() -> impl Iterator<Item = (&'static str, std::ffi::OsString)> {
    let names = [
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "XDG_RUNTIME_DIR",
        "DBUS_SESSION_BUS_ADDRESS",
        "BROWSER",
        "CLIENT_PORT",
        "MCP_AUTO_OPEN_ENABLED",
    ];
    names
        .into_iter()
        .filter_map(|name| Some((name, std::env::var_os(name)?)))
}
