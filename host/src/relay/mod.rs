//! A loopback relay for outside tools. It adds the credential, keeps secrets out of replies,
//! gives each request a deadline, and sees outages that the tools would report as findings.

pub mod forward;

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::SetOnce;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use crate::error::{Context, Error, Result};
use crate::http::{self, Body, HeaderMap, HeaderValue, Method, Request, Response, StatusCode};
use crate::mcp::{self, Endpoint, PROTOCOL_VERSION, Revision, SESSION_ID};
use crate::{files, redact};

/// Below the official runner's shortest request timeout, so that a pause is seen for what it is.
const PAUSE_LIMIT: Duration = Duration::from_secs(8);

/// What really came back.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Traffic {
    pub statuses: BTreeMap<u16, u64>,
    /// Requests whose connection the target closed before the reply was complete.
    pub dropped: u64,
    pub timed_out: u64,
    /// The version headers on requests in a session, which show what was negotiated.
    pub session_revisions: BTreeSet<String>,
}

/// Where a relay listens, and the name that its client knows that address by.
pub struct Place {
    pub address: IpAddr,
    pub name: String,
}

impl Place {
    pub fn loopback() -> Self {
        Self { address: Ipv4Addr::LOCALHOST.into(), name: Ipv4Addr::LOCALHOST.to_string() }
    }
}

pub struct Relay {
    pub url: Url,
    shared: Arc<Shared>,
    _server: AbortOnDropHandle<()>,
}

struct Shared {
    endpoint: Endpoint,
    revision: Revision,
    own_names: Vec<String>,
    /// Other users of this machine can reach the port, but do not know the path.
    path: String,
    traffic: Mutex<Traffic>,
    outage: SetOnce<Error>,
}

impl Relay {
    pub fn start(endpoint: Endpoint, revision: Revision) -> Result<Self> {
        Self::start_at(Place::loopback(), endpoint, revision)
    }

    pub fn start_at(
        Place { address, name }: Place,
        endpoint: Endpoint,
        revision: Revision,
    ) -> Result<Self> {
        let (listener, address) = http::bind(address, 0)?;
        let path = format!("/mcp-auth/{}", files::random_hex(16));
        let url = http::parse_url(&format!("http://{name}:{}{path}", address.port()))?;
        let own_names = forward::own_names([name]);
        let (traffic, outage) = Default::default();
        let shared = Arc::new(Shared { endpoint, revision, own_names, path, traffic, outage });
        let handler = shared.clone();
        let server =
            tokio::spawn(http::serve(listener, move |request| handler.clone().relay(request)));
        Ok(Self { url, shared, _server: AbortOnDropHandle::new(server) })
    }

    /// What was relayed, unless there was an outage.
    pub fn traffic(&self) -> Result<Traffic> {
        match self.shared.outage.get() {
            Some(outage) => Err(outage.clone()),
            None => Ok(self.shared.traffic.lock().unwrap().clone()),
        }
    }

    /// Ends when the target is found to be down, hung, locking us out or refusing the credential.
    pub async fn outage(&self) -> Error {
        tokio::select! {
            seen = self.shared.outage.wait() => seen.clone(),
            silent = self.watch_for_silence() => silent,
        }
    }

    /// One slow call is a finding. A target that answers nothing at all is hung.
    async fn watch_for_silence(&self) -> Error {
        let endpoint = &self.shared.endpoint;
        let limit = endpoint.timeout.min(PAUSE_LIMIT);
        loop {
            sleep(Duration::from_secs(1)).await;
            // Unlike a handshake, this touches no session.
            let knock = endpoint.request(Method::OPTIONS, HeaderMap::new(), Bytes::new());
            match timeout(limit, endpoint.send(knock)).await {
                Err(_) => return endpoint.timed_out(limit).within("the target hung"),
                Ok(Err(unanswered)) if !unanswered.connected => return unanswered.error,
                Ok(_) => {}
            }
        }
    }
}

