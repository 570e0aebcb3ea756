//! Why a request got no reply that could be judged.

use std::error::Error;
use std::fmt;
use std::time::SystemTime;

/// What happened. [`crate::policy`] says whose fault each kind is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The URL, header or request that the user wrote cannot be sent.
    BadInput,
    /// This machine ran out of something, such as open files.
    Local,
    /// The reply is past one of our own limits.
    OverLimit,
    /// Nothing took the connection.
    Unreachable,
    Redirected,
    /// HTTP 401.
    Unauthorized,
    /// HTTP 403.
    Forbidden,
    /// HTTP 429.
    Throttled,
    /// HTTP 502, 503 or 504.
    Unavailable,
    /// The reply lacks the header that proves which backend sent it.
    WrongBackend,
    /// The target answers HTTP, but not MCP in the revision that was asked for.
    NoHandshake,
    /// The connection closed before the reply was complete.
    Dropped,
    TimedOut,
    /// The server's process ended, or stopped listening, while it had the request.
    Died,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    /// The user's next step.
    pub hint: Option<String>,
    /// The end of the server's log, where we have it.
    pub log: Option<String>,
}

/// The end of a server that we started, and did not stop.
#[derive(Clone)]
pub struct Death {
    pub at: SystemTime,
    /// With the end of the log.
    pub fault: Fault,
}

impl FaultKind {
    /// A few words that are the same each time, by which faults can be counted and recorded.
    pub fn label(self) -> &'static str {
        match self {
            Self::BadInput => "cannot be sent",
            Self::Local => "out of resources",
            Self::OverLimit => "reply too large",
            Self::Unreachable => "cannot connect",
            Self::Redirected => "redirected",
            Self::Unauthorized => "HTTP 401",
            Self::Forbidden => "HTTP 403",
            Self::Throttled => "HTTP 429",
            Self::Unavailable => "unavailable",
            Self::WrongBackend => "wrong backend",
            Self::NoHandshake => "no handshake",
            Self::Dropped => "connection closed",
            Self::TimedOut => "timed out",
            Self::Died => "the server died",
        }
    }
}

impl Fault {
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            hint: None,
            log: None,
        }
    }

    /// A fault that a library reported, with all its causes.
    pub fn caused_by(kind: FaultKind, what: impl fmt::Display, cause: &dyn Error) -> Self {
        let mut message = format!("{what}: {cause}");
        let mut source = cause.source();
        while let Some(cause) = source {
            message += &format!(": {cause}");
            source = cause.source();
        }
        Self::new(kind, message)
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }

    /// Says what was being done.
    pub fn within(self, what: impl fmt::Display) -> Self {
        Self {
            message: format!("{what}: {}", self.message),
            ..self
        }
    }

    /// Adds what the server said.
    pub fn quoting(self, reply: impl fmt::Display) -> Self {
        Self {
            message: format!("{} ({reply})", self.message),
            ..self
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)?;
        match &self.log {
            Some(log) => write!(formatter, "\n{log}"),
            None => Ok(()),
        }
    }
}

impl Error for Fault {}
