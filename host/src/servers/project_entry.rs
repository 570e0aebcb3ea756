//! A target in the project file.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::CheckEntry;
use super::references::References;
use super::{CommandLine, HttpServer, Program, Server, Transport, marked_name};
use crate::error::{Result, usage};
use crate::settings::{self, Settings};
use serde_json::Value;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct TargetEntry {
    stdio: Option<CommandLine>,
    url: Option<String>,
    server_command: Option<String>,
    bearer_env: Option<String>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Value>")]
    pub headers: BTreeMap<String, String>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Value>")]
    pub env: BTreeMap<String, String>,
    cwd: Option<String>,
    protocol_version: Option<String>,
    timeout: Option<String>,
    pub check: Option<CheckEntry>,
}

impl TargetEntry {
    pub fn server(&self, name: &str, settings: &Settings) -> Result<Server> {
        let references = References::of_project(settings);
        let revision = self.protocol_version.as_deref().map(str::parse).transpose();
        let timeout = self.timeout.as_deref().map(settings::duration).transpose();
        Ok(Server {
            name: marked_name(name),
            transport: self.transport(&references)?,
            revision: revision.map_err(|why| usage!("protocol-version: {why}"))?,
            timeout: timeout.map_err(|why| usage!("timeout: {why}"))?,
        })
    }

    fn transport(&self, references: &References) -> Result<Transport> {
        let has_http_keys =
            self.server_command.is_some() || self.bearer_env.is_some() || !self.headers.is_empty();
        let has_program_keys = self.cwd.is_some() || !self.env.is_empty();
        match (&self.stdio, &self.url) {
            (Some(_), Some(_)) | (None, None) => Err(usage!("it needs either `stdio` or `url`")),
            (Some(_), None) if has_http_keys => Err(usage!(
                "`server-command`, `bearer-env` and `headers` go with `url`"
            )),
            (Some(command), None) => {
                Ok(Transport::Stdio(self.program(command.clone(), references)?))
            }
            (None, Some(_)) if has_program_keys && self.server_command.is_none() => Err(usage!(
                "`env` and `cwd` go with `stdio` or `server-command`"
            )),
            (None, Some(url)) => {
                let command = self.server_command.clone().map(CommandLine::Line);
                Ok(Transport::Http(HttpServer {
                    url: references.fill(url)?,
                    headers: references.fill_each(&self.headers)?.into_iter().collect(),
                    bearer_env: self.bearer_env.clone(),
                    program: command
                        .map(|command| self.program(command, references))
                        .transpose()?,
                }))
            }
        }
    }

    fn program(&self, mut command: CommandLine, references: &References) -> Result<Program> {
        // A line is left to the shell, so that no value is read as a part of the command.
        if let CommandLine::Words(words) = &mut command {
            *words = words
                .iter()
                .map(|word| references.fill(word))
                .collect::<Result<_>>()?;
        }
        let cwd = references.fill(self.cwd.as_deref().unwrap_or_default())?;
        Ok(Program {
            command,
            env: references.fill_each(&self.env)?,
            cwd: Some(references.workspace.join(cwd)),
        })
    }
}
