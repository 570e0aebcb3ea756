//! The summary of a job on GitHub Actions.

use std::io::Write;
use std::path::{Path, PathBuf};

use wire::redact;

use super::record::Record;
use super::text::markdown;
use crate::error::{Context, Result};

const ROW_LIMIT: usize = 20;
const NOTE_LIMIT: usize = 200;

/// Does nothing anywhere else.
pub fn append(record: &Record, report: Option<&Path>) -> Result<()> {
    let variable = std::env::var_os("GITHUB_STEP_SUMMARY");
    let Some(path) = variable.filter(|path| !path.is_empty()).map(PathBuf::from) else {
        return Ok(());
    };
    let file = std::fs::File::options()
        .create(true)
        .append(true)
        .open(&path);
    file.and_then(|mut file| file.write_all(render(record, report).as_bytes()))
        .at(&path)
}

pub(super) fn render(record: &Record, report: Option<&Path>) -> String {
    let short = |text: &str| markdown(&redact::excerpt(text, NOTE_LIMIT));
    let mut text = format!(
        "## cf-integration {}: {}\n\n",
        record.command,
        record.headline()
    );
    for (lane, counts) in record.counts_by_lane() {
        text += &format!("- {}: {}\n", markdown(lane), counts.in_words().join(", "));
    }
    for error in record.errors.iter().take(ROW_LIMIT) {
        text += &format!("- **Could not run:** {}\n", short(&error.message));
    }

    let failed: Vec<_> = record.rows.iter().filter(|row| record.fails(row)).collect();
    if !failed.is_empty() {
        text += "\n| Verdict | Check | Why |\n| --- | --- | --- |\n";
    }
    for row in failed.iter().take(ROW_LIMIT) {
        let name = markdown(&format!("{} {}", row.suite, row.name));
        text += &format!(
            "| {} | {name} | {} |\n",
            row.verdict.label(),
            short(&row.notes.join(" "))
        );
    }
    if failed.len() > ROW_LIMIT {
        text += &format!("| | and {} more | |\n", failed.len() - ROW_LIMIT);
    }
    if let Some(report) = report {
        let report = markdown(&report.display().to_string());
        text += &format!("\nThe report, with the traffic, is {report}.\n");
    }
    format!("{text}\n{}", record.matrix_summary)
}
