//! `${name}` in a step's text.

use serde_json::Value;

use crate::error::Result;

/// The revision, the target's URL with its origin and path, and a word that no other scenario has.
pub const BUILT_IN: [&str; 5] = ["revision", "url", "origin", "path", "unique"];

/// A string that is one variable becomes that value, whatever its type. `$${` is a plain `${`.
pub fn fill(value: &Value, look_up: &impl Fn(&str) -> Result<Value>) -> Result<Value> {
    Ok(match value {
        Value::String(text) => match text
            .strip_prefix("${")
            .and_then(|rest| rest.strip_suffix('}'))
            .filter(|name| is_name(name))
        {
            Some(name) => look_up(name)?,
            None => fill_text(text, look_up)?.into(),
        },
        Value::Array(items) => {
            items.iter().map(|item| fill(item, look_up)).collect::<Result<_>>()?
        }
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| Ok((key.clone(), fill(field, look_up)?)))
            .collect::<Result<_>>()?,
        other => other.clone(),
    })
}

pub fn fill_text(text: &str, look_up: &impl Fn(&str) -> Result<Value>) -> Result<String> {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${") {
        let variable =
            after.split_once('}').filter(|(name, _)| is_name(name) && !before.ends_with('$'));
        filled += before.strip_suffix('$').unwrap_or(before);
        match variable.map(|(name, _)| look_up(name)).transpose()? {
            Some(Value::String(value)) => filled += &value,
            Some(value) => filled += &value.to_string(),
            None => filled += "${",
        }
        rest = variable.map_or(after, |(_, after)| after);
    }
    Ok(filled + rest)
}

fn is_name(name: &str) -> bool {
    crate::dotenv::is_name(&name.replace('-', "_"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn variables_keep_their_type_alone_and_are_text_among_text() {
        let filled =
            fill(&json!(["${n}", "a${n}${n}", "$${n}", "${not a name}", "${"]), &|_| Ok(json!(7)))
                .unwrap();
        assert_eq!(filled, json!([7, "a77", "${n}", "${not a name}", "${"]));
    }
}
