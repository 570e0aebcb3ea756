//! Which plots a run gets. Several runs share each plot, and differ in their dashes.

use std::collections::{BTreeMap, BTreeSet};

use super::Audited;
use super::timeline::{Interval, Reading};
use crate::output::plot::{COLOURS, Drawing, Line, Plot, Scale, Span};
use crate::statistics::Latencies;

const MEBIBYTE: f64 = bytesize::MIB as f64;

type Points = Vec<(f64, Option<f64>)>;
/// The lines of one run in one plot, by name.
type Series = Vec<(String, Points)>;
type Percentile = fn(&Latencies) -> Option<f64>;

const PERCENTILES: [(&str, Percentile); 3] = [
    ("p50", |latencies| latencies.p50_ms),
    ("p95", |latencies| latencies.p95_ms),
    ("p99", |latencies| latencies.p99_ms),
];

pub fn draw(runs: &[Audited]) -> Vec<Drawing> {
    use Scale::{Linear, Logarithmic};
    let faults = runs.iter().take(1).flat_map(|run| &run.timeline.faults);
    let spans: Vec<_> = faults
        .map(|fault| Span {
            name: fault.to_string(),
            from: fault.from,
            to: fault.to,
        })
        .collect();
    let over_time = |title: &str, scale, series| Plot {
        title: title.into(),
        x_unit: " s",
        scale,
        lines: lines(runs, series),
        spans: spans.clone(),
    };

    let plots = [
        Plot {
            x_unit: "/s",
            spans: Vec::new(),
            ..over_time("Latency against rate, ms", Logarithmic, against_rate)
        },
        over_time("Latency, ms", Logarithmic, percentiles),
        over_time("Successes a second", Linear, successes),
        over_time("p95 of each call, ms", Logarithmic, slowest_calls),
        over_time("Errors a second", Linear, errors),
        over_time("Memory, MiB", Linear, memory),
        over_time("Memory above its lowest, MiB", Linear, memory_growth),
        over_time("CPU, % of one core", Linear, cpu),
        over_time("Open files", Linear, open_files),
    ];
    plots.into_iter().filter_map(Plot::draw).collect()
}

/// A name has one colour in all runs.
fn lines(runs: &[Audited], series: fn(&Audited) -> Series) -> Vec<Line> {
    let mut colours = BTreeMap::new();
    let mut lines = Vec::new();
    for (position, run) in runs.iter().enumerate() {
        for (name, points) in series(run) {
            let next = colours.len();
            let colour = *colours.entry(name.clone()).or_insert(next);
            let name = if runs.len() > 1 {
                format!("{} {name}", run.name)
            } else {
                name
            };
            lines.push(Line {
                name,
                points,
                colour,
                dashes: position,
            });
        }
    }
    lines
}

/// What comes after the end is only the last answers, and would look like a collapse.
fn by_interval(run: &Audited, value: impl Fn(&Interval) -> Option<f64>) -> Points {
    let timeline = &run.timeline;
    let intervals = timeline
        .intervals
        .iter()
        .filter(|interval| interval.middle() < timeline.end);
    intervals
        .map(|interval| (interval.middle(), value(interval)))
        .collect()
}

fn against_rate(run: &Audited) -> Series {
    let points = |percentile: Percentile| {
        run.steps
            .iter()
            .map(|step| (step.rate, percentile(&step.latencies)))
            .collect()
    };
    PERCENTILES
        .map(|(name, percentile)| (name.into(), points(percentile)))
        .into()
}

fn percentiles(run: &Audited) -> Series {
    let points =
        |percentile: Percentile| by_interval(run, |interval| percentile(&interval.total.latencies));
    PERCENTILES
        .map(|(name, percentile)| (name.into(), points(percentile)))
        .into()
}

fn successes(run: &Audited) -> Series {
    vec![(
        String::new(),
        by_interval(run, |interval| {
            Some(interval.per_second(interval.total.successes))
        }),
    )]
}

fn slowest_calls(run: &Audited) -> Series {
    let mut calls: Vec<_> = run
        .calls_of_mix()
        .iter()
        .filter_map(|call| Some((&call.name, call.latencies.p95_ms?)))
        .collect();
    calls.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let series = |(name, _): (&String, f64)| {
        let points = by_interval(run, |interval| interval.calls.get(name)?.latencies.p95_ms);
        (name.trim_start_matches("MCP ").into(), points)
    };
    calls.into_iter().take(COLOURS).map(series).collect()
}

fn errors(run: &Audited) -> Series {
    // A request may time out long after the end.
    let mut intervals = Vec::from_iter(&run.timeline.intervals);
    intervals
        .retain(|interval| interval.middle() < run.timeline.end || interval.total.failed() > 0);
    let causes: BTreeSet<_> = intervals
        .iter()
        .flat_map(|interval| interval.total.failures.keys())
        .collect();
    let series = |cause: &String| {
        let count = |interval: &Interval| interval.total.failures.get(cause).copied().unwrap_or(0);
        let point = |interval: &Interval| {
            (
                interval.middle(),
                Some(interval.per_second(count(interval))),
            )
        };
        (
            cause.clone(),
            intervals.iter().copied().map(point).collect(),
        )
    };
    causes.into_iter().take(COLOURS).map(series).collect()
}

/// `value` gets a reading and the one before it.
fn by_service(run: &Audited, value: fn(&Reading, &Reading) -> Option<f64>) -> Series {
    let points = |readings: &[Reading]| {
        let pairs = readings
            .array_windows()
            .filter(|[_, now]| now.at <= run.timeline.end);
        pairs
            .map(|[before, now]| (now.at, value(now, before)))
            .collect()
    };
    let services = run.timeline.services.iter();
    services
        .map(|(name, readings)| (name.clone(), points(readings)))
        .collect()
}

fn memory(run: &Audited) -> Series {
    by_service(run, |now, _| Some(now.usage.memory as f64 / MEBIBYTE))
}

/// A slow leak does not show beside a large service's whole size.
fn memory_growth(run: &Audited) -> Series {
    let mut series = memory(run);
    for (_, points) in &mut series {
        let lowest = points
            .iter()
            .filter_map(|(_, size)| *size)
            .fold(f64::INFINITY, f64::min);
        for (_, size) in points {
            *size = size.map(|size| size - lowest);
        }
    }
    series
}

fn cpu(run: &Audited) -> Series {
    by_service(run, |now, before| {
        // The time of a child that has ended is no longer counted.
        let used = (now.usage.cpu_seconds - before.usage.cpu_seconds).max(0.0);
        Some(100.0 * used / (now.at - before.at))
    })
}

fn open_files(run: &Audited) -> Series {
    by_service(run, |now, _| Some(now.usage.open_files? as f64))
}
