//! One suite against a server, with the evidence that the server was there throughout.

use super::matrix::Cell;
use super::results::{Evidence, OFFICIAL, scenario_of};
use super::run::Run;
use super::{catalog, runner};
use crate::error::{Result, failure};
use crate::files;
use crate::mcp::{self, Endpoint, Health};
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
    let undeclared = |scenario: &&str| {
        let lacking = catalog::capabilities_for(scenario)
            .iter()
            .find(|pointer| !mcp::declares(&greeting, pointer))?;
        Some((
            String::from(*scenario),
            format!("the server does not declare the capability `{}`", &lacking[1..]),
        ))
    };
    // A server whose handshake is broken has not said what it lacks.
    let undeclared = scenarios
        .iter()
        .filter(|_| run.selection.declared_only && greeting.is_object())
        .filter_map(undeclared)
        .collect();
    Ok(Evidence { traffic, undeclared, ..Evidence::default() })
}