impl Shared {
    async fn relay(self: Arc<Self>, request: Request<Incoming>) -> Result<Response<Body>> {
        if request.uri().path() != self.path {
            return Ok(http::reply(StatusCode::NOT_FOUND, "text/plain", "not found"));
        }
        let (head, body) = request.into_parts();
        if let Some(revision) =
            head.headers.get(PROTOCOL_VERSION).filter(|_| head.headers.contains_key(SESSION_ID))
        {
            self.traffic.lock().unwrap().session_revisions.insert(redact::text(revision));
        }
        let is_open_ended = head.method == Method::GET;
        let request = Request::from_parts(head, self.pin_revision(http::read_body(body).await?));
        let (request, is_rebinding) = forward::readdress(request, &self.own_names, &self.endpoint);

        let deadline = Instant::now() + self.endpoint.timeout;
        let (mut head, body) = match timeout_at(deadline, self.endpoint.send(request)).await {
            Ok(Ok(response)) => response.into_parts(),
            Ok(Err(unanswered)) if unanswered.connected => {
                return Err(self.count_drop(unanswered.error));
            }
            Ok(Err(unanswered)) => return Err(self.declare_outage(unanswered.error)),
            Err(_) => return Err(self.count_timeout()),
        };
        *self.traffic.lock().unwrap().statuses.entry(head.status.as_u16()).or_default() += 1;

        // A request with a foreign Host is meant to be turned away, by whoever sees it first.
        if !is_rebinding {
            let available = self.endpoint.check_available(head.status, &head.headers);
            if let Err(error) =
                self.endpoint.check_identity(head.status, &head.headers).and(available)
            {
                let body =
                    timeout_at(deadline, http::read_body(body)).await.ok().and_then(Result::ok);
                let (status, body) = (head.status.as_u16(), redact::text(body.unwrap_or_default()));
                let message = format!("{error} (HTTP {status}: {:.400})", body.trim());
                return Err(self.declare_outage(Error { message, ..error }));
            }
        }
        forward::drop_hop_by_hop(&mut head.headers);
        for value in head.headers.values_mut() {
            *value =
                HeaderValue::from_bytes(&redact::bytes(value.as_bytes())).expect("`*` is allowed");
        }
        Ok(Response::from_parts(head, self.stream(body, (!is_open_ended).then_some(deadline))))
    }

    /// The official SDK offers its own newest revision, whichever one the suite is for.
    fn pin_revision(&self, body: Bytes) -> Bytes {
        let mut message: Value = serde_json::from_slice(&body).unwrap_or_default();
        let offer = &message["params"]["protocolVersion"];
        if self.revision.is_stateless()
            || message["method"] != "initialize"
            || !offer.as_str().is_some_and(|offer| {
                Revision::KNOWN.contains(&offer) && offer > self.revision.as_str()
            })
        {
            return body;
        }
        message["params"]["protocolVersion"] = self.revision.as_str().into();
        message.to_string().into()
    }

    fn stream(self: Arc<Self>, body: Incoming, deadline: Option<Instant>) -> Body {
        let frames = stream::try_unfold(
            Some((self, body, redact::Stream::default(), 0)),
            move |state| async move {
                let Some((relay, mut body, mut redactor, size)) = state else { return Ok(None) };
                let frame = match deadline {
                    Some(deadline) => timeout_at(deadline, body.frame())
                        .await
                        .map_err(|_| relay.count_timeout())?,
                    None => body.frame().await,
                };
                let (data, state) = match frame.transpose().context("the reply broke off") {
                    Err(error) => return Err(relay.count_drop(error)),
                    Ok(None) => (redactor.finish(), None),
                    Ok(Some(frame)) => {
                        let data = frame.into_data().unwrap_or_default();
                        // An open-ended stream is many replies, and not one.
                        let size = deadline.map_or(0, |_| size + data.len());
                        if size > http::BODY_LIMIT {
                            return Err(relay.declare_outage(mcp::too_large()));
                        }
                        (redactor.push(&data), Some((relay, body, redactor, size)))
                    }
                };
                Ok(Some((Frame::data(data.into()), state)))
            },
        );
        StreamBody::new(frames).boxed_unsync()
    }

    fn count_drop(&self, error: Error) -> Error {
        self.traffic.lock().unwrap().dropped += 1;
        error
    }

    fn count_timeout(&self) -> Error {
        self.traffic.lock().unwrap().timed_out += 1;
        self.endpoint.timed_out(self.endpoint.timeout)
    }

    fn declare_outage(&self, error: Error) -> Error {
        // The first cause is the one that counts.
        let _ = self.outage.set(error.clone());
        error
    }
}
