//! What a client remembers of the tools that a server has listed.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use jsonschema::Validator;
use serde_json::Value;

use crate::http::HeaderName;
use crate::json::{self, Unusable};
use schema::pointer_step;

/// By name. Copies share what they have not changed.
#[derive(Clone, Default)]
pub struct Tools(Arc<HashMap<String, Arc<Tool>>>);

pub struct Tool {
    /// The headers that mirror an argument, each with that argument's JSON pointer.
    pub mirrors: Vec<(HeaderName, String)>,
    output_schema: Option<Value>,
    /// Compiled at the first call, since most tools of a long list are never called.
    validator: OnceLock<Result<Validator, Unusable>>,
}

/// A property of an input schema that has `x-mcp-header`.
pub struct Mirrored<'a> {
    /// The names of the properties that lead to it.
    pub path: Vec<&'a str>,
    pub schema: &'a Value,
}

impl Tools {
    pub fn learn(&mut self, listed: &[Value]) {
        let known = Arc::make_mut(&mut self.0);
        for tool in listed {
            if let Some(name) = tool["name"].as_str() {
                known.insert(name.into(), Arc::new(Tool::of(tool)));
            }
        }
    }

    pub fn get(&self, name: &str) -> Option<&Tool> {
        self.0.get(name).map(Arc::as_ref)
    }
}

impl Tool {
    fn of(listed: &Value) -> Self {
        let mut mirrors = Vec::new();
        for Mirrored { path, schema } in mirrored(&listed["inputSchema"]) {
            let suffix = schema["x-mcp-header"].as_str().unwrap_or_default();
            if let Ok(header) = format!("mcp-param-{suffix}").parse() {
                let steps: Vec<_> = path.into_iter().map(pointer_step).collect();
                mirrors.push((header, format!("/arguments/{}", steps.join("/"))));
            }
        }
        let output_schema = listed
            .get("outputSchema")
            .filter(|schema| schema.is_object());
        Self {
            mirrors,
            output_schema: output_schema.cloned(),
            validator: OnceLock::new(),
        }
    }

    pub fn output_schema(&self) -> Option<&Value> {
        self.output_schema.as_ref()
    }

    /// The validator of its `outputSchema`, or why there can be none.
    pub fn output_validator(&self) -> Option<&Result<Validator, Unusable>> {
        let schema = self.output_schema.as_ref()?;
        Some(self.validator.get_or_init(|| json::validator(schema)))
    }
}

/// Those that `properties` alone lead to, which are the only ones that a client mirrors.
pub fn mirrored(schema: &Value) -> Vec<Mirrored<'_>> {
    let mut found = Vec::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        if property.get("x-mcp-header").is_some() {
            found.push(Mirrored {
                path: vec![name],
                schema: property,
            });
        }
        for mut nested in mirrored(property) {
            nested.path.insert(0, name);
            found.push(nested);
        }
    }
    found
}
