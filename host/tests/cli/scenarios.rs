use serde_json::json;

use crate::support::mock::{Act, Mock, Request, STREAM, closed_port};
use crate::support::{Fixture, Run, Workspace};

const ECHO: &str = "op: ToolsCall, input: {name: echo, arguments: {message: hi}}";

fn file(steps: &[&str]) -> String {
    format!(
        "scenarios:\n- name: one\n  steps:\n{}",
        steps
            .iter()
            .map(|step| format!("  - {{{step}}}\n"))
            .collect::<String>()
    )
}

fn run_text(
    text: &str,
    options: &str,
    fault: impl Fn(&Request) -> Act + Send + Sync + 'static,
) -> Run {
    let fixture = Fixture::start("dual");
    let workspace = Workspace::new();
    workspace.write("mine.yml", text);
    workspace.run(&format!(
        "scenario run mine.yml --url {} --timeout 2s {options}",
        Mock::start(&fixture.url, fault).url
    ))
}

fn run(steps: &[&str]) -> Run {
    run_text(&file(steps), "", |_| Act::Pass)
}

/// One step, whose tool call the mock answers.
fn answered(step: &str, answer: impl Fn(&Request) -> Act + Send + Sync + 'static) -> Run {
    run_text(&file(&[&format!("{ECHO}, {step}")]), "", move |request| {
        if request.is("tools/call") {
            answer(request)
        } else {
            Act::Pass
        }
    })
}

#[test]
fn a_failure_shows_where_it_is_and_what_differs() {
    run(&[
        "op: ToolsList",
        &format!("name: second, {ECHO}, expect: {{result: {{content: [{{text: ho}}]}}}}"),
    ])
    .exits(1)
    .says("scenario::url::mine/one")
    .says("mine.yml:5: step `second`")
    .says("at /result/content/0/text")
    .says("expected \"ho\"")
    .says("actual \"hi\"");
}

#[test]
fn what_the_go_runners_let_through_fails() {
    let wrapped = |request: &Request| {
        Act::Json(
            200,
            request.error(-32603).replace("no", "upstream said -32602"),
        )
    };
    answered("expect: {status: error, error: {code: -32602}}", wrapped).exits(1);
    answered("expect: {status: error, error: {code: -3260}}", wrapped).exits(1);
    answered(
        "expect: {status: error, error: {code: -32603, message: upstream}}",
        wrapped,
    )
    .exits(0);
    answered("stream_expect: {min_events: 1}", wrapped).exits(1);
    answered("name: x", |_| Act::Json(500, String::new())).exits(1);
    for status in ["error", "no_response", "refused", "any"] {
        answered(&format!("expect: {{status: {status}}}"), |_| {
            Act::Raw(String::new())
        })
        .exits(1)
        .says("dropped the connection");
    }
    run(&["op: ToolsCall, input: {name: test_error_handling}"]).exits(1);
    run(&["op: ToolsCall, input: {name: test_error_handling}, expect: {result: {isError: true}}"])
        .exits(0);
    run(&[&format!(
        "{ECHO}, stream_expect: {{events: [{{event: message}}, {{event: message}}]}}"
    )])
    .exits(1)
    .says("expected 2 events");
    run(&["op: tools/cal, expect: {status: refused}"]).exits(1);
    answered("expect: {status: refused}", wrapped).exits(1);
    run(&["op: ToolsCall, input: {name: absent}, cancel_after_events: 1"])
        .exits(1)
        .says("could still be cancelled");
    run(&["op: InvalidOp, expect: {status: error, error: {code: -32601}}"]).exits(0);

    let workspace = Workspace::new();
    workspace.write(
        "mine.yml",
        file(&["op: Initialize, expect: {status: error}"]),
    );
    workspace
        .run(&format!(
            "scenario run mine.yml --url {} --bless",
            closed_port()
        ))
        .exits(3);
}

