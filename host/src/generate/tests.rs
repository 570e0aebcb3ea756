use serde_json::json;

use super::*;

const OPTIONS: Options = Options {
    seed: 1,
    boundary_limit: 1_000,
    is_gentle: false,
};

fn cases(schema: &Value, options: Options) -> Vec<Case> {
    let mut generator = Generator::new(schema, options).unwrap();
    let mut cases: Vec<_> = std::iter::from_fn(|| generator.next_boundary()).collect();
    cases.extend(std::iter::from_fn(|| generator.next_random()).take(50));
    cases
}

fn with_property(name: &str, property: Value) -> Value {
    json!({ "type": "object", "properties": { name: property }, "required": [name] })
}

/// The valid and the invalid values that a required property is given.
fn values(property: Value) -> (Vec<Value>, Vec<Value>) {
    let all = cases(&with_property("a", property), OPTIONS).into_iter();
    let (valid, invalid): (Vec<_>, Vec<_>) = all.partition(|case| case.broken_rule.is_none());
    let values = |cases: Vec<Case>| {
        cases
            .iter()
            .filter_map(|case| case.value.get("a").cloned())
            .collect()
    };
    (values(valid), values(invalid))
}

#[test]
fn each_edge_is_met_and_passed() {
    let nested = json!({ "type": "object", "properties": { "b": { "type": "boolean" } } });
    let edges = [
        (
            json!({ "type": "integer", "minimum": 3, "maximum": i64::MAX }),
            json!([3, i64::MAX]),
            json!([2, 1u64 << 63, 1.5, null]),
        ),
        (
            json!({ "type": "integer", "exclusiveMaximum": -5 }),
            json!([-6]),
            json!([-5]),
        ),
        (
            json!({ "type": "integer", "multipleOf": 7, "minimum": 1 }),
            json!([7]),
            json!([8]),
        ),
        (
            json!({ "type": "string" }),
            json!(["", "a".repeat(10_000), "Zürich 東京 😀"]),
            json!([1.5]),
        ),
        (
            json!({ "type": "string", "minLength": 2, "maxLength": 3 }),
            json!(["aa", "aaa", "Zür"]),
            json!(["a", "aaaa"]),
        ),
        (
            json!({ "type": "string", "format": "date" }),
            json!(["2024-02-29"]),
            json!([]),
        ),
        (
            json!({ "enum": ["x", "y", 4] }),
            json!(["x", "y", 4]),
            json!([wire::ABSENT]),
        ),
        (
            json!({ "anyOf": [{ "type": "boolean" }, { "type": "null" }] }),
            json!([true, false, null]),
            json!(["a"]),
        ),
        (
            json!({ "type": "array", "items": { "const": 1 }, "maxItems": 2 }),
            json!([[], [1, 1]]),
            json!([[1, 1, 1], ["a"]]),
        ),
        (
            json!({ "type": "array", "items": { "type": "null" }, "uniqueItems": true }),
            json!([[null]]),
            json!([[null, null]]),
        ),
        (nested, json!([{}, { "b": true }]), json!([{ "b": "a" }])),
    ];
    for (property, valid, invalid) in edges {
        let (made_valid, made_invalid) = values(property.clone());
        for (wanted, made) in [(valid, made_valid), (invalid, made_invalid)] {
            for value in wanted.as_array().unwrap() {
                assert!(made.contains(value), "{property} lacks {value:.40}");
            }
        }
    }
}

