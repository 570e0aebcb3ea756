//! Whether one schema allows all that another does, and where it does not.
//!
//! `narrow` is the schema whose values must all be allowed by `wide`.

use std::collections::{BTreeSet, HashMap};

use cf_integration_sdk::Value;
use schema::{Alternative, Schema, Type};

use crate::constraints;
use crate::loss::{Kind, Loss, Side};

/// Of the pairs of alternatives that are compared for one schema.
const PAIR_LIMIT: usize = 200_000;
const DEPTH_LIMIT: usize = 64;
/// A definition that is used in many places would otherwise repeat its losses without end.
const LOSS_LIMIT: usize = 100;

struct Comparison {
    side: Side,
    /// By the identities of the two schemas. A pair that is under way counts as having no loss.
    known: HashMap<(Vec<usize>, Vec<usize>), Vec<Loss>>,
    pairs: usize,
    depth: usize,
}

pub fn losses(side: Side, old: &Value, new: &Value) -> Vec<String> {
    if old == new {
        return Vec::new();
    }
    let (narrow, wide) = match side {
        Side::Input => (old, new),
        Side::Output => (new, old),
    };
    let mut comparison = Comparison {
        side,
        known: HashMap::new(),
        pairs: 0,
        depth: 0,
    };
    let losses = comparison.schemas(&Schema::new(narrow), &Schema::new(wide));
    losses.iter().map(|loss| loss.in_words(side)).collect()
}

impl Comparison {
    fn schemas(&mut self, narrow: &Schema, wide: &Schema) -> Vec<Loss> {
        if wide.allows_anything() {
            return Vec::new();
        }
        let key = (narrow.identity(), wide.identity());
        if let Some(losses) = self.known.get(&key) {
            return losses.clone();
        }
        if self.pairs > PAIR_LIMIT || self.depth > DEPTH_LIMIT {
            return vec![Loss::here(Kind::Unknown("the schema is too large".into()))];
        }

        self.known.insert(key.clone(), Vec::new());
        self.depth += 1;
        let losses = match (narrow.alternatives(), wide.alternatives()) {
            (Ok(narrow), Ok(wide)) => self.choices(&narrow, &wide),
            (Err(why), _) | (_, Err(why)) => vec![Loss::here(Kind::Unknown(why.to_string()))],
        };
        self.depth -= 1;
        self.known.insert(key, losses.clone());
        losses
    }

    /// Each narrow alternative is held to the wide one that suits it best.
    fn choices(&mut self, narrow: &[Alternative], wide: &[Alternative]) -> Vec<Loss> {
        let mut refused = Vec::new();
        let mut losses = Vec::new();
        for own in narrow {
            if let Some(values) = values_of(own) {
                let is_admitted = |value: &Value| {
                    wide.iter()
                        .any(|other| constraints::admits(own, other, value))
                };
                let lost = values.iter().filter(|value| !is_admitted(value));
                refused.extend(lost.map(Value::to_string));
                continue;
            }
            match self.fewest_losses(own, wide) {
                Some(fewest) => losses.extend(fewest),
                None => refused.push(own.kind.with_article()),
            }
        }

        if !refused.is_empty() {
            refused.dedup();
            losses.insert(0, Loss::here(Kind::Refuses(refused.join(" or "))));
        }
        let mut seen = BTreeSet::new();
        losses.retain(|loss| seen.insert(loss.in_words(self.side)));
        losses.truncate(LOSS_LIMIT);
        losses
    }

    fn fewest_losses(&mut self, own: &Alternative, wide: &[Alternative]) -> Option<Vec<Loss>> {
        let mut fewest: Option<Vec<Loss>> = None;
        for other in wide.iter().filter(|other| other.kind.includes(own.kind)) {
            let losses = self.alternatives(own, other);
            if losses.is_empty() {
                return Some(losses);
            }
            if fewest
                .as_ref()
                .is_none_or(|fewest| losses.len() < fewest.len())
            {
                fewest = Some(losses);
            }
        }
        fewest
    }

    fn alternatives(&mut self, narrow: &Alternative, wide: &Alternative) -> Vec<Loss> {
        self.pairs += 1;
        if let Some(values) = wide.values() {
            let values: Vec<_> = values.into_iter().cloned().collect();
            return vec![Loss::here(Kind::constraint("enum", values))];
        }

        let unmet = constraints::unmet(narrow, wide);
        let mut losses: Vec<_> = unmet.into_iter().map(Loss::here).collect();
        match narrow.kind {
            Type::Object => losses.extend(self.properties(narrow, wide)),
            Type::Array => losses.extend(self.items(narrow, wide)),
            _ => {}
        }
        losses
    }

    fn properties(&mut self, narrow: &Alternative, wide: &Alternative) -> Vec<Loss> {
        let (old, new) = match self.side {
            Side::Input => (narrow, wide),
            Side::Output => (wide, narrow),
        };
        let kept = BTreeSet::from_iter(new.property_names());
        let mut removed = BTreeSet::new();
        let mut losses = Vec::new();
        // No caller knows a property that is new, so it can break one only by being required.
        for name in old.property_names() {
            if kept.contains(name) {
                let inner = self.schemas(&narrow.property(name), &wide.property(name));
                losses.extend(inner.into_iter().map(|loss| loss.under(name)));
            } else {
                removed.insert(name);
                losses.push(Loss::here(Kind::Removed).under(name));
            }
        }

        let present = BTreeSet::from_iter(narrow.required());
        for name in wide.required() {
            if !present.contains(name) && !removed.contains(name) {
                losses.push(Loss::here(Kind::Requires).under(name));
            }
        }
        losses.extend(self.other_properties(&narrow.other_property(), &wide.other_property()));
        losses
    }

    fn other_properties(&mut self, narrow: &Schema, wide: &Schema) -> Vec<Loss> {
        if !wide.allows_nothing() {
            let inner = self.schemas(narrow, wide);
            return inner.into_iter().map(|loss| loss.under("*")).collect();
        }
        // Further properties in a result take nothing from its reader.
        if narrow.allows_nothing() || self.side == Side::Output {
            return Vec::new();
        }
        vec![Loss::here(Kind::Refuses("other properties".into()))]
    }

    fn items(&mut self, narrow: &Alternative, wide: &Alternative) -> Vec<Loss> {
        let tuple_length = narrow.tuple_length().max(wide.tuple_length());
        let length = narrow.at_most("maxItems").unwrap_or(usize::MAX);
        let mut losses = Vec::new();
        for index in (0..=tuple_length).take(length) {
            let step = if index == tuple_length {
                "*".into()
            } else {
                index.to_string()
            };
            let inner = self.schemas(&narrow.item(index), &wide.item(index));
            losses.extend(inner.into_iter().map(|loss| loss.under(&step)));
        }
        losses
    }
}

/// All of its values, if they can be listed.
fn values_of(alternative: &Alternative) -> Option<Vec<Value>> {
    match (alternative.values(), alternative.kind) {
        (Some(values), _) => Some(values.into_iter().cloned().collect()),
        (None, Type::Boolean) => Some(vec![true.into(), false.into()]),
        (None, Type::Null) => Some(vec![Value::Null]),
        (None, _) => None,
    }
}
