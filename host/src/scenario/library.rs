//! Reading scenarios, from files or from the bundled packs, and all that can be checked unrun.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use serde_json::{Value, json};

use super::format::{Capture, File, Scenario, Status, Step};
use super::{matcher, variables};
use crate::error::{Result, usage};
use crate::files::{self, MIB};
use crate::http::{HeaderName, HeaderValue};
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
    PACKS.files().filter_map(|file| file.path().file_stem()?.to_str()).collect()
}

pub fn from_packs(names: &[&str]) -> Result<Vec<Loaded>> {
    let mut loaded = Vec::new();
    for name in names {
        let text = PACKS.get_file(format!("{name}.yml")).and_then(|file| file.contents_utf8());
        let text = text.ok_or_else(|| {
            usage!("no pack is called `{name}`")
                .suggest(name, [pack_names(), vec!["protocol"]].concat())
        })?;
        loaded.extend(parse(text, name, &format!("pack {name}"))?);
    }
    Ok(loaded)
}

/// The named files, and the YAML files at any depth in the named folders.
pub fn scenario_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        let is_yaml = |path: &Path| {
            path.extension().is_some_and(|extension| {
                ["yml", "yaml"].iter().any(|known| extension.eq_ignore_ascii_case(known))
            })
        };
        let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        let before = found.len();
        for entry in walk.filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
        }) {
            let entry = entry.map_err(|error| usage!("{error}"))?;
            found.extend(
                (!entry.file_type().is_dir() && (entry.depth() == 0 || is_yaml(entry.path())))
                    .then(|| entry.into_path()),
            );
        }
        if found.len() == before {
            return Err(usage!("there is no .yml or .yaml file in {}", path.display()));
        }
    }
    let mut seen = BTreeSet::new();
    found.retain(|path| seen.insert(path.canonicalize().unwrap_or(path.clone())));
    Ok(found)
}

pub fn from_files(paths: &[PathBuf]) -> Result<Vec<Loaded>> {
    let (mut loaded, mut names, mut stems) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    let shared: BTreeSet<_> =
        paths.iter().map(|path| path.file_stem()).filter(|stem| !stems.insert(*stem)).collect();
    for path in paths {
        let text = files::read_text(path, 16 * MIB).map_err(|error| error.into_usage())?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        // Two files of one name are told apart by their folders.
        let is_shared = shared.contains(&path.file_stem());
        let stem =
            if is_shared { path.with_extension("").display().to_string().into() } else { stem };
        loaded.extend(parse(&text, &stem, &path.display().to_string())?);
    }
    match loaded.iter().find(|loaded| !names.insert(&loaded.name)) {
        Some(twin) => {
            Err(usage!("{}: two scenarios are called `{}`", twin.source, twin.scenario.name))
        }
        None => Ok(loaded),
    }
}

pub fn parse(text: &str, stem: &str, source: &str) -> Result<Vec<Loaded>> {
    let file: File = yaml::parse(text, source)?;
    if file.scenarios.is_empty() {
        return Err(usage!("{source} has no scenarios"));
    }
    let mut loaded = Vec::new();
    for spanned in file.scenarios {
        let (line, scenario) = (spanned.referenced.line(), spanned.value);
        if scenario.steps.is_empty() || scenario.name.trim().is_empty() {
            return Err(usage!("{source}:{line}: a scenario needs a name and at least one step"));
        }
        if let Some(mode) =
            scenario.defaults.client_mode.as_ref().filter(|mode| {
                !["", "cli", "http", "jsonrpc"].contains(&mode.to_lowercase().as_str())
            })
        {
            return Err(usage!("{source}:{line}: `{mode}` is no client_mode")
                .suggest(mode, ["cli", "http"]));
        }
        let mut known: BTreeSet<String> = variables::BUILT_IN
            .map(String::from)
            .into_iter()
            .chain(scenario.vars.keys().cloned())
            .collect();
        for step in &scenario.steps {
            check_step(&scenario, &step.value, &known)
                .map_err(|error| error.within(format!("{source}:{}", step.referenced.line())))?;
            known.extend(step.value.capture.keys().cloned());
        }
        loaded.push(Loaded {
            name: format!("{stem}/{}", scenario.name),
            source: source.into(),
            scenario,
        });
    }
    Ok(loaded)
}

fn check_step(scenario: &Scenario, step: &Step, known_variables: &BTreeSet<String>) -> Result<()> {
    if let Some(meant) = step.misspelt_operation().filter(|_| !scenario.is_cli()) {
        return Err(
            usage!("no operation is called `{}`", step.op).hint(format!("did you mean `{meant}`?"))
        );
    }
    let expected = json!([step.expect, step.stream_expect.as_ref().map(|stream| &stream.events)]);
    let used = json!([
        step.input,
        step.headers,
        scenario.defaults.headers,
        step.answers,
        step.when,
        expected
    ]);
    variables::fill(&used, &|name| match known_variables.contains(name) {
        true => Ok(Value::Null),
        false => Err(usage!(
            "nothing sets the variable `{name}` before this step; write $${{ for a plain ${{"
        )
        .suggest(name, known_variables)),
    })?;
    matcher::validate(&json!([expected, step.when])).map_err(|why| usage!("{why}"))?;
    if let Some(name) = step
        .when
        .iter()
        .filter_map(Value::as_object)
        .flat_map(|when| when.keys())
        .find(|name| !name.starts_with('$') && !known_variables.contains(*name))
    {
        return Err(usage!("`when` names `{name}`, which nothing sets before this step")
            .suggest(name, known_variables));
    }
    for (name, value) in scenario.defaults.headers.iter().chain(&step.headers) {
        if name.parse::<HeaderName>().is_err()
            || value.as_ref().is_some_and(|value| value.parse::<HeaderValue>().is_err())
        {
            return Err(usage!("`{name}` cannot be sent as a header"));
        }
    }
    for capture in step.capture.values() {
        let (Capture::Whole(from) | Capture::Part { from, .. }) = capture;
        if !from.starts_with('/') {
            return Err(usage!("`{from}` is not a JSON pointer, such as /result/tools/0/name"));
        }
        if let Capture::Part { pattern, .. } = capture {
            matcher::validate(&json!({ "$pattern": pattern })).map_err(|why| usage!("{why}"))?;
        }
    }

    // An expectation that could never be looked at would pass for one that is met.
    let (wants_result, wants_error) = step
        .expect
        .as_ref()
        .map_or((false, false), |expect| (expect.result.is_some(), expect.error.is_some()));
    let over_http = step.expect.as_ref().is_some_and(|expect| {
        expect.http_status.is_some()
            || expect.headers.is_some()
            || expect.body.is_some()
            || expect.notifications.is_some()
            || expect.requests.is_some()
    });
    let conflict = match step.status() {
        Some(Status::Error) if wants_result => "`result` does not go with `status: error`",
        None | Some(Status::Success)
            if wants_error && (wants_result || step.status().is_some()) =>
        {
            "`error` does not go with a success"
        }
        _ if step.is_notification() && (wants_result || wants_error) => {
            "a notification has no result and no error"
        }
        _ if step.expect_retry.is_some() && !scenario.is_cli() => {
            "`expect_retry` needs `client_mode: cli`"
        }
        _ if scenario.is_cli() && (over_http || wants_error || step.stream_expect.is_some()) => {
            "with `client_mode: cli` only `status`, `result` and `expect_retry` can be checked"
        }
        _ if step.all_pages && step.list_key().is_none() => "`all_pages` is for list operations",
        _ => return Ok(()),
    };
    Err(usage!("{conflict}"))
}