#[test]
fn streams_are_read_as_the_standard_says() {
    let stream = |events: &'static str| {
        move |request: &Request| {
            Act::Drip(
                format!("{STREAM}{}", events.replace('R', &request.text("hi"))),
                ": ping\n\n",
            )
        }
    };
    answered(
        "stream_expect: {min_events: 1, events: [{event: message, data: {result: {}}}]}",
        stream("data:R\n\n"),
    )
    .exits(0);
    answered(
        "stream_expect: {events: [{event: response}]}",
        stream("event: response\ndata:R\n\n"),
    )
    .exits(0);
    answered(
        "stream_expect: {min_events: 2}",
        stream("id: 0\ndata: \n\ndata: R\n\n"),
    )
    .exits(1)
    .says("actual 1");
    answered(
        "stream_expect: {min_events: 1, timeout_ms: 300}",
        stream(""),
    )
    .exits(1)
    .says("actual 0");
}

#[test]
fn captures_sessions_and_identities_work() {
    run(&[
        "op: ToolsList, capture: {first: /result/tools/0/name}",
        "op: ToolsCall, input: {name: '${first}'}",
    ])
    .exits(0);
    let hello = "op: Initialize, input: {protocolVersion: 2025-06-18, capabilities: {}, \
        clientInfo: {name: a, version: '1'}}";
    run(&[
        hello,
        "op: notifications/initialized, notification: true",
        "op: Ping",
    ])
    .exits(0);
    let forgetful = |request: &Request| {
        if request.is("ping") {
            Act::Json(404, String::new())
        } else {
            Act::Pass
        }
    };
    run_text(&file(&["op: Ping"]), "--protocol-version legacy", forgetful)
        .exits(1)
        .says("the session was lost");
    run(&["op: Ping, identity: auditor"])
        .exits(3)
        .says("--identity auditor=VAR")
        .says("nothing was checked");
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let clean = "scenarios:\n- name: one\n  steps:\n  - &step\n    op: ToolsCall\n    input: \
        {name: echo, arguments: {message: WORD}}\n    \
        expect: {status: Success, result: {content: [{text: 'WORD'}]}} # why\n\n  - *step\n";
    for word in ["no", "2025-11-25", "on"] {
        run_text(
            &format!(
                "\u{feff}{}",
                clean.replace("WORD", word).replace('\n', "\r\n")
            ),
            "",
            |_| Act::Pass,
        )
        .exits(0);
    }
}

#[test]
fn a_file_that_would_check_less_than_it_seems_to_is_refused() {
    let nested: String = (1..12)
        .map(|level| {
            format!(
                "  l{level}: &l{level} [{}]\n",
                format!("*l{}, ", level - 1).repeat(9)
            )
        })
        .collect();
    let wide = format!(
        "definitions: [&a {}]\n{}",
        "x".repeat(100_000),
        file(&[&format!(
            "op: Ping, input: {{a: [{}]}}",
            "*a, ".repeat(5000)
        )])
    );
    let workspace = Workspace::new();
    for (text, cause) in [
        (file(&["op: Ping, expct: {}"]), "did you mean `expect`?"),
        (file(&["op: Ping, expct: {}"]), "line 4"),
        (
            file(&["op: Ping, expect: {status: sucess}"]),
            "did you mean `success`?",
        ),
        (file(&["op: Ping, op: Ping"]), "duplicate"),
        (
            file(&["op: Ping, input: {a: '${tokn}'}"]),
            "mine.yml:4: nothing sets the variable `tokn`",
        ),
        (
            file(&["op: Ping, expect: {result: {a: {$pattern: '('}}}"]),
            "is invalid",
        ),
        (
            file(&["op: Ping, expect: {status: error, result: {}}"]),
            "does not go with",
        ),
        (
            file(&["op: Ping, expect_retry: {contains: [a]}"]),
            "needs `client_mode: cli`",
        ),
        (
            file(&["op: Ping, expect: {result: {$not: {$contans: a}}}"]),
            "none of the matchers",
        ),
        (
            file(&["op: Ping, when: {revision: '${tokn}'}"]),
            "nothing sets the variable",
        ),
        (
            file(&["op: Ping"]).replace("  steps", "  defaults: {client_mode: clii}\n  steps"),
            "did you mean `cli`?",
        ),
        (file(&["op: Ping, expect: {error: }"]), "has no value"),
        (
            file(&["op: Ping, expect: {http_status: '200'}"]),
            "without quotes",
        ),
        (file(&["op: Http, input: {method: GE T}"]), "no HTTP method"),
        (
            file(&["op: Ping, input: {_meta: x}, progress: true"]),
            "`_meta` that is a map",
        ),
        (
            "scenarios: []\n---\nscenarios: []".into(),
            "a second YAML document",
        ),
        ("scenarios: []".into(), "has no scenarios"),
        (
            format!(
                "definitions:\n  l0: &l0 [x]\n{nested}{}",
                file(&["op: Ping, input: {a: *l11}"])
            ),
            "mine.yml",
        ),
        (wide, "mine.yml"),
    ] {
        workspace.write("mine.yml", text);
        workspace
            .run("scenario check mine.yml")
            .exits(2)
            .says(cause);
    }
}

