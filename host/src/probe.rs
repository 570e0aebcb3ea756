//! Running a probe plugin against a target.

use std::sync::Arc;

use serde_json::Value;
use wire::{Endpoint, Revision};

use crate::check::Status;
use crate::error::Result;
use crate::gate::Subject;
use crate::plugin::{self, Plugin, ProbeResults, ProbeTarget};
use crate::target::Target;

/// What the user has said about the tool to call.
pub struct Calls {
    pub named: Option<(String, Value)>,
    pub excluded: Vec<String>,
}

/// Gives `subject` the checks that were made, even if the probe then breaks off.
pub async fn run(
    probe: &Arc<Plugin>,
    target: &Target,
    endpoint: Endpoint,
    revision: Revision,
    calls: Calls,
    subject: &mut Subject,
) -> Result<()> {
    let watch = target.watch().await;
    let known_call = target.known_call().await?;
    let probed = ProbeTarget {
        endpoint,
        trace: watch.trace.clone(),
        revision,
        named_call: calls.named,
        known_call: known_call.filter(|call| !calls.excluded.contains(&call.tool)),
        refused_methods: target.refused_methods().await?,
        excluded_tools: calls.excluded,
    };
    let mut results = ProbeResults::default();
    let outcome = plugin::run_probe(probe, probed, &mut results).await;
    target.mark_deaths_reported(results.deaths);
    subject.details = watch.details(&results.checks, results.spans()).await;
    subject.checks = results.checks;
    outcome
}

/// With its handshake excused, a probe would be green with nothing behind it.
pub fn has_pass(subject: &Subject) -> bool {
    subject
        .checks
        .iter()
        .any(|check| check.status == Status::Success)
}
