//! A run, second by second.

use cf_integration_sdk::audit::{Latencies, Moment};

use crate::table::{Fault, Record, Table};

/// Enough for a plot of any run.
const PLOT_POINTS: usize = 600;

/// The running totals at one time. Rates come from these, since Locust's own lag by seconds.
struct Sample {
    timestamp: u64,
    requests: u64,
    failures: u64,
    latencies: Latencies,
}

/// What happened between two samples.
struct Interval {
    /// The timestamp of the earlier one.
    start: u64,
    seconds: u64,
    successes: u64,
    failures: u64,
}

pub struct History(Vec<Sample>);

impl Interval {
    fn between(earlier: &Sample, later: &Sample) -> Self {
        let failures = later.failures.saturating_sub(earlier.failures);
        Self {
            start: earlier.timestamp,
            seconds: later.timestamp.saturating_sub(earlier.timestamp),
            successes: later
                .requests
                .saturating_sub(earlier.requests)
                .saturating_sub(failures),
            failures,
        }
    }
}

impl History {
    pub fn read(table: &Table) -> Result<Self, Fault> {
        let sample = |record: Record| {
            Ok(Sample {
                timestamp: record.count("Timestamp")?,
                requests: record.count("Total Request Count")?,
                failures: record.count("Total Failure Count")?,
                latencies: record.latencies()?,
            })
        };
        table
            .records()
            .filter(Record::is_total)
            .map(sample)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// The requests and failures that the last line has.
    pub fn last_totals(&self) -> (u64, u64) {
        self.0
            .last()
            .map_or((0, 0), |last| (last.requests, last.failures))
    }

    pub fn seconds(&self) -> u64 {
        self.intervals().map(|interval| interval.seconds).sum()
    }

    /// `spans` are in seconds from the first sample.
    fn overlaps(&self, interval: &Interval, spans: &[(f64, f64)]) -> bool {
        let start = interval.start.saturating_sub(self.0[0].timestamp) as f64;
        let end = start + interval.seconds as f64;
        spans.iter().any(|&(from, to)| from < end && start < to)
    }

    pub fn seconds_of_only_failures(&self, excused: &[(f64, f64)]) -> u64 {
        let failing = self
            .intervals()
            .filter(|interval| interval.failures > 0 && interval.successes == 0)
            .filter(|interval| !self.overlaps(interval, excused));
        failing.map(|interval| interval.seconds).sum()
    }

    /// The most seconds on end in which no request ended.
    pub fn longest_silence(&self, excused: &[(f64, f64)]) -> u64 {
        let mut longest = 0;
        let mut current = 0;
        for interval in self.intervals() {
            let is_silent = interval.successes == 0 && interval.failures == 0;
            current = if is_silent && !self.overlaps(&interval, excused) {
                current + interval.seconds
            } else {
                0
            };
            longest = longest.max(current);
        }
        longest
    }

    pub fn plot_points(&self) -> Vec<Moment> {
        let samples: Vec<_> = self
            .0
            .iter()
            .step_by(self.0.len() / PLOT_POINTS + 1)
            .collect();
        let point = |pair: &[&Sample]| {
            let interval = Interval::between(pair[0], pair[1]);
            let seconds = interval.seconds.max(1) as f64;
            Moment {
                second: pair[1].timestamp.saturating_sub(samples[0].timestamp),
                successes: interval.successes as f64 / seconds,
                failures: interval.failures as f64 / seconds,
                latencies: pair[1].latencies,
            }
        };
        samples.windows(2).map(point).collect()
    }

    fn intervals(&self) -> impl Iterator<Item = Interval> {
        self.0
            .windows(2)
            .map(|pair| Interval::between(&pair[0], &pair[1]))
    }
}
