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
        caller.beside(endpoint)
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
            if own_words.iter().all(Words::is_empty) {
                continue;
            }
            let Some((victim, attempt)) = self.find_crossed(arguments, &own_words).await? else {
                results
                    .remarks
                    .push(format!("called at once, {both} each got their own answer"));
                return Ok(());
            };
            if self.is_steady(arguments, &own_words).await? {
                let mut finding = Finding::of(Symptom::new(Kind::OtherCaller), &attempt).await;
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

    /// Gives the identity that got the other's answer, and that call.
    async fn find_crossed(
        &mut self,
        arguments: &Value,
        own_words: &[Words],
    ) -> Result<Option<(usize, Attempt)>> {
        for caller in &mut self.callers {
            caller.open().await?;
        }
        for round in 0..ROUNDS {
            // The last caller tends to win, so each identity is last in turn.
            let callers = self.callers.iter_mut().take(CALLS_AT_ONCE - round % 2);
            let attempts =
                try_join_all(callers.map(|caller| call(caller, self.tool, arguments))).await?;
            for (attempt, turn) in attempts.into_iter().zip([0, 1].into_iter().cycle()) {
                let others = &own_words[1 - turn];
                if attempt.success().is_some()
                    && !others.is_empty()
                    && others.is_subset(&words_of(&attempt))
                {
                    return Ok(Some((turn, attempt)));
                }
            }
        }
        Ok(None)
    }
}

async fn call(caller: &mut Caller<'_>, tool: &str, arguments: &Value) -> Result<Attempt> {
    caller.call(tool, arguments.clone(), caller.timeout()).await
}

/// A call that fails has none.
fn words_of(attempt: &Attempt) -> Words {
    attempt.success().map(words::words_in).unwrap_or_default()
}
