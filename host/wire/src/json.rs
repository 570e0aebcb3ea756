//! Comparing and validating JSON. A number keeps its digits, however many there are.

use bigdecimal::BigDecimal;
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

/// Fails with the reason why the schema cannot be used.
pub fn validator(schema: &Value) -> Result<jsonschema::Validator, String> {
    // `format` is an annotation, and validators disagree on what each one allows.
    let options = jsonschema::options()
        .offline()
        .should_validate_formats(false);
    options.build(schema).map_err(|error| error.to_string())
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
