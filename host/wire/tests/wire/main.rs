mod judge;
mod relay;
mod session;

use std::time::Duration;

use bytes::Bytes;
use cf_integration_wire::http::{self, Body, Request, Response, StatusCode};
use cf_integration_wire::transport::InMemory;
use cf_integration_wire::{Endpoint, Fault};
use serde_json::{Value, json};

fn endpoint(server: InMemory) -> Endpoint {
    Endpoint::over(
        server,
        http::loopback_url(1, "/mcp"),
        Duration::from_secs(5),
    )
}

fn message(request: &Request<Bytes>) -> Value {
    serde_json::from_slice(request.body()).unwrap_or_default()
}

fn status(code: u16) -> Result<Response<Body>, Fault> {
    Ok(http::reply(
        StatusCode::from_u16(code).unwrap(),
        "text/plain",
        "",
    ))
}

/// What a sound server with sessions says.
fn sound(request: &Request<Bytes>) -> Result<Response<Body>, Fault> {
    let message = message(request);
    let Some(id) = message.get("id") else {
        return status(202);
    };
    let greeting = json!({
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "serverInfo": { "name": "sound", "version": "1" },
    });
    let result = if message["method"] == "initialize" {
        greeting
    } else {
        json!({})
    };
    let body = json!({ "jsonrpc": "2.0", "id": id, "result": result });
    let mut response = http::reply(StatusCode::OK, "application/json", body.to_string());
    response
        .headers_mut()
        .insert("mcp-session-id", "session".parse().unwrap());
    Ok(response)
}
