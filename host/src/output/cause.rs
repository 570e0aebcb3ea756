//! Why a row failed, in short enough a form for the terminal, JSON and JUnit.

use std::fmt;

use serde::Serialize;
use wire::redact;
use wire::trace::{Entry, Message};

use crate::details::Details;
use crate::trace::{Log, Role, Roundtrip};

const BODY_LIMIT: usize = 800;
const EVENT_LIMIT: usize = 4;
const REQUEST_LIMIT: usize = 3;
/// They are on nearly every message, and say nothing of a failure.
const ROUTINE_HEADERS: [&str; 8] = [
    "cache-control",
    "connection",
    "content-length",
    "date",
    "keep-alive",
    "server",
    "transfer-encoding",
    "vary",
];

#[derive(Serialize)]
pub struct Cause<'a> {
    sources: &'a [String],
    requests: Vec<Request<'a>>,
    logs: &'a [Log],
    repeat: Option<&'a str>,
}

#[derive(Serialize)]
struct Request<'a> {
    /// It may be another of the row's requests that a finding is about.
    is_guess: bool,
    sent: String,
    backend_received: Option<String>,
    backend_answered: Option<String>,
    received: String,
    gateway: Option<&'a str>,
}

impl<'a> Cause<'a> {
    pub fn of(details: &'a Details) -> Self {
        let transcript = &details.transcript;
        Self {
            sources: &details.sources,
            requests: transcript
                .causes()
                .take(REQUEST_LIMIT)
                .map(Request::of)
                .collect(),
            logs: &transcript.logs,
            repeat: details.repeat.as_deref(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty() && self.requests.is_empty() && self.repeat.is_none()
    }
}

impl<'a> Request<'a> {
    fn of(roundtrip: &'a Roundtrip) -> Self {
        let backend = roundtrip.backend.as_ref();
        // Where the request was kept back, the last thing that the backend got may say why.
        let behind = backend.and_then(|backend| match backend.counterpart {
            Some(position) => backend.entries.get(position),
            None => backend.entries.last(),
        });
        Self {
            is_guess: roundtrip.role == Role::LikelyCause,
            sent: request(&roundtrip.client),
            backend_received: behind.map(request),
            backend_answered: behind.map(reply),
            received: reply(&roundtrip.client),
            gateway: backend.map(|backend| backend.summary.as_str()),
        }
    }
}

fn request(entry: &Entry) -> String {
    if entry.is_stdio() {
        return payloads(&entry.request).join("\n");
    }
    message(format!("{} {}", entry.method, entry.url), &entry.request)
}

fn reply(entry: &Entry) -> String {
    if !entry.is_stdio() {
        return message(entry.outcome(), &entry.reply);
    }
    let mut lines = payloads(&entry.reply);
    if entry.status == 0 || entry.fault.is_some() {
        lines.push(entry.outcome());
    }
    lines.join("\n")
}

fn message(first_line: String, message: &Message) -> String {
    let mut lines = vec![first_line];
    let headers = message.headers.iter();
    let headers = headers.filter(|header| !ROUTINE_HEADERS.contains(&header.name.as_str()));
    let headers: Vec<_> = headers
        .map(|header| format!("{}: {}", header.name, header.value))
        .collect();
    if !headers.is_empty() {
        lines.push(redact::excerpt(headers.join(" | "), BODY_LIMIT));
    }
    lines.extend(payloads(message));
    lines.join("\n")
}

fn payloads(message: &Message) -> Vec<String> {
    let mut lines = Vec::new();
    let payloads = message.payloads();
    let skipped = payloads.len().saturating_sub(EVENT_LIMIT);
    if skipped > 0 {
        lines.push(format!("… {skipped} earlier events"));
    }
    for payload in &payloads[skipped..] {
        lines.push(redact::excerpt(payload.trim(), BODY_LIMIT).replace(['\r', '\n'], " "));
    }
    lines
}

impl fmt::Display for Cause<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for source in self.sources {
            writeln!(formatter, "{source}")?;
        }
        let mut part = |label: &str, text: &str| {
            writeln!(
                formatter,
                "{label:<9} {}",
                text.replace('\n', "\n          ")
            )
        };
        for request in &self.requests {
            if request.is_guess {
                part(
                    "note",
                    "the likeliest of the scenario's requests follows; the report has all",
                )?;
            }
            part("sent", &request.sent)?;
            if let (Some(received), Some(answered)) =
                (&request.backend_received, &request.backend_answered)
            {
                part("forwarded", received)?;
                part("answered", answered)?;
            }
            part("received", &request.received)?;
            if let Some(summary) = request.gateway {
                part("gateway", summary)?;
            }
        }
        for Log { service, lines } in self.logs {
            part("log", &format!("of {service}\n| {}", lines.join("\n| ")))?;
        }
        match self.repeat {
            Some(command) => part("repeat", command),
            None => Ok(()),
        }
    }
}
