//! `${name}` in a step's text.

use serde_json::{Map, Value};
use wire::{Endpoint, Revision, redact};

use super::format::Capture;
use super::matcher;
use super::unmet::Unmet;
use crate::error::{Result, usage};
use crate::files;
use crate::lane::Route;

pub const BUILT_IN: [&str; 9] = [
    "revision",
    "url",
    "origin",
    "path",
    "unique",
    "has_authorization",
    "prefix",
    "first_prefix",
    "second_prefix",
];

/// The variables of one scenario, as far as it has come.
pub struct Variables {
    values: Map<String, Value>,
    /// A word that no other scenario has.
    unique: String,
}

impl Variables {
    pub fn new(own: &Map<String, Value>, endpoint: &Endpoint, revision: &Revision) -> Self {
        let unique = files::random_hex(8);
        let mut values = own.clone();
        values.insert("revision".into(), revision.as_str().into());
        values.insert("url".into(), endpoint.label().into());
        values.insert(
            "origin".into(),
            endpoint.url.origin().ascii_serialization().into(),
        );
        values.insert("path".into(), endpoint.url.path().into());
        values.insert("unique".into(), unique.as_str().into());
        // A scenario's own variable of this name comes first.
        values
            .entry("has_authorization")
            .or_insert(endpoint.credential().has_authorization().into());
        Self { values, unique }
    }

    /// `usual` is the lane's prefix, and `layout` the route that the scenario takes, if it is another.
    pub fn add_prefixes(&mut self, usual: &str, layout: Option<&Route>) {
        let first = layout.map_or(usual, |route| &route.prefix);
        let second = layout
            .and_then(|route| route.second_prefix.as_deref())
            .unwrap_or_default();
        for (name, prefix) in [
            ("prefix", usual),
            ("first_prefix", first),
            ("second_prefix", second),
        ] {
            self.values.entry(name).or_insert(prefix.into());
        }
    }

    pub fn unique(&self) -> &str {
        &self.unique
    }

    pub fn fill(&self, value: &Value) -> Result<Value> {
        fill(value, &|name| self.get(name))
    }

    pub fn fill_text(&self, text: &str) -> Result<String> {
        fill_text(text, &|name| self.get(name))
    }

    fn get(&self, name: &str) -> Result<Value> {
        let unset = || {
            usage!("the variable `{name}` has no value, as the step that captures it was left out")
        };
        self.values.get(name).cloned().ok_or_else(unset)
    }

    /// Whether a step's `when` holds.
    pub fn meet(&self, condition: Option<&Value>) -> Result<bool> {
        let Some(condition) = condition else {
            return Ok(true);
        };
        let condition = fill(condition, &|name| {
            Ok(self.values.get(name).cloned().unwrap_or_default())
        })?;
        Ok(matcher::check(&condition, Some(&self.values.clone().into())).is_ok())
    }

    pub fn capture(&mut self, name: &str, capture: &Capture, seen: &Value) -> Result<(), Unmet> {
        self.values.insert(name.into(), captured(capture, seen)?);
        Ok(())
    }

    /// The text without this run's own word.
    pub fn blank_out(&self, text: &str) -> String {
        text.replace(&self.unique, "${unique}")
    }
}

fn captured(capture: &Capture, seen: &Value) -> Result<Value, Unmet> {
    let from = capture.pointer();
    let from = if from.starts_with("/headers/") {
        from.to_lowercase()
    } else {
        from.into()
    };
    let unmet = |expected: &str, actual: &str| {
        Unmet::new(expected, actual, format!("{from} is {actual}")).within(format!("at {from}"))
    };
    let value = seen
        .pointer(&from)
        .ok_or_else(|| unmet("something to capture", "nothing"))?;
    let Capture::Part { pattern, .. } = capture else {
        return Ok(value.clone());
    };
    let regex = regex_lite::Regex::new(pattern).ok();
    let groups = regex
        .zip(value.as_str())
        .and_then(|(regex, text)| regex.captures(text));
    match groups.and_then(|groups| groups.get(1).or(groups.get(0))) {
        Some(part) => Ok(part.as_str().into()),
        None => Err(unmet(
            &format!("a match for {pattern}"),
            &redact::excerpt(value.to_string(), 300),
        )),
    }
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

fn fill_text(text: &str, look_up: &impl Fn(&str) -> Result<Value>) -> Result<String> {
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

fn is_name(name: &str) -> bool {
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
