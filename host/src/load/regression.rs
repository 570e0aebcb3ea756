//! Whether one run is worse than another.

use std::cmp::Reverse;

use super::Audited;
use super::noise::Spread;
use super::timeline::{Activity, Interval};
use crate::events::{Row, Verdict};
use crate::statistics::{Latencies, Statistics};

const SUITE: &str = "compare";
/// In percent. Noise may explain a figure that is this much worse, but not in silence.
const DOUBLED: f64 = 100.0;

/// How much worse a figure may get.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub percent: f64,
    /// A latency may change by this much, whatever the percentage.
    pub latency_ms: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Figure {
    Throughput,
    ErrorRate,
    P50,
    P95,
    P99,
}

impl Figure {
    const ALL: [Self; 5] = [
        Self::Throughput,
        Self::ErrorRate,
        Self::P50,
        Self::P95,
        Self::P99,
    ];
    /// One call's throughput follows from the mix, and its p99 rests on too few requests.
    const OF_A_CALL: [Self; 3] = [Self::ErrorRate, Self::P50, Self::P95];

    fn name(self) -> &'static str {
        match self {
            Self::Throughput => "throughput",
            Self::ErrorRate => "error_rate",
            Self::P50 => "p50",
            Self::P95 => "p95",
            Self::P99 => "p99",
        }
    }

    fn latency(self, latencies: &Latencies) -> Option<f64> {
        match self {
            Self::Throughput | Self::ErrorRate => None,
            Self::P50 => latencies.p50_ms,
            Self::P95 => latencies.p95_ms,
            Self::P99 => latencies.p99_ms,
        }
    }

    fn of_run(self, statistics: &Statistics) -> Option<f64> {
        match self {
            Self::Throughput => Some(statistics.successes_per_second),
            Self::ErrorRate => {
                Some(100.0 * statistics.failures as f64 / statistics.requests as f64)
            }
            _ => self.latency(&statistics.latencies),
        }
    }

    /// An error is never noise.
    fn of_interval(self, interval: &Interval, activity: &Activity) -> Option<f64> {
        match self {
            Self::Throughput => Some(interval.per_second(activity.successes)),
            _ => self.latency(&activity.latencies),
        }
    }

    /// By how much `new` is worse.
    fn loss(self, old: f64, new: f64) -> f64 {
        if self == Self::Throughput {
            old - new
        } else {
            new - old
        }
    }
}

/// Two runs as a whole, or one call in each.
struct Pair<'a> {
    runs: [&'a Audited; 2],
    call: Option<&'a str>,
    allowance: Allowance,
}

pub fn regressions(before: &Audited, after: &Audited, allowance: Allowance) -> Vec<Row> {
    let pair = |call| Pair {
        runs: [before, after],
        call,
        allowance,
    };
    let mut rows = Vec::new();
    for figure in Figure::ALL {
        let (verdict, note) = pair(None).judge(figure);
        rows.push(Row::new(SUITE, figure.name(), verdict, note));
    }

    // `same_settings` reports a call that only one of the runs has.
    let is_in_both = |call: &&Statistics| {
        after
            .calls_of_mix()
            .iter()
            .any(|other| other.name == call.name)
    };
    for call in before.calls_of_mix().iter().filter(is_in_both) {
        let mut judged =
            Figure::OF_A_CALL.map(|figure| (figure, pair(Some(&call.name)).judge(figure)));
        judged.sort_by_key(|(_, (verdict, _))| Reverse(*verdict));
        let (_, (worst, _)) = judged[0];
        let notes = judged
            .iter()
            .map(|(figure, (_, note))| format!("{} {note}", figure.name()));
        rows.push(Row {
            notes: notes.collect(),
            ..Row::new(SUITE, &call.name, worst, "")
        });
    }
    rows
}

impl Pair<'_> {
    fn judge(&self, figure: Figure) -> (Verdict, String) {
        let [Some(old), Some(new)] = self.runs.map(|run| figure.of_run(self.statistics(run)?))
        else {
            return (Verdict::Fail, "absent from one of the runs".into());
        };
        let note = format!(
            "from {old:.3} to {new:.3}, which is {:+.1}%",
            percent(new - old, old)
        );
        let loss = figure.loss(old, new);
        let is_latency = !matches!(figure, Figure::Throughput | Figure::ErrorRate);
        if percent(loss, old) <= self.allowance.percent
            || (is_latency && loss <= self.allowance.latency_ms)
        {
            return (Verdict::Pass, note);
        }

        let has_doubled = percent(loss, old.min(new)) >= DOUBLED;
        let [Some(before), Some(after)] = self.runs.map(|run| self.spread(run, figure)) else {
            if self.call.is_some() && is_latency && !has_doubled {
                return (
                    Verdict::Pass,
                    format!("{note}, but there is too little to tell it from noise"),
                );
            }
            return (Verdict::Fail, note);
        };
        let noise = before.range + after.inner_range;
        let certain_loss = figure.loss(before.median, after.median) - noise;
        if percent(certain_loss, old) > self.allowance.percent {
            return (Verdict::Fail, note);
        }
        let verdict = if has_doubled {
            Verdict::Warn
        } else {
            Verdict::Pass
        };
        (
            verdict,
            format!("{note}, but the runs themselves vary by {noise:.3}; longer ones may tell"),
        )
    }

    fn statistics<'a>(&self, run: &'a Audited) -> Option<&'a Statistics> {
        match self.call {
            Some(name) => run.calls_of_mix().iter().find(|call| call.name == name),
            None => run.total(),
        }
    }

    fn spread(&self, run: &Audited, figure: Figure) -> Option<Spread> {
        let value = |interval: &Interval| match self.call {
            Some(name) => figure.of_interval(interval, interval.calls.get(name)?),
            None => figure.of_interval(interval, &interval.total),
        };
        let values: Vec<_> = run
            .timeline
            .steady_intervals()
            .into_iter()
            .filter_map(value)
            .collect();
        match figure {
            Figure::P95 | Figure::P99 => Spread::of_peaks(&values),
            _ => Spread::of_means(&values),
        }
    }
}

fn percent(change: f64, whole: f64) -> f64 {
    if change == 0.0 {
        0.0
    } else {
        100.0 * change / whole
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
