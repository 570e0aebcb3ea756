//! `check`, on a server whose faults are switched on one at a time.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{REPOSITORY, Run, Workspace, wait_for};

const QUICK: &str = "check --skip conformance --timeout 3s --format json";
const TWO_READERS: &str = "--identity ada=ADA --identity ben=BEN";

fn over_stdio(faults: &str) -> String {
    format!("--stdio 'python3 {REPOSITORY}/host/tests/servers/library.py {faults}'")
}

fn over_http(faults: &str) -> String {
    let command = format!("python3 {REPOSITORY}/host/tests/servers/library.py {{port}} {faults}");
    format!("--url http://127.0.0.1:{{port}}/mcp --server-command '{command}'")
}

fn workspace() -> Workspace {
    let mut workspace = Workspace::new();
    workspace
        .set("ADA", "token-of-ada")
        .set("BEN", "token-of-ben");
    workspace
}

fn called_tools(workspace: &Workspace) -> Vec<String> {
    let log = workspace.read("calls.log");
    BTreeSet::from_iter(log.lines().map(String::from))
        .into_iter()
        .collect()
}

/// The run has one row that is no pass or skip, and this is it.
#[track_caller]
fn only_finding(run: &Run, verdict: &str, name: &str) -> Value {
    let mut rows = run.json()["rows"].as_array().unwrap().clone();
    rows.retain(|row| row["verdict"] != "PASS" && row["verdict"] != "SKIP");
    let found: Vec<_> = rows
        .iter()
        .map(|row| format!("{} {}", row["verdict"], row["name"]))
        .collect();
    assert_eq!(
        found,
        [format!("\"{verdict}\" \"{name}\"")],
        "{}{}",
        run.stdout,
        run.stderr
    );
    assert_eq!(run.code, i32::from(verdict != "WARN"), "{}", run.stderr);
    rows.remove(0)
}

#[track_caller]
fn assert_notes(row: &Value, words: &str) {
    let notes = row["notes"].as_array().unwrap();
    assert!(
        notes
            .iter()
            .any(|note| note.as_str().unwrap().contains(words)),
        "no {words} in {notes:?}"
    );
}

#[test]
fn a_sound_server_passes_and_only_what_is_safe_is_called() {
    let workspace = workspace();
    workspace
        .run(&format!("check --strict --bless {}", over_http("")))
        .exits(0)
        .says("PASS 2025-11-25/dual server::url::tools-list")
        .says("not called unless --tool names them: burn")
        .says("SKIP 2025-11-25 gateway::url");
    // The other transport is held to the same files, and loses no pass.
    workspace
        .run(&format!("check --strict {}", over_stdio("")))
        .exits(0)
        .says("PASS 2025-11-25 contract::stdio::unchanged");

    let safe = [
        "book",
        "cf_integration_absent",
        "environment",
        "find",
        "loans",
        "wait",
    ];
    assert_eq!(called_tools(&workspace), safe);
    for (path, content) in workspace.files("") {
        assert!(!content.contains("PRIVATE_VALUE"), "{}", path.display());
    }
    workspace.assert_no_processes();
}

#[test]
fn the_user_adds_and_excludes_tools() {
    let workspace = workspace();
    let calls = format!("check --only calls {}", over_stdio(""));
    workspace
        .run(&format!("{calls} --exclude-tool enviroment"))
        .exits(2)
        .says("did you mean `environment`?");
    assert!(!workspace.path("calls.log").exists());

    workspace.write(
        "cf-integration.yml",
        "check:\n  tools: [burn]\n  exclude-tools: [environment]\n  examples: 4\n",
    );
    workspace
        .run(&format!("{calls} --exclude-tool wait"))
        .exits(0)
        .says("4 calls");
    assert_eq!(called_tools(&workspace), ["book", "burn", "find", "loans"]);
}

