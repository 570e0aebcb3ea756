//! The blessed catalog: a JSON file with its items and keys sorted, so that a review shows only changes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wire::redact;

use super::Item;
use crate::browse::Kind;
use crate::error::{Result, failure, usage};
use crate::files::{self, MIB};
use crate::gate::Gate;

const FORMAT: u32 = 1;
const SIZE_LIMIT: usize = 256 * MIB;

pub struct Contract {
    /// Within a baseline folder.
    pub file: PathBuf,
    /// None before the first bless.
    pub blessed: Option<Vec<Item>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Stored<T> {
    format: u32,
    tools: Vec<T>,
    prompts: Vec<T>,
    resources: Vec<T>,
    resource_templates: Vec<T>,
}

impl Contract {
    /// It is the same file at every revision, so that an upgrade of the server's SDK is checked too.
    pub async fn read(gate: &Gate<'_>, target: &str) -> Result<Self> {
        let file = PathBuf::from(format!("contract/{target}.json"));
        let found = gate.read(&file, SIZE_LIMIT).await?;
        let blessed = found.map(|(path, text)| parse(&text, &path)).transpose()?;
        Ok(Self { file, blessed })
    }

    pub fn render(items: &[Item]) -> Result<String> {
        let sorted = |kind| {
            let own = items.iter().filter(|item| item.kind == kind);
            let by_name: BTreeMap<_, _> = own.map(|item| (&item.name, &item.listed)).collect();
            by_name.into_values().collect()
        };
        let text = files::json(&Stored {
            format: FORMAT,
            tools: sorted(Kind::Tool),
            prompts: sorted(Kind::Prompt),
            resources: sorted(Kind::Resource),
            resource_templates: sorted(Kind::Template),
        });
        if text.len() > SIZE_LIMIT {
            return Err(failure!(
                "nothing was blessed: the catalog is larger than the limit of {} MiB",
                SIZE_LIMIT / MIB
            ));
        }
        Ok(redact::traffic(text))
    }
}

fn parse(text: &str, path: &Path) -> Result<Vec<Item>> {
    let stored: Stored<Value> = serde_json::from_str(text).map_err(|error| {
        usage!("{}: {error}", path.display()).hint("restore the file, or delete it and bless again")
    })?;
    if stored.format != FORMAT {
        return Err(usage!("{} was written by a newer release", path.display()).hint("upgrade"));
    }

    let lists = [
        stored.tools,
        stored.prompts,
        stored.resources,
        stored.resource_templates,
    ];
    let mut items = Vec::new();
    for (kind, list) in Kind::ALL.into_iter().zip(lists) {
        items.extend(list.into_iter().map(|listed| Item::new(kind, listed)));
    }
    Ok(items)
}
