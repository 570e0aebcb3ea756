//! Other versions of the official runner.

use serde_json::{Value, json};

use crate::support::Workspace;

const DIRECT: &str = "conformance run --lane fixture-direct --server-era dual";
const CELL: &str = ".integration/conformance/2026-07-28/dual";

fn evidence(workspace: &Workspace, revision: &str) -> Value {
    let path = format!(".integration/conformance/{revision}/dual/fixture-direct/evidence.json");
    workspace.read(&path).parse().unwrap()
}

#[test]
fn another_runner_gives_its_own_scenarios_and_loses_no_pass() {
    let workspace = Workspace::new();
    let line = format!("{DIRECT} --client-era dual");
    let listed = || {
        ["2025-06-18", "2025-11-25", "2026-07-28"]
            .map(|revision| evidence(&workspace, revision)["listed"].clone())
    };
    workspace
        .run(&format!("{line} --scenario tools-list"))
        .exits(0)
        .says("conformance@0.2.0-alpha.12");
    let built_in = listed();
    // It has no --timeout, and one check less in this scenario.
    workspace
        .run(&format!(
            "{line} --scenario tools-list --runner 0.2.0-alpha.11"
        ))
        .exits(0)
        .says("Tested runner @modelcontextprotocol/conformance@0.2.0-alpha.11");
    assert_eq!(listed(), built_in);
    workspace.run("conformance gate").exits(0);
}

#[test]
fn a_runner_that_cannot_be_had_is_no_verdict() {
    let workspace = Workspace::new();
    workspace.run(&format!("{DIRECT} --runner latest")).exits(2);
    workspace
        .run(&format!("{DIRECT} --runner 0.0.0-absent"))
        .exits(3)
        .says("cannot install @modelcontextprotocol/conformance@0.0.0-absent");
}

#[test]
fn a_new_scenario_that_the_fixture_fails_is_not_covered() {
    let workspace = Workspace::new();
    workspace
        .run(&format!("{DIRECT} --scenario tools-list"))
        .exits(0);
    // As a later runner would have left them.
    let mut evidence = evidence(&workspace, "2026-07-28");
    for (scenario, status) in [("served", "SUCCESS"), ("unserved", "FAILURE")] {
        for key in ["listed", "scenarios"] {
            evidence[key].as_array_mut().unwrap().push(scenario.into());
        }
        let folder = format!("server-{scenario}-2027-01-01T00-00-00-000Z");
        let checks = json!([{ "id": "new", "status": status, "errorMessage": "no such tool" }]);
        workspace.write(
            &format!("{CELL}/fixture-direct/official/{folder}/checks.json"),
            checks.to_string(),
        );
    }
    workspace.write(
        &format!("{CELL}/fixture-direct/evidence.json"),
        evidence.to_string(),
    );
    let metadata = format!("{CELL}/fixture-direct/metadata.json");
    workspace.write(
        &metadata,
        workspace.read(&metadata).replace("alpha.12", "alpha.99"),
    );
    workspace
        .run("conformance gate")
        .exits(0)
        .says("PASS 2026-07-28/dual server::fixture-direct::served")
        .says("SKIP 2026-07-28/dual server::fixture-direct::unserved")
        .says("not covered: the fixture cannot serve this scenario: no such tool");

    workspace.shell(&format!("rm {CELL}/fixture-direct/evidence.json"));
    workspace
        .run("conformance gate")
        .exits(3)
        .says("whose scenarios are not known");
}