#[test]
fn each_fault_of_a_tool_has_its_row_and_its_smallest_call() {
    let faults = [
        ("dies-on-accents", "FAIL", "find/crash", r#"{"text":"😀"}"#),
        (
            "stuck-on-old",
            "FAIL",
            "find/hang",
            r#"{"text":"","filter":{"shelf":"old"}}"#,
        ),
        (
            "first-tag",
            "FAIL",
            "find/internal-error",
            r#"{"text":"","filter":{"tags":[]}}"#,
        ),
        (
            "short-buffer",
            "FAIL",
            "find/stack-trace",
            &format!("\"{}\"", "a".repeat(101)),
        ),
        (
            "leaky",
            "FAIL",
            "find/password",
            r#"{"text":"","limit":50}"#,
        ),
        ("chatty", "FAIL", "find/noise-on-stdout", "nothing to find"),
        ("unwired", "FAIL", "book/not-callable", "method not found"),
        (
            "throws",
            "WARN",
            "find/uncaught-exception",
            "reading 'title'",
        ),
        (
            "sdk-refuses-output",
            "FAIL",
            "find/bad-result",
            r#"{"text":"","limit":0}"#,
        ),
        ("null-year", "FAIL", "book/bad-result", r#"{"number":1}"#),
        (
            "lenient",
            "WARN",
            "wait/accepts-invalid-input",
            "/seconds is past its minimum of 0",
        ),
        (
            "sleeps",
            "WARN",
            "wait/slow-with-a-large-number",
            "may be a duration",
        ),
    ];
    for (fault, verdict, name, words) in faults {
        let workspace = workspace();
        let run = workspace
            .run(&format!("{QUICK} {}", over_stdio(fault)))
            .never_says("made-up-4-tests");
        assert_notes(
            &only_finding(&run, verdict, &format!("calls::stdio::{name}")),
            words,
        );
        workspace.assert_no_processes();
    }
}

#[test]
fn each_fault_over_http_has_its_row() {
    let faults = [
        ("dies-on-accents", "find/crash", "died"),
        ("one-at-a-time", "loans/crash", "`ada` and `ben`"),
        ("ascii-log", "find/internal-error", "HTTP 500"),
        (
            "shared-reader",
            "loans/answer-of-another-caller",
            "`ada` and `ben`",
        ),
    ];
    for (fault, name, words) in faults {
        let run = workspace().run(&format!("{QUICK} {TWO_READERS} {}", over_http(fault)));
        assert_notes(
            &only_finding(&run, "FAIL", &format!("calls::url::{name}")),
            words,
        );
    }
}

#[test]
fn a_server_that_throttles_is_waited_for() {
    let workspace = workspace();
    workspace
        .run(&format!(
            "check --only calls {TWO_READERS} {}",
            over_http("throttles")
        ))
        .exits(0)
        .says("`ada` and `ben` each got their own answer");
    assert_eq!(workspace.read("calls.log").matches("HTTP 429").count(), 1);
}

#[test]
fn a_failure_comes_with_a_command_and_a_scenario_that_show_it() {
    let workspace = workspace();
    let run = workspace.run(&format!("{QUICK} {}", over_stdio("first-tag")));
    let cause = &only_finding(&run, "FAIL", "calls::stdio::find/internal-error")["cause"];
    let output = workspace.shell(&format!("! {} 2>&1", cause["repeat"].as_str().unwrap()));
    assert!(output.contains("list index out of range"), "{output}");

    workspace.write("scenarios/kept.yml", cause["sources"][0].as_str().unwrap());
    let own = "check --only scenarios --format json";
    let run = workspace.run(&format!("{own} {}", over_stdio("first-tag")));
    only_finding(&run, "FAIL", "scenarios::stdio::kept/find internal-error");
    workspace.run(&format!("{own} {}", over_stdio(""))).exits(0);
}

#[test]
fn a_blessed_fault_excuses_no_other_and_goes_stale() {
    let workspace = workspace();
    workspace
        .run(&format!("{QUICK} --bless {}", over_stdio("first-tag")))
        .exits(0);
    workspace
        .run(&format!("{QUICK} {}", over_http("first-tag")))
        .exits(0)
        .says("XFAIL");
    workspace
        .run(&format!("{QUICK} {}", over_http("first-tag ascii-log")))
        .exits(1)
        .says("the baseline excuses another fault here");
    let run = workspace.run(&format!("{QUICK} {}", over_stdio("")));
    only_finding(&run, "XPASS", "calls::stdio::find/internal-error");
}

#[test]
fn each_fault_of_the_protocol_or_the_catalog_has_its_row() {
    let faults = [
        (
            "ignores-nameless",
            "protocol::stdio::requests/answers-a-bad-tool-call",
            "timed out",
        ),
        (
            "dangling",
            "catalog::stdio::burn/broken-reference",
            "/inputSchema/properties/title/$ref",
        ),
        (
            "draft-4",
            "catalog::stdio::burn/invalid-schema",
            "/copies/exclusiveMinimum",
        ),
    ];
    for (fault, name, words) in faults {
        let run = workspace().run(&format!("{QUICK} {}", over_stdio(fault)));
        assert_notes(&only_finding(&run, "FAIL", name), words);
    }

    for name in [
        "survives-text-that-is-no-message",
        "survives-params-of-the-wrong-type",
    ] {
        let target = over_stdio("trusts-the-envelope");
        let run = workspace().run(&format!("{QUICK} --filter {name} {target}"));
        assert_notes(
            &only_finding(&run, "FAIL", &format!("protocol::stdio::requests/{name}")),
            "died",
        );
    }
}

#[test]
fn the_contract_fails_on_what_a_caller_loses() {
    let workspace = workspace();
    let contract = "check --only contract --format json";
    workspace
        .run(&format!("{contract} {}", over_stdio("")))
        .exits(3)
        .says("no catalog is blessed");
    workspace
        .run(&format!("{contract} --bless {}", over_stdio("")))
        .exits(0);

    let faults = [
        (
            "fewer-shelves",
            "find",
            "the input /filter/shelf no longer accepts \"old\"",
        ),
        ("no-year", "book", "the output /year is removed"),
        ("writes", "loans", "it is no longer read-only"),
    ];
    for (fault, tool, words) in faults {
        let run = workspace.run(&format!("{contract} {}", over_http(fault)));
        assert_notes(
            &only_finding(&run, "FAIL", &format!("contract::url::{tool}")),
            words,
        );
    }
    workspace
        .run(&format!("{contract} {}", over_stdio("grown")))
        .exits(0)
        .says("compatible: /inputSchema/properties/overdue is new");

    // A named target has a catalog of its own.
    workspace.write(
        "cf-integration.yml",
        format!("targets:\n  mine: {{ stdio: python3 {REPOSITORY}/host/tests/servers/library.py writes }}\n"),
    );
    workspace.run(contract).exits(3).says("contract/@mine.json");
}

#[test]
fn watch_runs_again_when_a_file_changes() {
    let workspace = workspace();
    workspace.write("faults", "");
    workspace.write(".gitignore", "calls.log");
    let mut running = workspace.start(&format!(
        "check --watch --only catalog {}",
        over_stdio("$(cat faults)")
    ));
    running.wait_for_stderr("Waiting for a file to change");

    workspace.write("faults", "dangling");
    wait_for("the second run", || {
        running.stderr().matches("Waiting for").count() == 2
    });
    running.signal("INT");
    running
        .wait()
        .exits(130)
        .says("PASS 2025-11-25 catalog::stdio::valid")
        .says("faults has changed")
        .says("FAIL 2025-11-25 catalog::stdio::burn/broken-reference");
}

#[test]
fn a_gateway_is_held_to_the_embedded_baselines() {
    Workspace::new()
        .run("check --lane controlplane")
        .exits(0)
        .says("gateway::built-in-data-plane::tools/list")
        .says("server::built-in-data-plane::tools-call-image");
}

#[test]
fn a_tool_that_never_gives_a_result_does_not_pass() {
    let workspace = workspace();
    let calls = |options: &str| workspace.run(&format!("check --only calls {options}"));
    calls(&over_stdio("no-database"))
        .exits(0)
        .says("SKIP 2025-11-25 calls::stdio::find")
        .says("the database is not configured");
    calls(&format!("--bless {}", over_stdio(""))).exits(0);
    calls(&over_stdio("no-database"))
        .exits(1)
        .says("FAIL 2025-11-25 calls::stdio::find");
}

#[test]
fn a_list_that_cannot_be_read_to_its_end_fails_and_is_not_blessed() {
    for (fault, part, method) in [
        ("broken-templates", "catalog", "resources/templates/list"),
        ("circling", "calls", "tools/list"),
        ("circling", "contract --bless", "tools/list"),
    ] {
        let workspace = workspace();
        workspace
            .run(&format!("check --only {part} {}", over_stdio(fault)))
            .exits(1)
            .says(&format!("::stdio::{method}"));
        assert!(workspace.files("tests").is_empty());
    }
}

#[test]
fn a_server_that_moves_to_another_revision_does_not_leave_its_baselines_behind() {
    let workspace = workspace();
    for command in ["check --only calls", "probe"] {
        let run = |options: &str, fault| {
            workspace.run(&format!("{command} {options} {}", over_stdio(fault)))
        };
        run("--bless", "older").exits(0);
        run("", "").exits(1).says("was blessed at 2025-06-18");
        run("-p legacy", "").exits(0);
        run("--bless", "").exits(0);
        run("", "").exits(0);
    }
}

#[test]
fn a_folder_of_scenarios_that_cannot_be_read_is_not_taken_for_an_empty_one() {
    let workspace = workspace();
    workspace.shell("mkdir scenarios && ln -s absent scenarios/gone.yml");
    workspace
        .run(&format!("check --only probe,scenarios {}", over_stdio("")))
        .exits(2)
        .says("gone.yml");
}

#[test]
fn a_catalog_that_was_blessed_under_another_name_is_pointed_out() {
    let workspace = workspace();
    let check = "check --only probe,contract";
    workspace
        .run(&format!("{check} --bless {}", over_stdio("")))
        .exits(0);
    let command = format!("python3 {REPOSITORY}/host/tests/servers/library.py");
    workspace.write(
        "cf-integration.yml",
        format!("targets: {{ mine: {{ stdio: {command} }} }}"),
    );
    workspace
        .run(check)
        .exits(0)
        .says("SKIP 2025-11-25 contract::@mine")
        .says("contract/server.json is for a server that is named in another way");
}
