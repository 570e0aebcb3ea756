//! What a call's reply must hold, beyond being sound.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wire::Outcome;

use super::scope::Scope;
use crate::matcher::Matcher;
use crate::{matcher, variables};

/// Why a request failed, in few enough words that failures can be counted by them.
pub type Cause = Cow<'static, str>;

pub const WRONG_CONTENT: &str = "wrong content";
pub const CROSSED: &str = "a reply to another call";
pub const NOTHING_TO_CAPTURE: &str = "nothing to capture";

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Expectation {
    /// Text that some string in the result holds.
    pub contains: Option<String>,
    /// As in a scenario.
    #[schemars(with = "Option<Matcher>")]
    pub result: Option<Value>,
    /// The tool is meant to report an error.
    pub is_error: bool,
    /// The JSON-RPC error code that is meant to come back.
    pub error: Option<i64>,
}

impl Expectation {
    /// Takes what the judge has found sound. Gives the result, unless an error is what was expected.
    pub fn check_kind<'a>(&self, outcome: &'a Outcome) -> Result<Option<&'a Value>, Cause> {
        match outcome {
            Outcome::Error(error) if Some(error.code) == self.error => Ok(None),
            Outcome::Success(_) if self.error.is_some() || self.is_error => {
                Err("no error, where one was expected".into())
            }
            Outcome::Success(result) => Ok(Some(result)),
            Outcome::ToolError(result) if self.is_error && self.error.is_none() => Ok(Some(result)),
            other => Err(other.label().into()),
        }
    }

    pub fn is_met_by(&self, result: &Value, scope: &Scope) -> bool {
        let holds_text = self.contains.as_ref().is_none_or(|text| {
            let filled = variables::fill_text(text, &|name| Ok(scope.get(name).into_owned()));
            filled.is_ok_and(|text| holds(result, &text))
        });
        let matches = |expected| matcher::check(&scope.fill(expected), Some(result)).is_ok();
        holds_text && self.result.as_ref().is_none_or(matches)
    }
}

pub fn holds(value: &Value, text: &str) -> bool {
    match value {
        Value::String(string) => string.contains(text),
        Value::Array(items) => items.iter().any(|item| holds(item, text)),
        // Metadata may name the server, or repeat the request.
        Value::Object(fields) => fields
            .iter()
            .any(|(key, field)| key != "_meta" && holds(field, text)),
        _ => false,
    }
}
