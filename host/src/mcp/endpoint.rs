//! Where MCP traffic goes, with what credential, and how to tell an outage from an answer.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::body::Incoming;
use url::Url;

use super::SESSION_ID;
use crate::error::{Error, Result, failure, usage, with_causes};
use crate::http::{
    self, HeaderMap, HeaderName, HeaderValue, Method, Request, Response, StatusCode, header,
};
use crate::redact;

/// How often, and at what pace, a session that is not yet usable is tried again.
const RETRIES: usize = 10;
const RETRY_PAUSE: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct Endpoint {
    pub url: Url,
    /// The deadline for one request, from connecting to the end of the response.
    pub timeout: Duration,
    /// Added to every request. The credentials among them are marked as sensitive.
    pub headers: HeaderMap,
    /// Headers that every reply must carry exactly once, to prove who answered.
    pub identity: Vec<(String, String)>,
    client: http::Client,
    /// Sessions that have been given out, and in which no request has been accepted yet.
    new_sessions: Arc<Mutex<HashSet<HeaderValue>>>,
}

/// A request that got no HTTP answer.
pub struct Unanswered {
    /// The server took the connection, so the request itself may be what upset it.
    pub connected: bool,
    pub error: Error,
}

impl Endpoint {
    pub fn new(url: Url, timeout: Duration) -> Result<Self> {
        let client = http::Client::for_url(&url)?;
        Ok(Self {
            url,
            timeout,
            headers: HeaderMap::new(),
            identity: Vec::new(),
            client,
            new_sessions: Arc::default(),
        })
    }

    pub fn label(&self) -> &str {
        http::label(&self.url)
    }

    pub fn add_header(&mut self, name: &str, value: &str) -> Result<()> {
        let is_secret = redact::is_secret_name(name);
        if is_secret {
            redact::register(value);
            // Servers also repeat a token without its scheme.
            redact::register(value.rsplit(' ').next().unwrap_or_default());
        }
        let name: HeaderName = name.parse().map_err(|_| usage!("`{name}` is not a header name"))?;
        let mut value: HeaderValue = value
            .parse()
            .map_err(|_| usage!("the value for the header {name} holds a control character"))?;
        value.set_sensitive(is_secret);
        self.headers.append(name, value);
        Ok(())
    }

    pub fn add_bearer(&mut self, token: &str) -> Result<()> {
        self.add_header("authorization", &format!("Bearer {}", token.trim()))
    }

    pub fn has_credential(&self) -> bool {
        self.headers.values().any(HeaderValue::is_sensitive)
    }

    pub fn anonymous(&self) -> Self {
        let public = self.headers.iter().filter(|(_, value)| !value.is_sensitive());
        Self {
            headers: public.map(|(name, value)| (name.clone(), value.clone())).collect(),
            ..self.clone()
        }
    }

    /// The endpoint's own headers replace those of the same name.
    pub fn request(
        &self,
        method: Method,
        mut headers: HeaderMap,
        body: Bytes,
    ) -> Request<Full<Bytes>> {
        headers.extend(self.headers.clone());
        http::Client::request(method, &self.url, headers, body)
    }

    /// A gateway may answer `initialize` a moment before it has recorded who owns the session. A 403
    /// in that moment would make an outage of one run in many, so it is waited out.
    pub async fn send(
        &self,
        request: Request<Full<Bytes>>,
    ) -> Result<Response<Incoming>, Unanswered> {
        let Some(session) = request.headers().get(SESSION_ID).cloned() else {
            let response = self.send_once(request).await?;
            self.new_sessions.lock().unwrap().extend(response.headers().get(SESSION_ID).cloned());
            return Ok(response);
        };
        let is_new = self.new_sessions.lock().unwrap().contains(&session);
        let mut response = self.send_once(request.clone()).await?;
        for _ in 0..RETRIES {
            if !is_new || response.status() != StatusCode::FORBIDDEN {
                break;
            }
            tokio::time::sleep(RETRY_PAUSE).await;
            response = self.send_once(request.clone()).await?;
        }
        self.new_sessions.lock().unwrap().remove(&session);
        Ok(response)
    }

    async fn send_once(
        &self,
        request: Request<Full<Bytes>>,
    ) -> Result<Response<Incoming>, Unanswered> {
        self.client.send(request).await.map_err(|error| {
            let cause = std::error::Error::source(&error).map_or(error.to_string(), with_causes);
            let connected = !error.is_connect();
            let what =
                if connected { "dropped the connection" } else { "is down or cannot be reached" };
            Unanswered { connected, error: failure!("{} {what}: {cause}", self.label()) }
        })
    }

    pub fn timed_out(&self, limit: Duration) -> Error {
        let limit = humantime::format_duration(limit);
        failure!("{} timed out: no complete answer in {limit}", self.label())
            .hint("if it is slow and not hung, raise --timeout")
    }

    /// Fails unless the expected backend answered.
    pub fn check_identity(&self, status: StatusCode, headers: &HeaderMap) -> Result<()> {
        for (name, expected) in &self.identity {
            if !headers.get_all(name).iter().eq([expected]) {
                let (label, status) = (self.label(), status.as_u16());
                return Err(failure!(
                    "{label}: HTTP {status} did not come from `{expected}`, going by its {name} header"
                ));
            }
        }
        Ok(())
    }

    /// Fails if the status says that the target cannot be tested, whatever was asked of it.
    pub fn check_available(&self, status: StatusCode, headers: &HeaderMap) -> Result<()> {
        let label = self.label();
        Err(match status.as_u16() {
            300..=399 => {
                let location = headers.get(header::LOCATION).map(redact::text).unwrap_or_default();
                let location = location.split('?').next().unwrap_or_default();
                failure!("{label} redirects to `{location}`")
                    .hint("redirects are not followed, since they could take the credential elsewhere; give the final URL")
            }
            401 | 403 if self.has_credential() => failure!("{label} refused the credential")
                .hint("check that the token is current and meant for this server"),
            401 | 403 => failure!("{label} wants a credential")
                .hint("give one with --bearer-env or --header"),
            429 => failure!("{label} has locked this client out")
                .hint("lift its rate limit for the test"),
            502..=504 => failure!("{label} is down behind a proxy, or unavailable"),
            _ => return Ok(()),
        })
    }
}
