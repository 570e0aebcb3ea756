//! The cf-integration command line. It is not a library for others: its interface is the CLI.

mod artifact;
mod assets;
mod baseline;
mod browse;
mod calls;
mod catalog;
mod check;
mod checkout;
mod commands;
mod conformance;
mod details;
mod diff;
mod dotenv;
mod error;
mod events;
mod files;
mod filter;
mod fingerprint;
mod fixture;
#[doc(hidden)]
pub mod fuzz;
mod gate;
mod generate;
mod interrupt;
mod invocation;
mod lane;
mod live;
mod load;
mod lock;
mod matcher;
mod oauth;
mod output;
mod part;
mod plugin;
mod probe;
mod process;
mod project_files;
mod project_lane;
#[cfg(test)]
mod reference;
mod scenario;
mod servers;
mod settings;
mod stack;
mod statistics;
mod symptom;
mod target;
mod tools;
mod trace;
mod unsupported;
mod variables;
mod web;
mod words;
mod workspace;
mod yaml;

use std::process::ExitCode;

use wire::redact;

pub fn main() -> ExitCode {
    output::text::choose_colour();
    // Each load user has a connection, and the usual soft limit is about a thousand.
    let _ = rlimit::increase_nofile_limit(1 << 17);
    let cli = commands::Cli::from_arguments();
    output::log::start(cli.verbose);
    let mut runtime = if cli.is_brief() {
        tokio::runtime::Builder::new_current_thread()
    } else {
        tokio::runtime::Builder::new_multi_thread()
    };
    let runtime = runtime
        .enable_all()
        .build()
        .expect("the system can start threads");
    let exit = runtime.block_on(cli.run());
    // A name lookup that has timed out may still be blocking a thread.
    runtime.shutdown_background();
    exit.code().into()
}

/// Property tests that are quick, and the same every time.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
