//! One kind of request in a workload, and what its reply must be.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Map, Value, json};
use wire::HarmlessCall;

use super::expectation::{Cause, Expectation, NOTHING_TO_CAPTURE};
use super::scope::UNIQUE;
use crate::fixture::orders::Backend;
use crate::variables::{self, Capture};

pub const TOOLS_CALL: &str = "tools/call";
/// Handshakes that fail are counted in it.
pub const HANDSHAKE_ROW: &str = "MCP initialize";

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
    pub capture: BTreeMap<String, Capture>,
    /// Each captured variable that it uses, with the position of the first call that captures it.
    pub needs: Vec<(String, usize)>,
    pub backend: Backend,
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
            capture: BTreeMap::new(),
            needs: Vec::new(),
            backend: Backend::First,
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
        let Some(mut harmless) = HarmlessCall::named(name, schema) else {
            return;
        };
        if let Some(echoed) = &harmless.echoed {
            harmless
                .arguments
                .insert(echoed.clone(), "${unique}".into());
        }
        let arguments = arguments.get_or_insert(harmless.arguments);
        if self.expect.contains.is_none() && !self.expect.is_error {
            let message = harmless
                .echoed
                .and_then(|echoed| arguments.get(&echoed)?.as_str());
            self.expect.contains = message.map(String::from);
        }
    }

    pub fn capture_from(
        &self,
        result: Value,
        captured: &mut Map<String, Value>,
    ) -> Result<(), Cause> {
        let seen = Value::from_iter([("result", result)]);
        for (name, capture) in &self.capture {
            let value = capture.take_from(&seen).map_err(|_| NOTHING_TO_CAPTURE)?;
            captured.insert(name.clone(), value);
        }
        Ok(())
    }

    pub fn variables_sent(&self) -> BTreeSet<String> {
        variables::names_in(&self.params())
    }

    pub fn variables_expected(&self) -> BTreeSet<String> {
        variables::names_in(&json!(self.expect))
    }

    pub fn variables(&self) -> BTreeSet<String> {
        &self.variables_sent() | &self.variables_expected()
    }

    /// Whether it sends a word of its own, which must come back.
    pub fn is_marked(&self) -> bool {
        self.variables_sent().contains(UNIQUE) && self.variables_expected().contains(UNIQUE)
    }
}
