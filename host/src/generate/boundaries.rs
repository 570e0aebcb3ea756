//! The values at each edge of a schema, and those just beyond one edge.

use schema::{Alternative, Schema, Type};
use serde_json::{Value, json};

use super::maker::{Maker, Place, optional_names};
use super::text::Text;
use super::{Case, formats, numbers};

/// How many places of a schema are gone through. Each part shares its room among its own parts,
/// which bounds a recursive or huge schema.
const ROOM: usize = 4_096;
const DEPTH_LIMIT: usize = 8;
const LONGEST_ARRAY: usize = 1_000;

impl Maker {
    /// The first few already touch every property, in case not all are used.
    pub fn boundaries(&mut self, schema: &Schema) -> Vec<Case> {
        self.cases(schema, Place::default(), ROOM)
    }

    fn cases(&mut self, schema: &Schema, place: Place, room: usize) -> Vec<Case> {
        if room == 0 || place.depth > DEPTH_LIMIT {
            return Vec::from_iter(self.simplest(schema, place).map(Case::valid));
        }
        let alternatives = self.alternatives(schema);
        let share = room / alternatives.len().max(1);
        let mut lists = Vec::new();
        for alternative in &alternatives {
            lists.push(self.cases_of(alternative, place, share));
        }
        lists.push(wrong_types(&alternatives, place));
        self.interleave(lists)
    }

    fn cases_of(&mut self, alternative: &Alternative, place: Place, room: usize) -> Vec<Case> {
        if let Some(values) = alternative.values() {
            return members(alternative.kind, values);
        }
        match alternative.kind {
            Type::Null => vec![Case::valid(Value::Null)],
            Type::Boolean => vec![Case::valid(false), Case::valid(true)],
            Type::Integer | Type::Number => {
                numbers::boundaries(alternative, self.options.is_gentle)
            }
            Type::String => {
                let text = Text::new(alternative, place.name, &mut self.patterns);
                text.boundaries(&mut self.rng, self.options.is_gentle)
            }
            Type::Array => self.arrays(alternative, place, room).unwrap_or_default(),
            Type::Object => self.objects(alternative, place, room).unwrap_or_default(),
        }
    }

    fn arrays(&mut self, array: &Alternative, place: Place, room: usize) -> Option<Vec<Case>> {
        let simplest = self.simplest_of(array, place)?;
        let items = simplest.as_array()?;
        let mut lists = vec![self.lengths(array, place)];
        if let Some(first) = items.first()
            && array.each("uniqueItems").any(|flag| flag == true)
        {
            let mut repeating = items.clone();
            repeating.truncate(
                array
                    .at_most("maxItems")
                    .unwrap_or(usize::MAX)
                    .saturating_sub(1),
            );
            repeating.push(first.clone());
            lists.push(vec![Case::invalid(repeating, "repeats an item")]);
        }

        let varied = items.len().min(array.tuple_length() + 1);
        for index in 0..varied {
            let cases = self.cases(&array.item(index), place.item(), room / varied);
            let embedded = cases.into_iter().map(|case| {
                let mut whole = simplest.clone();
                whole[index] = case.value.clone();
                case.within(whole, &index.to_string())
            });
            lists.push(embedded.collect());
        }
        Some(self.interleave(lists))
    }

    fn lengths(&mut self, array: &Alternative, place: Place) -> Vec<Case> {
        let least = array.at_least("minItems");
        let most = array.at_most("maxItems");
        let mut lengths = vec![
            least,
            least.saturating_add(2).min(most.unwrap_or(usize::MAX)),
        ];
        lengths.extend(least.checked_sub(1));
        lengths.extend(
            most.into_iter()
                .flat_map(|most| [most, most.saturating_add(1)]),
        );
        lengths.retain(|length| *length <= LONGEST_ARRAY);

        let mut cases = Vec::new();
        for length in lengths {
            let Some(value) = self.array_of_length(array, length, place) else {
                continue;
            };
            cases.push(match most {
                _ if length < least => {
                    Case::invalid(value, format!("has fewer than {least} items"))
                }
                Some(most) if length > most => {
                    Case::invalid(value, format!("has more than {most} items"))
                }
                _ => Case::valid(value),
            });
        }
        cases
    }

