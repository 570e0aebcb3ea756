use std::collections::BTreeMap;
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::mock::{Act, Mock, Request, STREAM, closed_port, silence};
use crate::support::{Fixture, Run, Workspace};

pub const ENGINES: [&str; 2] = ["native", "locust"];
pub const BRIEF: &str = "--users 2 --spawn-rate 100 --run-time 1s --output-dir out --format json";

/// The real fixture, behind a mock that decides what each numbered tool call gets.
pub fn target(act: impl Fn(usize, &Request) -> Act + Send + Sync + 'static) -> (Fixture, Mock) {
    let fixture = Fixture::start("dual");
    let calls = AtomicUsize::new(0);
    let mock = Mock::start(&fixture.url, move |request| {
        if request.is("tools/call") {
            act(calls.fetch_add(1, SeqCst), request)
        } else {
            Act::Pass
        }
    });
    (fixture, mock)
}

pub fn count(mock: &Mock, method: &str) -> usize {
    mock.seen()
        .iter()
        .filter(|request| request.is(method))
        .count()
}

/// How many tool calls got the answer `kind`, from a mock that gives `kinds` of them in turn.
fn served_in_turn(mock: &Mock, kinds: usize, kind: usize) -> u64 {
    (0..count(mock, "tools/call"))
        .filter(|number| number % kinds == kind)
        .count() as u64
}

pub fn summary(run: &Run) -> Value {
    run.json()["load"]["url"].clone()
}

pub fn causes(run: &Run) -> BTreeMap<String, u64> {
    let cause = |cause: &Value| {
        (
            cause["error"].as_str().unwrap().into(),
            cause["count"].as_u64().unwrap(),
        )
    };
    summary(run)["causes"]
        .as_array()
        .unwrap()
        .iter()
        .map(cause)
        .collect()
}

fn text(words: &str) -> Value {
    json!({ "content": [{ "type": "text", "text": words }] })
}

fn echo_of(request: &Request) -> Value {
    text(request.message())
}

#[test]
fn the_count_is_the_targets_own_and_set_up_is_counted_apart() {
    for (engine, revision) in ENGINES
        .into_iter()
        .flat_map(|engine| [(engine, "modern"), (engine, "legacy")])
    {
        let (_fixture, mock) = target(|_, _| Act::Pass);
        let mut workspace = Workspace::new();
        let command = format!(
            "load --url {} --bearer-env TOKEN --engine {engine} --protocol-version {revision} \
             --workers 2 {BRIEF}",
            mock.url
        );
        let run = workspace.set("TOKEN", "dummy-123").run(&command).exits(0);
        assert_eq!(
            summary(&run)["requests"],
            count(&mock, "tools/call"),
            "{engine} {revision}"
        );
        assert_eq!(
            summary(&run)["run"]["setup_requests"],
            if revision == "legacy" { 6 } else { 0 }
        );
        assert_eq!(
            mock.seen()
                .iter()
                .filter(|request| request.head.starts_with("DELETE"))
                .count(),
            count(&mock, "initialize")
        );
        assert!(
            mock.seen()
                .iter()
                .all(|request| request.header("authorization") == Some("Bearer dummy-123"))
        );
        assert!(
            workspace
                .files("out")
                .values()
                .all(|text| !text.contains("dummy-123"))
        );
        workspace.assert_no_processes();
    }
}

