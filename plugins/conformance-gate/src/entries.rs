//! Which entry a finding belongs to, and what the entries should be after a bless.

use std::collections::{BTreeMap, BTreeSet};

use cf_integration_sdk::comparator::{Entry, Reporting};
use cf_integration_sdk::{Check, CheckId, Status};

/// An entry, with the findings that were seen in its place.
pub struct Tracked<'a> {
    pub entry: &'a Entry,
    pub findings: Vec<&'a Check>,
}

pub struct Entries<'a> {
    accepted: Vec<Tracked<'a>>,
    /// Positions in `accepted`, by scenario and check.
    index: BTreeMap<(&'a str, Option<&'a str>), Vec<usize>>,
    /// Entries that stay even though nothing was seen in their place.
    kept: Vec<&'a Entry>,
    /// Findings in whose place there is no entry.
    new: BTreeMap<(&'a CheckId, Status), Vec<&'a Check>>,
    reporting: Reporting,
}

impl<'a> Entries<'a> {
    pub fn new(entries: &'a [Entry], reporting: Reporting) -> Self {
        let mut index = BTreeMap::<_, Vec<_>>::new();
        for (position, entry) in entries.iter().enumerate() {
            index
                .entry((entry.scenario.as_str(), entry.check.as_deref()))
                .or_default()
                .push(position);
        }
        let accepted = entries
            .iter()
            .map(|entry| Tracked {
                entry,
                findings: Vec::new(),
            })
            .collect();
        Self {
            accepted,
            index,
            kept: Vec::new(),
            new: BTreeMap::new(),
            reporting,
        }
    }

    pub fn accepted(&self) -> &[Tracked<'a>] {
        &self.accepted
    }

    /// Files a finding under the entry in its place, and gives that entry.
    pub fn account_for(&mut self, finding: &'a Check) -> Option<&'a Entry> {
        let Some(position) = self.position_of(finding) else {
            self.new
                .entry((&finding.id, finding.status))
                .or_default()
                .push(finding);
            return None;
        };
        self.accepted[position].findings.push(finding);
        Some(self.accepted[position].entry)
    }

    pub fn is_excused(&self, finding: &Check) -> bool {
        self.position_of(finding)
            .is_some_and(|position| excuses(self.accepted[position].entry, finding))
    }

    pub fn keep(&mut self, entry: &'a Entry) {
        self.kept.push(entry);
    }

    /// The entries that these findings would meet.
    pub fn proposed(&self) -> Vec<Entry> {
        let mut proposed = Vec::new();
        for tracked in &self.accepted {
            if !tracked.findings.is_empty() || self.kept.contains(&tracked.entry) {
                proposed.push(tracked.updated());
            }
        }
        for ((id, _), findings) in &self.new {
            let mut entry = entry_for(findings[0]);
            entry.faults = sorted(findings.iter().map(|finding| fault_of(finding)));
            // What someone wrote about a check outlives a change of its status.
            entry.reason = self
                .covering(id)
                .into_iter()
                .find_map(|position| self.accepted[position].entry.reason.clone());
            proposed.push(entry);
        }
        proposed
    }

    fn covering(&self, id: &CheckId) -> Vec<usize> {
        let keys = [Some(id.check.as_str()), None].map(|check| (id.scenario.as_str(), check));
        let positions = keys
            .iter()
            .filter_map(|key| self.index.get(key))
            .flatten()
            .copied();
        positions
            .filter(|&position| covers(self.accepted[position].entry, id))
            .collect()
    }

    fn position_of(&self, finding: &Check) -> Option<usize> {
        self.covering(&finding.id).into_iter().find(|&position| {
            let entry = self.accepted[position].entry;
            // By scenario, an entry that accepts any failure also accepts a milder finding.
            let accepts_any = self.reporting == Reporting::ByScenario
                && entry.faults.is_empty()
                && entry.status == Some(Status::Failure);
            accepts_any || entry.status.is_none_or(|status| status == finding.status)
        })
    }
}

impl Tracked<'_> {
    pub fn excuses_all(&self) -> bool {
        self.findings
            .iter()
            .all(|finding| excuses(self.entry, finding))
    }

    /// The recorded faults that no finding has.
    pub fn gone_faults(&self) -> Vec<&str> {
        self.entry
            .faults
            .iter()
            .map(String::as_str)
            .filter(|pattern| !self.has_seen(pattern))
            .collect()
    }

    fn has_seen(&self, pattern: &str) -> bool {
        self.findings
            .iter()
            .any(|finding| matches(pattern, fault_of(finding)))
    }

    fn updated(&self) -> Entry {
        let entry = self.entry;
        // One run does not show all the faults of a flaky check.
        if entry.flaky && self.excuses_all() {
            return entry.clone();
        }
        let recorded = entry
            .faults
            .iter()
            .filter(|pattern| entry.flaky || self.has_seen(pattern));
        let unrecorded = self
            .findings
            .iter()
            .filter(|finding| entry.faults.is_empty() || !excuses(entry, finding));
        let faults = recorded
            .map(String::as_str)
            .chain(unrecorded.map(|finding| fault_of(finding)));
        let status = entry
            .status
            .and(self.findings.first().map(|finding| finding.status));
        Entry {
            faults: sorted(faults),
            status,
            ..entry.clone()
        }
    }
}

fn sorted<'a>(faults: impl Iterator<Item = &'a str>) -> Vec<String> {
    BTreeSet::from_iter(faults)
        .into_iter()
        .map(String::from)
        .collect()
}

pub fn fault_of(finding: &Check) -> &str {
    finding.fault.as_ref().unwrap_or(&finding.detail)
}

pub fn entry_for(finding: &Check) -> Entry {
    Entry {
        scenario: finding.id.scenario.clone(),
        check: Some(finding.id.check.clone()),
        name: Some(finding.id.name.clone()),
        status: Some(finding.status),
        faults: vec![fault_of(finding).into()],
        reason: None,
        flaky: false,
    }
}

pub fn covers(entry: &Entry, id: &CheckId) -> bool {
    entry.scenario == id.scenario
        && entry.check.as_ref().is_none_or(|check| *check == id.check)
        && entry.name.as_ref().is_none_or(|name| *name == id.name)
}

/// For a finding in the entry's place.
pub fn excuses(entry: &Entry, finding: &Check) -> bool {
    entry.faults.is_empty()
        || entry
            .faults
            .iter()
            .any(|pattern| matches(pattern, fault_of(finding)))
}

/// In the pattern, `*` stands for any text.
fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, end) = pattern.rsplit_once('*').unwrap_or(("", pattern));
    let between = text
        .strip_prefix(start)
        .and_then(|rest| rest.strip_suffix(end));
    let found = |rest| {
        middle
            .split('*')
            .try_fold(rest, |rest: &str, part| Some(rest.split_once(part)?.1))
    };
    between.and_then(found).is_some()
}

pub fn status_word(status: Status) -> &'static str {
    if status == Status::Warning {
        "WARNING"
    } else {
        "FAILURE"
    }
}

pub fn label(check: &str, name: &str) -> String {
    if name.is_empty() {
        check.into()
    } else {
        format!("{check} ({name})")
    }
}

pub fn describe(entry: &Entry) -> String {
    let kind = entry.status.map_or("a finding in", status_word);
    match &entry.check {
        Some(check) => {
            format!(
                "{kind} {}",
                label(check, entry.name.as_deref().unwrap_or_default())
            )
        }
        None => format!("{kind} this scenario"),
    }
}
