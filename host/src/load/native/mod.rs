//! The native engine: a thread for each worker, a task and a connection for each user.

mod client;
mod connection;
mod examiner;
mod plan;
mod reading;
mod schedule;
mod socket;
mod statistics;
mod tally;
mod user;
mod worker;

use std::sync::Arc;
use std::time::{Duration, Instant};

use plan::Plan;
use statistics::Statistics;
use worker::Worker;

use super::Job;
use super::observer::Observer;
use super::record::RunRecord;
use super::timeline;
use crate::error::{Context, Result, failure};
use crate::process::Group;

const POLL: Duration = Duration::from_millis(20);

pub(super) async fn run(
    job: &Job<'_>,
    record: &mut RunRecord,
    observer: &Arc<Observer>,
    show: impl Fn(&str),
) -> Result<()> {
    let Job {
        script,
        shape,
        folder,
        wind_down,
    } = job;
    let plan = Arc::new(Plan::new(script, shape, observer.clone())?);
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
    let interval_length = timeline::interval_length(shape);
    let mut interval_end = interval_length;
    let mut cut_short_at = None;
    while !workers.iter().all(Worker::is_finished) {
        tokio::time::sleep(POLL).await;
        if wind_down.is_asked() && cut_short_at.is_none() {
            cut_short_at = Some(Instant::now());
            plan.abandon.cancel();
        }
        let Some(elapsed) = observer.started.get().map(Instant::elapsed) else {
            continue;
        };
        if elapsed >= interval_end {
            statistics.close_interval(&workers, elapsed);
            interval_end = (interval_end + interval_length).max(elapsed + interval_length / 2);
        }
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
    let started = observer.started.get().copied().unwrap_or_else(Instant::now);
    statistics.close_interval(&workers, started.elapsed());
    *observer.intervals.lock().unwrap() = statistics.take_intervals();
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
    record.crossed_reply = plan.crossed_reply.get().cloned();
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
