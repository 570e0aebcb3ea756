use cf_integration_sdk::json;
use cf_integration_sdk::linter::SchemaError;

use super::*;

fn sound_tool() -> Value {
    json!({
        "name": "find",
        "description": "Finds things.",
        "inputSchema": {
            "type": "object",
            "$defs": { "tag": { "type": "string", "description": "A tag" } },
            "properties": {
                "tag": { "$ref": "#/$defs/tag" },
                "ids": { "type": "array", "items": {}, "description": "Numbers" },
            },
        },
        "outputSchema": { "type": "object", "properties": {} },
    })
}

fn input(tools: &[Value]) -> Input {
    let item = |tool: &Value| Item {
        kind: ItemKind::Tool,
        name: tool["name"].as_str().unwrap_or_default().into(),
        listed: tool.to_string(),
    };
    Input {
        settings: Vec::new(),
        revision: "2025-11-25".into(),
        items: tools.iter().map(item).collect(),
        schema_errors: Vec::new(),
    }
}

#[track_caller]
fn assert_finds(input: &Input, status: Status, rule: &str, words: &str) {
    let mut checks = McpCatalog::lint(input).unwrap();
    checks.retain(Check::is_finding);
    let [check] = &checks[..] else {
        panic!("{rule}: {checks:#?}");
    };
    assert_eq!((check.status, check.id.check.as_str()), (status, rule));
    assert!(
        check.detail.contains(words) && check.detail.contains("remedy: "),
        "{}",
        check.detail
    );
}

#[test]
fn a_sound_tool_passes() {
    let checks = McpCatalog::lint(&input(&[sound_tool()])).unwrap();
    assert_eq!(
        checks,
        [Check::new("valid", "valid", Status::Success, "1 tool")]
    );
}

#[test]
fn each_rule_is_broken_by_its_own_change() {
    use Status::{Failure, Warning};
    const PROPERTIES: &str = "/inputSchema/properties";
    let described = json!({ "description": "Text" });
    let array = json!({ "type": ["array", "null"], "description": "Text" });
    let remote = json!({ "$ref": "https://example.com/a.json", "description": "Text" });
    let cases = [
        ("", "name", json!(""), Failure, "no-name", "/name"),
        (
            "/inputSchema",
            "type",
            json!("array-like"),
            Failure,
            "not-an-object",
            "/inputSchema/type",
        ),
        (
            "/outputSchema",
            "type",
            json!("string"),
            Failure,
            "not-an-object",
            "/outputSchema/type",
        ),
        (
            PROPERTIES,
            "far",
            remote,
            Failure,
            "broken-reference",
            "/properties/far/$ref",
        ),
        (
            "/outputSchema",
            "$ref",
            json!("#/$defs/gone"),
            Failure,
            "broken-reference",
            "/outputSchema/$ref",
        ),
        (
            "",
            "name",
            json!("a.b"),
            Warning,
            "unusable-name",
            "Anthropic",
        ),
        (
            "",
            "name",
            json!("a".repeat(65)),
            Warning,
            "unusable-name",
            "OpenAI (64)",
        ),
        (
            "",
            "description",
            json!("a".repeat(1025)),
            Warning,
            "long-description",
            "Azure",
        ),
        (
            "",
            "description",
            json!(" "),
            Warning,
            "no-description",
            "/description",
        ),
        (
            PROPERTIES,
            "bare",
            json!({}),
            Warning,
            "no-description",
            "/properties/bare",
        ),
        (
            "/inputSchema",
            "anyOf",
            json!([{}]),
            Warning,
            "combinator-at-the-root",
            "Anthropic",
        ),
        (
            PROPERTIES,
            "a[]",
            described,
            Warning,
            "unusable-property-name",
            "Anthropic",
        ),
        (
            "/inputSchema",
            "required",
            json!(["gone"]),
            Warning,
            "undefined-required",
            "VS Code",
        ),
        (
            PROPERTIES,
            "list",
            array,
            Warning,
            "array-without-items",
            "/properties/list",
        ),
        (
            "/outputSchema/properties",
            "any",
            json!(true),
            Warning,
            "boolean-schema",
            "Claude Code",
        ),
    ];
    for (pointer, key, value, status, rule, words) in cases {
        let mut tool = sound_tool();
        tool.pointer_mut(pointer).unwrap()[key] = value;
        assert_finds(&input(&[tool]), status, rule, words);
    }
}

#[test]
fn the_list_as_a_whole_has_rules() {
    let twice = input(&[sound_tool(), sound_tool()]);
    assert_finds(&twice, Status::Failure, "repeated-name", "twice");

    let mut many = vec![sound_tool(); 129];
    for (number, tool) in many.iter_mut().enumerate() {
        tool["name"] = format!("tool{number}").into();
    }
    assert_finds(
        &input(&many),
        Status::Warning,
        "too-many-tools",
        "OpenAI (128)",
    );
}

#[test]
fn a_schema_that_is_valid_only_in_its_own_dialect_is_a_warning() {
    let cases = [
        (true, Status::Failure, "invalid-schema"),
        (false, Status::Warning, "older-dialect"),
    ];
    for (in_own_dialect, status, rule) in cases {
        let mut input = input(&[sound_tool()]);
        input.schema_errors.push(SchemaError {
            item: 0,
            pointer: "/inputSchema/items".into(),
            message: "no".into(),
            in_own_dialect,
        });
        assert_finds(&input, status, rule, "/inputSchema/items");
    }
}

#[test]
fn geminis_rules_apply_when_they_are_asked_for() {
    let mut tool = sound_tool();
    tool["inputSchema"]["additionalProperties"] = false.into();
    let mut input = input(&[tool]);
    assert_eq!(McpCatalog::lint(&input).unwrap().len(), 1);

    input.settings.push(("gemini".into(), "true".into()));
    assert_finds(
        &input,
        Status::Warning,
        "not-for-gemini",
        "/additionalProperties",
    );
}
