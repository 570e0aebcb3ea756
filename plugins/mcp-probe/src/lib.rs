//! Does the target work at all? A handshake, a tool list and one harmless call.

mod rule;
mod tools;

use cf_integration_sdk::probe::{Client, Context, Credential, Probe, spoken_revisions};
use cf_integration_sdk::{Exchange, Outcome, Result, Status, Value, export_probe};
use rule::Rule;

pub struct McpProbe;

export_probe!(McpProbe);

impl Probe for McpProbe {
    fn run(context: &Context) -> Result<()> {
        let client = Client::new(false);
        let Some(greeting) = handshake(context, &client)? else {
            return Ok(());
        };
        if !context.stateless {
            initialized(context, &client)?;
        }
        let declares_tools = greeting["capabilities"].get("tools").is_some();
        let listing = tools::list(context, &client, declares_tools)?;
        let call = tools::call(context, &client, &listing)?;
        let was_answered = call.as_ref().is_none_or(is_answered) && is_answered(&listing.exchange);
        end_session(context, &client, was_answered)?;
        // Last, because some gateways end all of a user's sessions together.
        refuses_strangers(context)
    }
}

fn is_answered(reply: &Exchange) -> bool {
    !matches!(reply.outcome, Outcome::Unanswered)
}

/// The handshake's result, if later checks can build on it.
fn handshake(context: &Context, client: &Client) -> Result<Option<Value>> {
    let rule = if context.stateless {
        Rule::new(context, "server_discover", "server/discover")
    } else {
        Rule::new(context, "initialize", "basic/lifecycle")
    };
    let reply = client.handshake()?;
    let Some(result) = reply.any_result().filter(|result| agrees(context, result)) else {
        rule.report(
            Status::Failure,
            why_not_agreed(context, &reply)?,
            &reply.label,
        );
        return Ok(None);
    };
    rule.expect(reply.result().is_some(), "a sound result", &reply);
    Ok(Some(result))
}

fn agrees(context: &Context, result: &Value) -> bool {
    let revision = context.revision.as_str();
    if !context.stateless {
        return result["protocolVersion"] == revision;
    }
    let supported = result["supportedVersions"].as_array();
    supported.is_some_and(|supported| supported.iter().any(|known| known == revision))
}

fn why_not_agreed(context: &Context, reply: &Exchange) -> Result<String> {
    let revision = &context.revision;
    let spoken = if is_answered(reply) {
        spoken_revisions()?
    } else {
        Vec::new()
    };
    if spoken.is_empty() || spoken.contains(revision) {
        let hint = if matches!(reply.http_status, 404 | 405) {
            "\ncheck the URL's path"
        } else {
            ""
        };
        return Ok(format!(
            "the handshake for {revision} failed: {}{hint}",
            reply.summary
        ));
    }
    Ok(format!(
        "the server does not speak {revision}. It speaks {}: choose one with \
         --protocol-version\n{}",
        spoken.join(", "),
        reply.summary
    ))
}

fn initialized(context: &Context, client: &Client) -> Result<()> {
    let reply = client.notify("notifications/initialized", "null")?;
    let rule = Rule::new(context, "initialized", "basic/transports");
    if context.is_http {
        let is_accepted = reply.http_status == 202 && reply.empty_body;
        rule.expect(is_accepted, "an empty HTTP 202", &reply);
    } else {
        rule.skip_without_http();
    }
    Ok(())
}

fn end_session(context: &Context, client: &Client, was_answered: bool) -> Result<()> {
    let rule = Rule::new(context, "session_end", "basic/transports");
    if !context.is_http && !context.stateless {
        rule.skip_without_http();
        return Ok(());
    }
    let Some(reply) = client.end_session()? else {
        return Ok(());
    };
    match reply.http_status {
        405 => rule.skip("the server does not let clients end sessions"),
        404 if !was_answered => rule.skip("the session was lost with an earlier request"),
        200..300 => {
            let after = client.request("ping", "null")?;
            if after.any_result().is_some() {
                // No client is stranded by that. Any error but 404 keeps one from starting anew.
                rule.skip("the session still answers after DELETE, so its end cannot be checked");
            } else {
                rule.expect(
                    after.http_status == 404,
                    "HTTP 404 for a session that has ended",
                    &after,
                );
            }
        }
        _ => rule.expect(false, "DELETE to succeed or give HTTP 405", &reply),
    }
    Ok(())
}

fn refuses_strangers(context: &Context) -> Result<()> {
    let rule = Rule::new(context, "auth_negative", "basic/authorization");
    if !context.is_http {
        rule.skip_without_http();
        return Ok(());
    }
    if context.credential == Credential::None {
        rule.skip("the target has no credential");
        return Ok(());
    }
    let reply = Client::new(true).handshake()?;
    let expected = "HTTP 401 for a request without the credential";
    match (reply.http_status, context.credential) {
        (401, _) => rule.pass(""),
        (403, _) if !context.stateless => rule.pass(""),
        (300..500, _) => rule.advise(expected, &reply),
        (200..300, Credential::Other) => {
            let detail = "a request without your headers and query is served. If they hold a \
                credential, the server does not ask for it";
            rule.report(Status::Warning, detail, &reply.label);
        }
        _ => rule.expect(false, expected, &reply),
    }
    Ok(())
}
