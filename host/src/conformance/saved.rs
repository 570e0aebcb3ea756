//! One suite's checks, read from the runner's files and held to what else is known of the run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wire::layer::Traffic;
use wire::{FaultKind, redact};

use super::catalog::{self, Catalog};
use super::matrix::{Cell, Direction};
use crate::check::{ABOUT_HTTP, Check, CheckId, Status};
use crate::error::{Error, Result, failure};
use crate::files::{self, MIB};
use crate::gate::RUNNER_PART;
use crate::stack::FIXTURE;

/// The scenario of the one check that stands for a refused revision.
pub const REFUSAL: &str = "protocol-revision";
pub const OFFICIAL: &str = "official";
pub const CHECKS: &str = "checks.json";
pub const CHECKS_LIMIT: usize = 8 * MIB;
const DETAIL_LIMIT: usize = 4000;
/// As in `-2026-01-02T03-04-05-006Z`.
const STAMP_SHAPE: &str = "-0000-00-00T00-00-00-000Z";

/// What the runner's own files cannot tell.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// What `--scenario` or `--suite` chose, unless that was everything.
    pub scenarios: Vec<String>,
    /// All the scenarios that the runner has for the cell. Without it, the built-in ones.
    #[serde(default)]
    pub listed: Option<BTreeSet<String>>,
    /// The target's answer, if it refused the whole revision.
    pub refused: Option<String>,
    /// Why a scenario does not count, by its name, or a check, by `scenario:check`.
    #[serde(default)]
    pub undeclared: BTreeMap<String, String>,
    /// Those of [`catalog::PASSED_BY_AN_UNKNOWN_TOOL`] that the target answers as it does an
    /// unknown tool.
    #[serde(default)]
    pub absent_tools: BTreeSet<String>,
    /// How the server died and the end of its log, by the scenario that was running.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub deaths: BTreeMap<String, String>,
    /// The statuses and headers were those of our bridge.
    #[serde(default)]
    pub is_stdio: bool,
    pub traffic: Traffic,
    /// Of the parts under test.
    pub versions: BTreeMap<String, String>,
    pub tested: BTreeMap<String, String>,
    /// A command that runs this suite again.
    #[serde(default)]
    pub command: Option<String>,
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
    pub folder: PathBuf,
    /// The runner's package and version.
    pub runner: String,
    /// All the scenarios that it has for the cell.
    pub listed: BTreeSet<String>,
    pub checks: Vec<Check>,
    pub links: BTreeMap<CheckId, BTreeSet<SpecLink>>,
    /// Other tools write none.
    pub evidence: Option<Evidence>,
}

impl Evidence {
    /// For a scenario that does not apply to the target, whatever the runner would make of it.
    pub fn skip_of(&self, scenario: &str) -> Option<Check> {
        if let Some(reason) = self.undeclared.get(scenario) {
            let id = CheckId::new(scenario, "capability-declared");
            return Some(Check::new(id, Status::Skipped, reason));
        }
        if self.is_stdio && catalog::is_about_http(scenario) {
            return Some(Check::deselected(
                CheckId::new(scenario, "http"),
                ABOUT_HTTP,
            ));
        }
        None
    }
}

impl Saved {
    pub fn is_refused(&self) -> bool {
        self.evidence
            .as_ref()
            .is_some_and(|evidence| evidence.refused.is_some())
    }

    pub fn versions(&self) -> BTreeMap<String, String> {
        let evidence = self.evidence.as_ref();
        let mut versions = evidence.map(|own| own.versions.clone()).unwrap_or_default();
        versions.insert(RUNNER_PART.into(), self.runner.clone());
        versions
    }

    pub fn is_reference_for(&self, routed: &Self) -> bool {
        self.runner == routed.runner
            && self.versions().get(FIXTURE) == routed.versions().get(FIXTURE)
            && routed
                .checks
                .iter()
                .all(|check| self.covers(&check.id.scenario))
    }

    /// The scenarios that the runner was to run.
    pub fn selected(&self) -> BTreeSet<String> {
        let selected = self.listed.iter().filter(|name| self.covers(name));
        selected.cloned().collect()
    }

    /// Whether these results have a say on a scenario, be it only that it is absent.
    pub fn covers(&self, scenario: &str) -> bool {
        let named = self
            .evidence
            .as_ref()
            .map_or(&[][..], |evidence| &evidence.scenarios);
        named.is_empty() || scenario == REFUSAL || named.iter().any(|name| name == scenario)
    }
}

