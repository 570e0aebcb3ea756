//! Self-contained HTML pages, in which every value is escaped.

use minijinja::value::Serde;
use minijinja::{Environment, Value};

use super::record::Record;
use super::text::printable;
use crate::error::{Context, Result};

/// `template` extends `page.html`.
pub fn render(template: &str, context: Value) -> Result<String> {
    let mut templates = Environment::new();
    // Values are redacted before they are escaped, which would disguise a secret.
    templates.set_formatter(|output, state, value| match value.as_str() {
        Some(text) if !value.is_safe() => {
            minijinja::escape_formatter(output, state, &printable(text).into())
        }
        _ => minijinja::escape_formatter(output, state, value),
    });
    let rendered = templates
        .add_template("page.html", include_str!("page.html"))
        .and_then(|()| templates.render_named_str("report.html", template, context));
    rendered.context("cannot write the HTML report")
}

/// A command's rows, the gravest first.
pub(super) fn render_record(record: &Record) -> Result<String> {
    let mut rows: Vec<_> = record.rows.iter().collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.verdict));
    let lanes = record.counts_by_lane().into_iter();
    let context = minijinja::context! {
        command => record.command,
        exit_code => record.exit().code(),
        lanes => Serde(Vec::from_iter(lanes.map(|(lane, counts)| (lane, counts.in_words())))),
        errors => record.errors.iter().map(ToString::to_string).collect::<Vec<_>>(),
        rows => Serde(rows),
        notes => Serde(&record.notes),
        tested => Serde(&record.tested),
    };
    render(include_str!("rows.html"), context)
}
