//! Where a `$ref` leads, within its own document.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::subschemas;

/// Nothing is fetched, so a reference to another document leads nowhere.
pub fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
    let fragment = percent_decode_str(fragment).decode_utf8().ok()?;
    if address.is_empty()
        && let Some(found) = find_fragment(root, &fragment)
    {
        return Some(found);
    }

    // A part with an `$id` is a document of its own.
    let has_address = |part: &&Value| {
        let id = part["$id"].as_str();
        id.is_some_and(|id| id.ends_with(address) || address.ends_with(id))
    };
    let parts = subschemas(root).into_iter().map(|(_, part)| part);
    parts
        .filter(has_address)
        .find_map(|document| find_fragment(document, &fragment))
}

fn find_fragment<'a>(document: &'a Value, fragment: &str) -> Option<&'a Value> {
    if fragment.is_empty() || fragment.starts_with('/') {
        return document.pointer(fragment);
    }
    let as_old_id = format!("#{fragment}");
    let mut parts = subschemas(document).into_iter().map(|(_, part)| part);
    parts.find(|part| {
        part["$anchor"] == fragment
            || part["$dynamicAnchor"] == fragment
            || part["$id"] == as_old_id
    })
}

#[test]
fn pointers_anchors_and_ids_lead_to_their_schema() {
    let root = serde_json::json!({ "$defs": {
        "a b/c": { "const": 1 },
        "anchored": { "$anchor": "here", "const": 2 },
        "own": { "$id": "https://example.com/own.json", "$defs": { "inner": { "const": 3 } } },
    }});
    let found = |reference| resolve(&root, reference).and_then(|part| part["const"].as_u64());

    assert_eq!(found("#/$defs/a%20b~1c"), Some(1));
    assert_eq!(found("#here"), Some(2));
    assert_eq!(found("own.json#/$defs/inner"), Some(3));
    for nowhere in ["#/$defs/absent", "#absent", "https://example.com/other"] {
        assert_eq!(resolve(&root, nowhere), None);
    }
}
