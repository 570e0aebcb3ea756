//! `${name}` in a step's text.

use serde_json::{Map, Value, json};
use wire::{Endpoint, Revision};

use super::unmet::Unmet;
use crate::error::{Result, usage};
use crate::files;
use crate::lane::Route;
use crate::matcher;
use crate::variables::{Capture, Missed, fill, fill_text};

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
        let built_in = json!({
            "revision": revision.as_str(),
            "url": endpoint.label(),
            "origin": endpoint.url.origin().ascii_serialization(),
            "path": endpoint.url.path(),
            "unique": unique,
            "has_authorization": endpoint.credential().has_authorization(),
        });
        let mut values = built_in.as_object().cloned().unwrap_or_default();
        // A scenario's own variable of the same name comes first.
        values.extend(own.clone());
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
        let value = capture.take_from(seen).map_err(|missed| {
            let Missed {
                from,
                expected,
                actual,
            } = missed;
            Unmet::new(&expected, &actual, format!("{from} is {actual}"))
                .within(format!("at {from}"))
        })?;
        self.values.insert(name.into(), value);
        Ok(())
    }

    /// The text without this run's own word.
    pub fn blank_out(&self, text: &str) -> String {
        text.replace(&self.unique, "${unique}")
    }
}
