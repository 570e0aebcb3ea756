//! The baseline file format.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_saphyr::Spanned;

use super::check_size;
use super::passing::Passing;
use crate::baseline::{Baseline, Entry};
use crate::check::Status;
use crate::error::{Result, failure, usage};
use crate::yaml::{self, blank_is_empty};

#[derive(Debug, Default)]
pub struct BaselineFile {
    pub baseline: Baseline,
    /// Of the parts that it was blessed with.
    pub versions: BTreeMap<String, String>,
    /// As it was read, for its comments.
    text: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "E: Deserialize<'de>"))]
struct StoredFile<E> {
    #[serde(deserialize_with = "blank_is_empty")]
    findings: Vec<E>,
    #[serde(
        default,
        deserialize_with = "blank_is_empty",
        skip_serializing_if = "Passing::is_empty"
    )]
    passing: Passing,
    #[serde(
        default,
        deserialize_with = "blank_is_empty",
        skip_serializing_if = "BTreeMap::is_empty"
    )]
    versions: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredEntry {
    scenario: String,
    check: String,
    #[serde(deserialize_with = "blank_is_empty")]
    name: String,
    status: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fault: Option<Faults>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    flaky: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "text, or a list of texts")]
enum Faults {
    One(String),
    Several(Vec<String>),
}

impl From<&Entry> for StoredEntry {
    fn from(entry: &Entry) -> Self {
        let entry = entry.clone();
        let fault = match &entry.faults[..] {
            [] => None,
            [only] => Some(Faults::One(only.clone())),
            _ => Some(Faults::Several(entry.faults)),
        };
        Self {
            scenario: entry.scenario,
            check: entry.check.unwrap_or_default(),
            name: entry.name.unwrap_or_default(),
            status: entry.status.unwrap_or(Status::Failure).word().into(),
            fault,
            reason: entry.reason,
            flaky: entry.flaky,
        }
    }
}

impl StoredEntry {
    fn into_entry(self, status: Status) -> Entry {
        let faults = match self.fault {
            None => Vec::new(),
            Some(Faults::One(only)) => vec![only],
            Some(Faults::Several(faults)) => faults,
        };
        Entry {
            scenario: self.scenario,
            check: Some(self.check),
            name: Some(self.name),
            status: Some(status),
            faults,
            reason: self.reason,
            flaky: self.flaky,
        }
    }
}

impl BaselineFile {
    pub fn parse(text: &str, source: &str) -> Result<Self> {
        let file: StoredFile<Spanned<StoredEntry>> = yaml::parse(text, source)?;
        let mut entries = Vec::new();
        let mut seen = BTreeSet::new();
        for Spanned {
            value: stored,
            referenced,
            ..
        } in file.findings
        {
            let place = format!(
                "{source}:{}: the entry for {}:{}",
                referenced.line(),
                stored.scenario,
                stored.check
            );
            let Some(status) =
                Status::from_word(&stored.status).filter(|status| status.is_finding())
            else {
                return Err(usage!(
                    "{place} has the status `{}`, not FAILURE or WARNING",
                    stored.status
                ));
            };
            if !seen.insert((
                stored.scenario.clone(),
                stored.check.clone(),
                stored.name.clone(),
                status,
            )) {
                return Err(usage!("{place} is a duplicate"));
            }
            entries.push(stored.into_entry(status));
        }
        entries.sort();
        let baseline = Baseline {
            entries,
            passing: file.passing.ids(),
        };
        Ok(Self {
            baseline,
            versions: file.versions,
            text: text.into(),
        })
    }

