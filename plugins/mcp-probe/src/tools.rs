//! The tool list, and one call.

use cf_integration_sdk::probe::{Client, Context, Listing, report};
use cf_integration_sdk::{Result, Status, Value, json};

use crate::expect;

const LIST: &str = "tools_list";
const CALL: &str = "tool_call";

// Names are matched whole: a tool that only resembles these could do anything.
const ECHO_TOOLS: [&str; 3] = ["echo", "fast_time_echo", "fast-time-echo"];
const CLOCK_TOOLS: [&str; 5] = [
    "get_system_time",
    "get-system-time",
    "fast_time_get_system_time",
    "fast-time-get_system_time",
    "fast-time-get-system-time",
];
const ECHO_MESSAGE: &str = "cf-integration";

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
    if !names.is_empty() {
        report(LIST, Status::Success, format!("{} listed", names.len()));
    }

    if let Some(tool) = &context.tool {
        return call(client, &tool.name, tool.arguments.parse()?, None);
    }
    for name in &names {
        if ECHO_TOOLS.contains(&name.as_str()) {
            return call(client, name, json!({ "message": ECHO_MESSAGE }), Some(ECHO_MESSAGE));
        }
        if CLOCK_TOOLS.contains(&name.as_str()) {
            return call(client, name, json!({ "timezone": "UTC" }), None);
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
    } else if let Some(message) = echo.filter(|message| !content.to_string().contains(message)) {
        expect(CALL, false, &format!("`{tool}` to repeat `{message}`"), &reply);
    } else {
        report(CALL, Status::Success, tool);
    }
    Ok(())
}
