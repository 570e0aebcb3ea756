//! A run as the audit saw it.

use std::sync::Arc;

use serde::Serialize;

use super::capacity::Step;
use super::expectation::CROSSED;
use super::folder::RunFolder;
use super::record::RunRecord;
use super::samples::Samples;
use super::timeline::Timeline;
use super::{memory, recovery};
use crate::check::{Check, Status};
use crate::error::{Result, usage};
use crate::events::{Row, Verdict};
use crate::plugin::{self, Plugin};
use crate::statistics::{Figures, Latencies, Statistics, Thresholds};

/// Above this, a worker had so little time to spare that requests queued inside it.
const SATURATED: f64 = 0.85;
const CROSSED_ROW: &str = "crossed";

pub struct Audited {
    pub name: String,
    pub rows: Vec<Row>,
    pub figures: Option<Figures>,
    pub record: Option<RunRecord>,
    pub timeline: Timeline,
    /// The fixed rates of a search for the capacity.
    pub steps: Vec<Step>,
    /// The highest rate that kept the thresholds, if that was searched for and found.
    pub capacity: Option<f64>,
}

/// A run in the JSON output.
#[derive(Serialize)]
pub struct Summary<'a> {
    #[serde(flatten)]
    figures: &'a Figures,
    run: Option<&'a RunRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    capacity: Option<f64>,
}

impl Audited {
    pub async fn of(
        name: &str,
        folder: &RunFolder,
        auditor: &Arc<Plugin>,
        thresholds: Thresholds,
    ) -> Result<Self> {
        let statistics = folder.statistics()?;
        let record = folder.record()?;
        let mut timeline = folder.timeline()?.unwrap_or_default();
        if thresholds.max_memory_growth.is_some() && timeline.services.is_empty() {
            return Err(usage!(
                "--max-memory-growth: no service's memory was measured in this run"
            ));
        }
        if thresholds.max_recovery_seconds.is_some() && timeline.faults.is_empty() {
            return Err(usage!("--max-recovery: this run had no faults"));
        }

        let aftermaths = recovery::aftermaths(&timeline, thresholds.max_error_rate);
        let facts = record.as_ref().map(|record| record.facts(&aftermaths));
        let (checks, figures) = plugin::audit(auditor, statistics, facts, thresholds).await?;
        let mut rows: Vec<_> = checks.into_iter().map(|check| row(name, check)).collect();
        rows.extend(
            figures
                .as_ref()
                .and_then(|figures| crossed_row(name, figures, record.as_ref())),
        );
        rows.extend(
            aftermaths
                .iter()
                .map(|aftermath| aftermath.row(name, &thresholds)),
        );
        rows.extend(memory::row(name, &timeline, thresholds.max_memory_growth));

        if let Some(figures) = &figures
            && timeline.intervals.is_empty()
        {
            timeline = Timeline::of_history(&figures.history);
        }
        Ok(Self {
            name: name.into(),
            rows,
            figures,
            record,
            timeline,
            steps: Vec::new(),
            capacity: None,
        })
    }

    /// Crossed replies have their own row. The others go to the row about failures, or else to the
    /// first that failed.
    pub fn show_samples(&mut self, samples: &Samples) {
        let rows = &mut self.rows;
        let about_failures = rows.iter().position(|row| row.name == "failures");
        let position = about_failures.or(rows.iter().position(|row| row.verdict.is_failure()));
        if let Some(position) = position {
            rows[position].details = Arc::new(samples.transcript(|cause| cause != CROSSED).into());
        }
        if let Some(row) = rows.iter_mut().find(|row| row.name == CROSSED_ROW) {
            row.details = Arc::new(samples.transcript(|cause| cause == CROSSED).into());
        }
    }

    pub fn passed(&self) -> bool {
        !self.rows.iter().any(|row| row.verdict.is_failure())
    }

    pub fn total(&self) -> Option<&Statistics> {
        Some(&self.figures.as_ref()?.total)
    }

    /// None where the total says it all.
    pub fn calls_of_mix(&self) -> &[Statistics] {
        match &self.figures {
            Some(figures) if figures.calls.len() > 1 => &figures.calls,
            _ => &[],
        }
    }

    pub fn summary(&self) -> Option<Summary<'_>> {
        Some(Summary {
            figures: self.figures.as_ref()?,
            run: self.record.as_ref(),
            capacity: self.capacity,
        })
    }

    /// What the generator itself did, in plain words.
    pub fn remarks(&self) -> Vec<String> {
        let (Some(run), Some(total)) = (&self.record, self.total()) else {
            return Vec::new();
        };
        let mut remarks = Vec::new();
        if !run.complete {
            remarks.push(format!(
                "The run was cut short, with {} requests in flight.",
                run.abandoned
            ));
        }
        if let Some(target) = run.target_rate {
            let achieved =
                target * total.requests as f64 / (total.requests + run.unsent).max(1) as f64;
            remarks.push(format!(
                "The target rate was {target:.1} a second, and {achieved:.1} were sent."
            ));
        }
        if let Latencies {
            p50_ms: Some(p50),
            p95_ms: Some(p95),
            p99_ms: Some(p99),
        } = run.handshakes.latencies
        {
            let count = run.handshakes.count;
            remarks.push(format!(
                "Handshakes: {count}, with p50 {p50} ms, p95 {p95} ms and p99 {p99} ms."
            ));
        }
        if let Some(reply) = &run.failed_reply {
            remarks.push(format!("One reply that failed: {reply}"));
        }
        remarks.push(format!(
            "The generator used {:.2} CPU-seconds, and was busy {:.0}% of the time. Set-up took \
             {} requests.",
            run.generator_cpu_seconds,
            run.generator_busy * 100.0,
            run.setup_requests
        ));
        if run.generator_busy > SATURATED {
            remarks.push(
                "The generator was the bottleneck: the target may hold more, \
                 and the latencies include the generator's own queue."
                    .into(),
            );
        }
        remarks
    }
}

/// Load has thresholds in place of a baseline, so each check is a row as it is.
fn row(suite: &str, check: Check) -> Row {
    let verdict = match check.status {
        Status::Success => Verdict::Pass,
        Status::Failure => Verdict::Fail,
        Status::Warning => Verdict::Warn,
        Status::Skipped | Status::Info => Verdict::Skip,
    };
    Row::new(suite, &check.id.scenario, verdict, check.detail)
}

/// No error budget covers these, whatever a plugin says.
fn crossed_row(suite: &str, figures: &Figures, record: Option<&RunRecord>) -> Option<Row> {
    let causes = figures.causes.iter().filter(|cause| cause.error == CROSSED);
    let count = causes.map(|cause| cause.count).reduce(|a, b| a + b)?;
    let mut row = Row::new(
        suite,
        CROSSED_ROW,
        Verdict::Fail,
        format!("{count} of the replies went to the wrong caller"),
    );
    row.notes
        .extend(record.and_then(|record| record.crossed_reply.clone()));
    Some(row)
}
