//! A lane as the project file has it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_saphyr::Spanned;
use wire::Revision;

use crate::lane::Layout;
use crate::servers::CommandLine;

/// With the line that it is on.
pub type Text = Spanned<String>;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct LaneEntry {
    pub command: Option<Spanned<CommandLine>>,
    /// A pinned package from PyPI, which has the command's program.
    pub install: Option<Text>,
    /// Pins for that package's dependencies.
    #[serde(default)]
    pub constraints: Vec<String>,
    pub image: Option<String>,
    /// The one that it listens on inside the image.
    pub port: Option<u16>,
    #[serde(default)]
    pub env: BTreeMap<String, Text>,
    #[serde(default)]
    pub files: BTreeMap<String, Text>,
    /// A path whose GET succeeds once it is ready.
    pub ready: Option<Text>,
    pub path: Option<Text>,
    pub bearer: Option<Text>,
    #[serde(default)]
    pub headers: BTreeMap<String, Text>,
    #[serde(default)]
    pub prefix: String,
    pub protocol_version: Option<Revision>,
    /// The bearer token of each.
    #[serde(default)]
    pub identities: BTreeMap<String, Text>,
    #[serde(default)]
    pub layouts: BTreeMap<Layout, Spanned<LayoutEntry>>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct LayoutEntry {
    pub path: Text,
    /// Without one, the lane's.
    pub prefix: Option<String>,
    pub second_prefix: Option<String>,
}
