//! Smaller values to try in place of one that fails. QuickCheck orders them, the boldest first.
//!
//! Its trait also makes values, which here come from schemas. So `arbitrary` is never called.

use quickcheck::{Arbitrary, Gen, empty_shrinker, single_shrinker};
use serde_json::Value;

use super::formats;

/// An item of an array, whose name is empty, or a property, whose name stays as it is.
#[derive(Clone, Default)]
struct Member {
    name: String,
    value: Value,
}

/// It becomes `a` and no other character, which could be a dot or a slash.
#[derive(Clone)]
struct Letter(char);

pub fn smaller_values(value: &Value) -> Box<dyn Iterator<Item = Value>> {
    match value {
        Value::Null => empty_shrinker(),
        Value::Bool(flag) => Box::new(flag.shrink().map(Value::from)),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => Box::new(whole.shrink().map(Value::from)),
            None => Box::new([0, 1].into_iter().map(Value::from)),
        },
        // A part of a reserved name may be a real one.
        Value::String(text) if formats::looks_like_address(text) => single_shrinker("".into()),
        Value::String(text) => {
            let letters: Vec<_> = text.chars().map(Letter).collect();
            let join =
                |letters: Vec<Letter>| String::from_iter(letters.iter().map(|letter| letter.0));
            Box::new(letters.shrink().map(join).map(Value::from))
        }
        Value::Array(items) => {
            let members: Vec<_> = items.iter().map(|item| Member::new("", item)).collect();
            let join =
                |members: Vec<Member>| members.into_iter().map(|member| member.value).collect();
            Box::new(members.shrink().map(join))
        }
        Value::Object(fields) => {
            let members: Vec<_> = fields
                .iter()
                .map(|(name, field)| Member::new(name, field))
                .collect();
            let join = |members: Vec<Member>| {
                members
                    .into_iter()
                    .map(|member| (member.name, member.value))
                    .collect()
            };
            Box::new(members.shrink().map(join))
        }
    }
}

impl Member {
    fn new(name: &str, value: &Value) -> Self {
        Self {
            name: name.into(),
            value: value.clone(),
        }
    }
}

impl Arbitrary for Member {
    fn arbitrary(_: &mut Gen) -> Self {
        Self::default()
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        let name = self.name.clone();
        Box::new(smaller_values(&self.value).map(move |value| Self {
            name: name.clone(),
            value,
        }))
    }
}

impl Arbitrary for Letter {
    fn arbitrary(_: &mut Gen) -> Self {
        Self('a')
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        match self.0 {
            'a' => empty_shrinker(),
            _ => single_shrinker(Self('a')),
        }
    }
}
