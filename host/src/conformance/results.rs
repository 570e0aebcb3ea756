//! Results on disk. A run and `conformance gate` both judge what this reads back.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::catalog::KNOWN_RUNNERS;
use super::matrix::{Cell, Direction};
use super::saved::{Evidence, OFFICIAL, Saved, read_checks};
use crate::error::{Context, Error, Result, failure};
use crate::files::{self, MIB};
use crate::fixture::Era;
use crate::lock::Lock;
use crate::plugin::{Kind, Plugins};
use crate::tools::RUNNER;
use wire::Revision;

const MARKER: &str = "complete\n";
/// Ends the name of the folder in which a cell runs, beside its earlier results.
const UNFINISHED: &str = "unfinished";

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

/// A results folder, held so that no other command changes it meanwhile.
pub struct Results<'a> {
    root: PathBuf,
    plugins: &'a Plugins,
    _lock: Lock,
}

impl<'a> Results<'a> {
    pub async fn create(results_dir: &Path, plugins: &'a Plugins) -> Result<Self> {
        let root = results_dir.join("conformance");
        let _lock = Lock::take(
            &results_dir.join(".conformance.lock"),
            &root.display().to_string(),
        )
        .await?;
        Ok(Self {
            root,
            plugins,
            _lock,
        })
    }

    pub async fn open(results_dir: &Path, plugins: &'a Plugins) -> Result<Self> {
        if !results_dir.join("conformance").is_dir() {
            let error = failure!(
                "there are no conformance results in {}",
                results_dir.display()
            );
            return Err(error.hint("run `conformance run` first, or give --results-dir"));
        }
        Self::create(results_dir, plugins).await
    }

    pub fn unfinished_folder(&self, cell: &Cell) -> PathBuf {
        self.folder(cell).with_added_extension(UNFINISHED)
    }

    fn folder(&self, cell: &Cell) -> PathBuf {
        self.root.join(cell.path())
    }

    pub fn title(&self, lane: &str) -> String {
        self.plugins
            .find(Kind::Lane, lane)
            .map_or(lane.into(), |plugin| plugin.manifest.title().into())
    }

    /// Earlier results stay until there are new ones. While the unfinished folder is there, they
    /// cannot pass for those of this run.
    pub fn begin(&self, cell: &Cell) -> Result<()> {
        let folder = self.unfinished_folder(cell);
        files::remove(&folder)?;
        files::make_parent(&folder.join(OFFICIAL).join("any"))?;
        let side = if cell.direction == Direction::Client {
            "client"
        } else {
            "server"
        };
        files::write(
            &folder.join("expected-failures.yml"),
            format!("{side}: []\n"),
        )
    }

    /// For a run that fails before it knows its revision, which is likely the newest so far.
    pub fn outdate(&self, lane: &str) -> Result<()> {
        if !self.root.exists() {
            return Ok(());
        }
        let mut cells = self.cells()?;
        cells.retain(|cell| cell.lane == lane);
        let newest = cells.iter().map(|cell| &cell.revision).max();
        cells
            .iter()
            .filter(|cell| Some(&cell.revision) == newest)
            .try_for_each(|cell| self.begin(cell))
    }

    /// For a cell that turns out not to apply.
    pub fn discard(&self, cell: &Cell) -> Result<()> {
        files::remove(&self.folder(cell))?;
        files::remove(&self.unfinished_folder(cell))
    }

    /// Puts a cell's files in the place of its earlier ones, if they pass for complete.
    pub fn finish(&self, cell: &Cell, runner: &str, evidence: Evidence) -> Result<Saved> {
        let folder = self.unfinished_folder(cell);
        let fixture = evidence
            .versions
            .get(crate::stack::FIXTURE)
            .map(|version| version.split_once(' ').unwrap_or((version, "")));
        let (repository, revision) = fixture.unwrap_or_default();
        let fixture = [
            ("repository", repository),
            ("revision", revision),
            ("server_id", ""),
        ];
        let metadata = Metadata {
            oracle: runner.into(),
            target: self.title(&cell.lane),
            direction: cell.direction,
            client_version: cell.revision.to_string(),
            server_era: cell.era,
            suite: if cell.direction == Direction::Client {
                "scoped"
            } else {
                "all"
            }
            .into(),
            fixture: fixture
                .map(|(key, value)| (key.into(), Some(value.into())))
                .into(),
        };
        files::write(&folder.join("metadata.json"), files::json(&metadata))?;
        files::write(
            &folder.join("evidence.json"),
            crate::redact::text(files::json(&evidence)),
        )?;
        let saved = read_checks(cell, &folder, runner, Some(evidence))?;
        files::write(&folder.join("complete"), MARKER)?;
        files::remove(&self.folder(cell))?;
        std::fs::rename(&folder, self.folder(cell)).at(&folder)?;
        Ok(Saved {
            folder: self.folder(cell),
            ..saved
        })
    }