#[cfg(unix)]
#[test]
fn cli_mode_runs_the_users_client_or_is_skipped() {
    let text = "scenarios:\n- name: cli\n  defaults: {client_mode: CLI}\n  steps:\n  - {op: \
        Good, input: {a: '$(exit 9)'}, expect: {result: {a: '$(exit 9)'}}}\n  \
        - {op: Bad, expect_retry: {prompt_contains: Redo, contains: [Bad]}}\n- {name: http, steps: [{op: ToolsList}]}\n";
    let client = r#"--cli-command 'f() { if [ $1 = Good ]; then echo "$2"; else echo WORD $1 >&2; exit 1; fi; }; f'"#;
    run_text(text, "", |_| Act::Pass)
        .exits(0)
        .says("SKIP 2026-07-28 scenario::url::mine/cli")
        .says("needs --cli-command");
    run_text(text, &client.replace("WORD", "Redo"), |_| Act::Pass)
        .exits(0)
        .never_says("SKIP");
    run_text(text, client, |_| Act::Pass)
        .exits(1)
        .says("expected stderr to hold `Redo`");
    run_text(text, "--cli-command no-such-program", |_| Act::Pass).exits(3);

    let refused = "scenarios:\n- {name: cli, defaults: {client_mode: cli}, steps: [{op: Bad, \
        expect: {status: refused}}]}\n";
    run_text(refused, "--cli-command false", |_| Act::Pass)
        .exits(1)
        .says("to call MCP_URL");
}

#[test]
fn scenarios_are_listed_and_filtered() {
    let workspace = Workspace::new();
    assert_eq!(
        workspace
            .run("scenario run --list --filter revoked")
            .exits(0)
            .stdout
            .lines()
            .count(),
        1
    );
    workspace
        .run("scenario run --filter nothing-has-this")
        .exits(3)
        .says("nothing is selected");
    workspace
        .run("scenario run --pack stream")
        .exits(2)
        .says("did you mean `streams`?");
    workspace
        .run("live --lane fixture-direct --group protocol")
        .exits(0)
        .says("lifecycle/")
        .never_says("access/");
}

#[test]
fn replies_that_only_look_like_the_expected_kind_fail() {
    let with_null_error = |request: &Request| {
        Act::Json(
            200,
            request
                .result(json!({}))
                .replace("\"id\"", "\"error\":null,\"id\""),
        )
    };
    answered("expect: {status: error}", with_null_error)
        .exits(1)
        .says("has both `result` and `error`");

    let unfinished = |request: &Request| {
        Act::Json(
            200,
            request.result(json!({ "resultType": "input_required", "requestState": "s" })),
        )
    };
    answered("name: a", unfinished)
        .exits(1)
        .says("expected a complete result");
    answered("expect: {result: {resultType: input_required}}", unfinished).exits(0);

    let named = |request: &Request| {
        Act::Raw(format!(
            "{STREAM}event: response\ndata: {}\n\n",
            request.text("hi")
        ))
    };
    answered("name: a", named).exits(1);
    answered(
        "expect: {result: {}}, stream_expect: {min_events: 1}",
        named,
    )
    .exits(0);
}

