//! One suite's checks, read from the runner's files and held to what else is known of the run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::catalog;
use super::matrix::{Cell, Direction};
use crate::error::{Result, failure};
use crate::files::{self, MIB};
use crate::gate::{self, REFUSAL, status_word};
use crate::plugin::wit::types::{Check, CheckId, Status};
use crate::relay::Traffic;

pub const OFFICIAL: &str = "official";
const CHECKS_LIMIT: usize = 8 * MIB;
/// As in `-2026-01-02T03-04-05-006Z`.
const STAMP_SHAPE: &str = "-0000-00-00T00-00-00-000Z";

/// What the runner's own files cannot tell.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// What `--scenario` or `--suite` chose, unless that was everything.
    pub scenarios: Vec<String>,
    /// The target's answer, if it refused the whole revision.
    pub refused: Option<String>,
    /// Why a scenario does not count, by its name, or a check, by `scenario:check`.
    #[serde(default)]
    pub undeclared: BTreeMap<String, String>,
    /// Those of [`catalog::EASILY_PLEASED`] that the target answers as it does an unknown tool.
    #[serde(default)]
    pub absent_tools: BTreeSet<String>,
    pub traffic: Traffic,
    /// Of the parts under test.
    pub versions: BTreeMap<String, String>,
    pub tested: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawCheck {
    id: String,
    status: String,
    name: Option<String>,
    description: Option<String>,
    error_message: Option<String>,
    spec_references: Option<Vec<SpecLink>>,
    #[serde(default)]
    details: Value,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SpecLink {
    pub id: String,
    pub url: Option<String>,
}

/// One suite that ran to its end.
#[derive(Clone)]
pub struct Saved {
    pub cell: Cell,
    pub checks: Vec<Check>,
    pub links: BTreeMap<CheckId, BTreeSet<SpecLink>>,
    /// Other tools write none.
    pub evidence: Option<Evidence>,
}

impl Saved {
    pub fn is_refused(&self) -> bool {
        self.evidence.as_ref().is_some_and(|evidence| evidence.refused.is_some())
    }

    pub fn is_reference_for(&self, routed: &Self) -> bool {
        let fixture = |saved: &Self| {
            saved
                .evidence
                .as_ref()
                .and_then(|evidence| evidence.versions.get(crate::stack::FIXTURE).cloned())
        };
        fixture(self) == fixture(routed)
            && routed.checks.iter().all(|check| self.covers(&check.id.scenario))
    }

    /// The scenarios that were selected, unless all were.
    pub fn selected(&self) -> Option<BTreeSet<String>> {
        self.evidence
            .as_ref()
            .map(|evidence| BTreeSet::from_iter(evidence.scenarios.clone()))
            .filter(|named| !named.is_empty())
    }

    /// Whether these results have a say on a scenario, be it only that it is absent.
    pub fn covers(&self, scenario: &str) -> bool {
        let named = self.evidence.as_ref().map_or(&[][..], |evidence| &evidence.scenarios);
        named.is_empty() || scenario == REFUSAL || named.iter().any(|name| name == scenario)
    }
}

/// The scenario that one of the runner's folders is for.
pub fn scenario_of(folder_name: &str, direction: Direction) -> Option<&str> {
    let (name, stamp) =
        folder_name.split_at_checked(folder_name.len().checked_sub(STAMP_SHAPE.len())?)?;
    let stamped = stamp.replace(|digit: char| digit.is_ascii_digit(), "0") == STAMP_SHAPE;
    name.strip_prefix(if direction == Direction::Server { "server-" } else { "" })
        .filter(|_| stamped)
}

pub fn read_checks(cell: &Cell, folder: &Path, evidence: Option<Evidence>) -> Result<Saved> {
    let mut saved =
        Saved { cell: cell.clone(), checks: Vec::new(), links: BTreeMap::new(), evidence };
    if let Some(answer) = saved.evidence.as_ref().and_then(|evidence| evidence.refused.clone()) {
        saved.checks.push(gate::refusal(answer));
        return Ok(saved);
    }
    let fault = |kind: &str, what: String| {
        failure!("the results for {cell} are {kind}: {what}")
            .hint(format!("see {}", folder.display()))
    };
    let mut awaited =
        cell.scenarios(saved.evidence.as_ref().map_or(&[], |evidence| &evidence.scenarios));
    for (name, path) in files::entries(&folder.join(OFFICIAL))? {
        let scenario = scenario_of(&name, cell.direction)
            .ok_or_else(|| fault("malformed", format!("`{name}` is no scenario's folder")))?;
        if !awaited.remove(scenario) {
            return Err(fault(
                "malformed",
                format!("{scenario} is recorded twice, or is not in this suite"),
            ));
        }
        if let Some(reason) =
            saved.evidence.as_ref().and_then(|evidence| evidence.undeclared.get(scenario))
        {
            let id = CheckId {
                scenario: scenario.into(),
                check: "capability-declared".into(),
                name: String::new(),
            };
            saved.links.insert(id.clone(), BTreeSet::new());
            saved.checks.push(Check { id, status: Status::Skipped, detail: reason.clone() });
            continue;
        }
        let file = path.join("checks.json");
        let raw: Vec<RawCheck> = match file.exists() {
            true => files::read_json(&file, CHECKS_LIMIT)
                .map_err(|error| fault("malformed", error.message))?,
            false => Vec::new(),
        };
        if raw.is_empty() {
            return Err(fault("incomplete", format!("{scenario} has no checks")));
        }
        let evidence = saved.evidence.as_ref();
        let hollow = evidence.and_then(|evidence| why_hollow(scenario, &raw, evidence));
        for check in raw {
            let status = status(&check.status).ok_or_else(|| {
                fault(
                    "unusable",
                    format!("{scenario}:{} has the unknown status `{}`", check.id, check.status),
                )
            })?;
            let undeclared = evidence
                .and_then(|evidence| evidence.undeclared.get(&format!("{scenario}:{}", check.id)));
            let void = undeclared.or(hollow.as_ref().filter(|_| status == Status::Success));
            let id = CheckId {
                scenario: scenario.into(),
                check: check.id,
                name: check.name.unwrap_or_default(),
            };
            saved
                .links
                .entry(id.clone())
                .or_default()
                .extend(check.spec_references.into_iter().flatten());
            let detail =
                void.cloned().or(check.error_message).or(check.description).unwrap_or_default();
            let status = void.map_or(status, |_| Status::Skipped);
            saved.checks.push(Check { id, status, detail: format!("{detail:.4000}") });
        }
    }
    if !awaited.is_empty() {
        return Err(fault(
            "incomplete",
            format!("they lack {}", Vec::from_iter(awaited).join(", ")),
        ));
    }
    if saved.checks.iter().all(|check| matches!(check.status, Status::Skipped | Status::Info)) {
        return Err(fault("empty", "every check was skipped".into()));
    }
    Ok(saved)
}

/// Why a scenario's passes say nothing: it took the answer for a missing tool for the tool's own.
fn why_hollow(scenario: &str, checks: &[RawCheck], evidence: &Evidence) -> Option<String> {
    let (_, tool) = catalog::EASILY_PLEASED.into_iter().find(|(name, _)| *name == scenario)?;
    let is_tool_error = |check: &RawCheck| check.details["result"]["isError"] == true;
    match () {
        () if checks.iter().any(|check| check.status == "FAILURE" || check.status == "WARNING") => {
            None
        }
        () if evidence.absent_tools.contains(tool) => {
            Some(format!("`{tool}` gets the answer of a tool that does not exist"))
        }
        () if scenario != "tools-call-error" && checks.iter().any(is_tool_error) => {
            Some(format!("`{tool}` gave a tool error"))
        }
        () => None,
    }
}

fn status(word: &str) -> Option<Status> {
    let all = [Status::Success, Status::Failure, Status::Warning, Status::Skipped, Status::Info];
    all.into_iter().find(|&status| status_word(status) == word)
}
