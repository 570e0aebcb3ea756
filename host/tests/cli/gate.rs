//! One set of rules for every command with a baseline, in both kinds of file.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use serde_json::json;

use crate::support::mock::{Act, Mock};
use crate::support::{Fixture, Workspace};

const FILES: [&str; 2] = ["", "--expected-failures known.yml"];
const SOUND: i32 = 0;
const CALL: &str = "scenarios:\n- name: one\n  steps: [{op: ToolsCall, input: {name: echo, \
    arguments: {message: a}}}]\n";

#[test]
fn an_entry_excuses_its_own_fault_alone_and_goes_stale_without_it() {
    let fixture = Fixture::start("dual");
    let code = Arc::new(AtomicI32::new(SOUND));
    let shared = code.clone();
    let mock = Mock::on(&fixture.url, "tools/call", move |request| {
        let is_chosen = ["echo", "test_image_content"]
            .map(serde_json::Value::from)
            .contains(&request.json["params"]["name"]);
        match shared.load(SeqCst) {
            code if code != SOUND && is_chosen => Act::Json(
                200,
                request.error(code).replace("no", &format!("fault {code}")),
            ),
            _ => Act::Pass,
        }
    });
    let diff = format!("diff --reference-url {}", fixture.url);
    let conformance = "conformance run --scenario tools-call-image";
    for command in ["probe", "scenario run own.yml", &diff, conformance] {
        for file in FILES {
            let workspace = Workspace::new();
            workspace.write("own.yml", CALL);
            let run = |answer, options: &str| {
                code.store(answer, SeqCst);
                workspace.run(&format!("{command} --url {} {file} {options}", mock.url))
            };
            run(-32001, "--bless").exits(0);
            run(-32001, "").exits(0).says("XFAIL");
            run(-32603, "").exits(1).says("excuses another fault");
            run(SOUND, "").exits(1).says("XPASS");
            run(SOUND, "--bless").exits(0).never_says("XFAIL");
            run(-32001, "").exits(1);
        }
    }
}

#[test]
fn a_lost_pass_fails_unless_it_was_deselected() {
    let fixture = Fixture::start("dual");
    let toolless = Mock::on(&fixture.url, "tools/list", |request| {
        Act::Json(200, request.result(json!({ "tools": [] })))
    });
    let promptless = Mock::on(&fixture.url, "server/discover", |request| {
        let greeting =
            json!({ "supportedVersions": ["2026-07-28"], "capabilities": { "tools": {} } });
        Act::Json(200, request.result(greeting))
    });
    let conformance = "conformance run --spec-version modern --declared-only --scenario tools-list";
    for (command, all, fewer, poorer) in [
        ("probe", "", "", &toolless),
        (
            "scenario run --pack catalogs",
            "",
            "--filter tools-are",
            &toolless,
        ),
        (conformance, "--scenario prompts-list", "", &promptless),
    ] {
        for file in FILES {
            let workspace = Workspace::new();
            let run = |url: &str, options: &str| {
                workspace.run(&format!("{command} --url {url} {file} {options}"))
            };
            run(&fixture.url, &format!("{all} --bless")).exits(0);
            run(&fixture.url, &format!("{fewer} --bless")).exits(0);
            run(&poorer.url, all).exits(1).says("used to pass");
        }
    }
}

#[test]
fn blesses_at_once_lose_no_entry() {
    let fixture = Fixture::start("dual");
    let workspace = Workspace::new();
    let mut runs = Vec::new();
    for number in 0..4 {
        workspace.write(&format!("s{number}.yml"), CALL.replace("echo", "absent"));
        runs.push(workspace.start(&format!(
            "scenario run s{number}.yml --url {} {} --bless",
            fixture.url, FILES[1]
        )));
    }
    for running in runs {
        running.wait().exits(0);
    }
    for number in 0..4 {
        assert!(
            workspace
                .read("known.yml")
                .contains(&format!("- s{number}/one:step-1"))
        );
    }
}
