//! What a gateway changes: the same requests' outcomes, direct and routed, compared.
//!
//! A row is named `<request>#<difference>`, or just `<request>` where there is none.

use std::collections::BTreeMap;

use cf_integration_sdk::audit::{Audit, Audited, File, Row};
use cf_integration_sdk::{Problem, Result, Value, export_audit};

/// Whether a field names who answered, or is made up afresh for each reply.
fn is_incidental(path: &str, key: &str) -> bool {
    matches!(
        (path, key),
        ("/result/_meta", "io.modelcontextprotocol/serverInfo") | ("/result", "requestState")
    )
}

/// The HTTP status in the words for a request that got no proper answer.
fn status_in(outcome: &Value) -> Option<&str> {
    outcome["fault"].as_str()?.split_once("HTTP ")?.1.get(..3)
}

pub struct Diff;

export_audit!(Diff);

impl Audit for Diff {
    fn run(files: &[File], options: &Value, _: &[(String, String)]) -> Result<Audited> {
        let transcript = |name| {
            let file = files
                .iter()
                .find(|file| file.name == name)
                .ok_or_else(|| Problem::new(format!("{name} is missing")))?;
            Ok::<Value, Problem>(file.content.parse()?)
        };
        let (direct, routed) = (transcript("direct.json")?, transcript("routed.json")?);
        let mut rows = Vec::new();
        for (request, outcome) in direct.as_object().into_iter().flatten() {
            let mut differences = Differences { found: Vec::new(), renamed: &options["renamed"] };
            differences.between_outcomes(outcome, &routed[request]);
            rows.extend(differences.found.is_empty().then(|| Row::new(request, true, "")));
            rows.extend(
                differences
                    .found
                    .into_iter()
                    .map(|(what, note)| Row::new(&format!("{request}#{what}"), false, note)),
            );
        }
        Ok(Audited { rows, summary: "null".into() })
    }
}

struct Differences<'a> {
    found: Vec<(String, String)>,
    /// The routed name of each direct one that the user declared.
    renamed: &'a Value,
}

impl Differences<'_> {
    fn add(&mut self, kind: &str, path: &str, note: String) {
        self.found.push((format!("{kind} {path}"), format!("{note:.400}")));
    }

    fn between_outcomes(&mut self, direct: &Value, routed: &Value) {
        let kind = |outcome: &Value| {
            ["result", "items", "error", "fault"]
                .into_iter()
                .find(|key| outcome.get(key).is_some())
                .unwrap_or("fault")
        };
        match (kind(direct), kind(routed)) {
            // An error's words are free. Its code is what clients act on.
            ("error", "error") => {
                self.between("/error/code", &direct["error"]["code"], &routed["error"]["code"])
            }
            ("items", "items") => self.between_lists(&direct["items"], &routed["items"]),
            ("result", "result") => self.between("/result", &direct["result"], &routed["result"]),
            ("fault", "fault") if status_in(direct) == status_in(routed) => {}
            (own, other) => {
                return self.add(
                    "changed",
                    "outcome",
                    format!("{other} in place of {own}: {}", routed[other]),
                );
            }
        }
        let [sent, arrived] = [direct, routed]
            .map(|outcome| outcome["notifications"].as_array().map_or(&[][..], Vec::as_slice));
        match sent.len().cmp(&arrived.len()) {
            std::cmp::Ordering::Equal => {
                self.between("/notifications", &direct["notifications"], &routed["notifications"])
            }
            more => self.add(
                if more.is_gt() { "lost" } else { "added" },
                "/notifications",
                format!("{} were sent, and {} arrived", sent.len(), arrived.len()),
            ),
        }
    }

    /// Catalogs are matched by name, since their order means nothing.
    fn between_lists(&mut self, direct: &Value, routed: &Value) {
        fn name(item: &Value) -> &str {
            ["uri", "uriTemplate", "name"]
                .into_iter()
                .find_map(|key| item[key].as_str())
                .unwrap_or_default()
        }
        let mut others = BTreeMap::new();
        for item in routed.as_array().into_iter().flatten() {
            if others.insert(name(item), item).is_some() {
                self.add("repeated", &format!("/{}", name(item)), "it is listed twice".into());
            }
        }
        for item in direct.as_array().into_iter().flatten() {
            let path = format!("/{}", name(item));
            match others.remove(self.renamed[name(item)].as_str().unwrap_or(name(item))) {
                Some(other) => self.between(&path, item, other),
                None => self.add("missing", &path, "it is not listed".into()),
            }
        }
        others.into_keys().for_each(|extra| {
            self.add("added", &format!("/{extra}"), "only the gateway lists it".into())
        });
    }

    fn between(&mut self, path: &str, direct: &Value, routed: &Value) {
        match (direct, routed) {
            (Value::Object(own), Value::Object(other)) => {
                let added = other.keys().filter(|key| !own.contains_key(*key));
                for key in own.keys().chain(added).filter(|key| !is_incidental(path, key)) {
                    self.between_parts(&format!("{path}/{key}"), own.get(key), other.get(key));
                }
            }
            (Value::Array(own), Value::Array(other)) => {
                (0..own.len().max(other.len())).for_each(|index| {
                    self.between_parts(&format!("{path}/{index}"), own.get(index), other.get(index))
                });
            }
            (Value::String(own), Value::String(other))
                if without_times(own) == without_times(other) => {}
            (Value::String(own), _)
                if path.ends_with("/name") && self.renamed.get(own) == Some(routed) => {}
            _ if direct == routed || is_same_number(direct, routed) => {}
            _ => self.add(
                "changed",
                path,
                format!("{:.150} became {:.150}", direct.to_string(), routed.to_string()),
            ),
        }
    }

    fn between_parts(&mut self, path: &str, direct: Option<&Value>, routed: Option<&Value>) {
        let says_nothing = |part: &Value| {
            part.as_object().is_some_and(|fields| {
                !fields.is_empty() && fields.keys().all(|key| is_incidental(path, key))
            })
        };
        match (direct, routed) {
            (Some(own), Some(other)) => self.between(path, own, other),
            (Some(part), None) if !says_nothing(part) => {
                self.add("dropped", path, format!("it was {part}"))
            }
            (None, Some(part)) if !says_nothing(part) => {
                self.add("added", path, format!("it is {part}"))
            }
            _ => {}
        }
    }
}

