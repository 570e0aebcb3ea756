//! Runs beside each other.

use serde::Serialize;

use super::Audited;
use crate::lane::DIRECT_LANE;
use crate::statistics::Statistics;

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
            "{name:>width$}{}",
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
    let mut text = line("", headings.map(String::from)) + "\n";
    for run in runs {
        text.extend(
            run.total()
                .map(|total| line(&run.name, cells(total)) + "\n"),
        );
        for call in run.calls_of_mix() {
            text += &format!("{}  {}\n", line("", cells(call)), call.name);
        }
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
