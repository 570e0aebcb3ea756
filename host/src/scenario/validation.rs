//! All that can be found wrong with a scenario before anything is sent.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use wire::{List, http};

use super::format::{CANCEL, LEDGER, NEW_SESSION, OAUTH_DISCOVERY, ORDER, RAW_MESSAGE, WAIT};
use super::format::{Expect, RAW_HTTP, Scenario, Status, Step};
use super::send;
use super::variables::BUILT_IN;
use crate::error::{Error, Result, usage};
use crate::fixture::orders::Misbehaviour;
use crate::{matcher, variables};

/// `line` is where the scenario begins in `source`.
pub fn check_scenario(scenario: &Scenario, source: &str, line: u64) -> Result<()> {
    if scenario.steps.is_empty() || scenario.name.trim().is_empty() {
        return Err(usage!(
            "{source}:{line}: a scenario needs a name and at least one step"
        ));
    }
    if let Some(mode) = &scenario.defaults.client_mode
        && !["", "cli", "http", "jsonrpc"].contains(&mode.to_lowercase().as_str())
    {
        return Err(
            usage!("{source}:{line}: `{mode}` is no client_mode").suggest(mode, ["cli", "http"])
        );
    }
    let mut known: BTreeSet<&str> = BUILT_IN.into();
    known.extend(scenario.vars.keys().map(String::as_str));
    check_variables(&json!(scenario.rule), &known)
        .map_err(|error| error.within(format!("{source}:{line}")))?;
    for step in &scenario.steps {
        check_step(scenario, &step.value, &known)
            .map_err(|error| error.within(format!("{source}:{}", step.referenced.line())))?;
        known.extend(step.value.capture.keys().map(String::as_str));
    }
    Ok(())
}

fn check_step(scenario: &Scenario, step: &Step, known: &BTreeSet<&str>) -> Result<()> {
    if let Some(meant) = step.misspelt_operation()
        && !scenario.is_cli()
    {
        return Err(
            usage!("no operation is called `{}`", step.op).hint(format!("did you mean `{meant}`?"))
        );
    }
    let events = step.stream_expect.as_ref().map(|stream| &stream.events);
    let patterns = json!([step.expect, events, step.when]);
    check_variables(
        &json!([
            step.input,
            step.headers,
            scenario.defaults.headers,
            step.answers,
            patterns
        ]),
        known,
    )?;
    matcher::validate(&patterns).map_err(|why| usage!("{why}"))?;
    check_when(step, known)?;
    if !scenario.is_cli() {
        check_own_operation(step)?;
    }
    check_request(scenario, step)?;
    for capture in step.capture.values() {
        capture.validate()?;
    }
    if let Some(status) = step
        .expect
        .as_ref()
        .and_then(|expect| expect.http_status.as_ref())
    {
        check_number("http_status", status)?;
    }
    if let Some(code) = step
        .expect
        .as_ref()
        .and_then(|expect| expect.error.as_ref()?.code.as_ref())
    {
        check_number("code", code)?;
    }
    match conflict(scenario, step) {
        Some(conflict) => Err(usage!("{conflict}")),
        None => Ok(()),
    }
}

/// For the steps that no server answers.
fn check_own_operation(step: &Step) -> Result<()> {
    let has_pause = step
        .input
        .as_ref()
        .is_some_and(|input| input.len() == 1 && input.get("ms").is_some_and(Value::is_u64));
    if step.op == WAIT && !has_pause {
        return Err(usage!(
            "the input of `{WAIT}` has `ms`, a whole number, and nothing else"
        ));
    }
    if step.op == ORDER {
        let order = step
            .order()
            .map_err(|why| usage!("the input of `{ORDER}`: {why}"))?;
        if order.ms.is_some() != (order.fault == Misbehaviour::Delay) {
            return Err(usage!("`delay` needs `ms`, and no other fault takes it"));
        }
    }

    let has_no_reply =
        step.background || [ORDER, WAIT, CANCEL, NEW_SESSION].contains(&step.op.as_str());
    let looks_at_reply =
        step.expect.is_some() || step.stream_expect.is_some() || !step.capture.is_empty();
    if has_no_reply && looks_at_reply {
        return Err(usage!(
            "this step has no reply to expect or capture anything of"
        ));
    }
    let names_only_result = |expect: &Expect| {
        expect.status.is_none()
            && json!(expect)
                .as_object()
                .is_some_and(|parts| parts.keys().eq(["result"]))
    };
    if [LEDGER, OAUTH_DISCOVERY].contains(&step.op.as_str())
        && (step.stream_expect.is_some() || !step.expect.as_ref().is_none_or(names_only_result))
    {
        return Err(usage!("`{}` has only a `result` to expect", step.op));
    }
    if step.background && !step.headers.is_empty() {
        return Err(usage!("a step in the background cannot have `headers`"));
    }
    Ok(())
}

