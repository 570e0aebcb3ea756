//! Whether a schema is small enough to give to a validator, which has no limits of its own.

use std::collections::HashMap;
use std::fmt;

use serde_json::Value;

use crate::{resolve, subschemas};

/// Of the parts that apply to one value, with each reference followed.
const PART_LIMIT: usize = 50_000;
const NESTING_LIMIT: usize = 100;
/// A reference that is no JSON pointer is looked for in the whole schema.
const SEARCH_LIMIT: usize = 1_000_000;

/// Their schemas apply to the same value as the schema that has them.
const IN_PLACE: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];

#[derive(Debug, PartialEq)]
pub enum TooLarge {
    Parts,
    Nesting,
    Searches,
}

struct Counter<'a> {
    root: &'a Value,
    counts: HashMap<*const Value, Count>,
}

#[derive(Clone, Copy, Default)]
struct Count {
    parts: usize,
    nesting: usize,
}

pub fn check_size(root: &Value) -> Result<(), TooLarge> {
    let parts = subschemas(root);
    let references = parts.iter().filter_map(|(_, part)| part["$ref"].as_str());
    let searches = references.filter(|reference| !reference.starts_with("#/"));
    if searches.count() * parts.len() > SEARCH_LIMIT {
        return Err(TooLarge::Searches);
    }

    let mut counter = Counter {
        root,
        counts: HashMap::new(),
    };
    for (_, part) in parts {
        counter.count(part, 0)?;
    }
    Ok(())
}

impl<'a> Counter<'a> {
    fn count(&mut self, part: &'a Value, depth: usize) -> Result<Count, TooLarge> {
        let address = std::ptr::from_ref(part);
        if let Some(count) = self.counts.get(&address) {
            return Ok(*count);
        }
        if depth > NESTING_LIMIT {
            return Err(TooLarge::Nesting);
        }
        // A validator does not go round a cycle, so a way back here adds nothing.
        self.counts.insert(address, Count::default());

        let mut total = Count {
            parts: 1,
            nesting: 0,
        };
        for inner in self.in_place(part) {
            let count = self.count(inner, depth + 1)?;
            total.parts += count.parts;
            total.nesting = total.nesting.max(count.nesting + 1);
        }
        if total.parts > PART_LIMIT {
            return Err(TooLarge::Parts);
        }
        if total.nesting > NESTING_LIMIT {
            return Err(TooLarge::Nesting);
        }
        self.counts.insert(address, total);
        Ok(total)
    }

    fn in_place(&self, part: &'a Value) -> Vec<&'a Value> {
        let mut found = Vec::new();
        for keyword in IN_PLACE {
            match part.get(keyword) {
                Some(Value::Array(branches)) => found.extend(branches),
                Some(branch) => found.push(branch),
                None => {}
            }
        }
        if let Some(reference) = part["$ref"].as_str() {
            found.extend(resolve(self.root, reference));
        }
        found
    }
}

impl fmt::Display for TooLarge {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Parts => write!(
                formatter,
                "more than the limit of {PART_LIMIT} parts apply to one value"
            ),
            Self::Nesting => write!(
                formatter,
                "its references and branches go deeper than the limit of {NESTING_LIMIT}"
            ),
            Self::Searches => write!(
                formatter,
                "its references by name, times its parts, pass the limit of {SEARCH_LIMIT}"
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each definition has so many references to the next.
    fn chain(length: usize, width: usize) -> Value {
        let mut root = json!({ "$ref": "#/$defs/0" });
        for link in 0..length {
            let next = json!({ "$ref": format!("#/$defs/{}", link + 1) });
            root["$defs"][link.to_string()] = json!({ "anyOf": vec![next; width] });
        }
        root
    }

    #[test]
    fn references_that_multiply_or_go_on_and_on_are_refused() {
        assert_eq!(check_size(&chain(10, 2)), Ok(()));
        assert_eq!(check_size(&chain(22, 2)), Err(TooLarge::Parts));
        assert_eq!(check_size(&chain(200, 1)), Err(TooLarge::Nesting));

        let by_name = json!({ "anyOf": vec![json!({ "$ref": "#name" }); 2_000] });
        assert_eq!(check_size(&by_name), Err(TooLarge::Searches));
    }

    #[test]
    fn recursion_is_not_refused() {
        let tree =
            json!({ "anyOf": [{ "$ref": "#" }], "properties": { "child": { "$ref": "#" } } });
        assert_eq!(check_size(&tree), Ok(()));
    }
}
