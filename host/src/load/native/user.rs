//! One user: a session, and a request at a time, each of which is checked.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use bytes::Bytes;
use rand::distr::Distribution;
use tokio::time::{Sleep, sleep, sleep_until};

use super::connection::{Connection, Fault};
use super::statistics::Tally;
use super::worker::{Plan, Schedule};
use crate::http::{HeaderValue, Method, StatusCode};
use crate::mcp::{Answer, Envelope, Message, Reply, SESSION_ID, response_to};

/// After a failure to connect or to shake hands, so that a dead target is not spun against.
const BACK_OFF: Duration = Duration::from_millis(50);

thread_local! {
    /// For each step, the last result that was good. The same bytes again need no second look.
    static KNOWN_GOOD: RefCell<HashMap<usize, Vec<u8>>> = RefCell::default();
}

type Cause = Cow<'static, str>;

pub struct User {
    plan: Arc<Plan>,
    tally: Arc<Mutex<Tally>>,
    connection: Option<Connection>,
    /// The target leaves its streams open, so that each request needs a new connection.
    streams_linger: bool,
    is_greeted: bool,
    session: Option<HeaderValue>,
    last_id: u64,
    in_flight: bool,
    /// Moving one timer is cheaper than making one for each request.
    deadline: Pin<Box<Sleep>>,
}

impl User {
    pub fn new(plan: Arc<Plan>, tally: Arc<Mutex<Tally>>) -> Self {
        let (is_greeted, deadline) = (plan.opening.is_none(), Box::pin(sleep(Duration::ZERO)));
        Self {
            plan,
            tally,
            connection: None,
            streams_linger: false,
            is_greeted,
            session: None,
            last_id: 0,
            in_flight: false,
            deadline,
        }
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap()
    }

