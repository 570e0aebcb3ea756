//! What `check` is to do, from its options and the project file. Nothing is started for it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::ValueEnum;

use super::Args;
use crate::calls::ToolChoice;
use crate::commands::options::read_tokens;
use crate::error::{Result, usage};
use crate::filter::Filter;
use crate::lane;
use crate::part::Part;
use crate::scenario::{self, Loaded};
use crate::servers::{CheckEntry, marked_name};
use crate::workspace::Workspace;

const USUAL_SCENARIO_FOLDERS: [&str; 2] = ["scenarios", "tests/scenarios"];

pub struct Plan<'a> {
    pub parts: Vec<Part>,
    /// The user has named a revision, and so no other is tried.
    pub has_named_revision: bool,
    pub filter: &'a Filter,
    pub scenario_files: Vec<PathBuf>,
    pub choice: ToolChoice,
    pub examples: Option<usize>,
    pub seed: u64,
    pub tokens: BTreeMap<String, String>,
}

impl<'a> Plan<'a> {
    pub fn new(args: &'a Args, target: &str, workspace: &Workspace) -> Result<Self> {
        let entry = entry_for(target, workspace);
        let mut parts = Vec::from(Part::value_variants());
        parts.retain(|part| !args.skip.contains(part));
        if args.only.is_empty() {
            parts.retain(|part| !entry.skip.contains(part));
        } else {
            parts.retain(|part| args.only.contains(part));
        }
        if parts.is_empty() {
            return Err(usage!("every part is left out"));
        }

        let mut scenario_files = Vec::new();
        if parts.contains(&Part::Scenarios) {
            scenario_files = scenario::scenario_files(&scenario_paths(args, &entry, workspace)?)?;
            scenario::from_files(&scenario_files)?;
        }
        let mut identities = Vec::from_iter(entry.identities);
        identities.retain(|(name, _)| !args.identities.identity.iter().any(|(own, _)| own == name));
        identities.extend_from_slice(&args.identities.identity);
        Ok(Self {
            parts,
            has_named_revision: args.revision.chosen(workspace)?.is_some(),
            filter: &args.filter,
            scenario_files,
            choice: ToolChoice {
                named: [&entry.tools[..], &args.tool].concat(),
                excluded: [&entry.exclude_tools[..], &args.exclude_tool].concat(),
            },
            examples: args.examples.or(entry.examples).map(usize::from),
            seed: args.seed.or(entry.seed).unwrap_or_default(),
            tokens: read_tokens(&identities, workspace)?,
        })
    }

    pub fn has(&self, part: Part) -> bool {
        self.parts.contains(&part)
    }

    /// Those of the packs that the filter selects, and that call no excluded tool.
    pub fn pack_scenarios(&self, packs: &[&str]) -> Result<Vec<Loaded>> {
        let mut scenarios = scenario::from_packs(packs)?;
        scenarios.retain(|loaded| {
            let tools = &loaded.scenario.requires.tools;
            self.filter.selects(&loaded.name)
                && !tools.iter().any(|tool| self.choice.excluded.contains(tool))
        });
        Ok(scenarios)
    }

    pub fn own_scenarios(&self) -> Result<Vec<Loaded>> {
        let mut scenarios = scenario::from_files(&self.scenario_files)?;
        scenarios.retain(|loaded| self.filter.selects(&loaded.name));
        Ok(scenarios)
    }
}

/// A target's own entry takes the place of the project's.
fn entry_for(target: &str, workspace: &Workspace) -> CheckEntry {
    let project = &workspace.plugins.project;
    let own = project
        .targets
        .iter()
        .find(|(name, _)| marked_name(name) == target);
    let own = own.and_then(|(_, entry)| entry.value.check.as_ref());
    let mut entry = own.unwrap_or(&project.check).clone();
    // Behind a lane is the fixture, which has none of the project's tools.
    if !lane::is_server(target) {
        entry.tools.clear();
        entry.exclude_tools.clear();
    }
    entry
}

fn scenario_paths(args: &Args, entry: &CheckEntry, workspace: &Workspace) -> Result<Vec<PathBuf>> {
    if !args.scenarios.is_empty() {
        return Ok(args.scenarios.clone());
    }
    let root = &workspace.settings.root;
    // Paths are in rows and messages, where the short form reads better.
    let is_here = std::env::current_dir().is_ok_and(|here| here == *root);
    let in_project = |path: PathBuf| if is_here { path } else { root.join(path) };
    if !entry.scenarios.is_empty() {
        return Ok(entry.scenarios.iter().cloned().map(in_project).collect());
    }
    let mut files = Vec::new();
    for name in USUAL_SCENARIO_FOLDERS {
        let folder = in_project(name.into());
        if folder.is_dir() {
            files.extend(scenario::files_under(&folder)?);
        }
    }
    Ok(files)
}
