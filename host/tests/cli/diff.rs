use serde_json::json;

use crate::support::mock::{Act, Mock, closed_port, tool};
use crate::support::{Fixture, Workspace};

#[test]
fn a_faithful_proxy_changes_nothing() {
    let fixture = Fixture::start("dual");
    let proxy = Mock::start(&fixture.url, |_| Act::Pass);
    for revision in ["legacy", "modern"] {
        Workspace::new()
            .run(&format!(
                "diff --url {} --reference-url {} --protocol-version {revision}",
                proxy.url, fixture.url
            ))
            .exits(0);
    }
    Workspace::new()
        .run(&format!(
            "diff --url {} --reference-url {} --bless",
            closed_port(),
            fixture.url
        ))
        .exits(3);
}

#[test]
fn each_change_is_listed_and_fails_until_it_is_baselined() {
    let fixture = Fixture::start("dual");
    let mut workspace = Workspace::new();
    let reference = Mock::start(&fixture.url, |_| Act::Pass);
    let lossy = Mock::start(
        &fixture.url,
        |request| match request.json["params"]["name"].as_str() {
            _ if request.is("prompts/list") => {
                Act::Json(200, request.result(json!({ "prompts": [] })))
            }
            Some("cf_integration_absent") => Act::Json(
                200,
                request.error(-32603).replace("no", "upstream said -32602"),
            ),
            Some("test_structured_output" | "test_tool_with_progress") => {
                Act::Json(200, request.result(json!({ "content": [] })))
            }
            _ => Act::Pass,
        },
    );
    let command = format!(
        "diff --url {} --bearer-env TOKEN --reference-url {}",
        lossy.url, reference.url
    );
    let mut run = workspace.set("TOKEN", "dummy-123").run(&command).exits(1);
    for change in [
        "missing /test_simple_prompt",
        "changed /error/code: -32602 became -32603",
        r#"dropped /result/structuredContent: it was {"n":9007199254740993}"#,
        "dropped /result/_meta",
        "lost /notifications: 3 were sent, and 0 arrived",
    ] {
        run = run.says(change);
    }
    assert!(
        reference
            .seen()
            .iter()
            .all(|request| request.header("authorization").is_none())
    );
    workspace.run(&format!("{command} --bless")).exits(0);
    workspace.run(&command).exits(0).says("XFAIL");
}

#[test]
fn on_another_server_only_safe_and_named_tools_are_called() {
    let server = |prefix: &'static str| {
        Mock::start("", move |request| {
            let tools = ["echo", "test_simple_text", "delete_all", "mine"]
                .map(|name| tool(&format!("{prefix}{name}")));
            let result = match request.json["method"].as_str() {
                Some("server/discover") => {
                    json!({ "supportedVersions": ["2026-07-28"], "capabilities": {} })
                }
                Some("tools/list") => json!({ "tools": tools }),
                Some("tools/call") => json!({ "content": [] }),
                _ => return Act::Json(200, request.error(-32601)),
            };
            Act::Json(200, request.result(result))
        })
    };
    let direct = server("");
    let routed = server("gw-");
    let command = format!(
        "diff --url {} --reference-url {} --tool mine",
        routed.url, direct.url
    );
    Workspace::new()
        .run(&format!("{command} --prefix gw-"))
        .exits(0);
    let called: Vec<_> = routed
        .seen()
        .iter()
        .filter(|request| request.is("tools/call"))
        .map(|request| request.json["params"]["name"].clone())
        .collect();
    assert_eq!(called, ["gw-cf_integration_absent", "gw-echo", "gw-mine"]);
    Workspace::new()
        .run(&command.replace("mine", "mien"))
        .exits(3)
        .says("did you mean `mine`?");
    Workspace::new()
        .run(&command)
        .exits(1)
        .says("missing /echo")
        .says("added /gw-echo");
}

#[test]
fn a_gateway_is_not_compared_with_itself() {
    let line = "diff --url http://localhost:1/mcp --reference-url http://127.0.0.1:1/mcp/";
    Workspace::new().run(line).exits(2).says("are the same");
}

#[test]
fn two_broken_replies_are_no_agreement() {
    let fixture = Fixture::start("dual");
    let broken = || {
        Mock::on(&fixture.url, "prompts/list", |_| {
            Act::Json(500, String::new())
        })
    };
    let line = format!(
        "diff --url {} --reference-url {}",
        broken().url,
        broken().url
    );
    Workspace::new()
        .run(&line)
        .never_says("PASS 2026-07-28 diff::url::prompts/list")
        .says("PASS 2026-07-28 diff::url::tools/list");
}
