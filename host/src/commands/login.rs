//! `login` and `logout`.

use std::sync::Arc;

use wire::{http, redact};

use crate::error::{Result, usage};
use crate::oauth::{self, Grant, Login};
use crate::output::text;
use crate::process::PORT_HOLE;
use crate::servers::Transport;
use crate::target::{StoredLogin, TargetArgs, with_targets};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// A client that the provider knows, in place of registering one
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// The variable that holds that client's secret
    #[arg(long, value_name = "VAR", requires = "client_id")]
    client_secret_env: Option<String>,
    /// Log in as that client itself, with no browser
    #[arg(long, requires = "client_secret_env")]
    client_credentials: bool,
    /// Ask for these scopes [default: those that the server names]
    #[arg(long, value_name = "SCOPES", value_delimiter = ' ')]
    scope: Vec<String>,
    /// The browser comes back to http://127.0.0.1:PORT/callback [default: a free port]
    #[arg(long, value_name = "PORT", conflicts_with = "client_credentials")]
    callback_port: Option<u16>,
    #[command(flatten)]
    target: TargetArgs,
}

pub async fn log_in(args: &Args, workspace: &Arc<Workspace>) -> Result<()> {
    resource(&args.target, workspace)?;
    let login = Login {
        grant: grant(args, workspace)?,
        scopes: args.scope.clone(),
    };
    let spec = args
        .target
        .server_target(workspace, StoredLogin::Ignored)?
        .expect("it has a URL");
    with_targets(vec![spec], async |targets| {
        let logging_in = async |endpoint| {
            oauth::log_in(&endpoint, login).await?;
            text::print(&format!("Logged in to {}\n", endpoint.label()))
        };
        targets[0].visit(logging_in).await
    })
    .await;
    Ok(())
}

pub async fn log_out(target: &TargetArgs, workspace: &Workspace) -> Result<()> {
    let url = resource(target, workspace)?;
    let what = if oauth::log_out(&url).await? {
        "Logged out of"
    } else {
        "There is no login for"
    };
    text::print(&format!("{what} {}\n", http::label(&url)))
}

fn resource(target: &TargetArgs, workspace: &Workspace) -> Result<url::Url> {
    match target.server(workspace)?.map(|server| server.transport) {
        Some(Transport::Http(server)) if server.url.contains(PORT_HOLE) => {
            Err(usage!("a login is for one URL, so that needs a fixed port"))
        }
        Some(Transport::Http(server)) => Ok(http::parse_url(&server.url)?),
        Some(Transport::Stdio(_)) | None => {
            Err(usage!("a login is for a server with a URL").hint("name one with --url"))
        }
    }
}

fn grant(args: &Args, workspace: &Workspace) -> Result<Grant> {
    let mut client_secret = None;
    if let Some(variable) = &args.client_secret_env {
        let secret = workspace.secret_variable(variable, "--client-secret-env")?;
        redact::register(secret);
        client_secret = Some(secret.to_owned());
    }
    Ok(
        match (
            args.client_credentials,
            args.client_id.clone(),
            client_secret,
        ) {
            (true, Some(client_id), Some(client_secret)) => Grant::ClientCredentials {
                client_id,
                client_secret,
            },
            (_, client_id, client_secret) => Grant::Code {
                client_id,
                client_secret,
                callback_port: args.callback_port.unwrap_or(0),
            },
        },
    )
}
