//! One suite against a server, with the evidence that the server was there throughout.

use super::matrix::Cell;
use super::results::{Evidence, OFFICIAL, scenario_of};
use super::run::Run;
use super::runner;
use crate::error::{Result, failure};
use crate::files;
use crate::mcp::{self, Endpoint, Health};
use crate::output::progress;
use crate::process::Process;
use crate::relay::Relay;
use crate::tools;

pub async fn run(run: &Run<'_>, cell: &Cell, endpoint: &Endpoint) -> Result<Evidence> {
    if let Health::Refuses(answer) = mcp::health(endpoint, &cell.revision).await? {
        return Ok(Evidence { refused: Some(answer), ..Evidence::default() });
    }
    let folder = run.results.folder(cell);
    let scenarios = cell.scenarios(run.scenarios);
    let mut command = run.runner.command(cell, &folder).await?;
    // Starting the runner costs more than a whole suite, so several scenarios are cut from one.
    match Vec::from_iter(&scenarios)[..] {
        [only] => command.args(["--scenario", only]),
        _ => command.args(["--suite", "all"]),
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
        if !run.scenarios.is_empty()
            && scenario_of(&name, cell.direction).is_some_and(|ran| !scenarios.contains(ran))
        {
            files::remove(&path)?;
        }
    }
    Ok(Evidence { traffic, ..Evidence::default() })
}
