//! Calls that are known to do no harm. Names are matched whole: a tool that only resembles one
//! of these could do anything.

use serde_json::{Map, Value};

const ECHO_NAMES: [&str; 3] = ["echo", "fast_time_echo", "fast-time-echo"];
const CLOCK_NAMES: [&str; 5] = [
    "get_system_time",
    "get-system-time",
    "fast_time_get_system_time",
    "fast-time-get_system_time",
    "fast-time-get-system-time",
];
const MESSAGE: &str = "cf-integration";

#[derive(Clone, Debug, PartialEq)]
pub struct HarmlessCall {
    pub tool: String,
    pub arguments: Map<String, Value>,
    /// The argument whose text the result must hold.
    pub echoed: Option<String>,
}

impl HarmlessCall {
    /// For a tool as it is listed. There is none if it requires an argument that we cannot give.
    pub fn of(tool: &Value) -> Option<Self> {
        Self::named(tool["name"].as_str()?, &tool["inputSchema"])
    }

    /// The schema is null for a tool that is not listed, which then gets the usual arguments.
    pub fn named(name: &str, schema: &Value) -> Option<Self> {
        let is_echo = ECHO_NAMES.contains(&name);
        if !is_echo && !CLOCK_NAMES.contains(&name) {
            return None;
        }
        let (usual_name, text) = if is_echo {
            ("message", MESSAGE)
        } else {
            ("timezone", "UTC")
        };
        let required: Vec<&str> = schema["required"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect();
        let argument = match required[..] {
            [only] => Some(only),
            [] => optional_argument(schema, usual_name, is_echo),
            _ => return None,
        };
        let mut call = Self {
            tool: name.into(),
            arguments: Map::new(),
            echoed: None,
        };
        if let Some(argument) = argument {
            if !takes_text(&schema["properties"][argument]) {
                return None;
            }
            call.arguments.insert(argument.into(), text.into());
            call.echoed = is_echo.then(|| argument.into());
        }
        Some(call)
    }

    /// The best one in a list. An echo can be checked in full.
    pub fn among<'a>(tools: impl IntoIterator<Item = &'a Value>) -> Option<Self> {
        tools
            .into_iter()
            .filter_map(Self::of)
            .min_by_key(|call| call.echoed.is_none())
    }

    /// The text that must come back.
    pub fn echo(&self) -> Option<&str> {
        self.arguments.get(self.echoed.as_ref()?)?.as_str()
    }
}

fn optional_argument<'a>(schema: &'a Value, usual_name: &'a str, is_echo: bool) -> Option<&'a str> {
    let Some(properties) = schema["properties"].as_object() else {
        return Some(usual_name);
    };
    if properties.contains_key(usual_name) {
        return Some(usual_name);
    }
    if !is_echo {
        return None;
    }
    let first_text = properties.iter().find(|(_, property)| takes_text(property));
    first_text.map(|(name, _)| name.as_str())
}

fn takes_text(property: &Value) -> bool {
    let is_text = match &property["type"] {
        Value::Null => true,
        Value::Array(types) => types.iter().any(|name| name == "string"),
        name => name == "string",
    };
    is_text && property.get("enum").is_none()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn arguments(name: &str, schema: Value) -> Option<Value> {
        HarmlessCall::named(name, &schema).map(|call| call.arguments.into())
    }

    #[test]
    fn arguments_come_from_the_schema() {
        let text = json!({ "type": "string" });
        let echo_of_text = json!({ "properties": { "loud": { "type": "boolean" }, "text": text } });
        assert_eq!(
            arguments("echo", echo_of_text),
            Some(json!({ "text": MESSAGE }))
        );
        assert_eq!(
            arguments("echo", Value::Null),
            Some(json!({ "message": MESSAGE }))
        );
        assert_eq!(
            arguments(
                "get_system_time",
                json!({ "properties": { "format": text } })
            ),
            Some(json!({}))
        );
        assert_eq!(
            arguments("echo", json!({ "required": ["path", "text"] })),
            None
        );
        let of_number = json!({ "required": ["n"], "properties": { "n": { "type": "integer" } } });
        assert_eq!(arguments("echo", of_number), None);
        assert_eq!(arguments("echo_and_delete", Value::Null), None);
    }
}
