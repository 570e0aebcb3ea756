//! A run as the audit saw it.

use std::sync::Arc;

use serde::Serialize;

use super::folder::RunFolder;
use super::record::RunRecord;
use crate::check::{Check, Status};
use crate::error::Result;
use crate::events::{Row, Verdict};
use crate::plugin::{self, Plugin};
use crate::statistics::{Figures, Statistics, Thresholds};
use crate::trace::Transcript;

/// Above this, a worker had so little time to spare that requests queued inside it.
const SATURATED: f64 = 0.85;

pub struct Audited {
    pub name: String,
    pub rows: Vec<Row>,
    pub figures: Option<Figures>,
    pub record: Option<RunRecord>,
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
        let facts = record.as_ref().map(RunRecord::facts);
        let (checks, figures) = plugin::audit(auditor, statistics, facts, thresholds).await?;
        let rows = checks.into_iter().map(|check| row(name, check)).collect();
        Ok(Self {
            name: name.into(),
            rows,
            figures,
            record,
            capacity: None,
        })
    }

    /// Puts them on the row about failures, or else on the first that failed.
    pub fn show_samples(&mut self, samples: Transcript) {
        let rows = &mut self.rows;
        let about_failures = rows.iter().position(|row| row.name == "failures");
        let position = about_failures.or(rows.iter().position(|row| row.verdict.is_failure()));
        if let Some(position) = position {
            rows[position].details = Arc::new(samples.into());
        }
    }

    pub fn passed(&self) -> bool {
        !self.rows.iter().any(|row| row.verdict.is_failure())
    }

    pub fn total(&self) -> Option<&Statistics> {
        Some(&self.figures.as_ref()?.total)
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
