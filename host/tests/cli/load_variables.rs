//! What a workload sends and expects: unique words, rows, captured values and identities.

use std::collections::BTreeSet;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::load::{BRIEF, ENGINES, causes, count, summary, target};
use crate::support::mock::{Act, Mock, Request};
use crate::support::{Fixture, Run, Workspace};

const CROSSED: &str = "a reply to another call";

fn calls(mock: &Mock) -> Vec<Request> {
    mock.seen()
        .into_iter()
        .filter(|request| request.is("tools/call"))
        .collect()
}

fn load(workspace: &Workspace, url: &str, engine: &str, options: &str) -> Run {
    workspace.run(&format!(
        "load --url {url} --engine {engine} {BRIEF} {options}"
    ))
}

#[test]
fn every_echo_has_a_message_of_its_own() {
    for engine in ENGINES {
        let (_fixture, mock) = target(|_, _| Act::Pass);
        load(&Workspace::new(), &mock.url, engine, "--workers 2").exits(0);
        let calls = calls(&mock);
        let messages: BTreeSet<_> = calls.iter().map(Request::message).collect();
        assert_eq!(messages.len(), calls.len(), "{engine}");
    }
}

#[test]
fn a_reply_to_another_call_fails_whatever_the_budget() {
    type Spoil = fn(&Request, &str) -> String;
    let replies: [Spoil; 4] = [
        |request, other| request.text(other),
        |request, other| request.text(other).replace("\"id\":", "\"id\":999"),
        |request, other| request.text(other).replace("\"type\":", "\"kind\":"),
        |request, other| {
            request.result(
                json!({ "content": [], "other": other, "_meta": { "for": request.message() } }),
            )
        },
    ];
    for (engine, spoil) in ENGINES
        .into_iter()
        .flat_map(|engine| replies.map(|spoil| (engine, spoil)))
    {
        let earlier = Mutex::new(None::<Request>);
        let (_fixture, mock) = target(move |number, request| {
            let earlier = earlier.lock().unwrap().replace(request.clone());
            match earlier {
                Some(earlier) if number == 5 => Act::Json(200, spoil(request, earlier.message())),
                _ => Act::Json(200, request.text(request.message())),
            }
        });
        let workspace = Workspace::new();
        let run = load(&workspace, &mock.url, engine, "--max-error-rate 100%").exits(1);
        assert_eq!(causes(&run), [(CROSSED.into(), 1)].into(), "{engine}");
        assert!(run.rows().contains(&"FAIL url crossed".into()));

        let story = summary(&run)["run"]["crossed_reply"].to_string();
        let named = calls(&mock)
            .into_iter()
            .filter(|call| story.contains(call.message()));
        assert_eq!(named.count(), 2, "{story}");
        workspace
            .run("load audit out --max-error-rate 100%")
            .exits(1)
            .says("got the reply to call");
    }
}

#[test]
fn rows_and_captured_values_reach_later_calls() {
    let workload = r#"
vars: { greeting: "a \"b\"" }
data: { file: people.csv, numbers: [age] }
calls:
  - name: first
    tool: echo
    args: { message: "ticket-${user}" }
    capture: { ticket: { from: /result/content/0/text, pattern: "ticket-(.+)" } }
  - tool: echo
    weight: 9
    args: { message: "${greeting} ${Name} ${ticket} $${plain}", age: "${age}", user: "${user}" }
    expect:
      result: { content: { $length: 1, $each: { text: { $contains: "${name} ${user}" } } } }
"#;
    for engine in ENGINES {
        let (_fixture, mock) = target(|_, request| Act::Json(200, request.text(request.message())));
        let workspace = Workspace::new();
        workspace.write("mix/mix.yml", workload);
        workspace.write(
            "mix/people.csv",
            "\u{feff}NAME;Age\r\n\"Zoë; \"\"Z\"\"\";7\r\nAl;40\r\n;\r\n",
        );
        load(&workspace, &mock.url, engine, "--workload mix/mix.yml").exits(0);

        let arguments = calls(&mock)
            .into_iter()
            .map(|call| call.json["params"]["arguments"].to_string());
        let expected = [
            json!({ "message": "ticket-1" }),
            json!({ "message": "ticket-2" }),
            json!({ "message": "a \"b\" Zoë; \"Z\" 1 ${plain}", "age": 7, "user": 1 }),
            json!({ "message": "a \"b\" Al 2 ${plain}", "age": 40, "user": 2 }),
        ];
        assert_eq!(
            BTreeSet::from_iter(arguments),
            expected.iter().map(Value::to_string).collect(),
            "{engine}"
        );
    }
}

