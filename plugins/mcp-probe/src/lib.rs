//! Does the target work at all? A handshake, a tool list and one harmless call.

mod tools;

use cf_integration_sdk::probe::{Client, Context, Probe, report, spoken_revisions};
use cf_integration_sdk::{Exchange, Result, Status, Value, export_probe};

pub struct McpProbe;

export_probe!(McpProbe);

impl Probe for McpProbe {
    fn run(context: &Context) -> Result<()> {
        let client = Client::new(false);
        let Some(greeting) = handshake(context, &client)? else { return Ok(()) };
        if !context.stateless {
            let reply = client.notify("notifications/initialized", "null")?;
            let accepted = reply.http_status == 202 && reply.empty_body;
            expect("initialized", accepted, "an empty HTTP 202", &reply);
        }
        tools::check(context, &client, greeting["capabilities"].get("tools").is_some())?;
        end_session(&client)?;
        // Last, because some gateways end all of a user's sessions together.
        refuses_strangers(context)
    }
}

/// The handshake's result, if later checks can build on it.
fn handshake(context: &Context, client: &Client) -> Result<Option<Value>> {
    let name = if context.stateless { "server_discover" } else { "initialize" };
    let revision = context.revision.as_str();
    let reply = client.handshake()?;
    let agreed = reply.result().filter(|result| match result["supportedVersions"].as_array() {
        Some(supported) if context.stateless => supported.iter().any(|known| known == revision),
        _ => !context.stateless && result["protocolVersion"] == revision,
    });
    let Some(result) = agreed else {
        let spoken = spoken_revisions()?;
        let detail = if spoken.is_empty() || spoken.contains(&context.revision) {
            let hint =
                if matches!(reply.http_status, 404 | 405) { "\ncheck the URL's path" } else { "" };
            format!("the handshake for {revision} failed: {}{hint}", reply.summary)
        } else {
            format!(
                "the server does not speak {revision}. It speaks {}: choose one with --protocol-version\n{}",
                spoken.join(", "),
                reply.summary
            )
        };
        report(name, Status::Failure, detail);
        return Ok(None);
    };

    let mut required = vec![("capabilities", result["capabilities"].is_object())];
    if context.stateless {
        required.push(("resultType", result["resultType"].is_string()));
        required.push(("cacheScope", result["cacheScope"].is_string()));
        required.push(("ttlMs", result["ttlMs"].is_u64()));
    } else {
        required.push(("serverInfo.name", result["serverInfo"]["name"].is_string()));
    }
    let lacking: Vec<_> =
        required.iter().filter(|(_, valid)| !valid).map(|(key, _)| *key).collect();
    expect(name, lacking.is_empty(), &format!("a valid {}", lacking.join(", ")), &reply);
    Ok(Some(result))
}

fn end_session(client: &Client) -> Result<()> {
    const NAME: &str = "session_end";
    let Some(reply) = client.end_session()? else { return Ok(()) };
    match reply.http_status {
        405 => report(NAME, Status::Skipped, "the server does not let clients end sessions"),
        200..300 => {
            let after = client.request("ping", "null")?;
            if after.result().is_some() {
                // No client is stranded by that. Any error but 404 keeps one from starting anew.
                report(
                    NAME,
                    Status::Skipped,
                    "the session still answers after DELETE, so its end cannot be checked",
                );
            } else {
                expect(
                    NAME,
                    after.http_status == 404,
                    "HTTP 404 for a session that has ended",
                    &after,
                );
            }
        }
        _ => expect(NAME, false, "DELETE to succeed or give HTTP 405", &reply),
    }
    Ok(())
}

fn refuses_strangers(context: &Context) -> Result<()> {
    const NAME: &str = "auth_negative";
    if !context.has_credential {
        report(NAME, Status::Skipped, "the target has no credential");
        return Ok(());
    }
    let reply = Client::new(true).handshake()?;
    let (refused, status) = match context.stateless {
        true => (reply.http_status == 401, "401"),
        false => (matches!(reply.http_status, 401 | 403), "401 or 403"),
    };
    expect(NAME, refused, &format!("HTTP {status} for a request without the credential"), &reply);
    Ok(())
}

fn expect(name: &str, met: bool, expectation: &str, reply: &Exchange) {
    if met {
        report(name, Status::Success, "");
    } else {
        report(name, Status::Failure, format!("expected {expectation}, but got {}", reply.summary));
    }
}
