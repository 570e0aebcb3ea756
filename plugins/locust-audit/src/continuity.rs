//! What counts of requests hide. A target that is down or stalled gets few requests, so a long
//! gap is only a small share of them. These checks go by time.

use cf_integration_sdk::audit::Input;
use cf_integration_sdk::{Check, Status};

use crate::files::Contents;
use crate::history::History;
use crate::{check, percent};

/// A request that takes this many times the median was held up, and not just slow.
const STALL_FACTOR: f64 = 10.0;

fn excused_spans(input: &Input) -> &[(f64, f64)] {
    input.run.as_ref().map_or(&[], |run| &run.excused_spans)
}

/// Holds the time in which every request failed to the error budget.
pub fn availability(history: &History, input: &Input) -> Option<Check> {
    let down = history.seconds_of_only_failures(excused_spans(input));
    let allowed = input.thresholds.max_error_rate;
    // Without a budget, any failure fails the run already.
    if down == 0 || allowed == 0.0 {
        return None;
    }
    let seconds = history.seconds();
    let detail = format!(
        "every request failed in {down} of {seconds} seconds, where {}% is allowed",
        percent(allowed)
    );
    Some(check(
        "availability",
        down as f64 <= allowed * seconds as f64,
        detail,
    ))
}

/// A time in which requests waited and none was answered.
pub fn stall(contents: &Contents, input: &Input) -> Option<Check> {
    // At a fixed rate, each request that was due meanwhile has the wait in its latency.
    if input
        .run
        .as_ref()
        .is_some_and(|run| run.target_rate.is_some())
    {
        return None;
    }
    let total = &contents.figures.total;
    let longest_wait = total.max_ms?;
    let silence = contents.history.longest_silence(excused_spans(input));
    // A longer silence than any request took is think time.
    let was_held_up = longest_wait >= 1000.0 * silence as f64
        && longest_wait > STALL_FACTOR * total.latencies.p50_ms?;
    if silence == 0 || !was_held_up {
        return None;
    }
    let seconds = contents.history.seconds();
    let breaks = |limit: Option<f64>, tail: f64| {
        limit.is_some_and(|limit| longest_wait > limit) && silence as f64 > tail * seconds as f64
    };
    let thresholds = &input.thresholds;
    let is_over = breaks(thresholds.max_p95_ms, 0.05) || breaks(thresholds.max_p99_ms, 0.01);
    let detail = format!(
        "nothing was answered for {silence} of {seconds} seconds, and a request waited \
         {longest_wait:.0} ms\n\
         the percentiles leave most of that out, as waiting users send nothing; --rate counts it"
    );
    Some(Check::new(
        "stall",
        "stall",
        if is_over {
            Status::Failure
        } else {
            Status::Warning
        },
        detail,
    ))
}
