//! Calls into a differ plugin.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;
use wire::{Exchange, Fault};

use super::Plugin;
use super::convert::{self, each};
use super::wit::differ;
use super::wit::differ_world::DifferPlugin;
use crate::check::Check;
use crate::error::Result;

/// What one side made of a request.
pub struct Observation {
    /// A fault here is one that the policy has found to be the target's.
    pub exchange: Result<Exchange, Fault>,
    /// For a list: the items of every page.
    pub items: Vec<Value>,
}

#[derive(Clone, Copy)]
pub enum RequestKind {
    Handshake,
    /// With the key under which a page has its items.
    Listing(&'static str),
    Other,
}

/// `wit/differ.wit` explains each field.
pub struct Pair {
    pub request: String,
    pub kind: RequestKind,
    pub direct: Observation,
    pub routed: Observation,
    pub direct_again: Option<Observation>,
}

pub async fn diff(
    plugin: &Arc<Plugin>,
    pairs: &[Pair],
    renamed: Vec<(String, String)>,
) -> Result<Vec<Check>> {
    let input = differ::Input {
        settings: plugin.settings.clone(),
        pairs: each(pairs),
        renamed,
    };
    let calling = plugin.call_without_imports(async |store, instance| {
        let exports = DifferPlugin::new(&mut *store, instance)?;
        exports
            .cf_integration_differ()
            .call_compare(store, &input)
            .await
    });
    let checks: Vec<Check> = each(calling.await?);
    let compared: BTreeSet<_> = checks.iter().map(|check| &check.id.scenario).collect();
    if let Some(pair) = pairs.iter().find(|pair| !compared.contains(&pair.request)) {
        return Err(plugin.stopped(format!("gave no verdict on {}", pair.request)));
    }
    Ok(checks)
}

impl From<&Pair> for differ::Pair {
    fn from(pair: &Pair) -> Self {
        let kind = match pair.kind {
            RequestKind::Handshake => differ::RequestKind::Handshake,
            RequestKind::Listing(key) => differ::RequestKind::Listing(key.into()),
            RequestKind::Other => differ::RequestKind::Other,
        };
        Self {
            request: pair.request.clone(),
            kind,
            direct: (&pair.direct).into(),
            routed: (&pair.routed).into(),
            direct_again: pair.direct_again.as_ref().map(Into::into),
        }
    }
}

impl From<&Observation> for differ::Observation {
    fn from(observation: &Observation) -> Self {
        let exchange = match &observation.exchange {
            Ok(exchange) => exchange.into(),
            Err(fault) => fault.into(),
        };
        Self {
            exchange,
            items: observation.items.iter().map(convert::json).collect(),
        }
    }
}
