use serde_json::{Value, json};

#[cfg(unix)]
use crate::support::BINARY;
use crate::support::mock::{Act, Mock};
use crate::support::{Fixture, Workspace};

const MATRIX: &str = "conformance run --lane fixture-direct --client-era dual --server-era \
    legacy,modern,dual --format json";

#[test]
fn the_fixture_has_no_finding_and_jobs_change_nothing() {
    let workspace = Workspace::new();
    let rows = workspace.run(MATRIX).exits(0).rows();
    let others: Vec<_> = rows.iter().filter(|row| !row.starts_with("PASS")).collect();
    let refusal = |cell| format!("XFAIL {cell} server::fixture-direct::protocol-revision");
    assert_eq!(
        others,
        [
            "2025-06-18/modern",
            "2025-11-25/modern",
            "2026-07-28/legacy"
        ]
        .map(refusal)
        .each_ref()
    );
    assert_eq!(rows.len(), 2 * (27 + 33 + 40) + 3);

    let results = workspace.files(".integration/conformance");
    let checks = results
        .iter()
        .filter(|(path, _)| path.ends_with("checks.json"));
    let checks: Vec<Value> = checks
        .flat_map(|(_, text)| serde_json::from_str::<Vec<Value>>(text).unwrap())
        .collect();
    assert!(
        checks
            .iter()
            .all(|check| check["status"] == "SUCCESS" || check["status"] == "INFO")
    );
    assert!(
        checks
            .iter()
            .any(|check| check["id"] == "server-sse-disconnect-resume"
                && check["status"] == "SUCCESS")
    );

    // The page has the traffic, whose times and ports are each run's own.
    let comparisons = || {
        let mut files = workspace.files("reports");
        files.retain(|path, _| !path.ends_with("index.html"));
        files
    };
    let reports = comparisons();
    assert_eq!(
        workspace.run(&format!("{MATRIX} --jobs 1")).exits(0).rows(),
        rows
    );
    assert_eq!(comparisons(), reports);
    let page = workspace.read("reports/conformance/index.html");
    workspace
        .run("conformance report")
        .exits(0)
        .says("index.html");
    assert!(workspace.read("reports/conformance/index.html") == page);
    assert_eq!(
        workspace
            .run("conformance gate --format json")
            .exits(0)
            .rows(),
        rows
    );
    workspace.assert_no_processes();
}

#[test]
fn a_token_reaches_the_server_and_no_file_and_the_oldest_revision_is_negotiated() {
    let fixture = Fixture::start("dual");
    let mock = Mock::start(&fixture.url, |request| {
        if request.is("prompts/list") {
            Act::Json(
                200,
                request
                    .error(-32000)
                    .replace("no", request.header("authorization").unwrap()),
            )
        } else {
            Act::Pass
        }
    });
    let mut workspace = Workspace::new();
    workspace
        .set("TOKEN", "dummy-123")
        .set("GITHUB_STEP_SUMMARY", "summary.md");
    let command = format!(
        "conformance run --url {} --bearer-env TOKEN --client-version 2025-06-18 --junit junit.xml",
        mock.url
    );
    workspace
        .run(&command)
        .exits(1)
        .says("FAIL 2025-06-18/dual server::url::prompts-list")
        .says("*********")
        .never_says("dummy-123");

    assert!(
        mock.seen()
            .iter()
            .all(|request| request.header("authorization") == Some("Bearer dummy-123"))
    );
    let offers = mock
        .seen()
        .into_iter()
        .filter(|request| request.is("initialize"));
    assert!(
        offers
            .map(|request| request.json["params"]["protocolVersion"].clone())
            .all(|offer| offer == "2025-06-18")
    );
    for (path, text) in workspace.files("") {
        assert!(!text.contains("dummy-123"), "{}", path.display());
    }
    assert!(
        workspace
            .read("summary.md")
            .contains("| prompts-list | failure |")
    );
}

#[test]
fn a_servers_text_stays_text_in_the_reports() {
    let fixture = Fixture::start("dual");
    let mock = Mock::start(&fixture.url, |request| {
        if request.is("prompts/list") {
            Act::Json(
                200,
                request
                    .error(-32000)
                    .replace("no", "<script>alert(1)</script>\\u0000]]>"),
            )
        } else {
            Act::Pass
        }
    });
    let workspace = Workspace::new();
    workspace
        .run(&format!(
            "conformance run --url {} --scenario prompts-list --junit junit.xml",
            mock.url
        ))
        .exits(1);
    for file in ["reports/conformance/index.html", "junit.xml"] {
        let text = workspace.read(file);
        assert!(
            text.contains("&lt;script&gt;") && !text.contains("<script>") && !text.contains('\0'),
            "{text}"
        );
    }
}

#[test]
fn a_refused_revision_is_one_row_and_alone_never_a_pass() {
    let fixture = Fixture::start("legacy");
    let workspace = Workspace::new();
    let command = format!(
        "conformance run --url {} --format json --client-version 2026-07-28",
        fixture.url
    );
    assert_eq!(
        workspace.run(&command).exits(3).rows(),
        ["FAIL 2026-07-28/dual server::url::protocol-revision"]
    );
    workspace
        .run(&format!("{command} --bless"))
        .exits(3)
        .says("nothing of it was checked");
    let reference = Fixture::start("dual");
    for other in [
        "scenario run".into(),
        format!("diff --reference-url {}", reference.url),
    ] {
        workspace
            .run(&format!("{other} --url {} -p modern --bless", fixture.url))
            .exits(3)
            .says("--protocol-version");
    }
    assert!(workspace.files("tests").is_empty());
    workspace
        .run(&format!(
            "{command} --bless --client-era dual --scenario tools-list"
        ))
        .exits(0);
    assert_eq!(
        workspace.run(&command).exits(3).rows(),
        ["XFAIL 2026-07-28/dual server::url::protocol-revision"]
    );

    let upgraded = Fixture::start("dual");
    workspace
        .run(&format!(
            "conformance run --url {} --scenario tools-list",
            upgraded.url
        ))
        .exits(1)
        .says("XPASS");
}

