//! A server that the user gave us a command line for.

use std::path::Path;
use std::time::Duration;

use tokio::process::Command;
use url::Url;

use super::{Port, Process};
use crate::error::{Result, failure};
use crate::events;
use crate::servers::{CommandLine, Program};
use wire::http;

pub const PORT_HOLE: &str = "{port}";

pub struct ServerCommand {
    pub url: Url,
    pub command: Command,
    _port: Port,
}

impl ServerCommand {
    /// Fills `{port}` in the command and the URL with a free port, which is also in `PORT`.
    pub fn new(program: &Program, url: &str) -> Result<Self> {
        super::admit(program)?;
        let port = Port::free()?;
        let fill = |text: &str| text.replace(PORT_HOLE, &port.number.to_string());
        let mut program = program.clone();
        if let CommandLine::Line(line) = &mut program.command {
            *line = fill(line);
        }
        program
            .env
            .values_mut()
            .for_each(|value| *value = fill(value));
        let mut command = super::command_for(&program);
        if url.contains(PORT_HOLE) {
            command.env("PORT", port.number.to_string());
        }
        Ok(Self {
            url: http::parse_url(&fill(url))?,
            command,
            _port: port,
        })
    }

    pub async fn spawn(&mut self, name: &str, log: &Path) -> Result<Process> {
        if http::listens(&self.url).await {
            let error = failure!(
                "{} answers before {name} is started",
                http::label(&self.url)
            );
            return Err(
                error.hint("stop what listens there, or put {port} in the command and the URL")
            );
        }
        Process::spawn(name, &mut self.command, log)
    }

    /// Waits for an HTTP answer that does not say that the server is still starting.
    pub async fn ready(&self, process: &Process) -> Result<()> {
        let client = http::Client::for_url(&self.url)?;
        let answers = || async {
            let status = client.status(&self.url, Duration::from_secs(5)).await;
            status.is_some_and(|status| !(502..=504).contains(&status))
        };
        // A server that listens elsewhere would otherwise be waited for in silence.
        if let Ok(outcome) =
            tokio::time::timeout(Duration::from_secs(10), process.wait_until(answers)).await
        {
            return outcome;
        }
        let waiting = process.failure(format!("does not answer yet at {}", http::label(&self.url)));
        events::note(waiting.to_string());
        process.wait_until(answers).await
    }
}