fn check_variables(used: &Value, known: &BTreeSet<&str>) -> Result<()> {
    let look_up = |name: &str| {
        if known.contains(name) {
            return Ok(Value::Null);
        }
        Err(usage!(
            "nothing sets the variable `{name}` before this step; write $${{ for a plain ${{"
        )
        .suggest(name, known))
    };
    variables::fill(used, &look_up)?;
    Ok(())
}

fn check_when(step: &Step, known: &BTreeSet<&str>) -> Result<()> {
    let mut names = step
        .when
        .iter()
        .filter_map(Value::as_object)
        .flat_map(|when| when.keys());
    match names.find(|name| !name.starts_with('$') && !known.contains(name.as_str())) {
        Some(name) => Err(
            usage!("`when` names `{name}`, which nothing sets before this step")
                .suggest(name, known),
        ),
        None => Ok(()),
    }
}

/// What has a variable in it is checked when it is sent.
fn check_request(scenario: &Scenario, step: &Step) -> Result<()> {
    for (name, value) in scenario.defaults.headers.iter().chain(&step.headers) {
        send::header(name, value.as_deref())?;
    }
    if step.op == RAW_MESSAGE && !scenario.is_cli() {
        send::raw_message(&json!(step.input))?;
    }
    let mut input = step.input.clone().unwrap_or_default();
    input.retain(|_, value| !has_variable(value));
    let mut input = Value::from(input);
    if step.op == RAW_HTTP && !scenario.is_cli() {
        send::raw_request(&input, &http::loopback_url(80, "/"))?;
    }
    if step.progress {
        send::add_progress_token(&mut input)?;
    }
    Ok(())
}

fn has_variable(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains("${"))
}

/// Text never matches a number, so it would always fail, or under `$not` never.
fn check_number(key: &str, expected: &Value) -> Result<(), Error> {
    match expected {
        Value::Number(_) => Ok(()),
        Value::Object(matchers) => {
            let choices = matchers
                .get("$one_of")
                .and_then(Value::as_array)
                .into_iter()
                .flatten();
            choices
                .chain(matchers.get("$not"))
                .try_for_each(|inner| check_number(key, inner))
        }
        _ if has_variable(expected) => Ok(()),
        _ => {
            Err(usage!("`{key}` is a number, which {expected} is not")
                .hint("write it without quotes"))
        }
    }
}

/// An expectation that could never be looked at would pass for one that is met.
fn conflict(scenario: &Scenario, step: &Step) -> Option<&'static str> {
    let nothing = Expect::default();
    let expect = step.expect.as_ref().unwrap_or(&nothing);
    let wants_result = expect.result.is_some();
    let wants_error = expect.error.is_some();
    let wants_success =
        expect.status == Some(Status::Success) || (expect.status.is_none() && wants_result);
    let needs_session = expect.is_about_http()
        || expect.is_about_messages()
        || wants_error
        || step.stream_expect.is_some();
    if expect.status == Some(Status::Error) && wants_result {
        Some("`result` does not go with `status: error`")
    } else if wants_success && wants_error {
        Some("`error` does not go with a success")
    } else if step.is_notification() && (wants_result || wants_error) {
        Some("a notification has no result and no error")
    } else if step.expect_retry.is_some() && !scenario.is_cli() {
        Some("`expect_retry` needs `client_mode: cli`")
    } else if scenario.is_cli() && needs_session {
        Some("with `client_mode: cli` only `status`, `result` and `expect_retry` can be checked")
    } else if step.all_pages && List::of(step.method()).is_none() {
        Some("`all_pages` is for list operations")
    } else {
        None
    }
}
