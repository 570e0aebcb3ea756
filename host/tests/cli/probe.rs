use serde_json::json;

#[cfg(unix)]
use crate::support::BINARY;
use crate::support::mock::{Act, Mock, Request, STREAM, closed_port, tool};
use crate::support::{Fixture, Run, Workspace};

/// Probes the real fixture through a mock that puts a fault in.
fn probe_with(options: &str, fault: impl Fn(&Request) -> Act + Send + Sync + 'static) -> Run {
    let fixture = Fixture::start("dual");
    let mock = Mock::start(&fixture.url, fault);
    Workspace::new()
        .set("TOKEN", "dummy-123")
        .run(&format!("probe --url {} {options}", mock.url))
}

fn on(
    method: &'static str,
    act: impl Fn(&Request) -> Act + Send + Sync,
) -> impl Fn(&Request) -> Act + Send + Sync {
    move |request| {
        if request.is(method) {
            act(request)
        } else {
            Act::Pass
        }
    }
}

fn echoed(request: &Request) -> String {
    request.result(json!({ "content": [{ "type": "text", "text": "cf-integration" }] }))
}

#[test]
fn the_fixture_passes_in_every_revision_and_sessions_are_ended() {
    let fixture = Fixture::start("dual");
    for revision in ["2025-06-18", "2025-11-25", "2026-07-28"] {
        let mock = Mock::start(&fixture.url, |_| Act::Pass);
        let workspace = Workspace::new();
        let run = workspace
            .run(&format!(
                "probe --url {} --protocol-version {revision} --format json",
                mock.url
            ))
            .exits(0);
        assert!(
            run.rows()
                .contains(&format!("PASS {revision} probe::url::tool_call"))
        );
        let deletes = mock
            .seen()
            .iter()
            .filter(|request| request.head.starts_with("DELETE"))
            .count();
        assert_eq!(deletes, usize::from(revision < "2026"));
        assert!(
            mock.seen()
                .iter()
                .all(|request| request.header("authorization").is_none())
        );
        assert!(
            workspace
                .files("")
                .keys()
                .all(|path| path.starts_with("reports/probe")),
            "a probe of a URL writes nothing but its report"
        );
    }
}

#[test]
fn a_missing_revision_fails_with_those_that_are_spoken() {
    let legacy = Fixture::start("legacy");
    let modern = Fixture::start("modern");
    Workspace::new()
        .run(&format!("probe --url {} -p modern", legacy.url))
        .exits(1)
        .says("It speaks 2025-06-18, 2025-11-25");
    Workspace::new()
        .run(&format!(
            "probe --url {} --protocol-version legacy",
            modern.url
        ))
        .exits(1)
        .says("It speaks 2026-07-28");
    let other = json!({
        "protocolVersion": "2025-03-26",
        "capabilities": {},
        "serverInfo": { "name": "old" },
    });
    let older = Mock::start(
        &legacy.url,
        on("initialize", move |request| {
            Act::Json(200, request.result(other.clone()))
        }),
    );
    Workspace::new()
        .run(&format!(
            "probe --url {} --protocol-version legacy",
            older.url
        ))
        .exits(1)
        .says("does not speak 2025-11-25. It speaks 2025-03-26");
}

#[test]
fn legal_streams_pass_even_when_they_stay_open() {
    for stream in [
        ": ping\n\n:\n\ndata: R\n\n",
        "id: 0\nretry: 500\ndata: \n\nid: 1\ndata: R\n\n",
        "data:R\n\n",
    ] {
        probe_with(
            "",
            on("tools/call", move |request| {
                Act::Drip(
                    format!("{STREAM}{}", stream.replace('R', &echoed(request))),
                    "",
                )
            }),
        )
        .exits(0);
    }
}

#[test]
fn comments_do_not_extend_the_deadline() {
    probe_with(
        "--timeout 1s",
        on("tools/call", |_| Act::Drip(STREAM.into(), ": ping\n\n")),
    )
    .exits(1)
    .says("tools/call")
    .says("timed out");
}

#[test]
fn an_odd_answer_to_a_notification_is_one_finding() {
    for (status, body, said) in [
        (200, "", "HTTP 200, with an empty body"),
        (204, "", "HTTP 204"),
        (200, "null", "HTTP 200: null"),
    ] {
        let run = probe_with(
            "--protocol-version legacy --format json",
            on("notifications/initialized", move |_| {
                Act::Json(status, body.into())
            }),
        );
        let rows = run.exits(1).says(said).rows();
        assert_eq!(
            rows.iter()
                .filter(|row| row.starts_with("FAIL"))
                .collect::<Vec<_>>(),
            ["FAIL 2025-11-25 probe::url::initialized"]
        );
        assert!(rows.contains(&"PASS 2025-11-25 probe::url::tool_call".into()));
    }
}

