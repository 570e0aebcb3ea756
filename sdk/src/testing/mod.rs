//! A fake host, for native tests. Each test's thread has its own.

pub(crate) mod fakes;

use std::cell::RefCell;

use serde_json::{Value, json};

use crate::lane::{self, Piece, Request, Runtime, Traffic};
use crate::{Check, Exchange, Outcome, RpcError, probe};

type Http = Box<dyn FnMut(&Request) -> (u16, Value)>;
type Mcp = Box<dyn FnMut(&str, &Value) -> Result<Value, i64>>;

#[derive(Default)]
struct Host {
    http: Option<Http>,
    mcp: Option<Mcp>,
    notes: Vec<Value>,
    checks: Vec<Check>,
}

thread_local! {
    static HOST: RefCell<Host> = RefCell::default();
}

/// Has each set-up request answered with a status and a body.
pub fn answer_requests(answer: impl FnMut(&Request) -> (u16, Value) + 'static) {
    HOST.with_borrow_mut(|host| host.http = Some(Box::new(answer)));
}

/// Has each MCP request, given as its method and parameters, answered with a result or an error
/// code.
pub fn answer_mcp(answer: impl FnMut(&str, &Value) -> Result<Value, i64> + 'static) {
    HOST.with_borrow_mut(|host| host.mcp = Some(Box::new(answer)));
}

/// The exchange for a result or an error code. Unlike the real host, it takes any result for good.
pub fn exchange(answer: Result<Value, i64>) -> Exchange {
    let mut response = json!({ "jsonrpc": "2.0", "id": 1 });
    let (outcome, label) = match answer {
        Ok(result) => {
            response["result"] = result;
            (
                Outcome::Success(response["result"].to_string()),
                "a result".into(),
            )
        }
        Err(code) => {
            response["error"] = json!({ "code": code, "message": "" });
            let error = RpcError {
                code,
                message: String::new(),
                data: None,
            };
            (Outcome::Error(error), format!("JSON-RPC error {code}"))
        }
    };
    Exchange {
        outcome,
        http_status: 200,
        headers: Vec::new(),
        response: Some(response.to_string()),
        messages: Vec::new(),
        summary: format!("HTTP 200: {response}"),
        label,
        empty_body: false,
    }
}

/// What a lane has asked the host to remember.
pub fn notes() -> Vec<Value> {
    HOST.with_borrow(|host| host.notes.clone())
}

/// What a probe has reported.
pub fn checks() -> Vec<Check> {
    HOST.with_borrow(|host| host.checks.clone())
}

/// The context of a conformance run on the process runtime.
pub fn lane_context(settings: &[(&str, &str)]) -> lane::Context {
    let settings = settings
        .iter()
        .map(|&(name, value)| (name.into(), value.into()))
        .collect();
    lane::Context {
        settings,
        secrets: Vec::new(),
        runtime: Runtime::Process,
        traffic: Traffic::Fixture,
        help: Vec::new(),
    }
}

/// The context of a stateless probe of a target that has no credential.
pub fn probe_context() -> probe::Context {
    probe::Context {
        settings: Vec::new(),
        revision: "2026-07-28".into(),
        stateless: true,
        is_http: true,
        credential: probe::Credential::None,
        tool: None,
        known_tool: None,
        refused_methods: Vec::new(),
    }
}

/// A template's text, with `<…>` for each hole.
pub fn show(template: &[Piece]) -> String {
    let show = |piece: &Piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::FixtureUrl => "<fixture-url>".into(),
        Piece::BindHost => "<bind-host>".into(),
        Piece::Host(address) => format!("<host of {}>", address.service),
        Piece::Port(address) | Piece::PublicPort(address) => {
            format!("<port of {}>", address.service)
        }
        Piece::Secret(name) => format!("<secret {name}>"),
        other => format!("<{other:?}>"),
    };
    template.iter().map(show).collect()
}
