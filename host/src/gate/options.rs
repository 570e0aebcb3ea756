//! The options of every command that has a baseline.

use std::path::PathBuf;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Baselines")]
pub struct GateOptions {
    /// Look here for baselines first, and bless here
    #[arg(long, short, value_name = "DIR")]
    pub baseline_dir: Option<PathBuf>,
    /// A file in the official runner's format, in place of baselines
    #[arg(long, value_name = "FILE", conflicts_with = "baseline_dir")]
    pub expected_failures: Option<PathBuf>,
    /// Make the results the new baselines, if everything ran
    #[arg(long, short = 'B')]
    pub bless: bool,
    /// The comparator plugin that judges [default: conformance-gate]
    #[arg(long, value_name = "NAME")]
    pub comparator: Option<String>,
}
