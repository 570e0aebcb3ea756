//! What a lane plugin may do to its own services.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;
use wire::http::{self, HeaderMap, HeaderValue, header};
use wire::{Credential, Endpoint, Exchange, Fault, Session, redact};

use super::deployment::Deployment;
use super::journal::Note;
use crate::error::{Context, Result, failure};
use crate::lane::{Address, Piece, Route, SetupReply, SetupRequest};
use crate::plugin::LaneHost;

/// Set-up calls hash passwords and fill databases, so `--timeout` may be too short for them.
const SHORTEST_DEADLINE: Duration = Duration::from_secs(30);

pub struct Admin(pub Arc<Deployment>);

fn holds_secret(template: &[Piece]) -> bool {
    template
        .iter()
        .any(|piece| matches!(piece, Piece::Secret(_)))
}

fn parse(json: &str) -> Result<Value> {
    json.parse::<Value>().context("the lane's JSON is invalid")
}

impl Admin {
    fn keep_secret(&self, name: &str, value: &str) -> Result<()> {
        self.0.vault().insert(name, value);
        self.0.record(|journal| {
            journal.live.secrets.insert(name.into(), value.into());
        })
    }

    fn endpoint(&self, request: &SetupRequest) -> Result<Endpoint> {
        let url = self.0.url(&request.to, &request.path)?;
        let is_protected = url.scheme() == "https" || http::is_loopback(&url);
        if !is_protected
            && request
                .inject
                .iter()
                .any(|(_, template)| holds_secret(template))
        {
            let error = failure!(
                "refusing to send a password to {} without TLS",
                http::label(&url)
            );
            return Err(error.hint("use https:// or a loopback address in MCP_CLI_BASE_URL"));
        }
        let endpoint = Endpoint::unlogged(url, self.0.timeout.max(SHORTEST_DEADLINE))?;
        let Some(secret) = &request.bearer else {
            return Ok(endpoint);
        };
        Ok(endpoint.with_credential(Credential::bearer(self.0.vault().get(secret)?)?))
    }

    fn body(&self, request: &SetupRequest) -> Result<Bytes> {
        let Some(body) = &request.body else {
            return Ok(Bytes::new());
        };
        let mut body = parse(body)?;
        for (pointer, template) in &request.inject {
            let Some(field) = body.pointer_mut(pointer) else {
                return Err(failure!("the request has no {pointer}"));
            };
            *field = self.0.render(template, None)?.into();
        }
        Ok(body.to_string().into())
    }

    /// Moves the secrets that the lane asked for from a reply to the vault.
    fn capture(&self, request: &SetupRequest, body: &[u8]) -> Result<String> {
        let mut json: Value = serde_json::from_slice(body).unwrap_or_default();
        let mut has_captured = false;
        for (pointer, name) in &request.capture {
            if let Some(Value::String(value)) = json.pointer_mut(pointer).map(Value::take) {
                self.keep_secret(name, &value)?;
                has_captured = true;
            }
        }
        Ok(if has_captured {
            redact::traffic(json.to_string())
        } else {
            redact::traffic(body)
        })
    }
}

impl LaneHost for Admin {
    async fn send(&self, request: SetupRequest) -> Result<SetupReply> {
        let endpoint = self.endpoint(&request)?;
        let method = request.method.parse().context(&request.method)?;
        let mut headers = HeaderMap::new();
        if request.body.is_some() {
            headers.insert(
                header::CONTENT_TYPE,
                HeaderValue::from_static("application/json"),
            );
        }
        let outgoing = endpoint.request(method, headers, self.body(&request)?);
        let exchange = async {
            let (head, body) = endpoint.send(outgoing).await?.into_parts();
            Ok::<_, Fault>((head.status, http::read_body(body).await?))
        };
        let Ok(answer) = timeout(endpoint.timeout, exchange).await else {
            return Err(endpoint.timed_out(endpoint.timeout).into());
        };
        let (status, body) = answer?;
        // The bodies hold passwords, and tokens that are not yet known to be secret.
        tracing::info!(
            "set-up: {} {}: HTTP {}",
            request.method,
            endpoint.label(),
            status.as_u16()
        );
        Ok(SetupReply {
            status: status.as_u16(),
            body: self.capture(&request, &body)?,
        })
    }

    async fn converse(&self, to: &Address, bytes: &[u8]) -> Result<Vec<u8>> {
        let address = (Ipv4Addr::LOCALHOST, self.0.port(to)?);
        let mut answer = Vec::new();
        let talking = async {
            let mut stream = TcpStream::connect(address).await?;
            stream.write_all(bytes).await?;
            stream
                .take(http::BODY_LIMIT as u64)
                .read_to_end(&mut answer)
                .await
        };
        timeout(SHORTEST_DEADLINE, talking)
            .await
            .context(&to.service)?
            .context(&to.service)?;
        Ok(redact::bytes(&answer).into())
    }

    async fn try_mcp(
        &self,
        route: &Route,
        revision: &str,
        method: &str,
        params: &str,
    ) -> Result<Exchange> {
        let revision = revision
            .parse()
            .map_err(|why| failure!("`{revision}`: {why}"))?;
        let params = parse(params)?;
        let mut session = Session::new(self.0.endpoint(route)?, revision).accepting_any_status();
        let exchange = match session.open().await? {
            Some(refusal) => Ok(refusal),
            None => session.request(method, params).await,
        };
        session.close().await;
        Ok(exchange?)
    }

    fn render(&self, template: &[Piece]) -> Result<String> {
        if holds_secret(template) {
            return Err(failure!("refused: a plugin cannot read a secret"));
        }
        self.0.render(template, None)
    }

    fn sign_jwt(&self, key: &str, claims: &str, into: &str) -> Result<()> {
        let token = self.0.vault().sign(key, &parse(claims)?)?;
        self.keep_secret(into, &token)
    }

    fn set_secret(&self, name: &str, template: &[Piece]) -> Result<()> {
        self.keep_secret(name, &self.0.render(template, None)?)
    }

    fn remember(&self, note: String) -> Result<()> {
        if self.0.read_only {
            return Err(failure!("no note can be left in this call"));
        }
        self.0.record(|journal| {
            let runtime = journal.live.runtime.clone();
            journal.undo.push(Note {
                runtime,
                text: note,
                is_brief: false,
            });
        })
    }
}
