//! Serves any endpoint on loopback, for outside tools. It adds the credential, keeps secrets out
//! of replies, gives each request a deadline, and sees outages that the tools would report as
//! findings.

pub mod forward;

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use serde_json::Value;
use tokio::sync::SetOnce;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use crate::http::{self, Body, HeaderMap, HeaderValue, Method, Request, Response, StatusCode};
use crate::layer::{Recorder, Traffic};
use crate::policy::{self, Blame};
use crate::trace::Trace;
use crate::{Endpoint, Fault, Revision, redact};

/// Below the official runner's shortest request timeout, so that a pause is seen for what it is.
const PAUSE_LIMIT: Duration = Duration::from_secs(8);

/// Where a relay listens, and the name that its client knows that address by.
pub struct ListenAddress {
    pub address: IpAddr,
    pub name: String,
}

impl ListenAddress {
    pub fn loopback() -> Self {
        Self {
            address: Ipv4Addr::LOCALHOST.into(),
            name: Ipv4Addr::LOCALHOST.to_string(),
        }
    }
}

pub struct Relay {
    pub url: Url,
    /// For requests of our own, which are not the tool's traffic.
    target: Endpoint,
    shared: Arc<Shared>,
    _server: AbortOnDropHandle<()>,
}

struct Shared {
    target: Endpoint,
    /// The same, through the recorder.
    recorded: Endpoint,
    recorder: Recorder,
    revision: Revision,
    own_names: Vec<String>,
    /// Other users of this machine can reach the port, but do not know the path.
    path: String,
    outage: SetOnce<Fault>,
}

impl Relay {
    pub fn start(target: Endpoint, revision: Revision) -> Result<Self, Fault> {
        Self::start_at(
            ListenAddress::loopback(),
            target,
            revision,
            &Trace::default(),
        )
    }

    /// `trace` gets the tool's requests, and none of the relay's own.
    pub fn start_at(
        at: ListenAddress,
        target: Endpoint,
        revision: Revision,
        trace: &Trace,
    ) -> Result<Self, Fault> {
        let (listener, address) = http::bind(at.address, 0)?;
        let path = format!("/mcp-auth/{:032x}", rand::random::<u128>());
        let url = http::parse_url(&format!("http://{}:{}{path}", at.name, address.port()))?;
        let recorder = Recorder::default();

        let shared = Arc::new(Shared {
            target: target.clone(),
            recorded: target
                .clone()
                .layered(|inner| recorder.wrap(inner))
                .traced(trace),
            recorder,
            revision,
            own_names: forward::own_names([at.name]),
            path,
            outage: SetOnce::new(),
        });
        let handler = shared.clone();
        let server = tokio::spawn(http::serve(listener, move |request| {
            handler.clone().relay(request)
        }));
        Ok(Self {
            url,
            target,
            shared,
            _server: AbortOnDropHandle::new(server),
        })
    }

    /// What was relayed, unless there was an outage.
    pub fn traffic(&self) -> Result<Traffic, Fault> {
        match self.shared.outage.get() {
            Some(outage) => Err(outage.clone()),
            None => Ok(self.shared.recorder.traffic()),
        }
    }

    /// Ends when the target is found to be down, hung, locking us out or refusing the credential.
    pub async fn outage(&self) -> Fault {
        tokio::select! {
            seen = self.shared.outage.wait() => seen.clone(),
            silent = self.watch_for_silence() => silent,
        }
    }

    /// One slow call is a finding. A target that answers nothing at all is hung.
    async fn watch_for_silence(&self) -> Fault {
        let target = &self.target;
        let limit = target.timeout.min(PAUSE_LIMIT);
        loop {
            sleep(Duration::from_secs(1)).await;
            if let Err(fault) = target.ready().await {
                return fault;
            }
            // Unlike a handshake, this touches no session.
            let knock = target.request(Method::OPTIONS, HeaderMap::new(), Bytes::new());
            match timeout(limit, target.send(knock)).await {
                Err(_) => return target.timed_out(limit).within("the target hung"),
                Ok(Err(fault)) if policy::blame(fault.kind) == Blame::Outage => return fault,
                Ok(_) => {}
            }
        }
    }
}

