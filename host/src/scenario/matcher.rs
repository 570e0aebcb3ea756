//! Matching: maps as subsets, arrays by position as a prefix, and scalars exactly.

use std::collections::HashMap;

use regex_lite::Regex;
use serde_json::{Number, Value};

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

#[derive(Debug, PartialEq)]
pub struct Mismatch {
    /// A JSON pointer.
    pub path: String,
    pub expected: String,
    pub actual: String,
}

impl Mismatch {
    fn new(expected: impl ToString, actual: Option<&Value>) -> Self {
        let actual =
            actual.map_or("nothing".into(), |actual| format!("{:.300}", actual.to_string()));
        Self { path: String::new(), expected: format!("{:.300}", expected.to_string()), actual }
    }

    fn under(self, step: impl std::fmt::Display) -> Self {
        Self { path: format!("/{step}{}", self.path), ..self }
    }
}

impl std::fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "at {}\nexpected {}\n  actual {}", self.path, self.expected, self.actual)
    }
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
    expected.as_array().into_iter().flatten().try_for_each(validate)
}

pub fn check(expected: &Value, actual: Option<&Value>) -> Result<(), Mismatch> {
    let mismatch = || Mismatch::new(expected, actual);
    match (expected, actual) {
        (Value::Object(fields), _) => {
            let is_matcher = |key: &String| MATCHERS.contains(&key.as_str());
            if (fields.is_empty() || !fields.keys().all(is_matcher))
                && !actual.is_some_and(Value::is_object)
            {
                return Err(mismatch());
            }
            fields.iter().try_for_each(|(key, field)| match is_matcher(key) {
                true => apply(key, field, actual),
                false => check(field, actual.and_then(|actual| actual.get(key)))
                    .map_err(|mismatch| mismatch.under(key)),
            })
        }
        (Value::Array(items), Some(Value::Array(found))) => {
            items.iter().enumerate().try_for_each(|(index, item)| {
                check(item, found.get(index)).map_err(|mismatch| mismatch.under(index))
            })
        }
        (Value::Number(own), Some(Value::Number(found))) if is_same_number(own, found) => Ok(()),
        _ if Some(expected) == actual => Ok(()),
        _ => Err(mismatch()),
    }
}

/// 1 and 1.0 are one number. A whole number that a double cannot hold is not its neighbour.
fn is_same_number(own: &Number, found: &Number) -> bool {
    own.as_f64()
        .is_some_and(|number| found.as_f64() == Some(number) && number.abs() < (1u64 << 53) as f64)
}

fn apply(matcher: &str, argument: &Value, actual: Option<&Value>) -> Result<(), Mismatch> {
    let length = match actual {
        Some(Value::Array(items)) => Some(items.len() as u64),
        Some(Value::Object(fields)) => Some(fields.len() as u64),
        Some(Value::String(text)) => Some(text.chars().count() as u64),
        _ => None,
    };
    let is_met = match (matcher, argument, actual) {
        ("$absent", ..) => *argument == actual.is_none(),
        ("$not", ..) => check(argument, actual).is_err(),
        ("$one_of", Value::Array(choices), _) => {
            choices.iter().any(|choice| check(choice, actual).is_ok())
        }
        ("$exact", ..) => Some(argument) == actual,
        ("$length", ..) => length.is_some() && length == argument.as_u64(),
        ("$min_length", ..) => {
            length.zip(argument.as_u64()).is_some_and(|(length, least)| length >= least)
        }
        ("$type", _, Some(actual)) => {
            let kinds = [
                actual.is_null(),
                actual.is_boolean(),
                actual.is_number(),
                actual.is_string(),
                actual.is_array(),
                actual.is_object(),
            ];
            TYPES.iter().zip(kinds).any(|(name, is_it)| is_it && argument == name)
        }
        ("$pattern", Value::String(pattern), Some(Value::String(text))) => {
            Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(text))
        }
        ("$contains", Value::String(part), Some(Value::String(text))) => text.contains(part),
        ("$contains", _, Some(Value::Array(items))) => {
            items.iter().any(|item| check(argument, Some(item)).is_ok())
        }
        ("$any_order", Value::Array(wanted), Some(Value::Array(items))) => {
            return in_any_order(wanted, items);
        }
        ("$each", _, Some(Value::Array(items))) => {
            return items.iter().enumerate().try_for_each(|(index, item)| {
                check(argument, Some(item)).map_err(|mismatch| mismatch.under(index))
            });
        }
        _ => false,
    };
    if is_met { Ok(()) } else { Err(Mismatch::new(format!("{matcher} {argument}"), actual)) }
}

/// Each wanted item needs an item of its own, so one that fits two may have to give way.
fn in_any_order(wanted: &[Value], items: &[Value]) -> Result<(), Mismatch> {
    fn seat(
        want: usize,
        candidates: &[Vec<usize>],
        holders: &mut HashMap<usize, usize>,
        tried: &mut Vec<usize>,
    ) -> bool {
        let free = candidates[want].iter().copied().find(|item| !holders.contains_key(item));
        let found = free.or_else(|| {
            candidates[want].iter().copied().find(|item| {
                !tried.contains(item) && {
                    tried.push(*item);
                    seat(holders[item], candidates, holders, tried)
                }
            })
        });
        found.inspect(|item| _ = holders.insert(*item, want)).is_some()
    }
    // Catalogs are long, and their items have names.
    let mut by_name = HashMap::<_, Vec<_>>::new();
    items.iter().enumerate().for_each(|(index, item)| {
        by_name.entry(item["name"].as_str().or(item.as_str())).or_default().push(index)
    });
    let everything = Vec::from_iter(0..items.len());
    let fitting = |want: &Value| {
        let among = want["name"]
            .as_str()
            .or(want.as_str())
            .map_or(&everything[..], |name| by_name.get(&Some(name)).map_or(&[], Vec::as_slice));
        among.iter().copied().filter(|index| check(want, Some(&items[*index])).is_ok()).collect()
    };
    let (candidates, mut holders): (Vec<_>, _) =
        (wanted.iter().map(fitting).collect(), HashMap::new());
    match (0..wanted.len()).find(|want| !seat(*want, &candidates, &mut holders, &mut Vec::new())) {
        Some(unseated) => Err(Mismatch::new(
            format!("an item like {}", wanted[unseated]),
            Some(&items[..items.len().min(20)].into()),
        )),
        None => Ok(()),
    }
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
            (json!(["text"]), json!(["text", "b"]), json!(["other"])),
            (json!(1), json!(1.0), json!("1")),
            (json!(true), json!(true), json!("true")),
            (json!(-3260), json!(-3260), json!(-32602)),
            (json!(9007199254740993u64), json!(9007199254740993u64), json!(9007199254740992u64)),
            (json!({ "$ref": "#" }), json!({ "$ref": "#" }), json!({})),
            (json!({ "a": { "$absent": true } }), json!({}), json!({ "a": null })),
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
            (json!({ "$one_of": [1, { "$not": { "$type": "number" } }] }), json!("x"), json!(2)),
            (json!({ "$exact": [1] }), json!([1]), json!([1, 2])),
            (json!({ "$contains": { "a": 1 } }), json!([2, { "a": 1 }]), json!([2])),
        ] {
            validate(&expected).unwrap();
            assert_eq!(check(&expected, Some(&good)), Ok(()), "{expected}");
            assert!(check(&expected, Some(&bad)).is_err(), "{expected}");
        }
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
