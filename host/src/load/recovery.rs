//! What each ordered fault has cost, and how soon the target recovered from it.

use super::call::HANDSHAKE_ROW;
use super::expectation::{CROSSED, WRONG_CONTENT};
use super::faults::PlannedFault;
use super::timeline::{Activity, Interval, Timeline};
use crate::events::{Row, Verdict};
use crate::statistics::Thresholds;

/// For so many seconds the calls must go well. Later errors are not the fault's.
pub const HOLD_SECONDS: f64 = 1.0;

pub struct Aftermath<'a> {
    fault: &'a PlannedFault,
    /// From the fault's start to that of the next.
    intervals: Vec<&'a Interval>,
    timeline: &'a Timeline,
    /// None if the calls were still failing when the next fault came, or the run ended.
    recovered_at: Option<f64>,
}

#[derive(Default)]
struct Counts {
    successes: u64,
    failures: u64,
    worst_p95_ms: f64,
}

impl Counts {
    fn of<'a>(activities: impl Iterator<Item = &'a Activity>) -> Self {
        let mut counts = Self::default();
        for activity in activities {
            counts.successes += activity.successes;
            // No outage excuses a wrong answer.
            let errors = activity
                .failures
                .iter()
                .filter(|(cause, _)| ![WRONG_CONTENT, CROSSED].contains(&cause.as_str()));
            counts.failures += errors.map(|(_, count)| count).sum::<u64>();
            counts.worst_p95_ms = counts
                .worst_p95_ms
                .max(activity.latencies.p95_ms.unwrap_or(0.0));
        }
        counts
    }
}

pub fn aftermaths(timeline: &Timeline, max_error_rate: f64) -> Vec<Aftermath<'_>> {
    let mut aftermaths = Vec::new();
    for (position, fault) in timeline.faults.iter().enumerate() {
        let next = timeline
            .faults
            .get(position + 1)
            .map_or(f64::INFINITY, |next| next.from);
        let is_after = |interval: &&Interval| interval.to > fault.from && interval.to <= next;
        let mut aftermath = Aftermath {
            fault,
            intervals: timeline.intervals.iter().filter(is_after).collect(),
            timeline,
            recovered_at: None,
        };
        aftermath.recovered_at = aftermath.find_recovery(max_error_rate);
        aftermaths.push(aftermath);
    }
    aftermaths
}

impl<'a> Aftermath<'a> {
    /// Of the calls to the faulty backend, or of those to the other.
    fn counts(&self, intervals: &[&'a Interval], of_faulty_backend: bool) -> Counts {
        let calls = intervals.iter().flat_map(|interval| &interval.calls);
        // A handshake may need either backend.
        let is_exposed =
            |row: &str| row == HANDSHAKE_ROW || self.timeline.backend_of(row) == self.fault.backend;
        Counts::of(
            calls
                .filter(|(row, _)| is_exposed(row) == of_faulty_backend)
                .map(|(_, activity)| activity),
        )
    }

    /// The start of the first interval with a success, from which the error budget holds for a while.
    fn find_recovery(&self, max_error_rate: f64) -> Option<f64> {
        let is_recovered = |first: &&&'a Interval| {
            let hold = first.from..first.to + HOLD_SECONDS;
            let mut held = self.intervals.clone();
            held.retain(|interval| hold.contains(&interval.from));
            let counts = self.counts(&held, true);
            // Among few calls, chance alone goes this far beyond the budget.
            let expected = max_error_rate * (counts.successes + counts.failures) as f64;
            let allowed = expected + 2.0 * expected.sqrt();
            self.counts(&[first], true).successes > 0 && counts.failures as f64 <= allowed
        };
        let mut later = self
            .intervals
            .iter()
            .filter(|interval| interval.to > self.fault.to);
        Some(later.find(is_recovered)?.from.max(self.fault.to))
    }

    fn until_recovery(&self) -> Vec<&'a Interval> {
        let (_, end) = self.span();
        self.intervals
            .iter()
            .copied()
            .filter(|interval| interval.from < end)
            .collect()
    }

    /// The failures that the fault accounts for.
    pub fn failures(&self) -> u64 {
        self.counts(&self.until_recovery(), true).failures
    }

    /// From the fault's start to the recovery.
    pub fn span(&self) -> (f64, f64) {
        (self.fault.from, self.recovered_at.unwrap_or(self.fault.to))
    }

    pub fn row(&self, suite: &str, thresholds: &Thresholds) -> Row {
        let fault = self.fault;
        let name = format!("recovery from {fault}");
        let recovery = self.recovered_at.map(|at| at - fault.to);
        let (verdict, heading) = match (recovery, thresholds.max_recovery_seconds) {
            (None, _) => (Verdict::Fail, "the calls did not recover".into()),
            (Some(seconds), Some(limit)) => {
                let verdict = if seconds > limit {
                    Verdict::Fail
                } else {
                    Verdict::Pass
                };
                (
                    verdict,
                    format!("it took {seconds:.2} s, and the limit is {limit} s"),
                )
            }
            (Some(seconds), None) => (Verdict::Pass, format!("it took {seconds:.2} s")),
        };
        let mut row = Row::new(suite, &name, verdict, heading);

        let meanwhile = self.until_recovery();
        let own = self.counts(&meanwhile, true);
        row.notes.push(format!(
            "meanwhile {} of the backend's calls failed, and {} succeeded",
            own.failures, own.successes
        ));
        if !self.timeline.second_backend_calls.is_empty() {
            let earlier = self
                .timeline
                .intervals
                .iter()
                .filter(|interval| interval.to <= fault.from);
            let before = self.counts(&earlier.collect::<Vec<_>>(), false);
            let other = self.counts(&meanwhile, false);
            row.notes.push(format!(
                "of the other backend's, {} failed and {} succeeded, with a p95 of up to {} ms, against {} ms before",
                other.failures, other.successes, other.worst_p95_ms, before.worst_p95_ms
            ));
        }
        row
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::orders::Backend;
    use crate::load::faults::FaultKind;

    /// A letter for each second: `s` has a success, `f` a failure and `-` nothing.
    fn recovery(seconds: &str) -> (Option<f64>, u64) {
        let interval = |(second, letter)| {
            let activity = Activity {
                successes: u64::from(letter == 's'),
                failures: [("down".into(), u64::from(letter == 'f'))].into(),
                ..Activity::default()
            };
            Interval {
                from: second as f64,
                to: second as f64 + 1.0,
                calls: [("call".into(), activity)].into(),
                ..Interval::default()
            }
        };
        let timeline = Timeline {
            intervals: seconds.chars().enumerate().map(interval).collect(),
            faults: vec![PlannedFault {
                kind: FaultKind::Fail,
                backend: Backend::First,
                from: 1.0,
                to: 3.0,
            }],
            ..Timeline::default()
        };
        let aftermath = &aftermaths(&timeline, 0.0)[0];
        (aftermath.recovered_at, aftermath.failures())
    }

    #[test]
    fn a_target_has_recovered_once_it_goes_on_succeeding() {
        assert_eq!(recovery("fffss"), (Some(3.0), 2));
        assert_eq!(recovery("sffsfs"), (Some(5.0), 3));
        assert_eq!(recovery("sffsssffs"), (Some(3.0), 2));
        assert_eq!(recovery("s----s"), (Some(5.0), 0));
        assert_eq!(recovery("sffff"), (None, 2));
        assert_eq!(recovery("sff--"), (None, 2));
    }
}
