//! A route is ready when a real call works through it. A key in Redis proves nothing.

use std::time::{Duration, Instant};

use cf_integration_sdk::lane::{Context, Target, sleep, try_mcp};
use cf_integration_sdk::{Exchange, Problem, Result, json};

use contextforge::Behind;

use crate::options::Options;

const MODERN: &str = "2026-07-28";
const LEGACY: &str = "2025-11-25";

pub fn wait_for_call(context: &Context, options: &Options, target: &Target) -> Result<()> {
    // The tools of the user's own server may do anything, so those are only listed.
    let call = |name, arguments| {
        (
            "tools/call",
            json!({ "name": name, "arguments": arguments }),
        )
    };
    let (revision, (method, params)) = match Behind::of(context) {
        Behind::OwnServer(_) => (LEGACY, ("tools/list", json!({}))),
        Behind::FastTime => (LEGACY, call("echo", json!({ "message": "ready" }))),
        Behind::Fixture => (MODERN, call("test_simple_text", json!({}))),
    };
    let deadline = Instant::now() + Duration::from_secs(options.publisher_wait);
    loop {
        let reply = try_mcp(target, revision, method, &params.to_string())?;
        if reply
            .any_result()
            .is_some_and(|result| result["isError"] != true)
        {
            return Ok(());
        }
        let unpublished = matches!(reply.http_status, 400 | 404) && reply.response.is_none();
        if !unpublished || options.standalone || Instant::now() > deadline {
            return Err(diagnose(&reply));
        }
        sleep(50);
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
            "set CF_TOKEN_SIGNING to the way this release verifies tokens (hs256, rs256 or jwks); \
             MCPGATEWAY_BEARER_TOKEN, if set, must be a catalog token of this stack",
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
            "see `stack logs gateway` for the publisher, or raise CF_PUBLISHER_WAIT_SECONDS",
        ),
        _ => (
            "a call through the data plane fails",
            "see `stack logs dataplane`",
        ),
    };
    Problem::new(format!("{cause}: {}", reply.summary)).hint(hint)
}
