//! The baseline file format.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize};
use serde_saphyr::Spanned;

use super::status_word;
use crate::error::{Result, failure, usage};
use crate::plugin::wit::comparator::Finding;
use crate::plugin::wit::types::{CheckId, Status};
use crate::yaml;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Baseline {
    pub findings: Vec<Finding>,
    pub passing: BTreeSet<CheckId>,
    /// Of the parts that it was blessed with.
    pub versions: BTreeMap<String, String>,
}

/// Names by check, by scenario.
type Passing = BTreeMap<String, BTreeMap<String, serde_saphyr::FlowSeq<Vec<String>>>>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "E: Deserialize<'de>"))]
struct File<E> {
    #[serde(deserialize_with = "blank_is_empty")]
    findings: Vec<E>,
    #[serde(
        default,
        deserialize_with = "blank_is_empty",
        skip_serializing_if = "BTreeMap::is_empty"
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
pub struct Entry {
    scenario: String,
    check: String,
    #[serde(deserialize_with = "blank_is_empty")]
    name: String,
    status: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    flaky: bool,
}

/// Deleting a key's last item leaves it with no value.
pub fn blank_is_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    value: D,
) -> Result<T, D::Error> {
    Option::deserialize(value).map(Option::unwrap_or_default)
}

impl From<&Finding> for Entry {
    fn from(finding: &Finding) -> Self {
        let Finding { id: CheckId { scenario, check, name }, status, reason, flaky } =
            finding.clone();
        Self { scenario, check, name, status: status_word(status).into(), reason, flaky }
    }
}

pub fn order(finding: &Finding) -> (&CheckId, Status) {
    (&finding.id, finding.status)
}

impl Baseline {
    pub fn parse(text: &str, source: &str) -> Result<Self> {
        let file: File<Spanned<Entry>> = yaml::parse(text, source)?;
        let mut findings: Vec<Finding> = Vec::new();
        for Spanned { value: entry, referenced, .. } in file.findings {
            let Entry { scenario, check, name, status, reason, flaky } = entry;
            let place = format!("{source}:{}: the entry for {scenario}:{check}", referenced.line());
            let known = [Status::Failure, Status::Warning]
                .into_iter()
                .find(|known| status_word(*known).eq_ignore_ascii_case(&status));
            let status = known.ok_or_else(|| {
                usage!("{place} has the status `{status}`, not FAILURE or WARNING")
            })?;
            let finding = Finding { id: CheckId { scenario, check, name }, status, reason, flaky };
            match findings.binary_search_by(|earlier| order(earlier).cmp(&order(&finding))) {
                Ok(_) => return Err(usage!("{place} is a duplicate")),
                Err(position) if position < findings.len() => {
                    let CheckId { scenario, check, .. } = &findings[position].id;
                    let hint = format!(
                        "entries ascend by scenario, check, name and status; move it above {scenario}:{check}"
                    );
                    return Err(usage!("{place} is out of order").hint(hint));
                }
                Err(_) => findings.push(finding),
            }
        }
        let mut passing = BTreeSet::new();
        for (scenario, checks) in file.passing {
            for (check, names) in checks {
                passing.extend(names.0.into_iter().map(|name| CheckId {
                    scenario: scenario.clone(),
                    check: check.clone(),
                    name,
                }));
            }
        }
        Ok(Self { findings, passing, versions: file.versions })
    }

    /// The file's text, with the comments of the one that it replaces.
    pub fn render(&self, replaced: &str) -> Result<String> {
        let mut passing = Passing::new();
        for CheckId { scenario, check, name } in self.passing.iter().cloned() {
            let names = passing
                .entry(scenario)
                .or_default()
                .entry(check)
                .or_insert(serde_saphyr::FlowSeq(Vec::new()));
            names.0.push(name);
        }
        let file = File {
            findings: self.findings.iter().map(Entry::from).collect(),
            passing,
            versions: self.versions.clone(),
        };
        let text = yaml::carry_comments(
            replaced,
            &yaml::render(&file)?,
            &["scenario", "check", "name"],
            false,
        );
        // A comparator can propose anything, and a file that cannot be read must not be written.
        match Self::parse(&text, "the proposed baseline") {
            Ok(read) if read == *self => Ok(text),
            Ok(_) => Err(failure!("the proposed baseline does not read back as it was written")),
            Err(error) => Err(failure!("{error}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const CLEAN: &str = "findings:\n- scenario: a\n  check: b\n  name: ''\n  status: FAILURE\n";

    #[test]
    fn files_as_people_save_them_read_like_clean_ones() {
        let clean = Baseline::parse(CLEAN, "f").unwrap();
        assert_eq!(clean.findings.len(), 1);
        for variant in [
            CLEAN.replace('\n', "\r\n"),
            CLEAN.replace('\n', "  \n\n"),
            CLEAN.replace("FAILURE", "\"failure\""),
            CLEAN.replace("''", ""),
            format!("---\n# why\n{}", CLEAN.trim_end()),
            r#"{"findings": [{"status": "FAILURE", "scenario": "a", "check": "b", "name": ""}]}"#
                .into(),
        ] {
            assert_eq!(Baseline::parse(&variant, "f").unwrap(), clean, "{variant:?}");
        }
        assert_eq!(Baseline::parse("findings:\n", "f").unwrap(), Baseline::default());
    }

    #[test]
    fn malformed_files_are_refused_with_the_cause() {
        let entry = CLEAN.strip_prefix("findings:\n").unwrap();
        for (text, cause) in [
            (format!("{CLEAN}{entry}"), "f:6: the entry for a:b is a duplicate"),
            (
                format!("{CLEAN}{}", entry.replace(": a", ": A")),
                "f:6: the entry for A:b is out of order",
            ),
            (CLEAN.replace("FAILURE", "SUCCESS"), "not FAILURE or WARNING"),
            (CLEAN.replace("  name: ''\n", ""), "missing field `name`"),
            (CLEAN.replace("check:", "chek:"), "unknown field `chek`"),
            (format!("{CLEAN}findings: []\n"), "duplicate"),
            ("server: []\n".into(), "unknown field `server`"),
            ("{}".into(), "missing field `findings`"),
            (String::new(), "f: "),
        ] {
            let error = Baseline::parse(&text, "f").unwrap_err();
            assert!(error.message.contains(cause), "{text:?} gave {error}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_baseline_survives_writing_and_reading(
            ids in prop::collection::btree_set(prop::array::uniform3("[ab :#'\"\n\\[\\],é-]{0,6}|null|no|1\\.0|~"), 0..6),
            reason in prop::option::of("[a #:\n]{0,200}"),
        ) {
            let ids: Vec<_> = ids.into_iter().map(|[scenario, check, name]| CheckId { scenario, check, name }).collect();
            let finding = |id: &CheckId| Finding { id: id.clone(), status: Status::Warning, reason: reason.clone(), flaky: id.name.is_empty() };
            let baseline = Baseline { findings: ids.iter().map(finding).collect(), passing: ids.into_iter().collect(), ..Baseline::default() };
            let text = baseline.render("# head\nfindings: []\n").unwrap();
            prop_assert!(text.starts_with("# head\n"));
            prop_assert_eq!(baseline.render(&text).unwrap(), text);
        }
    }
}
