//! JSON numbers of any size, in and out of YAML.

use std::borrow::Cow;

use serde::{Serialize, Serializer};
use serde_json::{Number, Value};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

/// serde_json reads a map with this one key as a number with exactly these digits.
const EXACT_NUMBER: &str = "$serde_json::private::Number";

/// Respells the numbers that the YAML parser would round. Every line keeps its number.
pub fn keep_digits(text: &str) -> Cow<'_, str> {
    if !may_have_long_number(text) {
        return text.into();
    }
    let mut respelt = String::new();
    let mut copied = 0;
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        if let Event::Scalar {
            value,
            style: ScalarStyle::Plain { .. },
            ..
        } = event
            && would_be_rounded(&value)
            && let Some(place) = span.byte_range()
        {
            respelt += &text[copied..place.start];
            respelt += &format!(r#"{{"{EXACT_NUMBER}": "{value}"}}"#);
            copied = place.end;
        }
    }
    (respelt + &text[copied..]).into()
}

/// A double holds any 15 digits, and any exponent of two.
fn may_have_long_number(text: &str) -> bool {
    let mut runs = text.split(|letter: char| !letter.is_ascii_digit() && !".eE+-".contains(letter));
    runs.any(|run| run.len() > 4 && would_be_rounded(run))
}

fn would_be_rounded(scalar: &str) -> bool {
    let Ok(exact) = scalar.parse::<Number>() else {
        return false;
    };
    if scalar.parse::<i128>().is_ok() {
        return false;
    }
    let rounded = exact.as_f64().and_then(Number::from_f64);
    rounded.is_none_or(|rounded| !wire::json::same_number(&exact, &rounded))
}

/// A JSON value for a serializer other than serde_json's, which would see each number as a map.
pub struct Plain<'a>(pub &'a Value);

impl Serialize for Plain<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Number(number) => match number.as_i128() {
                Some(whole) => serializer.serialize_i128(whole),
                None => serializer.serialize_f64(number.as_f64().unwrap_or(f64::NAN)),
            },
            Value::Array(items) => serializer.collect_seq(items.iter().map(Plain)),
            Value::Object(fields) => {
                serializer.collect_map(fields.iter().map(|(key, field)| (key, Plain(field))))
            }
            other => other.serialize(serializer),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    #[test]
    fn a_whole_number_past_64_bits_is_written_with_all_its_digits() {
        let digits = "-9799999999999999999999999999999";
        let number: Value = digits.parse().unwrap();
        assert_eq!(yaml::render(&Plain(&number)).unwrap().trim(), digits);
    }

    #[test]
    fn numbers_are_read_with_all_their_digits() {
        let huge = "9".repeat(50);
        let text = format!(
            "é: [{huge}, 0.1000000000000000000001, 1e400]\nb: &n -{huge} # why\nc: *n\nd: \
             [01234, '{huge}', 1.5]"
        );
        let expected = format!(
            r#"{{"é":[{huge},0.1000000000000000000001,1e400],"b":-{huge},"c":-{huge},"d":["01234","{huge}",1.5]}}"#
        );
        let read: Value = yaml::parse_exact(&text, "").unwrap();
        assert_eq!(read, expected.parse::<Value>().unwrap());
    }

    #[test]
    fn numbers_are_written_as_numbers() {
        assert_eq!(
            yaml::render(&Plain(&serde_json::json!({ "a": [1, 0.5] }))).unwrap(),
            "a:\n- 1\n- 0.5\n"
        );
    }
}
