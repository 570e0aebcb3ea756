//! A server that speaks on its standard input and output, behind the HTTP-shaped seam.
//!
//! One process runs at a time. A start can take seconds, so sessions that shake hands alike
//! share it, and get the answer that it gave to the first. Any other handshake gets a new
//! process, and so does a session whose process is gone.

#[doc(hidden)]
pub mod fuzz;
mod message;
mod observed;
mod pipe;
mod router;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
pub use observed::Noise;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{Mutex, mpsc};

use self::message::{Head, on_one_line, with_id};
use self::observed::Observed;
use self::pipe::{BACKLOG, Call, Pipe};
use self::router::Delivery;
use crate::clock::Clock;
use crate::http::{self, Body, HeaderValue, Method, Request, Response, StatusCode, header};
use crate::{Death, Endpoint, Fault, FaultKind, Features, SESSION_ID, Transport};

/// Stands where an HTTP server has its URL.
pub const URL: &str = "stdio://server/";
/// The value of `Via` on replies whose status and headers are ours, and not the server's.
pub const VIA: &str = "stdio";
const INITIALIZED: &[u8] = br#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
const PING: &[u8] = br#"{"jsonrpc":"2.0","id":0,"method":"ping"}"#;
/// For the answer that shows that a process has outlived its last reply.
const LAST_WORD_TIME: Duration = Duration::from_millis(500);

/// Starts the server. It is told how often that has died so far.
pub type Launcher = Box<dyn Fn(usize) -> Result<Launched, Fault> + Send + Sync>;

/// Marks a request whose body goes to the server as it is. Any response to it is dropped.
#[derive(Clone)]
pub(crate) struct Verbatim;

/// Marks a request whose body need not be a sound message, and whose answer is waited for.
#[derive(Clone)]
pub(crate) struct HandWritten;

pub struct Launched {
    pub stdin: Box<dyn Input>,
    pub stdout: Box<dyn AsyncRead + Send + Unpin>,
    pub child: Arc<dyn Child>,
}

pub trait Input: AsyncWrite + Send + Unpin {
    /// Whether the pipe holds bytes that the server has not read. It is false if that is unknown.
    fn has_unread(&self) -> bool;
}

impl Input for tokio::process::ChildStdin {
    #[cfg(unix)]
    fn has_unread(&self) -> bool {
        rustix::io::ioctl_fionread(self).is_ok_and(|bytes| bytes > 0)
    }

    #[cfg(not(unix))]
    fn has_unread(&self) -> bool {
        false
    }
}

pub trait Child: Send + Sync {
    fn exited(&self) -> BoxFuture<'_, ()>;

    /// For a process that has ended or closed its output by itself.
    fn explain_end(&self, has_served: bool) -> BoxFuture<'_, Fault>;

    /// Its input is closed after this call, and before the future is awaited.
    fn stop(&self) -> BoxFuture<'_, Result<(), Fault>>;
}

#[derive(Clone)]
pub struct Stdio(Arc<Bridge>);

struct Bridge {
    launcher: Launcher,
    observed: Arc<Observed>,
    clock: Clock,
    /// Whoever holds it may be starting a process, or shaking hands with it.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    running: Option<Running>,
    /// Each different `initialize` so far. A session's id is a position here.
    handshakes: Vec<Bytes>,
}

struct Running {
    pipe: Pipe,
    /// The session whose `initialize` it was sent.
    session: Option<usize>,
    /// Its response to that, if it is a result.
    greeting: Option<Vec<u8>>,
    is_initialized: bool,
    /// A harmless request in the era that it speaks.
    health_check: Option<Bytes>,
}

impl Running {
    async fn stop(self) -> Result<(), Fault> {
        // Once its input is closed, a crash cannot be told from an orderly end.
        let _ = tokio::time::timeout(LAST_WORD_TIME, self.check_health()).await;
        self.pipe.stop().await
    }

