//! Looking for the smallest arguments that fail in the same way.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::caller::Attempt;
use super::finding::Finding;
use super::search::Search;
use crate::error::Result;
use crate::generate::{self, Case};
use crate::symptom::{Kind, Symptom};

const CALL_LIMIT: usize = 200;
/// Of the proposals that are looked at, most of which break the schema.
const PROPOSAL_LIMIT: usize = 5_000;
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Gives nothing if no smaller arguments fail.
pub async fn shrink(
    search: &mut Search<'_, '_>,
    kind: Kind,
    arguments: &Value,
) -> Result<Option<Finding>> {
    let is_lost = kind == Kind::Crash && !search.caller.target.is_supervised();
    if is_lost {
        return Ok(None);
    }
    let Some((symptom, attempt)) = smallest(search, kind, arguments).await? else {
        return Ok(None);
    };
    if symptom.kind != Kind::Hang {
        return Ok(Some(Finding::of(symptom, &attempt).await));
    }

    // Each step has had only a short wait, which a slow answer outlasts too.
    let confirmed = search
        .call(attempt.arguments, search.timing.timeout)
        .await?;
    if confirmed.symptom(Kind::Hang).is_none() {
        return Ok(None);
    }
    Ok(Some(Finding::of(symptom, &confirmed).await))
}

async fn smallest(
    search: &mut Search<'_, '_>,
    kind: Kind,
    arguments: &Value,
) -> Result<Option<(Symptom, Attempt)>> {
    let deadline = Instant::now() + TIME_LIMIT;
    let broken_keywords = search.generator.broken_keywords(arguments);
    let mut proposals = generate::smaller_values(arguments);
    let mut smallest = None;
    let mut calls = 0;
    for _ in 0..PROPOSAL_LIMIT {
        let Some(proposal) = proposals.next() else {
            break;
        };
        // Valid arguments stay valid, and invalid ones keep to the rule that they break.
        if search.generator.broken_keywords(&proposal) != broken_keywords {
            continue;
        }
        if calls == CALL_LIMIT || Instant::now() > deadline {
            break;
        }
        calls += 1;

        let attempt = search.call(proposal, search.timing.short_timeout()).await?;
        if let Some(symptom) = same_symptom(kind, &attempt) {
            proposals = generate::smaller_values(&attempt.arguments);
            smallest = Some((symptom, attempt));
        } else if attempt.symptom(Kind::Crash).is_some() {
            search.pending.push(Case::valid(attempt.arguments));
        }
    }
    Ok(smallest)
}

/// A call that still gets no answer once its large number is gone shows a hang.
fn same_symptom(kind: Kind, attempt: &Attempt) -> Option<Symptom> {
    let same = match kind {
        Kind::SlowWithLargeNumber => attempt.symptom(kind).or(attempt.symptom(Kind::Hang)),
        _ => attempt.symptom(kind),
    };
    same.cloned()
}
