//! One way in which a value can meet a schema.

use std::collections::HashSet;

use serde_json::{Number, Value};

use crate::{Schema, Type};

#[derive(Clone)]
pub struct Alternative<'a> {
    pub kind: Type,
    pub(crate) root: &'a Value,
    /// The keywords of each apply. Their references and combinators are already followed.
    pub(crate) parts: Vec<&'a Value>,
}

#[derive(Clone, Copy)]
pub struct Bound<'a> {
    pub keyword: &'static str,
    pub number: &'a Number,
    pub is_exclusive: bool,
}

impl Bound<'_> {
    pub fn value(self) -> f64 {
        self.number.as_f64().unwrap_or_default()
    }
}

impl<'a> Alternative<'a> {
    /// The keyword's value in each part that has it.
    pub fn each(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.get(keyword))
    }

    /// The only values that `enum` and `const` leave, if there is either.
    pub fn values(&self) -> Option<Vec<&'a Value>> {
        let constants = self.each("const").map(std::slice::from_ref);
        let lists = self.each("enum").filter_map(Value::as_array);
        let mut sets = constants.chain(lists.map(Vec::as_slice));
        let mut values: Vec<_> = sets.next()?.iter().collect();
        values.retain(|value| self.kind.includes(Type::of(value)));
        for set in sets {
            let set = HashSet::<&Value>::from_iter(set);
            values.retain(|value| set.contains(value));
        }
        Some(values)
    }

    pub fn lower(&self) -> Option<Bound<'a>> {
        let bounds = self.bounds("minimum", "exclusiveMinimum");
        bounds.into_iter().max_by(|a, b| {
            let by_value = a.value().total_cmp(&b.value());
            by_value.then(a.is_exclusive.cmp(&b.is_exclusive))
        })
    }

    pub fn upper(&self) -> Option<Bound<'a>> {
        let bounds = self.bounds("maximum", "exclusiveMaximum");
        bounds.into_iter().min_by(|a, b| {
            let by_value = a.value().total_cmp(&b.value());
            by_value.then(b.is_exclusive.cmp(&a.is_exclusive))
        })
    }

    fn bounds(&self, inclusive: &'static str, exclusive: &'static str) -> Vec<Bound<'a>> {
        let mut bounds = Vec::new();
        for part in &self.parts {
            for keyword in [inclusive, exclusive] {
                if let Some(number) = part[keyword].as_number() {
                    bounds.push(Bound {
                        keyword,
                        number,
                        // Draft 4 has a flag beside the bound.
                        is_exclusive: keyword == exclusive || part[exclusive] == true,
                    });
                }
            }
        }
        bounds
    }

    /// For a keyword such as `minLength`.
    pub fn at_least(&self, keyword: &str) -> usize {
        self.counts(keyword).max().unwrap_or(0)
    }

    /// For a keyword such as `maxLength`.
    pub fn at_most(&self, keyword: &str) -> Option<usize> {
        self.counts(keyword).min()
    }

    fn counts(&self, keyword: &str) -> impl Iterator<Item = usize> {
        let counts = self.each(keyword).filter_map(Value::as_f64);
        counts.map(|count| count as usize)
    }

    pub fn required(&self) -> Vec<&'a str> {
        let lists = self.each("required").filter_map(Value::as_array);
        distinct(lists.flatten().filter_map(Value::as_str))
    }

    /// Those under `properties`, in their order.
    pub fn property_names(&self) -> Vec<&'a str> {
        let maps = self.each("properties").filter_map(Value::as_object);
        distinct(maps.flat_map(|map| map.keys()).map(String::as_str))
    }

    pub fn property(&self, name: &str) -> Schema<'a> {
        self.inner(|part| part["properties"].get(name).or(for_other_names(part)))
    }

    /// For a property that the schema does not name.
    pub fn other_property(&self) -> Schema<'a> {
        self.inner(for_other_names)
    }

    /// How many of an array's first items have a schema of their own.
    pub fn tuple_length(&self) -> usize {
        let tuples = self.each("prefixItems").chain(self.each("items"));
        let lengths = tuples.filter_map(Value::as_array).map(Vec::len);
        lengths.max().unwrap_or(0)
    }

    pub fn item(&self, index: usize) -> Schema<'a> {
        self.inner(|part| match part["items"].as_array() {
            Some(old_tuple) => old_tuple.get(index).or(part.get("additionalItems")),
            None => part["prefixItems"].get(index).or(part.get("items")),
        })
    }

    fn inner(&self, pick: impl Fn(&'a Value) -> Option<&'a Value>) -> Schema<'a> {
        Schema {
            root: self.root,
            parts: self.parts.iter().copied().filter_map(pick).collect(),
        }
    }
}

/// Beside `patternProperties` it depends on the name, which is left to a validator.
fn for_other_names(part: &Value) -> Option<&Value> {
    if part.get("patternProperties").is_some() {
        return None;
    }
    part.get("additionalProperties")
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    names.filter(|name| seen.insert(*name)).collect()
}
