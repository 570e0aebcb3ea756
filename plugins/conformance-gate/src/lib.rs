//! Holds checks to a baseline: no new finding, no stale entry, no lost pass.

mod entries;
mod observed;
mod rows;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use cf_integration_sdk::comparator::{
    Baseline, Comparator, Entry, Input, Judgement, Reporting, Verdict,
};
use cf_integration_sdk::{Check, CheckId, Result, Status, export_comparator};
use entries::{Entries, Tracked, covers, fault_of};
use observed::Observed;
use rows::Rows;

pub struct Gate;

export_comparator!(Gate);

impl Comparator for Gate {
    fn compare(input: &Input) -> Result<Judgement> {
        let mut comparison = Comparison::new(input);
        comparison.judge_findings();
        // In a refused revision, all else is missing for that one reason.
        if !input.refused {
            comparison.find_stale_entries();
            comparison.find_lost_passes();
        }
        Ok(comparison.finish())
    }
}

struct Comparison<'a> {
    input: &'a Input,
    observed: Observed<'a>,
    entries: Entries<'a>,
    rows: Rows,
    unexpected: Vec<Entry>,
    stale: Vec<Entry>,
}

impl<'a> Comparison<'a> {
    fn new(input: &'a Input) -> Self {
        Self {
            input,
            observed: Observed::new(&input.observed, input.reporting),
            entries: Entries::new(&input.baseline.entries, input.reporting),
            rows: Rows::of(&input.observed),
            unexpected: Vec::new(),
            stale: Vec::new(),
        }
    }

    fn judge_findings(&mut self) {
        let input = self.input;
        // A refusal is the gateway's own answer, whatever the fixture would have said.
        let reference = if input.refused {
            &[][..]
        } else {
            &input.reference
        };
        let subtracted: BTreeMap<_, _> = reference
            .iter()
            .map(|check| ((&check.id, check.status), check))
            .collect();
        let mut seen = BTreeSet::new();
        for check in input.observed.iter().filter(|check| check.is_finding()) {
            if !seen.insert((&check.id, check.status, fault_of(check))) {
                continue;
            }
            match subtracted.get(&(&check.id, check.status)) {
                Some(direct) => self.subtract(check, direct),
                None => self.judge_finding(check),
            }
        }
    }

    fn subtract(&mut self, check: &Check, direct: &Check) {
        let what = describe(check);
        let detail = &check.detail;
        let cause = if direct.detail == *detail {
            format!("{what} is subtracted, as the fixture has it too: {detail}")
        } else {
            format!(
                "{what} is subtracted, but says `{detail}` where the fixture says `{}`",
                direct.detail
            )
        };
        let scenario = &check.id.scenario;
        if check.status == Status::Failure {
            self.rows
                .mark_uncovered(scenario, format!("not covered: {cause}"));
        } else {
            self.rows.raise(scenario, Verdict::Xfail, cause);
        }
    }

    fn judge_finding(&mut self, check: &'a Check) {
        let scenario = &check.id.scenario;
        let is_labelled = self.input.reporting == Reporting::ByCheck && !self.input.refused;
        let label = if is_labelled {
            format!("{}: ", describe(check))
        } else {
            String::new()
        };
        let link = check
            .rule
            .as_ref()
            .map(|url| format!("\nsee {url}"))
            .unwrap_or_default();
        let entry = self.entries.account_for(check);
        if let Some(entry) = entry.filter(|entry| entries::excuses(entry, check)) {
            let why = entry.reason.as_ref().unwrap_or(&check.detail);
            // A label names the rule well enough for a fault that is known.
            let link = if is_labelled { "" } else { &link };
            self.rows
                .raise(scenario, Verdict::Xfail, format!("{label}{why}{link}"));
            return;
        }
        let mut note = format!(
            "{}{label}{}{link}",
            if is_labelled { "unexpected " } else { "" },
            check.detail
        );
        if let Some(entry) = entry {
            note += &format!(
                "\nthe baseline excuses another fault here: {}",
                entry.faults.join("; ")
            );
        }
        let verdict = if check.status == Status::Warning {
            Verdict::Warn
        } else {
            Verdict::Fail
        };
        self.rows.raise(scenario, verdict, note);
        self.unexpected.push(entries::entry_for(check));
    }

