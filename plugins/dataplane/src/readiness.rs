//! A route is ready when a real call works through it.

use std::time::{Duration, Instant};

use cf_integration_sdk::lane::{Context, Target, sleep, try_mcp};
use cf_integration_sdk::{Exchange, Outcome, Problem, Result, Value, json};
use contextforge::Behind;

use crate::generation::Generation;
use crate::options::Options;
use crate::routes::{self, LEGACY, MODERN};

const FIXTURE_TOOL: &str = "test_simple_text";
const PAUSE_MILLIS: u32 = 50;
const PUBLISHER_HINT: &str =
    "see `stack logs gateway` for the publisher, or raise CF_PUBLISHER_WAIT_SECONDS";
const INVALID_REQUEST: i64 = -32600;
const INTERNAL_ERROR: i64 = -32603;

fn deadline(options: &Options) -> Instant {
    let seconds = if options.standalone {
        0
    } else {
        options.publisher_wait
    };
    Instant::now() + Duration::from_secs(seconds)
}

/// Must come before a user's first request, since routes that lack the server would be cached.
pub fn wait_for_publisher(options: &Options, server: &str) -> Result<()> {
    let deadline = deadline(options);
    while !routes::is_published(server)? {
        if Instant::now() > deadline {
            let problem = Problem::new(format!(
                "the control plane has not published the server {server}"
            ));
            return Err(problem.hint(PUBLISHER_HINT));
        }
        sleep(PAUSE_MILLIS);
    }
    Ok(())
}

/// Gives the reply to a call that reaches the backend, once the route is there.
pub fn first_call(
    context: &Context,
    options: &Options,
    generation: Generation,
    target: &Target,
) -> Result<Exchange> {
    let ask = |revision, method, params| once_routed(options, target, revision, method, &params);
    let call = |revision, name: &str, arguments: Value| {
        ask(
            revision,
            "tools/call",
            json!({ "name": name, "arguments": arguments }),
        )
    };
    let greeting = json!({ "message": "ready" });
    if generation == Generation::August {
        return match Behind::of(context) {
            // The tools of the user's own server may do anything, so those are only listed.
            Behind::OwnServer(_) => ask(LEGACY, "tools/list", json!({})),
            Behind::FastTime => call(LEGACY, "echo", greeting),
            Behind::Fixture => call(MODERN, FIXTURE_TOOL, json!({})),
        };
    }
    let discovered = ask(MODERN, "server/discover", json!({}))?;
    match Behind::of(context) {
        Behind::OwnServer(_) => Ok(discovered),
        Behind::FastTime => {
            let echo = target.tools.iter().find(|name| name.ends_with("echo"));
            call(MODERN, echo.map_or("echo", String::as_str), greeting)
        }
        Behind::Fixture => call(MODERN, FIXTURE_TOOL, json!({})),
    }
}

fn once_routed(
    options: &Options,
    target: &Target,
    revision: &str,
    method: &str,
    params: &Value,
) -> Result<Exchange> {
    let deadline = deadline(options);
    loop {
        let reply = try_mcp(target, revision, method, &params.to_string())?;
        if reply.response.is_some() {
            return Ok(reply);
        }
        if !matches!(reply.http_status, 400 | 404) || Instant::now() > deadline {
            return Err(diagnose(&reply));
        }
        sleep(PAUSE_MILLIS);
    }
}

fn has_error(reply: &Exchange, code: i64) -> bool {
    matches!(&reply.outcome, Outcome::Error(error) if error.code == code)
}

/// Whether the data plane knew the name, and failed at the backend.
pub fn failed_at_backend(reply: &Exchange) -> bool {
    has_error(reply, INTERNAL_ERROR)
}

pub fn require_success(context: &Context, reply: &Exchange) -> Result<()> {
    let is_good = reply
        .any_result()
        .is_some_and(|result| result["isError"] != true);
    match Behind::of(context) {
        _ if is_good => Ok(()),
        // An attached data plane of unknown age may refuse lists.
        Behind::OwnServer(_) if has_error(reply, INVALID_REQUEST) => Ok(()),
        Behind::Fixture => Err(diagnose(reply).hint(format!(
            "see `stack logs dataplane`. A replacement fixture must have the tool `{FIXTURE_TOOL}`"
        ))),
        _ => Err(diagnose(reply)),
    }
}

/// Checks the token and the route with a request that the data plane answers by itself.
pub fn confirm_route(target: &Target) -> Result<()> {
    let reply = try_mcp(target, MODERN, "server/discover", "{}")?;
    if reply.response.is_some() {
        Ok(())
    } else {
        Err(diagnose(&reply))
    }
}

fn diagnose(reply: &Exchange) -> Problem {
    let (cause, hint) = match (reply.http_status, reply.response.is_some()) {
        (401, _) => (
            "the data plane refuses the token",
            "see `stack logs dataplane`. MCPGATEWAY_BEARER_TOKEN, if set, must be a catalog token \
             of this stack",
        ),
        (403, _) => (
            "the data plane refuses the Host or Origin",
            "check CF_DATAPLANE_MCP_ALLOWED_HOSTS and CF_DATAPLANE_MCP_ALLOWED_ORIGINS",
        ),
        (500, false) => (
            "schema mismatch: the data plane cannot decode the configuration in Redis",
            "use a control plane and a data plane of the same age; `stack logs dataplane` names \
             the field",
        ),
        (400 | 404, false) => (
            "no route for this user and server reached the data plane",
            "see `stack logs gateway` for the publisher, or raise CF_PUBLISHER_WAIT_SECONDS. A data \
             plane may keep a user's routes for five minutes, or until it restarts",
        ),
        _ => (
            "a call through the data plane fails",
            "see `stack logs dataplane`",
        ),
    };
    Problem::new(format!("{cause}: {}", reply.summary)).hint(hint)
}
