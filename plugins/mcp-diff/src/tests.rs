use cf_integration_sdk::{Flaw, RpcError, testing};

use super::*;

fn result(result: Value) -> Observation {
    let items = result["tools"]
        .as_array()
        .into_iter()
        .flatten()
        .map(Value::to_string)
        .collect();
    Observation {
        exchange: testing::exchange(Ok(result)),
        items,
    }
}

fn outcome(outcome: Outcome, label: &str) -> Observation {
    let mut observation = result(json!({}));
    observation.exchange.outcome = outcome;
    observation.exchange.label = label.into();
    observation
}

fn error(code: i64, data: Option<&str>) -> Observation {
    let error = RpcError {
        code,
        message: format!("said {data:?}"),
        data: data.map(String::from),
    };
    outcome(Outcome::Error(error), "an error")
}

fn pair(kind: RequestKind, direct: Observation, routed: Observation) -> Pair {
    Pair {
        request: "request".into(),
        kind,
        direct,
        routed,
        direct_again: None,
    }
}

/// The ids of the checks, with "skipped" for a skip.
fn compare(pair: Pair) -> Vec<String> {
    let checks = compare_pair(&pair, &[("a", "x-a")].into()).unwrap();
    let name = |check: Check| {
        if check.status == Status::Skipped {
            "skipped".into()
        } else {
            check.id.check
        }
    };
    let mut names: Vec<_> = checks.into_iter().map(name).collect();
    names.sort();
    names
}

fn compare_calls(direct: Observation, routed: Observation) -> Vec<String> {
    compare(pair(RequestKind::Other, direct, routed))
}

#[test]
fn dropped_fields_and_rounded_numbers_are_found() {
    let with_number = |number: &str| {
        result(
            format!(r#"{{"structuredContent": {{"n": {number}}}}}"#)
                .parse()
                .unwrap(),
        )
    };
    assert_eq!(
        compare_calls(with_number("1"), result(json!({}))),
        ["dropped /result/structuredContent"]
    );
    assert_eq!(
        compare_calls(with_number("50"), with_number("5.0e1")),
        [SAME]
    );
    assert_eq!(
        compare_calls(
            with_number("123456789012345678901234567891"),
            with_number("123456789012345678901234567890")
        ),
        ["changed /result/structuredContent/n"]
    );
}

#[test]
fn an_errors_code_and_data_count_and_its_words_do_not() {
    assert_eq!(
        compare_calls(error(-32602, None), error(-32603, None)),
        ["changed /error/code"]
    );
    assert_eq!(
        compare_calls(error(1, Some("{}")), error(1, None)),
        ["dropped /error/data"]
    );
    assert_eq!(
        compare_calls(error(1, Some("1")), error(1, Some("1.0"))),
        [SAME]
    );
    assert_eq!(
        compare_calls(result(json!({})), error(1, None)),
        ["changed outcome"]
    );
}

#[test]
fn two_failures_are_no_agreement() {
    let flawed = |label| {
        outcome(
            Outcome::Flawed(Flaw {
                description: String::new(),
                result: None,
            }),
            label,
        )
    };
    assert_eq!(
        compare_calls(flawed("is HTML"), flawed("is HTML")),
        ["skipped"]
    );
    assert_eq!(
        compare_calls(flawed("is HTML"), flawed("is empty")),
        ["changed outcome"]
    );
    assert_eq!(
        compare_calls(error(1, None), flawed("is HTML")),
        ["changed outcome"]
    );
}

#[test]
fn order_and_declared_names_are_no_differences_but_cache_hints_are() {
    let direct = json!({
        "tools": [{ "name": "a" }, { "name": "b" }, { "name": "c" }],
        "cacheScope": "private",
    });
    let routed = json!({
        "tools": [{ "name": "b" }, { "name": "x-a" }],
        "cacheScope": "public",
        "nextCursor": "x",
    });
    let lists = pair(
        RequestKind::Listing("tools".into()),
        result(direct),
        result(routed),
    );
    assert_eq!(compare(lists), ["changed /result/cacheScope", "missing /c"]);
}

#[test]
fn a_handshake_is_its_capabilities_and_instructions() {
    let direct = json!({
        "capabilities": { "logging": {} },
        "instructions": "x",
        "serverInfo": { "name": "a" },
    });
    let routed = json!({ "capabilities": {}, "serverInfo": { "name": "b" } });
    let handshakes = pair(RequestKind::Handshake, result(direct), result(routed));
    assert_eq!(
        compare(handshakes),
        ["dropped /instructions", "dropped /result/logging"]
    );
}

#[test]
fn a_time_is_ignored_only_where_the_reference_varies() {
    let at = |now: &str, due: &str| {
        result(json!({
            "now": format!("it is 2027-01-01T10:00:{now}Z"),
            "due": format!("{due}-03-01T00:00:00Z"),
        }))
    };
    let mut calls = pair(RequestKind::Other, at("00.1", "2027"), at("01", "1970"));
    calls.direct_again = Some(at("02.25", "2027"));
    assert_eq!(compare(calls), ["changed /result/due"]);
}