    pub async fn warm_up(&mut self) {
        let route = &self.plan.route;
        self.connection = tokio::time::timeout(route.endpoint.timeout, Connection::open(route))
            .await
            .ok()
            .and_then(Result::ok);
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
            let Some(due) = schedule.turn().await else { break };
            let index =
                if plan.steps.len() == 1 { 0 } else { plan.weights.sample(&mut rand::rng()) };
            let step = &plan.steps[index];
            self.in_flight = true;
            let reply = self
                .send(
                    Method::POST,
                    &step.message,
                    true,
                    plan.shape.rate.is_some() || !step.call.think_time[1].is_zero(),
                )
                .await;
            let (answered, unreachable) = (Instant::now(), matches!(reply, Err("cannot connect")));
            self.in_flight = false;
            let judged = |reply: Reply| {
                let keep = |_: &Cause| _ = plan.failed_reply.get_or_init(|| reply.summary());
                self.judge(index, &reply).inspect_err(keep).map(|()| reply.size())
            };
            match reply.map_err(Cause::from).and_then(judged) {
                Ok(size) => self.tally().succeed(step.row, answered, answered - due, size),
                Err(cause) => self.tally().fail(step.row, cause),
            }
            self.finish_stream().await;

            let [least, most] = step
                .call
                .think_time
                .map(|time| if unreachable { time.max(BACK_OFF) } else { time });
            if !most.is_zero() {
                sleep_until((answered + rand::random_range(least..=most)).min(schedule.end).into())
                    .await;
            }
        }
    }

    pub fn abandon(&mut self) {
        self.connection = None;
        self.tally().abandoned += u64::from(self.in_flight);
    }

    fn judge(&mut self, index: usize, reply: &Reply) -> Result<(), Cause> {
        let answer = self.answer_in(reply, self.plan.steps[index].call.expects_error())?;
        KNOWN_GOOD.with_borrow_mut(|known| {
            if answer.is_ok_and(|result| known.get(&index).is_some_and(|good| good == result)) {
                return Ok(());
            }
            self.plan.steps[index].call.fault(answer).map_or(Ok(()), Err)?;
            known.extend(answer.map(|result| (index, result.to_vec())));
            Ok(())
        })
    }

    fn answer_in<'a>(
        &mut self,
        reply: &'a Reply,
        expects_error: bool,
    ) -> Result<Answer<'a>, Cause> {
        let is_right_backend =
            self.plan.route.endpoint.check_identity(reply.status, &reply.headers).is_ok();
        match reply.answer() {
            _ if reply.status == StatusCode::NOT_FOUND && self.session.take().is_some() => {
                self.is_greeted = false;
                Err("session lost".into())
            }
            // A stateless server sends some errors with a 4xx status.
            Some(answer @ Err(_))
                if expects_error && is_right_backend && reply.status.is_client_error() =>
            {
                Ok(answer)
            }
            _ if reply.status != StatusCode::OK => {
                Err(format!("HTTP {}", reply.status.as_u16()).into())
            }
            _ if !is_right_backend => Err("wrong backend".into()),
            answer => answer.ok_or("no response with the request's id".into()),
        }
    }

    /// Opens a session, unless one is open. A failure counts as a failed request.
    async fn greet(&mut self) -> bool {
        if !self.is_greeted {
            let plan = self.plan.clone();
            let opened = Box::pin(
                self.open_session(plan.opening.as_ref().expect("only sessions need a greeting")),
            )
            .await;
            self.is_greeted =
                opened.map_err(|cause| self.tally().fail(plan.row_names.len() - 1, cause)).is_ok();
        }
        self.is_greeted
    }

    async fn open_session(
        &mut self,
        [initialize, initialized]: &[Message; 2],
    ) -> Result<(), Cause> {
        self.end_session().await;
        let reply = self.send(Method::POST, initialize, true, true).await?;
        self.finish_stream().await;
        self.answer_in(&reply, false)?.map_err(|_| "JSON-RPC error")?;
        self.session = reply.headers.get(SESSION_ID).cloned();
        self.tally().setup_requests += 1;
        let status = self.send(Method::POST, initialized, false, false).await?.status;
        if !status.is_success() {
            return Err(format!("HTTP {}", status.as_u16()).into());
        }
        self.tally().setup_requests += 1;
        Ok(())
    }

    pub async fn end_session(&mut self) {
        let plan = self.plan.clone();
        if let Some([_, in_session]) = plan.opening.as_ref().filter(|_| self.session.is_some()) {
            let _ = self.send(Method::DELETE, in_session, false, true).await;
            self.tally().setup_requests += 1;
            self.session = None;
        }
    }

    async fn send(
        &mut self,
        method: Method,
        message: &Message,
        wants_answer: bool,
        was_idle: bool,
    ) -> Result<Reply, Fault> {
        self.last_id += 1;
        let (id, route) = (wants_answer.then_some(self.last_id), &self.plan.route);
        let body = if method == Method::POST { message.body(id) } else { Bytes::new() };
        let headers = || {
            let mut headers = message.headers.clone();
            if let Some(session) = &self.session {
                headers.insert(SESSION_ID, session.clone());
            }
            headers
        };
        // The server may hold its response back until it has ours.
        let on_event = |event: &[u8]| {
            let Some((id, method)) = Envelope::request(event) else { return Ok(()) };
            self.plan.opening.as_ref().ok_or("a request from a stateless server")?;
            let endpoint = route.endpoint.clone();
            let response =
                endpoint.request(Method::POST, headers(), response_to(id, &method, None));
            tokio::spawn(async move {
                tokio::time::timeout(endpoint.timeout, endpoint.send(response)).await.is_ok()
            });
            Ok(())
        };
        let slot = &mut self.connection;
        slot.take_if(|connection| !(!was_idle && connection.is_ready() || connection.is_usable()));
        let exchange = async {
            let connection = match slot {
                Some(connection) => connection,
                None => slot.insert(Box::pin(Connection::open(route)).await?),
            };
            connection.exchange(route, method, headers(), body, id, on_event).await
        };
        self.deadline.as_mut().reset(tokio::time::Instant::now() + route.endpoint.timeout);
        let reply = tokio::select! {
            biased;
            reply = exchange => reply,
            () = &mut self.deadline => Err("timed out"),
        };
        self.connection.take_if(|_| reply.is_err());
        reply
    }

    async fn finish_stream(&mut self) {
        if let Some(connection) = &mut self.connection
            && (self.streams_linger && !connection.is_ready() || !connection.drain().await)
        {
            (self.connection, self.streams_linger) = (None, true);
        }
    }
}
