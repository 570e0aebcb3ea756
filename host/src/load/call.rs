//! One kind of request in a workload, and what its reply must be.

use std::borrow::Cow;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use wire::{HarmlessCall, Outcome};

pub const TOOLS_CALL: &str = "tools/call";

/// Why a request failed, in few enough words that failures can be counted by them.
pub type Cause = Cow<'static, str>;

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

/// The least and the most that a user waits after a call.
#[derive(Clone, Copy, Default)]
pub struct ThinkTime {
    pub least: Duration,
    pub most: Duration,
}

#[derive(Clone)]
pub enum Request {
    /// Without arguments, a harmless tool gets those that its schema asks for.
    Tool {
        name: String,
        arguments: Option<Map<String, Value>>,
    },
    Other {
        method: String,
        params: Map<String, Value>,
    },
}

#[derive(Clone)]
pub struct Call {
    /// Tells its row in the statistics from others of its method.
    pub label: Option<String>,
    pub request: Request,
    pub weight: u32,
    pub think_time: ThinkTime,
    pub expect: Expectation,
}

impl Call {
    pub fn of_tool(name: &str, arguments: Option<Map<String, Value>>) -> Self {
        Self {
            label: None,
            request: Request::Tool {
                name: name.into(),
                arguments,
            },
            weight: 1,
            think_time: ThinkTime::default(),
            expect: Expectation::default(),
        }
    }

    pub fn method(&self) -> &str {
        match &self.request {
            Request::Tool { .. } => TOOLS_CALL,
            Request::Other { method, .. } => method,
        }
    }

    pub fn tool(&self) -> Option<&str> {
        match &self.request {
            Request::Tool { name, .. } => Some(name),
            Request::Other { method, params } if method == TOOLS_CALL => {
                params.get("name")?.as_str()
            }
            Request::Other { .. } => None,
        }
    }

    pub fn params(&self) -> Value {
        match &self.request {
            Request::Tool { name, arguments } => {
                json!({ "name": name, "arguments": arguments.clone().unwrap_or_default() })
            }
            Request::Other { params, .. } => params.clone().into(),
        }
    }

    /// The fixed start also keeps a spreadsheet from taking a name for a formula.
    pub fn row_name(&self) -> String {
        match &self.label {
            Some(label) => format!("MCP {} {label}", self.method()),
            None => format!("MCP {}", self.method()),
        }
    }

    /// Gives a harmless tool its arguments, and has an echo repeat its message. `schema` is null
    /// for a tool that is not listed.
    pub fn complete(&mut self, schema: &Value) {
        let Request::Tool { name, arguments } = &mut self.request else {
            return;
        };
        let Some(harmless) = HarmlessCall::named(name, schema) else {
            return;
        };
        let arguments = arguments.get_or_insert(harmless.arguments);
        if self.expect.contains.is_none() && !self.expect.is_error {
            let message = harmless
                .echoed
                .and_then(|echoed| arguments.get(&echoed)?.as_str());
            self.expect.contains = message.map(String::from);
        }
    }

    pub fn expects_error(&self) -> bool {
        self.expect.error.is_some()
    }

    /// Holds what the judge has found sound to what this call expects.
    pub fn check(&self, outcome: &Outcome) -> Result<(), Cause> {
        let expect = &self.expect;
        let result = match outcome {
            Outcome::Error(error) if Some(error.code) == expect.error => return Ok(()),
            Outcome::Success(_) if expect.error.is_some() || expect.is_error => {
                return Err("no error, where one was expected".into());
            }
            Outcome::Success(result) => result,
            Outcome::ToolError(result) if expect.is_error && expect.error.is_none() => result,
            other => return Err(other.label().into()),
        };
        match &expect.contains {
            Some(text) if !holds(result, text) => Err("wrong content".into()),
            _ => Ok(()),
        }
    }
}

fn holds(value: &Value, text: &str) -> bool {
    match value {
        Value::String(string) => string.contains(text),
        Value::Array(items) => items.iter().any(|item| holds(item, text)),
        // Metadata names the server, and the fixture's name holds the usual message.
        Value::Object(fields) => fields
            .iter()
            .any(|(key, field)| key != "_meta" && holds(field, text)),
        _ => false,
    }
}
