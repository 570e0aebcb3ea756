//! What the workers have counted, written as Locust writes it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use hdrhistogram::Histogram;

use super::tally::Row;
use super::worker::Worker;
use crate::error::{Context, Result};
use crate::files;
use crate::load::folder::{EXCEPTIONS, FAILURES, HISTORY, STATS};
use crate::load::record::{Handshakes, RunRecord};
use crate::load::timeline::{Interval, new_histogram};

const PERCENTILES: [f64; 11] = [
    50.0, 66.0, 75.0, 80.0, 90.0, 95.0, 98.0, 99.0, 99.9, 99.99, 100.0,
];

impl Row {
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
    /// Since the history's last line.
    second: Row,
    /// Each row's, since the timeline's last interval.
    interval: Vec<Row>,
    intervals: Vec<Interval>,
    handshakes: Histogram<u64>,
    /// As many as those intervals hold.
    earlier_handshakes: u64,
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
            second: Row::new(),
            interval: vec![Row::new(); names.len()],
            intervals: Vec::new(),
            handshakes: new_histogram(),
            earlier_handshakes: 0,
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

    fn gather(&mut self, workers: &[Worker]) {
        for worker in workers {
            let mut tally = worker.tally();
            for (position, fresh) in tally
                .rows
                .iter_mut()
                .enumerate()
                .filter(|(_, fresh)| fresh.requests() > 0)
            {
                for sum in [
                    &mut self.rows[position].1,
                    &mut self.interval[position],
                    &mut self.second,
                    &mut self.total,
                ] {
                    sum.add(fresh);
                }
                fresh.clear();
            }
            self.handshakes += &tally.handshakes;
            tally.handshakes.reset();
        }
    }

    /// Adds an interval to the timeline, which ends so long after the start.
    pub fn close_interval(&mut self, workers: &[Worker], elapsed: Duration) {
        self.gather(workers);
        let mut interval = Interval {
            from: self.intervals.last().map_or(0.0, |last| last.to),
            to: elapsed.as_secs_f64(),
            sessions: self.handshakes.len() - self.earlier_handshakes,
            ..Interval::default()
        };
        self.earlier_handshakes = self.handshakes.len();

        let mut total = Row::new();
        for ((name, _), row) in self
            .rows
            .iter()
            .zip(&mut self.interval)
            .filter(|(_, row)| row.requests() > 0)
        {
            interval.calls.insert(name.clone(), row.activity());
            total.add(row);
            row.clear();
        }
        interval.total = total.activity();
        self.intervals.push(interval);
    }

    pub fn take_intervals(&mut self) -> Vec<Interval> {
        std::mem::take(&mut self.intervals)
    }

    /// Adds a line to the history, and describes that second.
    pub fn close_second(&mut self, workers: &[Worker], second: u64) -> Result<String> {
        self.gather(workers);
        let gathered = std::mem::replace(&mut self.second, Row::new());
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
        record.handshakes = Handshakes::of(&self.handshakes);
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
