//! `client_mode: cli`: a step that goes through the user's own client program.

use std::fs::File;

use serde_json::{Value, json};

use super::format::{Status, Step};
use super::matcher;
use crate::error::{Context, Result, failure};
use crate::files::{self, MIB};
use crate::mcp::{Endpoint, Revision};
use crate::process::{self, Process};
use crate::relay::Relay;

pub struct Invocation<'a> {
    pub command: &'a str,
    pub client: Option<&'a str>,
    pub step: &'a Step,
    pub input: Value,
    pub expected_result: &'a Value,
}

impl Invocation<'_> {
    /// Gives what captures see, or what is not as expected.
    pub async fn run(
        &self,
        endpoint: &Endpoint,
        revision: &Revision,
    ) -> Result<Result<Value, String>> {
        let (relay, scratch) = (
            Relay::start(endpoint.clone(), revision.clone())?,
            tempfile::tempdir().context("cannot make a temporary folder")?,
        );
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| scratch.path().join(name));
        // As arguments of the shell, they are never read as part of its command.
        let mut command = process::shell(&if cfg!(windows) {
            self.command.into()
        } else {
            format!("{} \"$@\"", self.command)
        });
        command.args(
            cfg!(unix)
                .then_some("sh")
                .into_iter()
                .chain([self.step.op.as_str(), &self.input.to_string()])
                .filter(|_| cfg!(unix)),
        );
        command.envs([
            ("MCP_URL", relay.url.as_str()),
            ("MCP_CLIENT", self.client.unwrap_or_default()),
            ("MCP_OP", &self.step.op),
        ]);
        command.env("MCP_INPUT", self.input.to_string());
        command
            .stdout(File::create(&stdout).at(&stdout)?)
            .stderr(File::create(&stderr).at(&stderr)?);
        let status =
            Process::spawn_in_view("--cli-command", &mut command)?.finish(endpoint.timeout).await?;
        let traffic = relay.traffic()?;

        let [stdout, stderr] = [stdout, stderr].map(|path| {
            files::read(&path, 32 * MIB).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        });
        let (stdout, stderr) = (stdout?, stderr?);
        // These are the shell's, for a program that it could not start. They meet no expectation.
        if matches!(status.code(), None | Some(126 | 127)) {
            return Err(failure!("--cli-command could not run ({status}): {:.400}", stderr.trim()));
        }
        let retry = self.step.expect_retry.as_ref();
        // Any program can exit with any code, so that alone is no evidence.
        if traffic.statuses.is_empty() && retry.is_none() && self.expected_result.is_null() {
            return Ok(Err(format!(
                "expected the client to call MCP_URL\n  actual no call ({status}): {:.400}",
                stderr.trim()
            )));
        }
        let should_fail =
            retry.is_some() || matches!(self.step.status(), Some(Status::Error | Status::Refused));
        if status.success() == should_fail && self.step.status() != Some(Status::Any) {
            return Ok(Err(format!(
                "expected the client to {}\n  actual {status}: {:.400}",
                if should_fail { "fail" } else { "succeed" },
                stderr.trim()
            )));
        }
        let advice =
            retry.into_iter().flat_map(|retry| retry.prompt_contains.iter().chain(&retry.contains));
        if let Some(missing) = advice.into_iter().find(|text| !stderr.contains(*text)) {
            return Ok(Err(format!(
                "expected stderr to hold `{missing}`\n  actual {:.400}",
                stderr.trim()
            )));
        }
        let seen = json!({ "result": stdout.parse().unwrap_or(Value::from(stdout)) });
        let checked = if self.expected_result.is_null() {
            Ok(())
        } else {
            matcher::check(&json!({ "result": self.expected_result }), Some(&seen))
        };
        Ok(checked.map(|()| seen).map_err(|mismatch| mismatch.to_string()))
    }
}
