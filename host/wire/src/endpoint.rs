//! Where MCP traffic goes, with which credential, and through which layers.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use url::Url;

use crate::clock::Clock;
use crate::http::{self, Body, HeaderMap, Method, Request, Response, StatusCode, header};
use crate::layer::{Authenticated, EarlyForbidden};
use crate::trace::{self, Trace};
use crate::{Credential, Fault, FaultKind, Features, Transport, redact};
use crate::{Pace, Prefix};

/// Known faults of a gateway that are worked around, so that the rest can be tested.
#[derive(Clone, Default)]
pub struct Quirks {
    /// Set where [`EarlyForbidden`] applies. It is called at each retry.
    pub early_forbidden: Option<Arc<dyn Fn() + Send + Sync>>,
}

#[derive(Clone)]
pub struct Endpoint {
    /// Without the credential's query.
    pub url: Url,
    /// The deadline for one request, from connecting to the end of the response.
    pub timeout: Duration,
    /// Headers that every reply must carry exactly once, to prove which backend answered.
    pub backend_headers: Vec<(String, String)>,
    /// The command with which the user logs in to it, where that is possible.
    pub login_command: Option<Arc<str>>,
    /// Without one, HTTP 429 is not waited out.
    pub pace: Option<Arc<Pace>>,
    /// It applies before any layer, so that a trace has what the gateway really got and gave.
    pub prefix: Option<Prefix>,
    pub(crate) clock: Clock,
    quirks: Quirks,
    transport: Authenticated,
    bare: Arc<dyn Transport>,
}

impl Endpoint {
    /// An HTTP endpoint with no credential.
    pub fn new(url: Url, timeout: Duration) -> Result<Self, Fault> {
        Ok(Self::unlogged(url, timeout)?.logged())
    }

    /// For one whose replies may hold secrets that we do not know yet.
    pub fn unlogged(url: Url, timeout: Duration) -> Result<Self, Fault> {
        let client = http::Client::for_url(&url)?;
        Ok(Self::over(client, url, timeout))
    }

    pub fn logged(self) -> Self {
        if trace::is_logged() {
            self.layered(trace::logged)
        } else {
            self
        }
    }

    pub fn traced(self, trace: &Trace) -> Self {
        self.layered(|inner| trace.wrap(inner))
    }

    pub fn over(transport: impl Transport + 'static, url: Url, timeout: Duration) -> Self {
        let transport = Authenticated {
            credential: Credential::default(),
            path: url.path().into(),
            inner: Arc::new(transport),
        };
        Self {
            url,
            timeout,
            backend_headers: Vec::new(),
            login_command: None,
            pace: None,
            prefix: None,
            clock: Clock::default(),
            quirks: Quirks::default(),
            bare: transport.inner.clone(),
            transport,
        }
    }

    pub fn with_credential(mut self, credential: Credential) -> Self {
        self.transport.credential = credential;
        self
    }

    /// The same endpoint for another identity.
    pub fn with_bearer(&self, token: &str) -> Result<Self, Fault> {
        let credential = self.credential().with_bearer(token)?;
        Ok(self.clone().with_credential(credential))
    }

