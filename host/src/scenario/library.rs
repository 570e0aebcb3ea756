//! Reading scenarios, from files or from the bundled packs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use walkdir::{DirEntry, WalkDir};

use super::format::{File, Scenario};
use super::source::Source;
use super::validation::check_scenario;
use crate::error::{Result, usage};
use crate::files::{self, MIB};
use crate::yaml;

static PACKS: Dir = include_dir!("$CARGO_MANIFEST_DIR/host/packs");

/// They need a lane, and disturb its backend.
pub const GATEWAY_PACKS: [&str; 3] = ["routing", "isolation", "faults"];

pub struct Loaded {
    /// `<file's stem>/<scenario's name>`.
    pub name: String,
    pub source: Arc<Source>,
    line: usize,
    pub scenario: Scenario,
}

pub fn pack_names() -> Vec<&'static str> {
    PACKS
        .files()
        .filter_map(|file| file.path().file_stem()?.to_str())
        .collect()
}

/// All that leave the backend undisturbed.
pub fn usual_packs() -> Vec<&'static str> {
    let mut names = pack_names();
    names.retain(|name| !GATEWAY_PACKS.contains(name));
    names
}

/// The group `protocol`. It leaves out the pack about a gateway's own kinds of token.
pub fn protocol_packs() -> Vec<&'static str> {
    let mut names = usual_packs();
    names.retain(|name| *name != "access");
    names
}

fn pack_text(name: &str) -> Result<&'static str> {
    let text = PACKS
        .get_file(format!("{name}.yml"))
        .and_then(|file| file.contents_utf8());
    text.ok_or_else(|| {
        usage!("no pack is called `{name}`")
            .suggest(name, [pack_names(), vec!["protocol", "gateway"]].concat())
    })
}

/// A pack, or a file that holds one of its scenarios alone. A scenario's name may lack its pack's.
pub fn bundled_text(name: &str) -> Result<String> {
    if let Ok(text) = pack_text(name) {
        return Ok(text.into());
    }
    let mut packs = pack_names();
    if let Some((pack, _)) = name.split_once('/')
        && packs.contains(&pack)
    {
        packs.retain(|other| *other == pack);
    }
    let all = from_packs(&packs)?;
    let is_named = |loaded: &&Loaded| loaded.name == name || loaded.scenario.name == name;
    let Some(wanted) = all.iter().find(is_named) else {
        let scenarios = all
            .iter()
            .flat_map(|loaded| [loaded.name.as_str(), &loaded.scenario.name]);
        let error = usage!("no bundled pack or scenario is called `{name}`");
        return Err(error.suggest(name, scenarios.chain(pack_names())));
    };
    let source = &wanted.source;
    let text = source.item_at(wanted.line);
    let alone = format!("scenarios:\n{text}\n");
    if parse(&alone, name, name).is_ok() {
        return Ok(alone);
    }
    // It needs the anchors at the head of its pack.
    let first = all
        .iter()
        .find(|loaded| Arc::ptr_eq(&loaded.source, source))
        .unwrap_or(wanted);
    Ok(format!("{}{text}\n", source.before(first.line)))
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
        let files = files_under(path)?;
        if files.is_empty() {
            return Err(usage!(
                "there is no .yml or .yaml file in {}",
                path.display()
            ));
        }
        found.extend(files);
    }
    let mut seen = BTreeSet::new();
    found.retain(|path| seen.insert(path.canonicalize().unwrap_or(path.clone())));
    Ok(found)
}

pub fn files_under(path: &Path) -> Result<Vec<PathBuf>> {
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
    Ok(found)
}

fn is_yaml(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("yml") || extension.eq_ignore_ascii_case("yaml")
}

pub fn from_files(paths: &[PathBuf]) -> Result<Vec<Loaded>> {
    let mut stem_counts = BTreeMap::<_, usize>::new();
    for path in paths {
        *stem_counts.entry(path.file_stem()).or_default() += 1;
    }
    let mut loaded = Vec::new();
    for path in paths {
        let text = files::read_text(path, 16 * MIB).map_err(|error| error.into_usage())?;
        // Two files of one name are told apart by their folders.
        let stem = if stem_counts[&path.file_stem()] > 1 {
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
            twin.source.name,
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
    let shared = Arc::new(Source::new(source, text));
    let mut loaded = Vec::new();
    for spanned in file.scenarios {
        let scenario = spanned.value;
        check_scenario(&scenario, source, spanned.referenced.line())?;
        loaded.push(Loaded {
            name: format!("{stem}/{}", scenario.name),
            source: shared.clone(),
            line: spanned.referenced.line() as usize,
            scenario,
        });
    }
    Ok(loaded)
}

#[test]
fn each_bundled_scenario_can_be_copied_alone() {
    for loaded in from_packs(&pack_names()).unwrap() {
        let text = bundled_text(&loaded.name).unwrap();
        let copied = parse(&text, "copy", &loaded.name).unwrap();
        assert_eq!(copied.len(), 1);
        assert_eq!(copied[0].scenario.name, loaded.scenario.name);
        assert_eq!(copied[0].scenario.steps.len(), loaded.scenario.steps.len());
    }
}
