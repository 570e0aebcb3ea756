//! What a failing row shows, and the log of `-v`.

use crate::support::mock::{Act, Mock};
use crate::support::{BINARY, Fixture, Run, Workspace};

const SCENARIOS: &str = "\
scenarios:
  - name: echoes
    rule: https://example.com/rule
    vars: { word: hel }
    steps:
      - op: ToolsCall
        input: { name: echo, arguments: { message: \"${word}lo\" } }
        expect:
          result: { content: [{ text: goodbye }] }
  - name: echoes-too
    steps: [{ op: ToolsList, expect: { status: success } }]
";

/// Runs the command that the first failing row of a JSON report offers.
fn repeat(workspace: &Workspace, run: &Run) -> Run {
    let report = run.json();
    let mut rows = report["rows"].as_array().unwrap().iter();
    let command = rows
        .find_map(|row| row["cause"]["repeat"].as_str())
        .unwrap();
    workspace.run(&format!(
        "{} --format json",
        command.strip_prefix(BINARY).unwrap()
    ))
}

#[test]
fn a_failing_step_shows_its_lines_its_request_and_the_reply() {
    let fixture = Fixture::start("dual");
    let workspace = Workspace::new();
    workspace.write("mine.yml", SCENARIOS);
    workspace
        .run(&format!(
            "scenario run mine.yml --url {} --junit junit.xml",
            fixture.url
        ))
        .exits(1)
        .says(r#""arguments":{"message":"hello"}"#)
        .says(r#"expected "goodbye""#)
        .says("received  HTTP 200")
        .says("see https://example.com/rule")
        .says("--> mine.yml:9:33")
        .says("--exact --filter mine/echoes\n")
        .never_says("tools/list");
    assert!(workspace.read("junit.xml").contains("mine.yml:9:33"));
}

#[test]
fn the_offered_command_repeats_that_check_alone() {
    let fixture = Fixture::start("dual");
    let mock = Mock::on(&fixture.url, "tools/call", |request| {
        Act::Json(200, request.error(-1))
    });
    let workspace = Workspace::new();
    workspace.write("mine.yml", SCENARIOS);
    for command in [
        "scenario run mine.yml --filter=echo".into(),
        "p -p legacy".into(),
        format!("diff --reference-url {}", fixture.url),
        "c r -C 2025-11-25 --scenario tools-list,tools-call-image".into(),
    ] {
        let run = workspace
            .run(&format!("{command} --url {} --format json", mock.url))
            .exits(1);
        let first_failure = run
            .rows()
            .into_iter()
            .find(|row| row.starts_with("FAIL"))
            .unwrap();
        assert_eq!(repeat(&workspace, &run).exits(1).rows(), [first_failure]);
    }
    workspace
        .run(&format!("probe --url {} --filter toolcall", fixture.url))
        .exits(3)
        .says("nothing is selected");
}

#[cfg(unix)]
#[test]
fn a_server_that_we_started_shows_its_log_from_that_request_on() {
    let workspace = Workspace::new();
    workspace.write("mine.yml", SCENARIOS);
    let server = format!(
        "echo at-the-start; KEY=Zq7-in-the-line exec {BINARY} -vv fixture serve --port {{port}}"
    );
    let run = workspace.run(&format!(
        "scenario run mine.yml --url http://127.0.0.1:{{port}}/mcp --server-command '{server}' --format json"
    ));
    let run = run.exits(1).never_says("Zq7");
    let log = run.json()["rows"][0]["cause"]["logs"][0]["lines"].to_string();
    assert!(log.contains("hello"), "{log}");
    assert!(
        !log.contains("at-the-start") && !log.contains("server/discover"),
        "{log}"
    );
}

#[test]
fn the_log_has_steps_and_then_traffic_too() {
    let fixture = Fixture::start("dual");
    let workspace = Workspace::new();
    for (command, step) in [
        ("probe", "calling the plugin mcp-probe"),
        (
            "scenario run --filter text-comes-back",
            "running catalogs/text-comes-back-whole",
        ),
        (
            "conformance run --scenario tools-call-image",
            "started the runner",
        ),
        (
            "load --smoke --run-time 100ms",
            "calling the plugin locust-audit",
        ),
    ] {
        let run = |flag: &str| {
            workspace
                .run(&format!("{command} --url {} {flag}", fixture.url))
                .exits(0)
        };
        run("").never_says(step);
        run("-v").says(step).never_says("jsonrpc");
        let loud = run("-vv --format json");
        assert!(
            loud.stderr.contains(r#""method":"tools/call""#)
                && loud.stderr.contains(r#""content":["#)
        );
        assert_eq!(loud.json()["exit_code"], 0);
    }
}

#[test]
fn a_bundled_scenario_is_printed_ready_to_run() {
    let fixture = Fixture::start("dual");
    let workspace = Workspace::new();
    workspace.write(
        "copy.yml",
        workspace
            .run("scenario show text-comes-back-whole")
            .exits(0)
            .stdout,
    );
    let run = workspace.run(&format!(
        "scenario run copy.yml --url {} --format json",
        fixture.url
    ));
    assert_eq!(
        run.exits(0).rows(),
        ["PASS 2026-07-28 scenario::url::copy/text-comes-back-whole"]
    );
    workspace
        .run("scenario show text-comes-back-hole")
        .exits(2)
        .says("did you mean `text-comes-back-whole`?");
}
