//! Why a step failed.

use std::fmt::Display;

use wire::{Exchange, Fault};

use crate::matcher::Mismatch;

pub struct Unmet {
    /// What was expected, and what came.
    pub detail: String,
    /// What came, for a baseline.
    pub fault: String,
    pub weight: Weight,
    /// To the expectation that is not met. It is empty for the step as a whole.
    pub pointer: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    /// A warning, whatever the step says.
    Mild,
    Usual,
    /// No reply or a broken one, which fails even a step that is only advice.
    Grave,
}

impl Unmet {
    pub fn new(expected: impl Display, actual: impl Display, fault: impl Into<String>) -> Self {
        Self {
            detail: format!("expected {expected}\n  actual {actual}"),
            fault: fault.into(),
            pointer: String::new(),
            weight: Weight::Usual,
        }
    }

    /// For a reply of another kind than the step expects.
    pub fn by_reply(expected: impl Display, exchange: &Exchange) -> Self {
        Self::new(expected, exchange.summary(), exchange.label())
    }

    pub fn weighing(self, weight: Weight) -> Self {
        Self { weight, ..self }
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
            weight: Weight::Usual,
        }
    }
}

/// For a fault that the policy has found to be the target's.
impl From<Fault> for Unmet {
    fn from(fault: Fault) -> Self {
        Self {
            detail: fault.to_string(),
            fault: fault.kind.label().into(),
            weight: Weight::Grave,
            pointer: String::new(),
        }
    }
}
