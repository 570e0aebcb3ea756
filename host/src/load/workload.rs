//! What the users ask for, from a file or from options.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value};
use serde_saphyr::Spanned;

use super::call::{Call, Expectation, Request, TOOLS_CALL, ThinkTime};
use crate::error::{Result, usage};
use crate::files::{self, MIB};
use crate::settings::{self, Settings};
use crate::yaml;

const CALL_LIMIT: usize = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    think_time: Option<Spanned<String>>,
    calls: Vec<Spanned<Entry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: Option<String>,
    tool: Option<String>,
    args: Option<Map<String, Value>>,
    method: Option<String>,
    params: Option<Map<String, Value>>,
    weight: Option<u32>,
    think_time: Option<Spanned<String>>,
    expect: Option<Expectation>,
}

pub struct Workload {
    /// With none, a harmless tool of the target's is called.
    pub calls: Vec<Call>,
}

impl Workload {
    pub fn new(
        file: Option<&Path>,
        tool: Option<&str>,
        args: Option<Map<String, Value>>,
        settings: &Settings,
    ) -> Result<Self> {
        if let Some(path) = file {
            return Self::read(path).map_err(|error| error.into_usage());
        }
        if let Some(tool) = tool {
            return Ok(Self {
                calls: vec![Call::of_tool(tool, args)],
            });
        }
        let names = settings
            .get("MCP_TOOL_NAMES")
            .unwrap_or_default()
            .split(',')
            .map(str::trim);
        Ok(Self {
            calls: names
                .filter(|name| !name.is_empty())
                .map(|name| Call::of_tool(name, None))
                .collect(),
        })
    }

    fn read(path: &Path) -> Result<Self> {
        let source = path.display().to_string();
        let file: File = yaml::parse_exact(&files::read_text(path, 16 * MIB)?, &source)?;
        if !(1..=CALL_LIMIT).contains(&file.calls.len()) {
            return Err(usage!("{source} must have from 1 to {CALL_LIMIT} calls"));
        }
        let think_time = |text: &Option<Spanned<String>>| {
            let parse = |text: &Spanned<String>| {
                think_time(&text.value)
                    .map_err(|why| usage!("{source}:{}: {why}", text.referenced.line()))
            };
            text.as_ref().map(parse).transpose()
        };
        let usual = think_time(&file.think_time)?.unwrap_or_default();
        let mut calls = Vec::new();
        for Spanned {
            value: entry,
            referenced,
            ..
        } in file.calls
        {
            let pause = think_time(&entry.think_time)?.unwrap_or(usual);
            calls.push(
                entry
                    .into_call(pause)
                    .map_err(|why| usage!("{source}:{}: {why}", referenced.line()))?,
            );
        }
        if !calls.iter().any(|call| call.method() == TOOLS_CALL) {
            return Err(usage!(
                "{source} calls no tool, and a run without a tool call does not pass"
            ));
        }
        Ok(Self { calls })
    }

    pub fn has_think_time(&self) -> bool {
        self.calls
            .iter()
            .any(|call| !call.think_time.most.is_zero())
    }
}

impl Entry {
    fn into_call(self, think_time: ThinkTime) -> Result<Call, &'static str> {
        let label = self.name.or(self.tool.clone());
        let request = match (self.tool, self.args, self.method, self.params) {
            (Some(name), arguments, None, None) => Request::Tool { name, arguments },
            (None, None, Some(method), params) => Request::Other {
                method,
                params: params.unwrap_or_default(),
            },
            _ => return Err("a call has either `tool` with `args`, or `method` with `params`"),
        };
        if self.weight == Some(0) {
            return Err("a weight is 1 or more");
        }
        Ok(Call {
            label,
            request,
            weight: self.weight.unwrap_or(1),
            think_time,
            expect: self.expect.unwrap_or_default(),
        })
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
