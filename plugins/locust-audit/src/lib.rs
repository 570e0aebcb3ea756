//! Judges a load run by the files that it left, whichever engine made them.

mod continuity;
mod files;
mod history;
mod table;

use cf_integration_sdk::audit::{Audit, Audited, Figures, Input, Run};
use cf_integration_sdk::{Check, Result, Status, export_audit};
use files::Contents;

/// The share of a fixed rate that may go unsent: the last requests fall due as the run ends.
const UNSENT_ALLOWANCE: f64 = 0.01;

pub struct LocustAudit;

export_audit!(LocustAudit);

impl Audit for LocustAudit {
    fn judge(input: &Input) -> Result<Audited> {
        let mut checks = Vec::new();
        if let Some(run) = &input.run {
            let detail = if run.complete {
                ""
            } else {
                "the run was cut short"
            };
            checks.push(check("complete", run.complete, detail));
        }
        let contents = match Contents::read(&input.files, input.run.as_ref().map(|run| run.seconds))
        {
            Ok(contents) => contents,
            Err(fault) => {
                checks.push(check("files", false, fault));
                return Ok(Audited {
                    checks,
                    figures: None,
                });
            }
        };
        let figures = &contents.figures;
        checks.push(check("files", true, ""));
        checks.extend(evidence(&contents));
        checks.extend(input.run.as_ref().and_then(|run| rate(run, figures)));
        checks.push(failures(figures, input));
        checks.extend(continuity::availability(&contents.history, input));
        checks.extend(latencies(figures, input));
        checks.extend(continuity::stall(&contents, input));
        checks.extend(
            input
                .thresholds
                .min_rps
                .map(|least| throughput(figures, least)),
        );
        Ok(Audited {
            checks,
            figures: Some(contents.figures),
        })
    }
}

fn check(name: &str, is_met: bool, detail: impl Into<String>) -> Check {
    Check::new(
        name,
        name,
        if is_met {
            Status::Success
        } else {
            Status::Failure
        },
        detail,
    )
}

fn evidence(contents: &Contents) -> Vec<Check> {
    let requests = contents.figures.total.requests;
    let tool_calls = contents.good_tool_calls;
    let mut checks = vec![
        check("requests", requests > 0, format!("{requests} were made")),
        check(
            "tool_calls",
            tool_calls > 0,
            format!("{tool_calls} succeeded"),
        ),
    ];
    if let Some(first) = contents.exceptions.first() {
        checks.push(check(
            "exceptions",
            false,
            format!("the load generator recorded: {first}"),
        ));
    }
    checks
}

fn rate(run: &Run, figures: &Figures) -> Option<Check> {
    let rate = run.target_rate?;
    let is_held = run.unsent as f64 <= 1.0 + UNSENT_ALLOWANCE * figures.total.requests as f64;
    let mut detail = format!(
        "at {rate:.1} a second, {} requests fell due and were never sent",
        run.unsent
    );
    if !is_held {
        detail +=
            "\nevery user was waiting for a reply; if the latency is as expected, raise --users";
    }
    Some(check("rate", is_held, detail))
}

fn failures(figures: &Figures, input: &Input) -> Check {
    let allowed = input.thresholds.max_error_rate;
    let total = &figures.total;
    if total.requests == 0 {
        return Check::new(
            "failures",
            "failures",
            Status::Skipped,
            "no request was made",
        );
    }
    let excused = input.run.as_ref().map_or(0, |run| run.excused_failures);
    let failed = total.failures.saturating_sub(excused);
    let share = failed as f64 / total.requests.saturating_sub(excused).max(1) as f64;
    let mut detail = format!(
        "{failed} failed, which is {:.3}% where {}% is allowed",
        share * 100.0,
        percent(allowed)
    );
    if excused > 0 {
        detail += &format!("; {excused} more came of ordered faults");
    }
    for cause in &figures.causes {
        detail += &format!("\n{} × {}: {}", cause.count, cause.name, cause.error);
    }
    check("failures", share <= allowed, detail)
}

/// Without the noise of binary fractions.
fn percent(share: f64) -> f64 {
    (share * 1e8).round() / 1e6
}

fn latencies(figures: &Figures, input: &Input) -> Vec<Check> {
    let total = &figures.total;
    let percentiles = [
        ("p95", total.latencies.p95_ms, input.thresholds.max_p95_ms),
        ("p99", total.latencies.p99_ms, input.thresholds.max_p99_ms),
    ];
    let mut checks = Vec::new();
    for (name, millis, limit) in percentiles {
        let Some(limit) = limit else { continue };
        checks.push(match millis {
            Some(millis) if input.run.is_none() => {
                let most = most_before_rounding(millis).min(total.max_ms.unwrap_or(f64::MAX));
                let detail = format!(
                    "up to {most} ms, which Locust rounds to {millis}, and the limit is {limit} ms"
                );
                check(name, most <= limit, detail)
            }
            Some(millis) => check(
                name,
                millis <= limit,
                format!("{millis} ms, and the limit is {limit} ms"),
            ),
            None => check(name, false, "absent, as no request succeeded"),
        });
    }
    checks
}

/// Left to itself, Locust keeps whole milliseconds up to 100, and then two digits.
fn most_before_rounding(rounded: f64) -> f64 {
    rounded + 0.5 * 10f64.powf(rounded.log10().floor() - 1.0).clamp(1.0, 1000.0)
}

fn throughput(figures: &Figures, least: f64) -> Check {
    let rate = figures.total.successes_per_second;
    check(
        "throughput",
        rate >= least,
        format!("{rate:.1} successes a second, and the least is {least}"),
    )
}
