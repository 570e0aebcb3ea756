//! The report and the HAR files that a run leaves.

use serde_json::{Value, json};

use crate::support::mock::{Act, Mock};
use crate::support::{Fixture, Workspace};

fn entries(workspace: &Workspace, file: &str) -> Vec<Value> {
    let archive: Value = workspace.read(file).parse().unwrap();
    assert_eq!(archive["log"]["version"], "1.2");
    archive["log"]["entries"].as_array().unwrap().clone()
}

fn method(entry: &Value) -> String {
    let sent: Value = entry["request"]["postData"]["text"]
        .as_str()
        .unwrap_or("0")
        .parse()
        .unwrap();
    sent["method"].as_str().unwrap_or_default().into()
}

#[test]
fn each_row_has_its_own_requests() {
    let fixture = Fixture::start("dual");
    let mut workspace = Workspace::new();
    workspace.set("GITHUB_STEP_SUMMARY", "summary.md");
    workspace
        .run(&format!("probe --url {}", fixture.url))
        .exits(0)
        .says("probe/index.html");
    let recorded = entries(&workspace, "reports/probe/traces.har");
    let rows: Vec<_> = recorded
        .iter()
        .map(|entry| json!([entry["pageref"], method(entry)]))
        .collect();
    assert_eq!(
        json!(rows),
        json!([
            ["row-0", "server/discover"],
            ["row-1", "tools/list"],
            ["row-2", "tools/call"]
        ])
    );
    assert!(
        workspace
            .read("summary.md")
            .starts_with("## cf-integration probe: Passed")
    );
    assert!(
        !workspace
            .shell("git init -q && git add --dry-run .")
            .contains("reports")
    );

    workspace
        .run(&format!(
            "conformance run --url {} --suite active",
            fixture.url
        ))
        .exits(0);
    for (scenario, expected) in [
        ("tools-list", "tools/list"),
        ("prompts-list", "prompts/list"),
    ] {
        let file = format!(".integration/conformance/2026-07-28/dual/url/traces/{scenario}.har");
        let mut methods: Vec<_> = entries(&workspace, &file).iter().map(method).collect();
        methods.dedup();
        assert_eq!(methods, [expected]);
    }
}

#[test]
fn passes_take_no_room_from_a_failure() {
    let fixture = Fixture::start("dual");
    let mock = Mock::on(&fixture.url, "tools/call", |request| {
        Act::Json(200, request.text(&"x".repeat(300_000)))
    });
    let scenario = |name: &str, status: &str| {
        let step = json!({ "op": "ToolsCall", "input": { "name": "echo" }, "expect": { "status": status } });
        json!({ "name": name, "steps": [step] })
    };
    let mut scenarios: Vec<_> = (0..80)
        .map(|number| scenario(&format!("pass-{number}"), "success"))
        .collect();
    scenarios.push(scenario("last", "error"));
    let workspace = Workspace::new();
    workspace.write("many.yml", json!({ "scenarios": scenarios }).to_string());
    workspace
        .run(&format!("scenario run many.yml --url {}", mock.url))
        .exits(1);

    let recorded = entries(&workspace, "reports/scenario/traces.har");
    assert!(recorded.len() < 70, "{}", recorded.len());
    let failed = recorded.last().unwrap();
    assert_eq!(failed["_role"], "cause");
    let text = failed["response"]["content"]["text"].as_str().unwrap();
    assert!(text.len() > 200_000 && text.contains("bytes are left out"));
}

#[test]
fn load_keeps_a_few_failures_and_nothing_else() {
    let fixture = Fixture::start("dual");
    let mock = Mock::on(&fixture.url, "tools/call", |request| {
        Act::Json(200, request.text("not the message"))
    });
    for engine in ["native", "locust"] {
        let workspace = Workspace::new();
        let load = |url: &str| {
            workspace.run(&format!(
                "load --engine {engine} -u 2 -t 1s --output-dir out --url {url}"
            ))
        };
        load(&mock.url)
            .exits(1)
            .says(r#""message":"cf"#)
            .says("not the message");
        let samples = entries(&workspace, "out/failures.har");
        assert_eq!(
            samples.iter().map(method).collect::<Vec<_>>(),
            ["tools/call"; 3]
        );

        load(&fixture.url).exits(0);
        assert!(!workspace.path("out/failures.har").exists());
    }
}

#[test]
fn a_report_replaces_only_a_report_and_never_changes_the_verdict() {
    let fixture = Fixture::start("dual");
    let workspace = Workspace::new();
    let probe = format!("probe --url {}", fixture.url);
    workspace.run(&probe).exits(0);
    let passed = workspace.read("reports/probe/index.html");
    workspace
        .run(&format!("{probe} --comparator absent"))
        .exits(2);
    assert_eq!(workspace.read("reports/probe/index.html"), passed);
    workspace.run("probe --url http://127.0.0.1:1/mcp").exits(3);
    assert!(
        workspace
            .read("reports/probe/index.html")
            .contains("<title>Could not run")
    );

    workspace.write("reports/probe/index.html", "my own");
    workspace.run(&probe).exits(0).says("not a report of ours");
    assert_eq!(workspace.read("reports/probe/index.html"), "my own");
}

#[cfg(unix)]
/// For a workspace in which the official suite has run through the control plane.
#[cfg(unix)]
pub fn assert_known_faults_show_on_both_sides(workspace: &Workspace) {
    let known = [
        (
            "resources-read-binary",
            "The gateway changed /result in the reply, from a result to the error",
        ),
        (
            "resources-templates-read",
            "The backend was never reached. The gateway itself gave the error",
        ),
        (
            "input-required-result-basic-sampling",
            "clientCapabilities in the request, from {",
        ),
    ];
    let page = workspace.read("reports/conformance/index.html");
    for (scenario, expected) in known {
        let file = format!(
            ".integration/conformance/2026-07-28/modern/built-in-data-plane/traces/{scenario}.har"
        );
        let recorded = entries(workspace, &file);
        let backend = &recorded
            .iter()
            .rfind(|entry| entry["_side"] == "client")
            .unwrap()["_backend"];
        assert!(
            backend["summary"].as_str().unwrap().contains(expected),
            "{backend}"
        );
        assert_eq!(backend["is_certain"], true);
        assert!(page.contains(expected));
    }
    assert!(page.contains(r##"<a class="verdict XFAIL" href="#row-"##));
}