    /// The pipe records a death. What the answer is does not matter.
    async fn check_health(&self) -> Option<Vec<u8>> {
        if !self.pipe.has_served() || self.pipe.may_be_stuck() {
            return None;
        }
        let request = self.health_check.as_ref()?;
        let head = Head::of(request)?;
        let call = self.pipe.call(request, &head, head.id?, false).ok()?;
        call.response().await.ok()
    }
}

impl Stdio {
    pub fn new(launcher: Launcher) -> Self {
        Self(Arc::new(Bridge {
            launcher,
            observed: Arc::default(),
            clock: Clock::default(),
            state: Mutex::default(),
        }))
    }

    pub fn endpoint(&self, timeout: Duration) -> Endpoint {
        let mut endpoint = Endpoint::over(self.clone(), URL.parse().expect("it is a URL"), timeout);
        endpoint.clock = self.0.clock.clone();
        endpoint.logged()
    }

    pub fn deaths(&self) -> Vec<Death> {
        self.0.observed.deaths.lock().unwrap().clone()
    }

    /// Keeps only the first so many.
    pub fn truncate_deaths(&self, count: usize) {
        self.0.observed.deaths.lock().unwrap().truncate(count);
    }

    /// How many lines [`Self::take_noise`] would give.
    pub fn noise_count(&self) -> usize {
        self.0.observed.noise.lock().unwrap().count
    }

    /// All since it was last taken.
    pub fn take_noise(&self) -> Noise {
        std::mem::take(&mut self.0.observed.noise.lock().unwrap())
    }

    /// A later request starts the server again.
    pub async fn stop(&self) -> Result<(), Fault> {
        self.0.state.lock().await.stop().await
    }
}

impl Transport for Stdio {
    fn send(&self, request: Request<Bytes>) -> BoxFuture<'_, Result<Response<Body>, Fault>> {
        Box::pin(async move {
            let mut response = self.0.answer(request).await?;
            response
                .headers_mut()
                .insert(header::VIA, HeaderValue::from_static(VIA));
            Ok(response)
        })
    }

    fn features(&self) -> Features {
        Features { http: false }
    }
}

impl State {
    async fn stop(&mut self) -> Result<(), Fault> {
        match self.running.take() {
            Some(running) => running.stop().await,
            None => Ok(()),
        }
    }

    fn alive(&self) -> Option<&Running> {
        self.running
            .as_ref()
            .filter(|running| !running.pipe.has_ended())
    }

    fn running(&mut self) -> &mut Running {
        self.running.as_mut().expect("it has been started")
    }

    /// The session and the response, if the process has been greeted so. Asking for the revision
    /// that it answered with is the same as asking for the one that it was offered.
    fn greeted_with(&self, params: &Value) -> Option<(usize, &[u8])> {
        let running = self
            .alive()
            .filter(|running| !running.pipe.may_be_stuck())?;
        let session = running.session?;
        let greeting = running.greeting.as_deref()?;
        let mut earlier = Head::of(&self.handshakes[session])?.params();
        if earlier != *params && earlier.is_object() {
            let response: Value = serde_json::from_slice(greeting).ok()?;
            earlier["protocolVersion"] = response["result"]["protocolVersion"].clone();
        }
        (earlier == *params).then_some((session, greeting))
    }
}

