//! The traffic behind a row, on both sides of a gateway.

mod difference;
pub mod har;
mod join;
mod logs;
mod watch;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::SystemTime;

pub use join::{Backend, Joiner};
pub use logs::{Log, LogFile};
use serde::{Deserialize, Serialize};
pub use watch::Watch;
use wire::trace::Entry;

use crate::files::MIB;

/// The most requests that one row keeps, besides those that are a cause.
const ROW_LIMIT: usize = 200;
/// For the rows with a finding, and as much again for the others, which so take no room from them.
const RUN_LIMIT: usize = 16 * MIB;
/// What a cause keeps of each body once the run's limit is reached, in characters.
const SHORT_BODY: usize = 1000;

static KEPT_OF_FINDINGS: AtomicUsize = AtomicUsize::new(0);
static KEPT_OF_PASSES: AtomicUsize = AtomicUsize::new(0);

/// The requests of one row, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    pub roundtrips: Vec<Roundtrip>,
    /// How many more there were.
    pub omitted: usize,
    pub logs: Vec<Log>,
}

/// One request of the client's, with its reply.
#[derive(Clone, Debug, PartialEq)]
pub struct Roundtrip {
    pub client: Entry,
    pub role: Role,
    /// None without a gateway, or where its backend is not ours.
    pub backend: Option<Backend>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    #[default]
    Context,
    /// A finding is about it.
    Cause,
    /// The official runner does not say which of its requests a finding is about.
    LikelyCause,
}

/// For a command that runs more than once.
pub fn begin_run() {
    KEPT_OF_FINDINGS.store(0, Relaxed);
    KEPT_OF_PASSES.store(0, Relaxed);
}

impl Transcript {
    pub fn of(entries: impl IntoIterator<Item = Entry>) -> Self {
        let roundtrip = |client| Roundtrip {
            client,
            role: Role::Context,
            backend: None,
        };
        Self {
            roundtrips: entries.into_iter().map(roundtrip).collect(),
            ..Self::default()
        }
    }

    pub fn causes(&self) -> impl Iterator<Item = &Roundtrip> {
        self.roundtrips
            .iter()
            .filter(|roundtrip| roundtrip.role != Role::Context)
    }

    /// Marks the request that a check of that span of time is about.
    pub fn mark_cause(&mut self, during: &Range<SystemTime>) {
        let candidates = self.roundtrips.iter_mut();
        let candidates = candidates.filter(|roundtrip| during.contains(&roundtrip.client.started));
        if let Some(cause) = candidates.max_by_key(|roundtrip| weight(&roundtrip.client)) {
            cause.role = Role::Cause;
        }
    }

    /// Marks the request whose error a finding quotes, or else the last one of substance.
    pub fn guess_cause(&mut self, finding: &str) {
        let roundtrips = self.roundtrips.iter();
        let requests = roundtrips
            .filter(|roundtrip| weight(&roundtrip.client) == Weight::Request)
            .count();
        let likelihood = |entry: &Entry| (is_quoted_in(finding, entry), weight(entry));
        let candidates = self.roundtrips.iter_mut();
        if let Some(cause) = candidates.max_by_key(|roundtrip| likelihood(&roundtrip.client)) {
            cause.role = if requests <= 1 {
                Role::Cause
            } else {
                Role::LikelyCause
            };
        }
    }

    /// Leaves out the earliest requests of a long row.
    fn limit_length(&mut self) {
        let mut excess = self.roundtrips.len().saturating_sub(ROW_LIMIT);
        self.roundtrips.retain(|roundtrip| {
            if excess == 0 || roundtrip.role != Role::Context {
                return true;
            }
            excess -= 1;
            self.omitted += 1;
            false
        });
    }

    /// Counts it towards the run's limit. Past that, only the start of each cause is kept.
    pub fn within_run_limit(mut self) -> Self {
        let has_cause = self.causes().next().is_some();
        let kept = if has_cause {
            &KEPT_OF_FINDINGS
        } else {
            &KEPT_OF_PASSES
        };
        let entries = self.roundtrips.iter().flat_map(Roundtrip::entries);
        let size: usize = entries.map(stored_size).sum();
        let with_this = |total: usize| Some(total + size).filter(|&total| total <= RUN_LIMIT);
        if kept.try_update(Relaxed, Relaxed, with_this).is_ok() {
            return self;
        }

        let count = self.roundtrips.len();
        self.roundtrips
            .retain(|roundtrip| roundtrip.role != Role::Context);
        self.roundtrips.shrink_to_fit();
        self.omitted += count - self.roundtrips.len();
        for roundtrip in &mut self.roundtrips {
            shorten(&mut roundtrip.client);
            if let Some(backend) = &mut roundtrip.backend {
                backend.entries.iter_mut().for_each(shorten);
            }
        }
        self
    }
}

impl Roundtrip {
    fn entries(&self) -> impl Iterator<Item = &Entry> {
        let behind = self.backend.iter().flat_map(|backend| &backend.entries);
        [&self.client].into_iter().chain(behind)
    }
}

/// How likely a request is to be what a check looks at.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    /// A stream for the server's own messages.
    Listening,
    Other,
    Handshake,
    Request,
}

fn weight(entry: &Entry) -> Weight {
    let sent = entry.sent();
    match sent["method"].as_str() {
        Some("initialize") => Weight::Handshake,
        Some(_) if sent.get("id").is_some() => Weight::Request,
        _ if entry.request.body.is_cut() => Weight::Request,
        _ if entry.method == "GET" && entry.reply.is_stream() => Weight::Listening,
        _ => Weight::Other,
    }
}

/// The runner's messages repeat an error's words, or name the id of a request.
fn is_quoted_in(finding: &str, entry: &Entry) -> bool {
    let response = entry.response();
    let message = response["error"]["message"].as_str().unwrap_or_default();
    let id = entry.sent()["id"].to_string();
    let named_id = finding
        .split_once(" id ")
        .and_then(|(_, rest)| rest.split([' ', ',']).next());
    (!message.is_empty() && finding.contains(message)) || named_id == Some(&id)
}

fn stored_size(entry: &Entry) -> usize {
    const FIELDS: usize = 1000;
    let headers = entry.request.headers.iter().chain(&entry.reply.headers);
    let headers: usize = headers.map(wire::trace::Header::size).sum();
    entry.request.body.text.len() + entry.reply.body.text.len() + headers + FIELDS
}

fn shorten(entry: &mut Entry) {
    for body in [&mut entry.request.body, &mut entry.reply.body] {
        body.text = wire::redact::excerpt(&body.text, SHORT_BODY);
        body.text.shrink_to_fit();
    }
}

/// A request and its reply, as tests need them. Times are in milliseconds.
#[cfg(test)]
pub fn sample(during: Range<u64>, request: &str, reply: &str) -> Entry {
    use std::time::Duration;

    use wire::trace::{Content, Message};

    let message = |text: &str| Message {
        headers: Vec::new(),
        body: Content {
            text: text.into(),
            size: text.len(),
        },
    };
    Entry {
        started: SystemTime::UNIX_EPOCH + Duration::from_millis(during.start),
        elapsed: Duration::from_millis(during.end - during.start),
        method: "POST".into(),
        url: "http://127.0.0.1:1/mcp".into(),
        request: message(request),
        status: 200,
        reply: message(reply),
        fault: None,
    }
}
