//! One cause of failure in one tool, with the smallest call that shows it.

use serde_json::Value;

use super::caller::Attempt;
use crate::symptom::{Kind, Symptom};
use crate::trace::Transcript;

pub struct Finding {
    pub symptom: Symptom,
    pub arguments: Value,
    /// Further lines for its row.
    pub remarks: Vec<String>,
    pub transcript: Transcript,
    pub needs_two_callers: bool,
}

impl Finding {
    pub fn without_reply(kind: Kind, arguments: Value) -> Self {
        Self {
            symptom: Symptom::new(kind),
            arguments,
            remarks: Vec::new(),
            transcript: Transcript::default(),
            needs_two_callers: false,
        }
    }

    pub async fn of(symptom: Symptom, attempt: &Attempt) -> Self {
        let mut finding = Self::without_reply(symptom.kind, attempt.arguments.clone());
        // With noise the reply itself is a good one, which is kept nowhere.
        if symptom.kind != Kind::Noise {
            finding.transcript = attempt.transcript().await;
        }
        if let Err(fault) = &attempt.reply {
            finding.remarks.push(fault.message.clone());
        }
        Self { symptom, ..finding }
    }
}
