//! A target that is no lane: a server at a URL, or one on a pipe.

use std::sync::Arc;
use std::time::Duration;

use wire::layer::Cookies;
use wire::{Credential, Death, Endpoint, Revision, http};

use super::stdio::StdioServer;
use super::supervisor::Supervisor;
use crate::error::{Result, usage};
use crate::output::progress;
use crate::process::{self, PORT_HOLE, ServerCommand, Usage};
use crate::servers::{HttpServer, Server, Transport};
use crate::trace::Watch;
use crate::workspace::Workspace;
use crate::{files, oauth};

pub struct ServerTarget {
    pub name: String,
    pub endpoint: Endpoint,
    /// The one that its entry in the project file names.
    pub revision: Option<Revision>,
    pub process: ServerProcess,
}

pub enum ServerProcess {
    /// Someone else runs it.
    Foreign,
    Http(Arc<Supervisor>),
    Stdio(StdioServer),
}

/// Whether a token that `login` has stored is used.
#[derive(Clone, Copy, PartialEq)]
pub enum StoredLogin {
    Used,
    Ignored,
}

impl ServerTarget {
    pub fn new(
        server: Server,
        timeout: Duration,
        workspace: &Workspace,
        login: StoredLogin,
    ) -> Result<Self> {
        let (endpoint, process) = match server.transport {
            Transport::Stdio(program) => {
                let stdio = StdioServer::new(program)?;
                (stdio.bridge.endpoint(timeout), ServerProcess::Stdio(stdio))
            }
            Transport::Http(http) => over_http(&http, timeout, workspace, login)?,
        };
        Ok(Self {
            name: server.name,
            endpoint,
            revision: server.revision,
            process,
        })
    }

    pub async fn start(&self) -> Result<()> {
        match &self.process {
            ServerProcess::Http(supervisor) => {
                progress::step("Start the server", supervisor.ensure_running()).await
            }
            ServerProcess::Foreign | ServerProcess::Stdio(_) => Ok(()),
        }
    }

    pub async fn stop(&self) -> Result<()> {
        match &self.process {
            ServerProcess::Foreign => Ok(()),
            ServerProcess::Http(supervisor) => supervisor.stop().await,
            ServerProcess::Stdio(stdio) => Ok(stdio.bridge.stop().await?),
        }
    }

    pub async fn deaths(&self, after_trouble: bool) -> Vec<Death> {
        match &self.process {
            ServerProcess::Foreign => Vec::new(),
            ServerProcess::Http(supervisor) => supervisor.deaths(after_trouble).await,
            ServerProcess::Stdio(stdio) => stdio.bridge.deaths(),
        }
    }

    pub fn truncate_deaths(&self, count: usize) {
        match &self.process {
            ServerProcess::Foreign => {}
            ServerProcess::Http(supervisor) => supervisor.truncate_deaths(count),
            ServerProcess::Stdio(stdio) => stdio.bridge.truncate_deaths(count),
        }
    }

    /// None for a server that we did not start.
    pub fn usage(&self) -> Option<Usage> {
        let pid = match &self.process {
            ServerProcess::Foreign => None,
            ServerProcess::Http(supervisor) => supervisor.pid(),
            ServerProcess::Stdio(stdio) => *stdio.pid.lock().unwrap(),
        };
        process::usage_of(&[pid?]).pop()?
    }

    pub fn watch(&self) -> Watch {
        match &self.process {
            ServerProcess::Foreign => Watch::new(Vec::new, None),
            ServerProcess::Http(supervisor) => {
                let supervisor = supervisor.clone();
                Watch::new(move || supervisor.log_files(), None)
            }
            ServerProcess::Stdio(stdio) => {
                let file = stdio.log_file();
                Watch::new(move || vec![file.clone()], None)
            }
        }
    }

    /// The end of a stdio server's log, since an error cannot say much else of a silent one.
    pub fn last_output(&self) -> Option<String> {
        match &self.process {
            ServerProcess::Stdio(stdio) => {
                let log = stdio.log_file().path;
                log.metadata()
                    .is_ok_and(|file| file.len() > 0)
                    .then(|| files::tail(&log))
            }
            ServerProcess::Foreign | ServerProcess::Http(_) => None,
        }
    }
}

fn over_http(
    server: &HttpServer,
    timeout: Duration,
    workspace: &Workspace,
    login: StoredLogin,
) -> Result<(Endpoint, ServerProcess)> {
    let has_free_port = server.url.contains(PORT_HOLE);
    let (mut url, process) = match &server.program {
        Some(program) => {
            let command = ServerCommand::new(program, &server.url)?;
            (
                command.url.clone(),
                ServerProcess::Http(Supervisor::new(command)),
            )
        }
        None if has_free_port => {
            return Err(usage!("{PORT_HOLE} in the URL needs --server-command"));
        }
        None => (http::parse_url(&server.url)?, ServerProcess::Foreign),
    };
    let mut credential = credential(server, workspace)?;
    credential.take_query(&mut url);
    // A login is for one URL, which a free port would change each time.
    let can_log_in = !has_free_port && !credential.has_authorization();
    if can_log_in
        && login == StoredLogin::Used
        && let Some(tokens) = oauth::stored_tokens(&url)?
    {
        credential.set_source(tokens);
    }

    let mut endpoint = Endpoint::new(url, timeout)?
        .with_credential(credential)
        .layered(Cookies::new);
    if can_log_in {
        endpoint.login_command = Some(workspace.invocation.on_same_target("login").into());
    }
    if let ServerProcess::Http(supervisor) = &process {
        endpoint = endpoint.layered(|inner| supervisor.wrap(inner));
    }
    Ok((endpoint, process))
}

fn credential(server: &HttpServer, workspace: &Workspace) -> Result<Credential> {
    let mut credential = Credential::default();
    for (name, value) in &server.headers {
        credential.add_header(name.trim(), value.trim())?;
    }
    if let Some(variable) = &server.bearer_env {
        if credential.has_authorization() {
            return Err(usage!("--bearer-env and --header both set Authorization"));
        }
        credential.add_bearer(workspace.secret_variable(variable, "--bearer-env")?)?;
    }
    Ok(credential)
}