#[test]
fn an_invalid_case_breaks_one_rule_and_names_it() {
    let schema = json!({
        "type": "object",
        "additionalProperties": false,
        "required": ["code", "count"],
        "properties": {
            "code": { "type": "string", "pattern": "^[A-Z]{2}-\\d+$" },
            "count": { "type": "integer", "minimum": 1 },
        },
    });
    let generator = Generator::new(&schema, OPTIONS).unwrap();
    let mut rules = Vec::new();
    for case in cases(&schema, OPTIONS) {
        let broken = generator.broken_keywords(&case.value);
        assert_eq!(
            broken.len(),
            usize::from(case.broken_rule.is_some()),
            "{case:?}"
        );
        rules.extend(
            case.broken_rule
                .map(|(pointer, what)| format!("{pointer} {what}")),
        );
    }
    for rule in [
        "/code does not match its pattern",
        "/count is missing",
        "/count is past its minimum of 1",
    ] {
        assert!(rules.iter().any(|own| own == rule), "{rules:?}");
    }
}

#[test]
fn the_seed_alone_decides_the_random_cases() {
    let schema = with_property("a", json!({ "type": "string" }));
    let last = |seed| {
        cases(&schema, Options { seed, ..OPTIONS })
            .pop()
            .unwrap()
            .value
    };
    assert_eq!(last(1), last(1));
    assert_ne!(last(1), last(2));
}

#[test]
fn no_address_leads_anywhere_even_when_it_is_shrunk() {
    let properties = [
        (
            "a",
            json!({ "type": "string", "format": "uri", "default": "https://example.org/" }),
        ),
        (
            "baseURL",
            json!({ "type": "string", "examples": ["https://example.org/"] }),
        ),
        ("hosts", json!({ "type": "string" })),
        (
            "a",
            json!({ "type": "string", "pattern": "^https://[a-z-]+\\.[a-z]+/$", "format": "uri" }),
        ),
    ];
    for (name, property) in properties {
        for case in cases(&with_property(name, property), OPTIONS) {
            for value in smaller_values(&case.value).chain([case.value]) {
                let text = value[name].as_str().unwrap_or_default();
                assert!(
                    text.is_empty() || text.contains("cf-integration.invalid"),
                    "{text}"
                );
            }
        }
    }

    let only_real = with_property(
        "a",
        json!({ "type": "string", "pattern": "^[a-z]+\\.com$" }),
    );
    assert!(Generator::new(&only_real, OPTIONS).is_err());
}

#[test]
fn a_recursive_or_huge_schema_is_bounded() {
    let tree = json!({ "type": "object", "properties": {
        "left": { "$ref": "#" },
        "rest": { "type": "array", "items": { "$ref": "#" } },
    }});
    let deep = cases(&tree, OPTIONS);
    assert!(
        deep.iter()
            .any(|case| case.value.pointer("/left/rest/0").is_some())
    );

    let names = (0..5_000).map(|number| (format!("p{number}"), json!({ "type": "string" })));
    let wide = json!({ "type": "object", "properties": Value::from_iter(names) });
    let mut generator = Generator::new(&wide, OPTIONS).unwrap();
    assert_eq!(
        std::iter::from_fn(|| generator.next_boundary()).count(),
        OPTIONS.boundary_limit
    );
}

#[test]
fn a_schema_without_cases_says_why() {
    let reasons = [
        (json!({ "$ref": "#" }), "levels"),
        (json!({ "type": "array", "minItems": 1_000_000 }), "values"),
        (
            json!({ "type": "array", "minItems": 1_000, "items": { "type": "string", "minLength": 100_000 } }),
            "values",
        ),
        (
            json!({ "type": "string", "pattern": format!("^{}x{}$", "(".repeat(20), ")+".repeat(20)), "minLength": 1 }),
            "pattern",
        ),
        (
            json!({ "allOf": vec![json!({ "anyOf": [{}, {}] }); 40] }),
            "branches",
        ),
        (
            json!({ "type": "string", "pattern": "^a$", "minLength": 2 }),
            "pattern and length of `a`",
        ),
        (json!({ "not": {} }), "nothing that was tried"),
        (json!({ "type": "str" }), "unusable"),
    ];
    for (property, reason) in reasons {
        let why = Generator::new(&with_property("a", property), OPTIONS)
            .err()
            .unwrap();
        assert!(why.contains(reason), "{why}");
    }
}
