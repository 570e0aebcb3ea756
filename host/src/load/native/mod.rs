//! The native engine: a thread for each worker, a task and a connection for each user.

mod connection;
mod plan;
mod reading;
mod schedule;
mod socket;
mod statistics;
mod user;
mod worker;

use std::sync::Arc;
use std::time::{Duration, Instant};

use plan::Plan;
use statistics::Statistics;
use worker::Worker;

use super::Job;
use super::record::RunRecord;
use super::samples::Samples;
use crate::error::{Context, Result, failure};
use crate::process::Group;

const POLL: Duration = Duration::from_millis(20);

pub(super) async fn run(
    job: &Job<'_>,
    record: &mut RunRecord,
    samples: &Arc<Samples>,
    show: impl Fn(&str),
) -> Result<()> {
    let Job {
        script,
        shape,
        folder,
        wind_down,
    } = job;
    let plan = Arc::new(Plan::new(script, shape, samples.clone())?);
    let mut statistics = Statistics::create(folder.path(), &plan.row_names)?;
    let own = Group::of(std::process::id());
    let cpu_before = own.cpu_time().unwrap_or_default();
    let workers = (0..shape.workers)
        .map(|number| Worker::spawn(number, &plan))
        .collect::<Result<Vec<_>, _>>();
    // Dropping this, however the run ends, ends the threads.
    let _stop = plan.abandon.clone().drop_guard();
    let workers = workers.context("cannot start the workers")?;

    let mut seconds_reported = 0;
    let mut cut_short_at = None;
    while !workers.iter().all(Worker::is_finished) {
        tokio::time::sleep(POLL).await;
        if wind_down.is_asked() && cut_short_at.is_none() {
            cut_short_at = Some(Instant::now());
            plan.abandon.cancel();
        }
        let Some(elapsed) = plan.started.get().map(Instant::elapsed) else {
            continue;
        };
        if elapsed.as_secs() > seconds_reported {
            seconds_reported = elapsed.as_secs();
            let second = statistics.close_second(&workers, seconds_reported)?;
            show(&format!(
                "{seconds_reported}s of {}s, {second}",
                shape.run_time.as_secs()
            ));
        }
    }

    if let Some(fault) = plan.own_fault.get() {
        return Err(fault.clone().into());
    }
    let started = plan.started.get().copied().unwrap_or_else(Instant::now);
    let sending_time = cut_short_at.map_or(shape.run_time, |cut| {
        cut.duration_since(started).min(shape.run_time)
    });
    // A slow answer that came after the end still took its time.
    let last_answer = workers
        .iter()
        .filter_map(|worker| worker.tally().last_answer)
        .max();
    let answering_time = last_answer.map_or(Duration::ZERO, |last| last.duration_since(started));
    // At a fixed rate, a target that keeps up is still one latency behind at the end.
    let lag = if shape.rate.is_some() {
        statistics.least_latency(&workers)
    } else {
        Duration::ZERO
    };
    record.seconds = sending_time
        .max(answering_time.saturating_sub(lag))
        .as_secs_f64();
    record.failed_reply = plan.failed_reply.get().cloned();
    record.generator_cpu_seconds = own
        .cpu_time()
        .unwrap_or_default()
        .saturating_sub(cpu_before)
        .as_secs_f64();
    statistics.finish(&workers, record)?;
    for worker in workers {
        let outcome = worker
            .join()
            .map_err(|_| failure!("a load worker crashed"))?;
        record.generator_busy = record.generator_busy.max(outcome.busy);
        record.unsent += outcome.unsent;
    }
    Ok(())
}