#[test]
fn a_name_that_nothing_sets_is_plain_text_unless_a_column_may_be_missing() {
    let workspace = Workspace::new();
    let workload = "calls: [{ tool: echo, args: { message: '${home}' } }]";
    workspace.write("plain.yml", workload);
    for engine in ENGINES {
        let (_fixture, mock) = target(|_, _| Act::Pass);
        load(&workspace, &mock.url, engine, "--workload plain.yml")
            .exits(0)
            .says("nothing sets the variable `home`");
        assert_eq!(calls(&mock)[0].message(), "${home}");
    }
    workspace.write("rows.csv", "homes\nhere\n");
    workspace.write("rows.yml", format!("data: rows.csv\n{workload}"));
    workspace
        .run("load --lane fixture-direct --workload rows.yml")
        .exits(2)
        .says("did you mean `homes`");
}

#[test]
fn both_engines_apply_each_matcher_alike() {
    let result =
        json!({ "content": [], "n": 1, "line": "a\n", "list": ["ab", 2], "map": { "a": null } });
    let met_and_missed = json!([
        [{ "n": 1.0 }, { "n": true }],
        [{ "list": ["ab"] }, { "list": [] }],
        [{ "map": {} }, { "list": {} }],
        [{ "no": { "$absent": true } }, { "map": { "a": { "$absent": true } } }],
        [{ "n": { "$type": "number" } }, { "n": { "$type": "string" } }],
        [{ "map": { "$exact": { "a": null } } }, { "list": { "$exact": ["ab"] } }],
        [{ "list": [{ "$pattern": "^a" }] }, { "list": [{ "$pattern": "^b" }] }],
        [{ "line": { "$pattern": "(?<name>[a$])" } }, { "line": { "$pattern": "a$" } }],
        [{ "list": { "$contains": 2 } }, { "list": { "$contains": "a" } }],
        [{ "list": { "$min_length": 2 } }, { "list": { "$length": 1 } }],
        [{ "list": { "$each": { "$not": 3 } } }, { "list": { "$each": 2 } }],
        [{ "n": { "$one_of": [0, 1] } }, { "n": { "$one_of": [0, "1"] } }],
    ]);
    let mut entries =
        vec![json!({ "name": "missed capture", "tool": "any", "capture": { "x": "/result/no" } })];
    for (number, pair) in met_and_missed.as_array().unwrap().iter().enumerate() {
        for (name, expected) in [("met", &pair[0]), ("missed", &pair[1])] {
            entries.push(json!({ "name": format!("{name} {number}"), "tool": "any", "expect": { "result": expected } }));
        }
    }
    let (_fixture, mock) = target(move |_, request| Act::Json(200, request.result(result.clone())));
    let workspace = Workspace::new();
    workspace.write("mix.yml", json!({ "calls": entries }).to_string());
    for engine in ENGINES {
        let run = load(&workspace, &mock.url, engine, "--workload mix.yml").exits(1);
        for row in summary(&run)["rows"].as_array().unwrap() {
            let is_missed = row["name"].as_str().unwrap().contains("missed");
            let expected = if is_missed {
                &row["requests"]
            } else {
                &json!(0)
            };
            assert_eq!(&row["failures"], expected, "{engine}: {row}");
        }
    }
}

/// It tells each caller its name. If it is faulty, one late call gets the other's.
fn who_am_i(is_faulty: bool) -> (Fixture, Mock) {
    target(move |number, request| {
        let is_alice = request.header("authorization") == Some("Bearer dummy-token-1");
        let is_swapped = is_faulty && number == 30;
        let name = if is_alice != is_swapped {
            "alice"
        } else {
            "bob"
        };
        let session = request.header("mcp-session-id").unwrap();
        Act::Json(
            200,
            request.text(&format!("call {number} of {name} in {session}")),
        )
    })
}

#[test]
fn an_identity_that_gets_the_answer_for_another_fails() {
    let mut workspace = Workspace::new();
    workspace
        .set("ONE", "dummy-token-1")
        .set("TWO", "dummy-token-2");
    let own_expectations = "identities: { a: { owner: alice }, b: { owner: bob } }\n\
        calls: [{ tool: me, args: { n: '${user}' }, expect: { contains: 'of ${owner}' } }]";
    workspace.write("own.yml", own_expectations);
    for engine in ENGINES {
        for calls in ["--tool me", "--workload own.yml"] {
            let options = format!(
                "{calls} --identity a=ONE --identity b=TWO -p legacy --max-error-rate 100%"
            );
            let (_fixture, sound) = who_am_i(false);
            let run = load(&workspace, &sound.url, engine, &options).exits(0);
            assert_eq!(causes(&run), [].into());

            let (_fixture, faulty) = who_am_i(true);
            let run = load(&workspace, &faulty.url, engine, &options).exits(1);
            assert_eq!(
                causes(&run),
                [(CROSSED.into(), 1)].into(),
                "{engine} {calls}"
            );
            run.says("got the answer for");
            assert!(
                workspace
                    .files("out")
                    .values()
                    .all(|text| !text.contains("dummy-token"))
            );
        }
    }
}

