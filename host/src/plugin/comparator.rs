//! Calls into a comparator plugin.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Plugin;
use super::convert::each;
use super::wit::comparator;
use super::wit::comparator_world::ComparatorPlugin;
use crate::baseline::{Baseline, Entry, JudgedScenario, Judgement, Reporting};
use crate::check::Check;
use crate::error::Result;
use crate::events::Verdict;

/// `wit/comparator.wit` explains each field.
pub struct Comparison<'a> {
    pub observed: &'a [Check],
    pub reporting: Reporting,
    pub reference: &'a [Check],
    pub baseline: Baseline,
    pub is_refused: bool,
}

pub async fn compare(plugin: &Arc<Plugin>, comparison: Comparison<'_>) -> Result<Judgement> {
    let input = comparator::Input {
        settings: plugin.settings.clone(),
        observed: each(comparison.observed),
        reporting: comparison.reporting.into(),
        reference: each(comparison.reference),
        baseline: comparison.baseline.into(),
        refused: comparison.is_refused,
    };
    let calling = plugin.call_without_imports(async |store, instance| {
        let exports = ComparatorPlugin::new(&mut *store, instance)?;
        exports
            .cf_integration_comparator()
            .call_compare(store, &input)
            .await
    });
    let judgement = calling.await?;
    let judged: BTreeSet<_> = judgement.rows.iter().map(|row| &row.scenario).collect();
    if let Some(check) = input
        .observed
        .iter()
        .find(|check| !judged.contains(&check.id.scenario))
    {
        return Err(plugin.stopped(format!("gave no verdict on {}", check.id.scenario)));
    }
    Ok(Judgement {
        rows: each(judgement.rows),
        unexpected: each(judgement.unexpected),
        stale: each(judgement.stale),
        proposed: judgement.proposed.into(),
    })
}

impl From<Reporting> for comparator::Reporting {
    fn from(reporting: Reporting) -> Self {
        match reporting {
            Reporting::ByCheck => Self::ByCheck,
            Reporting::ByScenario => Self::ByScenario,
        }
    }
}

impl From<Baseline> for comparator::Baseline {
    fn from(baseline: Baseline) -> Self {
        Self {
            entries: each(baseline.entries),
            passing: each(baseline.passing),
        }
    }
}

impl From<comparator::Baseline> for Baseline {
    fn from(baseline: comparator::Baseline) -> Self {
        Self {
            entries: each(baseline.entries),
            passing: baseline.passing.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<Entry> for comparator::Entry {
    fn from(entry: Entry) -> Self {
        let Entry {
            scenario,
            check,
            name,
            status,
            faults,
            reason,
            flaky,
        } = entry;
        Self {
            scenario,
            check,
            name,
            status: status.map(Into::into),
            faults,
            reason,
            flaky,
        }
    }
}

impl From<comparator::Entry> for Entry {
    fn from(entry: comparator::Entry) -> Self {
        let comparator::Entry {
            scenario,
            check,
            name,
            status,
            faults,
            reason,
            flaky,
        } = entry;
        Self {
            scenario,
            check,
            name,
            status: status.map(Into::into),
            faults,
            reason,
            flaky,
        }
    }
}

impl From<comparator::Row> for JudgedScenario {
    fn from(row: comparator::Row) -> Self {
        let verdict = match row.verdict {
            comparator::Verdict::Pass => Verdict::Pass,
            comparator::Verdict::Xfail => Verdict::Xfail,
            comparator::Verdict::Skip => Verdict::Skip,
            comparator::Verdict::Warn => Verdict::Warn,
            comparator::Verdict::Xpass => Verdict::Xpass,
            comparator::Verdict::Fail => Verdict::Fail,
        };
        Self {
            scenario: row.scenario,
            verdict,
            notes: row.notes,
        }
    }
}
