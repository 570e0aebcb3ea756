//! A user's connection and session, with one request in flight at most.

use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use bytes::Bytes;
use serde_json::Value;
use tokio::time::{Sleep, sleep};
use wire::http::{HeaderMap, HeaderValue, Method, Request, StatusCode, header};
use wire::layer::{CookieJar, EarlyForbidden};
use wire::trace::{self, Recording};
use wire::{FaultKind, Message, Outcome, Reply, SESSION_ID, response_to};

use super::connection::Connection;
use super::plan::{Caller, Plan};
use super::tally::Tally;
use crate::load::expectation::Cause;
use crate::load::script::Opening;

pub struct Client {
    plan: Arc<Plan>,
    identity: usize,
    tally: Arc<Mutex<Tally>>,
    connection: Option<Connection>,
    /// The target leaves its streams open, so that each request needs a new connection.
    streams_linger: bool,
    pub is_greeted: bool,
    session: Option<HeaderValue>,
    cookies: CookieJar,
    last_id: u64,
    /// Moving one timer is cheaper than making one for each request.
    deadline: Pin<Box<Sleep>>,
}

/// A request, short of its session and its token.
pub struct Outgoing<'a> {
    method: Method,
    headers: &'a HeaderMap,
    body: Bytes,
    id: Option<u64>,
}

impl Client {
    pub fn new(plan: Arc<Plan>, identity: usize, tally: Arc<Mutex<Tally>>) -> Self {
        Self {
            is_greeted: plan.callers[identity].opening.is_none(),
            plan,
            identity,
            tally,
            connection: None,
            streams_linger: false,
            session: None,
            cookies: CookieJar::default(),
            last_id: 0,
            deadline: Box::pin(sleep(Duration::ZERO)),
        }
    }

    fn caller(&self) -> &Caller {
        &self.plan.callers[self.identity]
    }

