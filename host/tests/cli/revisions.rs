//! Finding the revision of a server at a URL.

use serde_json::json;

use crate::support::mock::{Act, Mock, Request, STREAM, silence};
use crate::support::{Fixture, Workspace};

#[test]
fn it_is_the_newest_and_costs_at_most_one_more_request() {
    for (era, revision, extra) in [("dual", "2026-07-28", 0), ("legacy", "2025-11-25", 1)] {
        let fixture = Fixture::start(era);
        let workspace = Workspace::new();
        let requests = |options: &str| {
            let mock = Mock::start(&fixture.url, |_| Act::Pass);
            workspace
                .run(&format!("probe --url {} {options}", mock.url))
                .exits(0)
                .says(&format!("PASS {revision} "));
            mock.seen().len()
        };
        assert_eq!(requests(""), requests(&format!("-p {revision}")) + extra);
        for command in [
            "scenario run --filter unknown-method",
            "conformance run --scenario tools-list",
            "load --smoke -t 200ms",
        ] {
            workspace
                .run(&format!("{command} --url {}", fixture.url))
                .exits(0)
                .says(&format!("{revision}, the newest"));
        }
    }
}

#[test]
fn discovery_may_be_refused_in_any_way() {
    let fixture = Fixture::start("dual");
    let refusals: [fn(&Request) -> Act; 6] = [
        |request| Act::Json(200, request.error(-32601)),
        |request| Act::Json(400, request.error(-32000)),
        |_| Act::Json(500, "oops".into()),
        |_| Act::Json(202, String::new()),
        |_| Act::Raw(String::new()),
        |_| silence(),
    ];
    for refusal in refusals {
        let mock = Mock::on(&fixture.url, "server/discover", refusal);
        Workspace::new()
            .run(&format!("probe --url {}", mock.url))
            .exits(0)
            .says("PASS 2025-11-25 probe::url::tool_call");
    }
}

#[test]
fn the_revision_of_march_2025_has_no_version_header_and_no_resource_links() {
    let fixture = Fixture::start("dual");
    let mock = Mock::start(&fixture.url, |request| {
        match request.json["method"].as_str() {
            Some("server/discover") => Act::Json(400, request.error(-32600)),
            Some("initialize") => {
                let info = json!({ "name": "old", "version": "1" });
                let result = json!({ "protocolVersion": "2025-03-26", "capabilities": {}, "serverInfo": info });
                Act::Json(200, request.bare_result(result))
            }
            Some("tools/call") => {
                let link = json!({ "type": "resource_link", "uri": "test://a", "name": "a" });
                Act::Json(200, request.bare_result(json!({ "content": [link] })))
            }
            Some("tools/list") => Act::Json(200, request.bare_result(json!({ "tools": [] }))),
            _ => Act::Json(202, String::new()),
        }
    });
    let workspace = Workspace::new();
    workspace
        .run(&format!("call a --kind tool --url {}", mock.url))
        .exits(1)
        .says("/result/content/0/type");
    assert_eq!(
        mock.seen().last().unwrap().header("mcp-protocol-version"),
        None
    );
    workspace
        .run(&format!("conformance run --url {}", mock.url))
        .exits(3)
        .says("and not 2025-03-26");
}

#[test]
fn the_old_transport_is_named() {
    for opens_on_post in [false, true] {
        let mock = Mock::start("", move |request| {
            if opens_on_post || request.head.starts_with("GET") {
                return Act::Drip(format!("{STREAM}event: endpoint\ndata: /messages\n\n"), "");
            }
            Act::Json(405, String::new())
        });
        for command in ["probe", "list"] {
            Workspace::new()
                .run(&format!("{command} --url {}", mock.url))
                .exits(3)
                .says("HTTP+SSE transport");
        }
    }
}

#[test]
fn a_failing_initialize_is_shown_at_its_own_revision() {
    let mock = Mock::start("", |request| {
        let code = if request.is("initialize") {
            -32603
        } else {
            -32601
        };
        Act::Json(200, request.error(code))
    });
    Workspace::new()
        .run(&format!("probe --url {}", mock.url))
        .exits(1)
        .says("FAIL 2025-11-25")
        .says("-32603");
}

#[test]
fn earlier_results_do_not_pass_for_a_run_that_found_no_revision() {
    let fixture = Fixture::start("dual");
    let broken = Mock::start("", |_| Act::Json(500, String::new()));
    let workspace = Workspace::new();
    let run = |url: &str| {
        workspace.run(&format!(
            "conformance run --url {url} --scenario tools-list"
        ))
    };
    run(&fixture.url).exits(0);
    run(&broken.url).exits(3).says("completes no MCP handshake");
    workspace
        .run("conformance gate")
        .exits(3)
        .says("incomplete");
    run(&fixture.url).exits(0);
    workspace.run("conformance gate").exits(0);
}
