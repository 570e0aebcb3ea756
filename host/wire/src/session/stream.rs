//! Reading a reply as it comes: answering the server's requests, and resuming a broken stream.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use serde_json::Value;

use crate::http::{self, Body, HeaderMap, Method, Request};
use crate::{
    Conversation, Endpoint, Event, Fault, FaultKind, Reply, RequestId, SESSION_ID, response_to,
    server_request,
};

/// Results for the server's requests, by capability: `sampling`, `elicitation` or `roots`.
#[derive(Clone, Default)]
pub struct Answers(Arc<Mutex<Value>>);

impl Answers {
    pub fn set(&self, answers: Value) {
        *self.0.lock().unwrap() = answers;
    }

    pub fn to(&self, method: &str) -> Option<Value> {
        let capability = method.split('/').next()?;
        self.0.lock().unwrap().get(capability).cloned()
    }
}

/// Takes the server's notifications and requests as they come. They are then not kept.
pub type Listener = Arc<dyn Fn(&Event) + Send + Sync>;

/// A reply whose body is still coming.
pub struct Stream {
    pub reply: Reply,
    pub body: Body,
    endpoint: Endpoint,
    conversation: Conversation,
    answers: Answers,
}

impl Stream {
    /// Sends a request, and waits for the head of its reply. The caller keeps the time.
    pub async fn open(
        request: Request<Bytes>,
        id: Option<RequestId>,
        endpoint: Endpoint,
        mut conversation: Conversation,
        answers: Answers,
    ) -> Result<Self, Fault> {
        let (head, body) = endpoint.send(request).await?.into_parts();
        // The stream of `initialize` is already in the session that it opens.
        if conversation.session.is_none() {
            conversation.session = head.headers.get(SESSION_ID).cloned();
        }
        let reply = Reply::begin(id, head.status, head.headers);
        Ok(Self {
            reply,
            body,
            endpoint,
            conversation,
            answers,
        })
    }

    /// Reads what comes next, and says whether more is to be waited for.
    pub async fn read(&mut self) -> Result<bool, Fault> {
        let chunk = match http::next_chunk(&mut self.body).await {
            Ok(Some(chunk)) => chunk,
            Ok(None) => {
                self.reply.end()?;
                return self.resume().await;
            }
            Err(fault) if fault.kind == FaultKind::Dropped => {
                return if matches!(self.resume().await, Ok(true)) {
                    Ok(true)
                } else {
                    Err(fault)
                };
            }
            Err(fault) => return Err(fault),
        };
        let seen = self.reply.events.len();
        self.reply.feed(&chunk)?;
        for index in seen..self.reply.events.len() {
            let Some((id, method)) = server_request(self.reply.events[index].data.as_bytes())
            else {
                continue;
            };
            if self.conversation.revision.is_stateless() {
                let method = method.into_owned();
                self.reply.reject_request(&method);
                break;
            }
            // A server may wait for the answer to its own request before it answers ours.
            let response = response_to(id, &method, self.answers.to(&method));
            let headers = self.conversation.post_headers();
            self.endpoint
                .send(self.endpoint.request(Method::POST, headers, response))
                .await?;
        }
        Ok(!self.reply.is_settled())
    }

    /// In the revisions with sessions, a stream that ends or breaks may go on in another.
    async fn resume(&mut self) -> Result<bool, Fault> {
        if self.conversation.revision.is_stateless() {
            return Ok(false);
        }
        let Some((last_id, pause)) = self.reply.interruption() else {
            return Ok(false);
        };
        let Ok(last_id) = last_id.parse() else {
            return Ok(false);
        };
        tokio::time::sleep(pause).await;
        let mut headers: HeaderMap = self.conversation.headers();
        headers.insert("last-event-id", last_id);
        let resumed = self
            .endpoint
            .send(self.endpoint.request(Method::GET, headers, Bytes::new()))
            .await?;
        let is_resumed = resumed.status().is_success();
        self.body = resumed.into_body();
        Ok(is_resumed)
    }
}
