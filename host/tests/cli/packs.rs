//! Each bundled scenario passes on a sound server, and fails on one that has its fault.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::support::mock::{Act, Mock, Request};
use crate::support::{Fixture, Run, Workspace};

const IDENTITIES: [&str; 5] = [
    "revoked",
    "other-server",
    "no-execute",
    "other-user",
    "other-audience",
];

/// A server with one of these faults gets a warning.
const ADVICE: [&str; 7] = [
    "auth/publishes-its-oauth-metadata",
    "catalogs/a-bad-cursor-is-refused",
    "http/grants-no-cors-to-strangers",
    "http/ignores-forged-forwarding-headers",
    "http/refuses-a-foreign-host",
    "lifecycle/answers-404-for-an-unknown-session",
    "lifecycle/demands-the-session-id",
];

/// Puts sound authorization in front of the fixture, which has none.
fn guard(request: &Request) -> Act {
    let origin = format!("http://{}", request.header("host").unwrap_or_default());
    let document = |document: Value| Act::Json(200, document.to_string());
    match request
        .header("authorization")
        .unwrap_or_default()
        .trim_start_matches("Bearer token-")
    {
        _ if request
            .head
            .contains("/.well-known/oauth-authorization-server") =>
        {
            document(json!({ "issuer": origin, "token_endpoint": origin }))
        }
        _ if request.head.contains("/.well-known/") => document(json!({
            "resource": format!("{origin}/mcp"),
            "authorization_servers": [origin],
        })),
        "own.claims.signature" => Act::Pass,
        "other-server" | "no-execute" | "other-user" => Act::Json(403, String::new()),
        _ => Act::Raw(format!(
            "HTTP/1.1 401 X\r\nwww-authenticate: Bearer \
                resource_metadata=\"{origin}/.well-known/it\"\r\ncontent-length: 0\r\n\r\n"
        )),
    }
}

fn run(
    fixture: &Fixture,
    options: &str,
    fault: impl Fn(&Request) -> Option<Act> + Send + Sync + 'static,
) -> Run {
    let mock = Mock::start(&fixture.url, move |request| {
        fault(request).unwrap_or_else(|| guard(request))
    });
    let mut workspace = Workspace::new();
    let mut command = format!(
        "scenario run --url {} --bearer-env OWN --format json {options}",
        mock.url
    );
    for (name, number) in IDENTITIES.into_iter().zip(1..) {
        workspace.set(&format!("TOKEN{number}"), format!("token-{name}"));
        command += &format!(" --identity {name}=TOKEN{number}");
    }
    workspace
        .set("OWN", "token-own.claims.signature")
        .run(&command)
}

fn names(run: &Run, verdict: &str) -> Vec<String> {
    run.rows()
        .iter()
        .filter(|row| row.starts_with(verdict))
        .map(|row| row.rsplit("::").next().unwrap().into())
        .collect()
}

type Trigger = Box<dyn Fn(&Request) -> bool + Send + Sync>;

fn method(name: &'static str) -> Trigger {
    Box::new(move |request| request.is(name))
}

fn holding(text: &'static str) -> Trigger {
    Box::new(move |request| {
        request.head.contains(text) || String::from_utf8_lossy(&request.body).contains(text)
    })
}

fn without(header: &'static str, name: &'static str) -> Trigger {
    Box::new(move |request| request.is(name) && request.header(header).is_none())
}

