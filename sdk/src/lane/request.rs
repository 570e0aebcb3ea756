//! A builder for set-up requests.

use serde_json::Value;

use super::{Address, Reply, Request, Template};
use crate::host::send;
use crate::{Problem, Result};

impl Request {
    /// A request without a body or a credential.
    pub fn new(to: Address, method: &str, path: impl Into<String>) -> Self {
        Self {
            to,
            method: method.into(),
            path: path.into(),
            bearer: None,
            body: None,
            inject: Vec::new(),
            capture: Vec::new(),
        }
    }

    /// Sends this secret as the bearer token.
    pub fn bearer(self, secret: &str) -> Self {
        Self {
            bearer: Some(secret.into()),
            ..self
        }
    }

    /// Sets the body.
    pub fn json(self, body: &Value) -> Self {
        Self {
            body: Some(body.to_string()),
            ..self
        }
    }

    /// Has the host replace the value at a JSON pointer in the body.
    pub fn inject(mut self, pointer: &str, value: Template) -> Self {
        self.inject.push((pointer.into(), value));
        self
    }

    /// Has the host keep the text at a JSON pointer in the reply as a secret.
    pub fn capture(mut self, pointer: &str, secret: &str) -> Self {
        self.capture.push((pointer.into(), secret.into()));
        self
    }

    /// Sends the request. Any HTTP status is a reply.
    pub fn send(&self) -> Result<Reply> {
        send(self)
    }

    /// The JSON of a 2xx reply to this request. Any other is a problem that quotes it.
    pub fn accept(&self, reply: &Reply) -> Result<Value> {
        let value = match reply.body.trim() {
            "" => Some(Value::Null),
            body => body.parse().ok(),
        };
        if let Some(value) = value
            && (200..300).contains(&reply.status)
        {
            return Ok(value);
        }
        let start: String = reply.body.chars().take(400).collect();
        let Self {
            to, method, path, ..
        } = self;
        Err(Problem::new(format!(
            "{} answered {method} {path} with HTTP {}: {start}",
            to.service, reply.status
        )))
    }
}
