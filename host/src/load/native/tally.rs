//! Counts and latencies.

use std::collections::BTreeMap;
use std::time::{Duration, Instant, SystemTime};

use hdrhistogram::Histogram;

use crate::load::expectation::{CROSSED, Cause};
use crate::load::timeline::{Activity, new_histogram};

#[derive(Clone)]
pub struct Row {
    /// Of successes alone, in microseconds, so that quick failures do not flatter it.
    pub latencies: Histogram<u64>,
    pub bytes: u64,
    pub failures: BTreeMap<Cause, Failures>,
}

#[derive(Clone, Copy)]
pub struct Failures {
    pub count: u64,
    pub first: SystemTime,
    pub last: SystemTime,
}

/// What one worker has seen since it was last gathered.
pub struct Tally {
    pub rows: Vec<Row>,
    /// In microseconds.
    pub handshakes: Histogram<u64>,
    pub users: usize,
    pub setup_requests: u64,
    pub abandoned: u64,
    pub last_answer: Option<Instant>,
}

impl Tally {
    pub fn new(rows: usize) -> Self {
        Self {
            rows: vec![Row::new(); rows],
            handshakes: new_histogram(),
            users: 0,
            setup_requests: 0,
            abandoned: 0,
            last_answer: None,
        }
    }

    pub fn succeed(&mut self, row: usize, at: Instant, latency: Duration, size: usize) {
        self.rows[row]
            .latencies
            .record(latency.as_micros() as u64)
            .expect("the histogram grows as it needs to");
        self.rows[row].bytes += size as u64;
        self.last_answer = Some(at);
    }

    pub fn add_handshake(&mut self, time: Duration) {
        self.handshakes
            .record(time.as_micros() as u64)
            .expect("the histogram grows as it needs to");
    }

    pub fn fail(&mut self, row: usize, cause: Cause) {
        // A target that makes up a new error code each time must not fill the memory.
        const CAUSE_LIMIT: usize = 100;
        let now = SystemTime::now();
        let row = &mut self.rows[row];
        let cause = if row.failures.len() < CAUSE_LIMIT || cause == CROSSED {
            cause
        } else {
            "other causes".into()
        };
        row.add_failures(
            cause,
            Failures {
                count: 1,
                first: now,
                last: now,
            },
        );
    }
}

impl Row {
    pub fn new() -> Self {
        Self {
            latencies: new_histogram(),
            bytes: 0,
            failures: BTreeMap::new(),
        }
    }

    fn add_failures(&mut self, cause: Cause, more: Failures) {
        let known = self
            .failures
            .entry(cause)
            .or_insert(Failures { count: 0, ..more });
        *known = Failures {
            count: known.count + more.count,
            first: known.first.min(more.first),
            last: known.last.max(more.last),
        };
    }

    pub fn add(&mut self, other: &Self) {
        self.latencies
            .add(&other.latencies)
            .expect("the histogram grows as it needs to");
        self.bytes += other.bytes;
        other
            .failures
            .iter()
            .for_each(|(cause, failures)| self.add_failures(cause.clone(), *failures));
    }

    pub fn failed(&self) -> u64 {
        self.failures.values().map(|failures| failures.count).sum()
    }

    pub fn requests(&self) -> u64 {
        self.latencies.len() + self.failed()
    }

    pub fn clear(&mut self) {
        self.latencies.reset();
        self.bytes = 0;
        self.failures.clear();
    }

    pub fn activity(&self) -> Activity {
        let failures = self
            .failures
            .iter()
            .map(|(cause, seen)| (cause.to_string(), seen.count));
        Activity::new(&self.latencies, failures.collect())
    }
}
