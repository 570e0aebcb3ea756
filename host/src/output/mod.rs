//! Results: one stream of rows and errors, read by the terminal, JSON and JUnit writers.

pub mod html;
mod human;
mod junit;
pub mod progress;
pub mod text;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Instant;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::error::{Error, Exit, Result, failure};
use crate::{files, redact};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
}

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// How results are written to stdout
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// Also write the results to this JUnit XML file
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Verdict {
    Pass,
    Xfail,
    Skip,
    Xpass,
    Fail,
}

impl Verdict {
    const ALL: [Self; 5] = [Self::Pass, Self::Xfail, Self::Skip, Self::Xpass, Self::Fail];

    pub fn fails_the_run(self) -> bool {
        matches!(self, Self::Fail | Self::Xpass)
    }

    fn label(self) -> String {
        format!("{self:?}").to_uppercase()
    }
}

#[derive(Clone, Serialize)]
pub struct Row {
    /// What the row belongs to, such as a cell of the matrix.
    pub suite: String,
    pub name: String,
    pub verdict: Verdict,
    pub notes: Vec<String>,
}

impl Row {
    pub fn new(suite: &str, name: &str, verdict: Verdict, note: impl Into<String>) -> Self {
        let notes = Some(note.into()).filter(|note| !note.is_empty()).into_iter().collect();
        Self { suite: suite.into(), name: name.into(), verdict, notes }
    }
}

#[derive(Default)]
struct Events {
    rows: Vec<Row>,
    errors: Vec<Error>,
    notes: Vec<String>,
    tested: BTreeMap<String, String>,
    /// A command's own parts of the JSON document.
    extras: Map<String, Value>,
}

impl Events {
    fn count(&self, verdict: Verdict) -> usize {
        self.rows.iter().filter(|row| row.verdict == verdict).count()
    }

    /// A broken harness outranks a failed check: its results prove nothing.
    fn exit(&self) -> Exit {
        let interrupted = self.errors.iter().find(|error| matches!(error.exit, Exit::Signal(_)));
        match interrupted.or(self.errors.first()) {
            Some(error) => error.exit,
            None if self.rows.iter().any(|row| row.verdict.fails_the_run()) => Exit::Failed,
            None => Exit::Passed,
        }
    }
}

pub struct Report {
    command: &'static str,
    options: OutputArgs,
    started: Instant,
    events: Mutex<Events>,
}

impl Report {
    pub fn new(command: &'static str, options: OutputArgs) -> Self {
        Self { command, options, started: Instant::now(), events: Mutex::default() }
    }

    pub fn is_human(&self) -> bool {
        self.options.format == Format::Human
    }

    pub fn rows(&self, rows: impl IntoIterator<Item = Row>) {
        let rows: Vec<Row> = rows.into_iter().collect();
        if self.is_human() {
            self.check(text::print(&rows.iter().map(human::row).collect::<String>()));
        }
        self.events.lock().unwrap().rows.extend(rows);
    }

    pub fn error(&self, error: Error) {
        let errors = &mut self.events.lock().unwrap().errors;
        if !errors.iter().any(|earlier| earlier.message == error.message) {
            progress::error(&error);
            errors.push(error);
        }
    }

    /// Records the error, if any, so that the work can go on.
    pub fn check<T>(&self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.error(error)).ok()
    }

    /// Something to know that changes no verdict.
    pub fn note(&self, note: String) {
        let notes = &mut self.events.lock().unwrap().notes;
        if !notes.contains(&note) {
            progress::note(&note);
            notes.push(note);
        }
    }

    pub fn has_errors(&self) -> bool {
        !self.events.lock().unwrap().errors.is_empty()
    }

    /// Records versions, digests and settings that the results hold for.
    pub fn tested(&self, facts: impl IntoIterator<Item = (String, String)>) {
        self.events.lock().unwrap().tested.extend(facts);
    }

    pub fn extra(&self, key: &str, value: Value) {
        self.events.lock().unwrap().extras.insert(key.into(), value);
    }

    pub fn finish(&self) -> Exit {
        let checked = |events: &Events| events.rows.iter().any(|row| row.verdict != Verdict::Skip);
        if !self.has_errors() && !checked(&self.events.lock().unwrap()) {
            self.error(failure!("nothing was checked, which is not a pass"));
        }
        // Lanes finish in any order.
        self.events.lock().unwrap().rows.sort_by(|a, b| a.suite.cmp(&b.suite));
        let elapsed = self.started.elapsed();
        if let Some(path) = &self.options.junit {
            let xml = junit::render(self.command, &self.events.lock().unwrap(), elapsed);
            self.check(xml.and_then(|xml| files::write(path, xml)));
        }
        let ending = match self.options.format {
            Format::Human => human::summary(&self.events.lock().unwrap(), elapsed),
            Format::Json => redact::text(files::json(&self.document(elapsed.as_secs_f64()))),
        };
        self.check(text::print(&ending));
        self.exit()
    }

    pub fn exit(&self) -> Exit {
        self.events.lock().unwrap().exit()
    }

    fn document(&self, seconds: f64) -> Value {
        let events = self.events.lock().unwrap();
        let counts = Verdict::ALL
            .map(|verdict| (verdict.label().to_lowercase(), json!(events.count(verdict))));
        let errors = events
            .errors
            .iter()
            .map(|error| json!({ "message": error.message, "hint": error.hint }));
        let mut document = json!({
            "command": self.command,
            "version": env!("CARGO_PKG_VERSION"),
            "exit_code": events.exit().code(),
            "seconds": seconds,
            "summary": Map::from_iter(counts),
            "tested": events.tested,
            "errors": errors.collect::<Value>(),
            "notes": events.notes,
            "rows": events.rows,
        });
        for (key, value) in &events.extras {
            document[key] = value.clone();
        }
        document
    }
}
