//! The differences between two JSON values.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use bigdecimal::BigDecimal;
use cf_integration_sdk::{Check, Status, Value};
use serde_json::{Map, Number, value::Index};

use crate::times::without_times;

const SHOWN_LIMIT: usize = 150;

/// The same part of each reply.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub direct: &'a Value,
    pub routed: &'a Value,
    /// From a second direct reply, or else the same as `direct`.
    pub again: &'a Value,
}

pub struct Differences<'a> {
    pub found: Vec<Check>,
    request: &'a str,
    /// The routed name of each direct one.
    renamed: &'a BTreeMap<&'a str, &'a str>,
}

impl<'a> Differences<'a> {
    pub fn new(request: &'a str, renamed: &'a BTreeMap<&'a str, &'a str>) -> Self {
        Self {
            found: Vec::new(),
            request,
            renamed,
        }
    }

    pub fn add(&mut self, kind: &str, path: &str, detail: &str, fault: &str) {
        let difference = format!("{kind} {path}");
        let check = Check::new(
            self.request,
            &difference,
            Status::Failure,
            format!("{difference}: {detail}"),
        );
        self.found.push(check.fault(fault));
    }

    pub fn between_notifications(&mut self, sides: Sides) {
        let sent = items(sides.direct).len();
        let arrived = items(sides.routed).len();
        let kind = match sent.cmp(&arrived) {
            Ordering::Equal => return self.between("/notifications", sides),
            Ordering::Greater => "lost",
            Ordering::Less => "added",
        };
        let detail = format!("{sent} were sent, and {arrived} arrived");
        self.add(kind, "/notifications", &detail, &detail);
    }

    /// Catalogs are matched by name, since their order means nothing.
    pub fn between_lists(&mut self, sides: Sides) {
        let again: BTreeMap<_, _> = items(sides.again)
            .iter()
            .map(|item| (name(item), item))
            .collect();
        let mut others = BTreeMap::new();
        for item in items(sides.routed) {
            if others.insert(name(item), item).is_some() {
                self.add(
                    "repeated",
                    &format!("/{}", name(item)),
                    "it is listed twice",
                    "repeated",
                );
            }
        }
        for direct in items(sides.direct) {
            let name = name(direct);
            let path = format!("/{name}");
            match others.remove(self.renamed.get(name).unwrap_or(&name)) {
                Some(routed) => {
                    let again = again.get(name).unwrap_or(&direct);
                    self.between(
                        &path,
                        Sides {
                            direct,
                            routed,
                            again,
                        },
                    );
                }
                None => self.add("missing", &path, "it is not listed", "missing"),
            }
        }
        for extra in others.into_keys() {
            self.add(
                "added",
                &format!("/{extra}"),
                "only the gateway lists it",
                "added",
            );
        }
    }

    pub fn between(&mut self, path: &str, sides: Sides) {
        match (sides.direct, sides.routed) {
            (Value::Object(direct), Value::Object(routed)) => {
                let added = routed.keys().filter(|key| !direct.contains_key(*key));
                for key in direct
                    .keys()
                    .chain(added)
                    .filter(|key| !is_incidental(path, key))
                {
                    self.between_parts(&format!("{path}/{key}"), sides, key);
                }
            }
            (Value::Array(direct), Value::Array(routed)) => {
                for index in 0..direct.len().max(routed.len()) {
                    self.between_parts(&format!("{path}/{index}"), sides, index);
                }
            }
            _ if self.is_unchanged(path, sides) => {}
            (direct, routed) => {
                let detail = format!("{} became {}", shown(direct), shown(routed));
                self.add("changed", path, &detail, &format!("it is {routed}"));
            }
        }
    }

    fn between_parts(&mut self, path: &str, sides: Sides, step: impl Index + Copy) {
        let says_nothing = |part: &Value| {
            let is_all_incidental = |fields: &Map<_, _>| {
                !fields.is_empty() && fields.keys().all(|key| is_incidental(path, key))
            };
            part.as_object().is_some_and(is_all_incidental)
        };
        match (sides.direct.get(step), sides.routed.get(step)) {
            (Some(direct), Some(routed)) => {
                let again = sides.again.get(step).unwrap_or(direct);
                self.between(
                    path,
                    Sides {
                        direct,
                        routed,
                        again,
                    },
                );
            }
            (Some(part), None) if !says_nothing(part) => {
                self.add(
                    "dropped",
                    path,
                    &format!("it was {}", shown(part)),
                    "dropped",
                );
            }
            (None, Some(part)) if !says_nothing(part) => {
                self.add(
                    "added",
                    path,
                    &format!("it is {}", shown(part)),
                    &format!("it is {part}"),
                );
            }
            _ => {}
        }
    }

    fn is_unchanged(&self, path: &str, sides: Sides) -> bool {
        match (sides.direct, sides.routed) {
            (direct, routed) if direct == routed => true,
            (Value::Number(direct), Value::Number(routed)) => is_same_number(direct, routed),
            (Value::String(direct), Value::String(routed)) => {
                let is_renamed = path.ends_with("/name")
                    && self.renamed.get(direct.as_str()) == Some(&routed.as_str());
                let varies = sides.again != sides.direct;
                is_renamed || (varies && without_times(direct) == without_times(routed))
            }
            _ => false,
        }
    }
}

/// Whether a field names who answered, or is made up afresh for each reply.
fn is_incidental(path: &str, key: &str) -> bool {
    matches!(
        (path, key),
        ("/result/_meta", "io.modelcontextprotocol/serverInfo") | ("/result", "requestState")
    )
}

/// 50 and 50.0 are one number. No number is its neighbour.
fn is_same_number(direct: &Number, routed: &Number) -> bool {
    match (
        direct.as_str().parse::<BigDecimal>(),
        routed.as_str().parse::<BigDecimal>(),
    ) {
        (Ok(direct), Ok(routed)) => direct == routed,
        _ => false,
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn name(item: &Value) -> &str {
    ["uri", "uriTemplate", "name"]
        .into_iter()
        .find_map(|key| item[key].as_str())
        .unwrap_or_default()
}

fn shown(value: &Value) -> String {
    let mut text = value.to_string();
    if let Some((end, _)) = text.char_indices().nth(SHOWN_LIMIT) {
        text.replace_range(end.., "…");
    }
    text
}
