//! What the users ask for, and what counts as a good answer.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_saphyr::Spanned;

use crate::error::{Result, failure, usage};
use crate::events;
use crate::files::{self, MIB};
use crate::mcp::{self, Answer, Conversation, Endpoint, Message, Revision, SafeTool};
use crate::settings::{self, Settings};
use crate::yaml;

const CALL_LIMIT: usize = 1000;
const TOOLS_CALL: &str = "tools/call";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    think_time: Option<Spanned<String>>,
    calls: Vec<Spanned<Entry>>,
}

#[derive(Default, Deserialize)]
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

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expectation {
    /// Text that some string in the result holds.
    contains: Option<String>,
    /// The tool is meant to report an error.
    is_error: bool,
    /// The JSON-RPC error code that is meant to come back.
    error: Option<i64>,
}

#[derive(Clone)]
pub struct Call {
    /// Its row in the statistics.
    pub name: String,
    pub method: String,
    params: Value,
    pub weight: u32,
    /// The least and the most that a user waits after it.
    pub think_time: [Duration; 2],
    pub expect: Expectation,
}

/// No calls means the first safe tool that the target lists.
pub struct Workload(Vec<Call>);

/// A workload made ready for one target.
pub struct Script {
    pub endpoint: Endpoint,
    /// Before any session.
    pub conversation: Conversation,
    pub calls: Vec<Call>,
}

impl Workload {
    pub fn new(
        file: Option<&Path>,
        tool: Option<&str>,
        args: Option<Map<String, Value>>,
        settings: &Settings,
    ) -> Result<Self> {
        let of_tool = |tool: &str, args| {
            Call::new(
                Entry { tool: Some(tool.into()), args, ..Entry::default() },
                [Duration::ZERO; 2],
            )
        };
        let named = settings
            .get("MCP_TOOL_NAMES")
            .unwrap_or_default()
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty());
        let calls = match (file, tool) {
            (Some(path), _) => return Self::read(path).map_err(|error| error.into_usage()),
            (None, Some(tool)) => vec![of_tool(tool, args)],
            (None, None) => named.map(|tool| of_tool(tool, None)).collect(),
        };
        Ok(Self(calls.into_iter().collect::<Result<_, _>>().map_err(|why| usage!("{why}"))?))
    }

    fn read(path: &Path) -> Result<Self> {
        let source = path.display().to_string();
        let file: File = yaml::parse(&files::read_text(path, 16 * MIB)?, &source)?;
        let think_time = |text: &Spanned<String>| {
            time_range(&text.value)
                .map_err(|why| usage!("{source}:{}: {why}", text.referenced.line()))
        };
        let usual = file.think_time.as_ref().map(think_time).transpose()?.unwrap_or_default();
        if !(1..=CALL_LIMIT).contains(&file.calls.len()) {
            return Err(usage!("{source} must have from 1 to {CALL_LIMIT} calls"));
        }
        let mut calls = Vec::new();
        for Spanned { value: mut entry, referenced, .. } in file.calls {
            entry.name = entry.name.or(entry.tool.clone());
            let pause = entry.think_time.as_ref().map(think_time).transpose()?.unwrap_or(usual);
            calls.push(
                Call::new(entry, pause)
                    .map_err(|why| usage!("{source}:{}: {why}", referenced.line()))?,
            );
        }
        if !calls.iter().any(|call| call.method == TOOLS_CALL) {
            return Err(usage!(
                "{source} calls no tool, and a run without a tool call does not pass"
            ));
        }
        Ok(Self(calls))
    }

    pub fn has_think_time(&self) -> bool {
        self.0.iter().any(|call| !call.think_time[1].is_zero())
    }

    /// Sees that the target speaks the revision, and learns its tools.
    pub async fn prepare(
        &self,
        endpoint: Endpoint,
        revision: &Revision,
        has_echo: bool,
    ) -> Result<Script> {
        mcp::greeting(&endpoint, revision).await?;
        let (listed, conversation) = match mcp::list_tools(&endpoint, revision).await {
            // Named calls can do without the list.
            Err(error) if !self.0.is_empty() => {
                (Err(error.message), Conversation::new(revision.clone()))
            }
            listed => listed?,
        };
        let mut calls = self.0.clone();
        // A gateway may serve a tool that it does not list, so this is no refusal.
        for name in
            calls.iter().filter(|call| call.method == TOOLS_CALL).map(|call| &call.params["name"])
        {
            if listed.as_ref().is_ok_and(|tools| !tools.iter().any(|tool| tool["name"] == *name)) {
                events::note(format!("the target lists no tool {name}"));
            }
        }
        if calls.is_empty() {
            let tool = match listed {
                Ok(tools) => {
                    let safe = tools
                        .iter()
                        .filter_map(|tool| tool["name"].as_str())
                        .filter(|name| SafeTool::named(name).is_some());
                    // An echo can be checked in full.
                    safe.min_by_key(|name| !name.ends_with("echo")).map(String::from)
                }
                // A gateway that cannot list tools in this revision may still call them.
                Err(_) if has_echo => Some("echo".into()),
                Err(fault) => return Err(failure!("{fault}").hint("name a tool with --tool")),
            };
            let tool = tool.ok_or_else(|| {
                failure!("no listed tool is known to be harmless").hint("name one with --tool")
            })?;
            calls.extend(Call::new(
                Entry { tool: Some(tool), ..Entry::default() },
                [Duration::ZERO; 2],
            ));
        }
        Ok(Script { endpoint, conversation, calls })
    }
}

