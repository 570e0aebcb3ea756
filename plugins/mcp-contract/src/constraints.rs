//! The keywords that limit a value itself, and not its properties or items.

use cf_integration_sdk::Value;
use schema::{Alternative, Bound, Type};

use crate::loss::Kind;

/// A change to one of these is taken for a loss, since it cannot be told whether it is one.
fn opaque_keywords(kind: Type) -> Vec<&'static str> {
    let own: &[&str] = match kind {
        Type::String => &["pattern", "format"],
        Type::Array => &["contains", "minContains", "maxContains", "unevaluatedItems"],
        Type::Object => &[
            "dependencies",
            "dependentRequired",
            "dependentSchemas",
            "patternProperties",
            "propertyNames",
            "unevaluatedProperties",
        ],
        _ => &[],
    };
    [own, &["not", "if", "then", "else"]].concat()
}

/// What `wide` demands, and `narrow` does not make sure of.
pub fn unmet(narrow: &Alternative, wide: &Alternative) -> Vec<Kind> {
    let mut unmet = match narrow.kind {
        Type::String => counts(narrow, wide, "minLength", "maxLength"),
        Type::Array => arrays(narrow, wide),
        Type::Object => counts(narrow, wide, "minProperties", "maxProperties"),
        Type::Integer | Type::Number => numbers(narrow, wide),
        Type::Boolean | Type::Null => Vec::new(),
    };
    unmet.extend(opaque(narrow, wide));
    unmet
}

/// For a value of `narrow`'s `enum`.
pub fn admits(narrow: &Alternative, wide: &Alternative, value: &Value) -> bool {
    let is_within = match value {
        Value::String(text) => {
            let most = wide.at_most("maxLength").unwrap_or(usize::MAX);
            (wide.at_least("minLength")..=most).contains(&text.chars().count())
        }
        Value::Number(number) => {
            let number = number.as_f64().unwrap_or_default();
            let is_at = |bound: Bound| number == bound.value() && !bound.is_exclusive;
            wide.lower()
                .is_none_or(|bound| number > bound.value() || is_at(bound))
                && wide
                    .upper()
                    .is_none_or(|bound| number < bound.value() || is_at(bound))
                && steps(wide).all(|step| is_multiple(number, step))
        }
        _ => true,
    };
    let is_same =
        |own: &&Value| *own == value || (own.is_number() && own.as_f64() == value.as_f64());
    wide.kind.includes(Type::of(value))
        && wide
            .values()
            .is_none_or(|values| values.iter().any(is_same))
        && is_within
        && opaque(narrow, wide).is_empty()
}

fn opaque(narrow: &Alternative, wide: &Alternative) -> Vec<Kind> {
    let mut unmet = Vec::new();
    for keyword in opaque_keywords(narrow.kind) {
        for value in wide.each(keyword) {
            if !narrow.each(keyword).any(|own| own == value) {
                unmet.push(Kind::constraint(keyword, value.clone()));
            }
        }
    }
    unmet
}

fn counts(narrow: &Alternative, wide: &Alternative, least: &str, most: &str) -> Vec<Kind> {
    let mut unmet = Vec::new();
    if wide.at_least(least) > narrow.at_least(least) {
        unmet.push(Kind::constraint(least, wide.at_least(least)));
    }
    if let Some(limit) = wide.at_most(most)
        && narrow.at_most(most).is_none_or(|own| own > limit)
    {
        unmet.push(Kind::constraint(most, limit));
    }
    unmet
}

fn arrays(narrow: &Alternative, wide: &Alternative) -> Vec<Kind> {
    let mut unmet = counts(narrow, wide, "minItems", "maxItems");
    let is_set = |array: &Alternative| array.each("uniqueItems").any(|flag| flag == true);
    if is_set(wide) && !is_set(narrow) {
        unmet.push(Kind::constraint("uniqueItems", true));
    }
    unmet
}

fn numbers(narrow: &Alternative, wide: &Alternative) -> Vec<Kind> {
    let mut unmet = Vec::new();
    let is_integer = narrow.kind == Type::Integer;
    let ends = [
        (narrow.lower(), wide.lower(), -1.0),
        (narrow.upper(), wide.upper(), 1.0),
    ];
    for (own, limit, direction) in ends {
        let reach = |bound| reach(bound, direction, is_integer);
        if let Some(limit) = limit
            && own.is_none_or(|own| reach(own) > reach(limit))
        {
            unmet.push(Kind::constraint(limit.keyword, limit.number.clone()));
        }
    }

    for step in steps(wide) {
        let is_met = steps(narrow).any(|own| is_multiple(own, step))
            || (is_integer && is_multiple(1.0, step));
        if !is_met {
            unmet.push(Kind::constraint("multipleOf", step));
        }
    }
    unmet
}

/// The furthest value that a bound lets through, measured in its own direction.
fn reach(bound: Bound, direction: f64, is_integer: bool) -> f64 {
    let mut reach = bound.value() * direction;
    if bound.is_exclusive {
        reach = reach.next_down();
    }
    if is_integer { reach.floor() } else { reach }
}

fn steps(number: &Alternative) -> impl Iterator<Item = f64> {
    number.each("multipleOf").filter_map(Value::as_f64)
}

fn is_multiple(number: f64, step: f64) -> bool {
    let quotient = number / step;
    (quotient - quotient.round()).abs() < 1e-9
}
