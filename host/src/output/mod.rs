//! The consumers of events: the terminal, JSON, JUnit and HTML.

mod cause;
pub mod html;
mod human;
mod job_summary;
pub mod json;
mod junit;
pub mod log;
pub mod plot;
pub mod progress;
mod record;
mod report;
pub mod table;
#[cfg(test)]
mod tests;
pub mod text;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use self::human::Terminal;
use self::record::Record;
use crate::error::{Error, Exit, Result, failure};
use crate::events::{Event, ReportPlace};
use crate::files;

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
    /// Also write the report to this file
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Fail the run if any row is a WARN
    #[arg(long)]
    pub strict: bool,
    /// The rows go into the report alone, and do not decide the exit code.
    #[arg(skip)]
    pub is_report_only: bool,
}

/// Writes each event as it comes, and the files and the summary at the end.
pub struct Reporter {
    options: OutputArgs,
    started: Instant,
    terminal: Terminal,
    known_notes: HashSet<String>,
    record: Record,
    report: Option<ReportPlace>,
}

impl Reporter {
    pub fn new(command: &'static str, options: OutputArgs) -> Self {
        Self {
            record: Record {
                command,
                is_strict: options.strict,
                ..Record::default()
            },
            terminal: Terminal::new(options.strict),
            options,
            started: Instant::now(),
            report: None,
            known_notes: HashSet::new(),
        }
    }

    /// Replaces the last run's files, which CI would publish as this run's if it were killed.
    pub fn begin(&self) -> Result<()> {
        let unfinished = Record {
            command: self.record.command,
            errors: vec![failure!("the run did not finish")],
            ..Record::default()
        };
        // A pipe or a device takes one document.
        self.write_files(&unfinished, |path| path.is_file() || !path.exists())
    }

    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Rows(rows) => {
                if self.options.format == Format::Human && !self.options.is_report_only {
                    let text = self.terminal.rows(&rows);
                    self.print(&text);
                }
                self.record.rows.extend(rows);
            }
            Event::Note(note) => {
                if self.known_notes.insert(note.clone()) {
                    progress::note(&note);
                    self.record.notes.push(note);
                }
            }
            Event::Error(error) => self.add_error(error),
            Event::Tested(facts) => self.record.add_tested(facts),
            Event::Report(place) => self.report = Some(place),
            Event::Matrices(matrices, summary) => {
                self.record.matrices = matrices;
                self.record.matrix_summary = summary;
            }
            Event::Figures(figures) => {
                if self.options.format == Format::Human {
                    self.print(&text::printable(&figures.table));
                }
                self.record.figures.extend(figures.fields);
                self.record.plots.extend(figures.plots);
            }
        }
    }

    /// Ends a command that has rows.
    pub fn finish(&mut self) {
        if self.record.errors.is_empty()
            && !self.options.is_report_only
            && let Some(error) = self.record.lack_of_evidence()
        {
            self.add_error(error);
        }
        // Lanes finish in any order.
        self.record.rows.sort_by(|a, b| a.suite.cmp(&b.suite));
        self.record.elapsed = self.started.elapsed();
        if let Err(error) = self.write_files(&self.record, |_| true) {
            self.add_error(error);
        }
        let page = self.write_report();
        if self.options.is_report_only {
            if let Some(page) = page {
                self.print(&format!("{}\n", page.display()));
            }
            return;
        }
        if let Some(page) = page {
            self.handle(Event::Note(format!("the report is in {}", page.display())));
        }
        self.print(&match self.options.format {
            Format::Human => human::summary(&self.record),
            Format::Json => json::render(&self.record),
        });
    }

    pub fn exit(&self) -> Exit {
        match self.record.exit() {
            Exit::Failed if self.options.is_report_only => Exit::Passed,
            exit => exit,
        }
    }

    /// Gives the page's path. A run that never began leaves the earlier report in place.
    fn write_report(&mut self) -> Option<PathBuf> {
        let place = self.report.take()?;
        if self.record.rows.is_empty()
            && matches!(self.record.exit(), Exit::Usage | Exit::Signal(_))
        {
            return None;
        }
        let written = report::write(&self.record, &place);
        let page = written.as_ref().ok().cloned();
        let summarised = job_summary::append(&self.record, page.as_deref());
        match summarised.and(written) {
            Ok(_) => {}
            Err(error) if place.has_own_results => self.add_error(error),
            // A probe may well run in a folder that cannot be written to.
            Err(error) => self.handle(Event::Note(format!("a report is not written: {error}"))),
        }
        page
    }

    fn write_files(&self, record: &Record, is_wanted: impl Fn(&&PathBuf) -> bool) -> Result<()> {
        if let Some(path) = self.options.junit.as_ref().filter(&is_wanted) {
            files::write(path, junit::render(record)?)?;
        }
        if let Some(path) = self.options.html.as_ref().filter(&is_wanted) {
            files::write(path, report::render(record)?)?;
        }
        Ok(())
    }

    fn print(&mut self, text: &str) {
        if let Err(error) = text::print(text) {
            self.add_error(error);
        }
    }

    fn add_error(&mut self, error: Error) {
        if !self
            .record
            .errors
            .iter()
            .any(|earlier| earlier.message == error.message)
        {
            progress::error(&error);
            self.record.errors.push(error);
        }
    }
}
