//! The report of a run: one page that needs nothing else, and its traffic as a HAR file.

use std::collections::HashMap;
use std::fmt::Write;
use std::io::Read;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::Value;
use minijinja::value::Serde;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::html;
use super::record::Record;
use super::text::is_unprintable;
use crate::error::{Result, failure};
use crate::events::{Matrix, MatrixColumn, ReportPlace, Row, Verdict};
use crate::files;
use crate::trace::har;

const PAGE: &str = "index.html";
const TRACES: &str = "traces.har";
const SCRIPT: &str = include_str!("report.js");
/// Near the start of every page that we have ever written.
const OWN_MARK: &str = "default-src 'none'; style-src 'unsafe-inline'";

#[derive(Serialize)]
struct Section<'a> {
    title: &'static str,
    rows: Vec<ShownRow<'a>>,
}

#[derive(Serialize)]
struct ShownRow<'a> {
    id: usize,
    row: &'a Row,
    /// What its closed form says.
    gist: String,
    /// What the gateway did with the requests that caused a finding.
    gateway: Vec<&'a str>,
    rules: Vec<&'a str>,
    sources: &'a [String],
    repeat: Option<&'a str>,
}

#[derive(Serialize)]
struct ShownMatrix<'a> {
    title: &'a str,
    columns: &'a [MatrixColumn],
    lines: Vec<ShownLine<'a>>,
}

#[derive(Serialize)]
struct ShownLine<'a> {
    scenario: &'a str,
    /// The id and verdict of each row.
    cells: Vec<Option<(usize, Verdict)>>,
    blame: &'a str,
}

/// Gives the page's path.
pub fn write(record: &Record, place: &ReportPlace) -> Result<PathBuf> {
    let page = place.folder.join(PAGE);
    if page.exists() && !is_ours(&page) {
        return Err(failure!(
            "{} is not a report of ours, so it is left as it is",
            page.display()
        ));
    }
    let traffic = traffic(record);
    if !place.has_own_results {
        // A server's replies should not end up in a commit by accident.
        files::keep_out_of_git(&place.folder, &format!("/.gitignore\n/{PAGE}\n/{TRACES}\n"))?;
        files::write(&place.folder.join(TRACES), &traffic)?;
    }
    files::write(&page, render_with(record, &traffic)?)?;
    Ok(page)
}

fn is_ours(page: &Path) -> bool {
    let mut start = Vec::new();
    let read = std::fs::File::open(page).and_then(|file| file.take(512).read_to_end(&mut start));
    read.is_ok() && String::from_utf8_lossy(&start).contains(OWN_MARK)
}

pub fn render(record: &Record) -> Result<String> {
    render_with(record, &traffic(record))
}

fn traffic(record: &Record) -> String {
    let mut rows = Vec::new();
    for (id, row) in record.rows.iter().enumerate() {
        let transcript = &row.details.transcript;
        if !transcript.roundtrips.is_empty() || transcript.omitted > 0 {
            let title = format!("{} {} {}", row.verdict.label(), row.suite, row.name);
            rows.push(har::Titled {
                id,
                title,
                transcript,
            });
        }
    }
    har::render(rows)
}

fn render_with(record: &Record, traffic: &str) -> Result<String> {
    let lanes = record.counts_by_lane().into_iter();
    let lanes: Vec<_> = lanes
        .map(|(lane, counts)| (lane, counts.in_words()))
        .collect();
    let errors = record.errors.iter();
    let errors: Vec<_> = errors
        .map(|error| (error.to_string(), &error.hint))
        .collect();
    let context = minijinja::context! {
        command => record.command.split(' ').next(),
        headline => record.headline(),
        exit_code => record.exit().code(),
        started => started(record),
        counts => record.counts().in_words(),
        lanes => Serde(lanes),
        errors => Serde(errors),
        failures => Serde(sections(record, &[("New failures", Group::New), ("Known failures", Group::Known)])),
        matrices => Serde(matrices(record)),
        rest => Serde(sections(record, &[("Warnings", Group::Advice), ("Passed", Group::Passed), ("Skipped", Group::Skipped)])),
        plots => Serde(&record.plots),
        notes => Serde(&record.notes),
        tested => Serde(&record.tested),
        traffic => Value::from_safe_string(inert(traffic)),
        script => Value::from_safe_string(SCRIPT.into()),
        script_hash => BASE64_STANDARD.encode(Sha256::digest(SCRIPT)),
    };
    html::render(include_str!("report.html"), context)
}

