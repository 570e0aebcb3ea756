//! Runs beside each other.

use serde_json::{Value, json};

use super::Audited;
use crate::conformance::DIRECT_LANE;
use crate::events::{Row, Verdict};

/// Above this, a worker had so little time to spare that requests queued inside it.
const SATURATED: f64 = 0.85;

const LATENCIES: [&str; 3] = ["p50", "p95", "p99"];

fn millis(figure: Option<f64>) -> String {
    figure.map_or("absent".into(), |millis| format!("{millis:.3}"))
}

impl Audited {
    /// What the generator itself did, in plain words.
    pub fn remarks(&self) -> Vec<String> {
        let run = &self.summary["run"];
        let number = |key: &str| run[key].as_f64().unwrap_or(0.0);
        let mut remarks = Vec::new();
        if run.is_null() {
            return remarks;
        }
        if run["complete"] != true {
            remarks.push(format!(
                "The run was cut short, with {} requests in flight.",
                number("abandoned")
            ));
        }
        if let Some(target) = run["target_rate"].as_f64() {
            let sent = self.figure("requests").unwrap_or(0.0);
            let achieved = target * sent / (sent + number("unsent")).max(1.0);
            remarks.push(format!(
                "The target rate was {target:.1} a second, and {achieved:.1} were sent."
            ));
        }
        remarks.extend(
            run["failed_reply"].as_str().map(|reply| format!("One reply that failed: {reply}")),
        );
        let (cpu, busy, setup) = (
            number("generator_cpu_seconds"),
            number("generator_busy") * 100.0,
            number("setup_requests"),
        );
        remarks.push(format!("The generator used {cpu:.2} CPU-seconds, and was busy {busy:.0}% of the time. Set-up took {setup} requests."));
        if number("generator_busy") > SATURATED {
            remarks.push("The generator was the bottleneck: the target may hold more, and the latencies include the generator's own queue.".into());
        }
        remarks
    }
}

/// The totals of each run, for the terminal.
pub fn table(runs: &[Audited]) -> String {
    let width = runs.iter().map(|run| run.name.len()).max().unwrap_or(0).max(12);
    let line = |name: &str, cells: [String; 7]| {
        format!("{name:>width$}{}\n", cells.map(|cell| format!(" {cell:>11}")).concat())
    };
    let mut text = line(
        "",
        ["requests", "failures", "successes/s", "p50 ms", "p95 ms", "p99 ms", "max ms"]
            .map(String::from),
    );
    for run in runs.iter().filter(|run| run.summary.is_object()) {
        let rate = format!("{:.1}", run.figure("successes_per_second").unwrap_or(0.0));
        let [p50, p95, p99, max] =
            ["p50_ms", "p95_ms", "p99_ms", "max_ms"].map(|key| millis(run.figure(key)));
        text += &line(
            &run.name,
            [
                run.summary["requests"].to_string(),
                run.summary["failures"].to_string(),
                rate,
                p50,
                p95,
                p99,
                max,
            ],
        );
    }
    for run in runs {
        text.extend(run.remarks().iter().map(|remark| format!("{:>width$} {remark}\n", run.name)));
    }
    text.extend(costs(runs).iter().map(|cost| {
        format!(
            "{:>width$} {}\n",
            cost["lane"].as_str().unwrap_or_default(),
            cost["words"].as_str().unwrap_or_default()
        )
    }));
    text
}

/// What each gateway adds and takes, against the direct fixture.
pub fn costs(runs: &[Audited]) -> Vec<Value> {
    let Some(direct) = runs.iter().find(|run| run.name == DIRECT_LANE) else { return Vec::new() };
    let cost = |run: &Audited| {
        let [p50, p95, p99] = LATENCIES.map(|name| {
            run.figure(&format!("{name}_ms"))
                .zip(direct.figure(&format!("{name}_ms")))
                .map(|(own, base)| own - base)
        });
        let (p50, p95, p99) = (p50?, p95?, p99?);
        let lost = 100.0
            * (1.0
                - run.figure("successes_per_second")? / direct.figure("successes_per_second")?);
        let words = format!(
            "Against the direct fixture it adds {p50:.3} ms at p50, {p95:.3} ms at p95 and {p99:.3} ms at p99, and loses {lost:.1}% of the throughput."
        );
        Some(
            json!({ "lane": run.name, "added_p50_ms": p50, "added_p95_ms": p95, "added_p99_ms": p99, "lost_throughput_percent": lost, "words": words }),
        )
    };
    runs.iter().filter(|run| run.name != DIRECT_LANE).filter_map(cost).collect()
}

/// How much worse `after` is than `before`, held to a percentage.
pub fn regressions(before: &Audited, after: &Audited, allowed: f64, slack_ms: f64) -> Vec<Row> {
    let row = |name: &str, old: Option<f64>, new: Option<f64>, more_is_worse: bool, slack: f64| {
        let Some((old, new)) = old.zip(new) else {
            return Row::new("compare", name, Verdict::Fail, "absent from one of the runs");
        };
        let change = if old == new { 0.0 } else { 100.0 * (new - old) / old };
        let verdict = if (if more_is_worse { change } else { -change }) <= allowed
            || (new - old).abs() <= slack
        {
            Verdict::Pass
        } else {
            Verdict::Fail
        };
        Row::new(
            "compare",
            name,
            verdict,
            format!("from {old:.3} to {new:.3}, which is {change:+.1}%"),
        )
    };
    let figure = |name, key: &str, more_is_worse, slack| {
        row(name, before.figure(key), after.figure(key), more_is_worse, slack)
    };
    let error_rate =
        |run: &Audited| Some(100.0 * run.figure("failures")? / run.figure("requests")?);
    let mut rows = vec![
        figure("throughput", "successes_per_second", false, 0.0),
        row("error_rate", error_rate(before), error_rate(after), true, 0.0),
    ];
    rows.extend(LATENCIES.map(|name| figure(name, &format!("{name}_ms"), true, slack_ms)));
    rows
}
