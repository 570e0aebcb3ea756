//! Calling a tool as two callers at once, to see whether one gets the other's answer.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use serde_json::Value;
use wire::Pace;

use super::caller::{Attempt, Caller};
use super::finding::Finding;
use super::{Identity, Results};
use crate::error::Result;
use crate::symptom::{Kind, Symptom};
use crate::words::{self, CONFIRMATIONS, Words};

const CALLS_AT_ONCE: usize = 6;
const ROUNDS: usize = 5;

struct Crossing<'a, 'b> {
    /// The two identities in turn.
    callers: Vec<Caller<'b>>,
    tool: &'a str,
}

/// What came of calls that were made at once.
enum Round {
    /// An identity, by its position, got the other's answer in this call.
    Crossed(usize, Box<Attempt>),
    /// This call has a symptom that calls in turn did not show.
    Broken(Box<Attempt>),
    /// One of the identities got no result at all.
    Inconclusive,
    Sound,
}

pub async fn check(
    caller: &Caller<'_>,
    identities: &[Identity; 2],
    tool: &str,
    results: &mut Results,
) -> Result<()> {
    let pace = Arc::new(Pace::new(Duration::ZERO));
    let caller_as = |identity: &Identity| {
        let mut endpoint = identity.endpoint.clone();
        endpoint.pace = Some(pace.clone());
        caller.with_endpoint(endpoint)
    };
    let callers = identities.iter().cycle().take(CALLS_AT_ONCE).map(caller_as);
    let mut crossing = Crossing {
        callers: callers.collect(),
        tool,
    };
    let outcome = crossing.run(identities, results).await;
    for caller in &mut crossing.callers {
        caller.close().await;
    }
    outcome
}

impl Crossing<'_, '_> {
    async fn run(&mut self, identities: &[Identity; 2], results: &mut Results) -> Result<()> {
        let both = format!("{} and {}", identities[0].name, identities[1].name);
        for arguments in &results.good_arguments {
            let own_words = self.own_words(arguments).await?;
            let are_alike = own_words.iter().all(Words::is_empty);
            let (victim, attempt) = match self.call_at_once(arguments, &own_words).await? {
                Round::Crossed(victim, attempt) => (victim, attempt),
                Round::Broken(attempt) => {
                    add_symptoms(&attempt, &both, results).await;
                    return Ok(());
                }
                Round::Inconclusive => continue,
                Round::Sound if are_alike => continue,
                Round::Sound => {
                    let remark = format!("called at once, {both} each got their own answer");
                    results.remarks.push(remark);
                    return Ok(());
                }
            };
            if self.is_steady(arguments, &own_words).await? {
                let mut finding = Finding::of(Symptom::new(Kind::OtherCaller), &attempt).await;
                finding.needs_two_callers = true;
                finding.remarks.push(format!(
                    "called at once by {both}, it gave {} what only {} gets when each calls alone",
                    identities[victim].name,
                    identities[1 - victim].name
                ));
                results.findings.push(finding);
                return Ok(());
            }
        }
        results
            .remarks
            .push(format!("its answers do not tell {both} apart"));
        Ok(())
    }

    async fn own_words(&mut self, arguments: &Value) -> Result<Vec<Words>> {
        let mut answers = [Vec::new(), Vec::new()];
        for turn in words::turns(2) {
            let attempt = call(&mut self.callers[turn], self.tool, arguments).await?;
            answers[turn].push(words_of(&attempt));
        }
        Ok(words::own_words(&answers))
    }

    async fn is_steady(&mut self, arguments: &Value, own_words: &[Words]) -> Result<bool> {
        for _ in 0..CONFIRMATIONS {
            let again = self.own_words(arguments).await?;
            if !own_words
                .iter()
                .zip(&again)
                .all(|(first, again)| first.is_subset(again))
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn call_at_once(&mut self, arguments: &Value, own_words: &[Words]) -> Result<Round> {
        for caller in &mut self.callers {
            caller.open().await?;
        }
        let mut has_result = [false; 2];
        for round in 0..ROUNDS {
            // The last caller tends to win, so every other round does without it.
            let count = if round % 2 == 0 {
                CALLS_AT_ONCE
            } else {
                CALLS_AT_ONCE - 1
            };
            let callers = self.callers[..count].iter_mut();
            let calls = callers.map(|caller| call(caller, self.tool, arguments));
            for (position, attempt) in try_join_all(calls).await?.into_iter().enumerate() {
                if !attempt.symptoms.is_empty() {
                    return Ok(Round::Broken(Box::new(attempt)));
                }
                if attempt.success().is_none() {
                    continue;
                }
                let identity = position % 2;
                has_result[identity] = true;
                let others = &own_words[1 - identity];
                if !others.is_empty() && others.is_subset(&words_of(&attempt)) {
                    return Ok(Round::Crossed(identity, Box::new(attempt)));
                }
            }
        }
        if has_result.contains(&false) {
            return Ok(Round::Inconclusive);
        }
        Ok(Round::Sound)
    }
}

async fn add_symptoms(attempt: &Attempt, callers: &str, results: &mut Results) {
    for symptom in &attempt.symptoms {
        let is_known = |finding: &Finding| finding.symptom.kind == symptom.kind;
        if results.findings.iter().any(is_known) {
            continue;
        }
        let mut finding = Finding::of(symptom.clone(), attempt).await;
        finding.needs_two_callers = true;
        finding
            .remarks
            .push(format!("it came when {callers} called the tool"));
        results.findings.push(finding);
    }
}

async fn call(caller: &mut Caller<'_>, tool: &str, arguments: &Value) -> Result<Attempt> {
    caller.call(tool, arguments.clone(), caller.timeout()).await
}

/// A call that fails has none.
fn words_of(attempt: &Attempt) -> Words {
    attempt.success().map(words::words_in).unwrap_or_default()
}
