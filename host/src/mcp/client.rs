//! A conversation over HTTP.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio_util::task::AbortOnDropHandle;

use super::conversation::{Conversation, SESSION_ID, response_to};
use super::reply::{Envelope, Event, check_readable};
use super::{Endpoint, Pages, Reply, Revision};
use crate::error::{Context, Error, Result};
use crate::http::{Method, Request};

/// Some servers hold a stream's head back until they have something to say.
const LISTEN_LIMIT: Duration = Duration::from_secs(2);

pub struct Client {
    pub endpoint: Endpoint,
    /// Results for the server's requests, by capability: `sampling`, `elicitation` or `roots`.
    pub answers: Arc<Mutex<Value>>,
    pub conversation: Conversation,
    side_stream: Option<(UnboundedReceiver<Event>, AbortOnDropHandle<()>)>,
    cancelled_streams: Vec<Incoming>,
    last_id: u64,
    session_ended: bool,
    /// Whether a status that means an outage is an error, or a reply like any other.
    outage_is_error: bool,
}

impl Client {
    pub fn new(endpoint: Endpoint, revision: Revision) -> Self {
        let conversation = Conversation::new(revision);
        Self {
            endpoint,
            answers: Arc::default(),
            side_stream: None,
            cancelled_streams: Vec::new(),
            conversation,
            last_id: 0,
            session_ended: false,
            outage_is_error: true,
        }
    }

    /// For callers that expect to be refused.
    pub fn accepting_any_status(self) -> Self {
        Self { outage_is_error: false, ..self }
    }

    pub async fn handshake(&mut self) -> Result<Reply> {
        let (method, params) = self.conversation.handshake();
        self.request(method, params).await
    }

    /// Does what the revision needs before a first request. A failed handshake is returned.
    pub async fn open(&mut self) -> Result<Option<Reply>> {
        if self.conversation.revision.is_stateless() {
            return Ok(None);
        }
        let reply = self.handshake().await?;
        if reply.result().is_none() {
            return Ok(Some(reply));
        }
        let reply = self.notify("notifications/initialized", Value::Null).await?;
        Ok(Some(reply).filter(|reply| !reply.status.is_success()))
    }

    pub async fn request(&mut self, method: &str, params: Value) -> Result<Reply> {
        let id = self.next_id();
        self.post(method, params, Some(id)).await
    }

    pub async fn notify(&mut self, method: &str, params: Value) -> Result<Reply> {
        self.post(method, params, None).await
    }

    /// The array under `key` from every page, or why the pages make no list.
    pub async fn list_all(
        &mut self,
        method: &str,
        key: &str,
    ) -> Result<Result<Vec<Value>, String>> {
        let (mut pages, mut params) = (Pages::default(), json!({}));
        loop {
            params = match pages.add(&self.request(method, params).await?, key)? {
                Ok(Some(cursor)) => json!({ "cursor": cursor }),
                end => return Ok(end.map(|_| pages.items)),
            };
        }
    }

    /// Deletes the session, if one is open.
    pub async fn end_session(&mut self) -> Result<Option<Reply>> {
        if self.conversation.session.is_none() || std::mem::replace(&mut self.session_ended, true) {
            return Ok(None);
        }
        let request =
            self.endpoint.request(Method::DELETE, self.conversation.headers(), Bytes::new());
        self.exchange(request, None).await.map(Some)
    }

    /// Ends the session as a courtesy. How the server takes that is for a probe to judge.
    pub async fn close(mut self) {
        let _ = self.end_session().await;
    }

    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    /// The HTTP request for a message, for callers that change it before they send it.
    pub fn prepare(&self, method: &str, params: Value, id: Option<u64>) -> Request<Full<Bytes>> {
        let message = self.conversation.message(method, params);
        let body = message.body(id);
        self.endpoint.request(Method::POST, message.headers, body)
    }

    async fn post(&mut self, method: &str, params: Value, id: Option<u64>) -> Result<Reply> {
        let reply = self
            .exchange(self.prepare(method, params, id), id)
            .await
            .map_err(|error| error.within(method))?;
        self.conversation.learn(method, &reply);
        Ok(reply)
    }

    async fn exchange(&self, request: Request<Full<Bytes>>, id: Option<u64>) -> Result<Reply> {
        let endpoint = &self.endpoint;
        let exchange = async {
            let mut incoming = self.begin(request, id).await?;
            while self.read_more(&mut incoming).await? {}
            Ok::<_, Error>(incoming.reply)
        };
        let timed = tokio::time::timeout(endpoint.timeout, exchange).await;
        let reply = timed.map_err(|_| endpoint.timed_out(endpoint.timeout))??;

        let mut verdict = endpoint.check_identity(reply.status, &reply.headers);
        if self.outage_is_error {
            verdict = verdict.and_then(|()| endpoint.check_available(reply.status, &reply.headers));
        }
        verdict.map_err(|error| Error {
            message: format!("{error} ({})", reply.summary()),
            ..error
        })?;
        Ok(reply)
    }