    fn find_stale_entries(&mut self) {
        for tracked in self.entries.accepted() {
            let entry = tracked.entry;
            let Some(why) = self.why_stale(tracked) else {
                continue;
            };
            // Where another fault has taken its place, that fault's note says all.
            if tracked.findings.is_empty() || tracked.excuses_all() {
                self.rows.raise(&entry.scenario, Verdict::Xpass, why);
            }
            self.stale.push(entry.clone());
        }
        for entry in &self.input.baseline.entries {
            if entry.flaky && self.has_run(entry) {
                self.entries.keep(entry);
            }
        }
    }

    fn why_stale(&self, tracked: &Tracked) -> Option<String> {
        let entry = tracked.entry;
        if entry.flaky && self.has_run(entry) {
            return None;
        }
        let what = entries::describe(entry);
        if tracked.findings.is_empty() {
            return Some(format!(
                "the baseline expects {what}, which is now {}; --bless takes it out",
                self.fate(entry)
            ));
        }
        let gone = tracked.gone_faults();
        (!gone.is_empty()).then(|| {
            format!(
                "the baseline expects a fault of {what} that is gone: {}",
                gone.join("; ")
            )
        })
    }

    fn has_run(&self, entry: &Entry) -> bool {
        self.observed
            .for_entry(entry)
            .iter()
            .any(|check| check.status == Status::Success || check.is_finding())
    }

    fn fate(&self, entry: &Entry) -> &'static str {
        let checks = self.observed.for_entry(entry);
        let has = |status| checks.iter().any(|check| check.status == status);
        match [Status::Failure, Status::Warning]
            .into_iter()
            .find(|status| has(*status))
        {
            Some(status) if entry.status.is_none_or(|own| own == status) => "subtracted",
            Some(_) => "of another status",
            None if has(Status::Success) => "passing",
            None if has(Status::Skipped) => "skipped",
            None => "absent",
        }
    }

    fn find_lost_passes(&mut self) {
        for id in &self.input.baseline.passing {
            if let Some(note) = self.why_lost(id) {
                self.rows.raise(&id.scenario, Verdict::Fail, note);
            }
        }
    }

    /// A pass that has become a failure, or an accepted warning, is judged as that finding.
    fn why_lost(&self, id: &CheckId) -> Option<String> {
        let is_by_scenario = self.input.reporting == Reporting::ByScenario;
        let own = self.observed.for_pass(id);
        let has = |status| own.iter().any(|check| check.status == status);
        let is_new_warning =
            |check: &&Check| check.status == Status::Warning && !self.entries.is_excused(check);
        let now = if has(Status::Failure) {
            return None;
        } else if own.iter().any(is_new_warning) {
            "a warning"
        } else if has(Status::Success) || has(Status::Warning) {
            return None;
        } else if has(Status::Skipped) {
            "skipped"
        } else {
            "absent"
        };
        let what = if is_by_scenario {
            "it".into()
        } else {
            entries::label(&id.check, &id.name)
        };
        Some(format!("{what} used to pass, and is now {now}"))
    }

    fn finish(self) -> Judgement {
        let observed = &self.input.observed;
        let entries = self.entries.proposed();
        let failing: BTreeSet<_> = observed
            .iter()
            .filter(|check| check.is_finding())
            .map(|check| &check.id)
            .collect();
        let flaky: Vec<_> = entries.iter().filter(|entry| entry.flaky).collect();
        let is_steady_pass = |check: &&Check| {
            check.status == Status::Success
                && !failing.contains(&check.id)
                && !flaky.iter().any(|entry| covers(entry, &check.id))
        };
        let passing: BTreeSet<_> = observed
            .iter()
            .filter(is_steady_pass)
            .map(|check| check.id.clone())
            .collect();
        Judgement {
            rows: self.rows.finish(observed, self.input.reporting),
            unexpected: self.unexpected,
            stale: self.stale,
            proposed: Baseline {
                entries,
                passing: passing.into_iter().collect(),
            },
        }
    }
}

fn describe(check: &Check) -> String {
    format!(
        "{} {}",
        entries::status_word(check.status),
        entries::label(&check.id.check, &check.id.name)
    )
}
