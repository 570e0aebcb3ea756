//! The client direction: the gateway calls the runner's scenario servers.
//!
//! The runner starts a command as the client under test. Ours only hands the scenario's URL to
//! the run that started the runner, and waits while that run sends calls through the gateway.

use std::env;
use std::io::{Read, Write};
use std::net::Ipv4Addr;
use std::path::Path;

use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use super::matrix::Cell;
use super::run::Run;
use super::saved::{Evidence, OFFICIAL, scenario_of};
use super::{runner, traces};
use crate::error::{Context, Result, failure};
use crate::files::{self, MIB};
use crate::lane::Backend;
use crate::output::progress;
use crate::process::Process;
use crate::stack::Stack;
use crate::target::DEFAULT_TIMEOUT;
use crate::trace::{Joiner, Transcript};
use wire::layer::Traffic;
use wire::relay::Relay;
use wire::trace::Trace;
use wire::{Endpoint, List, Session, http};

const CALLBACK: &str = "CF_DRIVER_CALLBACK";
const DRIVER: &str = if cfg!(windows) {
    "\"%CF_DRIVER%\" __driver"
} else {
    "\"$CF_DRIVER\" __driver"
};

#[derive(Serialize, Deserialize)]
struct Assignment {
    /// Proves that the caller is the runner's child.
    key: String,
    url: String,
    context: Value,
}

/// The hidden command that the runner starts.
pub fn drive_from_runner(url: String) -> Result<()> {
    let callback = env::var(CALLBACK).context(CALLBACK)?;
    let (address, key) = callback.split_once(' ').unwrap_or_default();
    let context = env::var("MCP_CONFORMANCE_CONTEXT")
        .unwrap_or_default()
        .parse()
        .unwrap_or_default();
    let assignment = json!(Assignment {
        key: key.into(),
        url,
        context
    });
    let mut stream = std::net::TcpStream::connect(address).context(CALLBACK)?;
    writeln!(stream, "{assignment}")
        .and_then(|()| stream.read_to_end(&mut Vec::new()))
        .context(CALLBACK)?;
    Ok(())
}

pub async fn run(run: &Run<'_>, cell: &Cell, stack: &Stack) -> Result<Evidence> {
    let suite = Suite { run, cell, stack };
    let scenarios = run
        .selection
        .scenarios_of(cell)
        .into_iter()
        .map(|scenario| suite.scenario(scenario));
    let mut evidence = Evidence::default();
    for traffic in progress::step(&format!("Run {cell}"), try_join_all(scenarios)).await? {
        evidence.traffic.add(traffic);
    }
    Ok(evidence)
}

struct Suite<'a> {
    run: &'a Run<'a>,
    cell: &'a Cell,
    stack: &'a Stack,
}