#[test]
fn every_page_must_be_a_page() {
    for (second, fault) in [
        (json!({ "tools": null }), "/result/tools is null"),
        (
            json!({ "tools": [], "nextCursor": 3 }),
            "/result/nextCursor is 3",
        ),
    ] {
        let pages = move |request: &Request| match (
            request.is("tools/list"),
            request.json["params"].get("cursor"),
        ) {
            (true, None) => Act::Json(
                200,
                request.result(json!({ "tools": [], "nextCursor": "2" })),
            ),
            (true, Some(_)) => Act::Json(200, request.result(second.clone())),
            _ => Act::Pass,
        };
        run_text(&file(&["op: ToolsList, all_pages: true"]), "", pages)
            .exits(1)
            .says(fault);
    }
}

#[test]
fn in_a_session_only_the_notification_cancels() {
    let fixture = Fixture::start("dual");
    let mock = Mock::start(&fixture.url, |request| {
        if request.is("notifications/cancelled") {
            Act::Json(202, String::new())
        } else {
            Act::Pass
        }
    });
    let line = format!(
        "scenario run --filter passes-a-cancellation-on --protocol-version legacy --url {}",
        mock.url
    );
    Workspace::new().run(&line).exits(1).says("not cancelled");
}

#[test]
fn a_no_break_space_is_named() {
    let pasted = file(&["op: ToolsList"]).replace("name: ", "name:\u{a0}");
    run_text(&pasted, "", |_| Act::Pass)
        .exits(2)
        .says("no-break space");
}

#[test]
fn a_misspelt_operation_is_refused_though_the_step_expects_an_error() {
    run(&["op: ToolCall, expect: {status: error}"])
        .exits(2)
        .says("did you mean `ToolsCall`?");
    run(&["op: NoSuchThing, expect: {status: error}"]).exits(0);
}

#[test]
fn an_empty_list_is_expected_to_be_empty() {
    run(&["op: ToolsList, expect: {result: {tools: []}}"])
        .exits(1)
        .says("expected []");
}

#[test]
fn a_scenario_that_looked_at_nothing_is_no_pass() {
    run(&["op: ToolsList, expect: {status: any}"])
        .exits(3)
        .says("nothing was checked");
    run(&[
        "op: ToolsList, capture: {page: /result}",
        "op: Ping, when: {page: {nextCursor: a}}",
    ])
    .exits(3)
    .says("no step that expects anything");
    run(&["op: ToolsCall, input: {name: ecko}, expect: {status: refused}"])
        .exits(2)
        .says("did you mean `echo`?");
}

#[test]
fn a_broken_list_fails_the_scenarios_that_need_its_tools() {
    let text = file(&[ECHO]).replace("  steps", "  requires: {tools: [echo]}\n  steps");
    let broken = |request: &Request| {
        if request.is("tools/list") {
            Act::Json(200, request.error(-32603))
        } else {
            Act::Pass
        }
    };
    run_text(&text, "", broken)
        .exits(1)
        .says("cannot be looked up");
}

#[test]
fn a_users_mistake_is_not_blessed() {
    let text = file(&["op: Http, input: {url: 'http://127.0.0.1:1/'}"]);
    run_text(&text, "--bless", |_| Act::Pass)
        .exits(2)
        .says("own origin")
        .says("nothing was blessed");
}

#[test]
fn numbers_travel_and_compare_exactly() {
    let huge = "123456789012345678901234567890";
    let repeat = |request: &Request| {
        let arguments = &request.json["params"]["arguments"];
        if request.is("tools/call") {
            Act::Json(
                200,
                request.result(json!({ "content": [], "structuredContent": arguments })),
            )
        } else {
            Act::Pass
        }
    };
    for (last_digit, code) in [(0, 0), (1, 1)] {
        let call = format!("op: ToolsCall, input: {{name: t, arguments: {{n: {huge}0}}}}");
        let expect =
            format!("expect: {{result: {{structuredContent: {{n: {huge}{last_digit}}}}}}}");
        run_text(&file(&[&format!("{call}, {expect}")]), "", repeat).exits(code);
    }
}

#[test]
fn a_pack_can_be_printed_and_read_again() {
    let workspace = Workspace::new();
    let pack = workspace
        .run("scenario show http/refuses-a-foreign-origin")
        .exits(0)
        .stdout;
    workspace.write("copy.yml", pack);
    workspace.run("scenario check copy.yml").exits(0);
}
