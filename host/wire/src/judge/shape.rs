//! A small language for the shapes that the specification gives to results.

use serde::Serialize;
use serde_json::Value;

use super::{Flaw, FlawKind};
use crate::redact;

/// Shapes are data, so that the Locust script can be given the same ones.
#[derive(Serialize)]
#[serde(tag = "kind", content = "of", rename_all = "kebab-case")]
pub enum Shape {
    Text,
    /// Text that is not blank.
    Name,
    Uri,
    Base64,
    Boolean,
    Integer,
    /// A number that is not negative.
    Amount,
    /// A number from 0 to 1.
    Fraction,
    OneOf(&'static [&'static str]),
    List(&'static Shape),
    /// Fields that are not named here may be anything.
    Object(&'static [Field]),
    All(&'static [Shape]),
    /// An object whose `type` chooses its shape.
    ByType(&'static [(&'static str, Shape)]),
    /// One shape where the field has a value, and another where it is null or absent.
    WhereSet {
        field: &'static str,
        then: &'static Shape,
        otherwise: &'static Shape,
    },
}

#[derive(Serialize)]
pub struct Field {
    name: &'static str,
    shape: Shape,
    is_required: bool,
}

pub const fn required(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        shape,
        is_required: true,
    }
}

/// It may be left out. It may not be null, which the official clients refuse.
pub const fn optional(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        shape,
        is_required: false,
    }
}

impl Shape {
    pub fn check(&self, value: &Value) -> Result<(), Flaw> {
        let fits = match (self, value) {
            (Self::Text, Value::String(_)) | (Self::Boolean, Value::Bool(_)) => true,
            (Self::Name, Value::String(text)) => !text.trim().is_empty(),
            (Self::Uri, Value::String(text)) => text.contains(':'),
            (Self::Base64, Value::String(text)) => is_base64(text),
            (Self::OneOf(words), Value::String(text)) => words.contains(&text.as_str()),
            (Self::Integer, _) => value.as_f64().is_some_and(|number| number.fract() == 0.0),
            (Self::Amount, _) => value.as_f64().is_some_and(|number| number >= 0.0),
            (Self::Fraction, _) => value
                .as_f64()
                .is_some_and(|number| (0.0..=1.0).contains(&number)),
            (Self::List(shape), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    shape.check(item).map_err(|flaw| flaw.under(index))?;
                }
                true
            }
            (Self::Object(fields), Value::Object(_)) => {
                for field in *fields {
                    field.check(value).map_err(|flaw| flaw.under(field.name))?;
                }
                true
            }
            (Self::All(shapes), _) => {
                return shapes.iter().try_for_each(|shape| shape.check(value));
            }
            (Self::ByType(shapes), Value::Object(_)) => {
                let Some((_, shape)) = shapes.iter().find(|(name, _)| value["type"] == *name)
                else {
                    let names: Vec<_> = shapes.iter().map(|(name, _)| *name).collect();
                    return Err(mismatch(&value["type"], &alternatives(&names)).under("type"));
                };
                return shape.check(value);
            }
            (
                Self::WhereSet {
                    field,
                    then,
                    otherwise,
                },
                _,
            ) => {
                let shape = if value[field].is_null() {
                    otherwise
                } else {
                    then
                };
                return shape.check(value);
            }
            _ => false,
        };
        if fits {
            Ok(())
        } else {
            Err(mismatch(value, &self.description()))
        }
    }

    fn description(&self) -> String {
        match self {
            Self::Text => "a string".into(),
            Self::Name => "a name".into(),
            Self::Uri => "a URI".into(),
            Self::Base64 => "base64".into(),
            Self::Boolean => "true or false".into(),
            Self::Integer => "a whole number".into(),
            Self::Amount => "a number from 0 up".into(),
            Self::Fraction => "a number from 0 to 1".into(),
            Self::OneOf(words) => alternatives(words),
            Self::List(_) => "a list".into(),
            Self::Object(_) | Self::All(_) | Self::ByType(_) | Self::WhereSet { .. } => {
                "an object".into()
            }
        }
    }
}

impl Field {
    fn check(&self, object: &Value) -> Result<(), Flaw> {
        match object.get(self.name) {
            Some(value) => self.shape.check(value),
            None if self.is_required => Err(Flaw::new(FlawKind::Malformed, "is missing")),
            None => Ok(()),
        }
    }
}

fn mismatch(value: &Value, wanted: &str) -> Flaw {
    let found = redact::excerpt(value.to_string(), 80);
    Flaw::new(FlawKind::Malformed, format!("is {found}, not {wanted}"))
}

fn alternatives(words: &[&str]) -> String {
    format!("\"{}\"", words.join("\" or \""))
}

/// As lenient as browsers are: line breaks are allowed, and padding may be left out.
fn is_base64(text: &str) -> bool {
    let unpadded = text.trim_ascii_end().trim_end_matches('=');
    let mut length = 0;
    for byte in unpadded.bytes().filter(|byte| !byte.is_ascii_whitespace()) {
        if !byte.is_ascii_alphanumeric() && !matches!(byte, b'+' | b'/') {
            return false;
        }
        length += 1;
    }
    length % 4 != 1
}
