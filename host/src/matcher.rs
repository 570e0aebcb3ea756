//! Matching: maps as subsets, lists by position as a prefix, and scalars and `[]` exactly.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use regex_lite::Regex;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;
use wire::{json, redact};

/// JSON Schema's keys are ordinary ones. Any other that starts with `$` is taken for a slip.
const SCHEMA_KEYS: [&str; 9] = [
    "$anchor",
    "$comment",
    "$defs",
    "$dynamicAnchor",
    "$dynamicRef",
    "$id",
    "$ref",
    "$schema",
    "$vocabulary",
];
const MATCHERS: [&str; 11] = [
    "$absent",
    "$any_order",
    "$contains",
    "$each",
    "$exact",
    "$length",
    "$min_length",
    "$not",
    "$one_of",
    "$pattern",
    "$type",
];
const TYPES: [&str; 6] = ["null", "boolean", "number", "string", "array", "object"];

/// Stands for an expected value in the schemas of files.
pub enum Matcher {}

impl JsonSchema for Matcher {
    fn schema_name() -> Cow<'static, str> {
        "Matcher".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let nested = generator.subschema_for::<Self>();
        let mut keys = BTreeMap::from(MATCHERS.map(|key| (key, nested.clone())));
        keys.insert("$exact", true.into());
        keys.insert("$type", json_schema!({ "enum": TYPES }));
        json_schema!({
            "description": "Maps match as subsets, lists by position as a prefix, and scalars exactly.",
            "properties": keys,
            "additionalProperties": nested,
            "items": nested,
        })
    }
}

/// The most characters of a value that a message shows.
const SHOWN_LIMIT: usize = 2000;

#[derive(Debug, PartialEq)]
pub struct Mismatch<'a> {
    /// A JSON pointer.
    pub path: String,
    expected: Expected<'a>,
    actual: Option<&'a Value>,
}

/// Kept as it is until it is shown, since most mismatches are only tries of `$contains` and the
/// like.
#[derive(Debug, PartialEq)]
enum Expected<'a> {
    Value(&'a Value),
    Matcher(&'a str, &'a Value),
    ItemLike(&'a Value),
}

impl<'a> Mismatch<'a> {
    fn new(expected: Expected<'a>, actual: Option<&'a Value>) -> Self {
        Self {
            path: String::new(),
            expected,
            actual,
        }
    }

    /// What is wrong, for a baseline. A list or map may change elsewhere and keep its fault.
    pub fn fault(&self) -> String {
        match self.actual {
            Some(Value::Array(_) | Value::Object(_)) if !self.is_about_length() => {
                format!("{} does not match {}", self.path, self.expected())
            }
            _ => format!("{} is {}", self.path, self.actual_in_short()),
        }
    }

    fn is_about_length(&self) -> bool {
        matches!(
            self.expected,
            Expected::Matcher("$length" | "$min_length", _)
        )
    }

    fn expected(&self) -> String {
        match self.expected {
            Expected::Value(value) => shown(value),
            Expected::Matcher(matcher, argument) => format!("{matcher} {}", shown(argument)),
            Expected::ItemLike(item) => format!("an item like {}", shown(item)),
        }
    }

    fn actual_in_short(&self) -> String {
        match (self.actual, self.actual.and_then(length)) {
            (None, _) => "nothing".into(),
            (Some(_), Some(length)) if self.is_about_length() => format!("of length {length}"),
            (Some(actual), _) => shown(actual),
        }
    }

    fn under(self, step: impl std::fmt::Display) -> Self {
        Self {
            path: format!("/{step}{}", self.path),
            ..self
        }
    }
}

impl std::fmt::Display for Mismatch<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            formatter,
            "at {}\nexpected {}\n  actual {}",
            self.path,
            self.expected(),
            self.actual_in_short()
        )?;
        match self.actual {
            Some(actual) if self.is_about_length() && length(actual).is_some() => {
                write!(formatter, ": {}", shown(actual))
            }
            _ => Ok(()),
        }
    }
}

fn shown(value: &Value) -> String {
    redact::excerpt(value.to_string(), SHOWN_LIMIT)
}

