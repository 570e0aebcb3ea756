//! What a row has besides its verdict and notes, to show why.

use std::collections::BTreeSet;

use crate::trace::Transcript;

#[derive(Clone, Debug, Default)]
pub struct Details {
    /// For each finding of a scenario, the lines of its file.
    pub sources: Vec<String>,
    /// The URLs of the rules that its findings are about.
    pub rules: BTreeSet<String>,
    pub transcript: Transcript,
    /// A command that repeats this check alone.
    pub repeat: Option<String>,
}

impl From<Transcript> for Details {
    fn from(transcript: Transcript) -> Self {
        Self {
            transcript,
            ..Self::default()
        }
    }
}
