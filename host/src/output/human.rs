//! Rows aligned as nextest's are.

use std::collections::HashMap;

use anstyle::Style;

use super::cause::Cause;
use super::record::Record;
use super::text::counted;
use super::text::{GREEN, RED, YELLOW, one_line, printable};
use crate::error::Exit;
use crate::events::{Row, Verdict};
use crate::redact;

const INDENT: &str = "               ";
/// A note that this many rows share is printed once, under a number.
const GROUP_SIZE: usize = 4;
const SHORTEST_SHARED: usize = 24;
/// Of a run in which more rows fail, the report is the better place to look.
const CAUSE_LIMIT: usize = 25;
/// With more rows than this, the failed ones are repeated at the end.
const SCREENFUL: usize = 20;

#[derive(Default)]
pub struct Terminal {
    /// The number of each note that has been printed for a group.
    shared_notes: HashMap<String, usize>,
    causes_shown: usize,
    /// Whether a warning fails the run.
    is_strict: bool,
}

impl Terminal {
    pub fn new(is_strict: bool) -> Self {
        Self {
            is_strict,
            ..Self::default()
        }
    }

    fn cause(&mut self, row: &Row) -> String {
        let cause = Cause::of(&row.details);
        if !row.verdict.fails(self.is_strict) || cause.is_empty() {
            return String::new();
        }
        self.causes_shown += 1;
        if self.causes_shown > CAUSE_LIMIT {
            return format!("{INDENT}… its traffic is in the report\n");
        }
        let text = printable(&cause.to_string());
        text.lines()
            .map(|line| format!("{INDENT}{line}\n"))
            .collect()
    }

    pub fn rows(&mut self, rows: &[Row]) -> String {
        let (folded, rows): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.is_folded);
        let mut repeats = HashMap::<&str, usize>::new();
        for note in rows.iter().flat_map(|row| &row.notes) {
            *repeats.entry(split_label(note).1).or_default() += 1;
        }
        let mut text = String::new();
        let mut footnotes = String::new();
        for row in rows {
            let mut marks = String::new();
            let mut own_notes = String::new();
            for note in &row.notes {
                let (label, message) = split_label(note);
                let is_worth_sharing =
                    repeats[message] >= GROUP_SIZE && message.len() >= SHORTEST_SHARED;
                if is_worth_sharing && !self.shared_notes.contains_key(message) {
                    let number = self.shared_notes.len() + 1;
                    self.shared_notes.insert(message.into(), number);
                    let lines = note_lines(message, row.verdict);
                    footnotes += &format!("{:>12}   {}", format!("[{number}]"), lines.trim_start());
                }
                match (self.shared_notes.get(message), label) {
                    (Some(number), None) => marks += &format!(" [{number}]"),
                    (Some(number), Some(label)) => {
                        own_notes += &note_lines(&format!("{label}: [{number}]"), row.verdict)
                    }
                    (None, _) => own_notes += &note_lines(note, row.verdict),
                }
            }
            text += &format!("{}{marks}\n{own_notes}{}", title(row), self.cause(row));
        }
        if let Some(first) = folded.first() {
            let name = format!(
                "{} that do not apply; the report says why",
                counted(folded.len(), "check")
            );
            text += &format!(
                "{}\n",
                title(&Row::new(&first.suite, &name, first.verdict, ""))
            );
        }
        text + &footnotes
    }
}

/// Notes often say the same of different checks, which they name first.
fn split_label(note: &str) -> (Option<&str>, &str) {
    match note.split_once(": ") {
        Some((label, message)) if !label.contains('\n') => (Some(label), message),
        _ => (None, note),
    }
}

fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Pass => GREEN,
        Verdict::Xfail | Verdict::Skip | Verdict::Warn => YELLOW,
        Verdict::Xpass | Verdict::Fail => RED,
    }
}

fn title(row: &Row) -> String {
    let style = style(row.verdict);
    let name = one_line(&format!("{} {}", row.suite, row.name));
    format!("{style}{:>12}{style:#} {name}", row.verdict.label())
}

/// What went wrong is shown at length, and what was expected in short. The JSON has it all.
fn note_lines(note: &str, verdict: Verdict) -> String {
    let (line_limit, width) = match verdict {
        Verdict::Pass | Verdict::Skip => (1, 240),
        Verdict::Xfail => (6, 240),
        Verdict::Warn | Verdict::Xpass | Verdict::Fail => (40, 1000),
    };
    let note = printable(note);
    let mut lines = note.lines();
    let mut text = String::new();
    for line in lines.by_ref().take(line_limit) {
        text += &format!("{INDENT}{}\n", redact::excerpt(line, width));
    }
    if lines.next().is_some() {
        text += &format!("{INDENT}…\n");
    }
    text
}

pub fn summary(record: &Record) -> String {
    if record.rows.is_empty() {
        return String::new();
    }
    let mut text = "────────────\n".to_owned();
    for (part, version) in &record.tested {
        text += &format!(
            "{:>12} {}\n",
            "Tested",
            one_line(&format!("{part} {version}"))
        );
    }
    // A total would let the fixture's passes stand in for a gateway's.
    let lanes = record.counts_by_lane();
    let mut parts = if lanes.len() > 1 {
        vec![format!("{} lanes", lanes.len())]
    } else {
        record.counts().in_words()
    };
    if !record.errors.is_empty() {
        parts.push(format!("{} could not run", record.errors.len()));
    }
    let style = if record.exit() == Exit::Passed {
        GREEN
    } else {
        RED
    };
    let seconds = record.elapsed.as_secs_f64();
    text += &format!(
        "{style}{:>12}{style:#} [{seconds:>8.3}s] {}\n",
        "Summary",
        parts.join(", ")
    );
    if lanes.len() > 1 {
        for (lane, counts) in lanes {
            text += &format!(
                "{:>12} {}: {}\n",
                "",
                one_line(lane),
                counts.in_words().join(", ")
            );
        }
    }
    if record.rows.len() > SCREENFUL {
        for row in record.rows.iter().filter(|row| record.fails(row)) {
            text += &format!("{}\n", title(row));
        }
    }
    text
}
