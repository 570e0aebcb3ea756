//! A gateway's quirk: it answers `initialize` a moment before it has recorded who owns the
//! session, and turns the session's first request away with HTTP 403.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;

use crate::http::{Body, HeaderValue, Request, Response, StatusCode};
use crate::{Fault, Features, SESSION_ID, Transport};

/// Sends such a request again. Real clients do not, so whoever adds this layer must say so.
pub struct EarlyForbidden {
    inner: Arc<dyn Transport>,
    on_retry: Box<dyn Fn() + Send + Sync>,
    /// Sessions that have been given out, and in which no request has been answered yet.
    new_sessions: Mutex<HashSet<HeaderValue>>,
}

impl EarlyForbidden {
    pub const RETRIES: usize = 10;
    pub const PAUSE: Duration = Duration::from_millis(50);

    pub fn new(inner: Arc<dyn Transport>, on_retry: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            inner,
            on_retry: Box::new(on_retry),
            new_sessions: Mutex::default(),
        }
    }

    async fn send_with_retries(&self, request: Request<Bytes>) -> Result<Response<Body>, Fault> {
        let Some(session) = request.headers().get(SESSION_ID).cloned() else {
            let response = self.inner.send(request).await?;
            if let Some(session) = response.headers().get(SESSION_ID) {
                self.new_sessions.lock().unwrap().insert(session.clone());
            }
            return Ok(response);
        };
        if !self.new_sessions.lock().unwrap().contains(&session) {
            return self.inner.send(request).await;
        }
        let mut response = self.inner.send(request.clone()).await?;
        for _ in 0..Self::RETRIES {
            if response.status() != StatusCode::FORBIDDEN {
                break;
            }
            (self.on_retry)();
            tokio::time::sleep(Self::PAUSE).await;
            response = self.inner.send(request.clone()).await?;
        }
        self.new_sessions.lock().unwrap().remove(&session);
        Ok(response)
    }
}

impl Transport for EarlyForbidden {
    fn send(&self, request: Request<Bytes>) -> BoxFuture<'_, Result<Response<Body>, Fault>> {
        Box::pin(self.send_with_retries(request))
    }

    fn features(&self) -> Features {
        self.inner.features()
    }

    fn ready(&self) -> BoxFuture<'_, Result<(), Fault>> {
        self.inner.ready()
    }
}
