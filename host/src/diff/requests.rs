//! The requests that a diff makes.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use wire::{ABSENT, HarmlessCall, List};

use crate::error::{Result, failure};
use crate::fixture;
use crate::plugin::RequestKind;

const TOOLS_CALL: &str = "tools/call";

// These are asked only of a server that says it is our fixture.
const FIXTURE_TOOLS: [&str; 10] = [
    "test_every_field",
    "test_simple_text",
    "test_image_content",
    "test_audio_content",
    "test_embedded_resource",
    "test_multiple_content_types",
    "test_error_handling",
    "test_structured_output",
    "test_tool_with_progress",
    "test_tool_with_logging",
];
const FIXTURE_PROMPTS: [&str; 4] = [
    "test_every_field",
    "test_simple_prompt",
    "test_prompt_with_image",
    ABSENT,
];
const FIXTURE_RESOURCES: [&str; 5] = [
    "test://every-field",
    "test://static-text",
    "test://static-binary",
    "test://template/1/data",
    "test://absent",
];

#[derive(Clone)]
pub enum Request {
    Handshake,
    List(List<'static>),
    Other { method: &'static str, params: Value },
}

impl Request {
    /// The name of its row.
    pub fn name(&self) -> String {
        match self {
            Self::Handshake => "capabilities".into(),
            Self::List(list) => list.method.into(),
            Self::Other { method, params } => {
                match params["name"].as_str().or(params["uri"].as_str()) {
                    Some(subject) => format!("{method} {subject}"),
                    None => method.to_string(),
                }
            }
        }
    }

    pub fn kind(&self) -> RequestKind {
        match self {
            Self::Handshake => RequestKind::Handshake,
            Self::List(list) => RequestKind::Listing(list.key),
            Self::Other { .. } => RequestKind::Other,
        }
    }

    pub fn is_tool_call(&self) -> bool {
        matches!(
            self,
            Self::Other {
                method: TOOLS_CALL,
                ..
            }
        )
    }

    /// With the name that its tool or prompt has behind the gateway.
    pub fn renamed(&self, rename: impl Fn(&str) -> String) -> Self {
        let mut request = self.clone();
        if let Self::Other { params, .. } = &mut request
            && let Some(Value::String(name)) = params.get_mut("name")
        {
            *name = rename(name);
        }
        request
    }
}

/// `greeting` and `tools` are the reference's.
pub fn after_lists(
    greeting: &Value,
    tools: &[Value],
    named_call: Option<&(String, Value)>,
) -> Result<Vec<Request>> {
    let mut calls = BTreeMap::from([(ABSENT.to_owned(), json!({}))]);
    let mut others = vec![Request::Other {
        method: ABSENT,
        params: json!({}),
    }];
    if is_fixture(greeting) {
        calls.extend(FIXTURE_TOOLS.map(|name| (name.into(), json!({}))));
        others.extend(FIXTURE_PROMPTS.map(|name| Request::Other {
            method: "prompts/get",
            params: json!({ "name": name }),
        }));
        others.extend(FIXTURE_RESOURCES.map(|uri| Request::Other {
            method: "resources/read",
            params: json!({ "uri": uri }),
        }));
        others.push(Request::Other {
            method: "completion/complete",
            params: json!({
                "ref": { "type": "ref/prompt", "name": "test_prompt_with_arguments" },
                "argument": { "name": "arg1", "value": "par" },
            }),
        });
    }
    calls.extend(
        tools
            .iter()
            .filter_map(HarmlessCall::of)
            .map(|call| (call.tool, call.arguments.into())),
    );
    if let Some((name, arguments)) = named_call {
        let listed: Vec<_> = tools
            .iter()
            .filter_map(|tool| List::TOOLS.name_of(tool))
            .collect();
        if !listed.contains(&name.as_str()) {
            return Err(failure!("the reference lists no tool `{name}`").suggest(name, listed));
        }
        calls.insert(name.clone(), arguments.clone());
    }
    let call = |(name, arguments)| Request::Other {
        method: TOOLS_CALL,
        params: json!({
            "name": name,
            "arguments": arguments,
            "_meta": { "progressToken": "diff" },
        }),
    };
    Ok(calls.into_iter().map(call).chain(others).collect())
}

fn is_fixture(greeting: &Value) -> bool {
    let server = greeting
        .get("serverInfo")
        .unwrap_or(&greeting["_meta"]["io.modelcontextprotocol/serverInfo"]);
    server["name"] == fixture::NAME
}
