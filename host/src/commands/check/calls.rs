//! The part `calls`: each safe tool, with generated arguments.

use super::parts::{Checker, Outcome, is_remote};
use crate::calls::{self, Identity};
use crate::error::Result;
use crate::events;
use crate::gate::Subject;
use crate::target::TARGET_OPTIONS;

pub async fn run(checker: &Checker<'_>, subject: &mut Subject) -> Result<Outcome> {
    let inventory = checker.inventory().await?;
    if let Some(gap) = inventory.gap_in_tools() {
        subject.checks.push(gap);
        subject.select_observed();
        return Ok(Outcome::Ran);
    }
    if inventory.tools().next().is_none() {
        return Ok(Outcome::Skipped("the target lists no tool".into()));
    }
    let revision = [("protocol-version", Some(checker.revision.as_str()))];
    let options = calls::Options {
        choice: &checker.plan.choice,
        filter: checker.plan.filter,
        examples: checker.plan.examples,
        seed: checker.plan.seed,
        is_gentle: is_remote(&checker.endpoint),
        identities: identities(checker).await?,
        call_command: checker
            .workspace
            .invocation
            .keeping(&TARGET_OPTIONS)
            .again("call", &revision),
    };
    events::tested([("seed".into(), options.seed.to_string())]);
    calls::run(
        checker.target(),
        &checker.endpoint,
        inventory,
        &options,
        subject,
    )
    .await?;
    if subject.checks.is_empty() {
        return Ok(Outcome::Skipped("every tool is excluded".into()));
    }
    Ok(Outcome::Ran)
}

/// The first two that the user gives. With one, the target's own credential is the other.
async fn identities(checker: &Checker<'_>) -> Result<Option<[Identity; 2]>> {
    if !checker.endpoint.features().http {
        if !checker.plan.tokens.is_empty() {
            events::note("stdio has no identities, so no calls are made as two of them");
        }
        return Ok(None);
    }
    let mut identities = Vec::new();
    for (name, token) in &checker.plan.tokens {
        identities.push(Identity {
            name: format!("`{name}`"),
            endpoint: checker.endpoint.with_bearer(token)?,
        });
    }
    identities.push(Identity {
        name: "the usual caller".into(),
        endpoint: checker.endpoint.clone(),
    });
    identities.truncate(2);
    Ok(identities.try_into().ok())
}