#[test]
fn errors_inside_http_200_are_counted_by_cause_and_have_no_latency() {
    for engine in ENGINES {
        let (_fixture, mock) = target(|number, request| match number % 6 {
            0 => {
                std::thread::sleep(Duration::from_millis(30));
                Act::Pass
            }
            1 => Act::Json(200, request.error(-32603)),
            2 => Act::Json(
                200,
                request.result(json!({
                    "content": [{ "type": "text", "text": "cf-integration" }],
                    "isError": true,
                })),
            ),
            3 => Act::Json(
                200,
                request
                    .result(echo_of(request))
                    .replace("\"id\":", "\"id\":99999"),
            ),
            4 => Act::Json(200, request.result(text("something else"))),
            _ => Act::Json(200, request.result(json!({}))),
        });
        let run = Workspace::new()
            .run(&format!(
                "load --url {} --engine {engine} {BRIEF}",
                mock.url
            ))
            .exits(1);
        let words = [
            "JSON-RPC error -32603",
            "a tool error",
            "no response with the request's id",
            "wrong content",
            "a malformed result",
        ];
        let served = |kind| served_in_turn(&mock, 6, kind);
        assert_eq!(
            causes(&run),
            (1..)
                .zip(words)
                .map(|(kind, words)| (words.into(), served(kind)))
                .collect(),
            "{engine}"
        );
        // The mock itself holds each success back this long.
        assert!(summary(&run)["p50_ms"].as_f64().unwrap() >= 29.0);
    }
}

#[test]
fn a_target_that_hangs_or_dies_fails() {
    type Fault = fn() -> Act;
    let faults: [(Fault, &str); 3] = [
        (silence, "timed out"),
        (|| Act::Drip(STREAM.into(), ": ping\n\n"), "timed out"),
        (|| Act::Raw(String::new()), "connection closed"),
    ];
    for (engine, (fault, cause)) in ENGINES
        .into_iter()
        .flat_map(|engine| faults.map(|fault| (engine, fault)))
    {
        let (_fixture, mock) =
            target(move |number, _| if number < 5 { Act::Pass } else { fault() });
        let run = Workspace::new()
            .run(&format!(
                "load --url {} --engine {engine} --timeout 1s {BRIEF}",
                mock.url
            ))
            .exits(1);
        assert_eq!(
            causes(&run),
            [(cause.into(), count(&mock, "tools/call") as u64 - 5)].into(),
            "{engine}"
        );
    }
}

#[test]
fn a_lost_session_is_one_failure_and_a_new_session() {
    for engine in ENGINES {
        let (_fixture, mock) = target(|number, _| {
            if number == 2 {
                Act::Json(404, String::new())
            } else {
                Act::Pass
            }
        });
        let run = Workspace::new()
            .run(&format!(
                "load --url {} --engine {engine} --protocol-version legacy {BRIEF}",
                mock.url
            ))
            .exits(1);
        assert_eq!(causes(&run), [("session lost".into(), 1)].into());
        assert!(
            mock.seen()
                .iter()
                .filter(|request| request.is("initialize"))
                .all(|request| request.header("mcp-session-id").is_none())
        );
        assert_eq!(
            count(&mock, "notifications/initialized"),
            1 + 2 + 1,
            "the tool list's, each user's, and the new one"
        );
    }
}

#[test]
fn streams_that_stay_open_do_not_hold_a_user_up() {
    for engine in ENGINES {
        let (_fixture, mock) = target(|_, request| {
            Act::Drip(
                format!("{STREAM}data:{}\n\n", request.result(echo_of(request))),
                ": ping\n\n",
            )
        });
        let run = Workspace::new()
            .run(&format!(
                "load --url {} --engine {engine} {BRIEF}",
                mock.url
            ))
            .exits(0);
        assert_eq!(summary(&run)["requests"], count(&mock, "tools/call"));
    }
}

#[test]
fn without_a_success_there_is_no_percentile_to_meet_a_threshold() {
    let (_fixture, mock) = target(|_, _| Act::Json(500, String::new()));
    for engine in ENGINES {
        let run = Workspace::new()
            .run(&format!(
                "load --url {} --engine {engine} --max-p95 1s --max-error-rate 100% {BRIEF}",
                mock.url
            ))
            .exits(1);
        assert!(run.rows().contains(&"FAIL url p95".into()) && summary(&run)["p95_ms"].is_null());
    }
    let broken = Mock::start("", |_| Act::Json(500, String::new()));
    Workspace::new()
        .run(&format!(
            "load --url {} --protocol-version legacy --max-p95 1s {BRIEF}",
            broken.url
        ))
        .exits(3);
}