#[test]
fn a_400_for_an_ended_session_is_flagged() {
    probe_with(
        "--protocol-version legacy",
        on("ping", |_| Act::Json(400, "{}".into())),
    )
    .exits(1)
    .says("expected HTTP 404 for a session that has ended");
}

#[test]
fn errors_inside_http_200_fail() {
    let faults: [fn(&Request) -> String; 6] = [
        |request| request.error(-32603),
        |request| {
            request.result(json!({
                "content": [{ "type": "text", "text": "cf-integration" }],
                "isError": true,
            }))
        },
        |request| request.result(json!({ "content": [] })),
        |request| request.result(json!({})),
        |request| echoed(request).replace("\"id\":", "\"id\":9"),
        |_| "<html>".into(),
    ];
    for fault in faults {
        probe_with(
            "",
            on("tools/call", move |request| Act::Json(200, fault(request))),
        )
        .exits(1)
        .says("FAIL 2026-07-28 probe::url::tool_call");
    }
}

#[test]
fn pages_are_followed_and_a_loop_of_them_fails() {
    let first_page = |request: &Request| {
        Act::Json(
            200,
            request.result(json!({ "tools": [tool("a")], "nextCursor": "1" })),
        )
    };
    probe_with(
        "",
        on("tools/list", move |request| {
            match request.json["params"]["cursor"].as_str() {
                None => first_page(request),
                Some(_) => Act::Json(200, request.result(json!({ "tools": [tool("echo")] }))),
            }
        }),
    )
    .exits(0)
    .says("2 listed")
    .says("PASS 2026-07-28 probe::url::tool_call");
    probe_with("", on("tools/list", first_page))
        .exits(1)
        .says("repeats the cursor");
}

#[test]
fn only_a_known_or_named_tool_is_called() {
    let listed = |request: &Request| match request.json["method"].as_str() {
        Some("tools/list") => Act::Json(
            200,
            request.result(json!({ "tools": [tool("echo_and_delete")] })),
        ),
        Some("tools/call") => Act::Json(500, String::new()),
        _ => Act::Pass,
    };
    probe_with("", listed)
        .exits(0)
        .says("SKIP 2026-07-28 probe::url::tool_call");
    // The fixture refuses this call unless the argument is mirrored in a header.
    probe_with(
        r#"--tool test_header_parameter --args '{"region": " Zürich"}'"#,
        |_| Act::Pass,
    )
    .exits(0);
    probe_with("--tool test_error_handling", |_| Act::Pass)
        .exits(1)
        .says("always fails");
}

#[test]
fn a_credential_is_sent_demanded_and_never_shown() {
    let guard = |request: &Request| match request.header("authorization") {
        Some("Bearer dummy-123") => Act::Pass,
        _ => Act::Json(401, String::new()),
    };
    probe_with("--bearer-env TOKEN", guard)
        .exits(0)
        .says("PASS 2026-07-28 probe::url::auth_negative");
    probe_with("--header 'Authorization: Bearer dummy-123'", guard)
        .exits(0)
        .says("PASS 2026-07-28 probe::url::auth_negative");
    probe_with("--bearer-env TOKEN", |_| Act::Pass)
        .exits(1)
        .says("FAIL 2026-07-28 probe::url::auth_negative");
    probe_with("", guard).exits(3).says("wants a credential");
    probe_with("--bearer-env TOKEN --format json", |request| {
        Act::Json(
            401,
            format!("bad: {}", request.header("authorization").unwrap()),
        )
    })
    .exits(3)
    .says("refused the credential")
    .never_says("dummy-123");
}

#[test]
fn a_redirect_is_named_and_not_followed() {
    let elsewhere = Mock::start("", |_| Act::Json(200, String::new()));
    let redirect = format!(
        "HTTP/1.1 307 X\r\nlocation: {}\r\ncontent-length: 0\r\n\r\n",
        elsewhere.url
    );
    probe_with("--bearer-env TOKEN", move |_| Act::Raw(redirect.clone()))
        .exits(3)
        .says(&format!("redirects to `{}`", elsewhere.url));
    assert!(elsewhere.seen().is_empty());
}

#[test]
fn exit_codes_and_json_tell_the_causes_apart() {
    let workspace = Workspace::new();
    workspace.run("probe --no-such-flag").exits(2);
    workspace
        .run("probe --url localhost:80")
        .exits(2)
        .says("not an http");
    workspace
        .run("probe --lane dataplnae")
        .exits(2)
        .says("did you mean `dataplane`?");
    let run = workspace.run(&format!(
        "probe --url {}?token=in-the-query --format json --junit out/junit.xml",
        closed_port()
    ));
    let report = run.exits(3).never_says("in-the-query").json();
    assert!(
        report["errors"][0]["message"]
            .as_str()
            .unwrap()
            .contains("is down")
    );
    assert!(workspace.read("out/junit.xml").contains("<error"));
}

