//! What a run's files say, if they agree with each other.

use cf_integration_sdk::audit::File;
use cf_integration_sdk::{Value, json};

use crate::table::{Fault, Record, Table};

/// Enough for a plot of any run.
const HISTORY_POINTS: usize = 600;

pub struct Figures {
    pub requests: u64,
    pub failures: u64,
    pub good_tool_calls: u64,
    pub exceptions: Vec<String>,
    pub summary: Value,
}

impl Figures {
    /// `seconds` is the run's length, where the run recorded it.
    pub fn read(files: &[File], seconds: Option<f64>) -> Result<Self, Fault> {
        let prefixes: Vec<_> =
            files.iter().filter_map(|file| file.name.strip_suffix("_stats.csv")).collect();
        let prefix = match prefixes[..] {
            [only] => only,
            [] => "locust",
            _ => {
                return Err(format!("the files of several runs are here: {}", prefixes.join(", ")));
            }
        };
        let table = |suffix, needed| Table::read(files, &format!("{prefix}_{suffix}.csv"), needed);
        let (stats, history) =
            (table("stats", "Request Count")?, table("stats_history", "Timestamp")?);
        let (causes, exceptions) =
            (table("failures", "Occurrences")?, table("exceptions", "Traceback")?);

        let (totals, rows): (Vec<_>, Vec<_>) = stats.records().partition(Record::is_total);
        let [total] = &totals[..] else {
            return Err(format!("{prefix}_stats.csv has {} Aggregated rows", totals.len()));
        };
        let (requests, failures) = (total.count("Request Count")?, total.count("Failure Count")?);
        let agree = |what: &str, total: u64, other: u64, source: &str| match total == other {
            true => Ok(()),
            false => Err(format!("the total is {total} {what}, but {other} going by {source}")),
        };
        agree("requests", requests, sum(&rows, "Request Count")?, "the rows")?;
        agree("failures", failures, sum(&rows, "Failure Count")?, "the rows")?;
        agree(
            "failures",
            failures,
            sum(&causes.records().collect::<Vec<_>>(), "Occurrences")?,
            "their causes",
        )?;
        let moments: Vec<_> = history.records().filter(Record::is_total).collect();
        if let Some(last) = moments.last() {
            agree(
                "requests",
                requests,
                last.count("Total Request Count")?.max(requests),
                "the history",
            )?;
            agree(
                "failures",
                failures,
                last.count("Total Failure Count")?.max(failures),
                "the history",
            )?;
        }
        if let Some(file) = files.iter().find(|file| file.name == format!("{prefix}.json")) {
            let entries: Value =
                file.content.parse().map_err(|error| format!("{}: {error}", file.name))?;
            let sum = |key| {
                entries
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(|entry| entry[key].as_u64())
                    .fold(0, u64::saturating_add)
            };
            agree("requests", requests, sum("num_requests"), &file.name)?;
            agree("failures", failures, sum("num_failures"), &file.name)?;
        }

        let mut good_tool_calls = 0;
        for row in &rows {
            let name = row.text("Name")?;
            let good = row.count("Request Count")?.checked_sub(row.count("Failure Count")?);
            let good = good.ok_or(format!("{name} has more failures than requests"))?;
            good_tool_calls += if name.to_lowercase().contains("tools/call") { good } else { 0 };
        }
        let cause = |cause: Record| {
            Ok(
                json!({ "name": cause.text("Name")?, "error": cause.text("Error")?, "count": cause.count("Occurrences")? }),
            )
        };
        // Timestamps are whole seconds, so the run took at least this long.
        let least_span = match &moments[..] {
            [first, .., last] => {
                last.count("Timestamp")?.saturating_sub(first.count("Timestamp")?.saturating_add(1))
            }
            _ => 0,
        };
        let describe = |row| describe(row, seconds.unwrap_or(least_span as f64));
        let mut summary = describe(total)?;
        summary["rows"] = rows.iter().map(describe).collect::<Result<_, _>>()?;
        summary["causes"] = causes.records().map(cause).collect::<Result<_, Fault>>()?;
        summary["history"] = plot_points(&moments)?.into();
        let exceptions = exceptions
            .records()
            .map(|record| record.text("Message").map(String::from))
            .collect::<Result<_, _>>()?;
        Ok(Self { requests, failures, good_tool_calls, exceptions, summary })
    }
}

fn sum(records: &[Record], heading: &str) -> Result<u64, Fault> {
    records.iter().try_fold(0u64, |sum, record| Ok(sum.saturating_add(record.count(heading)?)))
}

fn describe(row: &Record, seconds: f64) -> Result<Value, Fault> {
    let (requests, failures) = (row.count("Request Count")?, row.count("Failure Count")?);
    let good_share = requests.saturating_sub(failures) as f64 / requests.max(1) as f64;
    // Locust writes 0 for a percentile when every request failed without a time.
    let latency =
        |heading| row.number(heading).map(|millis| millis.filter(|_| requests > failures));
    // Locust divides by the time up to the last request, which leaves out a final silence.
    let rate = row.number("Requests/s")?.unwrap_or(0.0).min(requests as f64 / seconds);
    Ok(json!({
        "name": row.text("Name")?,
        "requests": requests,
        "failures": failures,
        "successes_per_second": rate * good_share,
        "p50_ms": latency("50%")?,
        "p95_ms": latency("95%")?,
        "p99_ms": latency("99%")?,
        "max_ms": latency("Max Response Time")?,
    }))
}

/// Rates come from the running totals, since Locust's own lag by seconds.
fn plot_points(moments: &[Record]) -> Result<Vec<Value>, Fault> {
    let moments: Vec<_> = moments.iter().step_by(moments.len() / HISTORY_POINTS + 1).collect();
    let mut points = Vec::new();
    for pair in moments.windows(2) {
        let gain = |heading| {
            Ok::<_, Fault>(pair[1].count(heading)?.saturating_sub(pair[0].count(heading)?) as f64)
        };
        let (seconds, failures) = (gain("Timestamp")?.max(1.0), gain("Total Failure Count")?);
        points.push(json!({
            "second": pair[1].count("Timestamp")?.saturating_sub(moments[0].count("Timestamp")?),
            "successes": (gain("Total Request Count")? - failures) / seconds,
            "failures": failures / seconds,
            "p50_ms": pair[1].number("50%")?,
            "p95_ms": pair[1].number("95%")?,
            "p99_ms": pair[1].number("99%")?,
        }));
    }
    Ok(points)
}