    /// The file's new text, with the comments of the old.
    pub fn render(&self) -> Result<String> {
        let file = StoredFile {
            findings: self
                .baseline
                .entries
                .iter()
                .map(StoredEntry::from)
                .collect(),
            passing: Passing::of(&self.baseline.passing),
            versions: self.versions.clone(),
        };
        let text = yaml::carry_comments(
            &self.text,
            &yaml::render(&file)?,
            &["scenario", "check", "name"],
        );
        check_size(&text)?;
        // A comparator can propose anything, and a file that cannot be read must not be written.
        match Self::parse(&text, "the proposed baseline") {
            Ok(read) if read.baseline == self.baseline => Ok(text),
            Ok(_) => Err(failure!(
                "the proposed baseline does not read back as it was written"
            )),
            Err(error) => Err(failure!("{error}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::check::CheckId;

    fn parse(text: &str, source: &str) -> Result<Baseline> {
        BaselineFile::parse(text, source).map(|file| file.baseline)
    }

    const CLEAN: &str = "findings:\n- scenario: a\n  check: b\n  name: ''\n  status: FAILURE\n";

    #[test]
    fn files_as_people_save_them_read_like_clean_ones() {
        let clean = parse(CLEAN, "f").unwrap();
        assert_eq!(clean.entries.len(), 1);
        for variant in [
            CLEAN.replace('\n', "\r\n"),
            CLEAN.replace('\n', "  \n\n"),
            CLEAN.replace("FAILURE", "\"failure\""),
            CLEAN.replace("''", ""),
            format!("---\n# why\n{}", CLEAN.trim_end()),
            r#"{"findings": [{"status": "FAILURE", "scenario": "a", "check": "b", "name": ""}]}"#
                .into(),
        ] {
            assert_eq!(parse(&variant, "f").unwrap(), clean, "{variant:?}");
        }
        assert_eq!(parse("findings:\n", "f").unwrap(), Baseline::default());
    }

    #[test]
    fn the_order_of_entries_makes_no_difference() {
        let entry = CLEAN.strip_prefix("findings:\n").unwrap();
        let other = entry.replace(": a", ": z");
        let sorted = parse(&format!("{CLEAN}{other}"), "f").unwrap();
        assert_eq!(
            parse(&format!("findings:\n{other}{entry}"), "f").unwrap(),
            sorted
        );
    }

    #[test]
    fn malformed_files_are_refused_with_the_cause() {
        let entry = CLEAN.strip_prefix("findings:\n").unwrap();
        for (text, cause) in [
            (
                format!("{CLEAN}{entry}"),
                "f:6: the entry for a:b is a duplicate",
            ),
            (
                CLEAN.replace("FAILURE", "SUCCESS"),
                "not FAILURE or WARNING",
            ),
            (CLEAN.replace("  name: ''\n", ""), "missing field `name`"),
            (CLEAN.replace("check:", "chek:"), "unknown field `chek`"),
            (format!("{CLEAN}findings: []\n"), "duplicate"),
            ("server: []\n".into(), "unknown field `server`"),
            ("{}".into(), "missing field `findings`"),
            (String::new(), "f: "),
        ] {
            let error = parse(&text, "f").unwrap_err();
            assert!(error.message.contains(cause), "{text:?} gave {error}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_baseline_survives_writing_and_reading(
            ids in prop::collection::btree_set(prop::array::uniform3("[ab :#'\"\n\\[\\],é-]{0,6}|null|no|1\\.0|~"), 0..6),
            reason in prop::option::of("[a #:\n]{0,200}"),
            faults in prop::collection::vec("[a #:*<\"{]{0,9}|404|true|null", 0..3),
        ) {
            let ids: Vec<_> = ids.into_iter().map(|[scenario, check, name]| CheckId { scenario, check, name }).collect();
            let entry = |id: &CheckId| Entry {
                scenario: id.scenario.clone(),
                check: Some(id.check.clone()),
                name: Some(id.name.clone()),
                status: Some(Status::Warning),
                faults: faults.clone(),
                reason: reason.clone(),
                flaky: id.name.is_empty(),
            };
            let mut file = BaselineFile::parse("# head\nfindings: []\n", "f").unwrap();
            file.baseline = Baseline { entries: ids.iter().map(entry).collect(), passing: ids.into_iter().collect() };
            let text = file.render().unwrap();
            prop_assert!(text.starts_with("# head\n"));
            prop_assert_eq!(BaselineFile::parse(&text, "f").unwrap().render().unwrap(), text);
        }
    }
}
