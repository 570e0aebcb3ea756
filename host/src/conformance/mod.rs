//! The official conformance suite: running it, keeping its results, and judging them.

mod catalog;
mod client_suite;
mod comparison;
mod coverage;
mod judging;
mod matrix;
mod reports;
mod results;
mod run;
mod runner;
mod saved;
mod selection;
mod server_suite;
mod traces;

#[cfg(test)]
pub use {catalog::Catalog, matrix::Direction};

pub use catalog::{FOR_ANY_SERVER, Suite};
pub use client_suite::drive_from_runner;
pub use judging::{bless, judge, judge_for_report, report_refused_targets, subject_with_traces};
pub use matrix::{Cell, MatrixArgs};
pub use reports::write_reports;
pub use results::Results;
pub use run::Run;
pub use runner::Runner;
pub use saved::Saved;
pub use selection::Selection;
