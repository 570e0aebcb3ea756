//! Counting what really came back, as evidence that a target was there.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http_body_util::BodyExt;
use serde::{Deserialize, Serialize};

use crate::http::{Body, Request, Response};
use crate::{Fault, FaultKind, Features, PROTOCOL_VERSION, SESSION_ID, Transport, redact};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Traffic {
    pub statuses: BTreeMap<u16, u64>,
    /// Requests whose connection the target closed before the reply was complete.
    pub dropped: u64,
    pub timed_out: u64,
    /// The version headers on requests in a session, which show what was negotiated.
    pub session_revisions: BTreeSet<String>,
}

impl Traffic {
    pub fn has_answer(&self) -> bool {
        !self.statuses.is_empty()
    }

    /// Whether no request came to any end.
    pub fn is_empty(&self) -> bool {
        !self.has_answer() && self.dropped == 0 && self.timed_out == 0
    }

    pub fn add(&mut self, other: Self) {
        for (status, count) in other.statuses {
            *self.statuses.entry(status).or_default() += count;
        }
        self.dropped += other.dropped;
        self.timed_out += other.timed_out;
        self.session_revisions.extend(other.session_revisions);
    }
}

#[derive(Clone, Default)]
pub struct Recorder(Arc<Mutex<Traffic>>);

impl Recorder {
    pub fn wrap(&self, inner: Arc<dyn Transport>) -> impl Transport + use<> {
        Recording {
            inner,
            recorder: self.clone(),
        }
    }

    pub fn traffic(&self) -> Traffic {
        self.0.lock().unwrap().clone()
    }

    /// Counts a fault, and gives it back. A transport sees no timeout, so its caller adds those.
    pub fn count(&self, fault: Fault) -> Fault {
        let mut traffic = self.0.lock().unwrap();
        match fault.kind {
            FaultKind::Dropped | FaultKind::Died => traffic.dropped += 1,
            FaultKind::TimedOut => traffic.timed_out += 1,
            _ => {}
        }
        fault
    }
}

struct Recording {
    inner: Arc<dyn Transport>,
    recorder: Recorder,
}

impl Transport for Recording {
    fn send(&self, request: Request<Bytes>) -> BoxFuture<'_, Result<Response<Body>, Fault>> {
        let recorder = self.recorder.clone();
        if request.headers().contains_key(SESSION_ID)
            && let Some(revision) = request.headers().get(PROTOCOL_VERSION)
        {
            recorder
                .0
                .lock()
                .unwrap()
                .session_revisions
                .insert(redact::text(revision));
        }
        Box::pin(async move {
            let sent = self.inner.send(request).await;
            let response = sent.map_err(|fault| recorder.count(fault))?;
            *recorder
                .0
                .lock()
                .unwrap()
                .statuses
                .entry(response.status().as_u16())
                .or_default() += 1;
            Ok(response.map(|body| {
                body.map_err(move |fault| recorder.count(fault))
                    .boxed_unsync()
            }))
        })
    }

    fn features(&self) -> Features {
        self.inner.features()
    }

    fn ready(&self) -> BoxFuture<'_, Result<(), Fault>> {
        self.inner.ready()
    }
}
