//! `${name}` in scenarios and workloads, and the values that they capture from replies.

use std::cell::RefCell;
use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wire::redact;

use crate::error::{Result, usage};
use crate::matcher;

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a JSON pointer, or `from` with `pattern`"
)]
pub enum Capture {
    Whole(String),
    /// The first group of a pattern.
    Part {
        from: String,
        pattern: String,
    },
}

/// Why nothing could be captured.
pub struct Missed {
    pub from: String,
    pub expected: String,
    pub actual: String,
}

impl Capture {
    pub fn pointer(&self) -> &str {
        let (Self::Whole(from) | Self::Part { from, .. }) = self;
        from
    }

    pub fn validate(&self) -> Result<()> {
        let from = self.pointer();
        if !from.starts_with('/') {
            return Err(usage!(
                "`{from}` is not a JSON pointer, such as /result/tools/0/name"
            ));
        }
        if let Self::Part { pattern, .. } = self {
            matcher::validate(&json!({ "$pattern": pattern })).map_err(|why| usage!("{why}"))?;
        }
        Ok(())
    }

    pub fn take_from(&self, seen: &Value) -> Result<Value, Missed> {
        let from = self.pointer();
        let from = if from.starts_with("/headers/") {
            from.to_lowercase()
        } else {
            from.into()
        };
        let missed = |expected: String, actual: String| Missed {
            from: from.clone(),
            expected,
            actual,
        };
        let Some(value) = seen.pointer(&from) else {
            return Err(missed("something to capture".into(), "nothing".into()));
        };
        let Self::Part { pattern, .. } = self else {
            return Ok(value.clone());
        };
        let regex = regex_lite::Regex::new(pattern).ok();
        let groups = regex
            .zip(value.as_str())
            .and_then(|(regex, text)| regex.captures(text));
        match groups.and_then(|groups| groups.get(1).or(groups.get(0))) {
            Some(part) => Ok(part.as_str().into()),
            None => Err(missed(
                format!("a match for {pattern}"),
                redact::excerpt(value.to_string(), 300),
            )),
        }
    }
}

/// The variables that a value uses.
pub fn names_in(value: &Value) -> BTreeSet<String> {
    let names = RefCell::new(BTreeSet::new());
    fill_with(value, |name| {
        names.borrow_mut().insert(name.to_owned());
        Value::Null
    });
    names.into_inner()
}

/// [`fill`], where every name has a value.
pub fn fill_with(value: &Value, look_up: impl Fn(&str) -> Value) -> Value {
    fill(value, &|name| Ok(look_up(name))).expect("no look-up fails")
}

/// A string that is one variable becomes that value, whatever its type. `$${` is a plain `${`.
pub fn fill(value: &Value, look_up: &impl Fn(&str) -> Result<Value>) -> Result<Value> {
    Ok(match value {
        Value::String(text) => match text
            .strip_prefix("${")
            .and_then(|rest| rest.strip_suffix('}'))
            .filter(|name| is_name(name))
        {
            Some(name) => look_up(name)?,
            None => fill_text(text, look_up)?.into(),
        },
        Value::Array(items) => items
            .iter()
            .map(|item| fill(item, look_up))
            .collect::<Result<_>>()?,
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| Ok((key.clone(), fill(field, look_up)?)))
            .collect::<Result<_>>()?,
        other => other.clone(),
    })
}

pub fn fill_text(text: &str, look_up: &impl Fn(&str) -> Result<Value>) -> Result<String> {
    let mut filled = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${") {
        let variable = after
            .split_once('}')
            .filter(|(name, _)| is_name(name) && !before.ends_with('$'));
        filled += before.strip_suffix('$').unwrap_or(before);
        match variable.map(|(name, _)| look_up(name)).transpose()? {
            Some(Value::String(value)) => filled += &value,
            Some(value) => filled += &value.to_string(),
            None => filled += "${",
        }
        rest = variable.map_or(after, |(_, after)| after);
    }
    Ok(filled + rest)
}

pub fn is_name(name: &str) -> bool {
    crate::dotenv::is_name(&name.replace('-', "_"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn variables_keep_their_type_alone_and_are_text_among_text() {
        let filled = fill(
            &json!(["${n}", "a${n}${n}", "$${n}", "${not a name}", "${"]),
            &|_| Ok(json!(7)),
        )
        .unwrap();
        assert_eq!(filled, json!([7, "a77", "${n}", "${not a name}", "${"]));
    }
}
