//! What a lane plugin may do to its own services.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::journal::Note;
use super::site::Site;
use crate::error::{Context, Result, failure};
use crate::http::{self, HeaderMap, HeaderValue, header};
use crate::mcp::Client;
use crate::plugin::wit::admin::{self, Reply, Request};
use crate::plugin::wit::plans::{self, Address, Piece, Target, Template};
use crate::plugin::wit::types::{self, Exchange, Problem};
use crate::redact;

/// Set-up calls hash passwords and fill databases, so `--timeout` may be too short for them.
const SHORTEST_DEADLINE: Duration = Duration::from_secs(30);

pub struct Admin(pub Arc<Site>);

fn holds_secret(template: &[Piece]) -> bool {
    template.iter().any(|piece| matches!(piece, Piece::Secret(_)))
}

fn parse(json: &str) -> Result<Value> {
    json.parse::<Value>().context("the lane's JSON is invalid")
}

impl Admin {
    fn keep(&self, name: &str, value: &str) -> Result<()> {
        self.0.vault().insert(name, value);
        self.0.record(|journal| drop(journal.live.secrets.insert(name.into(), value.into())))
    }

    fn body(&self, request: &Request) -> Result<Bytes> {
        let Some(body) = &request.body else { return Ok(Bytes::new()) };
        let mut body = parse(body)?;
        for (pointer, template) in &request.inject {
            let spot = body
                .pointer_mut(pointer)
                .ok_or_else(|| failure!("the request has no {pointer}"))?;
            *spot = self.0.render(template, None)?.into();
        }
        Ok(body.to_string().into())
    }

    async fn exchange(&self, request: Request) -> Result<Reply> {
        let Request { to, method, path, bearer, .. } = request.clone();
        let endpoint = self.0.endpoint(&Target { at: to, path, bearer, identity: Vec::new() })?;
        let protected = endpoint.url.scheme() == "https" || http::is_loopback(&endpoint.url);
        if !protected && request.inject.iter().any(|(_, template)| holds_secret(template)) {
            let error = failure!("refusing to send a password to {} without TLS", endpoint.label());
            return Err(error.hint("use https:// or a loopback address in MCP_CLI_BASE_URL"));
        }
        let headers = HeaderMap::from_iter([(
            header::CONTENT_TYPE,
            HeaderValue::from_static("application/json"),
        )]);
        let outgoing =
            endpoint.request(method.parse().context(&method)?, headers, self.body(&request)?);
        let exchange = async {
            let response = endpoint.send(outgoing).await.map_err(|unanswered| unanswered.error)?;
            Ok::<_, crate::error::Error>((
                response.status().as_u16(),
                http::read_body(response.into_body()).await?,
            ))
        };
        let limit = self.0.timeout.max(SHORTEST_DEADLINE);
        let (status, body) =
            timeout(limit, exchange).await.map_err(|_| endpoint.timed_out(limit))??;

        let mut json: Value = serde_json::from_slice(&body).unwrap_or_default();
        let mut captured = false;
        for (pointer, name) in &request.capture {
            if let Some(Value::String(value)) = json.pointer_mut(pointer).map(Value::take) {
                self.keep(name, &value)?;
                captured = true;
            }
        }
        Ok(Reply {
            status,
            body: if captured { redact::text(json.to_string()) } else { redact::text(body) },
        })
    }

    async fn talk(&self, to: &Address, bytes: &[u8]) -> Result<Vec<u8>> {
        let address = (std::net::Ipv4Addr::LOCALHOST, self.0.port(to)?);
        let mut answer = Vec::new();
        let talking = async {
            let mut stream = TcpStream::connect(address).await?;
            stream.write_all(bytes).await?;
            stream.take(http::BODY_LIMIT as u64).read_to_end(&mut answer).await
        };
        timeout(SHORTEST_DEADLINE, talking).await.context(&to.service)?.context(&to.service)?;
        Ok(redact::bytes(&answer).into())
    }

    async fn ask(
        &self,
        target: &Target,
        revision: &str,
        method: &str,
        params: &str,
    ) -> Result<Exchange> {
        let revision = revision.parse().map_err(|why| failure!("`{revision}`: {why}"))?;
        let mut client = Client::new(self.0.endpoint(target)?, revision).accepting_any_status();
        let reply = match client.open().await? {
            Some(refusal) => Ok(refusal),
            None => client.request(method, parse(params)?).await,
        };
        client.close().await;
        reply.map(Into::into)
    }
}

impl types::Host for Admin {}
impl plans::Host for Admin {}

impl admin::Host for Admin {
    async fn send(&mut self, request: Request) -> Result<Reply, Problem> {
        Ok(self.exchange(request).await?)
    }

    async fn converse(&mut self, to: Address, bytes: Vec<u8>) -> Result<Vec<u8>, Problem> {
        Ok(self.talk(&to, &bytes).await?)
    }

    async fn try_mcp(
        &mut self,
        target: Target,
        revision: String,
        method: String,
        params: String,
    ) -> Result<Exchange, Problem> {
        Ok(self.ask(&target, &revision, &method, &params).await?)
    }

    async fn render(&mut self, template: Template) -> Result<String, Problem> {
        if holds_secret(&template) {
            return Err(failure!("refused: a plugin cannot read a secret").into());
        }
        Ok(self.0.render(&template, None)?)
    }

    async fn sign_jwt(&mut self, key: String, claims: String, into: String) -> Result<(), Problem> {
        let token = self.0.vault().sign(&key, &parse(&claims)?)?;
        Ok(self.keep(&into, &token)?)
    }

    async fn remember(&mut self, note: String) -> Result<(), Problem> {
        if self.0.read_only {
            return Err(failure!("no note can be left in this call").into());
        }
        Ok(self.0.record(|journal| {
            journal.undo.push(Note { runtime: journal.live.runtime.clone(), text: note })
        })?)
    }

    async fn sleep(&mut self, millis: u32) {
        tokio::time::sleep(Duration::from_millis(millis.into())).await;
    }
}
