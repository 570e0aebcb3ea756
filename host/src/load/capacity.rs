//! The search for the highest rate that keeps the thresholds.

use super::folder::Folder;
use super::workload::Script;
use super::{Audited, Load, Shape};
use crate::error::{Context, Result};
use crate::events::{Row, Verdict};
use crate::interrupt::WindDown;
use crate::target::Target;

const STEP_LIMIT: usize = 12;
const MOST_USERS: usize = 6400;
/// The search ends when the lowest rate that failed is this close to the highest that passed.
const PRECISION: f64 = 1.05;

/// Leaves the files of the best step, or of the last if none passed.
pub async fn search(
    load: &Load<'_>,
    target: &Target,
    script: &Script,
    output: &Folder,
    wind_down: &WindDown,
) -> Result<Audited> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let step_folder = Folder::claim(scratch.path()).await?;
    let step = async |rate, users| {
        let shape = Shape { rate, users, spawn_rate: f64::INFINITY, ..load.shape.clone() };
        load.measure(target, script, &shape, &step_folder, wind_down).await
    };
    // Users who never wait show the most that can come through, whatever its latency.
    let ceiling = |run: &Audited| run.figure("successes_per_second").unwrap_or(0.0);
    let (mut users, mut last) = (load.shape.users, step(None, load.shape.users).await?);
    // While they keep the thresholds, it may be their number that sets the ceiling.
    while !load.shape.users_are_named && last.passed() && users < MOST_USERS {
        let before = std::mem::replace(&mut last, step(None, users * 4).await?);
        if ceiling(&last) < ceiling(&before) * 1.5 {
            last = before;
            break;
        }
        users *= 4;
    }
    let mut failed_at = ceiling(&last) * 1.2;
    let (mut passed_at, mut best) = (0.0, None);
    for _ in 0..STEP_LIMIT {
        let rate = (passed_at + failed_at) / 2.0;
        if wind_down.is_asked() || rate < 1.0 || failed_at <= passed_at * PRECISION {
            break;
        }
        match step(Some(rate), users).await? {
            passed if passed.passed() => {
                output.copy_from(&step_folder)?;
                (passed_at, best) = (rate, Some(passed));
            }
            failed => (failed_at, last) = (rate, failed),
        }
    }
    let (mut audited, verdict, note) = match best.filter(|_| !wind_down.is_asked()) {
        Some(best) => (
            best,
            Verdict::Pass,
            format!("{passed_at:.0} requests a second keep the thresholds, with {users} users"),
        ),
        None => {
            output.copy_from(&step_folder)?;
            (last, Verdict::Fail, "no rate was found that keeps the thresholds".into())
        }
    };
    if verdict == Verdict::Pass && audited.summary.is_object() {
        audited.summary["capacity"] = passed_at.into();
    }
    audited.rows.push(Row::new(target.name(), "capacity", verdict, note));
    Ok(audited)
}