#[test]
fn at_a_fixed_rate_a_stall_shows_in_the_requests_that_it_delayed() {
    let (_fixture, mock) = target(|number, _| {
        std::thread::sleep(Duration::from_secs(u64::from(number == 50)));
        Act::Pass
    });
    let run = Workspace::new()
        .run(&format!(
            "load --url {} --rate 100 --users 1 --run-time 3s --max-p95 500 --format json",
            mock.url
        ))
        .exits(1);
    let summary = summary(&run);
    assert!(run.rows().contains(&"FAIL url p95".into()));
    assert_eq!(
        summary["requests"].as_u64().unwrap() + summary["run"]["unsent"].as_u64().unwrap(),
        300
    );
}

#[test]
fn the_search_stays_below_what_the_target_can_hold() {
    let (_fixture, mock) = target(|_, _| {
        std::thread::sleep(Duration::from_millis(20));
        Act::Pass
    });
    let workspace = Workspace::new();
    let run = workspace
        .run(&format!(
            "load --url {} --find-capacity --max-p95 200ms {}",
            mock.url,
            BRIEF.replace("--spawn-rate 100", "")
        ))
        .exits(0);
    // Two users, each held for 20 ms.
    assert!((1.0..=102.0).contains(&summary(&run)["capacity"].as_f64().unwrap()));
    assert_eq!(
        workspace
            .run("load audit out --format json")
            .exits(0)
            .json()["load"]["audit"]["requests"],
        summary(&run)["requests"]
    );
}