/// The scenario that one of the runner's folders is for, and the stamp of its start.
pub fn scenario_of(folder_name: &str, direction: Direction) -> Option<(&str, &str)> {
    let (name, stamp) =
        folder_name.split_at_checked(folder_name.len().checked_sub(STAMP_SHAPE.len())?)?;
    if stamp.replace(|letter: char| letter.is_ascii_digit(), "0") != STAMP_SHAPE {
        return None;
    }
    let prefix = if direction == Direction::Server {
        "server-"
    } else {
        ""
    };
    Some((name.strip_prefix(prefix)?, stamp))
}

/// A time as the runner stamps its folders. Stamps sort as their times do.
pub fn stamp_of(time: SystemTime) -> String {
    format!("-{}", humantime::format_rfc3339_millis(time)).replace([':', '.'], "-")
}

pub fn time_of(stamp: &str) -> Option<SystemTime> {
    let (date, time) = stamp.strip_prefix('-')?.split_once('T')?;
    let time = time.replacen('-', ":", 2).replace('-', ".");
    humantime::parse_rfc3339(&format!("{date}T{time}")).ok()
}

pub fn read_checks(
    cell: &Cell,
    folder: &Path,
    runner: &str,
    evidence: Option<Evidence>,
) -> Result<Saved> {
    let known = evidence.clone().unwrap_or_default();
    let listed = known.listed.clone().unwrap_or_else(|| {
        let catalog = Catalog::built_in();
        catalog
            .scenarios(cell)
            .into_iter()
            .map(String::from)
            .collect()
    });
    let saved = Saved {
        cell: cell.clone(),
        folder: folder.into(),
        runner: runner.into(),
        listed,
        checks: Vec::new(),
        links: BTreeMap::new(),
        evidence,
    };
    let mut reader = Reader {
        saved,
        evidence: &known,
        folder,
    };
    match &known.refused {
        Some(answer) => reader.saved.checks.push(refusal(answer)),
        None => reader.read_scenarios()?,
    }
    Ok(reader.saved)
}

fn refusal(answer: &str) -> Check {
    let id = CheckId {
        name: "RevisionRefused".into(),
        ..CheckId::new(REFUSAL, "revision-refused")
    };
    Check::new(id, Status::Failure, answer).with_fault("the revision is refused")
}

struct Reader<'a> {
    saved: Saved,
    evidence: &'a Evidence,
    folder: &'a Path,
}

