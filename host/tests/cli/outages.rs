//! An outage is not a finding: it is never judged and never blessed.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::mock::{Act, Mock, STREAM, closed_port, silence};
use crate::support::{Fixture, Workspace, component};

const BASELINE: &str = "tests/conformance/baselines/2026-07-28/dual/url.yml";

#[track_caller]
fn assert_outage(url: &str, cause: &str) {
    let mut workspace = Workspace::new();
    workspace
        .set("TOKEN", "wrong-token")
        .write(BASELINE, "findings: []\n");
    let before = workspace.files("tests");
    let options = format!("--bless --plugin {}", component("lenient-gate"));
    workspace
        .run(&format!(
            "conformance run --url {url} --bearer-env TOKEN --timeout 2s --client-era modern {options}"
        ))
        .exits(3)
        .says(cause)
        .never_says("PASS");
    workspace
        .run(&format!("conformance gate {options}"))
        .exits(3)
        .says("incomplete");
    assert_eq!(workspace.files("tests"), before);
    workspace.assert_no_processes();
}

/// Serves `healthy` requests, and then acts up for `lasting` requests.
fn breaking(fixture: &Fixture, healthy: usize, lasting: usize, act: fn() -> Act) -> Mock {
    let count = AtomicUsize::new(0);
    Mock::start(&fixture.url, move |_| {
        match count.fetch_add(1, Ordering::Relaxed).checked_sub(healthy) {
            Some(since) if since < lasting => act(),
            _ => Act::Pass,
        }
    })
}

#[test]
fn a_target_that_is_broken_from_the_start() {
    assert_outage(&closed_port(), "is down");
    assert_outage(&Mock::start("", |_| silence()).url, "timed out");
    assert_outage(
        &Mock::start("", |_| Act::Drip(STREAM.into(), ": ping\n\n")).url,
        "timed out",
    );
    assert_outage(
        &Mock::start("", |_| Act::Json(401, String::new())).url,
        "refused the credential",
    );
    for status in [400, 404, 500] {
        assert_outage(
            &Mock::start("", move |_| Act::Json(status, String::new())).url,
            "completes no MCP handshake",
        );
    }
    assert_outage(
        &Mock::start("", |request| Act::Json(200, request.error(-32603))).url,
        "completes no MCP handshake",
    );
    assert_outage(
        &Mock::start("", |request| {
            Act::Json(200, request.result(serde_json::json!({})))
        })
        .url,
        "completes no MCP handshake",
    );
}

#[test]
fn a_target_that_breaks_in_mid_run() {
    let fixture = Fixture::start("dual");
    assert_outage(&breaking(&fixture, 10, usize::MAX, silence).url, "hung");
    assert_outage(
        &breaking(&fixture, 10, usize::MAX, || Act::Raw(String::new())).url,
        "dropped the connection",
    );
    assert_outage(
        &breaking(&fixture, 10, usize::MAX, || Act::Json(500, String::new())).url,
        "completes no MCP handshake",
    );
}

#[test]
fn an_outage_counts_even_if_the_target_recovers() {
    let fixture = Fixture::start("dual");
    assert_outage(
        &breaking(&fixture, 40, 5, || Act::Json(429, String::new())).url,
        "locked this client out",
    );
    assert_outage(
        &breaking(&fixture, 40, 5, || Act::Json(401, String::new())).url,
        "refused the credential",
    );
    assert_outage(
        &breaking(&fixture, 40, 5, || Act::Json(502, String::new())).url,
        "down behind a proxy",
    );
}

#[test]
fn one_call_that_hangs_on_a_live_target_is_a_finding() {
    let fixture = Fixture::start("dual");
    let mock = Mock::start(&fixture.url, |request| {
        if request.is("prompts/list") {
            Act::Drip(STREAM.into(), ":\n\n")
        } else {
            Act::Pass
        }
    });
    let command = format!(
        "conformance run --url {} --scenario prompts-list --timeout 2s",
        mock.url
    );
    Workspace::new()
        .run(&command)
        .exits(1)
        .says("FAIL 2026-07-28/dual server::url::prompts-list");
}

#[cfg(unix)]
#[test]
fn a_killed_runner_or_fixture_is_named() {
    for (victim, cause) in [
        ("conformance/dist", "was killed or crashed"),
        ("\"fixture\", \"serve\"", "the service `fixture`"),
    ] {
        let workspace = Workspace::new();
        let mut running =
            workspace.start("conformance run --lane fixture-direct --server-era dual --bless");
        running.wait_for_stderr("Run 2026");
        let find = || {
            workspace
                .processes()
                .into_iter()
                .find(|(_, command)| command.contains(victim))
        };
        crate::support::wait_for(victim, || find().is_some());
        crate::support::signal(find().unwrap().0, "KILL");
        running.wait().exits(3).says(cause);
        assert!(workspace.files("tests").is_empty());
        workspace.assert_no_processes();
    }
}

#[test]
fn an_early_403_from_a_server_is_not_retried() {
    let fixture = Fixture::start("dual");
    let sessions = Mutex::new(HashSet::new());
    let mock = Mock::start(&fixture.url, move |request| {
        match request.header("mcp-session-id") {
            Some(session) if sessions.lock().unwrap().insert(session.to_owned()) => {
                Act::Json(403, String::new())
            }
            _ => Act::Pass,
        }
    });
    for command in [
        "probe --protocol-version",
        "conformance run --scenario ping --spec-version",
        "scenario run --filter 32601 --protocol-version",
    ] {
        Workspace::new()
            .run(&format!("{command} legacy --url {}", mock.url))
            .exits(1)
            .says("FAIL");
    }
}
