use std::process::Command;

use serde_json::json;

use crate::support::mock::{Act, Mock, closed_port};
use crate::support::{Fixture, Workspace, installed, node};

fn failing_prompts(fixture: &Fixture) -> Mock {
    Mock::start(&fixture.url, |request| {
        if request.is("prompts/list") {
            Act::Json(200, request.error(-32601))
        } else {
            Act::Pass
        }
    })
}

#[test]
fn verdicts_agree_with_the_official_runners() {
    let fixture = Fixture::start("dual");
    let workspace = Workspace::new();
    let mock = failing_prompts(&fixture);
    for (entries, code) in [
        ("[prompts-list]", 0),
        (
            "['prompts-list:prompts-list', no-such-scenario, 'ping:no-such-check']",
            0,
        ),
        ("['prompts-list:wire-schema-valid']", 1),
        ("[prompts-list, ping]", 1),
    ] {
        workspace.write("known.yml", format!("server: {entries}\nclient: [other]\n"));
        let run = workspace
            .run(&format!(
                "conformance run --url {} --expected-failures known.yml --format json",
                mock.url
            ))
            .exits(code);
        assert_eq!(run.rows().len(), 31);
        assert_eq!(
            run.stderr
                .contains("match nothing that ran: no-such-scenario, ping:no-such-check"),
            entries.contains("no-such")
        );
        let mut runner = Command::new(node());
        runner.arg(
            installed(
                "conformance",
                "node_modules/@modelcontextprotocol/conformance/dist/index.js",
            )
            .unwrap(),
        );
        let official = runner
            .args(["server", "--url", &mock.url, "--expected-failures"])
            .arg(workspace.path("known.yml"))
            .output()
            .unwrap();
        assert_eq!(official.status.code(), Some(code), "{entries}");
    }
}

#[test]
fn each_suite_is_the_runners_own() {
    let fixture = Fixture::start("dual");
    let workspace = Workspace::new();
    for (suite, scenarios) in [
        ("required", 37),
        ("active", 20),
        ("draft", 19),
        ("pending", 3),
    ] {
        let run = workspace.run(&format!(
            "conformance run --url {} --spec-version 2026-07-28 --suite {suite} --format json",
            fixture.url
        ));
        assert_eq!(run.exits(0).rows().len(), scenarios);
    }
}

#[test]
fn malformed_files_are_refused_before_anything_runs_and_an_outage_is_not_expected() {
    let workspace = Workspace::new();
    let command = format!(
        "conformance run --url {} --expected-failures known.yml",
        closed_port()
    );
    for (text, cause) in [
        (
            "server:\n- s: a\n",
            r#"known.yml:2: {"s":"a"} is not an entry"#,
        ),
        (
            "server:\n- s\n- s:a\n",
            "known.yml:3: \"s:a\": `s` is listed both",
        ),
        ("sever: []\n", "did you mean `server`?"),
    ] {
        workspace.write("known.yml", text);
        workspace.run(&command).exits(2).says(cause);
    }
    workspace.write("known.yml", "server: [ping]\n");
    workspace
        .run(&format!("{command} --scenario ping"))
        .exits(3);
}

#[test]
fn a_bless_keeps_comments_other_entries_and_the_client_list() {
    let fixture = Fixture::start("dual");
    let workspace = Workspace::new();
    workspace.write(
        "known.yml",
        "\u{feff}# Ours.\r\nserver:\r\n  # Not yet.\r\n  - ping\r\n  - \
        tasks-lifecycle # later\r\nclient:\r\n  - auth/dpop # theirs\r\n",
    );
    workspace
        .run(&format!(
            "conformance run --url {} --expected-failures known.yml --bless",
            failing_prompts(&fixture).url
        ))
        .exits(0);
    let text = workspace.read("known.yml");
    assert_eq!(
        text.split_once("cf-integration:\n").unwrap().0,
        "# Ours.\nserver:\n- tasks-lifecycle # later\n- \
         prompts-list:prompts-list\nclient:\n- auth/dpop # theirs\n"
    );
}

#[test]
fn an_undeclared_capability_is_a_skip_and_a_declared_one_a_failure() {
    let fixture = Fixture::start("dual");
    for (capabilities, code, row) in [
        (
            json!({ "tools": {} }),
            0,
            "does not declare the capability `prompts`",
        ),
        (json!({ "tools": {}, "prompts": {} }), 1, "FAIL"),
    ] {
        let mock = Mock::start(&fixture.url, move |request| {
            match request.json["method"].as_str() {
                Some("server/discover") => Act::Json(
                    200,
                    request.result(json!({
                        "supportedVersions": ["2026-07-28"],
                        "capabilities": capabilities,
                    })),
                ),
                Some("prompts/list") => Act::Json(404, request.error(-32601)),
                _ => Act::Pass,
            }
        });
        Workspace::new()
            .run(&format!(
                "conformance run --url {} --scenario tools-list,prompts-list --declared-only",
                mock.url
            ))
            .exits(code)
            .says(row);
        // With an entry it is the other way round, so that losing a capability is a change.
        let workspace = Workspace::new();
        workspace.write("known.yml", "server: ['prompts-list:prompts-list']");
        let options = "--scenario tools-list,prompts-list --declared-only --spec-version modern";
        workspace
            .run(&format!(
                "conformance run --url {} {options} --expected-failures known.yml",
                mock.url
            ))
            .exits(1 - code);
    }
}

#[test]
fn caching_is_not_demanded_of_what_the_server_lacks() {
    let fixture = Fixture::start("dual");
    let mock = Mock::start(&fixture.url, |request| {
        match request.json["method"].as_str() {
            Some("server/discover") => {
                let greeting = json!({
                    "supportedVersions": ["2026-07-28"],
                    "capabilities": { "tools": {}, "resources": {} },
                });
                Act::Json(200, request.result(greeting))
            }
            Some("prompts/list") => Act::Json(404, request.error(-32601)),
            _ => Act::Pass,
        }
    });
    let line = format!("conformance run --url {} --scenario caching", mock.url);
    Workspace::new().run(&line).exits(1);
    Workspace::new()
        .run(&format!("{line} --declared-only"))
        .exits(0)
        .says("PASS");
}
