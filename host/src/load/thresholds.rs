//! What a run must meet.

use std::time::Duration;

use bytesize::ByteSize;

use super::shape::per_second;
use crate::settings;
use crate::statistics::Thresholds;

#[derive(clap::Args)]
#[command(next_help_heading = "Thresholds")]
pub struct ThresholdArgs {
    /// The most that the 95th percentile of latency may be, such as 250ms. A bare number is
    /// milliseconds
    #[arg(long = "max-p95", value_name = "TIME", value_parser = milliseconds)]
    max_p95_ms: Option<f64>,
    /// The same for the 99th percentile
    #[arg(long = "max-p99", value_name = "TIME", value_parser = milliseconds)]
    max_p99_ms: Option<f64>,
    /// Such as 0.5%, or the fraction 0.005 [default: 0]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    max_error_rate: Option<f64>,
    /// The least number of successes a second
    #[arg(long, value_name = "N", value_parser = per_second)]
    min_rps: Option<f64>,
    /// How much any service may grow after the warm-up, such as 60MiB
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_memory_growth: Option<u64>,
    /// How long calls may go on failing after a workload's fault has ended
    #[arg(long, value_name = "DURATION", value_parser = settings::duration)]
    max_recovery: Option<Duration>,
}

impl ThresholdArgs {
    pub fn resolve(&self) -> Thresholds {
        Thresholds {
            max_p95_ms: self.max_p95_ms,
            max_p99_ms: self.max_p99_ms,
            max_error_rate: self.max_error_rate.unwrap_or(0.0),
            min_rps: self.min_rps,
            max_memory_growth: self.max_memory_growth,
            max_recovery_seconds: self.max_recovery.map(|time| time.as_secs_f64()),
        }
    }
}

pub fn milliseconds(text: &str) -> Result<f64, String> {
    match text.trim_end_matches("ms").parse::<f64>() {
        Ok(millis) if millis.is_finite() && millis > 0.0 => Ok(millis),
        _ => settings::duration(text).map(|time| time.as_secs_f64() * 1e3),
    }
}

fn share(text: &str) -> Result<f64, String> {
    let share = match text.strip_suffix('%') {
        Some(percent) => percent
            .parse()
            .ok()
            .map(|percent: f64| percent / 100.0)
            .filter(|share| *share <= 1.0),
        // A bare 1 could mean 1% or all of them.
        None => text.parse().ok().filter(|share| *share < 1.0),
    };
    share
        .filter(|share| *share >= 0.0)
        .ok_or("expected a percentage such as 1%, or a fraction below 1".into())
}

/// A bare number could mean any unit.
fn size(text: &str) -> Result<u64, String> {
    match text.parse::<ByteSize>() {
        Ok(size) if text.ends_with(char::is_alphabetic) => Ok(size.as_u64()),
        _ => Err("expected a size with its unit, such as 60MiB".into()),
    }
}