    /// Puts a layer around the transport. It sees requests with their credential.
    pub fn layered<Layer: Transport + 'static>(
        mut self,
        layer: impl FnOnce(Arc<dyn Transport>) -> Layer,
    ) -> Self {
        self.transport.inner = Arc::new(layer(self.transport.inner));
        self
    }

    pub fn with_quirks(mut self, quirks: Quirks) -> Self {
        if let Some(on_retry) = quirks.early_forbidden.clone() {
            self = self.layered(|inner| EarlyForbidden::new(inner, move || on_retry()));
        }
        Self { quirks, ..self }
    }

    pub fn anonymous(&self) -> Self {
        self.clone().with_credential(Credential::default())
    }

    pub fn credential(&self) -> &Credential {
        &self.transport.credential
    }

    /// For load engines, which keep their own connections.
    pub fn quirks(&self) -> &Quirks {
        &self.quirks
    }

    /// The same: the transport without any layer.
    pub fn bare_transport(&self) -> Arc<dyn Transport> {
        self.bare.clone()
    }

    /// The URL with the credential's query.
    pub fn full_url(&self) -> Url {
        let mut url = self.url.clone();
        url.set_query(self.credential().query().or(self.url.query()));
        url
    }

    pub fn features(&self) -> Features {
        self.transport.features()
    }

    pub fn label(&self) -> &str {
        if self.features().http {
            http::label(&self.url)
        } else {
            "the server"
        }
    }

    pub fn request(&self, method: Method, headers: HeaderMap, body: Bytes) -> Request<Bytes> {
        http::request(method, &self.url, headers, body)
    }

    /// See [`Transport::ready`].
    pub async fn ready(&self) -> Result<(), Fault> {
        self.transport.ready().await
    }

    /// See [`Transport::send`].
    pub async fn send(&self, request: Request<Bytes>) -> Result<Response<Body>, Fault> {
        match &self.prefix {
            Some(prefix) => prefix.send(&self.transport, request).await,
            None => self.transport.send(request).await,
        }
    }

    pub fn timed_out(&self, limit: Duration) -> Fault {
        let limit = humantime::format_duration(limit);
        let message = format!("{} timed out: no complete answer in {limit}", self.label());
        Fault::new(FaultKind::TimedOut, message).hint("if it is slow and not hung, raise --timeout")
    }

    /// Fails unless the expected backend answered.
    pub fn check_backend(&self, status: StatusCode, headers: &HeaderMap) -> Result<(), Fault> {
        for (name, expected) in &self.backend_headers {
            if !headers.get_all(name).iter().eq([expected]) {
                let message = format!(
                    "{}: HTTP {} did not come from `{expected}`, going by its {name} header",
                    self.label(),
                    status.as_u16()
                );
                return Err(Fault::new(FaultKind::WrongBackend, message));
            }
        }
        Ok(())
    }

    fn remedy_for_denial(&self, headers: &HeaderMap) -> String {
        let credential = self.credential();
        let challenge = headers
            .get(header::WWW_AUTHENTICATE)
            .map(redact::text)
            .unwrap_or_default();
        match &self.login_command {
            Some(login)
                if credential.source().is_some() && challenge.contains("insufficient_scope") =>
            {
                format!(
                    "run `{login}` with --scope for what it asks: {}",
                    redact::excerpt(challenge, 300)
                )
            }
            Some(login) if credential.source().is_some() => format!("run `{login}` again"),
            Some(login) if !credential.has_authorization() => {
                format!("run `{login}`, or give a credential with --bearer-env or --header")
            }
            _ if credential.is_empty() => "give one with --bearer-env or --header".into(),
            _ => "check that the token is current and meant for this server".into(),
        }
    }

    /// Fails if the status says that the request never reached an MCP server.
    pub fn check_status(&self, status: StatusCode, headers: &HeaderMap) -> Result<(), Fault> {
        let fault = |kind, what: &str| Fault::new(kind, format!("{} {what}", self.label()));
        let denied = |kind| {
            let what = if self.credential().is_empty() {
                "wants a credential"
            } else {
                "refused the credential"
            };
            fault(kind, what).hint(self.remedy_for_denial(headers))
        };
        Err(match status.as_u16() {
            300..=399 => {
                let location = headers
                    .get(header::LOCATION)
                    .map(redact::text)
                    .unwrap_or_default();
                let location = location.split('?').next().unwrap_or_default();
                fault(FaultKind::Redirected, &format!("redirects to `{location}`")).hint(
                    "redirects are not followed, since they could take the credential elsewhere; \
                     give the final URL",
                )
            }
            401 => denied(FaultKind::Unauthorized),
            403 => denied(FaultKind::Forbidden),
            407 => fault(
                FaultKind::Unreachable,
                "is behind a proxy that wants a credential",
            )
            .hint("put it into the proxy's URL, as http://user:password@host:port"),
            429 => fault(FaultKind::Throttled, "has locked this client out")
                .hint("lift its rate limit for the test"),
            502..=504 => fault(
                FaultKind::Unavailable,
                "is down behind a proxy, or unavailable",
            ),
            _ => return Ok(()),
        })
    }
}