    fn objects(&mut self, object: &Alternative, place: Place, room: usize) -> Option<Vec<Case>> {
        let simplest = self.simplest_of(object, place)?;
        let names = optional_names(object);
        let share = room / names.len().max(2);
        let mut full = simplest.clone();
        let mut parts = Vec::new();
        for name in names.into_iter().take(ROOM) {
            let cases = self.cases(&object.property(name), place.property(name), share);
            if let Some(case) = cases.iter().find(|case| case.broken_rule.is_none())
                && simplest.get(name).is_none()
            {
                full[name] = case.value.clone();
            }
            parts.push(cases.into_iter().map(|case| (name, case)).collect());
        }

        let embedded = self.interleave(parts).into_iter().map(|(name, case)| {
            let mut whole = simplest.clone();
            whole[name] = case.value.clone();
            case.within(whole, name)
        });
        let embedded = embedded.collect();
        let mut cases = vec![Case::valid(simplest.clone()), Case::valid(full)];
        cases.extend(self.interleave(vec![embedded, self.wrong_keys(object, &simplest)]));
        Some(cases)
    }

    fn wrong_keys(&self, object: &Alternative, simplest: &Value) -> Vec<Case> {
        let mut cases = Vec::new();
        for name in object
            .required()
            .into_iter()
            .take(self.options.boundary_limit)
        {
            let mut fields = simplest.as_object().cloned().unwrap_or_default();
            fields.shift_remove(name);
            cases.push(Case::invalid(Value::Null, "is missing").within(fields.into(), name));
        }
        if object.other_property().allows_nothing() {
            let mut whole = simplest.clone();
            whole[wire::ABSENT] = 1.into();
            cases.push(Case::invalid(Value::Null, "is not a property").within(whole, wire::ABSENT));
        }
        cases
    }

    /// The first of each list, then the second of each, up to a margin above what is wanted.
    fn interleave<T>(&self, lists: Vec<Vec<T>>) -> Vec<T> {
        let numbered = lists
            .into_iter()
            .flat_map(|list| list.into_iter().enumerate());
        let mut numbered: Vec<_> = numbered.collect();
        numbered.sort_by_key(|(position, _)| *position);
        numbered.truncate(self.options.boundary_limit.saturating_mul(2).min(ROOM * 4));
        numbered.into_iter().map(|(_, item)| item).collect()
    }
}

impl Case {
    /// The same case one level up, where its value is at `step` of `whole`.
    fn within(self, whole: Value, step: &str) -> Self {
        let under = |(pointer, what)| (format!("/{}{pointer}", schema::pointer_step(step)), what);
        Self {
            value: whole,
            broken_rule: self.broken_rule.map(under),
        }
    }
}

fn members(kind: Type, values: Vec<&Value>) -> Vec<Case> {
    let outsider = match kind {
        Type::String => json!(wire::ABSENT),
        Type::Integer | Type::Number => json!(-12345),
        _ => Value::Null,
    };
    let mut cases: Vec<_> = values.into_iter().cloned().map(Case::valid).collect();
    if !outsider.is_null() {
        cases.insert(1, Case::invalid(outsider, "is none of its allowed values"));
    }
    cases
}

/// Null, and a value that no lenient parser would take for an allowed type.
fn wrong_types(alternatives: &[Alternative], place: Place) -> Vec<Case> {
    let allows = |kind: Type| alternatives.iter().any(|one| one.kind.includes(kind));
    let mut values = Vec::new();
    // A number or a word could be taken for a host.
    if formats::is_address_name(place.name) {
        values.push(json!({}));
    } else {
        values.extend([json!("a"), json!(1.5), json!({})]);
    }
    values.retain(|value| !allows(Type::of(value)));
    // An integer also gets a fraction.
    values.truncate(if allows(Type::Integer) { 2 } else { 1 });
    if !allows(Type::Null) {
        values.push(Value::Null);
    }

    let case = |value: Value| {
        let what = format!("is {}", Type::of(&value).with_article());
        Case::invalid(value, what)
    };
    values.into_iter().map(case).collect()
}