#[test]
fn workers_with_unequal_shares_leave_no_user_out() {
    let workspace = Workspace::new();
    for engine in ENGINES {
        let (_fixture, mock) = target(|_, _| Act::Pass);
        let line = format!(
            "load --url {} --engine {engine} --users 4 --workers 3 --run-time 1s",
            mock.url
        );
        workspace
            .run(&format!(
                r#"{line} --tool echo --args '{{"message": "user ${{user}}"}}'"#
            ))
            .exits(0);
        let calls = calls(&mock);
        let messages: BTreeSet<_> = calls.iter().map(Request::message).collect();
        assert_eq!(messages, ["user 1", "user 2", "user 3", "user 4"].into());
    }
}

#[test]
fn sessions_end_after_so_many_calls_and_handshakes_have_their_own_figures() {
    for engine in ENGINES {
        let (_fixture, mock) = target(|_, _| Act::Pass);
        let run = load(
            &Workspace::new(),
            &mock.url,
            engine,
            "--calls-per-session 3",
        )
        .exits(0);
        let calls = calls(&mock);
        let sessions = calls
            .iter()
            .map(|call| call.header("mcp-session-id").unwrap());
        let in_session = |session| sessions.clone().filter(|other| *other == session).count();
        assert_eq!(sessions.clone().map(in_session).max(), Some(3), "{engine}");

        let ended = mock
            .seen()
            .iter()
            .filter(|request| request.head.starts_with("DELETE"))
            .count();
        assert_eq!(ended, count(&mock, "initialize"));
        // Two more are made before the run.
        let handshakes = &summary(&run)["run"]["handshakes"];
        assert_eq!(handshakes["count"], ended - 2);
        assert!(handshakes["latencies"]["p50_ms"].is_f64());
        assert_eq!(summary(&run)["requests"], calls.len());
    }
}

#[test]
fn a_variable_in_a_header_changes_with_each_call() {
    let fixture = Fixture::start("dual");
    let workspace = Workspace::new();
    let read = "{ method: resources/read, params: { uri: 'test://template/${unique}/data' }, expect: { contains: '${unique}' } }";
    workspace.write("mix.yml", format!("calls: [{{ tool: echo }}, {read}]"));
    load(&workspace, &fixture.url, "native", "--workload mix.yml").exits(0);
    load(&workspace, &fixture.url, "locust", "--workload mix.yml")
        .exits(2)
        .says("Locust cannot do a variable");
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let fixture = Fixture::start("dual");
    let mut workspace = Workspace::new();
    workspace.set("TOKEN", "dummy-token");
    let echo = "calls: [{ tool: echo }]";
    let fault = format!("{echo}\nfaults: [{{ fault: fail, at: 100ms, for: 100ms }}]");
    for (workload, options, cause) in [
        (
            "calls: [{ tool: a, args: { x: '${x}' } }, { tool: b, capture: { x: /result } }]",
            "",
            "before the call that captures",
        ),
        (
            "calls: [{ tool: a, capture: { user: /result } }]",
            "",
            "two things set the variable `user`",
        ),
        (
            "calls: [{ tool: a, capture: { x: /headers/a } }]",
            "",
            "only what is in /result",
        ),
        (
            "calls: [{ tool: a, expect: { result: { $lenght: 1 } } }]",
            "",
            "mix.yml:1: `$lenght`",
        ),
        (
            "calls: [{ tool: a, expect: { result: { $any_order: [1] } } }]",
            "--engine locust",
            "cannot do `$any_order`",
        ),
        (
            "calls: [{ tool: a }]\nidentities: { eve: }",
            "",
            "no identity `eve`",
        ),
        ("calls: [{ tool: a }]\ndata: absent.csv", "", "absent.csv"),
        (
            "calls: [{ tool: a }]\nidentities: { lane: , me: { x: 1 } }",
            "",
            "`lane` has no `x`",
        ),
        (
            echo,
            "--engine locust --users 2 --identity a-b=TOKEN --identity a_b=TOKEN",
            "cannot tell the identity",
        ),
        (
            echo,
            "--calls-per-session 1 --protocol-version modern",
            "a revision with sessions",
        ),
        (
            echo,
            "--max-memory-growth 60MiB",
            "cannot measure a target that others run",
        ),
        (echo, "--max-memory-growth 60", "with its unit"),
        (echo, "--max-recovery 1s", "needs a fault"),
        (&fault, "", "need the built-in fixture"),
        (&fault, "--engine locust", "Locust cannot time"),
    ] {
        workspace.write("mix.yml", workload);
        let line = format!(
            "load --url {} --workload mix.yml --smoke {options}",
            fixture.url
        );
        workspace.run(&line).exits(2).says(cause);
    }
}
