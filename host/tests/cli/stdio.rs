//! Servers that speak on their standard input and output.

use serde_json::json;

use crate::support::{BINARY, REPOSITORY, Workspace};

fn faulty(faults: &str) -> String {
    format!("--stdio 'python3 {REPOSITORY}/host/tests/servers/stdio_server.py {faults}'")
}

fn starts(workspace: &Workspace) -> usize {
    workspace.read("starts.log").matches("start").count()
}

fn calling(name: &str, tool: &str, expected: &str) -> serde_json::Value {
    let expect = json!({ "result": { "content": [{ "text": expected }] } });
    json!({ "name": name, "steps": [{ "op": "ToolsCall", "input": { "name": tool }, "expect": expect }] })
}

#[test]
fn the_fixture_passes_every_command_and_http_is_skipped() {
    let workspace = Workspace::new();
    let run = |command: &str| {
        workspace
            .run(&format!(
                "{command} --stdio '{BINARY} fixture serve --stdio'"
            ))
            .exits(0)
    };
    for revision in ["2025-03-26", "legacy", "modern"] {
        run(&format!("scenario run -p {revision} --format json"))
            .says("streams/progress-arrives-in-order")
            .says("it is about HTTP");
        run(&format!("load -p {revision} -u 20 -r 1000 -t 300ms"));
    }
    run("scenario run -p legacy --filter passes-a-cancellation-on").never_says("SKIP");
    let rows = run("conformance run --client-era dual --format json").rows();
    for row in [
        "PASS 2025-11-25/dual server::stdio::tools-call-sampling",
        "PASS 2026-07-28/dual server::stdio::server-stateless",
        "SKIP 2025-11-25/dual server::stdio::server-session-lifecycle",
        "SKIP 2026-07-28/dual server::stdio::dns-rebinding-protection",
    ] {
        assert!(rows.iter().any(|own| own == row), "{row}");
    }
    run("call test_tool_with_logging").says("log info: working");
    workspace.assert_no_processes();
}

#[test]
fn the_revision_is_found_however_discovery_is_refused() {
    for (faults, revision, expected_starts) in [
        ("", "2025-11-25", 1),
        ("silent", "2025-11-25", 1),
        ("fragile", "2025-11-25", 2),
        ("oldest", "2024-11-05", 1),
    ] {
        let workspace = Workspace::new();
        workspace
            .run(&format!("probe {}", faulty(faults)))
            .exits(0)
            .says(&format!("PASS {revision} probe::stdio::tool_call"))
            .says(&format!("SKIP {revision} probe::stdio::session_end"));
        assert_eq!(starts(&workspace), expected_starts, "{faults}");
    }
}

#[test]
fn an_older_revision_is_held_to_its_own_content() {
    let workspace = Workspace::new();
    workspace
        .run(&format!("call audio {}", faulty("")))
        .exits(0);
    workspace
        .run(&format!("call audio {}", faulty("oldest")))
        .exits(1)
        .says("/result/content/0/type");
}

#[test]
fn noise_on_stdout_is_a_finding_and_the_run_goes_on() {
    let workspace = Workspace::new();
    let noisy = format!("probe {}", faulty("noisy"));
    workspace
        .run(&noisy)
        .exits(1)
        .says("PASS 2025-11-25 probe::stdio::tool_call")
        .says("FAIL 2025-11-25 probe::stdio::only-messages-on-stdout")
        .says("| debug: a call")
        .says("| no line break");
    for command in [
        "scenario run --filter an-unknown-tool",
        "load -u 1 -t 200ms",
    ] {
        workspace
            .run(&format!("{command} {}", faulty("noisy")))
            .exits(1)
            .says("| debug: a call");
    }
    workspace.run(&format!("{noisy} --bless")).exits(0);
    workspace
        .run(&format!("probe {}", faulty("")))
        .exits(1)
        .says("XPASS");
}

#[test]
fn an_id_that_comes_back_as_another_type_is_no_answer() {
    Workspace::new()
        .run(&format!("probe {}", faulty("text-ids")))
        .exits(1)
        .says("has no JSON-RPC response for id");
}

#[test]
fn each_scenario_of_the_users_has_a_process_of_its_own_whatever_became_of_the_last() {
    let workspace = Workspace::new();
    let scenarios = [
        calling("first", "echo", "1"),
        calling("second", "echo", "1"),
        calling("crashes", "crash", "1"),
        calling("hangs", "hang", "1"),
        calling("last", "echo", "1"),
    ];
    workspace.write("a.yml", json!({ "scenarios": scenarios }).to_string());
    let run = workspace.run(&format!(
        "scenario run a.yml {} --timeout 3s --format json",
        faulty("")
    ));
    let run = run
        .exits(1)
        .says("the server died (exit status: 1)")
        .says("| boom")
        .says("timed out");
    let verdicts: Vec<_> = run.rows().iter().map(|row| row[..4].to_owned()).collect();
    assert_eq!(verdicts, ["PASS", "PASS", "FAIL", "FAIL", "PASS"]);
    workspace.assert_no_processes();
}

#[test]
fn a_notification_alone_proves_nothing() {
    let workspace = Workspace::new();
    let step =
        json!({ "op": "notifications/roots/list_changed", "expect": { "status": "no_response" } });
    workspace.write(
        "a.yml",
        json!({ "scenarios": [{ "name": "a", "steps": [step] }] }).to_string(),
    );
    workspace
        .run(&format!("scenario run a.yml {}", faulty("")))
        .exits(3)
        .says("nothing was checked");
}

