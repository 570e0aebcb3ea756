//! One request and its reply, fit to be shown and stored.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sse_core::{SseDecoder, SseEvent};

use super::Content;

/// It holds no secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub started: SystemTime,
    pub elapsed: Duration,
    /// HTTP's method.
    pub method: String,
    pub url: String,
    pub request: Message,
    /// 0 if no reply came.
    pub status: u16,
    pub reply: Message,
    /// Why the reply did not come, or broke off.
    pub fault: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    pub headers: Vec<Header>,
    pub body: Content,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub name: String,
    pub value: String,
}

impl Entry {
    pub fn ended(&self) -> SystemTime {
        self.started + self.elapsed
    }

    /// Its status and headers are then ours, and not the server's.
    pub fn is_stdio(&self) -> bool {
        self.url == crate::stdio::URL
    }

    /// The request's body, or null if that is no JSON.
    pub fn sent(&self) -> Value {
        self.request.body.text.parse().unwrap_or_default()
    }

    /// The reply's last message, or null if that is no JSON.
    pub fn response(&self) -> Value {
        let last = self.reply.payloads().pop().unwrap_or_default();
        last.parse().unwrap_or_default()
    }

    /// The status, or why there is none.
    pub fn outcome(&self) -> String {
        match (self.status, &self.fault) {
            (0, Some(fault)) => format!("no reply: {fault}"),
            (0, None) => "no reply before the client gave up".into(),
            (_, Some(fault)) if self.is_stdio() => fault.clone(),
            (status, Some(fault)) => format!("HTTP {status}, and then: {fault}"),
            (_, None) if self.is_stdio() => "answered".into(),
            (status, None) => format!("HTTP {status}"),
        }
    }
}

impl Message {
    pub fn header(&self, name: &str) -> Option<&str> {
        let header = self.headers.iter().find(|header| header.name == name)?;
        Some(&header.value)
    }

    pub fn is_stream(&self) -> bool {
        let content_type = self.header("content-type").unwrap_or_default();
        content_type.to_lowercase().starts_with("text/event-stream")
    }

    /// The data of each event of a stream, or else the one body.
    pub fn payloads(&self) -> Vec<String> {
        let mut payloads = Vec::new();
        if self.is_stream() {
            let mut decoder = SseDecoder::new();
            let mut rest = self.body.text.as_bytes();
            while let Some(event) = decoder.next(&mut rest) {
                if let Ok(SseEvent::Message(event)) = event {
                    payloads.push(event.data);
                }
            }
            payloads.retain(|payload| !payload.trim().is_empty());
        }
        if payloads.is_empty() && !self.body.text.is_empty() {
            payloads.push(self.body.text.clone());
        }
        payloads
    }
}

impl std::fmt::Display for Message {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        for Header { name, value } in &self.headers {
            write!(formatter, "\n{name}: {value}")?;
        }
        if !self.body.text.is_empty() {
            write!(formatter, "\n\n{}", self.body.text.trim_end())?;
        }
        Ok(())
    }
}

impl Header {
    pub fn size(&self) -> usize {
        self.name.len() + self.value.len()
    }
}
