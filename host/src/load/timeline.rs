//! A run in short intervals: what each call did, and what each service used.

use std::collections::BTreeMap;
use std::time::Duration;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

use super::Shape;
use super::faults::PlannedFault;
use crate::fixture::orders::Backend;
use crate::process::Usage;
use crate::statistics::{Latencies, Moment};

pub const FORMAT: u32 = 1;
/// So that a long run takes no more memory than a short one.
const MOST_INTERVALS: u32 = 300;
const SHORTEST_INTERVAL: Duration = Duration::from_millis(250);
const WARM_UP_SHARE: f64 = 0.2;

/// All its times are seconds from the start of the run.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Timeline {
    pub format: u32,
    /// Until every user has started, and at least a fifth of the run.
    pub warm_up: f64,
    /// When the last request was sent.
    pub end: f64,
    pub intervals: Vec<Interval>,
    pub services: BTreeMap<String, Vec<Reading>>,
    pub faults: Vec<PlannedFault>,
    /// The rows of the calls that go to the second backend.
    pub second_backend_calls: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Interval {
    pub from: f64,
    pub to: f64,
    pub total: Activity,
    /// By the name of the row. A call that did nothing is left out.
    pub calls: BTreeMap<String, Activity>,
    /// How many were opened.
    pub sessions: u64,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Activity {
    pub successes: u64,
    /// By cause.
    pub failures: BTreeMap<String, u64>,
    pub latencies: Latencies,
}

#[derive(Serialize, Deserialize)]
pub struct Reading {
    pub at: f64,
    pub usage: Usage,
}

pub fn interval_length(shape: &Shape) -> Duration {
    (shape.run_time / MOST_INTERVALS).max(SHORTEST_INTERVAL)
}

impl Timeline {
    pub fn new(shape: &Shape) -> Self {
        let end = shape.run_time.as_secs_f64();
        let ramp_up = match shape.rate {
            Some(_) => 0.0,
            None => (shape.users - 1) as f64 / shape.spawn_rate,
        };
        Self {
            format: FORMAT,
            warm_up: ramp_up.max(end * WARM_UP_SHARE),
            end,
            ..Self::default()
        }
    }

    /// For a run that has only Locust's files.
    pub fn of_history(history: &[Moment]) -> Self {
        let mut timeline = Self::default();
        for moment in history {
            let to = moment.second as f64;
            let count = |rate: f64| (rate * (to - timeline.end)).round() as u64;
            let mut total = Activity {
                successes: count(moment.successes),
                latencies: moment.latencies,
                ..Activity::default()
            };
            if moment.failures > 0.0 {
                total
                    .failures
                    .insert("any cause".into(), count(moment.failures));
            }
            timeline.intervals.push(Interval {
                from: timeline.end,
                to,
                total,
                ..Interval::default()
            });
            timeline.end = to;
        }
        timeline.warm_up = timeline.end * WARM_UP_SHARE;
        timeline
    }

    /// Those with the full load.
    pub fn steady_intervals(&self) -> Vec<&Interval> {
        let is_steady =
            |interval: &&Interval| interval.from >= self.warm_up && interval.middle() < self.end;
        self.intervals.iter().filter(is_steady).collect()
    }

    pub fn backend_of(&self, row: &str) -> Backend {
        if self.second_backend_calls.iter().any(|own| own == row) {
            Backend::Second
        } else {
            Backend::First
        }
    }
}

impl Interval {
    pub fn middle(&self) -> f64 {
        self.from.midpoint(self.to)
    }

    pub fn per_second(&self, count: u64) -> f64 {
        count as f64 / (self.to - self.from)
    }
}

impl Activity {
    /// `micros` has the time of each success.
    pub fn new(micros: &Histogram<u64>, failures: BTreeMap<String, u64>) -> Self {
        Self {
            successes: micros.len(),
            failures,
            latencies: latencies_of(micros),
        }
    }

    pub fn failed(&self) -> u64 {
        self.failures.values().sum()
    }
}

pub fn new_histogram() -> Histogram<u64> {
    Histogram::new(3).expect("three digits are allowed")
}

pub fn latencies_of(micros: &Histogram<u64>) -> Latencies {
    if micros.is_empty() {
        return Latencies::default();
    }
    let millis = |percentile| Some(micros.value_at_percentile(percentile) as f64 / 1e3);
    Latencies {
        p50_ms: millis(50.0),
        p95_ms: millis(95.0),
        p99_ms: millis(99.0),
    }
}