    /// Notes how the set-up of each lane in a position went.
    pub fn write_setup_log(&self, position: &str, lines: &str) -> Result<()> {
        files::write(
            &self.root.join(position).join("setup.log"),
            crate::redact::text(lines),
        )
    }

    /// Every cell that has a folder, complete or not.
    pub fn cells(&self) -> Result<Vec<Cell>> {
        let stray = |path: &Path| failure!("{} does not belong among the results", path.display());
        let mut cells = BTreeSet::new();
        for (revision, path) in files::entries(&self.root)? {
            let revision = Revision::known()
                .into_iter()
                .find(|known| known.as_str() == revision)
                .ok_or_else(|| stray(&path))?;
            for (era, path) in files::entries(&path)? {
                let era = Era::from_str(&era, false).map_err(|_| stray(&path))?;
                let sides = [
                    (Direction::Server, path.clone()),
                    (Direction::Client, path.join("client")),
                ];
                for (direction, folder) in sides {
                    for lane in lanes_in(&folder)? {
                        cells.insert(Cell {
                            revision: revision.clone(),
                            era,
                            direction,
                            lane,
                        });
                    }
                }
            }
        }
        Ok(cells.into_iter().collect())
    }

    pub fn read(&self, cell: &Cell) -> Result<Saved> {
        let folder = self.folder(cell);
        let again = |error: Error| error.hint("run `conformance run` for it again");
        let unfinished = self.unfinished_folder(cell);
        if unfinished.exists() {
            let hint = format!(
                "run `conformance run` for it again, or delete {} to judge any earlier ones",
                unfinished.display()
            );
            return Err(failure!(
                "the results for {cell} are incomplete: its last run did not finish"
            )
            .hint(hint));
        }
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
            let metadata: Metadata = files::read_json(&folder.join("metadata.json"), MIB)?;
            self.check_metadata(cell, &metadata)?;
            let evidence = Some(folder.join("evidence.json")).filter(|path| path.exists());
            let evidence = evidence
                .map(|path| files::read_json(&path, MIB))
                .transpose()?;
            check_runner(&metadata.oracle, evidence.as_ref())?;
            Ok((metadata.oracle, evidence))
        };
        let (runner, evidence) = read().map_err(|error| {
            again(error.within(format!("the results for {cell} are malformed")))
        })?;
        read_checks(cell, &folder, &runner, evidence)
    }

    fn check_metadata(&self, cell: &Cell, metadata: &Metadata) -> Result<()> {
        let Metadata {
            target,
            direction,
            client_version,
            server_era,
            ..
        } = metadata;
        let is_known_lane = self.plugins.find(Kind::Lane, &cell.lane).is_ok();
        let same_lane = !is_known_lane
            || *target == self.title(&cell.lane)
            || self.title(target) == self.title(&cell.lane);
        let same_place = *direction == cell.direction
            && client_version == cell.revision.as_str()
            && *server_era == cell.era;
        if !same_lane || !same_place {
            return Err(failure!(
                "metadata.json is that of {client_version}/{server_era} {target}"
            ));
        }
        Ok(())
    }
}

/// Without a runner's list of scenarios, it cannot be told whether its results are complete.
fn check_runner(oracle: &str, evidence: Option<&Evidence>) -> Result<()> {
    let has_list = evidence.is_some_and(|evidence| evidence.listed.is_some());
    match oracle.rsplit_once('@') {
        Some((name, version))
            if name == RUNNER.name && (has_list || KNOWN_RUNNERS.contains(&version)) =>
        {
            Ok(())
        }
        _ => Err(failure!(
            "they come from {oracle}, whose scenarios are not known"
        )),
    }
}

fn lanes_in(folder: &Path) -> Result<Vec<String>> {
    let mut entries = files::entries(folder)?;
    entries.retain(|(name, path)| name != "client" && path.is_dir());
    let ending = format!(".{UNFINISHED}");
    Ok(entries
        .iter()
        .map(|(name, _)| name.trim_end_matches(&ending).into())
        .collect())
}
