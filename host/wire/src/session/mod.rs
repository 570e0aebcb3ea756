//! The one request loop.

mod exchange;
mod pages;
mod side_stream;
mod stream;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
pub use exchange::{Exchange, Options, RawRequest, Until};
pub use pages::Listing;
use serde_json::{Value, json};

use self::side_stream::SideStream;
use self::stream::{Answers, Listener, Stream};
use crate::Flaw;
use crate::http::StatusCode;
use crate::http::{self, Body, Method, Request};
use crate::judge::Question;
use crate::layer::ExactHeaders;
use crate::stdio::{HandWritten, Verbatim};
use crate::{
    Conversation, Endpoint, Event, Fault, FaultKind, Outcome, Reply, RequestId, Revision, survey,
};

/// Of a stateless server's requests for input.
const ROUND_LIMIT: usize = 10;
/// An event on the session's stream has its own connection, so it can arrive after a reply that
/// was sent later. The stream must be quiet for this long before a reply counts as complete.
const SIDE_STREAM_LAG: Duration = Duration::from_millis(10);
/// For a stream that is never quiet.
const SIDE_STREAM_ROUNDS: usize = 20;

/// For a reply that nobody looks at.
const UNCHECKED_TIME: Duration = Duration::from_millis(500);

pub struct Session {
    pub endpoint: Endpoint,
    pub conversation: Conversation,
    /// Apply to each request that brings none of its own.
    pub options: Options,
    answers: Answers,
    listener: Option<Listener>,
    side_stream: Option<SideStream>,
    cancelled_streams: Vec<Body>,
    last_id: u64,
    has_ended: bool,
}

/// A request that is ready to be sent.
struct Outgoing<'a> {
    request: Request<Bytes>,
    id: Option<RequestId>,
    question: Question<'a>,
}

impl Session {
    pub fn new(endpoint: Endpoint, revision: Revision) -> Self {
        Self::continuing(endpoint, Conversation::new(revision))
    }

    /// With what another session has learnt about the tools.
    pub fn continuing(endpoint: Endpoint, conversation: Conversation) -> Self {
        Self {
            endpoint,
            conversation,
            options: Options::default(),
            answers: Answers::default(),
            listener: None,
            side_stream: None,
            cancelled_streams: Vec::new(),
            last_id: 0,
            has_ended: false,
        }
    }

    /// A second client in the same session, whose requests have ids from `first_id` on.
    pub fn beside(&self, first_id: u64) -> Self {
        Self {
            last_id: first_id - 1,
            ..Self::continuing(self.endpoint.clone(), self.conversation.clone())
        }
    }

    /// For callers that expect to be refused.
    pub fn accepting_any_status(mut self) -> Self {
        self.options.any_status = true;
        self
    }

    /// Sets the results for the server's requests, by capability: `sampling`, `elicitation` or
    /// `roots`.
    pub fn answer_with(&mut self, answers: Value) {
        self.answers.set(answers);
    }

    pub async fn handshake(&mut self) -> Result<Exchange, Fault> {
        let (method, params) = self.conversation.handshake();
        self.request(method, params).await
    }

    /// Does what the revision needs before a first request. Gives the step that failed, if one did.
    pub async fn open(&mut self) -> Result<Option<Exchange>, Fault> {
        if self.conversation.revision.is_stateless() {
            return Ok(None);
        }
        let greeting = self.handshake().await?;
        if greeting.success().is_none() {
            return Ok(Some(greeting));
        }
        let initialized = self
            .notify("notifications/initialized", Value::Null)
            .await?;
        if initialized.outcome != Ok(Outcome::Accepted) {
            return Ok(Some(initialized));
        }
        Ok(None)
    }

    pub async fn request(&mut self, method: &str, params: Value) -> Result<Exchange, Fault> {
        self.request_with(method, params, &self.options.clone())
            .await
    }

    /// Sends it again while a stateless server asks for input that there are answers to.
    pub async fn request_with(
        &mut self,
        method: &str,
        mut params: Value,
        options: &Options,
    ) -> Result<Exchange, Fault> {
        let mut input_requests = Vec::new();
        let mut exchange = self.request_once(method, &params, options).await?;
        for _ in 0..ROUND_LIMIT {
            let Ok(Outcome::InputRequired(asked)) = &exchange.outcome else {
                break;
            };
            let (Some(requests), Some(params_so_far)) =
                (asked["inputRequests"].as_object(), params.as_object_mut())
            else {
                break;
            };
            let answer = |(key, request): (&String, &Value)| {
                Some((key.clone(), self.answers.to(request["method"].as_str()?)?))
            };
            let Some(responses) = requests.iter().map(answer).collect::<Option<Value>>() else {
                break;
            };
            input_requests.extend(requests.values().cloned());
            params_so_far.insert("inputResponses".into(), responses);
            match asked.get("requestState") {
                Some(state) => params_so_far.insert("requestState".into(), state.clone()),
                None => params_so_far.remove("requestState"),
            };
            exchange = self.request_once(method, &params, options).await?;
        }
        Ok(Exchange {
            input_requests,
            ..exchange
        })
    }

