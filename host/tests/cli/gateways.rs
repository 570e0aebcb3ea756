//! The packs for gateways, on a small sound proxy whose faults are switched on one at a time.

use std::collections::BTreeSet;

use crate::support::Workspace;

/// The proxy's fault, the scenario that it fails, the verdict, and words of the reason.
const FAULTS: [(&str, &str, &str, &str); 28] = [
    (
        "hangs-on-500",
        "faults/reports-a-backends-http-500",
        "FAIL",
        "timed out",
    ),
    (
        "hangs-on-drop",
        "faults/reports-a-dropped-connection",
        "FAIL",
        "timed out",
    ),
    (
        "passes-garbage",
        "faults/reports-garbage",
        "FAIL",
        "<garbage, as ordered>",
    ),
    (
        "passes-wrong-id",
        "faults/reports-a-wrong-id",
        "FAIL",
        "no JSON-RPC response for id",
    ),
    (
        "hangs-on-cut",
        "faults/reports-a-cut-stream",
        "FAIL",
        "timed out",
    ),
    (
        "tries-again",
        "faults/runs-a-tool-at-most-once",
        "FAIL",
        "/result/executions",
    ),
    (
        "broken-by-500",
        "faults/keeps-the-session-after-a-fault",
        "FAIL",
        "the backend failed: earlier",
    ),
    (
        "impatient",
        "faults/waits-for-a-slow-backend",
        "FAIL",
        "the backend failed",
    ),
    (
        "one-call-at-a-time",
        "faults/a-frozen-call-blocks-no-other",
        "FAIL",
        "another call works",
    ),
    (
        "ignores-hang-ups",
        "faults/a-cancellation-arrives",
        "WARN",
        "cancelled",
    ),
    (
        "waits-for-both",
        "faults/a-frozen-backend-blocks-no-other",
        "FAIL",
        "timed out",
    ),
    (
        "patient",
        "faults/a-frozen-backend-blocks-no-list",
        "FAIL",
        "tools/list",
    ),
    (
        "broken-by-drop",
        "faults/recovers-from-an-outage",
        "FAIL",
        "the backend failed: earlier",
    ),
    (
        "hides-404",
        "faults/survives-a-backends-restart",
        "FAIL",
        "the backend failed: 404",
    ),
    (
        "rounds-numbers",
        "routing/arguments-arrive-unchanged",
        "FAIL",
        "9007199254740992",
    ),
    (
        "misroutes",
        "routing/each-call-reaches-its-backend",
        "FAIL",
        "/result/executions",
    ),
    (
        "lists-all",
        "routing/lists-only-the-virtual-servers-tools",
        "FAIL",
        "/result/tools",
    ),
    (
        "runs-all",
        "routing/runs-only-the-virtual-servers-tools",
        "FAIL",
        "test_fresh_result",
    ),
    (
        "renames-all",
        "routing/names-stay-stable",
        "WARN",
        "first-test_simple_text",
    ),
    (
        "caches:tools/list",
        "routing/a-changed-catalog-shows",
        "WARN",
        "test_added_",
    ),
    (
        "caches:tools/list",
        "routing/an-announced-change-shows",
        "FAIL",
        "test_added_",
    ),
    (
        "buffers",
        "routing/streams-are-not-held-back",
        "WARN",
        "expected 1 event",
    ),
    (
        "crosses:reply",
        "isolation/each-call-gets-its-own-reply",
        "FAIL",
        "/result/content/0/text",
    ),
    (
        "crosses:notifications/progress",
        "isolation/each-call-gets-its-own-progress",
        "FAIL",
        "/params/message",
    ),
    (
        "crosses:sampling/createMessage",
        "isolation/each-call-gets-its-own-requests",
        "FAIL",
        "/requests/0",
    ),
    (
        "forwards-the-token",
        "isolation/keeps-the-clients-credential",
        "FAIL",
        "has_credential",
    ),
    (
        "caches:tools/call",
        "isolation/a-tools-result-stays-private",
        "FAIL",
        "$not",
    ),
    (
        "caches:resources/read",
        "isolation/a-private-resource-stays-private",
        "FAIL",
        "$not",
    ),
];

