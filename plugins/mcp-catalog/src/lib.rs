//! Finds what in a catalog breaks clients, and what model hosts reject.

mod findings;
mod hosts;
mod specification;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use cf_integration_sdk::linter::{Input, Item, ItemKind, Linter};
use cf_integration_sdk::{Check, Result, Status, Value, export_linter, setting};
use findings::Findings;

pub struct McpCatalog;

export_linter!(McpCatalog);

impl Linter for McpCatalog {
    fn lint(input: &Input) -> Result<Vec<Check>> {
        let with_gemini = setting(&input.settings, "gemini") == Some("true");
        let mut errors = BTreeMap::<_, Vec<_>>::new();
        for error in &input.schema_errors {
            errors.entry(error.item as usize).or_default().push(error);
        }

        let mut checks = Vec::new();
        let mut names = BTreeSet::new();
        for (position, item) in input.items.iter().enumerate() {
            let listed: Value = item.listed.parse()?;
            let mut findings = Findings::new(item, &input.revision);
            let is_repeated = !names.insert((item.kind, &item.name));
            specification::check_name(&mut findings, item, is_repeated);

            if item.kind == ItemKind::Tool {
                let errors = errors.remove(&position).unwrap_or_default();
                specification::check_tool(&mut findings, &listed, &errors);
                hosts::check_tool(&mut findings, &listed, &errors);
                if with_gemini {
                    hosts::check_for_gemini(&mut findings, &listed);
                }
            }
            check_descriptions(&mut findings, item.kind, &listed);
            checks.extend(findings.into_checks());
        }

        let is_tool = |item: &&Item| item.kind == ItemKind::Tool;
        checks.extend(hosts::check_count(
            input.items.iter().filter(is_tool).count(),
        ));
        if !checks.iter().any(|check| check.status == Status::Failure) {
            checks.insert(
                0,
                Check::new("valid", "valid", Status::Success, census(&input.items)),
            );
        }
        Ok(checks)
    }
}

/// A model chooses tools, and fills in their arguments, by these.
fn check_descriptions(findings: &mut Findings, kind: ItemKind, listed: &Value) {
    const RULE: &str = "no-description";
    let is_described = |part: &Value| {
        let description = part["description"].as_str();
        description.is_some_and(|text| !text.trim().is_empty())
    };
    if matches!(kind, ItemKind::Tool | ItemKind::Prompt) && !is_described(listed) {
        findings.warn(
            RULE,
            "/description",
            "is missing",
            "say what it does, and when to use it",
        );
    }

    let input = &listed["inputSchema"];
    for (name, property) in input["properties"].as_object().into_iter().flatten() {
        let reference = property["$ref"].as_str();
        let target = reference.and_then(|reference| schema::resolve(input, reference));
        if !is_described(property) && !target.is_some_and(is_described) {
            let pointer = format!("/inputSchema/properties/{}", schema::pointer_step(name));
            findings.warn(
                RULE,
                &pointer,
                "has no description",
                "say what to give for each argument",
            );
        }
    }
}

/// As in "6 tools, 1 prompt".
fn census(items: &[Item]) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    for item in items {
        *counts.entry(item.kind).or_default() += 1;
    }
    let counted = |(kind, count): (ItemKind, usize)| {
        let ending = if count == 1 { "" } else { "s" };
        format!("{count} {}{ending}", kind.name())
    };
    let parts: Vec<_> = counts.into_iter().map(counted).collect();
    parts.join(", ")
}
