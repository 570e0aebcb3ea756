//! Numbers within a schema's bounds, at them, and just past them.

use rand::RngExt;
use rand::rngs::StdRng;
use schema::{Alternative, Bound, Type};
use serde_json::Value;

use super::Case;

/// It no longer fits 32 bits with a sign.
const LARGE: f64 = 2_147_483_648.0;
const RANDOM_SPREAD: f64 = 20.0;

/// The allowed numbers of one alternative.
struct Range {
    least: f64,
    most: f64,
    step: Option<f64>,
}

impl Range {
    fn of(number: &Alternative) -> Self {
        let mut step = number.each("multipleOf").find_map(Value::as_f64);
        if number.kind == Type::Integer && step.is_none_or(|step| step.fract() != 0.0) {
            step = Some(1.0);
        }
        let inside = |bound: Bound, next: fn(f64) -> f64| {
            if bound.is_exclusive {
                next(bound.value())
            } else {
                bound.value()
            }
        };
        Self {
            least: number
                .lower()
                .map_or(f64::MIN, |bound| inside(bound, f64::next_up)),
            most: number
                .upper()
                .map_or(f64::MAX, |bound| inside(bound, f64::next_down)),
            step,
        }
    }

    fn nearest(&self, wanted: f64) -> Option<Value> {
        let mut number = wanted.max(self.least).min(self.most);
        if let Some(step) = self.step {
            number = (number / step).round() * step;
            if number < self.least {
                number += step;
            } else if number > self.most {
                number -= step;
            }
        }
        (self.least..=self.most)
            .contains(&number)
            .then(|| json_number(number))
    }
}

pub fn simplest(number: &Alternative) -> Option<Value> {
    Range::of(number).nearest(1.0)
}

/// Small ones are likelier to name something that exists, and are cheap if they are a count.
pub fn random(number: &Alternative, rng: &mut StdRng) -> Option<Value> {
    let range = Range::of(number);
    let centre = 0f64.max(range.least).min(range.most);
    let from = range.least.max(centre - RANDOM_SPREAD / 4.0);
    let to = range.most.min(centre + RANDOM_SPREAD);
    let wanted = from + (to - from) * rng.random::<f64>();
    range.nearest((wanted * 100.0).round() / 100.0)
}

pub fn boundaries(number: &Alternative, is_gentle: bool) -> Vec<Case> {
    let range = Range::of(number);
    let examples = super::text::examples(number).filter_map(Value::as_f64);
    let usual = [1.0, 0.0, -1.0, 0.5].into_iter().chain(examples);
    let mut values: Vec<_> = usual.filter_map(|wanted| range.nearest(wanted)).collect();
    values.dedup();
    let mut cases: Vec<_> = values.into_iter().map(Case::valid).collect();

    for (bound, outward) in [(number.lower(), -1), (number.upper(), 1)] {
        let Some(bound) = bound else { continue };
        let exact = Value::from(bound.number.clone());
        let what = format!("is past its {} of {exact}", bound.keyword);
        if bound.is_exclusive {
            cases.extend(range.nearest(bound.value()).map(Case::valid));
            cases.push(Case::invalid(exact, what));
        } else {
            cases.push(Case::valid(exact));
            cases.push(Case::invalid(beyond(bound, outward), what));
        }
    }
    if let Some(step) = number.each("multipleOf").find_map(Value::as_f64)
        && let Some(allowed) = range.nearest(1.0).and_then(|value| value.as_f64())
    {
        let offset = if step > 1.0 { 1.0 } else { step / 2.0 };
        cases.push(Case::invalid(
            json_number(allowed + offset),
            format!("is no multiple of {step}"),
        ));
    }
    if number.upper().is_none() && !is_gentle {
        cases.extend(range.nearest(LARGE).map(Case::valid));
    }
    cases
}

/// A bound of 64 bits has more digits than a double.
fn beyond(bound: Bound, outward: i8) -> Value {
    match bound.number.as_i128() {
        Some(whole) => serde_json::json!(whole.saturating_add(outward.into())),
        None => json_number(bound.value() + f64::from(outward)),
    }
}

fn json_number(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < i64::MAX as f64 {
        (number as i64).into()
    } else {
        number.into()
    }
}
