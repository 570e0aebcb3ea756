//! One value for a schema: the simplest, or a random one.

use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use schema::{Alternative, Schema, Type};
use serde_json::{Map, Value};

use super::text::{Patterns, Text};
use super::{Options, numbers};

const DEPTH_LIMIT: usize = 16;
/// Below this depth a random value has only what is required, so that recursion ends.
const RANDOM_DEPTH: usize = 4;
/// Of the parts that are tried for one value.
const SIZE_LIMIT: usize = 2_000;
/// A long text counts as several parts.
const BYTES_PER_PART: usize = 1_000;
const TRIES_FOR_UNIQUE: usize = 20;

/// How much of what is optional a value gets.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Simplest,
    Random,
}

/// Where in the arguments a value goes.
#[derive(Clone, Copy, Default)]
pub struct Place<'a> {
    /// The nearest property, whose name may say that it is an address.
    pub name: &'a str,
    pub depth: usize,
}

pub struct Maker {
    pub options: Options,
    pub rng: StdRng,
    pub patterns: Patterns,
    size: usize,
    /// The first thing that no value could be made for.
    obstacle: Option<String>,
}

impl<'a> Place<'a> {
    pub fn property(self, name: &'a str) -> Self {
        Self {
            name,
            depth: self.depth + 1,
        }
    }

    pub fn item(self) -> Self {
        self.property(self.name)
    }
}

impl Maker {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            rng: StdRng::seed_from_u64(options.seed),
            patterns: Patterns::default(),
            size: 0,
            obstacle: None,
        }
    }

    pub fn why_nothing(&self) -> String {
        let obstacle = self
            .obstacle
            .as_deref()
            .unwrap_or("nothing that was tried meets it");
        format!("no valid arguments could be made for its inputSchema: {obstacle}")
    }

    pub fn random(&mut self, schema: &Schema) -> Option<Value> {
        self.size = 0;
        self.value(schema, Place::default(), Style::Random)
    }

    pub fn simplest(&mut self, schema: &Schema, place: Place) -> Option<Value> {
        self.size = 0;
        self.value(schema, place, Style::Simplest)
    }

    pub fn simplest_of(&mut self, alternative: &Alternative, place: Place) -> Option<Value> {
        self.size = 0;
        self.value_of(alternative, place, Style::Simplest)
    }

    pub fn array_of_length(
        &mut self,
        array: &Alternative,
        length: usize,
        place: Place,
    ) -> Option<Value> {
        self.size = 0;
        self.items(array, length, place, Style::Simplest)
    }

    pub fn alternatives<'a>(&mut self, schema: &Schema<'a>) -> Vec<Alternative<'a>> {
        match schema.alternatives() {
            Ok(alternatives) => alternatives,
            Err(why) => {
                self.note_obstacle(why.to_string());
                Vec::new()
            }
        }
    }

    fn note_obstacle(&mut self, why: String) {
        self.obstacle.get_or_insert(why);
    }

    fn value(&mut self, schema: &Schema, place: Place, mut style: Style) -> Option<Value> {
        self.size += 1;
        if self.size > SIZE_LIMIT || place.depth > DEPTH_LIMIT {
            self.note_obstacle(format!(
                "it requires more than the limit of {SIZE_LIMIT} values or {DEPTH_LIMIT} levels"
            ));
            return None;
        }
        if place.depth > RANDOM_DEPTH {
            style = Style::Simplest;
        }

        let mut alternatives = self.alternatives(schema);
        if style == Style::Random {
            alternatives.shuffle(&mut self.rng);
        } else if place.depth > RANDOM_DEPTH {
            alternatives.sort_by_key(|one| matches!(one.kind, Type::Object | Type::Array));
        }
        alternatives
            .iter()
            .find_map(|alternative| self.value_of(alternative, place, style))
    }

    fn value_of(&mut self, alternative: &Alternative, place: Place, style: Style) -> Option<Value> {
        let is_random = style == Style::Random;
        if let Some(values) = alternative.values() {
            let chosen = if is_random {
                values.choose(&mut self.rng)
            } else {
                values.first()
            };
            return chosen.copied().cloned();
        }
        match alternative.kind {
            Type::Null => Some(Value::Null),
            Type::Boolean => Some((is_random && self.rng.random()).into()),
            Type::Integer | Type::Number if is_random => {
                numbers::random(alternative, &mut self.rng)
            }
            Type::Integer | Type::Number => numbers::simplest(alternative),
            Type::String => self.string(alternative, place, style),
            Type::Array => self.array(alternative, place, style),
            Type::Object => self.object(alternative, place, style),
        }
    }

    fn string(&mut self, string: &Alternative, place: Place, style: Style) -> Option<Value> {
        let text = Text::new(string, place.name, &mut self.patterns);
        let made = match style {
            Style::Simplest => text.simplest(&mut self.rng),
            Style::Random => text.random(&mut self.rng),
        };
        if made.is_none() {
            self.note_obstacle(format!(
                "no text meets the pattern and length of `{}`",
                place.name
            ));
        }
        let made = made?;
        self.size += made.len() / BYTES_PER_PART;
        Some(made.into())
    }

    /// An empty array would try nothing of its items, so it has one where it can.
    fn array(&mut self, array: &Alternative, place: Place, style: Style) -> Option<Value> {
        let least = array.at_least("minItems");
        let wanted = match style {
            Style::Random => least.saturating_add(self.rng.random_range(0..=3)),
            Style::Simplest if place.depth > RANDOM_DEPTH => least,
            Style::Simplest => least.max(array.tuple_length()).max(1),
        };
        let wanted = wanted.min(array.at_most("maxItems").unwrap_or(wanted));
        match self.items(array, wanted, place, style) {
            None if wanted > least => self.items(array, least, place, style),
            made => made,
        }
    }

    fn items(
        &mut self,
        array: &Alternative,
        length: usize,
        place: Place,
        style: Style,
    ) -> Option<Value> {
        let is_set = array.each("uniqueItems").any(|flag| flag == true);
        let mut items = Vec::new();
        for index in 0..length {
            let schema = array.item(index);
            let size_before = self.size;
            let mut item = self.value(&schema, place.item(), style)?;
            // If the rest are as large, the limit is met at once, which spares making them.
            let expected = (self.size - size_before).saturating_mul(length - index);
            if index >= array.tuple_length() && expected > 2 * SIZE_LIMIT {
                self.size = SIZE_LIMIT;
            }
            for _ in 0..TRIES_FOR_UNIQUE {
                if !is_set || !items.contains(&item) {
                    break;
                }
                item = self.value(&schema, place.item(), Style::Random)?;
            }
            items.push(item);
        }
        Some(items.into())
    }

    fn object(&mut self, object: &Alternative, place: Place, style: Style) -> Option<Value> {
        let mut fields = Map::new();
        for name in object.required() {
            let value = self.value(&object.property(name), place.property(name), style)?;
            fields.insert(name.into(), value);
        }

        let least = object.at_least("minProperties");
        for name in optional_names(object) {
            let is_wanted = fields.len() < least || (style == Style::Random && self.rng.random());
            if is_wanted
                && !fields.contains_key(name)
                && let Some(value) = self.value(&object.property(name), place.property(name), style)
            {
                fields.insert(name.into(), value);
            }
        }
        Some(fields.into())
    }
}

/// The names that may be given. A map, whose schema is for any name, gets one that is made up.
pub fn optional_names<'a>(object: &Alternative<'a>) -> Vec<&'a str> {
    let mut names = object.property_names();
    let others = object.other_property();
    if !others.allows_anything() && !others.allows_nothing() {
        names.push("key");
    }
    names
}
