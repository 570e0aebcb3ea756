//! What breaks clients by the specification. Each is a failure.

use cf_integration_sdk::Value;
use cf_integration_sdk::linter::{Item, ItemKind, SchemaError};

use crate::findings::Findings;

/// From this revision on, a tool's output may be of any type.
const ANY_OUTPUT_SINCE: &str = "2026-07-28";

pub fn check_name(findings: &mut Findings, item: &Item, is_repeated: bool) {
    let pointer = match item.kind {
        ItemKind::Tool | ItemKind::Prompt => "/name",
        ItemKind::Resource => "/uri",
        ItemKind::Template => "/uriTemplate",
    };
    if item.name.is_empty() {
        findings.fail("no-name", pointer, "is missing or empty", "give it one");
    } else if is_repeated {
        let what = "is listed twice, and a client can reach only one of the two";
        findings.fail("repeated-name", pointer, what, "rename or remove one");
    }
}

pub fn check_tool(findings: &mut Findings, tool: &Value, errors: &[&SchemaError]) {
    for error in errors.iter().filter(|error| error.in_own_dialect) {
        let what = format!("is not valid JSON Schema: {}", error.message);
        let remedy = "correct it. Without `$schema`, the dialect is draft 2020-12";
        findings.fail("invalid-schema", &error.pointer, &what, remedy);
    }
    check_roots(findings, tool);
    for key in ["inputSchema", "outputSchema"] {
        check_references(findings, key, &tool[key]);
    }
}

fn check_roots(findings: &mut Findings, tool: &Value) {
    const RULE: &str = "not-an-object";
    const WHAT: &str = "is not `object`";
    const REMEDY: &str = "describe an object, with `type: object` at the root";
    if tool["inputSchema"]["type"] != "object" {
        findings.fail(RULE, "/inputSchema/type", WHAT, REMEDY);
    }

    let output = &tool["outputSchema"];
    if output.is_null() || output["type"] == "object" {
        return;
    }
    if findings.revision < ANY_OUTPUT_SINCE {
        findings.fail(RULE, "/outputSchema/type", WHAT, REMEDY);
    } else {
        let what = format!("{WHAT}, so older clients on the TypeScript SDK refuse the whole list");
        findings.warn(RULE, "/outputSchema/type", &what, REMEDY);
    }
}

fn check_references(findings: &mut Findings, key: &str, root: &Value) {
    for (pointer, part) in schema::subschemas(root) {
        let Some(reference) = part["$ref"].as_str() else {
            continue;
        };
        // Validators come with the meta-schemas.
        let is_built_in = reference.contains("://json-schema.org/draft");
        if !is_built_in && schema::resolve(root, reference).is_none() {
            findings.fail(
                "broken-reference",
                &format!("/{key}{pointer}/$ref"),
                &format!("leads nowhere: `{reference}`"),
                "put the definition under `$defs` of this schema. Clients fetch no other",
            );
        }
    }
}