impl Bridge {
    async fn answer(&self, request: Request<Bytes>) -> Result<Response<Body>, Fault> {
        let session = request.headers().get(SESSION_ID);
        let session: Option<usize> = session.and_then(|id| id.to_str().ok()?.parse().ok());
        match (request.method(), session) {
            (&Method::POST, _) => {}
            (&Method::GET, Some(_)) => return Ok(self.listen()),
            (&Method::DELETE, _) => return Ok(empty(StatusCode::OK)),
            _ => return Ok(empty(StatusCode::METHOD_NOT_ALLOWED)),
        }
        let message = request.body().trim_ascii();
        if request.extensions().get::<Verbatim>().is_some() {
            let mut state = self.state.lock().await;
            self.enter(&mut state, session, false).await?;
            state.running().pipe.write_verbatim(message);
            return Ok(empty(StatusCode::ACCEPTED));
        }
        let head = Head::of(message);
        let is_hand_written = request.extensions().get::<HandWritten>().is_some();
        if is_hand_written && !head.as_ref().is_some_and(Head::is_message) {
            let mut state = self.state.lock().await;
            self.enter(&mut state, session, false).await?;
            let call = state.running().pipe.call_verbatim(message)?;
            drop(state);
            return Ok(reply_to_nonsense(call.response().await?));
        }
        let Some(head) = head else {
            return Ok(empty(StatusCode::BAD_REQUEST));
        };
        let mut state = self.state.lock().await;
        let (Some(id), Some(method)) = (head.id, &head.method) else {
            self.tell(&mut state, message, &head, session).await?;
            return Ok(empty(StatusCode::ACCEPTED));
        };
        // One within a session is for the server to refuse.
        if method == "initialize" && session.is_none() {
            return self.initialize(&mut state, request.body(), &head, id).await;
        }
        let is_discovery = session.is_none() && head.is("server/discover");
        self.enter(&mut state, session, is_discovery).await?;
        if is_discovery {
            let discovery = request.body().slice_ref(message);
            state.running().health_check.get_or_insert(discovery);
        }
        let call = state
            .running()
            .pipe
            .call(message, &head, id, session.is_none())?;
        drop(state);
        reply_to(call).await
    }

    async fn restart(&self, state: &mut State) -> Result<(), Fault> {
        let starting = self.clock.pause();
        state.stop().await?;
        let deaths = self.observed.deaths.lock().unwrap().len();
        state.running = Some(Running {
            pipe: Pipe::new((self.launcher)(deaths)?, self.observed.clone(), starting),
            session: None,
            greeting: None,
            is_initialized: false,
            health_check: None,
        });
        Ok(())
    }

    /// Sees to it that a process runs which is fit for the session, or for having none.
    async fn enter(
        &self,
        state: &mut State,
        session: Option<usize>,
        is_handshake: bool,
    ) -> Result<(), Fault> {
        match session {
            Some(session) if session < state.handshakes.len() => {
                self.enter_session(state, session).await
            }
            _ => self.enter_stateless(state, is_handshake).await,
        }
    }

    async fn enter_stateless(&self, state: &mut State, is_handshake: bool) -> Result<(), Fault> {
        // An `initialize` binds a process to its era, even one whose answer nobody waited for.
        let fits = state.alive().is_some_and(|running| {
            running.session.is_none() && !(is_handshake && running.pipe.may_be_stuck())
        });
        if !fits {
            self.restart(state).await?;
        }
        Ok(())
    }

    async fn enter_session(&self, state: &mut State, session: usize) -> Result<(), Fault> {
        let is_its_own =
            |running: &Running| running.session == Some(session) && running.greeting.is_some();
        if state.alive().is_some_and(is_its_own) {
            return Ok(());
        }
        self.greet(state, session).await?;
        let running = state.running();
        running.pipe.tell(
            INITIALIZED,
            &Head::of(INITIALIZED).expect("it is a message"),
        );
        running.is_initialized = true;
        Ok(())
    }

    async fn initialize(
        &self,
        state: &mut State,
        request: &Bytes,
        head: &Head<'_>,
        id: &RawValue,
    ) -> Result<Response<Body>, Fault> {
        let params = head.params();
        let (session, greeting) = match state.greeted_with(&params) {
            Some((session, greeting)) => {
                let earlier_id = Head::of(greeting)
                    .and_then(|head| head.id)
                    .expect("it is a response");
                (session, with_id(greeting, earlier_id, id.get()))
            }
            None => {
                state
                    .handshakes
                    .push(request.slice_ref(request.trim_ascii()));
                let session = state.handshakes.len() - 1;
                (session, self.greet(state, session).await?)
            }
        };
        let mut response = http::reply(StatusCode::OK, "application/json", greeting);
        response.headers_mut().insert(SESSION_ID, session.into());
        Ok(response)
    }

