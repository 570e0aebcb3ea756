//! The search for the highest rate that keeps the thresholds.

use super::folder::RunFolder;
use super::{Audited, Job, Load, Shape};
use crate::error::{Context, Result};
use crate::events::{Row, Verdict};
use crate::output::text::counted;
use crate::statistics::Latencies;
use crate::target::Target;

const STEP_LIMIT: usize = 12;
const MOST_USERS: usize = 6400;
/// The search ends when the lowest rate that failed is this close to the highest that passed.
const PRECISION: f64 = 1.05;

/// What one fixed rate gave.
pub struct Step {
    pub rate: f64,
    pub latencies: Latencies,
}

fn throughput(run: &Audited) -> f64 {
    run.total().map_or(0.0, |total| total.successes_per_second)
}

/// Leaves the files of the best step, or of the last if none passed.
pub async fn search(load: &Load<'_>, target: &Target, job: &Job<'_>) -> Result<Audited> {
    let scratch =
        tempfile::tempdir_in(job.folder.path()).context("cannot make a temporary folder")?;
    let step_folder = RunFolder::at(scratch.path());
    let step = async |rate, users| {
        let shape = Shape {
            rate,
            users,
            spawn_rate: f64::INFINITY,
            ..job.shape.clone()
        };
        load.measure(
            target,
            &Job {
                shape: &shape,
                folder: &step_folder,
                ..*job
            },
        )
        .await
    };

    // Users who never wait show the most that can come through, whatever its latency.
    let mut users = job.shape.users;
    let mut last = step(None, users).await?;
    let mut ceiling = throughput(&last);
    // While they keep the thresholds, it may be their number that sets the ceiling.
    while !job.shape.users_are_named
        && last.passed()
        && users < MOST_USERS
        && job.shape.can_connect(users * 4)
    {
        last = step(None, users * 4).await?;
        if throughput(&last) < ceiling * 1.5 {
            break;
        }
        ceiling = throughput(&last);
        users *= 4;
    }

    let mut failed_at = ceiling * 1.2;
    let mut passed_at = 0.0;
    let mut best = None;
    let mut steps = Vec::new();
    for _ in 0..STEP_LIMIT {
        let rate = (passed_at + failed_at) / 2.0;
        if job.wind_down.is_asked() || rate < 1.0 || failed_at <= passed_at * PRECISION {
            break;
        }
        let audited = step(Some(rate), users).await?;
        steps.extend(audited.total().map(|total| Step {
            rate,
            latencies: total.latencies,
        }));
        if audited.passed() {
            job.folder.take_from(&step_folder)?;
            passed_at = rate;
            best = Some(audited);
        } else {
            failed_at = rate;
            last = audited;
        }
    }

    steps.sort_by(|a, b| a.rate.total_cmp(&b.rate));
    let row = |verdict, note: &str| Row::new(target.name(), "capacity", verdict, note);
    if let Some(mut best) = best
        && !job.wind_down.is_asked()
    {
        let note = format!(
            "{passed_at:.0} requests a second keep the thresholds, with {}",
            counted(users, "user")
        );
        best.steps = steps;
        best.capacity = Some(passed_at);
        best.rows.push(row(Verdict::Pass, &note));
        return Ok(best);
    }
    job.folder.take_from(&step_folder)?;
    last.steps = steps;
    last.rows.push(row(
        Verdict::Fail,
        "no rate was found that keeps the thresholds",
    ));
    Ok(last)
}
