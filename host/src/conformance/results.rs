//! Results on disk. A run and `conformance gate` both judge what this reads back.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::matrix::{Cell, Direction};
use crate::error::{Error, Result, failure};
use crate::files::{self, Lock, MIB};
use crate::fixture::Era;
use crate::gate::{self, REFUSAL, status_word};
use crate::mcp::Revision;
use crate::plugin::wit::types::{Check, CheckId, Status};
use crate::plugin::{Kind, Plugins};
use crate::relay::Traffic;
use crate::tools::RUNNER;

pub const OFFICIAL: &str = "official";
const MARKER: &str = "complete\n";
const CHECKS_LIMIT: usize = 8 * MIB;
/// As in `-2026-01-02T03-04-05-006Z`.
const STAMP_SHAPE: &str = "-0000-00-00T00-00-00-000Z";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Metadata {
    oracle: String,
    target: String,
    direction: Direction,
    client_version: String,
    server_era: Era,
    suite: String,
    fixture: BTreeMap<String, Option<String>>,
}

/// What the runner's own files cannot tell.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// What `--scenario` or `--suite` chose, unless that was everything.
    pub scenarios: Vec<String>,
    /// The target's answer, if it refused the whole revision.
    pub refused: Option<String>,
    /// Why a scenario does not count, by its name.
    #[serde(default)]
    pub undeclared: BTreeMap<String, String>,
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

/// A results folder, held so that no other command changes it meanwhile.
pub struct Results<'a> {
    root: PathBuf,
    plugins: &'a Plugins,
    _lock: Lock,
}

impl<'a> Results<'a> {
    pub async fn create(results_dir: &Path, plugins: &'a Plugins) -> Result<Self> {
        let root = results_dir.join("conformance");
        let _lock =
            Lock::take(&results_dir.join(".conformance.lock"), &root.display().to_string()).await?;
        Ok(Self { root, plugins, _lock })
    }

    pub async fn open(results_dir: &Path, plugins: &'a Plugins) -> Result<Self> {
        if !results_dir.join("conformance").is_dir() {
            let error = failure!("there are no conformance results in {}", results_dir.display());
            return Err(error.hint("run `conformance run` first, or give --results-dir"));
        }
        Self::create(results_dir, plugins).await
    }

    pub fn folder(&self, cell: &Cell) -> PathBuf {
        self.root.join(cell.path())
    }

    pub fn title(&self, lane: &str) -> String {
        self.plugins
            .find(Kind::Lane, lane)
            .map_or(lane.into(), |plugin| plugin.manifest.title().into())
    }

    /// Replaces a cell's earlier results with an unfinished folder, so that they cannot pass for
    /// those of a run that then breaks down.
    pub fn begin(&self, cell: &Cell) -> Result<()> {
        let folder = self.folder(cell);
        files::remove(&folder.join("complete"))?;
        files::remove(&folder)?;
        files::make_parent(&folder.join(OFFICIAL).join("any"))?;
        let side = if cell.direction == Direction::Client { "client" } else { "server" };
        files::write(&folder.join("expected-failures.yml"), format!("{side}: []\n"))
    }

    /// Marks a cell as complete, if its files pass for that.
    pub fn finish(&self, cell: &Cell, evidence: Evidence) -> Result<Saved> {
        let folder = self.folder(cell);
        let fixture = evidence
            .versions
            .get(crate::stack::FIXTURE)
            .map(|version| version.split_once(' ').unwrap_or((version, "")));
        let (repository, revision) = fixture.unwrap_or_default();
        let fixture = [("repository", repository), ("revision", revision), ("server_id", "")];
        let metadata = Metadata {
            oracle: RUNNER.pin(),
            target: self.title(&cell.lane),
            direction: cell.direction,
            client_version: cell.revision.to_string(),
            server_era: cell.era,
            suite: if cell.direction == Direction::Client { "scoped" } else { "all" }.into(),
            fixture: fixture.map(|(key, value)| (key.into(), Some(value.into()))).into(),
        };
        files::write(&folder.join("metadata.json"), files::json(&metadata))?;
        files::write(&folder.join("evidence.json"), crate::redact::text(files::json(&evidence)))?;
        let saved = read_checks(cell, &folder, Some(evidence))?;
        files::write(&folder.join("complete"), MARKER)?;
        Ok(saved)
    }

