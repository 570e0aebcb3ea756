//! Holding each tool's schemas to their meta-schema. A validator is too large to put in a plugin.

use jsonschema::meta::MetaValidator;
use jsonschema::{Draft, draft4, draft6, draft7, draft201909, draft202012};
use serde_json::Value;
use wire::{Revision, redact};

use super::Item;
use crate::browse::Kind;

const ERROR_LIMIT: usize = 20;

/// `wit/catalog.wit` explains each field.
pub struct SchemaError {
    pub item: usize,
    pub pointer: String,
    pub message: String,
    pub is_in_own_dialect: bool,
}

pub fn errors(items: &[Item], revision: &Revision) -> Vec<SchemaError> {
    let mut errors = Vec::new();
    let tools = items
        .iter()
        .enumerate()
        .filter(|(_, item)| item.kind == Kind::Tool);
    for (item, tool) in tools {
        for key in ["inputSchema", "outputSchema"] {
            let Some(schema) = tool.listed.get(key).filter(|schema| schema.is_object()) else {
                continue;
            };
            let own = meta_validator(dialect(schema, revision));
            let is_in_own_dialect = !own.is_valid(schema);
            let validator = if is_in_own_dialect {
                own
            } else if key == "inputSchema" {
                draft202012::meta::validator()
            } else {
                continue;
            };
            if validator.is_valid(schema) {
                continue;
            }

            let mut found: Vec<_> = validator.iter_errors(schema).take(ERROR_LIMIT).collect();
            found.dedup_by(|a, b| a.instance_path().as_str() == b.instance_path().as_str());
            errors.extend(found.iter().map(|error| SchemaError {
                item,
                pointer: format!("/{key}{}", error.instance_path()),
                message: redact::excerpt(explain(error), 300),
                is_in_own_dialect,
            }));
        }
    }
    errors
}

fn dialect(schema: &Value, revision: &Revision) -> Draft {
    // The earlier revisions name no default, and their SDKs write draft 7.
    let is_older = revision.is_before(Revision::LEGACY) && draft7::meta::is_valid(schema);
    let usual = if is_older {
        Draft::Draft7
    } else {
        Draft::Draft202012
    };
    usual.detect(schema)
}

fn meta_validator(draft: Draft) -> MetaValidator<'static> {
    match draft {
        Draft::Draft4 => draft4::meta::validator(),
        Draft::Draft6 => draft6::meta::validator(),
        Draft::Draft7 => draft7::meta::validator(),
        Draft::Draft201909 => draft201909::meta::validator(),
        _ => draft202012::meta::validator(),
    }
}

/// For the commonest mistake, the validator says only that no branch of an `anyOf` fits.
fn explain(error: &jsonschema::ValidationError) -> String {
    if !error.instance_path().as_str().ends_with("/type") {
        return error.to_string();
    }
    let names = schema::Type::ALL.map(schema::Type::name).join(", ");
    format!("{} is not among the types {names}", error.instance())
}