/// Finds a matcher whose argument is of no use, before anything is sent.
pub fn validate(expected: &Value) -> Result<(), String> {
    for (key, argument) in expected.as_object().into_iter().flatten() {
        let is_variable = argument.as_str().is_some_and(|text| text.starts_with("${"));
        let wanted = match (key.as_str(), argument) {
            ("$exact", _) => continue,
            (key, _)
                if key.starts_with('$')
                    && !MATCHERS.contains(&key)
                    && !SCHEMA_KEYS.contains(&key) =>
            {
                return Err(format!(
                    "`{key}` is none of the matchers {}; `$exact` takes any key",
                    MATCHERS.join(", ")
                ));
            }
            ("$pattern", Value::String(pattern)) if !pattern.contains("${") => {
                Regex::new(pattern)
                    .map_err(|error| format!("the pattern `{pattern}` is invalid: {error}"))?;
                continue;
            }
            ("$pattern", _) if !argument.is_string() => "a regular expression",
            ("$absent", _) if !argument.is_boolean() => "true or false",
            ("$length" | "$min_length", _) if !argument.is_u64() && !is_variable => {
                "a whole number"
            }
            ("$any_order" | "$one_of", _) if !argument.is_array() && !is_variable => "a list",
            ("$any_order" | "$one_of", Value::Array(items)) if items.is_empty() => {
                "at least one item"
            }
            ("$type", _) if !TYPES.iter().any(|name| argument == name) => {
                "null, boolean, number, string, array or object, as text"
            }
            _ => {
                validate(argument)?;
                continue;
            }
        };
        return Err(format!("`{key}` takes {wanted}, not {argument}"));
    }
    expected
        .as_array()
        .into_iter()
        .flatten()
        .try_for_each(validate)
}

pub fn check<'a>(expected: &'a Value, actual: Option<&'a Value>) -> Result<(), Mismatch<'a>> {
    let is_matcher = |key: &String| MATCHERS.contains(&key.as_str());
    let is_met = match (expected, actual) {
        (Value::Object(fields), _) => {
            let has_only_matchers = !fields.is_empty() && fields.keys().all(is_matcher);
            if !has_only_matchers && !actual.is_some_and(Value::is_object) {
                return Err(Mismatch::new(Expected::Value(expected), actual));
            }
            for (key, field) in fields {
                if is_matcher(key) {
                    apply(key, field, actual)?;
                } else {
                    check(field, actual.and_then(|actual| actual.get(key)))
                        .map_err(|mismatch| mismatch.under(key))?;
                }
            }
            true
        }
        (Value::Array(items), Some(Value::Array(found))) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                check(item, found.get(index)).map_err(|mismatch| mismatch.under(index))?;
            }
            true
        }
        _ => actual.is_some_and(|actual| json::same(expected, actual)),
    };
    if is_met {
        Ok(())
    } else {
        Err(Mismatch::new(Expected::Value(expected), actual))
    }
}

fn apply<'a>(
    matcher: &'a str,
    argument: &'a Value,
    actual: Option<&'a Value>,
) -> Result<(), Mismatch<'a>> {
    let lengths = || actual.and_then(length).zip(argument.as_u64());
    let is_met = match (matcher, argument, actual) {
        ("$absent", ..) => *argument == actual.is_none(),
        ("$not", ..) => check(argument, actual).is_err(),
        ("$one_of", Value::Array(choices), _) => {
            choices.iter().any(|choice| check(choice, actual).is_ok())
        }
        ("$exact", _, Some(actual)) => json::same(argument, actual),
        ("$length", ..) => lengths().is_some_and(|(length, wanted)| length == wanted),
        ("$min_length", ..) => lengths().is_some_and(|(length, least)| length >= least),
        ("$type", _, Some(actual)) => argument == type_name(actual),
        ("$pattern", Value::String(pattern), Some(Value::String(text))) => {
            Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(text))
        }
        ("$contains", Value::String(part), Some(Value::String(text))) => text.contains(part),
        ("$contains", _, Some(Value::Array(items))) => {
            items.iter().any(|item| check(argument, Some(item)).is_ok())
        }
        ("$any_order", Value::Array(wanted), Some(Value::Array(items))) => {
            return match first_unmatched(wanted, items) {
                Some(unmatched) => Err(Mismatch::new(Expected::ItemLike(unmatched), actual)),
                None => Ok(()),
            };
        }
        ("$each", _, Some(Value::Array(items))) => {
            for (index, item) in items.iter().enumerate() {
                check(argument, Some(item)).map_err(|mismatch| mismatch.under(index))?;
            }
            true
        }
        _ => false,
    };
    if is_met {
        Ok(())
    } else {
        Err(Mismatch::new(Expected::Matcher(matcher, argument), actual))
    }
}