    pub async fn notify(&mut self, method: &str, params: Value) -> Result<Exchange, Fault> {
        self.notify_with(method, params, &self.options.clone())
            .await
    }

    pub async fn notify_with(
        &mut self,
        method: &str,
        params: Value,
        options: &Options,
    ) -> Result<Exchange, Fault> {
        self.exchange(self.outgoing(method, &params, None), options)
            .await
    }

    /// If the body is a JSON-RPC request, the reply is judged as the answer to it.
    pub async fn send_raw(
        &mut self,
        raw: RawRequest,
        options: &Options,
    ) -> Result<Exchange, Fault> {
        let url = raw.url.as_ref().unwrap_or(&self.endpoint.url);
        if raw.url.is_some() && url.origin() != self.endpoint.url.origin() {
            let message = format!("{} is not on the target's own origin", http::label(url));
            return Err(Fault::new(FaultKind::BadInput, message));
        }
        let headers = if raw.body.is_empty() {
            self.conversation.headers()
        } else {
            self.conversation.post_headers()
        };
        let message: Value = serde_json::from_slice(&raw.body).unwrap_or_default();
        let method = message["method"].as_str();
        let mut request = http::request(raw.method, url, headers, raw.body);
        request.extensions_mut().insert(HandWritten);
        let outgoing = Outgoing {
            request,
            id: method.and(message.get("id")).cloned().map(RequestId::Other),
            question: Question::new(method.unwrap_or_default(), &message["params"]),
        };
        self.exchange(outgoing, options).await
    }

    /// Sends text that need not be a message, and takes whatever comes of it, silence too.
    pub async fn send_unchecked(&mut self, body: Bytes, options: &Options) -> Result<(), Fault> {
        let headers = self.conversation.post_headers();
        let mut request = self.endpoint.request(Method::POST, headers, body);
        request.extensions_mut().insert(Verbatim);
        let options = Options {
            any_status: true,
            stream_time: Some(UNCHECKED_TIME),
            ..options.clone()
        };
        match self.send(request, None, &options).await {
            Err(fault) if !matches!(fault.kind, FaultKind::TimedOut | FaultKind::Dropped) => {
                Err(fault)
            }
            _ => Ok(()),
        }
    }

    /// Deletes the session, if one is open. Later requests still carry its id.
    pub async fn end(&mut self) -> Result<Option<Exchange>, Fault> {
        if self.conversation.session.is_none() || self.has_ended || !self.endpoint.features().http {
            return Ok(None);
        }
        self.has_ended = true;
        let delete = RawRequest {
            method: Method::DELETE,
            url: None,
            body: Bytes::new(),
        };
        self.send_raw(delete, &self.options.clone()).await.map(Some)
    }

    /// Ends the session as a courtesy. How the server takes that is for a probe to judge.
    pub async fn close(mut self) {
        let _ = self.end().await;
    }

    /// Opens the session's own stream. From then on, each reply has what came there meanwhile.
    pub async fn listen(&mut self) {
        if self.side_stream.is_none() && self.conversation.session.is_some() {
            self.side_stream = Some(SideStream::open(self).await);
        }
    }

    /// From now on, what the server sends besides its responses goes to `listener` and is not
    /// kept, so that a stream may have any length.
    pub fn follow(&mut self, listener: impl Fn(&Event) + Send + Sync + 'static) {
        self.listener = Some(Arc::new(listener));
    }

    /// Waits this long for more on the session's stream, and says whether any came.
    pub async fn add_side_events(&mut self, reply: &mut Reply, patience: Duration) -> bool {
        let (Some(side_stream), None) = (&mut self.side_stream, &self.listener) else {
            return false;
        };
        let events = side_stream.take(patience).await;
        let any_came = !events.is_empty();
        reply.side_events.extend(events);
        any_came
    }

    async fn request_once(
        &mut self,
        method: &str,
        params: &Value,
        options: &Options,
    ) -> Result<Exchange, Fault> {
        self.last_id += 1;
        self.exchange(self.outgoing(method, params, Some(self.last_id)), options)
            .await
    }

    fn outgoing<'a>(&self, method: &'a str, params: &'a Value, id: Option<u64>) -> Outgoing<'a> {
        let message = self.conversation.message(method, params.clone());
        let body = message.body(id);
        Outgoing {
            request: self.endpoint.request(Method::POST, message.headers, body),
            id: id.map(RequestId::Number),
            question: Question::new(method, params),
        }
    }