    /// Sends a request, and waits for the head of its reply. The caller keeps the time.
    pub async fn begin(&self, request: Request<Full<Bytes>>, id: Option<u64>) -> Result<Arriving> {
        let (head, body) =
            self.endpoint.send(request).await.map_err(|unanswered| unanswered.error)?.into_parts();
        Ok(Arriving { reply: Reply::begin(id, head.status, head.headers), body })
    }

    /// Reads what comes next, and says whether more is to be waited for.
    pub async fn read_more(&self, arriving: &mut Arriving) -> Result<bool> {
        let Arriving { reply, body } = arriving;
        let Some(frame) = body.frame().await else {
            reply.end();
            check_readable(&reply.body)?;
            return self.resume(arriving).await;
        };
        let frame = frame.context(format!("{} broke off its reply", self.endpoint.label()))?;
        let seen = reply.events.len();
        reply.feed(frame.data_ref().map_or(&[], |data| data))?;
        for event in &reply.events[seen..] {
            check_readable(event.data.as_bytes())?;
            let Some((id, method)) = Envelope::request(event.data.as_bytes()) else { continue };
            if self.conversation.revision.is_stateless() {
                reply.reject(format!(
                    "with the request `{method}`, which a stateless server may not send"
                ));
                return Ok(false);
            }
            // A server may wait for the answer to its own request before it answers ours.
            let response = response_to(id, &method, self.answer_to(&method));
            self.begin(
                self.endpoint.request(Method::POST, self.conversation.headers(), response),
                None,
            )
            .await?;
        }
        Ok(!reply.is_answered())
    }

    /// In the revisions with sessions, a server may end a stream and go on with it in another.
    async fn resume(&self, Arriving { reply, body }: &mut Arriving) -> Result<bool> {
        let interruption =
            reply.interruption().filter(|_| !self.conversation.revision.is_stateless());
        let Some((last_id, pause)) = interruption else { return Ok(false) };
        tokio::time::sleep(pause).await;
        let mut headers = self.conversation.headers();
        // An `initialize` has not been learnt from yet.
        headers.extend(reply.headers.get(SESSION_ID).map(|session| (SESSION_ID, session.clone())));
        headers.insert("last-event-id", last_id.parse().context("the id of an event")?);
        let resumed =
            self.begin(self.endpoint.request(Method::GET, headers, Bytes::new()), None).await?;
        *body = resumed.body;
        Ok(resumed.reply.status.is_success())
    }

    /// Cancels a request. A stateless one is cancelled by closing its stream. In a session that
    /// must not be what does it, so the stream stays open for as long as this client.
    pub async fn cancel(&mut self, arriving: Arriving, id: Option<u64>) -> Result<Reply> {
        if !self.conversation.revision.is_stateless() {
            self.cancelled_streams.push(arriving.body);
            self.notify("notifications/cancelled", json!({ "requestId": id })).await?;
        }
        Ok(arriving.reply)
    }

    /// The scripted result for one of the server's requests.
    pub fn answer_to(&self, method: &str) -> Option<Value> {
        self.answers.lock().unwrap().get(method.split('/').next()?).cloned()
    }

    /// Opens the session's own stream, on which a server may send what belongs to a request too.
    /// A server need not offer one.
    pub async fn listen(&mut self) {
        if self.side_stream.is_some() || self.conversation.session.is_none() {
            return;
        }
        let ear = Self {
            answers: self.answers.clone(),
            conversation: self.conversation.clone(),
            ..Self::new(self.endpoint.clone(), Revision::legacy())
        };
        let opening = ear.begin(
            ear.endpoint.request(Method::GET, ear.conversation.headers(), Bytes::new()),
            None,
        );
        let Ok(Ok(mut stream)) =
            tokio::time::timeout(ear.endpoint.timeout.min(LISTEN_LIMIT), opening).await
        else {
            return;
        };
        let (heard, events) = unbounded_channel();
        let listening = tokio::spawn(async move {
            while let Ok(true) = ear.read_more(&mut stream).await {
                stream.reply.events.drain(..).for_each(|event| _ = heard.send(event));
            }
        });
        self.side_stream = Some((events, AbortOnDropHandle::new(listening)));
    }

    /// Adds what has come on the session's stream so far.
    pub fn add_overheard(&mut self, reply: &mut Reply) {
        if let Some((events, _)) = &mut self.side_stream {
            reply.overheard.extend(std::iter::from_fn(|| events.try_recv().ok()));
        }
    }
}

/// A reply whose body is still coming.
pub struct Arriving {
    pub reply: Reply,
    body: Incoming,
}

impl Arriving {
    /// Closes the stream.
    pub fn into_reply(self) -> Reply {
        self.reply
    }
}
