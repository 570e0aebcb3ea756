//! Recording requests and replies, for reports and for the log.

mod body;
mod entry;
mod recording;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

pub use body::Content;
use bytes::Bytes;
pub use entry::{Entry, Header, Message};
use futures_util::future::BoxFuture;
use http_body_util::BodyExt;
pub use recording::Recording;
use serde::{Deserialize, Serialize};

use crate::http::{Body, Request, Response};
use crate::{Fault, Features, Transport};

/// The memory of one trace. Past it the oldest requests go, since a failure tends to come last.
const TRACE_LIMIT: usize = 16 << 20;

type Shared = Arc<Mutex<Recording>>;

/// The latest requests that went through it, with their replies.
#[derive(Clone, Default)]
pub struct Trace {
    ring: Arc<Mutex<Ring>>,
    before_each: Option<Arc<dyn Fn() + Send + Sync>>,
}

#[derive(Default)]
struct Ring {
    /// Each with the memory that is counted for it.
    recordings: VecDeque<(Shared, usize)>,
    memory: usize,
    dropped: usize,
    last_dropped: Option<SystemTime>,
}

/// What a trace has of a span of time.
#[derive(Default, Serialize, Deserialize)]
pub struct Window {
    pub recordings: Vec<Recording>,
    /// No request that began in the span has had to make room.
    pub is_complete: bool,
}

impl Window {
    pub fn entries(&self) -> Vec<Entry> {
        self.recordings.iter().map(Recording::masked).collect()
    }
}

impl Trace {
    /// One that calls `before_each` just before it records a request.
    pub fn calling(before_each: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            ring: Arc::default(),
            before_each: Some(Arc::new(before_each)),
        }
    }

    pub fn wrap(&self, inner: Arc<dyn Transport>) -> impl Transport + use<> {
        Observed {
            inner,
            trace: Some(self.clone()),
        }
    }

    /// Records a request, and the reply that `answer` gives to it.
    pub async fn record<Answer: Future<Output = Result<Response<Body>, Fault>>>(
        &self,
        request: Request<Bytes>,
        answer: impl FnOnce(Request<Bytes>) -> Answer,
    ) -> Result<Response<Body>, Fault> {
        if let Some(before_each) = &self.before_each {
            before_each();
        }
        let observer = Observer::new(&request, Some(self.clone()));
        observer.follow(answer(request).await)
    }

    /// All that was under way at that time, or began later.
    pub fn since(&self, time: SystemTime) -> Window {
        let is_complete = self.is_complete_since(time);
        let ring = self.ring.lock().unwrap();
        let mut recordings = Vec::new();
        for (shared, _) in &ring.recordings {
            let recording = shared.lock().unwrap();
            if recording.lasted_until(time) {
                recordings.push(recording.clone());
            }
        }
        Window {
            recordings,
            is_complete,
        }
    }

    pub fn is_complete_since(&self, time: SystemTime) -> bool {
        let last_dropped = self.ring.lock().unwrap().last_dropped;
        last_dropped.is_none_or(|dropped| dropped < time)
    }

    pub fn entries(&self) -> Vec<Entry> {
        self.since(SystemTime::UNIX_EPOCH).entries()
    }

    /// How many requests have had to make room.
    pub fn dropped(&self) -> usize {
        self.ring.lock().unwrap().dropped
    }

    fn add(&self, recording: Shared) {
        self.ring
            .lock()
            .unwrap()
            .recordings
            .push_back((recording, 0));
    }

    /// Counts a recording that has reached its full size.
    fn settle(&self, recording: &Shared) {
        let ring = &mut *self.ring.lock().unwrap();
        let mut newest_first = ring.recordings.iter_mut().rev();
        let Some((_, counted)) = newest_first.find(|(own, _)| Arc::ptr_eq(own, recording)) else {
            return;
        };
        *counted = recording.lock().unwrap().memory();
        ring.memory += *counted;
        while ring.memory > TRACE_LIMIT
            && let Some((oldest, counted)) = ring.recordings.pop_front()
        {
            ring.memory -= counted;
            ring.dropped += 1;
            ring.last_dropped = Some(oldest.lock().unwrap().started);
        }
    }
}

