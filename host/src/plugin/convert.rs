//! Between the contract's shared types and the host's own.

use serde_json::Value;
use wire::{Exchange, Fault, Outcome, redact};

use super::wit::types;
use crate::check::{Check, CheckId, Status};
use crate::error::{Error, failure};

/// Converts each item of a list.
pub fn each<T, U: From<T>>(items: impl IntoIterator<Item = T>) -> Vec<U> {
    items.into_iter().map(U::from).collect()
}

/// JSON text without the secrets in it.
pub fn json(value: &Value) -> String {
    redact::traffic(value.to_string())
}

impl From<Error> for types::Problem {
    fn from(error: Error) -> Self {
        Self {
            message: redact::text(error.to_string()),
            hint: error.hint,
        }
    }
}

impl From<types::Problem> for Error {
    fn from(problem: types::Problem) -> Self {
        let message = redact::excerpt(problem.message, 20_000);
        Self {
            hint: problem.hint,
            ..failure!("{message}")
        }
    }
}

impl From<Status> for types::Status {
    fn from(status: Status) -> Self {
        match status {
            Status::Success => Self::Success,
            Status::Failure => Self::Failure,
            Status::Warning => Self::Warning,
            Status::Skipped => Self::Skipped,
            Status::Info => Self::Info,
        }
    }
}

impl From<types::Status> for Status {
    fn from(status: types::Status) -> Self {
        match status {
            types::Status::Success => Self::Success,
            types::Status::Failure => Self::Failure,
            types::Status::Warning => Self::Warning,
            types::Status::Skipped => Self::Skipped,
            types::Status::Info => Self::Info,
        }
    }
}

impl From<CheckId> for types::CheckId {
    fn from(id: CheckId) -> Self {
        Self {
            scenario: id.scenario,
            check: id.check,
            name: id.name,
        }
    }
}

impl From<types::CheckId> for CheckId {
    fn from(id: types::CheckId) -> Self {
        Self {
            scenario: id.scenario,
            check: id.check,
            name: id.name,
        }
    }
}

impl From<&Check> for types::Check {
    fn from(check: &Check) -> Self {
        Self {
            id: check.id.clone().into(),
            status: check.status.into(),
            detail: redact::text(&check.detail),
            fault: check.fingerprint(),
            rule: check.rule.clone(),
        }
    }
}

impl From<types::Check> for Check {
    fn from(check: types::Check) -> Self {
        Self {
            fault: check.fault,
            rule: check.rule,
            ..Self::new(check.id.into(), check.status.into(), check.detail)
        }
    }
}

impl From<&Exchange> for types::Outcome {
    fn from(exchange: &Exchange) -> Self {
        match &exchange.outcome {
            Ok(Outcome::Success(result)) => Self::Success(json(result)),
            Ok(Outcome::ToolError(result)) => Self::ToolError(json(result)),
            Ok(Outcome::InputRequired(result)) => Self::InputRequired(json(result)),
            Ok(Outcome::Error(error)) => Self::Error(types::RpcError {
                code: error.code,
                message: redact::traffic(&error.message),
                data: error.data.as_ref().map(json),
            }),
            Ok(Outcome::Accepted) => Self::Accepted,
            Ok(Outcome::HttpError(status)) => Self::HttpError(status.as_u16()),
            Err(flaw) => Self::Flawed(types::Flaw {
                description: flaw.to_string(),
                result: exchange.reply.result().as_ref().map(json),
            }),
        }
    }
}

impl From<&Exchange> for types::Exchange {
    fn from(exchange: &Exchange) -> Self {
        let reply = &exchange.reply;
        let headers = reply.headers.iter();
        Self {
            outcome: exchange.into(),
            http_status: reply.status.as_u16(),
            headers: headers
                .map(|(name, value)| (name.to_string(), redact::traffic(value)))
                .collect(),
            response: reply.response().map(redact::traffic),
            messages: reply
                .server_messages()
                .map(|message| json(&message))
                .collect(),
            summary: exchange.summary(),
            label: exchange.label(),
            empty_body: reply.is_empty(),
        }
    }
}

/// For a fault that the policy has found to be the target's.
impl From<&Fault> for types::Exchange {
    fn from(fault: &Fault) -> Self {
        Self {
            outcome: types::Outcome::Unanswered,
            http_status: 0,
            headers: Vec::new(),
            response: None,
            messages: Vec::new(),
            summary: redact::text(fault.to_string()),
            label: fault.kind.label().into(),
            empty_body: true,
        }
    }
}
