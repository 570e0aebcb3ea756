//! What a gateway changes: the same requests' outcomes, direct and routed, compared.

#[cfg(test)]
mod tests;
mod times;
mod values;

use std::collections::BTreeMap;

use cf_integration_sdk::differ::{Differ, Input, Observation, Pair, RequestKind};
use cf_integration_sdk::{Check, Outcome, Result, Status, Value, export_differ, json};
use values::{Differences, Sides};

/// The one check of a request without differences.
const SAME: &str = "same";

pub struct Diff;

export_differ!(Diff);

impl Differ for Diff {
    fn compare(input: &Input) -> Result<Vec<Check>> {
        let renamed = input
            .renamed
            .iter()
            .map(|(old, new)| (old.as_str(), new.as_str()))
            .collect();
        let mut checks = Vec::new();
        for pair in &input.pairs {
            checks.extend(compare_pair(pair, &renamed)?);
        }
        Ok(checks)
    }
}

fn compare_pair(pair: &Pair, renamed: &BTreeMap<&str, &str>) -> Result<Vec<Check>> {
    let direct = &pair.direct.exchange;
    let routed = &pair.routed.exchange;
    if is_broken(&direct.outcome) && is_broken(&routed.outcome) && direct.label == routed.label {
        let reason = format!("both sides fail, which is no agreement: {}", direct.summary);
        return Ok(vec![Check::new(
            &pair.request,
            SAME,
            Status::Skipped,
            reason,
        )]);
    }
    let mut differences = Differences::new(&pair.request, renamed);
    if kind(&direct.outcome) != kind(&routed.outcome) || is_broken(&direct.outcome) {
        let detail = format!("{} became {}", direct.label, routed.summary);
        differences.add("changed", "outcome", &detail, &routed.label);
    }
    let direct = Parts::of(&pair.direct, &pair.kind)?;
    let routed = Parts::of(&pair.routed, &pair.kind)?;
    let again = pair
        .direct_again
        .as_ref()
        .map(|again| Parts::of(again, &pair.kind))
        .transpose()?;
    let again = again.as_ref().unwrap_or(&direct);
    let sides = |part: fn(&Parts) -> &Value| Sides {
        direct: part(&direct),
        routed: part(&routed),
        again: part(again),
    };
    if !direct.result.is_null() && !routed.result.is_null() {
        differences.between("/result", sides(|parts| &parts.result));
        differences.between("", sides(|parts| &parts.beside_capabilities));
        differences.between_lists(sides(|parts| &parts.items));
        differences.between_notifications(sides(|parts| &parts.notifications));
    } else if !direct.error.is_null() && !routed.error.is_null() {
        differences.between("/error", sides(|parts| &parts.error));
        differences.between_notifications(sides(|parts| &parts.notifications));
    }
    if differences.found.is_empty() {
        return Ok(vec![Check::new(&pair.request, SAME, Status::Success, "")]);
    }
    Ok(differences.found)
}

fn is_broken(outcome: &Outcome) -> bool {
    matches!(
        outcome,
        Outcome::Flawed(_) | Outcome::Unanswered | Outcome::HttpError(500..)
    )
}

/// The fields of two results tell whether one is a tool error or incomplete.
fn kind(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Success(_) | Outcome::ToolError(_) | Outcome::InputRequired(_) => "result".into(),
        Outcome::Error(_) => "error".into(),
        Outcome::HttpError(status) => status.to_string(),
        Outcome::Accepted | Outcome::Flawed(_) | Outcome::Unanswered => "none".into(),
    }
}

/// What is compared of one reply. A part that it lacks is null.
#[derive(Default)]
struct Parts {
    /// Of a handshake, the capabilities. Of a list, all but its items and cursor.
    result: Value,
    /// The rest of a handshake, but for the server's name and versions.
    beside_capabilities: Value,
    items: Value,
    /// Without its message: the words are free, and clients act on the code and data.
    error: Value,
    notifications: Value,
}

impl Parts {
    fn of(observation: &Observation, kind: &RequestKind) -> Result<Self> {
        let exchange = &observation.exchange;
        let mut parts = Self {
            result: exchange.any_result().unwrap_or_default(),
            ..Self::default()
        };
        if let Outcome::Error(error) = &exchange.outcome {
            parts.error = json!({ "code": error.code });
            if let Some(data) = &error.data {
                parts.error["data"] = data.parse()?;
            }
        }
        let mut notifications = parse_all(&exchange.messages)?;
        notifications.retain(|message| message.get("id").is_none());
        parts.notifications = notifications.into();
        parts.items = parse_all(&observation.items)?.into();

        let Value::Object(result) = &mut parts.result else {
            return Ok(parts);
        };
        match kind {
            RequestKind::Handshake => {
                let capabilities = result.remove("capabilities").unwrap_or(json!({}));
                result.retain(|key, _| {
                    ["instructions", "ttlMs", "cacheScope"].contains(&key.as_str())
                });
                parts.beside_capabilities = std::mem::replace(&mut parts.result, capabilities);
            }
            RequestKind::Listing(items) => {
                result.retain(|key, _| key != items && key != "nextCursor")
            }
            RequestKind::Other => {}
        }
        Ok(parts)
    }
}

fn parse_all(texts: &[String]) -> Result<Vec<Value>> {
    texts.iter().map(|text| Ok(text.parse()?)).collect()
}
