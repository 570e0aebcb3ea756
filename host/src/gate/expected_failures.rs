//! The official runner's file of expected failures.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use serde_saphyr::Spanned;

use super::baseline::blank_is_empty;
use crate::error::{Result, usage};
use crate::files::{self, MIB};
use crate::plugin::wit::comparator::Exemption;
use crate::plugin::wit::types::Check;
use crate::yaml;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    #[serde(deserialize_with = "blank_is_empty")]
    server: Vec<Spanned<Value>>,
    /// For the runner's client mode. It is kept as it is.
    #[serde(rename = "client")]
    _client: Value,
}

pub struct ExpectedFailures {
    pub path: PathBuf,
    pub entries: Vec<Exemption>,
    text: String,
}

fn name(entry: &Exemption) -> String {
    entry
        .check
        .as_ref()
        .map_or(entry.scenario.clone(), |check| format!("{}:{check}", entry.scenario))
}

impl ExpectedFailures {
    pub fn read(path: &Path, may_be_absent: bool) -> Result<Self> {
        let text = if may_be_absent && !path.exists() {
            String::new()
        } else {
            files::read_text(path, MIB).map_err(|error| error.into_usage())?
        };
        let source = path.display().to_string();
        let (mut entries, mut is_whole) = (Vec::new(), BTreeMap::new());
        for Spanned { value, referenced, .. } in
            yaml::parse::<Option<File>>(&text, &source)?.unwrap_or_default().server
        {
            let place = format!("{source}:{}", referenced.line());
            let parts = value.as_str().map(|entry| {
                entry
                    .split_once(':')
                    .map_or((entry, None), |(scenario, check)| (scenario, Some(check)))
            });
            let well_formed = |(scenario, check): &(&str, Option<&str>)| {
                !scenario.is_empty()
                    && check.is_none_or(|check| !check.is_empty() && !check.starts_with(' '))
            };
            let malformed = || {
                usage!("{place}: {value} is not an entry")
                    .hint("write `scenario`, or `scenario:check-id` with no space after the colon")
            };
            let (scenario, check) = parts.filter(well_formed).ok_or_else(malformed)?;
            if is_whole.insert(scenario.to_owned(), check.is_none()) == Some(check.is_some()) {
                return Err(usage!(
                    "{place}: {value}: `{scenario}` is listed both as a whole and by check"
                )
                .hint("keep one of the two forms"));
            }
            entries.push(Exemption { scenario: scenario.into(), check: check.map(String::from) });
        }
        Ok(Self { path: path.into(), entries, text })
    }

    /// A note on the entries that had no say in this run.
    pub fn unmatched(&self, checks: &[Check]) -> Option<String> {
        let matches = |entry: &Exemption| {
            checks.iter().any(|Check { id, .. }| {
                id.scenario == entry.scenario
                    && entry.check.as_ref().is_none_or(|check| *check == id.check)
            })
        };
        let names: Vec<_> = self.entries.iter().filter(|entry| !matches(entry)).map(name).collect();
        (!names.is_empty()).then(|| {
            format!(
                "these entries of {} match nothing that ran: {}",
                self.path.display(),
                names.join(", ")
            )
        })
    }

    pub fn replace(&self, entries: &[Exemption]) -> Result<()> {
        if entries == self.entries && self.path.exists() {
            return Ok(());
        }
        let mut lists =
            yaml::parse::<Option<serde_json::Map<_, _>>>(&self.text, "")?.unwrap_or_default();
        lists.insert("server".into(), entries.iter().map(name).collect());
        // A comment in such a file often heads a group, so it outlives the entry under it.
        files::write(
            &self.path,
            yaml::carry_comments(&self.text, &yaml::render(&lists)?, &[], true),
        )
    }
}
