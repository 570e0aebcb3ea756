//! Every place in a schema that is itself a schema.

use serde_json::Value;

/// Their value is a schema, or a list of them.
const WITH_SCHEMAS: [&str; 15] = [
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];

/// Their value has a schema under each name.
const WITH_NAMED_SCHEMAS: [&str; 6] = [
    "$defs",
    "definitions",
    "dependencies",
    "dependentSchemas",
    "patternProperties",
    "properties",
];

/// Each with its JSON pointer, the root first. References are not followed.
pub fn subschemas(root: &Value) -> Vec<(String, &Value)> {
    let mut found = Vec::new();
    collect(String::new(), root, &mut found);
    found
}

fn collect<'a>(pointer: String, schema: &'a Value, found: &mut Vec<(String, &'a Value)>) {
    found.push((pointer.clone(), schema));
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let has_schemas = WITH_SCHEMAS.contains(&keyword.as_str());
        match value {
            Value::Array(items) if has_schemas => {
                for (index, item) in items.iter().enumerate() {
                    collect(format!("{pointer}/{keyword}/{index}"), item, found);
                }
            }
            _ if has_schemas => collect(format!("{pointer}/{keyword}"), value, found),
            Value::Object(named) if WITH_NAMED_SCHEMAS.contains(&keyword.as_str()) => {
                for (name, item) in named {
                    let name = pointer_step(name);
                    collect(format!("{pointer}/{keyword}/{name}"), item, found);
                }
            }
            _ => {}
        }
    }
}

/// A key as one step of a JSON pointer.
pub fn pointer_step(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}
