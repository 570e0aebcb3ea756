//! The handshake that found the revision serves as the command's first, which saves a round trip.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::future::BoxFuture;

use crate::http::{self, Body, HeaderMap, Request, Response, header};
use crate::{Fault, Features, Reply, Transport};

#[derive(Clone, Default)]
pub struct Replay(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// The handshakes, until one is kept.
    sent: Vec<Request<Bytes>>,
    kept: Option<(Request<Bytes>, Response<Body>)>,
    is_settled: bool,
}

impl Replay {
    pub fn wrap(&self, inner: Arc<dyn Transport>) -> impl Transport + use<> {
        Replaying {
            inner,
            replay: self.clone(),
        }
    }

    /// Says whether the reply can be given again, which it can if it is one message.
    pub fn keep(&self, method: &str, reply: &Reply) -> bool {
        let mut state = self.0.lock().unwrap();
        let is_it = |request: &Request<Bytes>| {
            crate::server_request(request.body()).is_some_and(|(_, own)| own == method)
        };
        let request = std::mem::take(&mut state.sent).into_iter().rfind(is_it);
        let (Some(request), Some(message), 0..=1) = (request, reply.response(), reply.events.len())
        else {
            return false;
        };
        let mut response = Response::new(http::whole_body(as_body(message, reply)));
        *response.headers_mut() = without_framing(&reply.headers);
        state.kept = Some((request, response));
        true
    }

    pub fn settle(&self) {
        let mut state = self.0.lock().unwrap();
        state.is_settled = true;
        state.sent.clear();
    }
}

fn as_body(message: &[u8], reply: &Reply) -> Bytes {
    if !reply.is_stream() {
        return Bytes::copy_from_slice(message);
    }
    let data = String::from_utf8_lossy(message).replace('\n', "\ndata: ");
    format!("data: {data}\n\n").into()
}

fn without_framing(headers: &HeaderMap) -> HeaderMap {
    let mut headers = headers.clone();
    headers.remove(header::CONTENT_LENGTH);
    headers
}

struct Replaying {
    inner: Arc<dyn Transport>,
    replay: Replay,
}

impl Transport for Replaying {
    fn send(&self, request: Request<Bytes>) -> BoxFuture<'_, Result<Response<Body>, Fault>> {
        let mut state = self.replay.0.lock().unwrap();
        if !state.is_settled {
            state.sent.push(request.clone());
        }
        // Only the very next request gets it. Any later one must see the server as it is then.
        match state.kept.take() {
            Some((kept, response))
                if kept.body() == request.body() && kept.headers() == request.headers() =>
            {
                Box::pin(async { Ok(response) })
            }
            _ => self.inner.send(request),
        }
    }

    fn features(&self) -> Features {
        self.inner.features()
    }

    fn ready(&self) -> BoxFuture<'_, Result<(), Fault>> {
        self.inner.ready()
    }
}
