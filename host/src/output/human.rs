//! Rows aligned as nextest's are.

use std::time::Duration;

use super::text::{GREEN, RED, YELLOW, printable};
use super::{Events, Row, Verdict};
use crate::error::Exit;

const INDENT: &str = "             ";

pub fn row(row: &Row) -> String {
    // What went wrong is shown at length. What was expected gets a line; the JSON has it all.
    let (style, lines_of_a_note, width) = match row.verdict {
        Verdict::Pass => (GREEN, 1, 160),
        Verdict::Xfail | Verdict::Skip => (YELLOW, 1, 240),
        Verdict::Xpass | Verdict::Fail => (RED, 40, 1000),
    };
    let title = printable(&format!("{} {}", row.suite, row.name)).replace('\n', " ");
    let mut text = format!("{style}{:>12}{style:#} {title}\n", row.verdict.label());
    for note in &row.notes {
        for line in printable(note).lines().take(lines_of_a_note) {
            let more = if line.chars().nth(width).is_some() { "…" } else { "" };
            text += &format!("{INDENT}  {line:.width$}{more}\n");
        }
    }
    text
}

pub fn summary(events: &Events, elapsed: Duration) -> String {
    if events.rows.is_empty() {
        return String::new();
    }
    let mut text = "────────────\n".to_owned();
    for (part, version) in &events.tested {
        text += &format!("{:>12} {}\n", "Tested", printable(&format!("{part} {version}")));
    }
    let words = ["passed", "failed as expected", "skipped", "passed unexpectedly", "failed"];
    let counts = Verdict::ALL.into_iter().map(|verdict| events.count(verdict)).zip(words);
    let counts = counts.chain([(events.errors.len(), "could not run")]);
    let counts: Vec<_> = counts
        .filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!("{count} {word}"))
        .collect();
    let style = if events.exit() == Exit::Passed { GREEN } else { RED };
    text += &format!(
        "{style}{:>12}{style:#} [{:>8.3}s] {}\n",
        "Summary",
        elapsed.as_secs_f64(),
        counts.join(", ")
    );
    // The reason for a red run should not have scrolled away.
    for failed in
        events.rows.iter().filter(|row| row.verdict.fails_the_run() && events.rows.len() > 20)
    {
        text += &row(&Row { notes: Vec::new(), ..failed.clone() });
    }
    text
}
