//! Self-contained HTML pages, in which every value is escaped.

use minijinja::{Environment, Value};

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
        .and_then(|()| templates.add_template("plots.html", include_str!("plots.html")))
        .and_then(|()| templates.render_named_str("report.html", template, context));
    rendered.context("cannot write the HTML report")
}