/// Whether the log shows requests and replies.
pub fn is_logged() -> bool {
    tracing::enabled!(tracing::Level::DEBUG)
}

/// A layer that writes each request and reply to the log.
pub fn logged(inner: Arc<dyn Transport>) -> impl Transport {
    Observed { inner, trace: None }
}

/// Writes a request, and the reply that `answer` gives to it, to the log.
pub async fn log<Answer: Future<Output = Result<Response<Body>, Fault>>>(
    request: Request<Bytes>,
    answer: impl FnOnce(Request<Bytes>) -> Answer,
) -> Result<Response<Body>, Fault> {
    let observer = Observer::new(&request, None);
    observer.follow(answer(request).await)
}

/// Gives the number under which the reply is to be logged.
pub fn log_request(entry: &Entry) -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    let number = LAST.fetch_add(1, Relaxed) + 1;
    tracing::debug!(
        "request {number}: {} {}{}",
        entry.method,
        entry.url,
        entry.request
    );
    number
}

pub fn log_reply(number: u64, entry: &Entry) {
    let millis = entry.elapsed.as_millis();
    tracing::debug!(
        "reply {number}, after {millis} ms: {}{}",
        entry.outcome(),
        entry.reply
    );
}

/// Fills a recording. It ends when this is dropped, as that is when the reader has done.
struct Observer {
    recording: Shared,
    destination: Destination,
}

enum Destination {
    Trace(Trace),
    Log { number: u64 },
}

impl Observer {
    /// Without a trace, it writes to the log.
    fn new(request: &Request<Bytes>, trace: Option<Trace>) -> Self {
        let recording = Arc::new(Mutex::new(Recording::of(request)));
        let destination = match trace {
            Some(trace) => {
                trace.add(recording.clone());
                Destination::Trace(trace)
            }
            None => Destination::Log {
                number: log_request(&recording.lock().unwrap().masked()),
            },
        };
        Self {
            recording,
            destination,
        }
    }

    fn follow(self, sent: Result<Response<Body>, Fault>) -> Result<Response<Body>, Fault> {
        let recording = self.recording.clone();
        let note = move |fault: &Fault| recording.lock().unwrap().add_fault(&fault.message);
        let response = sent.inspect_err(&note)?;
        self.recording
            .lock()
            .unwrap()
            .add_head(response.status(), response.headers());
        Ok(response.map(|body| {
            body.inspect_frame(move |frame| self.add_chunk(frame.data_ref()))
                .inspect_err(note)
                .boxed_unsync()
        }))
    }

    fn add_chunk(&self, chunk: Option<&Bytes>) {
        if let Some(chunk) = chunk {
            self.recording.lock().unwrap().add_chunk(chunk);
        }
    }
}

impl Drop for Observer {
    fn drop(&mut self) {
        self.recording.lock().unwrap().end();
        match &self.destination {
            Destination::Trace(trace) => trace.settle(&self.recording),
            Destination::Log { number } => {
                log_reply(*number, &self.recording.lock().unwrap().masked())
            }
        }
    }
}

struct Observed {
    inner: Arc<dyn Transport>,
    trace: Option<Trace>,
}

impl Transport for Observed {
    fn send(&self, request: Request<Bytes>) -> BoxFuture<'_, Result<Response<Body>, Fault>> {
        let send = |request| self.inner.send(request);
        match &self.trace {
            Some(trace) => Box::pin(trace.record(request, send)),
            None => Box::pin(log(request, send)),
        }
    }

    fn features(&self) -> Features {
        self.inner.features()
    }

    fn ready(&self) -> BoxFuture<'_, Result<(), Fault>> {
        self.inner.ready()
    }
}
