//! What a run's files say, if they agree with each other.

use cf_integration_sdk::Value;
use cf_integration_sdk::audit::{Cause, Figures, File, Latencies, Statistics};

use crate::history::History;
use crate::table::{Fault, Record, Table};

pub struct Contents {
    pub figures: Figures,
    pub history: History,
    pub good_tool_calls: u64,
    pub exceptions: Vec<String>,
}

impl Contents {
    /// `seconds` is the run's length, where the run recorded it.
    pub fn read(files: &[File], seconds: Option<f64>) -> Result<Self, Fault> {
        let prefix = prefix(files)?;
        let table = |suffix, needed| Table::read(files, &format!("{prefix}_{suffix}.csv"), needed);
        let stats = table("stats", "Request Count")?;
        let history = History::read(&table("stats_history", "Timestamp")?)?;
        let causes = table("failures", "Occurrences")?;
        let exceptions = table("exceptions", "Traceback")?;

        // Timestamps are whole seconds, so the run took at least this long.
        let seconds = seconds.unwrap_or(history.seconds().saturating_sub(1) as f64);
        let (totals, calls): (Vec<_>, Vec<_>) = stats.records().partition(Record::is_total);
        let [total] = &totals[..] else {
            return Err(format!(
                "{prefix}_stats.csv has {} Aggregated rows",
                totals.len()
            ));
        };
        let figures = Figures {
            total: statistics(total, seconds)?,
            calls: calls
                .iter()
                .map(|call| statistics(call, seconds))
                .collect::<Result<_, _>>()?,
            causes: causes.records().map(cause).collect::<Result<_, _>>()?,
            history: history.plot_points(),
        };
        check_totals(&figures, &history)?;
        if let Some(file) = files
            .iter()
            .find(|file| file.name == format!("{prefix}.json"))
        {
            check_json(&figures.total, file)?;
        }
        let messages = exceptions
            .records()
            .map(|record| record.text("Message").map(String::from));
        Ok(Self {
            good_tool_calls: good_tool_calls(&figures.calls)?,
            exceptions: messages.collect::<Result<_, _>>()?,
            figures,
            history,
        })
    }
}

fn prefix(files: &[File]) -> Result<&str, Fault> {
    let prefixes: Vec<_> = files
        .iter()
        .filter_map(|file| file.name.strip_suffix("_stats.csv"))
        .collect();
    match prefixes[..] {
        [only] => Ok(only),
        [] => Ok("locust"),
        _ => Err(format!(
            "the files of several runs are here: {}",
            prefixes.join(", ")
        )),
    }
}

fn statistics(row: &Record, seconds: f64) -> Result<Statistics, Fault> {
    let requests = row.count("Request Count")?;
    let failures = row.count("Failure Count")?;
    let good_share = requests.saturating_sub(failures) as f64 / requests.max(1) as f64;
    // Locust divides by the time up to the last request, which leaves out a final silence.
    let rate = row
        .number("Requests/s")?
        .unwrap_or(0.0)
        .min(requests as f64 / seconds);
    let mut statistics = Statistics {
        name: row.text("Name")?.into(),
        requests,
        failures,
        successes_per_second: rate * good_share,
        latencies: row.latencies()?,
        max_ms: row.number("Max Response Time")?,
    };
    // Locust writes 0 for a percentile when every request failed without a time.
    if failures >= requests {
        statistics.latencies = Latencies {
            p50_ms: None,
            p95_ms: None,
            p99_ms: None,
        };
        statistics.max_ms = None;
    }
    Ok(statistics)
}

fn cause(record: Record) -> Result<Cause, Fault> {
    Ok(Cause {
        name: record.text("Name")?.into(),
        error: record.text("Error")?.into(),
        count: record.count("Occurrences")?,
    })
}

fn check_totals(figures: &Figures, history: &History) -> Result<(), Fault> {
    let Statistics {
        requests, failures, ..
    } = figures.total;
    agree(
        "requests",
        requests,
        sum(figures.calls.iter().map(|call| call.requests)),
        "the rows",
    )?;
    agree(
        "failures",
        failures,
        sum(figures.calls.iter().map(|call| call.failures)),
        "the rows",
    )?;
    agree(
        "failures",
        failures,
        sum(figures.causes.iter().map(|cause| cause.count)),
        "their causes",
    )?;
    // The history may end before the run does.
    let (requests_so_far, failures_so_far) = history.last_totals();
    agree(
        "requests",
        requests,
        requests_so_far.max(requests),
        "the history",
    )?;
    agree(
        "failures",
        failures,
        failures_so_far.max(failures),
        "the history",
    )
}

fn check_json(total: &Statistics, file: &File) -> Result<(), Fault> {
    let entries: Value = file
        .content
        .parse()
        .map_err(|error| format!("{}: {error}", file.name))?;
    let sum_of = |key| {
        sum(entries
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|entry| entry[key].as_u64()))
    };
    agree(
        "requests",
        total.requests,
        sum_of("num_requests"),
        &file.name,
    )?;
    agree(
        "failures",
        total.failures,
        sum_of("num_failures"),
        &file.name,
    )
}

fn agree(what: &str, total: u64, other: u64, source: &str) -> Result<(), Fault> {
    if total != other {
        return Err(format!(
            "the total is {total} {what}, but {other} going by {source}"
        ));
    }
    Ok(())
}

fn sum(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::saturating_add)
}

fn good_tool_calls(calls: &[Statistics]) -> Result<u64, Fault> {
    if let Some(call) = calls.iter().find(|call| call.failures > call.requests) {
        return Err(format!("{} has more failures than requests", call.name));
    }
    let tool_calls = calls
        .iter()
        .filter(|call| call.name.to_lowercase().contains("tools/call"));
    Ok(sum(tool_calls.map(|call| call.requests - call.failures)))
}
