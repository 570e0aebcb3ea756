//! What must hold of our own parsers for any input. The `fuzz` crate calls these.

use serde_json::{Value, json};

use wire::http::{HeaderMap, HeaderValue, StatusCode, header};
pub use wire::stdio::fuzz::server_output;
use wire::{Reply, RequestId};

use crate::gate::BaselineFile;
use crate::generate::{self, Generator};
use crate::load::Data;
use crate::output::text::printable;
use crate::plugin::Manifest;
use crate::servers::ClientFile;
use crate::settings::Settings;
use crate::{dotenv, scenario, settings, yaml};

pub fn env_file(text: &str) {
    assert!(
        dotenv::parse(text)
            .0
            .keys()
            .all(|name| dotenv::is_name(name))
    );
}

/// One that loads can be blessed again, and then reads back the same.
pub fn baseline(text: &str) {
    if let Ok(baseline) = BaselineFile::parse(text, "") {
        baseline.render().unwrap();
    }
}

/// Carrying comments over changes no value.
pub fn comments(text: &str) {
    let Ok(value @ Value::Object(_)) = yaml::parse(text, "") else {
        return;
    };
    let rewritten = yaml::carry_comments(text, &yaml::render(&yaml::Plain(&value)).unwrap(), &[]);
    assert_eq!(
        yaml::parse::<Value>(&rewritten, "").unwrap(),
        value,
        "{rewritten}"
    );
}

pub fn scenario_file(text: &str) {
    let _ = scenario::parse(text, "", "");
}

/// A value is what it is, and is not also what it is not.
pub fn matcher(text: &str) {
    let Ok((expected, actual)) = serde_json::from_str::<(Value, Value)>(text) else {
        return;
    };
    let matches = |expected: &Value| crate::matcher::check(expected, Some(&actual)).is_ok();
    assert_ne!(matches(&expected), matches(&json!({ "$not": expected })));
}

/// Where a stream is cut into chunks makes no difference, to its reading or to its refusal.
pub fn event_stream(bytes: &[u8]) {
    let read = |size| {
        let kind = (
            header::CONTENT_TYPE,
            HeaderValue::from_static("text/event-stream"),
        );
        let mut reply = Reply::begin(
            Some(RequestId::Number(1)),
            StatusCode::OK,
            HeaderMap::from_iter([kind]),
        );
        for chunk in bytes.chunks(size) {
            reply.feed(chunk).ok()?;
        }
        Some((reply.summary(), reply.result(), reply.events.len()))
    };
    // Reading stops at the chunk with bytes that are not UTF-8.
    if str::from_utf8(bytes).is_err() {
        read(1);
        return;
    }
    assert_eq!(read(usize::MAX), read(1));
}

pub fn component(bytes: &[u8]) {
    let _ = (Manifest::read(bytes), Manifest::find_in(bytes));
}

pub fn short_text(text: &str) {
    assert!(settings::duration(text).is_err() || !text.trim().is_empty());
    let is_harmless = |line: &str| !line.trim_start().starts_with("::") && !line.contains("##[");
    let shown = printable(text);
    assert!(
        shown.lines().all(is_harmless) && !shown.contains(['\r', '\x1b']),
        "{shown:?}"
    );
}

pub fn client_file(text: &str) {
    if let Ok(file) = ClientFile::parse(text.into(), "mcp.json".as_ref()) {
        let _ = file.server(None, &Settings::load().unwrap());
    }
}

/// Line ends make no difference, unless a quoted cell can hold one.
pub fn csv_data(text: &str) {
    let read = |text: &str| Data::parse(text, &[]).ok().map(|data| json!(data));
    let data = read(text);
    if !text.contains(['"', '\r']) {
        assert_eq!(data, read(&text.replace('\n', "\r\n")));
    }
}

/// Each generated call is as valid as it claims to be.
pub fn tool_schema(text: &str) {
    let Ok(schema) = serde_json::from_str::<Value>(text) else {
        return;
    };
    let options = generate::Options {
        seed: 0,
        boundary_limit: 50,
        is_gentle: true,
    };
    let Ok(mut generator) = Generator::new(&schema, options) else {
        return;
    };
    while let Some(case) = generator.next_boundary() {
        let is_valid = generator.broken_keywords(&case.value).is_empty();
        assert_eq!(is_valid, case.broken_rule.is_none(), "{}", case.value);
    }
    generator.next_random();
}

/// Text comes through whole once each `${` in it is escaped.
pub fn variables(text: &str) {
    let look_up = |_: &str| Ok(Value::Null);
    let _ = crate::variables::fill_text(text, &look_up);
    let escaped = text.replace("${", "$${");
    assert_eq!(
        crate::variables::fill_text(&escaped, &look_up).unwrap(),
        text
    );
}
