//! Catalogs and results as text. What is a server's may have any shape.

use serde_json::{Map, Value, json};
use wire::{Revision, redact};

use super::{Catalog, Kind};
use crate::output::table::table;
use crate::output::text::{BOLD, counted, one_line, printable};
use crate::output::{Format, json};

const DESCRIPTION_LIMIT: usize = 100;

pub fn show_catalog(catalog: &Catalog, revision: &Revision, format: Format) -> String {
    let greeting = &catalog.greeting;
    let stateless_server = &greeting["_meta"]["io.modelcontextprotocol/serverInfo"];
    let server = greeting.get("serverInfo").unwrap_or(stateless_server);
    if format == Format::Json {
        let mut document = json!({
            "server": server,
            "revision": revision,
            "supportedVersions": greeting["supportedVersions"],
            "capabilities": greeting["capabilities"],
            "instructions": greeting["instructions"],
        });
        for kind in Kind::ALL {
            document[kind.list().key] = catalog.items(kind).into();
        }
        return json::safe(&document);
    }

    let facts = [
        (
            "Server",
            format!(
                "{} {}",
                text_of(&server["name"]),
                text_of(&server["version"])
            ),
        ),
        ("Revision", revision.to_string()),
        (
            "Supported",
            each(&greeting["supportedVersions"])
                .map(text_of)
                .collect::<Vec<_>>()
                .join(", "),
        ),
        ("Capabilities", capabilities(&greeting["capabilities"])),
        ("Instructions", first_line(&greeting["instructions"])),
    ];
    let mut text = String::new();
    for (label, value) in facts.iter().filter(|(_, value)| !value.trim().is_empty()) {
        text += &format!("{BOLD}{label:<12}{BOLD:#}  {}\n", one_line(value.trim()));
    }
    for kind in Kind::ALL {
        let items = catalog.items(kind);
        if !items.is_empty() || kind == Kind::Tool {
            let lines: Vec<_> = items.iter().map(|item| line(kind, item)).collect();
            text += &format!(
                "\n{BOLD}{}{BOLD:#}\n{}",
                counted(items.len(), kind.noun()),
                table(&lines)
            );
        }
    }
    text
}

pub fn show_item(kind: Kind, item: &Value, format: Format) -> String {
    if format == Format::Json {
        return json::safe(item);
    }
    let [name, ..] = line(kind, item);
    let mut text = format!("{BOLD}{} {}{BOLD:#}\n", kind.noun(), one_line(&name));
    let mut rest = item.as_object().cloned().unwrap_or_default();
    if let Some(description) = rest.shift_remove("description") {
        text += &format!("{}\n", printable(text_of(&description).trim()));
    }
    rest.shift_remove(kind.list().identifying_field().unwrap_or_default());
    for (key, value) in rest {
        text += &format!("\n{BOLD}{}{BOLD:#} {}", one_line(&key), json::safe(&value));
    }
    text
}

/// Text as it is, and other content by its kind and size.
pub fn show_result(result: &Value) -> String {
    let mut parts = Vec::new();
    parts.extend(
        each(&result["content"])
            .chain(each(&result["contents"]))
            .map(content),
    );
    for message in each(&result["messages"]) {
        parts.push(format!(
            "{}: {}",
            text_of(&message["role"]),
            content(&message["content"])
        ));
    }
    if let Some(structured) = result.get("structuredContent") {
        // A server should repeat it as text, and once is enough.
        parts.retain(|part| {
            !part
                .parse()
                .is_ok_and(|parsed| wire::json::same(&parsed, structured))
        });
        parts.push(json::safe(structured));
    }
    if parts.is_empty() {
        return json::safe(result);
    }
    parts
        .iter()
        .map(|part| format!("{}\n", printable(part.trim_end_matches('\n'))))
        .collect()
}

fn content(block: &Value) -> String {
    let block = block.get("resource").unwrap_or(block);
    if let Some(text) = block["text"].as_str() {
        return text.into();
    }
    let mut words: Vec<_> = ["type", "uri", "mimeType"]
        .iter()
        .filter_map(|key| block[key].as_str())
        .map(String::from)
        .collect();
    if let Some(encoded) = block["data"].as_str().or(block["blob"].as_str()) {
        words.push(counted(encoded.trim_end_matches('=').len() * 3 / 4, "byte"));
    }
    format!("[{}]", words.join(", "))
}

/// Its name with any arguments, a remark, and its description.
fn line(kind: Kind, item: &Value) -> [String; 3] {
    let name = kind.list().name_of(item).unwrap_or("(no name)");
    let (name, remark) = match kind {
        Kind::Tool => {
            let is_read_only = item["annotations"]["readOnlyHint"] == true;
            (
                format!("{name}({})", tool_arguments(&item["inputSchema"])),
                if is_read_only { "read-only" } else { "" },
            )
        }
        Kind::Prompt => {
            let argument = |own: &Value| marked(&text_of(&own["name"]), own["required"] == true);
            let arguments: Vec<_> = each(&item["arguments"]).map(argument).collect();
            (format!("{name}({})", arguments.join(", ")), "")
        }
        Kind::Resource | Kind::Template => {
            (name.into(), item["mimeType"].as_str().unwrap_or_default())
        }
    };
    [name, remark.into(), first_line(&item["description"])]
}

fn tool_arguments(schema: &Value) -> String {
    let is_required = |name: &str| each(&schema["required"]).any(|required| required == name);
    let names = schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(Map::keys);
    let arguments: Vec<_> = names.map(|name| marked(name, is_required(name))).collect();
    redact::excerpt(arguments.join(", "), DESCRIPTION_LIMIT)
}

fn marked(argument: &str, is_required: bool) -> String {
    if is_required {
        argument.into()
    } else {
        format!("{argument}?")
    }
}

/// As in "tools (listChanged), logging".
fn capabilities(declared: &Value) -> String {
    let mut names = Vec::new();
    for (name, options) in declared.as_object().into_iter().flatten() {
        let options = options.as_object().into_iter().flatten();
        let options: Vec<_> = options
            .filter(|(_, value)| *value != false)
            .map(|(key, _)| key.as_str())
            .collect();
        names.push(if options.is_empty() {
            name.clone()
        } else {
            format!("{name} ({})", options.join(", "))
        });
    }
    names.join(", ")
}

fn first_line(text: &Value) -> String {
    let whole = redact::excerpt(text_of(text).trim(), DESCRIPTION_LIMIT);
    match whole.split_once('\n') {
        Some((first, _)) => format!("{} …", first.trim_end()),
        None => whole,
    }
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