impl Shared {
    async fn relay(self: Arc<Self>, request: Request<Body>) -> Result<Response<Body>, Fault> {
        if request.uri().path() != self.path {
            return Ok(http::reply(
                StatusCode::NOT_FOUND,
                "text/plain",
                "not found",
            ));
        }
        let (head, body) = request.into_parts();
        let is_open_ended = head.method == Method::GET;
        let request = Request::from_parts(head, self.pin_revision(http::read_body(body).await?));
        let (request, is_rebinding) = forward::readdress(request, &self.own_names, &self.target);

        self.target
            .ready()
            .await
            .map_err(|fault| self.note(fault))?;
        let deadline = Instant::now() + self.target.timeout;
        let sent = timeout_at(deadline, self.recorded.send(request))
            .await
            .map_err(|_| self.timed_out())?;
        let (mut head, mut body) = sent.map_err(|fault| self.note(fault))?.into_parts();

        // A request with a foreign Host is meant to be turned away, by whoever sees it first.
        let checked = self.target.check_backend(head.status, &head.headers);
        let checked = checked.and_then(|()| self.target.check_status(head.status, &head.headers));
        if !is_rebinding && let Err(fault) = checked {
            let read = timeout_at(deadline, http::read_body(body)).await;
            let text = read.ok().and_then(Result::ok).unwrap_or_default();
            let said = redact::excerpt(text.trim_ascii(), 400);
            let fault = fault.quoting(format!("HTTP {}: {said}", head.status.as_u16()));
            if let Err(outage) = policy::as_finding(fault, &self.target, &self.revision).await {
                return Err(self.declare_outage(outage));
            }
            body = http::whole_body(text);
        }
        if !self.target.features().http
            && self.revision.is_stateless()
            && http::media_type(&head.headers) == "application/json"
        {
            let response = http::read_body(body).await?;
            head.status = forward::status_for(&response);
            body = http::whole_body(response);
        }
        forward::drop_hop_by_hop(&mut head.headers);
        for value in head.headers.values_mut() {
            *value =
                HeaderValue::from_bytes(&redact::bytes(value.as_bytes())).expect("`*` is allowed");
        }
        let deadline = if is_open_ended { None } else { Some(deadline) };
        let passing = Passing {
            relay: self,
            body,
            redactor: Some(Default::default()),
            size: 0,
            deadline,
        };
        Ok(Response::from_parts(head, passing.into_body()))
    }

    /// The official SDK offers its own newest revision, whichever one the suite is for.
    fn pin_revision(&self, body: Bytes) -> Bytes {
        if self.revision.is_stateless() {
            return body;
        }
        let mut message: Value = serde_json::from_slice(&body).unwrap_or_default();
        let offer = message["params"]["protocolVersion"]
            .as_str()
            .unwrap_or_default();
        let is_newer = Revision::KNOWN.contains(&offer) && offer > self.revision.as_str();
        if message["method"] != "initialize" || !is_newer {
            return body;
        }
        message["params"]["protocolVersion"] = self.revision.as_str().into();
        message.to_string().into()
    }

    fn timed_out(&self) -> Fault {
        self.recorder
            .count(self.target.timed_out(self.target.timeout))
    }

    /// The tool sees any fault as a closed connection. An outage also ends the run.
    fn note(&self, fault: Fault) -> Fault {
        match policy::blame(fault.kind) {
            Blame::User | Blame::Outage => self.declare_outage(fault),
            Blame::Finding | Blame::FindingIfUp => fault,
        }
    }

    fn declare_outage(&self, fault: Fault) -> Fault {
        // The first cause is the one that counts.
        let _ = self.outage.set(fault.clone());
        fault
    }
}

/// The body of a reply on its way to the tool.
struct Passing {
    relay: Arc<Shared>,
    body: Body,
    /// Gone once the body has ended.
    redactor: Option<redact::Stream>,
    size: usize,
    /// An open-ended stream has none. It is many replies, so it has no limit of size either.
    deadline: Option<Instant>,
}

impl Passing {
    fn into_body(self) -> Body {
        let frames = stream::try_unfold(self, |mut passing| async move {
            let chunk = passing.next_chunk().await?;
            Ok(chunk.map(|chunk| (Frame::data(chunk.into()), passing)))
        });
        StreamBody::new(frames).boxed_unsync()
    }

    async fn next_chunk(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        let Some(redactor) = &mut self.redactor else {
            return Ok(None);
        };
        let reading = http::next_chunk(&mut self.body);
        let chunk = match self.deadline {
            Some(deadline) => timeout_at(deadline, reading)
                .await
                .map_err(|_| self.relay.timed_out())?,
            None => reading.await,
        };
        let Some(chunk) = chunk? else {
            return Ok(self.redactor.take().map(redact::Stream::finish));
        };
        self.size += chunk.len();
        if self.deadline.is_some() && self.size > http::BODY_LIMIT {
            return Err(self.relay.note(http::too_large("reply")));
        }
        Ok(Some(redactor.push(&chunk)))
    }
}
