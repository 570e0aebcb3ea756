//! Calls into a comparator plugin.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::Plugin;
use super::wit::audit::{File, Outcome};
use super::wit::audit_world::AuditPlugin;
use super::wit::comparator::{Input, Judgement};
use super::wit::comparator_world::ComparatorPlugin;
use crate::error::Result;
use crate::events::{Row, Verdict};

pub async fn compare(plugin: &Arc<Plugin>, input: &Input) -> Result<Judgement> {
    let calling = plugin.call(
        (),
        |_| Ok(()),
        async |store, instance| {
            let exports = ComparatorPlugin::new(&mut *store, instance)?;
            exports.cf_integration_comparator().call_compare(store, input).await
        },
    );
    let judgement = calling.await??;
    let judged: BTreeSet<_> = judgement.rows.iter().map(|row| &row.scenario).collect();
    if let Some(check) = input.observed.iter().find(|check| !judged.contains(&check.id.scenario)) {
        return Err(plugin.stopped(format!("gave no verdict on {}", check.id.scenario)));
    }
    Ok(judgement)
}

/// An audit's rows, under `suite`, and its summary.
pub async fn audit(
    plugin: &Arc<Plugin>,
    suite: &str,
    files: &[File],
    options: &Value,
) -> Result<(Vec<Row>, Value)> {
    let calling = plugin.call(
        (),
        |_| Ok(()),
        async |store, instance| {
            let exports = AuditPlugin::new(&mut *store, instance)?;
            exports
                .cf_integration_audit()
                .call_run(store, files, &options.to_string(), &plugin.settings)
                .await
        },
    );
    let audited = calling.await??;
    let summary =
        audited.summary.parse().map_err(|_| plugin.stopped("gave a summary that is not JSON"))?;
    let rows = audited.rows.into_iter().map(|row| {
        let verdict = match row.outcome {
            Outcome::Pass => Verdict::Pass,
            Outcome::Fail => Verdict::Fail,
            Outcome::Skip => Verdict::Skip,
        };
        Row::new(suite, &row.name, verdict, row.note)
    });
    Ok((rows.collect(), summary))
}
