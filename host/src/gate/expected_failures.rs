//! The official runner's file of expected failures.
//!
//! Its entries are only names. So a bless records their faults, and what passed, under a key of
//! our own, which the runner ignores.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_saphyr::Spanned;

use super::passing::Passing;
use super::{FILE_LIMIT, Subject, check_size};
use crate::baseline::{Baseline, Entry, Reporting};
use crate::error::{Result, failure, usage};
use crate::files;
use crate::yaml::{self, Plain, blank_is_empty};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StoredFile {
    #[serde(deserialize_with = "blank_is_empty")]
    server: Vec<Spanned<Value>>,
    client: Option<Value>,
    #[serde(rename = "cf-integration", deserialize_with = "blank_is_empty")]
    sections: BTreeMap<String, Section>,
}

#[derive(Serialize)]
struct NewFile<'a> {
    server: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    client: Option<Plain<'a>>,
    #[serde(rename = "cf-integration", skip_serializing_if = "BTreeMap::is_empty")]
    sections: &'a BTreeMap<String, Section>,
}

/// What one command recorded at one revision.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Section {
    /// By entry.
    #[serde(
        deserialize_with = "blank_is_empty",
        skip_serializing_if = "BTreeMap::is_empty"
    )]
    faults: BTreeMap<String, Vec<String>>,
    #[serde(
        deserialize_with = "blank_is_empty",
        skip_serializing_if = "Passing::is_empty"
    )]
    passing: Passing,
}

pub struct ExpectedFailures {
    path: PathBuf,
    text: String,
    /// Each is `scenario` or `scenario:check`.
    names: Vec<String>,
    /// For the runner's client mode. It is kept as it is.
    client: Option<Value>,
    sections: BTreeMap<String, Section>,
}

fn name_of(entry: &Entry) -> String {
    match &entry.check {
        Some(check) => format!("{}:{check}", entry.scenario),
        None => entry.scenario.clone(),
    }
}

impl ExpectedFailures {
    pub fn read(path: &Path, may_be_absent: bool) -> Result<Self> {
        if may_be_absent && !path.exists() {
            return Self::parse(String::new(), path);
        }
        Self::parse(
            files::read_text(path, FILE_LIMIT).map_err(|error| error.into_usage())?,
            path,
        )
    }

    fn parse(text: String, path: &Path) -> Result<Self> {
        let source = path.display().to_string();
        let file = yaml::parse::<Option<StoredFile>>(&text, &source)?.unwrap_or_default();
        let mut names = Vec::new();
        let mut is_whole = BTreeMap::new();
        for Spanned {
            value, referenced, ..
        } in &file.server
        {
            let place = format!("{source}:{}", referenced.line());
            let is_recorded = |name: &str| {
                file.sections
                    .values()
                    .any(|section| section.faults.contains_key(name))
            };
            let Some(name) = value
                .as_str()
                .filter(|name| is_well_formed(name) || is_recorded(name))
            else {
                return Err(usage!("{place}: {value} is not an entry").hint(
                    "write `scenario`, or `scenario:check-id` with no space after the colon",
                ));
            };
            let scenario = name.split(':').next().unwrap_or_default();
            if *is_whole.entry(scenario).or_insert(scenario == name) != (scenario == name) {
                return Err(usage!(
                    "{place}: {value}: `{scenario}` is listed both as a whole and by check"
                )
                .hint("keep one of the two forms"));
            }
            names.push(name.to_owned());
        }
        Ok(Self {
            path: path.into(),
            text,
            names,
            client: file.client,
            sections: file.sections,
        })
    }

    /// The part that this run has a say on, and the names of the entries that match nothing in it.
    pub fn baseline_for(&self, subject: &Subject) -> (Baseline, Vec<&str>) {
        let unrecorded = Section::default();
        let section = self.sections.get(&subject.section).unwrap_or(&unrecorded);
        let observed = Observed::in_subject(subject);
        let is_in_scope = subject.scope();
        let mut baseline = Baseline {
            entries: Vec::new(),
            passing: section.passing.ids(),
        };
        baseline
            .passing
            .retain(|id| is_in_scope(&id.scenario, Some(&id.check)));
        let mut unmatched = Vec::new();
        let mut seen = HashSet::new();
        for name in self.names.iter().filter(|name| seen.insert(*name)) {
            let faults = section.faults.get(name);
            let entry = Entry {
                faults: faults.cloned().unwrap_or_default(),
                ..observed.entry_named(name)
            };
            if is_in_scope(&entry.scenario, entry.check.as_deref())
                && (faults.is_some() || observed.speaks_to(&entry))
            {
                baseline.entries.push(entry);
            } else {
                unmatched.push(name.as_str());
            }
        }
        (baseline, unmatched)
    }

