//! Why a step failed.

use std::fmt::Display;

use wire::{Exchange, Fault};

use super::matcher::Mismatch;

pub struct Unmet {
    /// What was expected, and what came.
    pub detail: String,
    /// What came, for a baseline.
    pub fault: String,
    /// No reply or a broken one, which fails even a step that is only advice.
    pub is_grave: bool,
    /// To the expectation that is not met. It is empty for the step as a whole.
    pub pointer: String,
}

impl Unmet {
    pub fn new(expected: impl Display, actual: impl Display, fault: impl Into<String>) -> Self {
        Self {
            detail: format!("expected {expected}\n  actual {actual}"),
            fault: fault.into(),
            pointer: String::new(),
            is_grave: false,
        }
    }

    /// For a reply of another kind than the step expects.
    pub fn by_reply(expected: impl Display, exchange: &Exchange) -> Self {
        Self::new(expected, exchange.summary(), exchange.label())
    }

    pub fn within(self, context: impl Display) -> Self {
        Self {
            detail: format!("{context}\n{}", self.detail),
            ..self
        }
    }
}

impl From<Mismatch<'_>> for Unmet {
    fn from(mismatch: Mismatch) -> Self {
        Self {
            detail: mismatch.to_string(),
            fault: mismatch.fault(),
            pointer: mismatch.path.clone(),
            is_grave: false,
        }
    }
}

/// For a fault that the policy has found to be the target's.
impl From<Fault> for Unmet {
    fn from(fault: Fault) -> Self {
        Self {
            detail: fault.to_string(),
            fault: fault.kind.label().into(),
            is_grave: true,
            pointer: String::new(),
        }
    }
}