fn assert_each_fault_is_found(pack: &str) {
    for (fault, scenario, verdict, words) in
        FAULTS.into_iter().filter(|case| case.1.starts_with(pack))
    {
        let workspace = Workspace::new();
        workspace.write_proxy_lane("", fault);
        let run = workspace.run(&format!(
            "check --only gateway --exact --filter {scenario} --strict --format json"
        ));

        let row = run.json()["rows"][0].clone();
        let notes = row["notes"].to_string();
        assert!(
            row["verdict"] == verdict && notes.contains(words),
            "{fault}: {row:#}\n{}",
            run.stderr
        );
        run.exits(1).never_says(&secret_of(&workspace));
        workspace.assert_no_processes();
    }
}

fn secret_of(workspace: &Workspace) -> String {
    let secrets = workspace.read(".integration/plugins/proxy/secrets.env");
    let mut lines = secrets.lines();
    lines
        .find_map(|line| line.strip_prefix("SECRET="))
        .unwrap()
        .into()
}

#[test]
fn each_scenario_of_faults_fails_for_its_own_reason() {
    assert_each_fault_is_found("faults/");
}

#[test]
fn each_scenario_of_routing_fails_for_its_own_reason() {
    assert_each_fault_is_found("routing/");
}

#[test]
fn each_scenario_of_isolation_fails_for_its_own_reason() {
    assert_each_fault_is_found("isolation/");
}

#[test]
fn a_sound_gateway_passes_every_scenario_with_no_baseline() {
    let workspace = Workspace::new();
    workspace.write_proxy_lane("up-", "");
    let rows = workspace.run("check --format json").exits(0).rows();

    let passed = rows
        .iter()
        .filter_map(|row| row.strip_prefix("PASS ")?.rsplit("::").next());
    let passed: BTreeSet<_> = passed.collect();
    let listed = workspace.run("scenario run --pack gateway --list").stdout;
    for scenario in listed.lines().filter_map(|line| line.split('\t').next()) {
        assert!(passed.contains(scenario), "{scenario} in {rows:#?}");
        assert!(
            FAULTS.iter().any(|case| case.1 == scenario),
            "{scenario} has no fault"
        );
    }
    // The relay has given the official runner's calls the prefix.
    assert!(passed.contains("tools-call-image") && passed.contains("prompts-get-simple"));
    workspace.assert_no_processes();
}

#[test]
fn a_failure_shows_what_the_backend_got() {
    let workspace = Workspace::new();
    workspace.write_proxy_lane("", "passes-garbage");
    workspace
        .run("scenario run --pack faults --filter reports-garbage")
        .exits(1)
        .says("forwarded POST")
        .says("answered  HTTP 200");
}

#[test]
fn users_can_give_orders_and_read_the_ledger() {
    let workspace = Workspace::new();
    let scenario = "scenarios:
- name: mine
  steps:
  - { op: Order, input: { fault: http-500 } }
  - { op: ToolsCall, input: { name: echo, arguments: { message: another } } }
  - { op: ToolsCall, input: { name: echo, arguments: { message: '${unique}' } }, expect: { http_status: 500 } }
  - op: Ledger
    expect: { result: { requests: [{ headers: { mcp-name: echo } }], executions: { $length: 1 } } }
";
    workspace.write("mine.yml", scenario);
    workspace
        .run("scenario run mine.yml --lane fixture-direct")
        .exits(0);

    workspace.write("mine.yml", scenario.replace("http-500", "http-501"));
    workspace
        .run("scenario check mine.yml")
        .exits(2)
        .says("mine.yml:4");
}

#[test]
fn what_a_lane_cannot_give_is_skipped_with_the_reason() {
    let workspace = Workspace::new();
    workspace.write_proxy_lane("", "");
    let lane = workspace.read("cf-integration.yml");
    workspace.write(
        "cf-integration.yml",
        lane.split("    identities").next().unwrap(),
    );
    workspace
        .run("scenario run --pack routing --pack isolation")
        .exits(0)
        .says("the lane has no layout `two-backends`")
        .says("the target has no identity `other-user`");
}