#[test]
fn a_workload_mixes_calls_and_every_format_has_the_same_totals() {
    let workload = "\u{feff}think_time: 1ms..5ms\r\ncalls:\r\n- {name: 'a,\"b\"', tool: \
        test_tool_with_logging, expect: {contains: done}}\r\n\
        - {tool: test_error_handling, expect: {is_error: true}}\r\n- {tool: absent, expect: {error: -32602}}\r\n- {method: tools/list, weight: 2}\r\n";
    let fixture = Fixture::start("dual");
    for engine in ENGINES {
        let workspace = Workspace::new();
        workspace.write("mix.yml", workload);
        let run = workspace
            .run(&format!(
                "load --url {} --engine {engine} --workload mix.yml {BRIEF}",
                fixture.url
            ))
            .exits(0);
        let stats = workspace.read("out/locust_stats.csv");
        let rows: BTreeMap<_, _> = csv::Reader::from_reader(stats.as_bytes())
            .records()
            .flatten()
            .map(|row| (row[1].to_owned(), row[2].to_owned()))
            .collect();
        assert_eq!(rows.len(), 5);
        assert!(rows.contains_key("MCP tools/call a,\"b\""));
        assert_eq!(rows["Aggregated"], summary(&run)["requests"].to_string());
        assert!(
            workspace
                .read("out/report.html")
                .contains(&format!("<td class=\"n\">{}</td>", rows["Aggregated"]))
        );
        workspace
            .run("load audit out")
            .exits(0)
            .says(&format!("{} were made", rows["Aggregated"]));
    }
    let workspace = Workspace::new();
    for (text, cause) in [
        ("calls:\n- tool: echo\n  wieght: 2\n", "wieght"),
        ("calls:\n- tool: echo\n  think_time: 50\n", "mix.yml:3"),
        ("calls: [{method: ping}]", "calls no tool"),
    ] {
        workspace.write("mix.yml", text);
        workspace
            .run(&format!("load --url {} --workload mix.yml", fixture.url))
            .exits(2)
            .says(cause);
    }
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_leaves_its_reports_marked_as_cut_short() {
    for engine in ENGINES {
        let (_fixture, mock) = target(|_, _| Act::Pass);
        let workspace = Workspace::new();
        let running = workspace.start(&format!(
            "load --url {} --engine {engine} --users 2 --output-dir out",
            mock.url
        ));
        crate::support::wait_for("traffic", || count(&mock, "tools/call") > 10);
        running.signal("INT");
        running.wait().exits(130);
        assert!(workspace.read("out/report.html").contains("cut short"));
        workspace
            .run("load audit out")
            .exits(1)
            .says("the run was cut short")
            .says("PASS audit files");
        fs::remove_file(workspace.path("out/run.json")).unwrap();
        workspace.run("load audit out").exits(1).says("cut short");
        workspace.assert_no_processes();
    }
}

#[test]
fn saved_runs_are_audited_and_compared() {
    let (_fixture, slow) = target(|_, _| {
        std::thread::sleep(Duration::from_millis(300));
        Act::Pass
    });
    let workspace = Workspace::new();
    workspace
        .run(&format!(
            "load --url {} {}",
            slow.url,
            BRIEF.replace("dir out", "dir slow")
        ))
        .exits(0);
    workspace
        .run(&format!("load --lane fixture-direct {BRIEF}"))
        .exits(0);
    workspace
        .run("load compare out out")
        .exits(2)
        .says("worse than itself");
    workspace.run("load compare slow out").exits(0);
    workspace
        .run("load compare out slow --max-regression 50%")
        .exits(1)
        .says("FAIL compare throughput");
    let with_slack = workspace
        .run("load compare out slow --latency-slack 1m")
        .exits(1);
    with_slack
        .says("FAIL compare throughput")
        .says("PASS compare p99");
    workspace
        .run("load audit slow --min-rps 100")
        .exits(1)
        .says("FAIL audit throughput");
    workspace.write("mine/report.html", "my own");
    workspace
        .run("load --lane fixture-direct --smoke --output-dir mine")
        .exits(2)
        .says("would be replaced");
    workspace.run("load audit absent").exits(2);

    let before = workspace.files("out");
    let stats = workspace.read("out/locust_stats.csv");
    workspace.run("load audit out").exits(0);
    assert_eq!(workspace.files("out"), before);
    workspace.write(
        "out/locust_stats.csv",
        format!("\u{feff}{}", stats.replace('\n', "\r\n\r\n")),
    );
    workspace.run("load audit out").exits(0);
    for (changed, fault) in [
        (
            stats.replace("Aggregated,", "Aggregated,1"),
            "going by the rows",
        ),
        (stats.replace("tools/call", "ping"), "FAIL audit tool_calls"),
        (stats[..stats.len() - 40].into(), "cut short"),
        (stats.replace(',', ";"), "comma-separated"),
    ] {
        workspace.write("out/locust_stats.csv", changed);
        workspace.run("load audit out").exits(1).says(fault);
    }
    fs::remove_file(workspace.path("slow/locust_failures.csv")).unwrap();
    workspace
        .run("load compare out slow")
        .exits(1)
        .says("locust_failures.csv is missing");
}

#[test]
fn smoke_beats_the_env_file_but_not_a_variable() {
    let mut workspace = Workspace::new();
    workspace.write(".env", "LOCUST_USERS=7\nLOCUST_RUN_TIME=1h\n");
    let users = |workspace: &Workspace, options| {
        workspace
            .run(&format!("load run --lane fixture-direct {options}"))
            .exits(0)
    };
    users(workspace.set("LOCUST_RUN_TIME", "200ms"), "").says("with 7 users");
    users(&workspace, "--smoke").says("with 1 user ");
    assert!(
        workspace
            .path(".integration/reports/load/fixture-direct/locust/locust_stats.csv")
            .exists()
    );
    workspace
        .set("LOCUST_USERS", "0")
        .run("load")
        .exits(2)
        .says("LOCUST_USERS");
}

#[test]
fn both_engines_read_a_reply_alike() {
    let echoed = |request: &Request| request.result(echo_of(request));
    let ping = json!({ "jsonrpc": "2.0", "id": "s", "method": "ping" });
    for engine in ENGINES {
        let ping = ping.clone();
        let (_fixture, mock) = target(move |number, request| match number % 5 {
            0 => Act::Raw(format!("{STREAM}\u{feff}data: {}\r\r", echoed(request))),
            1 => Act::Raw(format!(
                "{STREAM}event: response\ndata: {}\n\n",
                echoed(request)
            )),
            2 => Act::Raw(format!(
                "{STREAM}data: {ping}\n\ndata: {}\n\n",
                echoed(request)
            )),
            3 => Act::Json(
                200,
                request.result(json!({ "resultType": "input_required", "requestState": "" })),
            ),
            _ => Act::Json(
                200,
                request.result(json!({ "content": [], "_meta": { "name": "cf-integration" } })),
            ),
        });
        let run = Workspace::new().run(&format!(
            "load --url {} --engine {engine} {BRIEF}",
            mock.url
        ));
        let words = [
            "no response with the request's id",
            "a broken response",
            "a request for input",
            "wrong content",
        ];
        let served = |kind| served_in_turn(&mock, 5, kind);
        let expected = (1..)
            .zip(words)
            .map(|(kind, words)| (words.into(), served(kind)));
        assert_eq!(causes(&run.exits(1)), expected.collect(), "{engine}");
    }
}

#[test]
fn a_request_from_the_server_is_answered_in_a_session() {
    for engine in ENGINES {
        let fixture = Fixture::start("dual");
        let workspace = Workspace::new();
        let mock = Mock::start(&fixture.url, |request| match request.json["id"] == "s" {
            true => Act::Json(202, String::new()),
            false if request.is("tools/call") => {
                let ping = json!({ "jsonrpc": "2.0", "id": "s", "method": "ping" });
                Act::Raw(format!(
                    "{STREAM}data: {ping}\n\ndata: {}\n\n",
                    request.result(echo_of(request))
                ))
            }
            false => Act::Pass,
        });
        workspace
            .run(&format!(
                "load --url {} --engine {engine} --protocol-version legacy {BRIEF}",
                mock.url
            ))
            .exits(0);
        assert!(
            mock.seen()
                .iter()
                .any(|request| request.json["result"] == json!({})),
            "{engine}"
        );
    }
}

#[test]
fn slow_calls_are_neither_rounded_down_nor_lost_at_the_end() {
    for engine in ENGINES {
        let (_fixture, mock) = target(|_, _| {
            std::thread::sleep(Duration::from_millis(2020));
            Act::Pass
        });
        let line = format!(
            "load --url {} --engine {engine} --workers 2 --max-p95 2s {BRIEF}",
            mock.url
        );
        let run = Workspace::new().run(&line).exits(1);
        assert!(run.rows().contains(&"FAIL url p95".into()), "{engine}");
        assert_eq!(
            [
                summary(&run)["requests"].clone(),
                count(&mock, "tools/call").into()
            ],
            [2, 2]
        );
    }
}

#[test]
fn throughput_counts_the_silence_at_the_end() {
    let fixture = Fixture::start("dual");
    let workspace = Workspace::new();
    workspace.write("once.yml", "think_time: 1s\ncalls: [{tool: echo}]\n");
    for engine in ENGINES {
        let line = format!(
            "load --url {} --engine {engine} --workload once.yml --min-rps 5 {BRIEF}",
            fixture.url
        );
        assert!(
            workspace
                .run(&line)
                .exits(1)
                .rows()
                .contains(&"FAIL url throughput".into())
        );
    }
}

#[test]
fn a_percentile_that_locust_has_rounded_is_judged_by_its_worst_case() {
    let workspace = Workspace::new();
    let figures = "1,0,1,900,1000,1000,1040";
    let headings = "Type,Name,Request Count,Failure Count,Requests/s,50%,95%,99%,Max Response Time";
    workspace.write(
        "a_stats.csv",
        format!("{headings}\nPOST,tools/call,{figures}\n,Aggregated,{figures}\n"),
    );
    for (name, heading) in [
        ("stats_history", "Timestamp"),
        ("failures", "Occurrences"),
        ("exceptions", "Traceback"),
    ] {
        workspace.write(&format!("a_{name}.csv"), heading);
    }
    workspace
        .run("load audit . --max-p95 1s")
        .exits(1)
        .says("up to 1040 ms");
    workspace.run("load audit . --max-p95 1040ms").exits(0);
}

#[test]
fn every_user_starts_or_the_run_is_refused() {
    let fixture = Fixture::start("dual");
    let workspace = Workspace::new();
    let line = format!(
        "load --url {} --users 40 --run-time 1s --protocol-version legacy --format json",
        fixture.url
    );
    workspace
        .run(&format!("{line} --spawn-rate 10"))
        .exits(2)
        .says("cannot all start");
    assert_eq!(
        summary(&workspace.run(&line).exits(0))["run"]["setup_requests"],
        3 * 40
    );
}

#[test]
fn a_slow_target_is_not_limited_by_the_usual_number_of_users() {
    let (_fixture, mock) = target(|_, request| {
        std::thread::sleep(Duration::from_millis(500));
        Act::Json(200, request.result(echo_of(request)))
    });
    let workspace = Workspace::new();
    let mut search = workspace.start(&format!(
        "load --url {} --find-capacity --run-time 200ms",
        mock.url
    ));
    search.wait_for_stderr("with 400 users");
}

#[test]
fn a_misspelt_tool_is_named_at_the_start_and_in_the_servers_words() {
    Workspace::new()
        .run("load --lane fixture-direct --tool ecko --smoke --run-time 200ms")
        .exits(1)
        .says("lists no tool \"ecko\"")
        .says("no tool is called `ecko`");
}

#[test]
fn an_error_budget_covers_neither_a_death_nor_a_stall() {
    let (_fixture, mock) = target(|number, _| {
        std::thread::sleep(Duration::from_secs(if number == 20 { 4 } else { 0 }));
        Act::Pass
    });
    let options = "--users 1 --max-error-rate 100% --format json";
    let run = Workspace::new().run(&format!(
        "load --url {} --run-time 5s --max-p95 1s {options}",
        mock.url
    ));
    assert!(run.exits(1).rows().contains(&"FAIL url stall".into()));

    let fixture = Fixture::start("dual");
    let requests = AtomicUsize::new(0);
    let dying = Mock::start(&fixture.url, move |_| {
        if requests.fetch_add(1, SeqCst) < 20 {
            Act::Pass
        } else {
            Act::Json(503, String::new())
        }
    });
    let run = Workspace::new().run(&format!("load --url {} --run-time 1s {options}", dying.url));
    assert!(run.exits(1).rows().contains(&"FAIL url alive".into()));
}

#[test]
fn earlier_files_outlast_a_run_that_fails_and_do_not_pass_for_its() {
    let workspace = Workspace::new();
    workspace
        .run(&format!("load --lane fixture-direct {BRIEF}"))
        .exits(0);
    let before = workspace.files("out");
    workspace
        .run(&format!("load --url {} {BRIEF}", closed_port()))
        .exits(3);
    assert_eq!(workspace.files("out"), before);
    workspace
        .run("load audit out")
        .exits(3)
        .says("did not finish");
}

#[test]
fn runs_of_other_calls_are_compared_with_a_warning() {
    let workspace = Workspace::new();
    for tool in ["echo", "get_system_time"] {
        let line = format!(
            "load --lane fixture-direct --tool {tool} --smoke --run-time 200ms --output-dir {tool}"
        );
        workspace.run(&line).exits(0);
    }
    let line = "load compare echo get_system_time --max-regression 100000";
    workspace
        .run(line)
        .exits(0)
        .says("WARN compare same_settings");
    workspace.run(&format!("{line} --strict")).exits(1);
}
