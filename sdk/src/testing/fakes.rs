//! The host's functions, with the signatures of the real ones.

use serde_json::Value;

use super::{HOST, exchange, show};
use crate::lane::{Address, Reply, Request, Target, Template};
use crate::probe::Listing;
use crate::{Check, Exchange, Outcome, Problem, Result};

pub fn send(request: &Request) -> Result<Reply> {
    let answer = HOST.with_borrow_mut(|host| host.http.as_mut().map(|answer| answer(request)));
    let (status, body) =
        answer.ok_or_else(|| Problem::new("the test has not called `answer_requests`"))?;
    Ok(Reply {
        status,
        body: body.to_string(),
    })
}

/// Writes the bytes to a TCP port, and reads until the service closes the connection.
pub fn converse(to: &Address, bytes: &[u8]) -> Result<Vec<u8>> {
    // The fake passes them on as the body of a request with the method `TCP`.
    let reply = send(&Request {
        body: Some(String::from_utf8_lossy(bytes).into()),
        ..Request::new(to.clone(), "TCP", "")
    })?;
    Ok(reply
        .body
        .parse::<Value>()?
        .as_str()
        .unwrap_or_default()
        .into())
}

/// Makes one MCP request, in a session of its own where the revision has sessions.
pub fn try_mcp(_target: &Target, _revision: &str, method: &str, params: &str) -> Result<Exchange> {
    let params = params.parse()?;
    let answer =
        HOST.with_borrow_mut(|host| host.mcp.as_mut().map(|answer| answer(method, &params)));
    let answer = answer.ok_or_else(|| Problem::new("the test has not called `answer_mcp`"))?;
    Ok(exchange(answer))
}

/// The text of a template that holds no secret.
pub fn render(template: &Template) -> Result<String> {
    Ok(show(template))
}

/// Signs a JSON Web Token with one secret, and keeps it as another.
pub fn sign_jwt(_key: &str, claims: &str, _into: &str) -> Result<()> {
    Ok(claims.parse::<Value>().map(drop)?)
}

/// Journals a note, which [`Lane::undo`](crate::lane::Lane::undo) gets at clean-up.
pub fn remember(note: &str) -> Result<()> {
    let note = note.parse()?;
    HOST.with_borrow_mut(|host| host.notes.push(note));
    Ok(())
}

/// Waits. The fake does not.
pub fn sleep(_millis: u32) {}

/// Reports a check.
pub fn emit(check: &Check) {
    HOST.with_borrow_mut(|host| host.checks.push(check.clone()));
}

/// Reports a check that the target's transport cannot carry.
pub fn deselect(check: &Check) {
    emit(check);
}

/// The revisions that the target accepts or says that it does.
pub fn spoken_revisions() -> Result<Vec<String>> {
    let greeting = Client::new(false).handshake()?.result().unwrap_or_default();
    Ok(serde_json::from_value(greeting["supportedVersions"].clone()).unwrap_or_default())
}

/// The host's MCP client, bound to the target under test. The fake is stateless.
pub struct Client(Target);

impl Client {
    /// An anonymous client leaves the target's credential out.
    pub fn new(_anonymous: bool) -> Self {
        Self(Target::new(Address::of("fixture"), "/mcp"))
    }

    /// `initialize`, or `server/discover` in a stateless revision.
    pub fn handshake(&self) -> Result<Exchange> {
        self.request("server/discover", "{}")
    }

    /// Sends a request with these parameters, given as JSON.
    pub fn request(&self, method: &str, params: &str) -> Result<Exchange> {
        try_mcp(&self.0, "", method, params)
    }

    /// Sends a notification.
    pub fn notify(&self, method: &str, params: &str) -> Result<Exchange> {
        Ok(Exchange {
            outcome: Outcome::Accepted,
            http_status: 202,
            response: None,
            empty_body: true,
            ..self.request(method, params)?
        })
    }

    /// Sets a header for all later requests, or takes it out. The fake has no headers.
    pub fn set_header(&self, _name: &str, _value: Option<&str>) {}

    /// The items of every page of a method such as `tools/list`. The fake has one page, and
    /// knows no harmless call.
    pub fn list_all(&self, method: &str) -> Result<Listing> {
        let exchange = self.request(method, "{}")?;
        let result = exchange.result().unwrap_or_default();
        let list = result
            .as_object()
            .and_then(|result| result.values().find_map(Value::as_array));
        let items = list.into_iter().flatten().map(Value::to_string).collect();
        Ok(Listing {
            items,
            exchange,
            harmless_call: None,
        })
    }

    /// Deletes the session, if there is one.
    pub fn end_session(&self) -> Result<Option<Exchange>> {
        Ok(None)
    }
}
