//! Rules for lists that no shape can state.

use std::collections::HashSet;

use serde_json::Value;

use super::{Flaw, FlawKind};
use crate::http::HeaderName;
use crate::tools::{Mirrored, mirrored};
use crate::{List, redact};
use schema::pointer_step;

/// A client can reach only one of two items that share a name.
pub fn check_unique(list: List, items: &[Value]) -> Result<(), Flaw> {
    let mut seen = HashSet::new();
    for name in items.iter().filter_map(|item| list.name_of(item)) {
        if !seen.insert(name) {
            let detail = format!("has `{}` twice", redact::excerpt(name, 200));
            return Err(Flaw::new(FlawKind::Repeated, detail).under(list.key));
        }
    }
    Ok(())
}

/// Clients must leave out a tool whose `x-mcp-header` breaks these rules.
pub fn check_mirrored_headers(tool: &Value) -> Result<(), Flaw> {
    let mut seen = HashSet::new();
    for Mirrored { path, schema } in mirrored(&tool["inputSchema"]) {
        let name = &schema["x-mcp-header"];
        let header = name
            .as_str()
            .and_then(|name| name.parse::<HeaderName>().ok());
        let problem = match header {
            None => "which is no header name",
            Some(header) if seen.contains(&header) => "which another property has too",
            Some(_) if !is_primitive(&schema["type"]) => {
                "on a property that is no string, integer or boolean"
            }
            Some(header) => {
                seen.insert(header);
                continue;
            }
        };
        let detail = format!("is {}, {problem}", redact::excerpt(name.to_string(), 80));
        let mut flaw = Flaw::new(FlawKind::Malformed, detail).under("x-mcp-header");
        for property in path.into_iter().rev() {
            flaw = flaw.under(pointer_step(property)).under("properties");
        }
        return Err(flaw.under("inputSchema"));
    }
    Ok(())
}

fn is_primitive(declared: &Value) -> bool {
    match declared {
        Value::String(name) => ["string", "integer", "boolean", "null"].contains(&name.as_str()),
        Value::Array(names) => names.iter().all(is_primitive),
        // The type may be given in another way, such as `anyOf`.
        _ => true,
    }
}
