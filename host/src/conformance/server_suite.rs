//! One suite against a server, with the evidence that the server was there throughout.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::matrix::Cell;
use super::run::Run;
use super::saved::{Evidence, OFFICIAL, scenario_of};
use super::{catalog, runner};
use crate::error::{Result, failure};
use crate::files;
use crate::mcp::{self, Client, Endpoint, Health};
use crate::output::progress;
use crate::process::Process;
use crate::relay::Relay;
use crate::tools;

pub async fn run(run: &Run<'_>, cell: &Cell, endpoint: &Endpoint) -> Result<Evidence> {
    let greeting = match mcp::health(endpoint, &cell.revision).await? {
        Health::Speaks(greeting) => greeting,
        Health::Refuses(answer) => {
            return Ok(Evidence { refused: Some(answer), ..Evidence::default() });
        }
    };
    let folder = run.results.folder(cell);
    let scenarios = cell.scenarios(&run.selection.scenarios);
    let absent_tools = absent_tools(endpoint, cell, &scenarios).await;
    let mut command = run.runner.command(cell, &folder).await?;
    // Starting the runner costs more than a whole suite, so several scenarios are cut from one.
    match Vec::from_iter(&scenarios)[..] {
        [only] => command.args(["--scenario", only]),
        _ => command.args(["--suite", run.selection.suite.name()]),
    };

    let _turn = run.runner.turn().await;
    let suite = async {
        let relay = Relay::start(endpoint.clone(), cell.revision.clone())?;
        let process = Process::spawn(
            "the runner",
            command.env(
                tools::PRIVATE_ARGUMENTS,
                serde_json::json!(["--url", relay.url.as_str()]).to_string(),
            ),
            &folder.join("runner.log"),
        )?;
        tokio::select! {
            biased;
            outage = relay.outage() => return Err(outage),
            finished = runner::finish(&process) => finished?,
        }
        let traffic = relay.traffic()?;
        if traffic.statuses.is_empty() {
            return Err(process.failure("got no answer to any request"));
        }
        if let Health::Refuses(answer) = mcp::health(endpoint, &cell.revision).await? {
            return Err(failure!("the target changed during the suite: {answer}"));
        }
        Ok(traffic)
    };
    let traffic = progress::step(&format!("Run {cell}"), suite).await?;

    for (name, path) in files::entries(&folder.join(OFFICIAL))? {
        if !run.selection.scenarios.is_empty()
            && scenario_of(&name, cell.direction).is_some_and(|ran| !scenarios.contains(ran))
        {
            files::remove(&path)?;
        }
    }
    // A server whose handshake is broken has not said what it lacks.
    let is_asked = run.selection.declared_only && greeting.is_object();
    let undeclared = if is_asked { undeclared(&scenarios, &greeting) } else { BTreeMap::new() };
    Ok(Evidence { traffic, undeclared, absent_tools, ..Evidence::default() })
}

fn undeclared(scenarios: &BTreeSet<&str>, greeting: &Value) -> BTreeMap<String, String> {
    let needs = scenarios.iter().flat_map(|scenario| {
        catalog::capabilities_for(scenario).iter().map(|pointer| (*scenario, *pointer))
    });
    let needs =
        needs.chain(catalog::CACHING_CHECKS.into_iter().filter(|_| scenarios.contains("caching")));
    needs
        .filter(|(_, pointer)| !mcp::declares(greeting, pointer))
        .map(|(name, pointer)| {
            (name.into(), format!("the server does not declare the capability `{}`", &pointer[1..]))
        })
        .collect()
}

/// The tools that get the answer of one that does not exist. A gateway may serve a tool that it
/// does not list, so the list cannot tell.
async fn absent_tools(
    endpoint: &Endpoint,
    cell: &Cell,
    scenarios: &BTreeSet<&str>,
) -> BTreeSet<String> {
    let needed = catalog::EASILY_PLEASED.into_iter().filter(|(name, _)| scenarios.contains(name));
    let (needed, mut absent) = (BTreeSet::from_iter(needed.map(|(_, tool)| tool)), BTreeSet::new());
    let mut client = Client::new(endpoint.clone(), cell.revision.clone());
    // What goes wrong here is for the suite to find.
    if !needed.is_empty() && matches!(client.open().await, Ok(None)) {
        let mut answer_for = async |tool: &str| {
            let reply = client
                .request("tools/call", json!({ "name": tool, "arguments": {} }))
                .await
                .ok()?;
            let (Ok(answer) | Err(answer)) = reply.answer()?;
            Some(String::from_utf8_lossy(answer).replace(tool, ""))
        };
        let for_unknown = answer_for(mcp::ABSENT).await;
        for tool in needed {
            if for_unknown.is_some() && answer_for(tool).await == for_unknown {
                absent.insert(tool.into());
            }
        }
    }
    client.close().await;
    absent
}