/// 50 and 50.0 are one number. A whole number that a double cannot hold is not its neighbour.
fn is_same_number(direct: &Value, routed: &Value) -> bool {
    const EXACT_UP_TO: f64 = (1u64 << 53) as f64;
    direct
        .as_f64()
        .is_some_and(|number| routed.as_f64() == Some(number) && number.abs() < EXACT_UP_TO)
}

/// The text with each ISO 8601 date and time taken out.
fn without_times(text: &str) -> String {
    const SHAPE: &[u8] = b"0000-00-00T00:00:00";
    let is_time = |rest: &str| {
        rest.len() >= SHAPE.len()
            && SHAPE
                .iter()
                .zip(rest.bytes())
                .all(|(&shape, byte)| byte == shape || (shape == b'0' && byte.is_ascii_digit()))
    };
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(letter) = rest.chars().next() {
        let length = if is_time(rest) {
            rest.len()
                - rest[SHAPE.len()..]
                    .trim_start_matches(|c: char| c == '.' || c.is_ascii_digit())
                    .len()
        } else {
            letter.len_utf8()
        };
        kept.push(if is_time(rest) { '\0' } else { letter });
        rest = &rest[length..];
    }
    kept
}

#[cfg(test)]
mod tests {
    use cf_integration_sdk::json;

    use super::*;

    fn differences(direct: Value, routed: Value) -> Vec<String> {
        let mut differences = Differences { found: Vec::new(), renamed: &json!({ "a": "x-a" }) };
        differences.between_outcomes(&direct, &routed);
        differences.found.sort();
        differences.found.into_iter().map(|(what, _)| what).collect()
    }

    #[test]
    fn dropped_fields_rounded_numbers_and_codes_are_found() {
        let direct = json!({ "result": { "content": [], "structuredContent": { "n": 9007199254740993u64 }, "_meta": { "x": 1 } } });
        assert_eq!(
            differences(direct.clone(), json!({ "result": { "content": [] } })),
            ["dropped /result/_meta", "dropped /result/structuredContent"]
        );
        let mut rounded = direct.clone();
        rounded["result"]["structuredContent"]["n"] = json!(9007199254740992.0);
        assert_eq!(differences(direct, rounded), ["changed /result/structuredContent/n"]);
        let wrapped = json!({ "error": { "code": -32603, "message": "upstream said -32602" } });
        assert_eq!(
            differences(json!({ "error": { "code": -32602 } }), wrapped),
            ["changed /error/code"]
        );
    }

    #[test]
    fn order_times_and_declared_names_are_no_differences() {
        let direct = json!({ "items": [{ "name": "a", "at": "now 2027-01-01T10:00:00.1Z", "n": 50 }, { "name": "b" }, { "name": "c" }] });
        let routed = json!({ "items": [{ "name": "b" }, { "name": "x-a", "at": "now 2027-01-01T10:00:01Z", "n": 50.0 }] });
        assert_eq!(differences(direct, routed), ["missing /c"]);
    }
}
