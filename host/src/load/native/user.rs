//! One user: a session, and a request at a time, each of which is checked.

use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use bytes::Bytes;
use serde_json::Value;
use tokio::time::{Sleep, sleep, sleep_until};
use wire::http::{HeaderMap, HeaderValue, Method, Request, StatusCode, header};
use wire::layer::{CookieJar, EarlyForbidden};
use wire::trace::{self, Recording};
use wire::{Answer, FaultKind, Message, Outcome, Reply, SESSION_ID, response_to};

use super::connection::Connection;
use super::plan::{Plan, Step};
use super::schedule::Schedule;
use super::statistics::Tally;
use crate::load::call::Cause;
use crate::load::script::Opening;

/// After a failure to connect or to shake hands, so that a dead target is not spun against.
const BACK_OFF: Duration = Duration::from_millis(50);

/// For each step, the last result that was good. The same bytes again need no second look.
pub type KnownGood = Rc<RefCell<Vec<Vec<u8>>>>;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Request,
    Notification,
    Delete,
}

pub struct User {
    plan: Arc<Plan>,
    tally: Arc<Mutex<Tally>>,
    known_good: KnownGood,
    connection: Option<Connection>,
    /// The target leaves its streams open, so that each request needs a new connection.
    streams_linger: bool,
    is_greeted: bool,
    session: Option<HeaderValue>,
    cookies: CookieJar,
    last_id: u64,
    in_flight: bool,
    /// Moving one timer is cheaper than making one for each request.
    deadline: Pin<Box<Sleep>>,
}

impl User {
    pub fn new(plan: Arc<Plan>, tally: Arc<Mutex<Tally>>, known_good: KnownGood) -> Self {
        Self {
            is_greeted: plan.opening.is_none(),
            plan,
            tally,
            known_good,
            connection: None,
            streams_linger: false,
            session: None,
            cookies: CookieJar::default(),
            last_id: 0,
            in_flight: false,
            deadline: Box::pin(sleep(Duration::ZERO)),
        }
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap()
    }

    /// A failure here is counted when the first request meets it again.
    pub async fn warm_up(&mut self) {
        let connecting = tokio::time::timeout(self.plan.timeout(), self.plan.connect());
        if let Ok(Ok(connection)) = connecting.await {
            self.connection = Some(connection);
        }
        self.greet().await;
    }

    pub async fn run(&mut self, start: Instant, schedule: &Schedule) {
        let plan = self.plan.clone();
        sleep_until(start.min(schedule.end).into()).await;
        self.tally().users += usize::from(start < schedule.end);
        // For a user who has been greeted, `turn` looks at the clock.
        while self.is_greeted || Instant::now() < schedule.end {
            if !self.greet().await {
                sleep(BACK_OFF).await;
                continue;
            }
            let Some(due) = schedule.turn().await else {
                break;
            };
            if let Some(resume) = self.call(plan.pick_step(), due).await {
                sleep_until(resume.min(schedule.end).into()).await;
            }
        }
    }

    pub fn abandon(&mut self) {
        self.connection = None;
        self.tally().abandoned += u64::from(self.in_flight);
    }

    /// Makes and counts one call. Gives the end of the pause after it, if there is one.
    async fn call(&mut self, step: &Step, due: Instant) -> Option<Instant> {
        let think_time = step.call.think_time;
        let was_idle = self.plan.shape.rate.is_some() || !think_time.most.is_zero();
        self.in_flight = true;
        let sent = self.send(Kind::Request, &step.message, was_idle).await;
        let answered = Instant::now();
        self.in_flight = false;

        let least_pause = if matches!(sent, Err(FaultKind::Unreachable)) {
            BACK_OFF
        } else {
            Duration::ZERO
        };
        let judged = match &sent {
            Ok(reply) => self.judge(step, reply).map(|()| reply.size()),
            Err(kind) => Err(kind.label().into()),
        };
        match judged {
            Ok(size) => self
                .tally()
                .succeed(step.row, answered, answered - due, size),
            Err(cause) => {
                let record = || self.recording(Kind::Request, &step.message, &sent, answered - due);
                self.plan.samples.offer(&cause, record);
                self.tally().fail(step.row, cause);
            }
        }
        self.finish_stream().await;

        if think_time.most.is_zero() && least_pause.is_zero() {
            return None;
        }
        Some(answered + rand::random_range(think_time.least..=think_time.most).max(least_pause))
    }

    fn judge(&mut self, step: &Step, reply: &Reply) -> Result<(), Cause> {
        self.check_head(reply, step.call.expects_error())?;
        let result = match reply.answer() {
            // Any events before the response have to be looked at.
            Some(Answer::Result(result))
                if reply.status == StatusCode::OK && reply.events.len() <= 1 =>
            {
                Some(result)
            }
            _ => None,
        };
        if result == Some(&self.known_good.borrow()[step.index]) {
            return Ok(());
        }
        let outcome = self.plan.judge(step.call.method(), &step.params, reply)?;
        step.call
            .check(&outcome)
            .inspect_err(|_| self.plan.keep_failed_reply(|| reply.summary()))?;
        if let Some(result) = result {
            result.clone_into(&mut self.known_good.borrow_mut()[step.index]);
        }
        Ok(())
    }

