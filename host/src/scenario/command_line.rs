//! `client_mode: cli`: a step that goes through the user's own client program.

use std::fs::File;
use std::path::Path;
use std::process::ExitStatus;

use serde_json::{Value, json};
use tokio::process::Command;
use wire::relay::Relay;
use wire::{Endpoint, Revision, redact};

use super::format::{Status, Step};
use super::unmet::Unmet;
use crate::error::{Context, Result, failure};
use crate::files::{self, MIB};
use crate::matcher;
use crate::process::{self, Process};

pub struct Invocation<'a> {
    pub command: &'a str,
    pub client: Option<&'a str>,
    pub step: &'a Step,
    pub input: Value,
}

pub struct Output {
    status: ExitStatus,
    stdout: String,
    stderr: String,
    /// Whether the target answered any request of the client's.
    pub has_called: bool,
}

impl Invocation<'_> {
    pub async fn run(&self, endpoint: &Endpoint, revision: &Revision) -> Result<Output> {
        let relay = Relay::start(endpoint.clone(), revision.clone())?;
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let stdout = scratch.path().join("stdout");
        let stderr = scratch.path().join("stderr");
        let mut command = self.command(&relay);
        command.stdout(File::create(&stdout).at(&stdout)?);
        command.stderr(File::create(&stderr).at(&stderr)?);
        let status = Process::spawn_in_view("--cli-command", &mut command)?
            .finish(endpoint.timeout)
            .await?;
        let output = Output {
            status,
            stdout: read(&stdout)?,
            stderr: read(&stderr)?,
            has_called: relay.traffic()?.has_answer(),
        };
        // These are the shell's, for a program that it could not start. They meet no expectation.
        if matches!(status.code(), None | Some(126 | 127)) {
            return Err(failure!(
                "--cli-command could not run ({})",
                output.ending()
            ));
        }
        Ok(output)
    }

    fn command(&self, relay: &Relay) -> Command {
        let input = self.input.to_string();
        let mut command = if cfg!(unix) {
            // As arguments of the shell, they are never read as part of its command.
            let mut command = process::shell(&format!("{} \"$@\"", self.command));
            command.args(["sh", &self.step.op, &input]);
            command
        } else {
            process::shell(self.command)
        };
        // The relay adds the credential.
        process::withhold_secrets(&mut command);
        command.envs([
            ("MCP_URL", relay.url.as_str()),
            ("MCP_CLIENT", self.client.unwrap_or_default()),
            ("MCP_OP", &self.step.op),
            ("MCP_INPUT", &input),
        ]);
        command
    }
}

fn read(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&files::read(path, 32 * MIB)?).into_owned())
}

impl Output {
    /// Gives what captures see.
    pub fn check(&self, step: &Step, expected_result: Option<&Value>) -> Result<Value, Unmet> {
        let retry = step.expect_retry.as_ref();
        let advice: Vec<_> = retry
            .into_iter()
            .flat_map(|retry| retry.prompt_contains.iter().chain(&retry.contains))
            .collect();
        // Any program can exit with any code, so that alone is no evidence.
        if !self.has_called && advice.is_empty() && expected_result.is_none() {
            return Err(Unmet::new(
                "the client to call MCP_URL",
                format!("no call ({})", self.ending()),
                "no call",
            ));
        }
        let should_fail =
            retry.is_some() || matches!(step.status(), Some(Status::Error | Status::Refused));
        if self.status.success() == should_fail && step.status() != Some(Status::Any) {
            let expected = if should_fail {
                "the client to fail"
            } else {
                "the client to succeed"
            };
            return Err(Unmet::new(expected, self.ending(), self.ending()));
        }
        if let Some(missing) = advice.into_iter().find(|text| !self.stderr.contains(*text)) {
            return Err(Unmet::new(
                format!("stderr to hold `{missing}`"),
                self.ending(),
                self.ending(),
            ));
        }
        let result = self
            .stdout
            .parse()
            .unwrap_or_else(|_| Value::from(self.stdout.as_str()));
        let seen = json!({ "result": result });
        if let Some(expected) = expected_result {
            matcher::check(&json!({ "result": expected }), Some(&seen))?;
        }
        Ok(seen)
    }

    fn ending(&self) -> String {
        format!(
            "{}: {}",
            self.status,
            redact::excerpt(self.stderr.trim(), 400)
        )
    }
}