    async fn exchange(
        &mut self,
        outgoing: Outgoing<'_>,
        options: &Options,
    ) -> Result<Exchange, Fault> {
        let Outgoing {
            request,
            id,
            question,
        } = outgoing;
        let what = match question.method {
            "" => request.method().to_string(),
            method => method.to_owned(),
        };
        let mut reply = self
            .send(request, id, options)
            .await
            .map_err(|fault| fault.within(what))?;
        for _ in 0..SIDE_STREAM_ROUNDS {
            if !self.add_side_events(&mut reply, SIDE_STREAM_LAG).await {
                break;
            }
        }
        let outcome = self.conversation.judge(question).reply(&reply);
        if let Some(fault) = outcome.as_ref().err().and_then(Flaw::as_fault) {
            return Err(fault);
        }
        self.conversation.learn(question.method, &reply, &outcome);
        Ok(Exchange {
            reply,
            outcome,
            input_requests: Vec::new(),
        })
    }

    async fn send(
        &mut self,
        mut request: Request<Bytes>,
        id: Option<RequestId>,
        options: &Options,
    ) -> Result<Reply, Fault> {
        override_headers(&mut request, options);
        // A request to another path may rightly be answered by another backend.
        let stays_on_route = request.uri().path() == self.endpoint.url.path();
        let Stream { reply, body, .. } = self.send_paced(request, id, options).await?;

        let quoting = |fault: Fault| fault.quoting(reply.summary());
        if stays_on_route {
            self.endpoint
                .check_backend(reply.status, &reply.headers)
                .map_err(quoting)?;
        }
        if !options.any_status {
            self.endpoint
                .check_status(reply.status, &reply.headers)
                .map_err(quoting)?;
        }
        // A stateless request is cancelled by closing its stream. In a session that must not be
        // what does it, so the stream stays open for as long as the session.
        if let (Until::CancelAfter(_), Some(id)) = (options.until, &reply.id)
            && !self.conversation.revision.is_stateless()
        {
            self.cancelled_streams.push(body);
            let params = json!({ "requestId": id.to_value() });
            let notice = self.outgoing("notifications/cancelled", &params, None);
            self.send_once(notice.request, None, &Options::default())
                .await?;
        }
        Ok(reply)
    }

    async fn send_paced(
        &mut self,
        request: Request<Bytes>,
        id: Option<RequestId>,
        options: &Options,
    ) -> Result<Stream, Fault> {
        let Some(pace) = self.endpoint.pace.clone() else {
            return self.send_once(request, id, options).await;
        };
        let mut retries = 0;
        loop {
            pace.wait_for_turn().await;
            let stream = self.send_once(request.clone(), id.clone(), options).await?;
            let reply = &stream.reply;
            if reply.status != StatusCode::TOO_MANY_REQUESTS
                || !pace.back_off(&reply.headers, retries)
            {
                return Ok(stream);
            }
            retries += 1;
        }
    }

    async fn send_once(
        &mut self,
        request: Request<Bytes>,
        id: Option<RequestId>,
        options: &Options,
    ) -> Result<Stream, Fault> {
        let endpoint = &self.endpoint;
        endpoint.ready().await?;
        let limit = options.stream_time.unwrap_or(endpoint.timeout);
        let deadline = endpoint.clock.deadline(limit);
        let enough = match options.until {
            Until::Response => usize::MAX,
            Until::Events(count) | Until::CancelAfter(count) => count,
        };
        let opening = Stream::open(
            request,
            id,
            endpoint.clone(),
            self.conversation.clone(),
            self.answers.clone(),
        );
        let mut stream = deadline
            .wait_for(opening)
            .await
            .ok_or_else(|| endpoint.timed_out(limit))??;
        while stream.reply.events.len() < enough && !stream.reply.is_settled() {
            let has_more = match deadline.wait_for(stream.read()).await {
                Some(has_more) => has_more?,
                None if options.stream_time.is_some() && stream.reply.is_stream() => false,
                None => return Err(endpoint.timed_out(limit)),
            };
            if stream.reply.id.is_some() {
                survey::refuse_old_transport(endpoint, &stream.reply)?;
            }
            if options.any_event_name {
                stream.reply.accept_named_event();
            }
            if let Some(listener) = &self.listener {
                stream
                    .reply
                    .take_events()
                    .iter()
                    .for_each(|event| listener(event));
            }
            if !has_more {
                break;
            }
        }
        Ok(stream)
    }
}

fn override_headers(request: &mut Request<Bytes>, options: &Options) {
    for (name, value) in &options.headers {
        match value {
            Some(value) => request.headers_mut().insert(name, value.clone()),
            None => request.headers_mut().remove(name),
        };
    }
    let names = options
        .headers
        .iter()
        .map(|(name, _)| name.clone())
        .collect();
    request.extensions_mut().insert(ExactHeaders(names));
}
