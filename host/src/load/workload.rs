//! What the users ask for, from a file or from options.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use serde_saphyr::Spanned;

use super::call::{Call, Request, TOOLS_CALL, ThinkTime};
use super::data::Data;
use super::expectation::Expectation;
use super::faults::{FaultEntry, PlannedFault};
use super::scope::{IDENTITY, UNIQUE, USER};
use crate::error::{Error, Result, usage};
use crate::files::{self, MIB};
use crate::fixture::orders::Backend;
use crate::settings::{self, Settings};
use crate::variables::Capture;
use crate::{events, matcher, yaml};

const CALL_LIMIT: usize = 1000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct File {
    /// The pause after each call, such as `100ms` or `50ms..200ms`.
    #[schemars(with = "Option<String>")]
    think_time: Option<Spanned<String>>,
    /// Values for `${name}`.
    #[serde(default)]
    vars: Map<String, Value>,
    /// The variables of each identity.
    #[serde(default)]
    identities: BTreeMap<String, Option<Map<String, Value>>>,
    /// A CSV file, whose columns become variables.
    data: Option<DataEntry>,
    #[serde(default)]
    #[schemars(with = "Vec<FaultEntry>")]
    faults: Vec<Spanned<FaultEntry>>,
    #[schemars(with = "Vec<Entry>")]
    calls: Vec<Spanned<Entry>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a file, or `file` with `numbers`"
)]
enum DataEntry {
    Text(PathBuf),
    WithNumbers { file: PathBuf, numbers: Vec<String> },
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: Option<String>,
    tool: Option<String>,
    args: Option<Map<String, Value>>,
    method: Option<String>,
    params: Option<Map<String, Value>>,
    /// How often it is chosen, beside the other calls.
    weight: Option<u32>,
    #[schemars(with = "Option<String>")]
    think_time: Option<Spanned<String>>,
    expect: Option<Expectation>,
    /// Variables to take from the result, by JSON pointer.
    #[serde(default)]
    capture: BTreeMap<String, Capture>,
    #[serde(default)]
    backend: Backend,
}

#[derive(Default)]
pub struct Workload {
    /// With none, a harmless tool of the target's is called.
    pub calls: Vec<Call>,
    pub vars: Map<String, Value>,
    /// The variables of each.
    pub identities: BTreeMap<String, Map<String, Value>>,
    pub data: Arc<Data>,
    pub faults: Vec<PlannedFault>,
}

impl Workload {
    pub fn new(
        file: Option<&Path>,
        tool: Option<&str>,
        args: Option<Map<String, Value>>,
        settings: &Settings,
    ) -> Result<Self> {
        let of_calls = |calls| Self {
            calls,
            ..Self::default()
        };
        let workload = match (file, tool) {
            (Some(path), _) => Self::read(path).map_err(Error::into_usage)?,
            (None, Some(tool)) => of_calls(vec![Call::of_tool(tool, args)]),
            (None, None) => {
                let names = settings
                    .get("MCP_TOOL_NAMES")
                    .unwrap_or_default()
                    .split(',')
                    .map(str::trim);
                of_calls(
                    names
                        .filter(|name| !name.is_empty())
                        .map(|name| Call::of_tool(name, None))
                        .collect(),
                )
            }
        };
        for name in workload.unset_variables() {
            events::note(format!(
                "nothing sets the variable `{name}`, so ${{{name}}} is plain text"
            ));
        }
        Ok(workload)
    }

    fn read(path: &Path) -> Result<Self> {
        let source = path.display().to_string();
        let file: File = yaml::parse_exact(&files::read_text(path, 16 * MIB)?, &source)?;
        if !(1..=CALL_LIMIT).contains(&file.calls.len()) {
            return Err(usage!("{source} must have from 1 to {CALL_LIMIT} calls"));
        }
        let place = |line: u64| format!("{source}:{line}");
        let think_time = |text: &Option<Spanned<String>>| {
            let parse = |text: &Spanned<String>| {
                think_time(&text.value)
                    .map_err(|why| usage!("{}: {why}", place(text.referenced.line())))
            };
            text.as_ref().map(parse).transpose()
        };

        let identities = file.identities.into_iter();
        let mut workload = Self {
            vars: file.vars,
            identities: identities
                .map(|(name, vars)| (name, vars.unwrap_or_default()))
                .collect(),
            data: file
                .data
                .map(|entry| entry.read(path))
                .transpose()?
                .unwrap_or_default()
                .into(),
            ..Self::default()
        };
        let usual = think_time(&file.think_time)?.unwrap_or_default();
        for entry in file.calls {
            let pause = think_time(&entry.value.think_time)?.unwrap_or(usual);
            let call = entry.value.into_call(pause, &workload.calls);
            workload
                .calls
                .push(call.map_err(|error| error.within(place(entry.referenced.line())))?);
        }
        for entry in file.faults {
            let fault = entry.value.resolve();
            workload
                .faults
                .push(fault.map_err(|error| error.within(place(entry.referenced.line())))?);
        }
        workload.validate().map_err(|error| error.within(&source))?;
        Ok(workload)
    }

