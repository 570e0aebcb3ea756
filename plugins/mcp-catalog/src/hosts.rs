//! What the specification allows and model hosts are reported to reject. Each is a warning.

use cf_integration_sdk::linter::SchemaError;
use cf_integration_sdk::{Check, Status, Value};
use schema::{Type, pointer_step, subschemas};

use crate::findings::Findings;

const TOOL_COUNTS: [(usize, &str); 3] = [(80, "Cursor"), (128, "OpenAI"), (512, "Gemini")];
const NAME_LENGTHS: [(usize, &str); 3] = [(60, "Cursor"), (64, "OpenAI"), (128, "Anthropic")];
const DESCRIPTION_LENGTHS: [(usize, &str); 1] = [(1024, "Azure OpenAI")];
const KEY_LENGTH: usize = 64;

const NOT_AT_THE_ROOT: [(&str, &str); 5] = [
    ("allOf", "Anthropic and OpenAI reject"),
    ("anyOf", "Anthropic and OpenAI reject"),
    ("oneOf", "Anthropic and OpenAI reject"),
    ("enum", "OpenAI rejects"),
    ("not", "OpenAI rejects"),
];

const NOT_FOR_GEMINI: [&str; 7] = [
    "$schema",
    "additionalProperties",
    "const",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "propertyNames",
    "uniqueItems",
];

pub fn check_count(tools: usize) -> Option<Check> {
    const RULE: &str = "too-many-tools";
    let limits = passed_limits(tools, &TOOL_COUNTS)?;
    let detail = format!(
        "/tools has {tools} items, past the limit of {limits}\nremedy: split the server, or let users choose sets of tools"
    );
    Some(Check::new(RULE, RULE, Status::Warning, detail).fault(limits))
}

pub fn check_tool(findings: &mut Findings, tool: &Value, errors: &[&SchemaError]) {
    check_name(findings, tool["name"].as_str().unwrap_or_default());
    let description = tool["description"].as_str().unwrap_or_default();
    if let Some(limits) = passed_limits(description.chars().count(), &DESCRIPTION_LENGTHS) {
        let what = format!("has more characters than the limit of {limits}");
        findings.warn("long-description", "/description", &what, "shorten it");
    }

    for error in errors.iter().filter(|error| !error.in_own_dialect) {
        let what = format!(
            "is not valid in draft 2020-12, which Anthropic demands: {}",
            error.message
        );
        findings.warn(
            "older-dialect",
            &error.pointer,
            &what,
            "write it in that draft",
        );
    }
    check_root(findings, &tool["inputSchema"]);
    check_arrays(findings, &tool["inputSchema"]);
    check_output(findings, &tool["outputSchema"]);
}

/// As in "Cursor (80) and OpenAI (128)".
fn passed_limits(amount: usize, limits: &[(usize, &str)]) -> Option<String> {
    let passed = limits.iter().filter(|(limit, _)| amount > *limit);
    passed
        .map(|(limit, host)| format!("{host} ({limit})"))
        .reduce(|first, next| format!("{first} and {next}"))
}

fn is_plain(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-')
}

fn check_name(findings: &mut Findings, name: &str) {
    const REMEDY: &str = "use a short name of letters, digits, `_` and `-`";
    if let Some(letter) = name.chars().find(|letter| !is_plain(*letter)) {
        let what = format!("has `{letter}`, which Anthropic and OpenAI reject");
        findings.warn("unusable-name", "/name", &what, REMEDY);
    }
    if let Some(limits) = passed_limits(name.chars().count(), &NAME_LENGTHS) {
        let what = format!("has more characters than the limit of {limits}");
        findings.warn("unusable-name", "/name", &what, REMEDY);
    }
}

fn check_root(findings: &mut Findings, input: &Value) {
    for (keyword, hosts_reject) in NOT_AT_THE_ROOT {
        if input.get(keyword).is_some() {
            findings.warn(
                "combinator-at-the-root",
                &format!("/inputSchema/{keyword}"),
                &format!("is at the root, which {hosts_reject}"),
                "move the choice into a property, or check it in the tool",
            );
        }
    }

    let Some(properties) = input["properties"].as_object() else {
        return;
    };
    for key in properties.keys() {
        let has_plain_letters = key.chars().all(|letter| is_plain(letter) || letter == '.');
        if !has_plain_letters || !(1..=KEY_LENGTH).contains(&key.len()) {
            findings.warn(
                "unusable-property-name",
                &format!("/inputSchema/properties/{}", pointer_step(key)),
                "is a name that Anthropic rejects",
                "use at most 64 letters, digits, `_`, `.` and `-`",
            );
        }
    }
    let required = input["required"].as_array().into_iter().flatten();
    for name in required.filter_map(Value::as_str) {
        if !properties.contains_key(name) {
            findings.warn(
                "undefined-required",
                "/inputSchema/required",
                &format!("has `{name}`, which is no property, so VS Code drops it"),
                "define it under `properties`",
            );
        }
    }
}

fn check_arrays(findings: &mut Findings, input: &Value) {
    for (pointer, part) in subschemas(input) {
        if Type::Array.is_named_in(&part["type"]) && part.get("items").is_none() {
            findings.warn(
                "array-without-items",
                &format!("/inputSchema{pointer}"),
                "is an array without `items`, which OpenAI and VS Code reject",
                "add `items`, such as `{\"type\": \"string\"}`",
            );
        }
    }
}

fn check_output(findings: &mut Findings, output: &Value) {
    for (name, property) in output["properties"].as_object().into_iter().flatten() {
        if property.is_boolean() {
            findings.warn(
                "boolean-schema",
                &format!("/outputSchema/properties/{}", pointer_step(name)),
                "is a boolean in place of a schema, which Claude Code rejects",
                "write `{}` for a value of any type",
            );
        }
    }
}

/// Most tools have one of these, and only some clients send schemas in the field that refuses them.
pub fn check_for_gemini(findings: &mut Findings, tool: &Value) {
    for (pointer, part) in subschemas(&tool["inputSchema"]) {
        let mut keywords = Vec::from(NOT_FOR_GEMINI);
        let members = part["enum"].as_array();
        if members.is_some_and(|members| !members.iter().all(Value::is_string)) {
            keywords.push("enum");
        }
        for keyword in keywords {
            if part.get(keyword).is_some() {
                findings.warn(
                    "not-for-gemini",
                    &format!("/inputSchema{pointer}/{keyword}"),
                    "is rejected in Gemini's `parameters` field",
                    "leave it out, and check it in the tool",
                );
            }
        }
    }
}