impl Script {
    /// Each call's message, with the endpoint's own headers.
    pub fn messages(&self) -> Vec<Message> {
        self.calls.iter().map(|call| self.message(&call.method, call.params.clone())).collect()
    }

    /// `initialize` and its notification, where the revision has sessions.
    pub fn opening(&self) -> Option<[Message; 2]> {
        let opening = [self.conversation.handshake(), ("notifications/initialized", Value::Null)];
        (!self.conversation.revision.is_stateless())
            .then(|| opening.map(|(method, params)| self.message(method, params)))
    }

    fn message(&self, method: &str, params: Value) -> Message {
        let mut message = self.conversation.message(method, params);
        message.headers.extend(self.endpoint.headers.clone());
        message
    }
}

impl Call {
    fn new(entry: Entry, think_time: [Duration; 2]) -> Result<Self, String> {
        let Entry { name, tool, args, method, params, weight, expect, .. } = entry;
        let mut expect = expect.unwrap_or_default();
        let (method, params) = match (tool, args, method, params) {
            (Some(tool), args, None, None) => {
                let safe = SafeTool::named(&tool);
                let args = args.or(safe.map(|safe| safe.arguments.clone())).unwrap_or_default();
                let echo = safe
                    .and_then(|safe| args.get(safe.repeats.as_ref()?)?.as_str())
                    .filter(|_| !expect.is_error);
                expect.contains = expect.contains.or(echo.map(String::from));
                (TOOLS_CALL.into(), json!({ "name": tool, "arguments": args }))
            }
            (None, None, Some(method), params) => (method, params.unwrap_or_default().into()),
            _ => {
                return Err(
                    "a call has either `tool` with `args`, or `method` with `params`".into()
                );
            }
        };
        if weight == Some(0) {
            return Err("a weight is 1 or more".into());
        }
        // The fixed start also keeps a spreadsheet from taking a name for a formula.
        let name =
            format!("MCP {method}{}", name.map(|name| format!(" {name}")).unwrap_or_default());
        Ok(Self { name, method, params, weight: weight.unwrap_or(1), think_time, expect })
    }

    pub fn expects_error(&self) -> bool {
        self.expect.error.is_some()
    }

    /// Why an answer is not good, in few enough words that failures can be counted by them.
    pub fn fault(&self, answer: Answer) -> Option<String> {
        let value: Value =
            serde_json::from_slice(answer.unwrap_or_else(|error| error)).unwrap_or_default();
        let has_content = || {
            value["content"].as_array().is_some_and(|content| {
                !content.is_empty() || value.get("structuredContent").is_some()
            })
        };
        let fault = match (answer, self.expect.error) {
            (Err(_), Some(code)) if value["code"] == code => return None,
            (Err(_), _) => {
                return Some(format!("JSON-RPC error {}", value["code"].as_i64().unwrap_or(0)));
            }
            (Ok(_), Some(_)) => "no error, where one was expected",
            _ if !value.is_object() => "a result that is no object, or nests too deeply",
            _ if !mcp::is_complete(&value) => "a result that is not complete",
            _ if value.get("isError").is_some_and(|flag| flag != false && !flag.is_null())
                != self.expect.is_error =>
            {
                "isError"
            }
            _ if self.method == TOOLS_CALL && !has_content() => "no content",
            _ if self.expect.contains.as_ref().is_some_and(|text| !holds(&value, text)) => {
                "wrong content"
            }
            _ => return None,
        };
        Some(fault.into())
    }
}

fn holds(value: &Value, text: &str) -> bool {
    match value {
        Value::String(string) => string.contains(text),
        Value::Array(items) => items.iter().any(|item| holds(item, text)),
        // Metadata names the server, and the fixture's name holds the usual message.
        Value::Object(fields) => {
            fields.iter().any(|(key, field)| key != "_meta" && holds(field, text))
        }
        _ => false,
    }
}

/// `100ms`, or `50ms..200ms`.
fn time_range(text: &str) -> Result<[Duration; 2], String> {
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    let time = |text: &str| match text.trim() {
        "0" | "0s" | "0ms" => Ok(Duration::ZERO),
        bare if bare.parse::<f64>().is_ok() => {
            Err(format!("the think time `{bare}` needs a unit, such as ms"))
        }
        text => settings::duration(text),
    };
    let range = [time(least)?, time(most)?];
    if range[0] <= range[1] {
        Ok(range)
    } else {
        Err("a think time goes from the shorter to the longer".into())
    }
}
