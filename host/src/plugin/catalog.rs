//! Calls into the plugins that look at a catalog: a linter and a contract.

use std::sync::Arc;

use wire::Revision;

use super::Plugin;
use super::convert::each;
use super::wit::contract_world::ContractPlugin;
use super::wit::linter_world::LinterPlugin;
use super::wit::{catalogs, contract, linter};
use crate::browse::Kind;
use crate::catalog::{Item, SchemaError};
use crate::check::Check;
use crate::error::Result;

pub async fn lint(
    plugin: &Arc<Plugin>,
    revision: &Revision,
    items: &[Item],
    schema_errors: Vec<SchemaError>,
) -> Result<Vec<Check>> {
    let input = linter::Input {
        settings: plugin.settings.clone(),
        revision: revision.to_string(),
        items: each(items),
        schema_errors: each(schema_errors),
    };
    let calling = plugin.call_without_imports(async |store, instance| {
        let exports = LinterPlugin::new(&mut *store, instance)?;
        exports
            .cf_integration_linter()
            .call_lint(store, &input)
            .await
    });
    with_verdict(plugin, each(calling.await?))
}

pub async fn compare_catalogs(
    plugin: &Arc<Plugin>,
    blessed: &[Item],
    current: &[Item],
) -> Result<Vec<Check>> {
    let input = contract::Input {
        settings: plugin.settings.clone(),
        blessed: each(blessed),
        current: each(current),
    };
    let calling = plugin.call_without_imports(async |store, instance| {
        let exports = ContractPlugin::new(&mut *store, instance)?;
        exports
            .cf_integration_contract()
            .call_compare(store, &input)
            .await
    });
    with_verdict(plugin, each(calling.await?))
}

fn with_verdict(plugin: &Plugin, checks: Vec<Check>) -> Result<Vec<Check>> {
    if checks.is_empty() {
        return Err(plugin.stopped("gave no verdict"));
    }
    Ok(checks)
}

impl From<&Item> for catalogs::Item {
    fn from(item: &Item) -> Self {
        let kind = match item.kind {
            Kind::Tool => catalogs::ItemKind::Tool,
            Kind::Prompt => catalogs::ItemKind::Prompt,
            Kind::Resource => catalogs::ItemKind::Resource,
            Kind::Template => catalogs::ItemKind::Template,
        };
        Self {
            kind,
            name: wire::redact::traffic(&item.name),
            listed: super::convert::json(&item.listed),
        }
    }
}

impl From<SchemaError> for linter::SchemaError {
    fn from(error: SchemaError) -> Self {
        Self {
            item: error.item as u32,
            pointer: error.pointer,
            message: error.message,
            in_own_dialect: error.is_in_own_dialect,
        }
    }
}
