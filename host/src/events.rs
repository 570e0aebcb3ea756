//! What a command has to say, as values. The writers in `output` consume them, and nothing that
//! decides a verdict reads them back.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use serde_json::value::RawValue;

use crate::details::Details;
use crate::error::{Error, Result};
use crate::output::plot::Drawing;

pub enum Event {
    /// Results that were judged together.
    Rows(Vec<Row>),
    /// Something to know that changes no verdict.
    Note(String),
    /// Work that could not be done.
    Error(Error),
    /// Versions, digests and settings that the results hold for.
    Tested(BTreeMap<String, String>),
    Figures(Figures),
    /// Where the run's report goes.
    Report(ReportPlace),
    /// Lanes side by side, and the same as Markdown for a job's summary.
    Matrices(Vec<Matrix>, String),
}

pub struct ReportPlace {
    pub folder: PathBuf,
    /// The command keeps traces with results of its own, so none go beside the report.
    pub has_own_results: bool,
}

/// The rows of one suite, with a line for each scenario and a column for each lane.
pub struct Matrix {
    pub title: String,
    pub suite: String,
    pub columns: Vec<MatrixColumn>,
    pub lines: Vec<MatrixLine>,
}

#[derive(Serialize)]
pub struct MatrixColumn {
    pub title: String,
    /// Why it has no results.
    pub remark: Option<String>,
}

pub struct MatrixLine {
    pub scenario: String,
    /// The name of its row in each column.
    pub rows: Vec<String>,
    pub blame: String,
}

/// From the mildest to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Verdict {
    Pass,
    Xfail,
    Skip,
    /// Advice, which fails a run only under `--strict`.
    Warn,
    Xpass,
    Fail,
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// What the row belongs to, such as a cell of the matrix.
    pub suite: String,
    pub name: String,
    /// The target that it is about. Summaries count each one apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lane: Option<String>,
    pub verdict: Verdict,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub details: Arc<Details>,
    /// The terminal only counts it.
    #[serde(skip)]
    pub is_folded: bool,
}

/// Measurements, once for people and once for programs.
pub struct Figures {
    pub table: String,
    pub plots: Vec<Drawing>,
    /// Further fields of the JSON document.
    pub fields: Vec<(&'static str, Box<RawValue>)>,
}

impl Figures {
    pub fn new(table: String) -> Self {
        Self {
            table,
            plots: Vec::new(),
            fields: Vec::new(),
        }
    }

    pub fn with(mut self, key: &'static str, value: &impl Serialize) -> Self {
        let json = serde_json::value::to_raw_value(value).expect("our types have string keys");
        self.fields.push((key, json));
        self
    }
}

impl Verdict {
    pub const ALL: [Self; 6] = [
        Self::Pass,
        Self::Xfail,
        Self::Skip,
        Self::Warn,
        Self::Xpass,
        Self::Fail,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Pass => "PASS",
            Self::Xfail => "XFAIL",
            Self::Skip => "SKIP",
            Self::Warn => "WARN",
            Self::Xpass => "XPASS",
            Self::Fail => "FAIL",
        }
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Fail | Self::Xpass)
    }

    /// Whether a row with it fails the run.
    pub fn fails(self, is_strict: bool) -> bool {
        self.is_failure() || (is_strict && self == Self::Warn)
    }
}

impl Row {
    pub fn new(suite: &str, name: &str, verdict: Verdict, note: impl Into<String>) -> Self {
        let note = note.into();
        let notes = if note.is_empty() {
            Vec::new()
        } else {
            vec![note]
        };
        Self {
            suite: suite.into(),
            name: name.into(),
            lane: None,
            verdict,
            notes,
            details: Arc::default(),
            is_folded: false,
        }
    }

    pub fn on_lane(self, lane: &str) -> Self {
        Self {
            lane: Some(lane.into()),
            ..self
        }
    }
}

type Consumer = Box<dyn Fn(Event) + Send + Sync>;

/// A process runs one command, so it has one consumer.
static CONSUMER: OnceLock<Consumer> = OnceLock::new();

pub fn subscribe(consumer: impl Fn(Event) + Send + Sync + 'static) {
    assert!(
        CONSUMER.set(Box::new(consumer)).is_ok(),
        "a command has one report"
    );
}

pub fn emit(event: Event) {
    if let Some(consumer) = CONSUMER.get() {
        consumer(event);
    }
}

pub fn row(row: Row) {
    emit(Event::Rows(vec![row]));
}

pub fn rows(rows: impl IntoIterator<Item = Row>) {
    emit(Event::Rows(rows.into_iter().collect()));
}

pub fn note(note: impl Into<String>) {
    emit(Event::Note(note.into()));
}

pub fn error(error: Error) {
    emit(Event::Error(error));
}

pub fn tested(facts: impl IntoIterator<Item = (String, String)>) {
    emit(Event::Tested(facts.into_iter().collect()));
}

/// For a command whose traces go beside its report.
pub fn report_in(folder: PathBuf) {
    emit(Event::Report(ReportPlace {
        folder,
        has_own_results: false,
    }));
}

/// Reports the error, if there is one, so that other work can go on.
pub fn or_report<T>(outcome: Result<T>) -> Option<T> {
    outcome.map_err(error).ok()
}
