//! How one request is sent and read, and what comes of it.

use std::time::Duration;

use bytes::Bytes;
use serde_json::Value;
use url::Url;

use crate::http::{HeaderName, HeaderValue, Method};
use crate::{Flaw, Outcome, Reply, redact};

#[derive(Clone, Default)]
pub struct Options {
    /// These replace any others of their name, the credential's too. No value takes one out.
    pub headers: Vec<(HeaderName, Option<HeaderValue>)>,
    /// A status such as 401 or 502 is then a reply like any other, and not a fault.
    pub any_status: bool,
    pub until: Until,
    /// In place of the endpoint's timeout. A stream is then judged as far as it has come.
    pub stream_time: Option<Duration>,
    /// Also takes a response in an event that is not named `message`, which clients ignore.
    pub any_event_name: bool,
}

/// How far a reply is read.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Until {
    #[default]
    Response,
    /// Or the response, if that comes first.
    Events(usize),
    /// The same, and the request is then cancelled.
    CancelAfter(usize),
}

/// An HTTP request in a session, which need not be MCP.
pub struct RawRequest {
    pub method: Method,
    /// On the endpoint's own origin. None means the endpoint itself.
    pub url: Option<Url>,
    pub body: Bytes,
}

/// A reply, and the judge's verdict on it.
pub struct Exchange {
    pub reply: Reply,
    pub outcome: Result<Outcome, Flaw>,
    /// What a stateless server asked for, and was given, before this reply.
    pub input_requests: Vec<Value>,
}

impl Exchange {
    /// The result, if it is a good one.
    pub fn success(&self) -> Option<&Value> {
        match &self.outcome {
            Ok(Outcome::Success(result)) => Some(result),
            _ => None,
        }
    }

    /// The flaw, if there is one, then the status and the start of the body.
    pub fn summary(&self) -> String {
        match &self.outcome {
            Ok(_) => self.reply.summary(),
            Err(flaw) => format!("{flaw}, in {}", self.reply.summary()),
        }
    }

    /// What kind of reply it is, with an error's own words, but without the rest of the body.
    pub fn label(&self) -> String {
        let status = self.reply.status;
        let outcome = match &self.outcome {
            Ok(outcome) => outcome,
            Err(flaw) => return flaw.to_string(),
        };
        let kind = match outcome {
            Outcome::Error(_) if !status.is_success() => {
                format!("HTTP {} with {}", status.as_u16(), outcome.label())
            }
            Outcome::Accepted => format!("HTTP {}", status.as_u16()),
            _ => outcome.label(),
        };
        let words = match outcome {
            Outcome::Error(error) => &error.message,
            Outcome::ToolError(result) => result["content"][0]["text"].as_str().unwrap_or_default(),
            _ => "",
        };
        if words.is_empty() {
            kind
        } else {
            format!("{kind}: {}", redact::excerpt(words, 200))
        }
    }
}