impl Reader<'_> {
    fn error(&self, kind: &str, what: &str) -> Error {
        failure!("the results for {} are {kind}: {what}", self.saved.cell)
            .hint(format!("see {}", self.folder.display()))
    }

    fn read_scenarios(&mut self) -> Result<()> {
        let mut awaited = self.saved.selected();
        for (name, path) in files::entries(&self.folder.join(OFFICIAL))? {
            let Some((scenario, _)) = scenario_of(&name, self.saved.cell.direction) else {
                return Err(self.error("malformed", &format!("`{name}` is no scenario's folder")));
            };
            if !awaited.remove(scenario) {
                return Err(self.error(
                    "malformed",
                    &format!("{scenario} is recorded twice, or is not in this suite"),
                ));
            }
            self.read_scenario(scenario, &path.join(CHECKS))?;
        }
        let mut missing = Vec::new();
        for scenario in awaited {
            match self.evidence.skip_of(&scenario) {
                Some(skip) => self.saved.checks.push(skip),
                None => missing.push(scenario),
            }
        }
        if !missing.is_empty() {
            return Err(self.error("incomplete", &format!("they lack {}", missing.join(", "))));
        }
        if !self
            .saved
            .checks
            .iter()
            .any(|check| check.status.is_checked())
        {
            return Err(self.error("empty", "every check was skipped"));
        }
        Ok(())
    }

    fn read_scenario(&mut self, scenario: &str, file: &Path) -> Result<()> {
        if let Some(death) = self.evidence.deaths.get(scenario) {
            let check = Check::new(
                CheckId::new(scenario, "server-stays-up"),
                Status::Failure,
                death,
            );
            self.saved
                .checks
                .push(check.with_fault(FaultKind::Died.label()));
        }
        if let Some(skip) = self.evidence.skip_of(scenario) {
            self.saved.checks.push(skip);
            return Ok(());
        }
        let mut raw_checks: Vec<RawCheck> = Vec::new();
        if file.exists() {
            raw_checks = files::read_json(file, CHECKS_LIMIT)
                .map_err(|error| self.error("malformed", &error.message))?;
        }
        if raw_checks.is_empty() {
            return Err(self.error("incomplete", &format!("{scenario} has no checks")));
        }
        let vacuous = vacuous_pass(scenario, &raw_checks, self.evidence);
        for raw in raw_checks {
            let mut check = self.check(scenario, &raw)?;
            if let Some(reason) = self.evidence.undeclared.get(&check.id.to_string()) {
                check = Check::new(check.id, Status::Skipped, reason);
            } else if self.evidence.is_stdio && catalog::is_about_http(&check.id.check) {
                check = Check::deselected(check.id, ABOUT_HTTP);
            } else if check.status == Status::Success
                && let Some(vacuous) = &vacuous
            {
                check = vacuous.correct(check, &raw);
            }
            let links = self.saved.links.entry(check.id.clone()).or_default();
            links.extend(raw.spec_references.into_iter().flatten());
            self.saved.checks.push(check);
        }
        Ok(())
    }

    fn check(&self, scenario: &str, raw: &RawCheck) -> Result<Check> {
        let id = CheckId {
            name: raw.name.clone().unwrap_or_default(),
            ..CheckId::new(scenario, &raw.id)
        };
        let Some(status) = Status::from_word(&raw.status) else {
            return Err(self.error(
                "unusable",
                &format!("{id} has the unknown status `{}`", raw.status),
            ));
        };
        let detail = raw
            .error_message
            .as_deref()
            .or(raw.description.as_deref())
            .unwrap_or_default();
        let rule = raw
            .spec_references
            .iter()
            .flatten()
            .find_map(SpecLink::web_url)
            .map(String::from);
        Ok(Check {
            rule,
            ..Check::new(id, status, redact::excerpt(detail, DETAIL_LIMIT))
        })
    }
}

impl SpecLink {
    /// A link is followed by whoever reads the report, so it must lead to a web page.
    pub fn web_url(&self) -> Option<&str> {
        self.url
            .as_deref()
            .filter(|url| url.starts_with("https://"))
    }
}

impl RawCheck {
    fn has_tool_error(&self) -> bool {
        self.details["result"]["isError"] == true
    }
}

/// Why a scenario's passes do not show what they claim.
enum VacuousPass {
    /// It took the answer for a missing tool for the tool's own.
    AbsentTool(&'static str),
    /// The call failed before it came to what the scenario is about.
    NotReached(&'static str),
    /// It took the text of a tool error for the tool's result.
    ErrorForResult(&'static str),
}

fn vacuous_pass(scenario: &str, checks: &[RawCheck], evidence: &Evidence) -> Option<VacuousPass> {
    let (_, tool) = catalog::PASSED_BY_AN_UNKNOWN_TOOL
        .into_iter()
        .find(|(name, _)| *name == scenario)?;
    if checks
        .iter()
        .any(|check| Status::from_word(&check.status).is_some_and(Status::is_finding))
    {
        return None;
    }
    if evidence.absent_tools.contains(tool) {
        return Some(VacuousPass::AbsentTool(tool));
    }
    match scenario {
        _ if !checks.iter().any(RawCheck::has_tool_error) => None,
        "tools-call-error" => None,
        "tools-call-simple-text" => Some(VacuousPass::ErrorForResult(tool)),
        _ => Some(VacuousPass::NotReached(tool)),
    }
}

impl VacuousPass {
    fn correct(&self, pass: Check, raw: &RawCheck) -> Check {
        let (status, detail) = match self {
            Self::AbsentTool(tool) => (
                Status::Skipped,
                format!("`{tool}` gets the answer of a tool that does not exist"),
            ),
            Self::NotReached(tool) => (Status::Skipped, format!("`{tool}` gave a tool error")),
            Self::ErrorForResult(tool) if raw.has_tool_error() => {
                let said =
                    redact::excerpt(raw.details["result"]["content"].to_string(), DETAIL_LIMIT);
                (
                    Status::Failure,
                    format!("`{tool}` gave a tool error: {said}"),
                )
            }
            Self::ErrorForResult(_) => return pass,
        };
        Check {
            status,
            detail,
            ..pass
        }
    }
}