impl Suite<'_> {
    async fn scenario(&self, scenario: &str) -> Result<Traffic> {
        let _turn = self.run.runner.turn().await;
        let tools = self.tools(scenario).await?;
        let folder = self.run.results.unfinished_folder(self.cell);
        let sent = Trace::default();
        let forwarded = Trace::default();
        let calling = async |server: Endpoint, context: Value| {
            // The runner fails checks for a client that never came. The relay sees whether it did.
            let relay = Relay::start_at(
                self.stack.callback_address().await?,
                server,
                self.cell.revision.clone(),
                &forwarded,
            )?;
            let calls = calls(scenario, &context);
            let backend = Backend {
                url: relay.url.to_string(),
                tools: json!(with_unlisted(&tools, &calls)).to_string(),
            };
            let mut session = Session::new(
                self.stack.route_to(backend).await?.traced(&sent),
                self.cell.revision.clone(),
            );
            session.conversation.learn_tools(&tools);
            let mut failed_call = None;
            for call in calls {
                let exchange = session.request("tools/call", call).await?;
                // The result is the scenario server's, so only whether it came is the gateway's
                // doing.
                if exchange.reply.result().is_none() {
                    failed_call.get_or_insert(exchange.summary());
                }
            }
            Ok((relay.traffic()?, failed_call))
        };
        let (traffic, failed_call) = self.drive(scenario, &folder, calling).await?;
        let mut transcript = Transcript::of(sent.entries());
        let joiner = Joiner::new(sent.entries(), forwarded.entries());
        for roundtrip in &mut transcript.roundtrips {
            roundtrip.backend = joiner.join(&roundtrip.client);
        }
        traces::write(&folder, self.cell, scenario, &transcript)?;

        match failed_call {
            answer if !traffic.has_answer() => Err(failure!(
                "the gateway never called the server of {scenario}. {}",
                answer.unwrap_or_default()
            )),
            Some(answer) if !self.has_finding(scenario, &folder)? => Err(failure!(
                "the call for {scenario} failed in a way that no check accounts for: {answer}"
            )),
            _ => Ok(traffic),
        }
    }

    fn has_finding(&self, scenario: &str, folder: &Path) -> Result<bool> {
        let folders = files::entries(&folder.join(OFFICIAL))?;
        let own = folders.iter().find(|(name, _)| {
            scenario_of(name, self.cell.direction).is_some_and(|(own, _)| own == scenario)
        });
        let checks: Option<Vec<Value>> = own
            .map(|(_, path)| files::read_json(&path.join("checks.json"), 8 * MIB))
            .transpose()?;
        Ok(checks
            .iter()
            .flatten()
            .any(|check| check["status"] == "FAILURE" || check["status"] == "WARNING"))
    }

    /// A scenario's tools, read once from a server of its own: the checks that our request
    /// passes must not be put down to the gateway.
    async fn tools(&self, scenario: &str) -> Result<Vec<Value>> {
        let known = self
            .run
            .runner
            .installed()
            .await?
            .folder
            .join(format!("tools/{scenario}.json"));
        if let Ok(tools) = files::read_json(&known, MIB) {
            return Ok(tools);
        }
        let listing = async |server: Endpoint, _| {
            let mut session = Session::new(server, self.cell.revision.clone());
            // One scenario refuses the first request, whatever it is.
            session.handshake().await?;
            let listing = session.list(List::TOOLS).await?;
            // Some of these lists are unsound on purpose, to see what the client makes of that.
            match listing.exchange.reply.result() {
                Some(_) => Ok(listing.items),
                None => Err(failure!(
                    "{scenario} lists no tools: {}",
                    listing.exchange.summary()
                )),
            }
        };
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let tools = self.drive(scenario, scratch.path(), listing).await?;
        files::write(&known, files::json(&tools))?;
        Ok(tools)
    }

    /// Runs a scenario with `client` as the client under test.
    async fn drive<T>(
        &self,
        scenario: &str,
        folder: &Path,
        client: impl AsyncFnOnce(Endpoint, Value) -> Result<T>,
    ) -> Result<T> {
        let (listener, address) = http::bind(Ipv4Addr::LOCALHOST, 0)?;
        let key = files::random_hex(16);
        let mut command = self.run.runner.command(self.cell, folder).await?;
        command.args([
            "--scenario",
            scenario,
            "--timeout",
            "120000",
            "--command",
            DRIVER,
        ]);
        command
            .env(
                "CF_DRIVER",
                env::current_exe().context("cannot find this program")?,
            )
            .env(CALLBACK, format!("{address} {key}"));
        let process = Process::spawn(
            "the runner",
            &mut command,
            &folder.join(format!("runner-{scenario}.log")),
        )?;

        let driving = async {
            let (stream, _) = listener.accept().await.context("the driver")?;
            let mut stream = BufReader::new(stream.take(MIB as u64));
            let mut line = String::new();
            stream.read_line(&mut line).await.context("the driver")?;
            let assignment = serde_json::from_str(&line)
                .ok()
                .filter(|assignment: &Assignment| assignment.key == key);
            let Assignment { url, context, .. } =
                assignment.ok_or_else(|| failure!("a stranger called in place of the driver"))?;
            client(
                Endpoint::new(http::parse_url(&url)?, DEFAULT_TIMEOUT)?,
                context,
            )
            .await
        };
        let outcome = tokio::select! {
                    biased;
                    outcome = driving => outcome?,
                    ended = runner::finish(&process) => {
                        ended?;
                        return Err(process.failure("ended before its client had"));
                    }
        };
        runner::finish(&process).await.map(|()| outcome)
    }
}

/// A gateway may route only the names that it is given, and a scenario need not list its tools.
fn with_unlisted(listed: &[Value], calls: &[Value]) -> Vec<Value> {
    let mut tools = listed.to_vec();
    for call in calls {
        if !tools.iter().any(|tool| tool["name"] == call["name"]) {
            tools.push(json!({ "name": call["name"], "inputSchema": { "type": "object" } }));
        }
    }
    tools
}

fn calls(scenario: &str, context: &Value) -> Vec<Value> {
    let call = |name, arguments| vec![json!({ "name": name, "arguments": arguments })];
    match scenario {
        "tools_call" => call("add_numbers", json!({ "a": 2, "b": 3 })),
        "request-metadata" => call("metadata_probe", json!({})),
        "http-standard-headers" => call("test_headers", json!({})),
        _ => context["toolCalls"].as_array().cloned().unwrap_or_default(),
    }
}