    fn check_head(&mut self, reply: &Reply, expects_error: bool) -> Result<(), Cause> {
        // A stateless server sends some errors with a 4xx status.
        let is_usual_status =
            reply.status == StatusCode::OK || (expects_error && reply.status.is_client_error());
        let cause = if reply.status == StatusCode::NOT_FOUND && self.session.take().is_some() {
            self.is_greeted = false;
            "session lost".into()
        } else if !is_usual_status {
            Outcome::HttpError(reply.status).label().into()
        } else if let Err(fault) = self
            .plan
            .script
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
    async fn greet(&mut self) -> bool {
        if self.is_greeted {
            return true;
        }
        let plan = self.plan.clone();
        let opening = plan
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
        let sent = self.send(Kind::Request, &opening.initialize, true).await;
        self.finish_stream().await;
        if let Err(cause) = self.take_greeting(&sent) {
            let record =
                || self.recording(Kind::Request, &opening.initialize, &sent, began.elapsed());
            self.plan.samples.offer(&cause, record);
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
        let mut status = self.send(Kind::Notification, message, false).await?.status;
        let Some(report_retry) = self.plan.script.endpoint.quirks().early_forbidden.clone() else {
            return Ok(status);
        };
        for _ in 0..EarlyForbidden::RETRIES {
            if status != StatusCode::FORBIDDEN {
                break;
            }
            report_retry();
            sleep(EarlyForbidden::PAUSE).await;
            status = self.send(Kind::Notification, message, true).await?.status;
        }
        Ok(status)
    }

    pub async fn end_session(&mut self) {
        let plan = self.plan.clone();
        if let (Some(opening), Some(_)) = (&plan.opening, &self.session) {
            let _ = self.send(Kind::Delete, &opening.initialized, true).await;
            self.tally().setup_requests += 1;
            self.session = None;
        }
    }

    fn headers_of(&self, message: &Message) -> HeaderMap {
        let mut headers = message.headers.clone();
        if let Some(session) = &self.session {
            headers.insert(SESSION_ID, session.clone());
            self.cookies.add_to(&mut headers);
        }
        if let Some(source) = self.plan.script.endpoint.credential().source() {
            headers.insert(header::AUTHORIZATION, source.current());
        }
        headers
    }

    /// With the last id that was given out.
    fn request(&self, kind: Kind, message: &Message) -> Request<Bytes> {
        let mut request = Request::new(Bytes::new());
        *request.headers_mut() = self.headers_of(message);
        if kind == Kind::Delete {
            *request.method_mut() = Method::DELETE;
            request.headers_mut().remove(header::CONTENT_TYPE);
        } else {
            *request.method_mut() = Method::POST;
            *request.body_mut() = message.body(self.id_for(kind));
        }
        request
    }

    fn id_for(&self, kind: Kind) -> Option<u64> {
        (kind == Kind::Request).then_some(self.last_id)
    }

    /// Of the last request. It is made again, since keeping each would cost them all.
    fn recording(
        &self,
        kind: Kind,
        message: &Message,
        sent: &Result<Reply, FaultKind>,
        elapsed: Duration,
    ) -> Recording {
        let mut request = self.request(kind, message);
        *request.uri_mut() = self.plan.route.uri.clone();
        let mut recording = Recording::of_past(&request, elapsed);
        match sent {
            Ok(reply) => recording.add_reply(reply),
            Err(kind) => recording.add_fault(kind.label()),
        }
        recording
    }

    /// After `was_idle`, the server may have closed the connection.
    async fn send(
        &mut self,
        kind: Kind,
        message: &Message,
        was_idle: bool,
    ) -> Result<Reply, FaultKind> {
        self.last_id += 1;
        let id = self.id_for(kind);
        let request = self.request(kind, message);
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
        let session = &self.session;
        let cookies = &self.cookies;
        let slot = &mut self.connection;
        let exchange = async {
            let connection = match slot {
                Some(connection) => connection,
                None => slot.insert(Box::pin(plan.connect()).await?),
            };
            connection
                .exchange(&plan.route, request, id, |reply: &mut Reply, event| {
                    answer_server(plan, session, cookies, reply, event)
                })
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
            Ok(reply) if self.plan.opening.is_some() => self.cookies.take_from(&reply.headers),
            Ok(_) => {}
            Err(_) => self.connection = None,
        }
        if let Some(began) = began {
            let entry = self
                .recording(kind, message, &reply, began.elapsed())
                .masked();
            trace::log_reply(trace::log_request(&entry), &entry);
        }
        reply
    }

    async fn finish_stream(&mut self) {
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
    plan: &Plan,
    session: &Option<HeaderValue>,
    cookies: &CookieJar,
    reply: &mut Reply,
    event: usize,
) {
    let Some((id, method)) = wire::server_request(reply.events[event].data.as_bytes()) else {
        return;
    };
    let Some(opening) = &plan.opening else {
        let method = method.into_owned();
        return reply.reject_request(&method);
    };
    let mut headers = opening.initialized.headers.clone();
    if let Some(session) = session.as_ref().or(reply.headers.get(SESSION_ID)) {
        headers.insert(SESSION_ID, session.clone());
    }
    cookies.add_to(&mut headers);
    let endpoint = plan.script.endpoint.clone();
    let response = endpoint.request(Method::POST, headers, response_to(id, &method, None));
    tokio::spawn(async move {
        tokio::time::timeout(endpoint.timeout, endpoint.send(response))
            .await
            .is_ok()
    });
}
