//! One suite against a server, with the evidence that the server was there throughout.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::{Value, json};
use wire::layer::Traffic;
use wire::relay::{ListenAddress, Relay};
use wire::survey::{self, Health};
use wire::{ABSENT, Answer, Death, Endpoint, Session};

use super::matrix::Cell;
use super::run::Run;
use super::saved::{CHECKS, CHECKS_LIMIT, Evidence, OFFICIAL, REFUSAL, scenario_of, stamp_of};
use super::{catalog, runner, traces};
use crate::error::{Result, failure};
use crate::output::progress;
use crate::process::Process;
use crate::target::Target;
use crate::trace::Watch;
use crate::{files, tools};

const HURRIED_REPEATS: usize = 2;

pub async fn run(
    run: &Run<'_>,
    target: &Target,
    cell: &Cell,
    endpoint: &Endpoint,
) -> Result<Evidence> {
    let folder = run.results.unfinished_folder(cell);
    let watch = target.watch().await;
    let greeting = match survey::health(endpoint, &cell.revision).await? {
        Health::Speaks(greeting) => greeting,
        Health::Refuses(answer) => {
            // The survey tries every revision, and the row is about this one.
            let mut session =
                Session::new(endpoint.clone().traced(&watch.trace), cell.revision.clone());
            session.handshake().await?;
            session.close().await;
            traces::write(&folder, cell, REFUSAL, &watch.transcript(&[]).await)?;
            return Ok(Evidence {
                refused: Some(answer),
                ..Evidence::default()
            });
        }
    };
    let scenarios = run.selection.scenarios_of(cell);
    let mut evidence = Evidence {
        absent_tools: absent_tools(endpoint, cell, &scenarios).await,
        is_stdio: !endpoint.features().http,
        ..Evidence::default()
    };
    // A server whose handshake is broken has not said what it lacks.
    if run.selection.declared_only && greeting.is_object() {
        evidence.undeclared = undeclared(&scenarios, &greeting);
    }

    run.runner.installed().await?;
    let turn = run.runner.turn().await;
    let earlier_deaths = target.deaths(false).await.len();
    // The runner takes one scenario or one group, and each start costs most of a second.
    let starts = match run.selection.suite {
        Some(suite) => vec![["--suite", run.runner.group(suite, &cell.revision)]],
        None => scenarios
            .iter()
            .filter(|scenario| evidence.skip_of(scenario).is_none())
            .map(|scenario| ["--scenario", scenario])
            .collect(),
    };
    let has_one_start = starts.len() == 1;
    let suite = through_relay(run, cell, endpoint, &watch, &starts, has_one_start);
    let mut traffic = progress::step(&format!("Run {cell}"), suite).await?;
    drop(turn);
    let has_died = target.deaths(false).await.len() > earlier_deaths;
    if scenarios.contains(catalog::HURRIED) && !has_died {
        for _ in 0..HURRIED_REPEATS {
            if !hurried_checks(run, cell).iter().any(may_be_late) {
                break;
            }
            traffic.add(repeat_hurried(run, cell, endpoint, &watch).await?);
        }
    }
    traces::write_suite(&folder, cell, &watch).await?;
    let deaths = target.deaths(false).await.split_off(earlier_deaths);

    let mut started = BTreeMap::new();
    for (name, path) in files::entries(&folder.join(OFFICIAL))? {
        let Some((scenario, stamp)) = scenario_of(&name, cell.direction) else {
            continue;
        };
        started.insert(stamp.to_owned(), scenario.to_owned());
        // The runner's group may be wider than the selection.
        if !scenarios.contains(scenario) {
            files::remove(&path)?;
        }
    }
    evidence.traffic = traffic;
    for death in &deaths {
        if let Some(scenario) =
            running_at(death, &started).filter(|scenario| scenarios.contains(scenario))
        {
            evidence
                .deaths
                .insert(scenario.into(), death.fault.to_string());
            target.mark_deaths_reported(1);
        }
    }
    Ok(evidence)
}

