//! Comparing and validating JSON. A number keeps its digits, however many there are.

use bigdecimal::BigDecimal;
use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use serde_json::{Number, Value};

/// 1, 1.0 and 1e0 are one number. No number is its neighbour.
pub fn same_number(left: &Number, right: &Number) -> bool {
    if left == right {
        return true;
    }
    match (
        left.as_str().parse::<BigDecimal>(),
        right.as_str().parse::<BigDecimal>(),
    ) {
        (Ok(left), Ok(right)) => left == right,
        _ => false,
    }
}

/// Why a schema has no validator.
#[derive(Clone, Debug)]
pub struct Unusable {
    pub reason: String,
    /// It may be a sound schema, and only too much for us.
    pub is_over_limit: bool,
}

pub fn validator(schema: &Value) -> Result<jsonschema::Validator, Unusable> {
    schema::check_size(schema).map_err(|too_large| Unusable {
        reason: too_large.to_string(),
        is_over_limit: true,
    })?;
    // `format` is an annotation, and validators disagree on what each one allows.
    let options = jsonschema::options()
        .offline()
        .should_validate_formats(false);
    options.build(schema).map_err(|error| {
        if is_about_a_sound_pattern(&error) {
            return Unusable {
                reason: "a pattern is past the size limit of our regex engine".into(),
                is_over_limit: true,
            };
        }
        Unusable {
            reason: error.to_string(),
            is_over_limit: false,
        }
    })
}

fn is_about_a_sound_pattern(error: &ValidationError) -> bool {
    let pattern = error.instance().as_str().unwrap_or_default();
    matches!(error.kind(), ValidationErrorKind::Format { format } if format == "regex")
        && regex_syntax::parse(pattern).is_ok()
}

/// Whether the regex engine gave up, so that nothing is known of the value.
pub fn is_undecided(error: &ValidationError) -> bool {
    matches!(
        error.kind(),
        ValidationErrorKind::BacktrackLimitExceeded { .. }
    )
}

/// Equality in which neither the order of keys nor the spelling of numbers counts.
pub fn same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => same_number(left, right),
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len()
                && left
                    .iter()
                    .zip(right)
                    .all(|(left, right)| same(left, right))
        }
        (Value::Object(left), Value::Object(right)) => {
            let has_field = |(key, left)| {
                right
                    .get::<String>(key)
                    .is_some_and(|right| same(left, right))
            };
            left.len() == right.len() && left.iter().all(has_field)
        }
        _ => left == right,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_any_size_compare_exactly() {
        let compare =
            |left: &str, right: &str| same(&left.parse().unwrap(), &right.parse().unwrap());
        assert!(compare("[1, {\"a\": 50}]", "[1.0, {\"a\": 5e1}]"));
        assert!(compare("1e400", "10e399"));
        assert!(compare("0", "-0.0"));
        assert!(!compare("9007199254740993", "9007199254740992.0"));
        assert!(!compare(
            "123456789012345678901234567890",
            "123456789012345678901234567891"
        ));
        assert!(!compare("0.1000000000000000000001", "0.1"));
        assert!(!compare("1e999999999", "1"));
    }
}

#[test]
fn a_schema_that_is_too_much_for_us_is_told_from_a_broken_one() {
    let is_over_limit = |pattern: &str| {
        let schema = serde_json::json!({ "pattern": pattern });
        validator(&schema).unwrap_err().is_over_limit
    };
    assert!(is_over_limit("^(.{1,1000}){1,1000}$"));
    assert!(!is_over_limit("("));
}
