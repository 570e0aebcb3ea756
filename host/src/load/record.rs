//! `run.json`: what Locust's files have no place for.

use std::collections::BTreeMap;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};
use wire::Revision;

use super::recovery::Aftermath;
use super::timeline::latencies_of;
use super::{Engine, Shape};
use crate::statistics::{Latencies, RunFacts};

pub const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunRecord {
    pub format: u32,
    pub complete: bool,
    pub engine: Engine,
    pub revision: String,
    pub users: usize,
    pub workers: usize,
    pub target_rate: Option<f64>,
    pub calls_per_session: Option<u64>,
    /// Each call's method, with its tool. Empty where that is not known.
    pub calls: Vec<String>,
    pub seconds: f64,
    pub successes: u64,
    /// Handshakes and the ends of sessions, which are in no other figure unless they fail.
    pub setup_requests: u64,
    /// Requests of a fixed rate that fell due while every user was still waiting.
    pub unsent: u64,
    /// Requests that were in flight when the run was interrupted.
    pub abandoned: u64,
    /// The start of one reply that failed, since a cause does not say what the server said.
    pub failed_reply: Option<String>,
    /// Both calls of one reply that went to the wrong one.
    pub crossed_reply: Option<String>,
    pub handshakes: Handshakes,
    pub generator_cpu_seconds: f64,
    /// The share of the time that the busiest worker had no moment to spare.
    pub generator_busy: f64,
    pub tested: BTreeMap<String, String>,
}

/// Those that succeeded, each from `initialize` until the session could be used.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Handshakes {
    pub count: u64,
    pub latencies: Latencies,
}

impl Handshakes {
    pub fn of(micros: &Histogram<u64>) -> Self {
        Self {
            count: micros.len(),
            latencies: latencies_of(micros),
        }
    }
}

impl RunRecord {
    pub fn new(
        shape: &Shape,
        revision: &Revision,
        calls: Vec<String>,
        tested: BTreeMap<String, String>,
    ) -> Self {
        Self {
            format: FORMAT,
            engine: shape.engine,
            revision: revision.to_string(),
            users: shape.users,
            workers: shape.workers + shape.remote_workers,
            target_rate: shape.rate,
            calls_per_session: shape.calls_per_session,
            calls,
            tested,
            ..Self::default()
        }
    }

    pub fn facts(&self, aftermaths: &[Aftermath]) -> RunFacts {
        RunFacts {
            complete: self.complete,
            seconds: self.seconds,
            target_rate: self.target_rate,
            unsent: self.unsent,
            excused_failures: aftermaths.iter().map(Aftermath::failures).sum(),
            excused_spans: aftermaths.iter().map(Aftermath::span).collect(),
        }
    }

    /// The settings that two runs must share to be compared, by their keys in the file.
    pub fn settings(&self) -> [(&'static str, String); 6] {
        [
            ("engine", self.engine.name().into()),
            ("revision", self.revision.clone()),
            ("users", self.users.to_string()),
            ("workers", self.workers.to_string()),
            (
                "target_rate",
                self.target_rate
                    .map_or("none".into(), |rate| rate.to_string()),
            ),
            (
                "calls_per_session",
                self.calls_per_session
                    .map_or("none".into(), |calls| calls.to_string()),
            ),
        ]
    }
}
