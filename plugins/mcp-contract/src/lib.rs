//! Holds a catalog to the blessed one: a change that can break a caller fails.

mod changes;
mod constraints;
mod items;
mod loss;
mod schemas;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use cf_integration_sdk::contract::{Contract, Input, Item, ItemKind};
use cf_integration_sdk::{Check, Result, Status, Value, export_contract};

const LINES_SHOWN: usize = 20;

pub struct McpContract;

export_contract!(McpContract);

type ByName<'a> = BTreeMap<(ItemKind, &'a str), &'a Item>;

impl Contract for McpContract {
    fn compare(input: &Input) -> Result<Vec<Check>> {
        let blessed = by_name(&input.blessed);
        let current = by_name(&input.current);
        let mut checks = Vec::new();

        let mut new_names = BTreeMap::new();
        for (key, item) in &current {
            if !blessed.contains_key(key) {
                checks.push(check(item, Status::Success, &["it is new".into()]));
                new_names.insert(without_name(item)?, &item.name);
            }
        }

        let mut unchanged = 0;
        for (key, old) in &blessed {
            match current.get(key) {
                Some(new) if new.listed == old.listed => unchanged += 1,
                Some(new) => checks.push(compare_item(old, new)?),
                None => {
                    let loss = match new_names.get(&without_name(old)?) {
                        Some(name) => format!("it is renamed to `{name}`"),
                        None => "it is removed".into(),
                    };
                    checks.push(check(old, Status::Failure, &[loss]));
                }
            }
        }

        if unchanged > 0 {
            let detail = format!("{unchanged} of {} blessed items", blessed.len());
            checks.insert(
                0,
                Check::new("unchanged", "unchanged", Status::Success, detail),
            );
        }
        Ok(checks)
    }
}

fn by_name(items: &[Item]) -> ByName<'_> {
    let keyed = items
        .iter()
        .map(|item| ((item.kind, item.name.as_str()), item));
    keyed.collect()
}

/// What a renamed item has in common with the old one.
fn without_name(item: &Item) -> Result<(ItemKind, String)> {
    let mut listed: Value = item.listed.parse()?;
    if let Some(fields) = listed.as_object_mut() {
        fields.retain(|_, value| *value != item.name);
    }
    Ok((item.kind, listed.to_string()))
}

fn compare_item(old_item: &Item, new_item: &Item) -> Result<Check> {
    let old = old_item.listed.parse()?;
    let new = new_item.listed.parse()?;
    let losses = items::losses(old_item.kind, &old, &new);
    if !losses.is_empty() {
        return Ok(check(old_item, Status::Failure, &losses));
    }
    let note = format!("compatible: {}", changes::between(&old, &new).join(", "));
    Ok(check(old_item, Status::Success, &[note]))
}

fn check(item: &Item, status: Status, lines: &[String]) -> Check {
    let shown = lines.len().min(LINES_SHOWN);
    let mut detail = lines[..shown].join("\n");
    if shown < lines.len() {
        detail += &format!("\nand {} more", lines.len() - shown);
    }
    Check::new(&item.title(), "compatible", status, detail)
}
