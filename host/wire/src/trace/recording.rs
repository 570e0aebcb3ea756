//! One request and its reply, while they pass.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::body::Ends;
use super::entry::{Entry, Header, Message};
use crate::http::{HeaderMap, HeaderName, HeaderValue, Request, StatusCode, header};
use crate::{Event, Reply, redact};

const MASK: &str = "***";
/// About what the rest of a recording takes in memory.
const OVERHEAD: usize = 1024;

/// Its bodies still hold their secrets, which the process that records may not know.
#[derive(Clone, Serialize, Deserialize)]
pub struct Recording {
    pub started: SystemTime,
    /// Until the end of the reply. There is none while that is awaited.
    pub elapsed: Option<Duration>,
    method: String,
    url: String,
    request: Part,
    /// 0 until a reply has come.
    status: u16,
    reply: Part,
    fault: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Part {
    headers: Vec<Header>,
    body: Ends,
}

impl Recording {
    pub fn of(request: &Request<Bytes>) -> Self {
        let mut recording = Self {
            started: SystemTime::now(),
            elapsed: None,
            method: request.method().to_string(),
            url: url_of(request),
            request: Part::default(),
            status: 0,
            reply: Part::default(),
            fault: None,
        };
        recording.request.headers = headers(request.headers());
        recording.request.body.push(request.body());
        recording
    }

    /// For a client with a connection of its own, once it is done with the request.
    pub fn of_past(request: &Request<Bytes>, elapsed: Duration) -> Self {
        Self {
            started: SystemTime::now() - elapsed,
            elapsed: Some(elapsed),
            ..Self::of(request)
        }
    }

    pub fn add_reply(&mut self, reply: &Reply) {
        self.add_head(reply.status, &reply.headers);
        self.add_chunk(&reply.body);
        for Event { name, data } in &reply.events {
            let data = data.replace('\n', "\ndata: ");
            self.add_chunk(format!("event: {name}\ndata: {data}\n\n").as_bytes());
        }
    }

    pub fn add_head(&mut self, status: StatusCode, reply_headers: &HeaderMap) {
        self.status = status.as_u16();
        self.reply.headers = headers(reply_headers);
    }

    pub fn add_chunk(&mut self, chunk: &[u8]) {
        self.reply.body.push(chunk);
    }

    pub fn add_fault(&mut self, fault: &str) {
        self.fault = Some(fault.into());
    }

    pub fn end(&mut self) {
        self.elapsed = Some(self.started.elapsed().unwrap_or_default());
    }

    /// Whether it was still under way at that time, or began later.
    pub fn lasted_until(&self, time: SystemTime) -> bool {
        self.elapsed
            .is_none_or(|elapsed| self.started + elapsed >= time)
    }

    pub(super) fn memory(&self) -> usize {
        self.request.memory() + self.reply.memory() + OVERHEAD
    }

    /// As it is now, without secrets.
    pub fn masked(&self) -> Entry {
        let so_far = || self.started.elapsed().unwrap_or_default();
        Entry {
            started: self.started,
            elapsed: self.elapsed.unwrap_or_else(so_far),
            method: self.method.clone(),
            url: redact::text(&self.url),
            request: self.request.masked(),
            status: self.status,
            reply: self.reply.masked(),
            fault: self.fault.as_ref().map(redact::text),
        }
    }
}

impl Part {
    fn memory(&self) -> usize {
        self.headers.iter().map(Header::size).sum::<usize>() + self.body.kept()
    }

    fn masked(&self) -> Message {
        let masked = |header: &Header| Header {
            name: redact::traffic(&header.name),
            value: redact::text(&header.value),
        };
        Message {
            headers: self.headers.iter().map(masked).collect(),
            body: self.body.masked(),
        }
    }
}

/// People put tokens in a query, so none of its values is kept.
fn url_of(request: &Request<Bytes>) -> String {
    let uri = request.uri();
    let origin = match (uri.scheme_str(), uri.authority()) {
        (Some(scheme), Some(authority)) => format!("{scheme}://{authority}"),
        _ => {
            let host = request.headers().get(header::HOST);
            format!("http://{}", host.map(redact::text).unwrap_or_default())
        }
    };
    let Some(query) = uri.query() else {
        return format!("{origin}{}", uri.path());
    };
    let masked = |pair: &str| match pair.split_once('=') {
        Some((name, _)) => format!("{name}={MASK}"),
        None => MASK.into(),
    };
    let pairs: Vec<_> = query.split('&').map(masked).collect();
    format!("{origin}{}?{}", uri.path(), pairs.join("&"))
}

fn headers(headers: &HeaderMap) -> Vec<Header> {
    let header = |(name, value): (&HeaderName, &HeaderValue)| Header {
        name: name.to_string(),
        value: if is_credential(name, value) {
            MASK.into()
        } else {
            String::from_utf8_lossy(value.as_bytes()).into_owned()
        },
    };
    headers.iter().map(header).collect()
}

/// A gateway's own tokens and a server's cookies are known to us only by their headers' names.
fn is_credential(name: &HeaderName, value: &HeaderValue) -> bool {
    let only_sounds_so = [
        header::WWW_AUTHENTICATE,
        header::ACCESS_CONTROL_ALLOW_CREDENTIALS,
    ];
    value.is_sensitive()
        || (redact::is_secret_name(name.as_str()) && !only_sounds_so.contains(name))
}