    pub fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap()
    }

    /// A failure here is counted when the first request meets it again.
    pub async fn warm_up(&mut self) {
        let connecting =
            tokio::time::timeout(self.plan.timeout(), self.plan.connect(&self.caller().route));
        if let Ok(Ok(connection)) = connecting.await {
            self.connection = Some(connection);
        }
        self.greet().await;
    }

    pub fn hang_up(&mut self) {
        self.connection = None;
    }

    /// With the next id.
    pub fn ask<'a>(&mut self, headers: &'a HeaderMap, open_body: String) -> Outgoing<'a> {
        self.last_id += 1;
        let id = Some(self.last_id);
        Outgoing {
            method: Method::POST,
            headers,
            body: Message::close(open_body, id),
            id,
        }
    }

    pub fn check_head(&mut self, reply: &Reply, expects_error: bool) -> Result<(), Cause> {
        // A stateless server sends some errors with a 4xx status.
        let is_usual_status =
            reply.status == StatusCode::OK || (expects_error && reply.status.is_client_error());
        let cause = if reply.status == StatusCode::NOT_FOUND && self.session.take().is_some() {
            self.is_greeted = false;
            "session lost".into()
        } else if !is_usual_status {
            Outcome::HttpError(reply.status).label().into()
        } else if let Err(fault) = self
            .caller()
            .endpoint
            .check_backend(reply.status, &reply.headers)
        {
            fault.kind.label().into()
        } else {
            return Ok(());
        };
        self.plan.keep_failed_reply(|| reply.summary());
        Err(cause)
    }

    /// Opens a session, unless one is open. A failure counts as a failed request.
    pub async fn greet(&mut self) -> bool {
        if self.is_greeted {
            return true;
        }
        let plan = self.plan.clone();
        let opening = plan.callers[self.identity]
            .opening
            .as_ref()
            .expect("only sessions need a greeting");
        match Box::pin(self.open_session(opening)).await {
            Ok(()) => self.is_greeted = true,
            Err(cause) => self.tally().fail(plan.handshake_row(), cause),
        }
        self.is_greeted
    }

    async fn open_session(&mut self, opening: &Opening) -> Result<(), Cause> {
        self.end_session().await;
        self.cookies = CookieJar::default();
        let began = Instant::now();
        let initialize = self.ask(
            &opening.initialize.headers,
            opening.initialize.open_body.clone(),
        );
        let sent = self.send(&initialize, true).await;
        self.finish_stream().await;
        if let Err(cause) = self.take_greeting(&sent) {
            let record = || self.recording(&initialize, &sent, began.elapsed());
            self.plan.observer.samples.offer(&cause, record);
            return Err(cause);
        }
        self.tally().setup_requests += 1;

        let status = self
            .send_initialized(&opening.initialized)
            .await
            .map_err(FaultKind::label)?;
        if !status.is_success() {
            return Err(Outcome::HttpError(status).label().into());
        }
        self.tally().setup_requests += 1;
        self.tally().add_handshake(began.elapsed());
        Ok(())
    }

    fn take_greeting(&mut self, sent: &Result<Reply, FaultKind>) -> Result<(), Cause> {
        let reply = sent.as_ref().map_err(|kind| kind.label())?;
        self.check_head(reply, false)?;
        self.session = reply.headers.get(SESSION_ID).cloned();
        match self.plan.judge("initialize", &Value::Null, reply)? {
            Outcome::Success(_) => Ok(()),
            other => Err(other.label().into()),
        }
    }

    async fn send_initialized(&mut self, message: &Message) -> Result<StatusCode, FaultKind> {
        let notification = Outgoing {
            method: Method::POST,
            headers: &message.headers,
            body: message.body(None),
            id: None,
        };
        let mut status = self.send(&notification, false).await?.status;
        let Some(report_retry) = self.caller().endpoint.quirks().early_forbidden.clone() else {
            return Ok(status);
        };
        for _ in 0..EarlyForbidden::RETRIES {
            if status != StatusCode::FORBIDDEN {
                break;
            }
            report_retry();
            sleep(EarlyForbidden::PAUSE).await;
            status = self.send(&notification, true).await?.status;
        }
        Ok(status)
    }

    pub async fn end_session(&mut self) {
        let plan = self.plan.clone();
        if let (Some(opening), Some(_)) = (&plan.callers[self.identity].opening, &self.session) {
            let mut headers = opening.initialized.headers.clone();
            headers.remove(header::CONTENT_TYPE);
            let delete = Outgoing {
                method: Method::DELETE,
                headers: &headers,
                body: Bytes::new(),
                id: None,
            };
            let _ = self.send(&delete, true).await;
            self.tally().setup_requests += 1;
            self.session = None;
        }
    }

    fn request(&self, outgoing: &Outgoing) -> Request<Bytes> {
        let mut headers = outgoing.headers.clone();
        if let Some(session) = &self.session {
            headers.insert(SESSION_ID, session.clone());
            self.cookies.add_to(&mut headers);
        }
        if let Some(source) = self.caller().endpoint.credential().source() {
            headers.insert(header::AUTHORIZATION, source.current());
        }
        let mut request = Request::new(outgoing.body.clone());
        *request.method_mut() = outgoing.method.clone();
        *request.headers_mut() = headers;
        request
    }

    /// The request is made again, since keeping each would cost them all.
    pub fn recording(
        &self,
        outgoing: &Outgoing,
        sent: &Result<Reply, FaultKind>,
        elapsed: Duration,
    ) -> Recording {
        let mut request = self.request(outgoing);
        *request.uri_mut() = self.caller().route.uri.clone();
        let mut recording = Recording::of_past(&request, elapsed);
        match sent {
            Ok(reply) => recording.add_reply(reply),
            Err(kind) => recording.add_fault(kind.label()),
        }
        recording
    }

    /// After `was_idle`, the server may have closed the connection.
    pub async fn send(
        &mut self,
        outgoing: &Outgoing<'_>,
        was_idle: bool,
    ) -> Result<Reply, FaultKind> {
        let request = self.request(outgoing);
        let began = self.plan.is_logged.then(Instant::now);

        if self
            .connection
            .as_mut()
            .and_then(Connection::socket)
            .is_some_and(|socket| !socket.can_send(was_idle))
        {
            self.connection = None;
        }

        let plan = &self.plan;
        let caller = &plan.callers[self.identity];
        let session = &self.session;
        let cookies = &self.cookies;
        let slot = &mut self.connection;
        let exchange = async {
            let connection = match slot {
                Some(connection) => connection,
                None => slot.insert(Box::pin(plan.connect(&caller.route)).await?),
            };
            connection
                .exchange(
                    &caller.route,
                    request,
                    outgoing.id,
                    |reply: &mut Reply, event| {
                        answer_server(caller, session, cookies, reply, event)
                    },
                )
                .await
        };
        self.deadline
            .as_mut()
            .reset(tokio::time::Instant::now() + plan.timeout());
        let reply = tokio::select! {
            biased;
            reply = exchange => reply,
            () = &mut self.deadline => Err(FaultKind::TimedOut),
        };
        match &reply {
            Ok(reply) if caller.opening.is_some() => self.cookies.take_from(&reply.headers),
            Ok(_) => {}
            Err(_) => self.connection = None,
        }
        if let Some(began) = began {
            let entry = self.recording(outgoing, &reply, began.elapsed()).masked();
            trace::log_reply(trace::log_request(&entry), &entry);
        }
        reply
    }

    pub async fn finish_stream(&mut self) {
        let Some(connection) = self.connection.as_mut().and_then(Connection::socket) else {
            return;
        };
        let is_reusable = if self.streams_linger && !connection.is_ready() {
            false
        } else {
            connection.drain().await
        };
        if !is_reusable {
            self.connection = None;
            self.streams_linger = true;
        }
    }
}

/// The server may hold its response back until it has ours. `event` is a position in the reply.
fn answer_server(
    caller: &Caller,
    session: &Option<HeaderValue>,
    cookies: &CookieJar,
    reply: &mut Reply,
    event: usize,
) {
    let Some((id, method)) = wire::server_request(reply.events[event].data.as_bytes()) else {
        return;
    };
    let Some(opening) = &caller.opening else {
        let method = method.into_owned();
        return reply.reject_request(&method);
    };
    let mut headers = opening.initialized.headers.clone();
    if let Some(session) = session.as_ref().or(reply.headers.get(SESSION_ID)) {
        headers.insert(SESSION_ID, session.clone());
    }
    cookies.add_to(&mut headers);
    let endpoint = caller.endpoint.clone();
    let response = endpoint.request(Method::POST, headers, response_to(id, &method, None));
    tokio::spawn(async move {
        tokio::time::timeout(endpoint.timeout, endpoint.send(response))
            .await
            .is_ok()
    });
}