fn length(value: &Value) -> Option<u64> {
    match value {
        Value::Array(items) => Some(items.len() as u64),
        Value::Object(fields) => Some(fields.len() as u64),
        Value::String(text) => Some(text.chars().count() as u64),
        _ => None,
    }
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// Each wanted item needs an item of its own, so this is a bipartite matching.
fn first_unmatched<'a>(wanted: &'a [Value], items: &[Value]) -> Option<&'a Value> {
    fn name(item: &Value) -> Option<&str> {
        item["name"].as_str().or(item.as_str())
    }
    // Catalogs are long, and their items have names.
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for (index, item) in items.iter().enumerate() {
        by_name.entry(name(item)).or_default().push(index);
    }
    let candidates_for = |want: &Value| {
        let mut among = match name(want) {
            Some(name) => by_name.get(&Some(name)).cloned().unwrap_or_default(),
            None => Vec::from_iter(0..items.len()),
        };
        among.retain(|&index| check(want, Some(&items[index])).is_ok());
        among
    };
    let candidates: Vec<_> = wanted.iter().map(candidates_for).collect();
    let mut holders = HashMap::new();
    let unmatched = (0..wanted.len())
        .find(|&want| !assign(want, &candidates, &mut holders, &mut HashSet::new()))?;
    Some(&wanted[unmatched])
}

/// Finds an item for `want`. If none is free, the holder of one must find another.
fn assign(
    want: usize,
    candidates: &[Vec<usize>],
    holders: &mut HashMap<usize, usize>,
    tried: &mut HashSet<usize>,
) -> bool {
    let mut own = candidates[want].iter().copied();
    let free = own.clone().find(|item| !holders.contains_key(item));
    let found = free.or_else(|| {
        own.find(|&item| tried.insert(item) && assign(holders[&item], candidates, holders, tried))
    });
    let Some(item) = found else { return false };
    holders.insert(item, want);
    true
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn each_rule_accepts_and_refuses() {
        for (expected, good, bad) in [
            (json!({}), json!({ "a": 1 }), json!([])),
            (json!({ "a": null }), json!({ "a": null }), json!({})),
            (json!([{}]), json!([{}, 1]), json!([])),
            (json!([]), json!([]), json!([1])),
            (json!({ "$exact": 1 }), json!(1.0), json!(1.5)),
            (json!(["text"]), json!(["text", "b"]), json!(["other"])),
            (json!(1), json!(1.0), json!("1")),
            (json!(true), json!(true), json!("true")),
            (json!(-3260), json!(-3260), json!(-32602)),
            (
                json!(9007199254740993u64),
                json!(9007199254740993u64),
                json!(9007199254740992u64),
            ),
            (json!({ "$ref": "#" }), json!({ "$ref": "#" }), json!({})),
            (
                json!({ "a": { "$absent": true } }),
                json!({}),
                json!({ "a": null }),
            ),
            (json!({ "$pattern": "^a+$" }), json!("aa"), json!("ab")),
            (json!({ "$length": 1 }), json!("é"), json!([1, 2])),
            (
                json!({ "$min_length": 1, "$each": { "$type": "string" } }),
                json!(["a"]),
                json!(["a", 1]),
            ),
            (
                json!({ "$any_order": [{}, { "a": 1 }] }),
                json!([{ "a": 1 }, { "a": 2 }]),
                json!([{ "a": 1 }]),
            ),
            (
                json!({ "$one_of": [1, { "$not": { "$type": "number" } }] }),
                json!("x"),
                json!(2),
            ),
            (json!({ "$exact": [1] }), json!([1]), json!([1, 2])),
            (
                json!({ "$contains": { "a": 1 } }),
                json!([2, { "a": 1 }]),
                json!([2]),
            ),
        ] {
            validate(&expected).unwrap();
            assert_eq!(check(&expected, Some(&good)), Ok(()), "{expected}");
            assert!(check(&expected, Some(&bad)).is_err(), "{expected}");
        }
    }

    #[test]
    fn a_length_that_differs_is_given_and_a_cut_is_marked() {
        let message = check(&json!({ "$length": 1 }), Some(&json!("x".repeat(5000))))
            .unwrap_err()
            .to_string();
        assert!(
            message.contains("actual of length 5000: \"xx") && message.ends_with('…'),
            "{message}"
        );
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            any::<i64>().prop_map(Value::from),
            any::<bool>().prop_map(Value::from),
            "[a-c]{0,2}".prop_map(Value::from)
        ];
        leaf.prop_recursive(4, 30, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::btree_map("[a-c]", inner, 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_value_matches_itself_and_a_mismatch_points_at_the_change(value in any_json(), turns in prop::collection::vec(0..4usize, 4)) {
            prop_assert_eq!(check(&value, Some(&value)), Ok(()));
            let mut path = String::new();
            for turn in turns {
                match value.pointer(&path).unwrap() {
                    Value::Array(items) if turn < items.len() => path += &format!("/{turn}"),
                    Value::Object(fields) if turn < fields.len() => path += &format!("/{}", fields.keys().nth(turn).unwrap()),
                    _ => break,
                }
            }
            let mut changed = value.clone();
            *changed.pointer_mut(&path).unwrap() = Value::Null;
            prop_assert_eq!(check(&value, Some(&changed)).unwrap_err().path, path);
        }
    }
}
