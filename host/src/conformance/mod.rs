//! The official conformance suite: running it, keeping its results, and judging them.

mod baseline;
mod baseline_store;
mod catalog;
mod client_suite;
mod comparison;
mod gate;
mod matrix;
mod reports;
mod results;
mod run;
mod runner;
mod server_suite;

pub use baseline_store::Baselines;
pub use client_suite::drive_from_runner;
pub use gate::Gate;
pub use matrix::{Cell, DIRECT_LANE, MatrixArgs};
pub use reports::write_reports;
pub use results::Results;
pub use run::Run;
