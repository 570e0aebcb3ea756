//! The tool list, and one call.

use cf_integration_sdk::probe::{Client, Context, Listing, ToolCall};
use cf_integration_sdk::{Exchange, Outcome, Result, Status, Value, json};

use crate::rule::Rule;

const PAGE: &str = "server/tools";

pub fn list(context: &Context, client: &Client, is_declared: bool) -> Result<Listing> {
    let rule = Rule::new(context, "tools_list", PAGE);
    let listing = client.list_all("tools/list")?;
    let count = listing.items.len();
    let fail = |detail| rule.report(Status::Failure, detail, detail);
    match &listing.exchange.outcome {
        Outcome::Success(_) if count > 0 && !is_declared => {
            fail("the server lists tools, but does not declare the tools capability");
        }
        Outcome::Success(_) if count == 0 && context.known_tool.is_some() => {
            fail("the list of tools is empty, though the server behind the gateway has some");
        }
        Outcome::Success(_) => rule.pass(format!("{count} listed")),
        Outcome::Error(_)
            if context
                .refused_methods
                .iter()
                .any(|own| own == "tools/list") =>
        {
            rule.skip("the gateway refuses lists by design");
        }
        Outcome::Error(_) | Outcome::HttpError(400..500)
            if !is_declared && context.tool.is_none() =>
        {
            rule.skip("the server does not declare the tools capability");
        }
        _ => rule.expect(false, "a sound list of tools", &listing.exchange),
    }
    Ok(listing)
}

/// Gives the reply, if a tool was called.
pub fn call(context: &Context, client: &Client, listing: &Listing) -> Result<Option<Exchange>> {
    let rule = Rule::new(context, "tool_call", PAGE);
    let listed_call = context.tool.as_ref().or(listing.harmless_call.as_ref());
    let Some(tool) = listed_call.or(context.known_tool.as_ref()) else {
        rule.skip(if listing.items.is_empty() {
            "no tool is listed"
        } else {
            "no listed tool is known to be harmless; `probe --tool` names one"
        });
        return Ok(None);
    };
    let name = &tool.name;
    let params = json!({ "name": name, "arguments": tool.arguments.parse::<Value>()? });
    let reply = client.request("tools/call", &params.to_string())?;
    // A gateway may rename the tools, or have the user's own server behind it.
    let may_lack_it = listed_call.is_none() && !listing.items.is_empty();
    match (reply.result(), &reply.outcome) {
        (Some(result), _) => check_echo(&rule, tool, &result, &reply),
        (None, Outcome::Error(_) | Outcome::ToolError(_)) if may_lack_it => {
            rule.advise(
                &format!("the lane to have `{name}`, or --tool to name another tool"),
                &reply,
            );
        }
        (None, _) => rule.expect(false, &format!("`{name}` to give a good result"), &reply),
    }
    Ok(Some(reply))
}

fn check_echo(rule: &Rule, tool: &ToolCall, result: &Value, reply: &Exchange) {
    let said = json!([result["content"], result["structuredContent"]]).to_string();
    match &tool.echo {
        Some(message) if !said.contains(message) => {
            rule.expect(
                false,
                &format!("`{}` to repeat `{message}`", tool.name),
                reply,
            );
        }
        _ => rule.pass(&tool.name),
    }
}
