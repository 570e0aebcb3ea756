//! What the project file says about `check`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::part::Part;

/// It stands at the top of the file, or in a target.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct CheckEntry {
    pub skip: Vec<Part>,
    pub scenarios: Vec<PathBuf>,
    pub tools: Vec<String>,
    pub exclude_tools: Vec<String>,
    pub examples: Option<NonZeroUsize>,
    pub seed: Option<u64>,
    /// The variable that holds each one's token.
    pub identities: BTreeMap<String, String>,
}
