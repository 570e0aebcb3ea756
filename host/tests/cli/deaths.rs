//! A server that we started and that dies on a request has a finding, and is started again.

use std::fs;

use crate::support::mock::{Act, Mock, silence};
use crate::support::{BINARY, Fixture, Run, Workspace, signal};

/// Runs a command on a server that is killed whenever it gets a request of `method`.
fn run_on_fragile(workspace: &Workspace, command: &str, method: &'static str) -> Run {
    let fixture = Fixture::start("dual");
    let pid = workspace.path("pid");
    let killer = Mock::on(&fixture.url, method, move |_| {
        signal(fs::read_to_string(&pid).unwrap().trim(), "KILL");
        silence()
    });
    let server = format!(
        "echo $$ > pid; echo last words; CF_FIXTURE_FORWARD_TO={} exec {BINARY} fixture serve \
         --port $PORT",
        killer.url
    );
    let command = command.replace("REFERENCE", &fixture.url);
    let run = workspace.run(&format!(
        "{command} --url http://127.0.0.1:{{port}}/mcp --server-command '{server}'"
    ));
    workspace.assert_no_processes();
    run.exits(1).says("| last words")
}

#[test]
fn in_a_probe() {
    run_on_fragile(&Workspace::new(), "probe", "tools/list")
        .says("FAIL 2026-07-28 probe::url::tools_list")
        .says("the server died");
}

#[test]
fn in_scenarios_in_turn_and_side_by_side() {
    let workspace = Workspace::new();
    workspace.write(
        "own.yml",
        "scenarios:\n- {name: kills, steps: [{op: PromptsList}]}\n- {name: later, steps: [{op: \
         ToolsList}]}\n",
    );
    for jobs in [1, 2] {
        run_on_fragile(
            &workspace,
            &format!("scenario run own.yml --jobs {jobs}"),
            "prompts/list",
        )
        .says("FAIL 2026-07-28 scenario::url::own/kills")
        .says("PASS 2026-07-28 scenario::url::own/later");
    }
}

#[test]
fn in_a_diff() {
    let command = "diff --reference-url REFERENCE --protocol-version legacy";
    run_on_fragile(&Workspace::new(), command, "prompts/list")
        .says("FAIL 2025-11-25 diff::url::prompts/list")
        .says("PASS 2025-11-25 diff::url::resources/list");
}

#[test]
fn in_a_suite() {
    let command = "conformance run --scenario prompts-list,tools-list";
    run_on_fragile(&Workspace::new(), command, "prompts/list")
        .says("FAIL 2026-07-28/dual server::url::prompts-list")
        .says("PASS 2026-07-28/dual server::url::tools-list");
}

#[test]
fn under_load() {
    let command = "load --smoke --run-time 300ms --max-error-rate 100%";
    run_on_fragile(&Workspace::new(), command, "tools/call").says("FAIL server stays-up");
}

#[test]
fn a_server_that_only_drops_one_connection_is_not_said_to_have_died() {
    let fixture = Fixture::start("dual");
    let mock = Mock::on(&fixture.url, "tools/call", |_| Act::Raw(String::new()));
    Workspace::new()
        .run(&format!("probe --url {}", mock.url))
        .exits(1)
        .says("dropped the connection")
        .never_says("died");
}
