use cf_integration_sdk::json;

use super::*;

fn compare(kind: ItemKind, blessed: &[Value], current: &[Value]) -> Vec<(Status, String)> {
    let item = |listed: &Value| Item {
        kind,
        name: listed["name"].as_str().unwrap_or("tool").into(),
        listed: listed.to_string(),
    };
    let input = Input {
        settings: Vec::new(),
        blessed: blessed.iter().map(item).collect(),
        current: current.iter().map(item).collect(),
    };
    let checks = McpContract::compare(&input).unwrap().into_iter();
    checks.map(|check| (check.status, check.detail)).collect()
}

/// For a tool whose schema under `key` has the one property `a`.
fn compare_property(key: &str, old: &Value, new: &Value) -> (Status, String) {
    let tool = |a: &Value| json!({ key: { "type": "object", "properties": { "a": a } } });
    compare(ItemKind::Tool, &[tool(old)], &[tool(new)]).remove(0)
}

fn object(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required })
}

#[test]
fn input_may_widen_and_output_may_narrow() {
    let text = json!({ "type": "string" });
    let integer = json!({ "type": "integer" });
    let list_of = |item: &Value| json!({ "type": "array", "items": item });
    // The wide schema, the narrow one, and what a caller loses by that step.
    let cases = [
        (
            json!({ "type": ["string", "null"] }),
            text.clone(),
            "/a no longer accepts null",
        ),
        (
            json!({ "anyOf": [text, integer] }),
            text.clone(),
            "no longer accepts an integer",
        ),
        (
            json!({ "type": "number" }),
            integer.clone(),
            "no longer accepts a number",
        ),
        (
            json!({ "enum": ["x", "y"] }),
            json!({ "const": "x" }),
            "no longer accepts \"y\"",
        ),
        (
            text.clone(),
            json!({ "type": "string", "enum": ["x"] }),
            "`enum: [\"x\"]`",
        ),
        (
            text.clone(),
            json!({ "type": "string", "maxLength": 5 }),
            "`maxLength: 5`",
        ),
        (
            text.clone(),
            json!({ "type": "string", "pattern": "^a" }),
            "`pattern: \"^a\"`",
        ),
        (
            json!({ "minimum": 0 }),
            json!({ "exclusiveMinimum": 0 }),
            "`exclusiveMinimum: 0`",
        ),
        (
            json!({ "maximum": 9 }),
            json!({ "maximum": 8 }),
            "`maximum: 8`",
        ),
        (
            json!({ "multipleOf": 2 }),
            json!({ "multipleOf": 4 }),
            "`multipleOf: 4",
        ),
        (
            json!({ "type": "array" }),
            json!({ "type": "array", "uniqueItems": true }),
            "uniqueItems",
        ),
        (
            list_of(&json!({})),
            list_of(&text),
            "/a/* no longer accepts",
        ),
        (
            object(json!({ "b": text }), &[]),
            object(json!({ "b": text }), &["b"]),
            "/a/b is now required",
        ),
    ];
    for (wide, narrow, loss) in cases {
        let (status, detail) = compare_property("inputSchema", &wide, &narrow);
        assert!(
            status == Status::Failure && detail.contains(loss),
            "{detail}"
        );
        assert_eq!(
            compare_property("outputSchema", &narrow, &wide).0,
            Status::Failure,
            "{loss}"
        );

        assert_eq!(
            compare_property("inputSchema", &narrow, &wide).0,
            Status::Success,
            "{loss}"
        );
        assert_eq!(
            compare_property("outputSchema", &wide, &narrow).0,
            Status::Success,
            "{loss}"
        );
    }
}

#[test]
fn a_property_may_come_but_not_go() {
    let mut without = object(json!({}), &[]);
    without["additionalProperties"] = false.into();
    let mut with = without.clone();
    with["properties"]["b"] = json!({ "type": "string" });

    for key in ["inputSchema", "outputSchema"] {
        let note = format!("compatible: /{key}/properties/a/properties/b is new");
        assert_eq!(
            compare_property(key, &without, &with),
            (Status::Success, note)
        );
        let (status, detail) = compare_property(key, &with, &without);
        assert!(
            status == Status::Failure && detail.ends_with("/a/b is removed"),
            "{detail}"
        );
    }
}

#[test]
fn another_spelling_of_the_same_schema_is_compatible() {
    let spellings = [
        json!({ "type": ["integer", "null"], "minimum": 1 }),
        json!({ "anyOf": [{ "type": "null" }, { "type": "integer", "exclusiveMinimum": 0 }] }),
        json!({ "allOf": [{ "type": ["number", "null"] }, { "type": ["null", "integer"], "minimum": 0.5 }] }),
    ];
    for old in &spellings {
        for new in &spellings {
            assert_eq!(
                compare_property("inputSchema", old, new).0,
                Status::Success,
                "{old} to {new}"
            );
        }
    }
}

#[test]
fn a_change_in_a_recursive_definition_is_found() {
    let tree = |label: &str| {
        let node = object(
            json!({ "label": { "type": label }, "next": { "$ref": "#/$defs/node" } }),
            &[],
        );
        json!({ "inputSchema": { "$defs": { "node": node }, "$ref": "#/$defs/node" } })
    };
    let checks = compare(ItemKind::Tool, &[tree("string")], &[tree("integer")]);
    assert!(
        checks[0]
            .1
            .starts_with("the input /label no longer accepts a string"),
        "{checks:?}"
    );
}

#[test]
fn what_is_lost_of_an_item_is_named() {
    let hints = |hints: Value| json!({ "annotations": hints });
    let prompt = |argument: Value| json!({ "arguments": [argument] });
    let task = json!({ "execution": { "taskSupport": "required" } });
    let optional = prompt(json!({ "name": "a" }));
    let required = prompt(json!({ "name": "a", "required": true }));
    let cases = [
        (
            ItemKind::Tool,
            hints(json!({ "readOnlyHint": true })),
            json!({}),
            "no longer read-only",
        ),
        (
            ItemKind::Tool,
            hints(json!({ "destructiveHint": false })),
            json!({}),
            "no longer non-destructive",
        ),
        (
            ItemKind::Tool,
            json!({ "outputSchema": {} }),
            json!({}),
            "no longer promised",
        ),
        (ItemKind::Tool, json!({}), task, "only as a task"),
        (
            ItemKind::Tool,
            json!({ "name": "a" }),
            json!({ "name": "b" }),
            "renamed to `b`",
        ),
        (
            ItemKind::Tool,
            json!({ "name": "a" }),
            json!({ "name": "b", "title": "B" }),
            "is removed",
        ),
        (
            ItemKind::Prompt,
            optional.clone(),
            json!({}),
            "\"a\" is removed",
        ),
        (
            ItemKind::Prompt,
            optional,
            required,
            "\"a\" is now required",
        ),
        (
            ItemKind::Resource,
            json!({ "mimeType": "text/csv" }),
            json!({}),
            "no longer \"text/csv\"",
        ),
    ];
    for (kind, old, new, loss) in cases {
        let (status, detail) = compare(kind, &[old], &[new]).pop().unwrap();
        assert!(
            status == Status::Failure && detail.contains(loss),
            "{detail}"
        );
    }
}