/// `started` has each scenario by the stamp of its start.
fn running_at<'a>(death: &Death, started: &'a BTreeMap<String, String>) -> Option<&'a str> {
    let (_, scenario) = started.range(..=stamp_of(death.at)).next_back()?;
    Some(scenario)
}

/// Our other suites can take enough of the machine to make a sound reply late, so the scenario
/// gets another try without them.
async fn repeat_hurried(
    run: &Run<'_>,
    cell: &Cell,
    endpoint: &Endpoint,
    watch: &Watch,
) -> Result<Traffic> {
    let first = hurried_checks(run, cell);
    files::remove(&hurried_folder(run, cell)?)?;

    let _turn = run.runner.sole_turn().await;
    let starts = [["--scenario", catalog::HURRIED]];
    let title = format!("Repeat {} of {cell}, as a reply was late", catalog::HURRIED);
    let traffic = progress::step(
        &title,
        through_relay(run, cell, endpoint, watch, &starts, false),
    )
    .await?;

    let file = hurried_folder(run, cell)?.join(CHECKS);
    let second = files::read_json(&file, CHECKS_LIMIT)?;
    files::write(&file, files::json(&with_lasting_findings(second, first)))?;
    Ok(traffic)
}

fn hurried_folder(run: &Run<'_>, cell: &Cell) -> Result<PathBuf> {
    let folders = files::entries(&run.results.unfinished_folder(cell).join(OFFICIAL))?;
    let is_hurried = |name: &str| {
        scenario_of(name, cell.direction).is_some_and(|(own, _)| own == catalog::HURRIED)
    };
    let found = folders.into_iter().find(|(name, _)| is_hurried(name));
    found
        .map(|(_, path)| path)
        .ok_or_else(|| failure!("the runner has left no results of {}", catalog::HURRIED))
}

/// Results that are missing or damaged are reported when the suite is judged.
fn hurried_checks(run: &Run<'_>, cell: &Cell) -> Vec<Value> {
    hurried_folder(run, cell)
        .and_then(|folder| files::read_json(&folder.join(CHECKS), CHECKS_LIMIT))
        .unwrap_or_default()
}

fn is_finding(check: &Value) -> bool {
    check["status"] == "FAILURE" || check["status"] == "WARNING"
}

/// Whether it is a finding that the runner's own deadline can have caused. One about a message
/// that did come has that message in its details.
fn may_be_late(check: &Value) -> bool {
    let id = check["id"].as_str().unwrap_or_default();
    let has_details = check["details"]
        .as_object()
        .is_some_and(|details| !details.is_empty());
    is_finding(check) && catalog::HURRIED_CHECKS.contains(&id) && !has_details
}

/// A finding that no deadline can have caused stands, even if the second try does not meet it.
fn with_lasting_findings(mut second: Vec<Value>, first: Vec<Value>) -> Vec<Value> {
    for finding in first {
        let is_same =
            |check: &Value| check["id"] == finding["id"] && check["name"] == finding["name"];
        let is_met_again = second
            .iter()
            .any(|check| is_same(check) && is_finding(check));
        if is_finding(&finding) && !may_be_late(&finding) && !is_met_again {
            second.retain(|check| !is_same(check));
            second.push(finding);
        }
    }
    second
}