#[test]
fn a_servers_text_cannot_drive_the_terminal() {
    probe_with(
        "",
        on("tools/call", |_| {
            Act::Json(500, "\x1b[2J\n::error::x".into())
        }),
    )
    .exits(1)
    .never_says("\x1b")
    .says("\\::error::x");
}

#[cfg(unix)]
#[test]
fn a_managed_server_is_started_and_its_whole_group_stopped() {
    let workspace = Workspace::new();
    let command =
        |line: &str| format!("probe --url http://127.0.0.1:{{port}}/mcp --server-command '{line}'");
    workspace
        .run(&command(&format!(
            "sleep 600 & {BINARY} fixture serve --port {{port}}"
        )))
        .exits(0);
    workspace.assert_no_processes();
    workspace
        .run(&command("echo on-stdout; echo on-stderr >&2; exit 7"))
        .exits(3)
        .says("on-stdout")
        .says("on-stderr")
        .says("exit status: 7");
    let taken = Fixture::start("dual");
    workspace
        .run(&format!(
            "probe --url {} --server-command 'sleep 600'",
            taken.url
        ))
        .exits(3)
        .says("answers before");
}

#[test]
fn a_stream_that_the_server_ends_early_is_resumed() {
    probe_with("--protocol-version legacy --tool test_reconnection", |_| {
        Act::Pass
    })
    .exits(0)
    .says("PASS 2025-11-25 probe::url::tool_call");
}

#[test]
fn what_the_revision_forbids_fails_though_a_result_comes() {
    let asks_first = |request: &Request| {
        let ping = json!({ "jsonrpc": "2.0", "id": "s", "method": "ping" });
        Act::Raw(format!(
            "{STREAM}data: {ping}\n\ndata: {}\n\n",
            echoed(request)
        ))
    };
    probe_with("", on("tools/call", asks_first))
        .exits(1)
        .says("a stateless server may not send");
    probe_with("--protocol-version legacy", on("tools/call", asks_first)).exits(0);

    let of_unknown_kind =
        |request: &Request| Act::Json(200, echoed(request).replace("complete", "other"));
    probe_with("", on("tools/call", of_unknown_kind))
        .exits(1)
        .says("/result/resultType is \"other\"");

    let greeting = json!({
        "supportedVersions": ["2026-07-28"],
        "capabilities": {},
        "resultType": "complete",
        "cacheScope": "public",
        "ttlMs": 0,
    });
    probe_with(
        "",
        on("server/discover", move |request| {
            Act::Json(200, request.result(greeting.clone()))
        }),
    )
    .exits(1)
    .says("does not declare the tools capability");
}

#[test]
fn an_empty_list_passes_and_an_echo_gets_the_argument_of_its_schema() {
    let listing = |tools: serde_json::Value| {
        move |request: &Request| match request.json["method"].as_str() {
            Some("tools/list") => Act::Json(200, request.result(json!({ "tools": tools }))),
            Some("tools/call") => {
                let said = request.json["params"]["arguments"]["text"].as_str();
                Act::Json(200, request.text(said.unwrap_or("no text")))
            }
            _ => Act::Pass,
        }
    };
    probe_with("", listing(json!([]))).exits(0).says("0 listed");
    let schema = json!({ "type": "object", "properties": { "text": {} }, "required": ["text"] });
    probe_with(
        "",
        listing(json!([{ "name": "echo", "inputSchema": schema }])),
    )
    .exits(0)
    .says("PASS 2026-07-28 probe::url::tool_call");
}

#[test]
fn a_header_that_may_be_no_credential_is_advice() {
    for options in [
        "--header 'X-Routing-Key: europe-west'",
        "--header 'X-Jwt: abc.def.ghi'",
    ] {
        probe_with(options, |_| Act::Pass)
            .exits(0)
            .says("WARN 2026-07-28 probe::url::auth_negative");
        probe_with(&format!("{options} --strict"), |_| Act::Pass).exits(1);
    }
}

#[test]
fn a_request_without_a_body_has_no_content_type() {
    let strict = |request: &Request| {
        if request.body.is_empty() && request.header("content-type").is_some() {
            Act::Json(400, String::new())
        } else {
            Act::Pass
        }
    };
    probe_with("--protocol-version legacy", strict)
        .exits(0)
        .says("PASS 2025-11-25 probe::url::session_end");
}