    fn validate(&self) -> Result<()> {
        if !self.calls.iter().any(|call| call.method() == TOOLS_CALL) {
            return Err(usage!(
                "it calls no tool, and a run without a tool call does not pass"
            ));
        }
        for fault in &self.faults {
            if !self.calls.iter().any(|call| call.backend == fault.backend) {
                return Err(usage!("no call goes to the backend of `{fault}`")
                    .hint("give a call its `backend`"));
            }
        }
        for call in &self.calls {
            let has_other_backend =
                |other: &Call| other.backend != call.backend && other.row_name() == call.row_name();
            if self.calls.iter().any(has_other_backend) {
                return Err(
                    usage!("calls to both backends share the row `{}`", call.row_name())
                        .hint("give each a `name`"),
                );
            }
            let is_too_early = |name: &&String| {
                self.calls
                    .iter()
                    .any(|other| other.capture.contains_key(*name))
                    && !call.needs.iter().any(|(needed, _)| needed == *name)
            };
            if let Some(name) = call.variables().iter().find(is_too_early) {
                return Err(usage!("`{name}` is used before the call that captures it"));
            }
        }

        let has_data = !self.data.columns.is_empty();
        if has_data && let Some(name) = self.unset_variables().first() {
            return Err(
                usage!("`{name}` is neither a variable nor a column of its `data`")
                    .suggest(name, self.variable_names()),
            );
        }

        let mut taken = BTreeSet::new();
        if let Some(name) = self
            .variable_names()
            .find(|name| !taken.insert(name.to_lowercase()))
        {
            return Err(usage!("two things set the variable `{name}`").hint("rename one of them"));
        }
        Ok(())
    }

    /// Each source of variables gives a name once.
    fn variable_names(&self) -> impl Iterator<Item = &str> {
        let constants = self
            .identities
            .values()
            .chain([&self.vars])
            .flat_map(Map::keys);
        let captured = self.calls.iter().flat_map(|call| call.capture.keys());
        let own = BTreeSet::from_iter(constants)
            .into_iter()
            .chain(BTreeSet::from_iter(captured));
        own.chain(&self.data.columns)
            .map(String::as_str)
            .chain([UNIQUE, USER, IDENTITY])
    }

    fn unset_variables(&self) -> BTreeSet<String> {
        let mut names: BTreeSet<_> = self.calls.iter().flat_map(Call::variables).collect();
        names.retain(|name| {
            self.data.column(name).is_none() && self.variable_names().all(|known| known != name)
        });
        names
    }

    pub fn has_think_time(&self) -> bool {
        self.calls
            .iter()
            .any(|call| !call.think_time.most.is_zero())
    }

    pub fn has_second_backend(&self) -> bool {
        self.calls
            .iter()
            .any(|call| call.backend == Backend::Second)
    }
}

impl DataEntry {
    fn read(self, workload: &Path) -> Result<Data> {
        let (file, numbers) = match self {
            Self::Text(file) => (file, Vec::new()),
            Self::WithNumbers { file, numbers } => (file, numbers),
        };
        Data::read(&workload.with_file_name("").join(file), &numbers)
    }
}

impl Entry {
    fn into_call(self, think_time: ThinkTime, earlier: &[Call]) -> Result<Call> {
        let label = match (self.name, &self.tool, self.backend) {
            (None, Some(tool), Backend::Second) => Some(format!("{tool} of the second backend")),
            (name, tool, _) => name.or(tool.clone()),
        };
        let request = match (self.tool, self.args, self.method, self.params) {
            (Some(name), arguments, None, None) => Request::Tool { name, arguments },
            (None, None, Some(method), params) if self.backend == Backend::First => {
                Request::Other {
                    method,
                    params: params.unwrap_or_default(),
                }
            }
            _ => {
                return Err(usage!(
                    "a call has either `tool` with `args` and `backend`, or `method` with `params`"
                ));
            }
        };
        if self.weight == Some(0) {
            return Err(usage!("a weight is 1 or more"));
        }

        let expect = self.expect.unwrap_or_default();
        if let Some(result) = &expect.result {
            matcher::validate(result).map_err(|why| usage!("{why}"))?;
        }
        if expect.error.is_some() && (expect.result.is_some() || !self.capture.is_empty()) {
            return Err(usage!("an `error` has no result to match or capture from"));
        }
        for capture in self.capture.values() {
            capture.validate()?;
            if capture.pointer().split('/').nth(1) != Some("result") {
                return Err(usage!(
                    "under load, only what is in /result can be captured"
                ));
            }
        }

        let mut call = Call {
            label,
            request,
            weight: self.weight.unwrap_or(1),
            think_time,
            expect,
            capture: self.capture,
            needs: Vec::new(),
            backend: self.backend,
        };
        for name in call.variables() {
            if let Some(source) = earlier
                .iter()
                .position(|other| other.capture.contains_key(&name))
            {
                call.needs.push((name, source));
            }
        }
        Ok(call)
    }
}

/// `100ms`, or `50ms..200ms`.
fn think_time(text: &str) -> Result<ThinkTime, String> {
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    let time = |text: &str| match text.trim() {
        "0" | "0s" | "0ms" => Ok(Duration::ZERO),
        bare if bare.parse::<f64>().is_ok() => {
            Err(format!("the think time `{bare}` needs a unit, such as ms"))
        }
        text => settings::duration(text),
    };
    let range = ThinkTime {
        least: time(least)?,
        most: time(most)?,
    };
    if range.least > range.most {
        return Err("a think time goes from the shorter to the longer".into());
    }
    Ok(range)
}