/// Starts the runner with each pair of arguments in turn.
async fn through_relay(
    run: &Run<'_>,
    cell: &Cell,
    endpoint: &Endpoint,
    watch: &Watch,
    starts: &[[&str; 2]],
    has_one_log: bool,
) -> Result<Traffic> {
    let folder = &run.results.unfinished_folder(cell);
    let relay = Relay::start_at(
        ListenAddress::loopback(),
        endpoint.clone(),
        cell.revision.clone(),
        &watch.trace,
    )?;
    for arguments in starts {
        let mut command = run.runner.command(cell, folder).await?;
        command.args(arguments);
        command.env(
            tools::PRIVATE_ARGUMENTS,
            json!(["--url", relay.url.as_str()]).to_string(),
        );
        let log = if has_one_log {
            "runner.log".into()
        } else {
            format!("runner-{}.log", arguments[1])
        };
        let process = Process::spawn("the runner", &mut command, &folder.join(log))?;
        tokio::select! {
            biased;
            outage = relay.outage() => return Err(outage.into()),
            finished = runner::finish(&process) => finished?,
        }
        if relay.traffic()?.is_empty() {
            return Err(process.failure("sent no request"));
        }
    }
    if let Health::Refuses(answer) = survey::health(endpoint, &cell.revision).await? {
        return Err(failure!("the target changed during the suite: {answer}"));
    }
    Ok(relay.traffic()?)
}

fn undeclared(scenarios: &BTreeSet<&str>, greeting: &Value) -> BTreeMap<String, String> {
    let mut needs = Vec::new();
    for &scenario in scenarios {
        needs.extend(
            catalog::capabilities_for(scenario)
                .iter()
                .map(|&pointer| (scenario, pointer)),
        );
    }
    if scenarios.contains("caching") {
        needs.extend(catalog::CACHING_CHECKS);
    }
    needs.retain(|(_, pointer)| !survey::declares(greeting, pointer));
    let reason = |pointer: &str| {
        format!(
            "the server does not declare the capability `{}`",
            &pointer[1..]
        )
    };
    needs
        .into_iter()
        .map(|(name, pointer)| (name.into(), reason(pointer)))
        .collect()
}

/// The tools that get the answer of one that does not exist. A gateway may serve a tool that it
/// does not list, so the list cannot tell.
async fn absent_tools(
    endpoint: &Endpoint,
    cell: &Cell,
    scenarios: &BTreeSet<&str>,
) -> BTreeSet<String> {
    let selected = catalog::PASSED_BY_AN_UNKNOWN_TOOL
        .into_iter()
        .filter(|(name, _)| scenarios.contains(name));
    let needed: BTreeSet<_> = selected.map(|(_, tool)| tool).collect();
    let mut absent = BTreeSet::new();
    let mut session = Session::new(endpoint.clone(), cell.revision.clone());
    // What goes wrong here is for the suite to find.
    if !needed.is_empty()
        && let Ok(None) = session.open().await
        && let Some(for_unknown) = answer_for(&mut session, ABSENT).await
    {
        for tool in needed {
            if answer_for(&mut session, tool).await.as_ref() == Some(&for_unknown) {
                absent.insert(tool.into());
            }
        }
    }
    session.close().await;
    absent
}

/// The result or error of a call, without the tool's name.
async fn answer_for(session: &mut Session, tool: &str) -> Option<String> {
    let exchange = session
        .request("tools/call", json!({ "name": tool, "arguments": {} }))
        .await
        .ok()?;
    let (Answer::Result(answer) | Answer::Error(answer)) = exchange.reply.answer()? else {
        return None;
    };
    Some(String::from_utf8_lossy(answer).replace(tool, ""))
}

#[test]
fn a_second_try_excuses_only_a_check_with_a_deadline() {
    let checks = |status: &str| {
        let ids = [catalog::HURRIED_CHECKS[0], "another"];
        Vec::from(ids.map(|id| json!({ "id": id, "status": status })))
    };
    let merged = with_lasting_findings(checks("SUCCESS"), checks("FAILURE"));
    assert_eq!(
        merged,
        [checks("SUCCESS").remove(0), checks("FAILURE").remove(1)]
    );
}

#[test]
fn a_finding_about_a_message_that_came_is_not_late() {
    let mut check = json!({ "id": catalog::HURRIED_CHECKS[1], "status": "FAILURE", "details": {} });
    assert!(may_be_late(&check));
    check["details"] = json!({ "frame": { "method": "notifications/message" } });
    assert!(!may_be_late(&check));
}
