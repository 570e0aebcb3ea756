//! Reading scenarios, from files or from the bundled packs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use walkdir::{DirEntry, WalkDir};

use super::format::{File, Scenario};
use super::validation::check_scenario;
use crate::error::{Result, usage};
use crate::files::{self, MIB};
use crate::yaml;

static PACKS: Dir = include_dir!("$CARGO_MANIFEST_DIR/host/packs");

/// All but `access`, which is about one gateway's rules and not the protocol's.
pub const PROTOCOL_PACKS: [&str; 5] = ["auth", "catalogs", "http", "lifecycle", "streams"];

pub struct Loaded {
    /// `<file's stem>/<scenario's name>`.
    pub name: String,
    pub source: String,
    pub scenario: Scenario,
}

pub fn pack_names() -> Vec<&'static str> {
    PACKS
        .files()
        .filter_map(|file| file.path().file_stem()?.to_str())
        .collect()
}

pub fn pack_text(name: &str) -> Result<&'static str> {
    let text = PACKS
        .get_file(format!("{name}.yml"))
        .and_then(|file| file.contents_utf8());
    text.ok_or_else(|| {
        usage!("no pack is called `{name}`")
            .suggest(name, [pack_names(), vec!["protocol"]].concat())
    })
}

pub fn from_packs(names: &[&str]) -> Result<Vec<Loaded>> {
    let mut loaded = Vec::new();
    for name in names {
        loaded.extend(parse(pack_text(name)?, name, &format!("pack {name}"))?);
    }
    Ok(loaded)
}

/// The named files, and the YAML files at any depth in the named folders.
pub fn scenario_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        found.extend(files_under(path)?);
    }
    let mut seen = BTreeSet::new();
    found.retain(|path| seen.insert(path.canonicalize().unwrap_or(path.clone())));
    Ok(found)
}

fn files_under(path: &Path) -> Result<Vec<PathBuf>> {
    let is_visible = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let mut found = Vec::new();
    for entry in WalkDir::new(path)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_visible)
    {
        let entry = entry.map_err(|error| usage!("{error}"))?;
        if !entry.file_type().is_dir() && (entry.depth() == 0 || is_yaml(entry.path())) {
            found.push(entry.into_path());
        }
    }
    if found.is_empty() {
        return Err(usage!(
            "there is no .yml or .yaml file in {}",
            path.display()
        ));
    }
    Ok(found)
}

fn is_yaml(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("yml") || extension.eq_ignore_ascii_case("yaml")
}

pub fn from_files(paths: &[PathBuf]) -> Result<Vec<Loaded>> {
    let mut stems = BTreeSet::new();
    let shared_stems: BTreeSet<_> = paths
        .iter()
        .map(|path| path.file_stem())
        .filter(|stem| !stems.insert(*stem))
        .collect();
    let mut loaded = Vec::new();
    for path in paths {
        let text = files::read_text(path, 16 * MIB).map_err(|error| error.into_usage())?;
        // Two files of one name are told apart by their folders.
        let stem = if shared_stems.contains(&path.file_stem()) {
            path.with_extension("").display().to_string()
        } else {
            path.file_stem().unwrap_or_default().display().to_string()
        };
        loaded.extend(parse(&text, &stem, &path.display().to_string())?);
    }
    let mut names = BTreeSet::new();
    if let Some(twin) = loaded.iter().find(|loaded| !names.insert(&loaded.name)) {
        return Err(usage!(
            "{}: two scenarios are called `{}`",
            twin.source,
            twin.scenario.name
        ));
    }
    Ok(loaded)
}

pub fn parse(text: &str, stem: &str, source: &str) -> Result<Vec<Loaded>> {
    let file: File = yaml::parse_exact(text, source)?;
    if file.scenarios.is_empty() {
        return Err(usage!("{source} has no scenarios"));
    }
    let mut loaded = Vec::new();
    for spanned in file.scenarios {
        let scenario = spanned.value;
        check_scenario(&scenario, source, spanned.referenced.line())?;
        loaded.push(Loaded {
            name: format!("{stem}/{}", scenario.name),
            source: source.into(),
            scenario,
        });
    }
    Ok(loaded)
}
