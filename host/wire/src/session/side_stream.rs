//! The session's own stream, on which a server may also send what belongs to a request.

use std::time::Duration;

use bytes::Bytes;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::Session;
use super::stream::Stream;
use crate::Event;
use crate::http::Method;

/// Some servers hold a stream's head back until they have something to say.
const OPENING_LIMIT: Duration = Duration::from_secs(2);
/// For a person who watches, where no verdict rests on the stream.
const BRIEF_OPENING_LIMIT: Duration = Duration::from_millis(100);

pub struct SideStream {
    events: mpsc::UnboundedReceiver<Event>,
    _listener: AbortOnDropHandle<()>,
}

impl SideStream {
    /// A server need not offer one. It then ends at once.
    pub async fn open(session: &mut Session) -> Self {
        let endpoint = session.endpoint.clone();
        let follower = session.listener.clone();
        let patience = if follower.is_some() {
            BRIEF_OPENING_LIMIT
        } else {
            OPENING_LIMIT
        };
        let limit = endpoint.timeout.min(patience);
        let conversation = session.conversation.clone();
        let request = endpoint.request(Method::GET, conversation.headers(), Bytes::new());
        let opening = Stream::open(
            request,
            None,
            endpoint,
            conversation,
            session.answers.clone(),
        );

        let (opened, is_open) = oneshot::channel();
        let (sender, events) = mpsc::unbounded_channel();
        let listener = tokio::spawn(async move {
            let Ok(mut stream) = opening.await else {
                return;
            };
            let _ = opened.send(());
            while let Ok(true) = stream.read().await {
                if let Some(follower) = &follower {
                    stream
                        .reply
                        .take_events()
                        .iter()
                        .for_each(|event| follower(event));
                }
                for event in stream.reply.events.drain(..) {
                    let _ = sender.send(event);
                }
            }
        });
        let listener = AbortOnDropHandle::new(listener);
        let _ = timeout(limit, is_open).await;
        Self {
            events,
            _listener: listener,
        }
    }

    /// What has come so far. If that is nothing, it waits this long for the next event.
    pub async fn take(&mut self, patience: Duration) -> Vec<Event> {
        let mut events = Vec::new();
        let _ = timeout(patience, self.events.recv_many(&mut events, usize::MAX)).await;
        events
    }
}