/// From the traffic, so that saved results give the same page again.
fn started(record: &Record) -> Option<String> {
    let firsts = record
        .rows
        .iter()
        .filter_map(|row| row.details.transcript.roundtrips.first());
    let time = firsts.map(|first| first.client.started).min()?;
    Some(humantime::format_rfc3339_seconds(time).to_string())
}

/// JSON that cannot end its element, or act on a log that shows the file. All that is replaced
/// can stand only in strings.
fn inert(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for letter in json.chars() {
        if matches!(letter, '<' | '#') || is_unprintable(letter) {
            write!(escaped, "\\u{:04x}", u32::from(letter)).expect("a string takes any text");
        } else {
            escaped.push(letter);
        }
    }
    escaped
}

#[derive(Clone, Copy, PartialEq)]
enum Group {
    New,
    Known,
    Advice,
    Passed,
    Skipped,
}

fn group(record: &Record, row: &Row) -> Group {
    match row.verdict {
        Verdict::Fail | Verdict::Xpass => Group::New,
        Verdict::Warn if record.is_strict => Group::New,
        Verdict::Warn => Group::Advice,
        Verdict::Xfail => Group::Known,
        Verdict::Pass => Group::Passed,
        Verdict::Skip => Group::Skipped,
    }
}

fn sections<'a>(record: &'a Record, groups: &[(&'static str, Group)]) -> Vec<Section<'a>> {
    let mut sections = Vec::new();
    for &(title, wanted) in groups {
        let rows = record.rows.iter().enumerate();
        let rows = rows.filter(|(_, row)| group(record, row) == wanted);
        let rows: Vec<_> = rows.map(|(id, row)| shown(id, row)).collect();
        if !rows.is_empty() {
            sections.push(Section { title, rows });
        }
    }
    sections
}

fn shown(id: usize, row: &Row) -> ShownRow<'_> {
    const GIST_LIMIT: usize = 160;
    let details = &row.details;
    let backends = details
        .transcript
        .causes()
        .filter_map(|cause| cause.backend.as_ref());
    // A link is followed by whoever reads the report, so it must lead to a web page.
    let rules = details.rules.iter().map(String::as_str);
    let rules = rules.filter(|url| url.starts_with("https://") || url.starts_with("http://"));
    ShownRow {
        id,
        row,
        gist: wire::redact::excerpt(row.notes.first().map_or("", String::as_str), GIST_LIMIT),
        gateway: backends.map(|backend| backend.summary.as_str()).collect(),
        rules: rules.collect(),
        sources: &details.sources,
        repeat: details.repeat.as_deref(),
    }
}

fn matrices(record: &Record) -> Vec<ShownMatrix<'_>> {
    if record.matrices.is_empty() {
        return Vec::new();
    }
    let mut rows = HashMap::new();
    for (id, row) in record.rows.iter().enumerate() {
        rows.insert((row.suite.as_str(), row.name.as_str()), (id, row.verdict));
    }
    record
        .matrices
        .iter()
        .map(|matrix| shown_matrix(matrix, &rows))
        .collect()
}

fn shown_matrix<'a>(
    matrix: &'a Matrix,
    rows: &HashMap<(&str, &str), (usize, Verdict)>,
) -> ShownMatrix<'a> {
    let cell = |name: &String| rows.get(&(matrix.suite.as_str(), name.as_str())).copied();
    let lines = matrix.lines.iter().map(|line| ShownLine {
        scenario: &line.scenario,
        cells: line.rows.iter().map(cell).collect(),
        blame: &line.blame,
    });
    ShownMatrix {
        title: &matrix.title,
        columns: &matrix.columns,
        lines: lines.collect(),
    }
}