    /// Notes how the set-up of each lane in a position went.
    pub fn write_setup_log(&self, position: &str, lines: &str) -> Result<()> {
        files::write(&self.root.join(position).join("setup.log"), crate::redact::text(lines))
    }

    /// Every cell that has a folder, complete or not.
    pub fn cells(&self) -> Result<Vec<Cell>> {
        let stray = |path: &Path| failure!("{} does not belong among the results", path.display());
        let mut cells = Vec::new();
        for (revision, path) in files::entries(&self.root)? {
            let revision = Revision::known()
                .into_iter()
                .find(|known| known.as_str() == revision)
                .ok_or_else(|| stray(&path))?;
            for (era, path) in files::entries(&path)? {
                let era = Era::from_str(&era, false).map_err(|_| stray(&path))?;
                for (direction, folder) in
                    [(Direction::Server, path.clone()), (Direction::Client, path.join("client"))]
                {
                    let lanes = files::entries(&folder)?
                        .into_iter()
                        .filter(|(lane, path)| lane != "client" && path.is_dir());
                    cells.extend(lanes.map(|(lane, _)| Cell {
                        revision: revision.clone(),
                        era,
                        direction,
                        lane,
                    }));
                }
            }
        }
        Ok(cells)
    }

    pub fn read(&self, cell: &Cell) -> Result<Saved> {
        let folder = self.folder(cell);
        let again = |error: Error| error.hint("run `conformance run` for it again");
        if !folder.exists() {
            return Err(again(failure!("the results for {cell} are missing")));
        }
        if let Some(part) = ["complete", "metadata.json", OFFICIAL]
            .into_iter()
            .find(|part| !folder.join(part).exists())
        {
            return Err(again(failure!(
                "the results for {cell} are incomplete: {} has no `{part}`",
                folder.display()
            )));
        }
        let read = || {
            if files::read_text(&folder.join("complete"), MIB)?.trim() != MARKER.trim() {
                return Err(failure!("the file `complete` holds something else"));
            }
            self.check_metadata(cell, &files::read_json(&folder.join("metadata.json"), MIB)?)?;
            let evidence = Some(folder.join("evidence.json")).filter(|path| path.exists());
            evidence.map(|path| files::read_json(&path, MIB)).transpose()
        };
        let evidence = read().map_err(|error| {
            again(error.within(format!("the results for {cell} are malformed")))
        })?;
        read_checks(cell, &folder, evidence)
    }

    fn check_metadata(&self, cell: &Cell, metadata: &Metadata) -> Result<()> {
        let Metadata { oracle, target, direction, client_version, server_era, .. } = metadata;
        if *oracle != RUNNER.pin() {
            return Err(failure!("they come from {oracle}, not {}", RUNNER.pin()));
        }
        let is_known_lane = self.plugins.find(Kind::Lane, &cell.lane).is_ok();
        let same_lane = !is_known_lane
            || *target == self.title(&cell.lane)
            || self.title(target) == self.title(&cell.lane);
        if !same_lane
            || (*direction, client_version.as_str(), *server_era)
                != (cell.direction, cell.revision.as_str(), cell.era)
        {
            return Err(failure!(
                "metadata.json is that of {client_version}/{server_era} {target}"
            ));
        }
        Ok(())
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

fn read_checks(cell: &Cell, folder: &Path, evidence: Option<Evidence>) -> Result<Saved> {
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
        for check in raw {
            let status = status(&check.status).ok_or_else(|| {
                fault(
                    "unusable",
                    format!("{scenario}:{} has the unknown status `{}`", check.id, check.status),
                )
            })?;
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
                format!("{:.4000}", check.error_message.or(check.description).unwrap_or_default());
            saved.checks.push(Check { id, status, detail });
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

fn status(word: &str) -> Option<Status> {
    let all = [Status::Success, Status::Failure, Status::Warning, Status::Skipped, Status::Info];
    all.into_iter().find(|&status| status_word(status) == word)
}