    /// A process that has refused discovery, or not answered it yet, can still be greeted.
    async fn greet(&self, state: &mut State, session: usize) -> Result<Vec<u8>, Fault> {
        let is_unused = |running: &Running| running.session.is_none() && !running.pipe.has_served();
        if !state.alive().is_some_and(is_unused) {
            self.restart(state).await?;
        }
        let request = state.handshakes[session].clone();
        let head = Head::of(&request).expect("it has been read before");
        let running = state.running();
        running.session = Some(session);
        running.health_check = Some(Bytes::from_static(PING));
        let call = running
            .pipe
            .call(&request, &head, head.id.expect("it is a request"), false)?;
        let response = call.response().await?;
        let is_result =
            Head::of(&response).is_some_and(|head| head.id.is_some() && head.result.is_some());
        running.greeting = is_result.then(|| response.clone());
        Ok(response)
    }

    async fn tell(
        &self,
        state: &mut State,
        message: &[u8],
        head: &Head<'_>,
        session: Option<usize>,
    ) -> Result<(), Fault> {
        let is_response = head.method.is_none();
        if session.is_none() && !is_response {
            self.enter_stateless(state, false).await?;
        }
        // What an earlier session has to say is not for the process of another.
        let running = state.running.as_mut();
        let Some(running) = running
            .filter(|running| is_response || session.is_none() || running.session == session)
        else {
            return Ok(());
        };
        if head.is("notifications/initialized")
            && std::mem::replace(&mut running.is_initialized, true)
        {
            return Ok(());
        }
        running.pipe.tell(message, head);
        Ok(())
    }

    fn listen(&self) -> Response<Body> {
        let (sender, mut receiver) = mpsc::channel(BACKLOG);
        *self.observed.listener.lock().unwrap() = Some(sender);
        event_stream(stream::poll_fn(move |context| receiver.poll_recv(context)))
    }
}

/// Over HTTP, the error for what is no request comes with this status.
fn reply_to_nonsense(response: Vec<u8>) -> Response<Body> {
    let is_error = Head::of(&response).is_some_and(|head| head.error.is_some());
    let status = if is_error {
        StatusCode::BAD_REQUEST
    } else {
        StatusCode::OK
    };
    http::reply(status, "application/json", response)
}

/// A response that comes alone is a JSON body, and anything more an event stream.
async fn reply_to(mut call: Call) -> Result<Response<Body>, Fault> {
    let first = match call.next().await {
        Some(Delivery::Response(response)) => {
            return Ok(http::reply(StatusCode::OK, "application/json", response));
        }
        Some(Delivery::Fault(fault)) => return Err(fault),
        Some(message) => message,
        None => return Err(Fault::new(FaultKind::Dropped, "the request was cancelled")),
    };
    let rest = stream::unfold(Some(call), |call| async move {
        let mut call = call?;
        let delivery = call.next().await?;
        let has_more = matches!(delivery, Delivery::Message(_));
        Some((delivery, has_more.then_some(call)))
    });
    Ok(event_stream(stream::iter([first]).chain(rest)))
}

fn event_stream(
    deliveries: impl stream::Stream<Item = Delivery> + Send + 'static,
) -> Response<Body> {
    let frames = deliveries.map(|delivery| match delivery {
        Delivery::Message(message) | Delivery::Response(message) => Ok(Frame::data(
            [b"data: ", &on_one_line(message)[..], b"\n\n"]
                .concat()
                .into(),
        )),
        Delivery::Fault(fault) => Err(fault),
    });
    http::reply(StatusCode::OK, "text/event-stream", "")
        .map(|_| StreamBody::new(frames).boxed_unsync())
}

fn empty(status: StatusCode) -> Response<Body> {
    http::reply(status, "text/plain", "")
}