/// A scenario, a revision that it is for, the requests that go wrong, and the result that they get.
fn faults() -> Vec<(&'static str, &'static str, Trigger, Value)> {
    let fine = || json!({ "content": [{ "type": "text", "text": "fine" }], "tools": [] });
    let stranger = || -> Trigger {
        Box::new(|request| {
            request
                .header("authorization")
                .is_some_and(|token| !token.contains("token-"))
        })
    };
    let made_up_session: Trigger = Box::new(|request| {
        request
            .header("mcp-session-id")
            .is_some_and(|id| id.len() == 16)
    });
    let greetings = Mutex::new(0);
    // The health checks before and after get sound answers.
    let second_greeting: Trigger = Box::new(move |request| {
        request.is("server/discover") && {
            *greetings.lock().unwrap() += 1;
            *greetings.lock().unwrap() == 2
        }
    });
    vec![
        (
            "access/no-token",
            "modern",
            without("authorization", "tools/call"),
            fine(),
        ),
        ("access/malformed-token", "modern", stranger(), fine()),
        ("auth/refuses-a-made-up-token", "modern", stranger(), fine()),
        (
            "auth/refuses-a-tampered-token",
            "modern",
            holding("claims.sign0ture"),
            fine(),
        ),
        (
            "auth/refuses-an-unsigned-token",
            "modern",
            stranger(),
            fine(),
        ),
        (
            "auth/its-oauth-metadata-can-be-used",
            "modern",
            holding("/.well-known/"),
            fine(),
        ),
        (
            "access/revoked-token",
            "modern",
            holding("token-revoked"),
            fine(),
        ),
        (
            "access/token-for-another-server",
            "modern",
            holding("token-other-server"),
            fine(),
        ),
        (
            "access/token-without-the-execute-permission",
            "modern",
            holding("token-no-execute"),
            fine(),
        ),
        (
            "auth/challenges-a-request-without-a-token",
            "modern",
            without("authorization", "tools/list"),
            fine(),
        ),
        (
            "auth/publishes-its-oauth-metadata",
            "modern",
            holding("/.well-known/"),
            fine(),
        ),
        (
            "auth/refuses-a-token-for-another-audience",
            "modern",
            holding("token-other-audience"),
            fine(),
        ),
        (
            "auth/keeps-a-session-to-its-user",
            "legacy",
            holding("token-other-user"),
            fine(),
        ),
        (
            "catalogs/tools-are-well-formed",
            "modern",
            method("tools/list"),
            json!({ "tools": [{ "name": "a" }] }),
        ),
        (
            "catalogs/a-bad-cursor-is-refused",
            "legacy",
            method("tools/list"),
            json!({ "tools": [], "nextCursor": "1" }),
        ),
        (
            "catalogs/an-unknown-tool-is-refused",
            "modern",
            method("tools/call"),
            fine(),
        ),
        (
            "catalogs/text-comes-back-whole",
            "modern",
            method("tools/call"),
            fine(),
        ),
        (
            "catalogs/structured-content-is-exact",
            "modern",
            method("tools/call"),
            json!({ "content": [], "structuredContent": { "n": 9007199254740992u64 } }),
        ),
        (
            "catalogs/prompts-are-well-formed",
            "modern",
            method("prompts/list"),
            json!({ "prompts": [], "nextCursor": "again" }),
        ),
        (
            "catalogs/an-unknown-prompt-is-refused",
            "modern",
            method("prompts/get"),
            json!({ "messages": [] }),
        ),
        (
            "catalogs/resources-are-well-formed",
            "modern",
            method("resources/list"),
            json!({ "resources": [{ "name": "a" }] }),
        ),
        (
            "catalogs/an-unknown-resource-is-refused",
            "modern",
            method("resources/read"),
            json!({ "contents": [] }),
        ),
        (
            "catalogs/completes-an-argument",
            "modern",
            method("completion/complete"),
            json!({ "completion": { "values": [] } }),
        ),
        (
            "http/refuses-a-foreign-origin",
            "modern",
            holding("attacker"),
            fine(),
        ),
        (
            "http/refuses-a-foreign-host",
            "modern",
            holding("attacker"),
            fine(),
        ),
        (
            "http/ignores-forged-forwarding-headers",
            "modern",
            holding("forwarded"),
            fine(),
        ),
        (
            "http/grants-no-cors-to-strangers",
            "modern",
            holding("OPTIONS"),
            fine(),
        ),
        (
            "lifecycle/agrees-on-a-known-version",
            "legacy",
            method("initialize"),
            json!({ "protocolVersion": "2025-11-25" }),
        ),
        (
            "lifecycle/offers-its-own-version-for-an-unknown-one",
            "legacy",
            holding("1999"),
            json!({ "protocolVersion": "1999-01-01" }),
        ),
        (
            "lifecycle/lists-its-versions",
            "modern",
            second_greeting,
            json!({ "supportedVersions": [], "capabilities": {} }),
        ),
        (
            "lifecycle/refuses-an-unknown-version",
            "modern",
            holding("2099"),
            fine(),
        ),
        (
            "lifecycle/refuses-a-bad-version-header",
            "legacy",
            holding("1999-"),
            fine(),
        ),
        (
            "lifecycle/accepts-a-notification",
            "legacy",
            method("notifications/initialized"),
            fine(),
        ),
        (
            "lifecycle/demands-the-session-id",
            "legacy",
            without("mcp-session-id", "tools/list"),
            fine(),
        ),
        (
            "lifecycle/answers-404-for-an-unknown-session",
            "legacy",
            made_up_session,
            json!({}),
        ),
        (
            "lifecycle/ends-a-session",
            "legacy",
            holding("DELETE"),
            fine(),
        ),
        (
            "lifecycle/unknown-method-is-32601",
            "modern",
            holding("/absent"),
            fine(),
        ),
        (
            "lifecycle/unknown-method-is-404",
            "modern",
            holding("/absent"),
            fine(),
        ),
        (
            "lifecycle/refuses-a-header-that-contradicts-the-body",
            "modern",
            holding("mcp-method: tools/list"),
            fine(),
        ),
        (
            "catalogs/an-unknown-resource-is-32602",
            "modern",
            method("resources/read"),
            fine(),
        ),
        (
            "catalogs/a-list-says-how-to-cache-it",
            "modern",
            method("tools/list"),
            json!({ "tools": [], "ttlMs": "long" }),
        ),
        (
            "lifecycle/refuses-malformed-json",
            "modern",
            Box::new(|request| request.json.is_null()),
            fine(),
        ),
        (
            "lifecycle/survives-a-stray-cancellation",
            "legacy",
            holding("cancelled"),
            fine(),
        ),
        (
            "lifecycle/passes-a-cancellation-on",
            "legacy",
            method("notifications/cancelled"),
            fine(),
        ),
        (
            "streams/progress-arrives-in-order",
            "modern",
            method("tools/call"),
            fine(),
        ),
        (
            "streams/no-progress-unless-asked-for",
            "modern",
            method("tools/call"),
            Value::Null,
        ),
        (
            "streams/logs-arrive",
            "legacy",
            method("tools/call"),
            fine(),
        ),
        (
            "streams/sampling-in-a-session",
            "legacy",
            method("tools/call"),
            fine(),
        ),
        (
            "streams/elicitation-in-a-session",
            "legacy",
            method("tools/call"),
            fine(),
        ),
        (
            "streams/roots-in-a-session",
            "legacy",
            method("tools/call"),
            fine(),
        ),
        (
            "streams/input-without-a-session",
            "modern",
            method("tools/call"),
            fine(),
        ),
    ]
}

