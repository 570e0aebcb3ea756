//! Following references and multiplying out `allOf`, `anyOf`, `oneOf` and `if`.

use std::fmt;

use serde_json::Value;

use crate::{Alternative, Type, resolve};

/// Of the keywords that are followed for one value.
const STEP_LIMIT: usize = 5_000;
const NESTING_LIMIT: usize = 100;

/// All that applies to one value: parts of a document, each of which it must meet.
#[derive(Clone)]
pub struct Schema<'a> {
    pub(crate) root: &'a Value,
    pub(crate) parts: Vec<&'a Value>,
}

/// A schema has more combinations than we go through.
#[derive(Debug)]
pub struct TooComplex;

#[derive(Clone)]
enum Pending<'a> {
    Part(&'a Value),
    /// One of these lists of parts applies.
    Choice(Vec<Vec<&'a Value>>),
}

struct Expansion<'a> {
    root: &'a Value,
    steps: usize,
    alternatives: Vec<Alternative<'a>>,
}

impl<'a> Schema<'a> {
    pub fn new(root: &'a Value) -> Self {
        Self {
            root,
            parts: vec![root],
        }
    }

    /// Together they allow every valid value. They ignore `not`, and that `oneOf` is exclusive.
    pub fn alternatives(&self) -> Result<Vec<Alternative<'a>>, TooComplex> {
        let mut expansion = Expansion {
            root: self.root,
            steps: 0,
            alternatives: Vec::new(),
        };
        let pending = self.parts.iter().copied().map(Pending::Part).collect();
        expansion.expand(pending, Vec::new(), 0)?;
        Ok(expansion.alternatives)
    }

    /// Whether nothing is said of the value.
    pub fn allows_anything(&self) -> bool {
        let is_empty = |part: &Value| part.as_object().is_some_and(|part| part.is_empty());
        self.parts
            .iter()
            .all(|part| *part == true || is_empty(part))
    }

    pub fn allows_nothing(&self) -> bool {
        self.parts.iter().any(|part| *part == false)
    }

    /// The same for the same parts of the same document, so that recursion can be noticed.
    pub fn identity(&self) -> Vec<usize> {
        let address = |part: &&Value| std::ptr::from_ref(*part).addr();
        self.parts.iter().map(address).collect()
    }
}

impl<'a> Expansion<'a> {
    fn expand(
        &mut self,
        mut pending: Vec<Pending<'a>>,
        mut parts: Vec<&'a Value>,
        nesting: usize,
    ) -> Result<(), TooComplex> {
        while let Some(next) = pending.pop() {
            self.steps += 1;
            if self.steps > STEP_LIMIT || nesting > NESTING_LIMIT {
                return Err(TooComplex);
            }
            match next {
                Pending::Part(Value::Bool(false)) => return Ok(()),
                Pending::Part(part) if parts.iter().any(|known| std::ptr::eq(*known, part)) => {}
                Pending::Part(part) => {
                    parts.push(part);
                    pending.extend(self.implied_by(part));
                }
                Pending::Choice(branches) => {
                    for branch in branches {
                        let mut pending = pending.clone();
                        pending.extend(branch.into_iter().map(Pending::Part));
                        self.expand(pending, parts.clone(), nesting + 1)?;
                    }
                    return Ok(());
                }
            }
        }
        self.add_each_type(&parts);
        Ok(())
    }

    fn implied_by(&self, part: &'a Value) -> Vec<Pending<'a>> {
        let mut implied = Vec::new();
        for keyword in ["anyOf", "oneOf"] {
            if let Some(branches) = part[keyword].as_array() {
                let branches = branches.iter().map(|branch| vec![branch]);
                implied.push(Pending::Choice(branches.collect()));
            }
        }
        if let Some(condition) = part.get("if") {
            let met = [condition].into_iter().chain(part.get("then")).collect();
            let unmet = Vec::from_iter(part.get("else"));
            implied.push(Pending::Choice(vec![met, unmet]));
        }

        let all = part["allOf"].as_array().into_iter().flatten();
        implied.extend(all.map(Pending::Part));
        if let Some(reference) = part["$ref"].as_str() {
            implied.extend(resolve(self.root, reference).map(Pending::Part));
        }
        implied
    }

    fn add_each_type(&mut self, parts: &[&'a Value]) {
        let allows = |kind: Type| {
            let mut declared = parts.iter().filter_map(|part| part.get("type"));
            declared.all(|names| {
                let is_named = |wider: Type| wider.includes(kind) && wider.is_named_in(names);
                Type::ALL.into_iter().any(is_named)
            })
        };
        for kind in Type::ALL {
            let is_in_wider = kind == Type::Integer && allows(Type::Number);
            if !allows(kind) || is_in_wider {
                continue;
            }
            let alternative = Alternative {
                kind,
                root: self.root,
                parts: parts.to_vec(),
            };
            if alternative.values().is_none_or(|values| !values.is_empty()) {
                self.alternatives.push(alternative);
            }
        }
    }
}

impl fmt::Display for TooComplex {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "its branches combine in more ways than the limit of {STEP_LIMIT}"
        )
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn references_and_branches_become_plain_alternatives() {
        let root = json!({
            "$defs": { "small": { "type": "integer", "maximum": 5 } },
            "allOf": [{ "minimum": 1 }],
            "anyOf": [{ "$ref": "#/$defs/small" }, { "enum": ["a", null] }, false],
        });
        let alternatives = Schema::new(&root).alternatives().unwrap();

        let kinds: Vec<_> = alternatives.iter().map(|one| one.kind).collect();
        assert_eq!(kinds, [Type::Integer, Type::String, Type::Null]);
        assert_eq!(alternatives[0].lower().unwrap().value(), 1.0);
        assert_eq!(alternatives[0].upper().unwrap().value(), 5.0);
    }

    #[test]
    fn a_cycle_ends_and_too_many_combinations_are_refused() {
        let cycle = json!({ "type": "null", "allOf": [{ "$ref": "#" }] });
        assert_eq!(Schema::new(&cycle).alternatives().unwrap().len(), 1);

        let huge = json!({ "allOf": vec![json!({ "anyOf": [{}, {}] }); 40] });
        assert!(Schema::new(&huge).alternatives().is_err());
    }
}
