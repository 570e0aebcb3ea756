//! Counts and latencies, written as Locust writes them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use hdrhistogram::Histogram;

use super::worker::Worker;
use crate::error::{Context, Result};
use crate::files;
use crate::load::folder::{EXCEPTIONS, FAILURES, HISTORY, STATS};
use crate::load::record::RunRecord;

const PERCENTILES: [f64; 11] = [
    50.0, 66.0, 75.0, 80.0, 90.0, 95.0, 98.0, 99.0, 99.9, 99.99, 100.0,
];

#[derive(Clone)]
struct Row {
    /// Of successes alone, in microseconds, so that quick failures do not flatter it.
    latencies: Histogram<u64>,
    bytes: u64,
    failures: BTreeMap<Cow<'static, str>, Failures>,
}

#[derive(Clone, Copy)]
struct Failures {
    count: u64,
    first: SystemTime,
    last: SystemTime,
}

/// What one worker has seen since the last second ended.
pub struct Tally {
    rows: Vec<Row>,
    pub users: usize,
    pub setup_requests: u64,
    pub abandoned: u64,
    pub last_answer: Option<Instant>,
}

impl Tally {
    pub fn new(rows: usize) -> Self {
        Self {
            rows: vec![Row::new(); rows],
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

    pub fn fail(&mut self, row: usize, cause: Cow<'static, str>) {
        // A target that makes up a new error code each time must not fill the memory.
        const CAUSE_LIMIT: usize = 100;
        let now = SystemTime::now();
        let row = &mut self.rows[row];
        let cause = if row.failures.len() < CAUSE_LIMIT {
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
    fn new() -> Self {
        Self {
            latencies: Histogram::new(3).expect("three digits are allowed"),
            bytes: 0,
            failures: BTreeMap::new(),
        }
    }

    fn add_failures(&mut self, cause: Cow<'static, str>, more: Failures) {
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

    fn add(&mut self, other: &Self) {
        self.latencies
            .add(&other.latencies)
            .expect("the histogram grows as it needs to");
        self.bytes += other.bytes;
        other
            .failures
            .iter()
            .for_each(|(cause, failures)| self.add_failures(cause.clone(), *failures));
    }

    fn failed(&self) -> u64 {
        self.failures.values().map(|failures| failures.count).sum()
    }

    fn requests(&self) -> u64 {
        self.latencies.len() + self.failed()
    }

    fn millis(&self, percentile: f64) -> String {
        if self.latencies.is_empty() {
            "N/A".into()
        } else {
            (self.latencies.value_at_percentile(percentile) as f64 / 1e3).to_string()
        }
    }

    /// The counts, the median, mean, least and greatest time, and the mean size.
    fn totals(&self) -> Vec<String> {
        let times = &self.latencies;
        let micros = [
            times.value_at_percentile(50.0) as f64,
            times.mean(),
            times.min() as f64,
            times.max() as f64,
        ];
        let figures = [self.requests() as f64, self.failed() as f64]
            .into_iter()
            .chain(micros.map(|micros| micros / 1e3));
        figures
            .chain([self.bytes as f64 / times.len().max(1) as f64])
            .map(|figure| figure.to_string())
            .collect()
    }

    /// The rates, and the percentiles.
    fn pace(&self, seconds: f64) -> Vec<String> {
        let rates = [self.requests(), self.failed()]
            .map(|count| (count as f64 / seconds.max(1e-3)).to_string());
        rates
            .into_iter()
            .chain(PERCENTILES.map(|percentile| self.millis(percentile)))
            .collect()
    }
}

fn headings(before: &str, after: &str) -> Vec<String> {
    let words = |list: &str| {
        list.split_terminator(',')
            .map(String::from)
            .collect::<Vec<_>>()
    };
    [
        words(before),
        PERCENTILES
            .map(|percentile| format!("{percentile}%"))
            .into(),
        words(after),
    ]
    .concat()
}

/// The whole run. Its history goes straight to disk, so that memory does not grow with time.
pub struct Statistics {
    folder: PathBuf,
    rows: Vec<(String, Row)>,
    total: Row,
    history: csv::Writer<File>,
    first_timestamp: u64,
}

impl Statistics {
    pub fn create(folder: &Path, names: &[String]) -> Result<Self> {
        let mut statistics = Self {
            folder: folder.into(),
            rows: names
                .iter()
                .map(|name| (name.clone(), Row::new()))
                .collect(),
            total: Row::new(),
            history: csv::Writer::from_path(folder.join(HISTORY)).context(HISTORY)?,
            first_timestamp: SystemTime::UNIX_EPOCH
                .elapsed()
                .unwrap_or_default()
                .as_secs(),
        };
        let totals = "Total Request Count,Total Failure Count,Total Median Response Time,Total \
            Average Response Time,\
            Total Min Response Time,Total Max Response Time,Total Average Content Size";
        statistics
            .history
            .write_record(headings(
                "Timestamp,User Count,Type,Name,Requests/s,Failures/s",
                totals,
            ))
            .context(HISTORY)?;
        statistics.close_second(&[], 0)?;
        Ok(statistics)
    }

    fn gather(&mut self, workers: &[Worker]) -> Row {
        let mut gathered = Row::new();
        for worker in workers {
            for (fresh, (_, row)) in worker.tally().rows.iter_mut().zip(&mut self.rows) {
                row.add(fresh);
                gathered.add(fresh);
                fresh.latencies.reset();
                fresh.bytes = 0;
                fresh.failures.clear();
            }
        }
        self.total.add(&gathered);
        gathered
    }

    /// Adds a line to the history, and describes that second.
    pub fn close_second(&mut self, workers: &[Worker], second: u64) -> Result<String> {
        let gathered = self.gather(workers);
        let users = workers
            .iter()
            .map(|worker| worker.tally().users)
            .sum::<usize>();
        let start = vec![
            (self.first_timestamp + second).to_string(),
            users.to_string(),
            String::new(),
            "Aggregated".into(),
        ];
        self.history
            .write_record([start, gathered.pace(1.0), self.total.totals()].concat())
            .context(HISTORY)?;
        self.history.flush().context(HISTORY)?;
        Ok(format!(
            "{users} users, {} requests/s, p95 {} ms, {} failed",
            gathered.requests(),
            gathered.millis(95.0),
            self.total.failed()
        ))
    }

    pub fn least_latency(&mut self, workers: &[Worker]) -> Duration {
        self.gather(workers);
        Duration::from_micros(self.total.latencies.min())
    }

    pub fn finish(mut self, workers: &[Worker], record: &mut RunRecord) -> Result<()> {
        self.gather(workers);
        record.successes = self.total.latencies.len();
        record.setup_requests = workers
            .iter()
            .map(|worker| worker.tally().setup_requests)
            .sum();
        record.abandoned = workers.iter().map(|worker| worker.tally().abandoned).sum();
        self.rows.retain(|(_, row)| row.requests() > 0);

        let before = "Type,Name,Request Count,Failure Count,Median Response Time,Average \
            Response Time,\
            Min Response Time,Max Response Time,Average Content Size,Requests/s,Failures/s";
        let line = |kind: &str, name: &str, row: &Row| {
            [
                vec![kind.into(), name.into()],
                row.totals(),
                row.pace(record.seconds),
            ]
            .concat()
        };
        let lines = self
            .rows
            .iter()
            .map(|(name, row)| line("POST", name, row))
            .chain([line("", "Aggregated", &self.total)]);
        self.write(STATS, &headings(before, "").join(","), lines)?;

        let time = |time| humantime::format_rfc3339_seconds(time).to_string();
        let causes = self.rows.iter().flat_map(|(name, row)| {
            row.failures
                .iter()
                .map(move |(cause, seen)| (name, cause, seen))
        });
        let lines = causes.map(|(name, cause, seen)| {
            vec![
                "POST".into(),
                name.clone(),
                cause.to_string(),
                seen.count.to_string(),
                time(seen.first),
                time(seen.last),
            ]
        });
        self.write(
            FAILURES,
            "Method,Name,Error,Occurrences,First Seen,Last Seen",
            lines,
        )?;
        self.write(
            EXCEPTIONS,
            "Count,Message,Traceback,Nodes",
            std::iter::empty(),
        )
    }

    fn write(
        &self,
        name: &str,
        headings: &str,
        mut lines: impl Iterator<Item = Vec<String>>,
    ) -> Result<()> {
        let mut table = csv::Writer::from_writer(format!("{headings}\n").into_bytes());
        lines
            .try_for_each(|line| table.write_record(line))
            .context(name)?;
        files::write(&self.folder.join(name), table.into_inner().context(name)?)
    }
}
