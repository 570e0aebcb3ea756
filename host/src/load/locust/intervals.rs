//! The timeline, from what each Locust process has counted.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use hdrhistogram::Histogram;
use serde::Deserialize;

use crate::error::{Context, Result};
use crate::load::timeline::{Activity, Interval, new_histogram};

/// What one process saw of one call in part of an interval.
#[derive(Deserialize)]
struct Count {
    interval: usize,
    /// None for handshakes.
    name: Option<String>,
    /// How many successes took each number of microseconds.
    times: BTreeMap<u64, u64>,
    failures: BTreeMap<String, u64>,
}

/// The counts are kept as they are, since a histogram for each call and interval would be large.
#[derive(Default)]
struct Sum {
    times: BTreeMap<u64, u64>,
    failures: BTreeMap<String, u64>,
}

impl Sum {
    fn add(&mut self, count: &Count) {
        for (micros, more) in &count.times {
            *self.times.entry(*micros).or_default() += more;
        }
        for (cause, more) in &count.failures {
            *self.failures.entry(cause.clone()).or_default() += more;
        }
    }

    fn histogram(&self) -> Histogram<u64> {
        let mut histogram = new_histogram();
        for (micros, count) in &self.times {
            histogram
                .record_n(*micros, *count)
                .expect("the histogram grows as it needs to");
        }
        histogram
    }

    fn activity(self) -> Activity {
        Activity::new(&self.histogram(), self.failures)
    }
}

#[derive(Default)]
struct Sums {
    total: Sum,
    calls: BTreeMap<String, Sum>,
    sessions: u64,
}

/// Also gives the times of all handshakes. `length` is that of an interval, in seconds.
pub fn read(path: &Path, length: f64) -> Result<(Vec<Interval>, Histogram<u64>)> {
    let file = BufReader::new(File::open(path).at(path)?);
    let mut by_interval = BTreeMap::<usize, Sums>::new();
    let mut handshakes = Sum::default();
    for count in serde_json::Deserializer::from_reader(file).into_iter::<Count>() {
        let count = count.at(path)?;
        let sums = by_interval.entry(count.interval).or_default();
        match &count.name {
            Some(name) => {
                sums.total.add(&count);
                sums.calls.entry(name.clone()).or_default().add(&count);
            }
            None => {
                sums.sessions += count.times.values().sum::<u64>();
                handshakes.add(&count);
            }
        }
    }

    let count = by_interval.last_key_value().map_or(0, |(last, _)| last + 1);
    let interval = |number: usize| {
        let sums = by_interval.remove(&number).unwrap_or_default();
        Interval {
            from: number as f64 * length,
            to: (number + 1) as f64 * length,
            total: sums.total.activity(),
            calls: sums
                .calls
                .into_iter()
                .map(|(name, sum)| (name, sum.activity()))
                .collect(),
            sessions: sums.sessions,
        }
    };
    Ok(((0..count).map(interval).collect(), handshakes.histogram()))
}