#[test]
fn every_scenario_passes_on_a_sound_server_and_has_a_fault_here() {
    let fixture = Fixture::start("dual");
    let mut passed = BTreeSet::new();
    for revision in ["2025-06-18", "2025-11-25", "2026-07-28"] {
        passed.extend(names(
            &run(&fixture, &format!("--protocol-version {revision}"), |_| {
                None
            })
            .exits(0),
            "PASS",
        ));
    }
    // The fixture's lists have one page.
    let paging = |request: &Request| {
        let is_first_page = request.is("tools/list") && request.json["params"]["cursor"].is_null();
        is_first_page.then(|| {
            Act::Json(
                200,
                request.result(json!({ "tools": [], "nextCursor": "2" })),
            )
        })
    };
    passed.extend(names(
        &run(&fixture, "--filter a-bad-cursor", paging).exits(0),
        "PASS",
    ));
    let listed = Workspace::new().run("scenario run --list").stdout;
    assert_eq!(
        passed,
        listed
            .lines()
            .map(|line| line.split('\t').next().unwrap().to_owned())
            .collect()
    );
    assert_eq!(
        passed,
        faults()
            .into_iter()
            .map(|(name, ..)| name.to_owned())
            .chain(BAD_REQUESTS.map(|(name, _)| format!("requests/{name}")))
            .collect()
    );
}

/// A scenario of the pack `requests`, and part of one of its bad requests.
const BAD_REQUESTS: [(&str, &str); 10] = [
    ("answers-a-bad-tool-call", r#""arguments":"text""#),
    ("answers-a-bad-cursor", r#""cursor":1"#),
    ("answers-a-bad-prompt-request", r#""arguments":{"a":1}"#),
    ("answers-a-bad-resource-request", r#""uri":1"#),
    ("answers-a-bad-completion-request", r#""ref":"text""#),
    ("answers-a-bad-log-level", r#""level":1"#),
    ("answers-a-bad-handshake", r#""protocolVersion":1"#),
    ("survives-text-that-is-no-message", "[]"),
    ("survives-a-broken-envelope", r#""method":1"#),
    ("survives-params-of-the-wrong-type", r#""_meta":1"#),
];

#[test]
fn a_server_that_falls_silent_at_a_bad_request_fails() {
    let fixture = Fixture::start("dual");
    for (name, text) in BAD_REQUESTS {
        let is_broken = AtomicBool::new(false);
        let fault = move |request: &Request| {
            let is_bad = holding(text)(request);
            let was_broken = is_broken.fetch_or(is_bad, SeqCst);
            (is_bad || (was_broken && request.is("ping"))).then(|| Act::Json(202, String::new()))
        };
        let options = format!("--protocol-version legacy --filter {name}");
        let run = run(&fixture, &options, fault).exits(1);
        assert_eq!(names(&run, "FAIL"), [format!("requests/{name}")]);
    }
}

#[test]
fn every_scenario_fails_on_a_server_with_its_fault() {
    let fixture = Fixture::start("dual");
    for (name, revision, trigger, result) in faults() {
        // A null result stands for one that is preceded by progress. Every faulty reply also allows
        // any origin.
        let fault = move |request: &Request| {
            let progress = if result.is_null() {
                "data: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/progress\"}\n\n"
            } else {
                ""
            };
            let head = "HTTP/1.1 200 OK\r\ncontent-type: \
                text/event-stream\r\naccess-control-allow-origin: *\r\n\r\n";
            let result = if result.is_null() {
                json!({ "content": [] })
            } else {
                result.clone()
            };
            trigger(request).then(|| {
                Act::Raw(format!(
                    "{head}{progress}data: {}\n\n",
                    request.result(result)
                ))
            })
        };
        let options = format!("--protocol-version {revision} --filter {name} --strict");
        let run = run(&fixture, &options, fault).exits(1);
        let verdict = if ADVICE.contains(&name) {
            "WARN"
        } else {
            "FAIL"
        };
        assert_eq!(names(&run, verdict), [name], "{}", run.stdout);
    }
}
