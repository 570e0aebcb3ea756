//! The tool list, and one call.

use cf_integration_sdk::probe::{Client, Context, Listing, report};
use cf_integration_sdk::{Result, Status, Value, json, serde_json};

use crate::expect;

const LIST: &str = "tools_list";
const CALL: &str = "tool_call";

// Names are matched whole: a tool that only resembles these could do anything.
const SAFE_TOOLS: &str = include_str!("../../safe-tools.json");

pub fn check(context: &Context, client: &Client, declared: bool) -> Result<()> {
    let names = match names(client)? {
        Ok(names) => names,
        Err(_) if !declared && context.tool.is_none() => {
            for name in [LIST, CALL] {
                report(name, Status::Skipped, "the server does not declare the tools capability");
            }
            return Ok(());
        }
        Err(fault) => {
            report(LIST, Status::Failure, fault);
            Vec::new()
        }
    };
    if !names.is_empty() && !declared {
        report(
            LIST,
            Status::Failure,
            "the server lists tools, but does not declare the tools capability",
        );
    } else if !names.is_empty() {
        report(LIST, Status::Success, format!("{} listed", names.len()));
    }

    if let Some(tool) = &context.tool {
        return call(client, &tool.name, tool.arguments.parse()?, None);
    }
    let kinds: Vec<Value> = serde_json::from_str(SAFE_TOOLS)?;
    for name in &names {
        if let Some(kind) = kinds
            .iter()
            .find(|kind| kind["names"].as_array().is_some_and(|names| names.contains(&json!(name))))
        {
            let echo =
                kind["repeats"].as_str().and_then(|argument| kind["arguments"][argument].as_str());
            return call(client, name, kind["arguments"].clone(), echo);
        }
    }
    report(CALL, Status::Skipped, "no listed tool is known to be harmless; name one with --tool");
    Ok(())
}

/// The tools' names, or what is wrong with the list.
fn names(client: &Client) -> Result<std::result::Result<Vec<String>, String>> {
    let name = |tool: &String| {
        let parsed: Value = tool.parse().unwrap_or_default();
        let name = parsed["name"].as_str().filter(|name| !name.trim().is_empty());
        name.map(String::from).ok_or_else(|| format!("a tool has no name: {tool:.300}"))
    };
    Ok(match client.list_all("tools/list", "tools")? {
        Listing::Broken(fault) => Err(fault),
        Listing::Items(tools) if tools.is_empty() => Err("the list of tools is empty".into()),
        Listing::Items(tools) => tools.iter().map(name).collect(),
    })
}

fn call(client: &Client, tool: &str, arguments: Value, echo: Option<&str>) -> Result<()> {
    let params = json!({ "name": tool, "arguments": arguments });
    let reply = client.request("tools/call", &params.to_string())?;
    let result = reply.result().unwrap_or_default();
    let content = &result["content"];
    if !content.is_array() || !matches!(result.get("isError"), None | Some(Value::Bool(false))) {
        expect(CALL, false, &format!("`{tool}` to give content and no error"), &reply);
    } else if result.get("resultType").is_some_and(|kind| kind != "complete") {
        expect(CALL, false, &format!("`{tool}` to give a complete result"), &reply);
    } else if let Some(message) = echo.filter(|message| !content.to_string().contains(message)) {
        expect(CALL, false, &format!("`{tool}` to repeat `{message}`"), &reply);
    } else {
        report(CALL, Status::Success, tool);
    }
    Ok(())
}