#[test]
fn scenarios_are_selected_by_name() {
    let workspace = Workspace::new();
    let run = |options| {
        workspace.run(&format!(
            "conformance run --lane fixture-direct --server-era dual --format json {options}"
        ))
    };
    run("--scenario tools-lst")
        .exits(2)
        .says("did you mean `tools-list`?");
    run("--scenario ping").exits(3).says("nothing is selected");
    assert!(workspace.files("").is_empty());
    let rows = run("--client-version 2025-06-18 --scenario ping --scenario tools-list")
        .exits(0)
        .rows();
    assert_eq!(
        rows,
        ["ping", "tools-list"]
            .map(|name| format!("PASS 2025-06-18/dual server::fixture-direct::{name}"))
    );
}

#[cfg(unix)]
#[test]
fn another_fixture_takes_the_place_of_ours_and_gets_the_eras() {
    let fixture = Fixture::start("dual");
    let faulty = Mock::start(&fixture.url, |request| {
        if request.is("prompts/list") {
            Act::Json(200, request.error(-1))
        } else {
            Act::Pass
        }
    });
    let command = "conformance run --lane fixture-direct --scenario prompts-list --format json";
    let rows = Workspace::new()
        .set("CF_FIXTURE_URL", &faulty.url)
        .run(command)
        .exits(1)
        .rows();
    assert_eq!(
        rows,
        [
            "XFAIL 2026-07-28/legacy server::fixture-direct::protocol-revision",
            "FAIL 2026-07-28/modern server::fixture-direct::prompts-list"
        ]
    );

    let mut workspace = Workspace::new();
    workspace.set(
        "CF_FIXTURE_COMMAND",
        format!("{BINARY} fixture serve --port $PORT"),
    );
    workspace
        .run(command)
        .exits(0)
        .says("fixture is CF_FIXTURE_COMMAND, but the baselines were blessed with");
    workspace.assert_no_processes();
}

#[test]
fn the_error_for_an_unknown_tool_passes_no_scenario() {
    let fixture = Fixture::start("dual");
    let mock = Mock::start(&fixture.url, |request| {
        let unknown =
            json!({ "content": [{ "type": "text", "text": "Unknown tool" }], "isError": true });
        match request.json["method"].as_str() {
            Some("tools/call") => Act::Json(200, request.result(unknown)),
            _ => Act::Pass,
        }
    });
    let scenarios =
        "--scenario ping,tools-call-error,tools-call-simple-text --client-version 2025-11-25";
    let run = Workspace::new().run(&format!(
        "conformance run --url {} {scenarios} --format json",
        mock.url
    ));
    let verdicts: Vec<_> = run.rows().iter().map(|row| row[..4].to_owned()).collect();
    assert_eq!(verdicts, ["PASS", "SKIP", "SKIP"]);
    run.says("`test_error_handling` gets the answer of a tool that does not exist");
}

#[test]
fn a_call_in_a_session_may_carry_a_stateless_clients_meta() {
    let scenario = "scenarios:\n- name: forwarded\n  steps:\n  - op: ToolsCall\n    input:\n      \
        name: test_simple_text\n      _meta: {io.modelcontextprotocol/protocolVersion: 2026-07-28}\n";
    for era in ["legacy", "dual"] {
        let fixture = Fixture::start(era);
        let workspace = Workspace::new();
        workspace.write("meta.yml", scenario);
        workspace
            .run(&format!(
                "scenario run meta.yml --url {} --protocol-version legacy",
                fixture.url
            ))
            .exits(0);
    }
}

#[test]
fn a_server_that_refuses_a_call_without_arguments_has_a_finding() {
    let fixture = Fixture::start("dual");
    let mock = Mock::on(&fixture.url, "tools/call", |request| {
        if request.json["params"].get("arguments").is_some() {
            return Act::Pass;
        }
        let content = json!([{ "type": "text", "text": "no arguments" }]);
        Act::Json(
            200,
            request.result(json!({ "content": content, "isError": true })),
        )
    });
    let options = "--scenario tools-call-simple-text --client-version 2025-11-25";
    Workspace::new()
        .run(&format!("conformance run --url {} {options}", mock.url))
        .exits(1)
        .says("gave a tool error");
}

#[test]
fn a_late_reply_gives_the_hurried_scenario_one_more_try() {
    let fixture = Fixture::start("dual");
    for (late_replies, code) in [(1, 0), (usize::MAX, 1)] {
        let seen = std::sync::atomic::AtomicUsize::new(0);
        let slow = Mock::start(&fixture.url, move |request| {
            if request.json["params"]["name"] == "test_logging_tool"
                && seen.fetch_add(1, std::sync::atomic::Ordering::Relaxed) < late_replies
            {
                std::thread::sleep(std::time::Duration::from_secs(2));
            }
            Act::Pass
        });
        Workspace::new()
            .run(&format!(
                "conformance run --url {} --scenario server-stateless",
                slow.url
            ))
            .exits(code)
            .says("Repeat server-stateless");
    }
}
