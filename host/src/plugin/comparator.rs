//! Calls into a comparator plugin.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Plugin;
use super::wit::comparator::{Input, Judgement};
use super::wit::comparator_world::ComparatorPlugin;
use crate::error::Result;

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
