//! What an audit takes and gives. `wit/audit.wit` explains each field, and the JSON output has
//! the figures under these names.

use serde::{Deserialize, Serialize};

pub struct StatisticsFile {
    pub name: String,
    pub content: String,
}

/// What we know of a run that we made ourselves.
pub struct RunFacts {
    pub complete: bool,
    pub seconds: f64,
    pub target_rate: Option<f64>,
    pub unsent: u64,
    pub excused_failures: u64,
    pub excused_spans: Vec<(f64, f64)>,
}

#[derive(Clone, Copy, Default)]
pub struct Thresholds {
    pub max_p95_ms: Option<f64>,
    pub max_p99_ms: Option<f64>,
    pub max_error_rate: f64,
    pub min_rps: Option<f64>,
    // The host itself judges these two.
    pub max_memory_growth: Option<u64>,
    pub max_recovery_seconds: Option<f64>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Latencies {
    pub p50_ms: Option<f64>,
    pub p95_ms: Option<f64>,
    pub p99_ms: Option<f64>,
}

#[derive(Serialize)]
pub struct Statistics {
    pub name: String,
    pub requests: u64,
    pub failures: u64,
    pub successes_per_second: f64,
    #[serde(flatten)]
    pub latencies: Latencies,
    pub max_ms: Option<f64>,
}

#[derive(Serialize)]
pub struct Cause {
    pub name: String,
    pub error: String,
    pub count: u64,
}

#[derive(Serialize)]
pub struct Moment {
    pub second: u64,
    pub successes: f64,
    pub failures: f64,
    #[serde(flatten)]
    pub latencies: Latencies,
}

#[derive(Serialize)]
pub struct Figures {
    #[serde(flatten)]
    pub total: Statistics,
    #[serde(rename = "rows")]
    pub calls: Vec<Statistics>,
    pub causes: Vec<Cause>,
    pub history: Vec<Moment>,
}
