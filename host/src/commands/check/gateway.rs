//! The part `gateway`: what the gateway changes, and then the packs that disturb its backend.

use wire::Revision;
use wire::survey::{self, Health};

use super::parts::{Checker, Outcome};
use super::verdicts::Verdicts;
use crate::commands::scenario::ScenarioRun;
use crate::diff::{self, Renaming};
use crate::error::Result;
use crate::fixture::Era;
use crate::lane;
use crate::part::Part;
use crate::plugin::Kind;
use crate::scenario::{GATEWAY_PACKS, Loaded};

pub async fn run(checker: &Checker<'_>, verdicts: &mut Verdicts<'_>) -> Result<Outcome> {
    let target = checker.target();
    let stack = match target.stack() {
        Some(stack) if lane::is_gateway(target.name()) => stack,
        _ => return Ok(Outcome::Skipped(lane::NEEDS_GATEWAY.into())),
    };
    // The official suite has left it in another era.
    stack.set_era(Era::Dual).await?;
    compare(checker, verdicts).await?;

    let mut scenarios = checker.plan.pack_scenarios(&GATEWAY_PACKS)?;
    let mut in_sessions = Vec::new();
    if also_has_sessions(checker).await? {
        scenarios.retain(|loaded| loaded.scenario.requires.era != Some(Era::Legacy));
        in_sessions = checker.plan.pack_scenarios(&GATEWAY_PACKS)?;
        in_sessions.retain(may_differ_in_a_session);
    }
    play(checker, scenarios, &checker.revision, verdicts).await?;
    play(checker, in_sessions, &Revision::legacy(), verdicts).await?;
    Ok(Outcome::Ran)
}

/// A gateway tends to join its backends and their catalogs when a session opens.
fn may_differ_in_a_session(Loaded { scenario, .. }: &Loaded) -> bool {
    scenario.requires.era == Some(Era::Legacy) || scenario.layout.is_some()
}

async fn also_has_sessions(checker: &Checker<'_>) -> Result<bool> {
    if !checker.revision.is_stateless() || checker.plan.has_named_revision {
        return Ok(false);
    }
    let health = survey::health(&checker.endpoint, &Revision::legacy()).await?;
    Ok(matches!(health, Health::Speaks(_)))
}

async fn compare(checker: &Checker<'_>, verdicts: &mut Verdicts<'_>) -> Result<()> {
    let options = diff::Options {
        revision: &checker.revision,
        named_call: None,
        renaming: Renaming::default(),
        differ: &checker.plugin(Kind::Differ, "mcp-diff")?,
    };
    let mut subject = checker.subject(Part::Gateway, "diff", &checker.revision);
    (subject.checks, subject.details) =
        diff::run(checker.target(), None, checker.endpoint.clone(), &options).await?;
    checker
        .submit(subject, Ok(Outcome::Ran), verdicts)
        .await
        .map(drop)
}

async fn play(
    checker: &Checker<'_>,
    scenarios: Vec<Loaded>,
    revision: &Revision,
    verdicts: &mut Verdicts<'_>,
) -> Result<()> {
    if scenarios.is_empty() {
        return Ok(());
    }
    let mut subject = checker.subject(Part::Gateway, &Part::Gateway.baseline_folder(), revision);
    // The first pass has said what the lane lacks.
    subject.folds_skips = *revision != checker.revision;
    let run = ScenarioRun::new(scenarios, false, checker.plan.tokens.clone());
    let played = run
        .play(
            checker.target(),
            checker.endpoint.clone(),
            revision.clone(),
            &mut subject,
        )
        .await;
    checker
        .submit(subject, played.map(|()| Outcome::Ran), verdicts)
        .await
        .map(drop)
}