    /// Puts `proposed` in the place of the part that this run has a say on.
    pub fn replace(mut self, subject: &Subject, proposed: Baseline) -> Result<()> {
        let replaced: HashSet<_> = self
            .baseline_for(subject)
            .0
            .entries
            .iter()
            .map(name_of)
            .collect();
        let mut faults = BTreeMap::<_, BTreeSet<_>>::new();
        for entry in proposed.entries {
            faults
                .entry(name_of(&entry))
                .or_default()
                .extend(entry.faults);
        }
        self.names
            .retain(|name| !replaced.contains(name) || faults.contains_key(name));
        let mut listed: HashSet<_> = self.names.iter().cloned().collect();
        self.names.extend(
            faults
                .keys()
                .filter(|name| listed.insert(name.to_string()))
                .cloned(),
        );

        let section = self.sections.entry(subject.section.clone()).or_default();
        section.faults.extend(
            faults
                .into_iter()
                .map(|(name, faults)| (name, Vec::from_iter(faults))),
        );
        let is_in_scope = subject.scope();
        let mut passing = section.passing.ids();
        passing.retain(|id| !is_in_scope(&id.scenario, Some(&id.check)));
        passing.extend(proposed.passing);
        section.passing = Passing::of(&passing);
        for section in self.sections.values_mut() {
            section
                .faults
                .retain(|name, faults| listed.contains(name) && !faults.is_empty());
        }
        self.sections
            .retain(|_, section| !section.faults.is_empty() || !section.passing.is_empty());
        self.write()
    }

    fn write(&self) -> Result<()> {
        let file = NewFile {
            server: &self.names,
            client: self.client.as_ref().map(Plain),
            sections: &self.sections,
        };
        let text = yaml::carry_comments(&self.text, &yaml::render(&file)?, &[]);
        if text == self.text {
            return Ok(());
        }
        check_size(&text)?;
        let read_back = Self::parse(text, &self.path)
            .map_err(|error| failure!("the proposed file cannot be read back: {error}"))?;
        files::write(&self.path, read_back.text)
    }
}

fn is_well_formed(name: &str) -> bool {
    match name.split_once(':') {
        Some((scenario, check)) => {
            !scenario.is_empty() && !check.is_empty() && !check.starts_with(' ')
        }
        None => !name.is_empty(),
    }
}

/// What a run reported, by name.
struct Observed<'a> {
    reporting: Reporting,
    /// For each scenario, the ids of the checks that passed or had a finding.
    checked: BTreeMap<&'a str, BTreeSet<&'a str>>,
}

impl<'a> Observed<'a> {
    fn in_subject(subject: &'a Subject) -> Self {
        let mut checked = BTreeMap::<_, BTreeSet<_>>::new();
        for check in &subject.checks {
            let ids = checked.entry(check.id.scenario.as_str()).or_default();
            if check.status.is_checked() {
                ids.insert(check.id.check.as_str());
            }
        }
        Self {
            reporting: subject.reporting,
            checked,
        }
    }

    /// A scenario's own name may have colons, as that of a request for a URI does.
    fn entry_named(&self, name: &str) -> Entry {
        let colons = || name.match_indices(':').map(|(position, _)| position);
        let known_end = colons()
            .chain([name.len()])
            .rfind(|&end| self.checked.contains_key(&name[..end]));
        let end = known_end.or(colons().next()).unwrap_or(name.len());
        Entry {
            scenario: name[..end].into(),
            check: name.get(end + 1..).map(String::from),
            ..Entry::default()
        }
    }

    /// For an entry written by hand, which may be meant for another revision or command.
    fn speaks_to(&self, entry: &Entry) -> bool {
        let Some(checked) = self.checked.get(entry.scenario.as_str()) else {
            return false;
        };
        match &entry.check {
            Some(check) if self.reporting == Reporting::ByCheck => {
                checked.is_empty() || checked.contains(check.as_str())
            }
            _ => true,
        }
    }
}
