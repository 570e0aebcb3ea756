//! Judges a load run by the files that it left, whichever engine made them.

mod figures;
mod table;

use cf_integration_sdk::audit::{Audit, Audited, File, Row};
use cf_integration_sdk::{Result, Value, export_audit};
use figures::Figures;

/// The share of a fixed rate that may go unsent: the last requests fall due as the run ends.
const UNSENT_ALLOWANCE: f64 = 0.01;

pub struct LocustAudit;

export_audit!(LocustAudit);

impl Audit for LocustAudit {
    fn run(files: &[File], thresholds: &Value, _: &[(String, String)]) -> Result<Audited> {
        // Only runs of ours have this file. One that cannot be read was not finished.
        let run = files
            .iter()
            .find(|file| file.name == "run.json")
            .map(|file| file.content.parse::<Value>().unwrap_or_default());
        let mut rows = Vec::from_iter(run.as_ref().map(|run| match run["complete"] == true {
            true => Row::new("complete", true, ""),
            false => Row::new("complete", false, "the run was cut short"),
        }));
        let run = run.unwrap_or_default();
        let mut figures = match Figures::read(files, run["seconds"].as_f64()) {
            Ok(figures) => figures,
            Err(fault) => {
                rows.push(Row::new("files", false, fault));
                return Ok(Audited { rows, summary: Value::Null.to_string() });
            }
        };
        rows.push(Row::new("files", true, ""));
        rows.extend(evidence(&figures, &run));
        rows.extend(limits(&figures, thresholds, run.is_null()));
        figures.summary["run"] = run;
        Ok(Audited { rows, summary: figures.summary.to_string() })
    }
}

fn evidence(figures: &Figures, run: &Value) -> Vec<Row> {
    let mut rows = vec![
        Row::new("requests", figures.requests > 0, format!("{} were made", figures.requests)),
        Row::new(
            "tool_calls",
            figures.good_tool_calls > 0,
            format!("{} succeeded", figures.good_tool_calls),
        ),
    ];
    if let Some(first) = figures.exceptions.first() {
        rows.push(Row::new("exceptions", false, format!("the load script itself failed: {first}")));
    }
    if let Some((rate, unsent)) = run["target_rate"].as_f64().zip(run["unsent"].as_f64()) {
        let held = unsent <= 1.0 + UNSENT_ALLOWANCE * figures.requests as f64;
        let advice = if held {
            ""
        } else {
            "\nevery user was waiting for a reply; if the latency is as expected, raise --users"
        };
        rows.push(Row::new(
            "rate",
            held,
            format!(
                "at {rate:.1} a second, {unsent} requests fell due and were never sent{advice}"
            ),
        ));
    }
    rows
}

fn limits(figures: &Figures, thresholds: &Value, is_rounded: bool) -> Vec<Row> {
    let summary = &figures.summary;
    let (share, allowed) = (
        figures.failures as f64 / figures.requests.max(1) as f64,
        thresholds["max_error_rate"].as_f64().unwrap_or(0.0),
    );
    let mut note = format!(
        "{} failed, which is {:.3}% where {}% is allowed",
        figures.failures,
        share * 100.0,
        (allowed * 1e8).round() / 1e6
    );
    for cause in summary["causes"].as_array().into_iter().flatten() {
        let text = |key: &str| cause[key].as_str().unwrap_or_default();
        note += &format!("\n{} × {}: {}", cause["count"], text("name"), text("error"));
    }
    let mut rows = vec![Row::new("failures", share <= allowed, note)];
    for name in ["p95", "p99"] {
        let Some(limit) = thresholds[format!("max_{name}_ms")].as_f64() else { continue };
        rows.push(match summary[format!("{name}_ms")].as_f64() {
            Some(millis) if is_rounded => {
                let most = most_behind(millis).min(summary["max_ms"].as_f64().unwrap_or(f64::MAX));
                Row::new(name, most <= limit, format!("up to {most} ms, which Locust rounds to {millis}, and the limit is {limit} ms"))
            }
            Some(millis) => {
                Row::new(name, millis <= limit, format!("{millis} ms, and the limit is {limit} ms"))
            }
            None => Row::new(name, false, "absent, as no request succeeded"),
        });
    }
    if let Some((least, rate)) =
        thresholds["min_rps"].as_f64().zip(summary["successes_per_second"].as_f64())
    {
        rows.push(Row::new(
            "throughput",
            rate >= least,
            format!("{rate:.1} successes a second, and the least is {least}"),
        ));
    }
    rows
}

/// Left to itself, Locust keeps whole milliseconds up to 100, and then two digits.
fn most_behind(rounded: f64) -> f64 {
    rounded + 0.5 * 10f64.powf(rounded.log10().floor() - 1.0).clamp(1.0, 1000.0)
}
