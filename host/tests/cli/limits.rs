//! Past each stated limit comes a refusal that names it, within a cap on memory and CPU time.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::support::mock::{Act, Mock, Request, STREAM};
use crate::support::{Fixture, Workspace};

const JSON: &str = "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\nconnection: close\r\n\r\n";
const ALL_PAGES: &str =
    "scenarios:\n- name: lists\n  steps:\n  - {op: ToolsList, all_pages: true}\n";

/// A command that goes past 1 GiB of memory or a minute of CPU time is killed.
fn capped() -> Workspace {
    let mut workspace = Workspace::new();
    workspace
        .after("ulimit -d 1048576; ulimit -t 60")
        .write("pages.yml", ALL_PAGES);
    workspace
}

/// Every command that lists tools, on a server that answers the list with `act`.
#[track_caller]
fn assert_list_is_refused(act: impl Fn(&Request) -> Act + Send + Sync + 'static, limit: &str) {
    let workspace = capped();
    let fixture = Fixture::start("dual");
    let mock = Mock::start(&fixture.url, move |request| {
        if request.is("tools/list") {
            act(request)
        } else {
            Act::Pass
        }
    });
    let target = format!("--url {} --protocol-version legacy", mock.url);
    let diff = format!("diff --reference-url {}", fixture.url);
    for command in ["probe", &diff, "load --smoke", "scenario run pages.yml"] {
        workspace
            .run(&format!("{command} {target}"))
            .exits(3)
            .says(limit);
    }
}

#[test]
fn a_reply_without_end() {
    assert_list_is_refused(|_| Act::Flood(format!("{JSON}\""), "x"), "limit of 32 MiB");
    assert_list_is_refused(
        |_| Act::Flood(format!("{STREAM}data: "), "x"),
        "limit of 32 MiB",
    );
}

#[test]
fn events_without_end() {
    assert_list_is_refused(
        |_| Act::Flood(STREAM.into(), "data: 1\n\n"),
        "limit of 100000 events",
    );
}

#[test]
fn a_reply_that_nests_too_deeply() {
    let nested = |request: &Request| {
        let depth = "[".repeat(100_000) + &"]".repeat(100_000);
        request
            .result(json!({ "tools": [], "x": "DEPTH" }))
            .replace("\"DEPTH\"", &depth)
    };
    assert_list_is_refused(
        move |request| Act::Json(200, nested(request)),
        "limit of 127 levels",
    );
    assert_list_is_refused(
        move |request| Act::Raw(format!("{STREAM}data: {}\n\n", nested(request))),
        "limit of 127 levels",
    );
}

#[test]
fn large_pages_without_end() {
    let pages = AtomicUsize::new(0);
    let page = move |request: &Request| {
        let cursor = pages.fetch_add(1, Ordering::Relaxed);
        let padding = "x".repeat(1 << 20);
        let tools = [json!({ "name": format!("tool-{cursor}"), "description": padding })];
        Act::Json(
            200,
            request.result(json!({ "tools": tools, "nextCursor": cursor.to_string() })),
        )
    };
    assert_list_is_refused(page, "limit of 10000 pages or 32 MiB");
}

#[test]
fn empty_pages_without_end() {
    let fixture = Fixture::start("dual");
    let mock = Mock::start(&fixture.url, |request| {
        if request.is("tools/list") {
            let cursor = request.json["id"].to_string();
            Act::Json(
                200,
                request.result(json!({ "tools": [], "nextCursor": cursor })),
            )
        } else {
            Act::Pass
        }
    });
    capped()
        .run(&format!("probe --url {}", mock.url))
        .exits(3)
        .says("limit of 10000 pages");
    assert_eq!(
        mock.seen()
            .iter()
            .filter(|request| request.is("tools/list"))
            .count(),
        10_000
    );
}

#[test]
fn a_reply_without_end_does_not_reach_the_runner() {
    let fixture = Fixture::start("dual");
    let mock = Mock::start(&fixture.url, |request| {
        if request.is("prompts/list") {
            Act::Flood(format!("{JSON}\""), "x")
        } else {
            Act::Pass
        }
    });
    let line = format!(
        "conformance run --url {} --scenario prompts-list --bless",
        mock.url
    );
    Workspace::new()
        .run(&line)
        .exits(3)
        .says("limit of 32 MiB")
        .says("nothing was blessed");
}

#[test]
fn a_file_without_end() {
    for (file, line, limit) in [
        (".env", "doctor", "1 MiB"),
        ("cf-integration.yml", "plugin list", "1 MiB"),
        ("cf-integration.lock", "plugin list", "1 MiB"),
        (
            "known.yml",
            "conformance run --url http://127.0.0.1:1 --expected-failures known.yml",
            "16 MiB",
        ),
        ("own.yml", "scenario check own.yml", "16 MiB"),
        (
            "mix.yml",
            "load --lane fixture-direct --workload mix.yml",
            "16 MiB",
        ),
        ("locust_stats.csv", "load audit .", "64 MiB"),
        ("own.wasm", "plugin check own.wasm", "64 MiB"),
    ] {
        let workspace = capped();
        std::os::unix::fs::symlink("/dev/zero", workspace.path(file)).unwrap();
        workspace
            .run(line)
            .exits(2)
            .says(file)
            .says(&format!("limit of {limit}"));
    }
}

#[test]
fn yaml_that_nests_or_expands_too_far() {
    let workspace = capped();
    let step = |input: &str| {
        format!("scenarios:\n- name: a\n  steps:\n  - {{op: Ping, input: {{x: {input}}}}}\n")
    };
    workspace.write(
        "deep.yml",
        step(&("[".repeat(100_000) + &"]".repeat(100_000))),
    );
    workspace
        .run("scenario check deep.yml")
        .exits(2)
        .says("limit of 64 levels");

    let level = |n: usize| format!("  - &n{n} [{}]\n", format!("*n{}, ", n - 1).repeat(10));
    let levels: String = (1..=12).map(level).collect();
    workspace.write(
        "wide.yml",
        format!("definitions:\n  - &n0 x\n{levels}{}", step("*n12")),
    );
    workspace
        .run("scenario check wide.yml")
        .exits(2)
        .says("1000000 nodes");
}
