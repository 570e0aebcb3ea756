//! The JSON document.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::cause::Cause;
use super::record::{Counts, Record};
use super::text::is_unprintable;
use crate::events::{Row, Verdict};
use crate::{files, redact};

#[derive(Serialize)]
struct Document<'a> {
    command: &'a str,
    version: &'a str,
    exit_code: u8,
    seconds: f64,
    summary: Map<String, Value>,
    lanes: BTreeMap<&'a str, Map<String, Value>>,
    tested: &'a BTreeMap<String, String>,
    errors: Vec<ErrorEntry<'a>>,
    notes: &'a [String],
    rows: Vec<RowEntry<'a>>,
    #[serde(flatten)]
    figures: BTreeMap<&'a str, &'a RawValue>,
}

#[derive(Serialize)]
struct RowEntry<'a> {
    #[serde(flatten)]
    row: &'a Row,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<Cause<'a>>,
}

#[derive(Serialize)]
struct ErrorEntry<'a> {
    message: String,
    hint: Option<&'a str>,
}

pub fn render(record: &Record) -> String {
    let errors = record.errors.iter();
    let lanes = record.counts_by_lane().into_iter();
    let rows = record.rows.iter().map(|row| RowEntry {
        row,
        cause: record
            .fails(row)
            .then(|| Cause::of(&row.details))
            .filter(|cause| !cause.is_empty()),
    });
    safe(&Document {
        command: record.command,
        version: env!("CARGO_PKG_VERSION"),
        exit_code: record.exit().code(),
        seconds: record.elapsed.as_secs_f64(),
        summary: summary(&record.counts()),
        lanes: lanes
            .map(|(lane, counts)| (lane, summary(&counts)))
            .collect(),
        tested: &record.tested,
        errors: errors
            .map(|error| ErrorEntry {
                message: error.to_string(),
                hint: error.hint.as_deref(),
            })
            .collect(),
        notes: &record.notes,
        rows: rows.collect(),
        figures: record
            .figures
            .iter()
            .map(|(key, value)| (*key, &**value))
            .collect(),
    })
}

fn summary(counts: &Counts) -> Map<String, Value> {
    let count = |verdict: Verdict| (verdict.label().to_lowercase(), counts.of(verdict).into());
    Verdict::ALL.into_iter().map(count).collect()
}

/// JSON without secrets, in which nothing acts on a terminal or a CI log. Apart from the
/// secrets, it reads back as the same value.
pub fn safe(value: &impl Serialize) -> String {
    let mut value = serde_json::to_value(value).expect("our types have string keys");
    redact_strings(&mut value);
    let mut escaped = String::new();
    for letter in files::json(&value).replace("##[", "##\\u005b").chars() {
        if is_unprintable(letter) {
            write!(escaped, "\\u{:04x}", u32::from(letter)).expect("a string takes any text");
        } else {
            escaped.push(letter);
        }
    }
    escaped
}

fn redact_strings(value: &mut Value) {
    match value {
        Value::String(text) => *text = redact::text(&text),
        Value::Array(items) => items.iter_mut().for_each(redact_strings),
        Value::Object(fields) => {
            for (key, mut field) in std::mem::take(fields) {
                redact_strings(&mut field);
                fields.insert(redact::traffic(key), field);
            }
        }
        _ => {}
    }
}
