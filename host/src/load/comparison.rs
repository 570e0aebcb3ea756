//! Runs beside each other.

use serde::Serialize;

use super::Audited;
use crate::events::{Row, Verdict};
use crate::lane::DIRECT_LANE;
use crate::statistics::Statistics;

const SUITE: &str = "compare";

/// What a gateway adds and takes, against the direct fixture.
#[derive(Serialize)]
pub struct Cost {
    lane: String,
    added_p50_ms: f64,
    added_p95_ms: f64,
    added_p99_ms: f64,
    lost_throughput_percent: f64,
    words: String,
}

/// The totals of each run, for the terminal.
pub fn table(runs: &[Audited]) -> String {
    let width = runs
        .iter()
        .map(|run| run.name.len())
        .max()
        .unwrap_or(0)
        .max(12);
    let line = |name: &str, cells: [String; 7]| {
        format!(
            "{name:>width$}{}\n",
            cells.map(|cell| format!(" {cell:>11}")).concat()
        )
    };
    let headings = [
        "requests",
        "failures",
        "successes/s",
        "p50 ms",
        "p95 ms",
        "p99 ms",
        "max ms",
    ];
    let mut text = line("", headings.map(String::from));
    for run in runs {
        text.extend(run.total().map(|total| line(&run.name, cells(total))));
    }
    for run in runs {
        text.extend(
            run.remarks()
                .iter()
                .map(|remark| format!("{:>width$} {remark}\n", run.name)),
        );
    }
    text.extend(
        costs(runs)
            .iter()
            .map(|cost| format!("{:>width$} {}\n", cost.lane, cost.words)),
    );
    text
}

fn cells(total: &Statistics) -> [String; 7] {
    let millis =
        |figure: Option<f64>| figure.map_or("absent".into(), |millis| format!("{millis:.3}"));
    [
        total.requests.to_string(),
        total.failures.to_string(),
        format!("{:.1}", total.successes_per_second),
        millis(total.latencies.p50_ms),
        millis(total.latencies.p95_ms),
        millis(total.latencies.p99_ms),
        millis(total.max_ms),
    ]
}

pub fn costs(runs: &[Audited]) -> Vec<Cost> {
    let Some(direct) = runs.iter().find(|run| run.name == DIRECT_LANE) else {
        return Vec::new();
    };
    let gateways = runs.iter().filter(|run| run.name != DIRECT_LANE);
    gateways
        .filter_map(|run| cost(&run.name, run.total()?, direct.total()?))
        .collect()
}

fn cost(lane: &str, routed: &Statistics, direct: &Statistics) -> Option<Cost> {
    let p50 = routed.latencies.p50_ms? - direct.latencies.p50_ms?;
    let p95 = routed.latencies.p95_ms? - direct.latencies.p95_ms?;
    let p99 = routed.latencies.p99_ms? - direct.latencies.p99_ms?;
    let lost = 100.0 * (1.0 - routed.successes_per_second / direct.successes_per_second);
    Some(Cost {
        lane: lane.into(),
        added_p50_ms: p50,
        added_p95_ms: p95,
        added_p99_ms: p99,
        lost_throughput_percent: lost,
        words: format!(
            "Against the direct fixture it adds {p50:.3} ms at p50, {p95:.3} ms at p95 and \
             {p99:.3} ms at p99, \
             and loses {lost:.1}% of the throughput."
        ),
    })
}

/// How much worse a figure may get.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub percent: f64,
    /// A latency may change by this much, whatever the percentage.
    pub latency_ms: f64,
}

/// How much worse `after` is than `before`.
pub fn regressions(before: &Audited, after: &Audited, allowance: Allowance) -> Vec<Row> {
    let row =
        |name, figure: fn(&Statistics) -> Option<f64>, is_acceptable: &dyn Fn(f64, f64) -> bool| {
            let (Some(old), Some(new)) = (
                before.total().and_then(figure),
                after.total().and_then(figure),
            ) else {
                return Row::new(SUITE, name, Verdict::Fail, "absent from one of the runs");
            };
            let verdict = if is_acceptable(old, new) {
                Verdict::Pass
            } else {
                Verdict::Fail
            };
            Row::new(
                SUITE,
                name,
                verdict,
                format!(
                    "from {old:.3} to {new:.3}, which is {:+.1}%",
                    change(old, new)
                ),
            )
        };
    let falls_little = |old, new| -change(old, new) <= allowance.percent;
    let rises_little = |old, new| change(old, new) <= allowance.percent;
    let slows_little =
        |old: f64, new: f64| rises_little(old, new) || new - old <= allowance.latency_ms;
    vec![
        row(
            "throughput",
            |total| Some(total.successes_per_second),
            &falls_little,
        ),
        row(
            "error_rate",
            |total| Some(100.0 * total.failures as f64 / total.requests as f64),
            &rises_little,
        ),
        row("p50", |total| total.latencies.p50_ms, &slows_little),
        row("p95", |total| total.latencies.p95_ms, &slows_little),
        row("p99", |total| total.latencies.p99_ms, &slows_little),
    ]
}

/// In percent.
fn change(old: f64, new: f64) -> f64 {
    if old == new {
        0.0
    } else {
        100.0 * (new - old) / old
    }
}

/// A warning, if the runs did not do the same thing.
pub fn differences(before: &Audited, after: &Audited) -> Option<Row> {
    let mut notes = Vec::new();
    let mut compare = |key: &str, old: String, new: String| {
        if old != new {
            notes.push(format!("the runs differ in `{key}`: {old} and {new}"));
        }
    };
    match (&before.record, &after.record) {
        (Some(old), Some(new)) => {
            for ((key, old), (_, new)) in old.settings().into_iter().zip(new.settings()) {
                compare(key, old, new);
            }
            if old.calls.is_empty() || new.calls.is_empty() {
                compare("calls", row_names(before), row_names(after));
            } else {
                compare("calls", old.calls.join(", "), new.calls.join(", "));
            }
        }
        _ => compare("calls", row_names(before), row_names(after)),
    }
    (!notes.is_empty()).then(|| Row {
        notes,
        ..Row::new(SUITE, "same_settings", Verdict::Warn, "")
    })
}

/// Those of the calls that succeeded at least once, since a failed handshake has a row too.
fn row_names(run: &Audited) -> String {
    let calls = run.figures.iter().flat_map(|figures| &figures.calls);
    let mut names: Vec<_> = calls
        .filter(|call| call.requests > call.failures)
        .map(|call| call.name.as_str())
        .collect();
    names.sort();
    names.join(", ")
}
