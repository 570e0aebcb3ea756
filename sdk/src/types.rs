use serde_json::Value;

pub use crate::bindings::lane::cf::integration::types::{
    Check, CheckId, Exchange, Flaw, Outcome, Problem, RpcError, Status,
};

/// A value, or the reason why the plugin could not do its job.
pub type Result<T> = std::result::Result<T, Problem>;

/// The value of a setting that the manifest names.
pub fn setting<'a>(settings: &'a [(String, String)], name: &str) -> Option<&'a str> {
    let (_, value) = settings.iter().find(|(key, _)| key == name)?;
    Some(value)
}

impl Problem {
    /// A problem with its cause.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            hint: None,
        }
    }

    /// Adds the user's next step.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }
}

impl From<serde_json::Error> for Problem {
    fn from(error: serde_json::Error) -> Self {
        Self::new(format!("unexpected JSON: {error}"))
    }
}

impl Check {
    /// A check whose detail also says what its fault is.
    pub fn new(scenario: &str, check: &str, status: Status, detail: impl Into<String>) -> Self {
        let id = CheckId {
            scenario: scenario.into(),
            check: check.into(),
            name: String::new(),
        };
        Self {
            id,
            status,
            detail: detail.into(),
            fault: None,
            rule: None,
        }
    }

    /// Says what is wrong in words that are the same in every run, for baselines.
    pub fn fault(self, fault: impl Into<String>) -> Self {
        Self {
            fault: Some(fault.into()),
            ..self
        }
    }

    /// Links to the rule that is checked.
    pub fn rule(self, url: &str) -> Self {
        Self {
            rule: Some(url.into()),
            ..self
        }
    }

    /// Whether it is a failure or a warning.
    pub fn is_finding(&self) -> bool {
        matches!(self.status, Status::Failure | Status::Warning)
    }
}

impl Exchange {
    /// The result, if the host's judge found it good.
    pub fn result(&self) -> Option<Value> {
        match &self.outcome {
            Outcome::Success(result) => result.parse().ok(),
            _ => None,
        }
    }

    /// The result, even if it is a tool error, incomplete or flawed.
    pub fn any_result(&self) -> Option<Value> {
        let result = match &self.outcome {
            Outcome::Success(result)
            | Outcome::ToolError(result)
            | Outcome::InputRequired(result) => result,
            Outcome::Flawed(flaw) => flaw.result.as_ref()?,
            _ => return None,
        };
        result.parse().ok()
    }
}