#[test]
fn a_server_that_cannot_start_gives_its_last_output() {
    let workspace = Workspace::new();
    for (command, said) in [
        ("no-such-program", "not found"),
        (
            "echo no key >&2; exit 7",
            "exited before it answered (exit status: 7)\n  | no key\n",
        ),
        ("echo waiting >&2; sleep 600", "| waiting"),
    ] {
        workspace
            .run(&format!("probe --stdio '{command}' --timeout 2s --bless"))
            .exits(3)
            .says(said);
    }
    workspace.run("probe --stdio ' '").exits(2);
    workspace
        .run("load --engine locust --stdio cat")
        .exits(2)
        .says("only HTTP");
    assert!(workspace.files("tests").is_empty());
    workspace.assert_no_processes();
}

#[test]
fn its_input_is_closed_first_and_then_it_is_stopped_with_its_children() {
    let workspace = Workspace::new();
    workspace
        .run(&format!("probe {}", faulty("stubborn")))
        .exits(0);
    assert_eq!(workspace.read("starts.log"), "start\nend of input\n");
    workspace.assert_no_processes();
}

#[test]
fn a_credential_that_it_inherits_is_masked() {
    let mut workspace = Workspace::new();
    workspace
        .set("SERVICE_API_KEY", "Zq7-inherited")
        .set("SERVICE_REGION", "eu-north-1");
    let ask = |name: &str| {
        workspace.run(&format!(
            r#"-vv call surroundings --args '{{"name":"{name}"}}' {}"#,
            faulty("")
        ))
    };
    ask("SERVICE_API_KEY")
        .exits(0)
        .says(r#""value": "*************""#)
        .never_says("Zq7");
    ask("SERVICE_REGION").exits(0).says("eu-north-1");
}

#[test]
fn lines_that_only_resemble_a_response_are_findings() {
    for (fault, quoted) in [("json-log", r#"| {"level""#), ("twice", r#"| {"jsonrpc""#)] {
        Workspace::new()
            .run(&format!("probe {}", faulty(fault)))
            .exits(1)
            .says("PASS 2025-11-25 probe::stdio::tool_call")
            .says(quoted);
    }
}

#[test]
fn what_follows_the_last_reply_counts() {
    let workspace = Workspace::new();
    workspace
        .run(&format!("probe {}", faulty("short-lived")))
        .exits(1)
        .says("stays-up");
    workspace
        .run(&format!("load -u 1 -t 200ms {}", faulty("farewell")))
        .exits(1)
        .says("| shutting down");
}

#[test]
fn a_child_in_a_session_of_its_own_is_stopped_too() {
    let workspace = Workspace::new();
    workspace
        .run(&format!("list {}", faulty("detaching")))
        .exits(0);
    workspace.assert_no_processes();
}

#[test]
fn a_slow_start_does_not_leave_a_server_bound_to_the_older_era() {
    let workspace = Workspace::new();
    workspace
        .run(&format!("list {}", faulty("slow-dual")))
        .exits(0)
        .says("2026-07-28");
    assert_eq!(
        starts(&workspace),
        if cfg!(target_os = "linux") { 1 } else { 2 }
    );
}

#[test]
fn what_a_scenario_sends_is_answered_by_the_server_and_not_by_us() {
    let workspace = Workspace::new();
    let greeting = json!({ "protocolVersion": "${revision}", "capabilities": {}, "clientInfo": { "name": "a", "version": "1" } });
    let again = json!({ "jsonrpc": "2.0", "id": 9, "method": "initialize", "params": greeting });
    let steps = json!([
        { "op": "RawMessage", "input": { "body": "no JSON" }, "expect": { "error": { "code": -32700 } } },
        { "op": "RawMessage", "input": { "body": again }, "expect": { "error": { "message": "once is enough" } } },
        { "op": "ToolsCall", "input": { "name": "echo", "arguments": { "message": "${path}" } },
          "expect": { "result": { "content": [{ "text": "my own" }] } } },
    ]);
    let scenario = json!({ "name": "a", "vars": { "path": "my own" }, "steps": steps });
    workspace.write("own.yml", json!({ "scenarios": [scenario] }).to_string());
    workspace
        .run(&format!("scenario run own.yml {}", faulty("")))
        .exits(0);
}

#[test]
fn json_that_is_no_message_is_noise_too() {
    let mut workspace = Workspace::new();
    for line in [
        r#"{"jsonrpc":"2.0","level":"info"}"#,
        r#"{"jsonrpc":"2.0","id":"unasked","result":{}}"#,
        r#"{"jsonrpc":"1.0","method":"notifications/message"}"#,
        r#"{"jsonrpc":"2.0","method":"notifications/message","params":7}"#,
    ] {
        workspace
            .set("FAREWELL", line)
            .run(&format!("probe {}", faulty("farewell")))
            .exits(1)
            .says(&format!("| {line}"));
    }
}

#[test]
fn no_line_of_a_secret_of_several_lines_is_shown() {
    let mut workspace = Workspace::new();
    let key = "first-line-of-the-key\nsecond-line-of-the-key";
    workspace
        .set("PRIVATE_KEY", key)
        .set("FAREWELL", key)
        .run(&format!("probe {}", faulty("farewell")))
        .exits(1)
        .never_says("line-of-the-key");
}

#[test]
fn a_server_that_asks_without_end_and_reads_nothing_meets_a_limit() {
    Workspace::new()
        .run(&format!("probe -p legacy {}", faulty("asks-without-end")))
        .exits(3)
        .says("the limit of 32 MiB");
}

#[test]
fn the_fixture_is_the_same_over_both_transports() {
    let fixture = crate::support::Fixture::start("dual");
    Workspace::new()
        .run(&format!(
            "diff --stdio '{BINARY} fixture serve --stdio' --reference-url {}",
            fixture.url
        ))
        .exits(0);
}
