//! The row `memory`: how much each service has grown after the warm-up.

use bytesize::ByteSize;

use super::timeline::{Reading, Timeline};
use crate::events::{Row, Verdict};

/// Caches and heaps settle by less than this.
const LEAST_NOTABLE: u64 = 10 * bytesize::MIB;
/// Growth is steady if two of the three steps between a run's quarters each have this share of it.
const STEP_SHARE: f64 = 0.15;

struct Growth {
    bytes: i64,
    is_steady: bool,
    words: String,
}

/// With no limit there is a row only for steady growth.
pub fn row(suite: &str, timeline: &Timeline, limit: Option<u64>) -> Option<Row> {
    let services = timeline.services.iter();
    let mut growths: Vec<_> = services
        .filter_map(|(name, readings)| growth(name, readings, timeline))
        .collect();
    growths.sort_by_key(|growth| -growth.bytes);

    let (verdict, heading) = match (limit, growths.first()) {
        (Some(_), None) => (
            Verdict::Fail,
            "too little of the run came after the warm-up to tell".into(),
        ),
        (Some(limit), Some(most)) => {
            let verdict = if most.bytes > limit as i64 {
                Verdict::Fail
            } else {
                Verdict::Pass
            };
            (
                verdict,
                format!(
                    "the limit on growth after the warm-up is {}",
                    ByteSize(limit)
                ),
            )
        }
        (None, _) => {
            growths.retain(|growth| growth.is_steady);
            growths.first()?;
            (
                Verdict::Warn,
                "it grows steadily; --max-memory-growth sets a limit".into(),
            )
        }
    };
    let mut row = Row::new(suite, "memory", verdict, heading);
    row.notes
        .extend(growths.into_iter().map(|growth| growth.words));
    Some(row)
}

/// A collected heap rises and falls, so this goes by the low points.
fn lowest<'a>(readings: &[&'a Reading]) -> &'a Reading {
    let lowest = readings.iter().min_by_key(|reading| reading.usage.memory);
    lowest.expect("no stretch is empty")
}

fn growth(service: &str, readings: &[Reading], timeline: &Timeline) -> Option<Growth> {
    let steady = timeline.warm_up..=timeline.end;
    let readings: Vec<_> = readings
        .iter()
        .filter(|reading| steady.contains(&reading.at))
        .collect();
    if readings.len() < 4 {
        return None;
    }
    let tenth = readings.len().div_ceil(10);
    let first = lowest(&readings[..tenth]);
    let last = lowest(&readings[readings.len() - tenth..]);
    let bytes = last.usage.memory as i64 - first.usage.memory as i64;

    let quarters = readings.chunks(readings.len().div_ceil(4));
    let floors: Vec<_> = quarters
        .map(|quarter| lowest(quarter).usage.memory as f64)
        .collect();
    let rises = floors
        .array_windows()
        .filter(|[before, after]| after - before > STEP_SHARE * bytes as f64);
    let is_steady = bytes >= LEAST_NOTABLE as i64 && rises.count() >= 2;

    let change = if bytes < 0 { "shrank" } else { "grew" };
    let mut words = format!(
        "{service} {change} by {} in {:.0} s, to {}",
        ByteSize(bytes.unsigned_abs()),
        last.at - first.at,
        ByteSize(last.usage.memory)
    );
    if bytes > 0 {
        words += &share_of_each(bytes as u64, timeline, first.at, last.at).unwrap_or_default();
    }
    Some(Growth {
        bytes,
        is_steady,
        words,
    })
}

/// For each session if new ones were opened meanwhile, and else for each call.
fn share_of_each(bytes: u64, timeline: &Timeline, from: f64, to: f64) -> Option<String> {
    let intervals = timeline
        .intervals
        .iter()
        .filter(|interval| (from..to).contains(&interval.middle()));
    let sessions: u64 = intervals.clone().map(|interval| interval.sessions).sum();
    let calls = intervals
        .map(|interval| interval.total.successes + interval.total.failed())
        .sum();
    let (count, noun) = if sessions > 0 {
        (sessions, "sessions")
    } else {
        (calls, "calls")
    };
    Some(format!(
        ": {} for each of {count} {noun}",
        ByteSize(bytes.checked_div(count)?)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Usage;

    fn verdict(mebibytes_at: impl Fn(u64) -> u64, limit: Option<u64>) -> Option<&'static str> {
        let reading = |second| Reading {
            at: second as f64,
            usage: Usage {
                memory: mebibytes_at(second) << 20,
                cpu_seconds: 0.0,
                open_files: None,
            },
        };
        let timeline = Timeline {
            warm_up: 20.0,
            end: 100.0,
            services: [("server".into(), (0..100).map(reading).collect())].into(),
            ..Timeline::default()
        };
        row("", &timeline, limit.map(|limit| limit << 20)).map(|row| row.verdict.label())
    }

    #[test]
    fn only_lasting_growth_after_the_warm_up_counts() {
        let leak = |second| 100 + second;
        assert_eq!(verdict(leak, None), Some("WARN"));
        assert_eq!(verdict(leak, Some(60)), Some("FAIL"));
        assert_eq!(verdict(leak, Some(80)), Some("PASS"));

        let warm_up = |second: u64| 100 + 10 * second.min(20);
        let saw_tooth = |second| 100 + 30 * (second % 7);
        assert_eq!(verdict(warm_up, Some(1)), Some("PASS"));
        assert_eq!(verdict(saw_tooth, Some(1)), Some("PASS"));

        let one_step = |second| if second < 50 { 100 } else { 200 };
        assert_eq!(verdict(one_step, None), None);
        assert_eq!(verdict(one_step, Some(60)), Some("FAIL"));
    }
}
