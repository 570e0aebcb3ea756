//! What a command found out about a target, before any baseline is applied.

use std::fmt;

use crate::fingerprint::fingerprint;

/// Why a check is skipped over stdio.
pub const ABOUT_HTTP: &str = "it is about HTTP, which the target does not speak";
/// The row for what a server writes to stdout that is no message.
pub const STDOUT_ROW: &str = "only-messages-on-stdout";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success,
    Failure,
    /// Advice.
    Warning,
    Skipped,
    Info,
}

/// The checks of one scenario share a row.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CheckId {
    pub scenario: String,
    pub check: String,
    /// Tells apart the runner's checks that share an id.
    pub name: String,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub id: CheckId,
    pub status: Status,
    /// For people.
    pub detail: String,
    /// What is wrong, where the detail says more than that.
    pub fault: Option<String>,
    /// The URL of the rule that is checked.
    pub rule: Option<String>,
    /// Skipped by the user's choice, or as the transport cannot carry it. So no pass is lost.
    pub is_deselected: bool,
}

impl Status {
    /// As the runner and baselines spell it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Success => "SUCCESS",
            Self::Failure => "FAILURE",
            Self::Warning => "WARNING",
            Self::Skipped => "SKIPPED",
            Self::Info => "INFO",
        }
    }

    pub fn from_word(word: &str) -> Option<Self> {
        let all = [
            Self::Success,
            Self::Failure,
            Self::Warning,
            Self::Skipped,
            Self::Info,
        ];
        all.into_iter()
            .find(|status| status.word().eq_ignore_ascii_case(word))
    }

    pub fn is_finding(self) -> bool {
        matches!(self, Self::Failure | Self::Warning)
    }

    /// Whether anything was looked at.
    pub fn is_checked(self) -> bool {
        self == Self::Success || self.is_finding()
    }
}

impl CheckId {
    pub fn new(scenario: &str, check: &str) -> Self {
        Self {
            scenario: scenario.into(),
            check: check.into(),
            name: String::new(),
        }
    }
}

impl fmt::Display for CheckId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.scenario, self.check)
    }
}

impl Check {
    pub fn new(id: CheckId, status: Status, detail: impl Into<String>) -> Self {
        Self {
            id,
            status,
            detail: detail.into(),
            fault: None,
            rule: None,
            is_deselected: false,
        }
    }

    pub fn deselected(id: CheckId, reason: impl Into<String>) -> Self {
        Self {
            is_deselected: true,
            ..Self::new(id, Status::Skipped, reason)
        }
    }

    pub fn with_fault(self, fault: impl Into<String>) -> Self {
        Self {
            fault: Some(fault.into()),
            ..self
        }
    }

    /// What a baseline records of a finding.
    pub fn fingerprint(&self) -> Option<String> {
        let fault = self.fault.as_ref().unwrap_or(&self.detail);
        self.status.is_finding().then(|| fingerprint(fault))
    }
}
