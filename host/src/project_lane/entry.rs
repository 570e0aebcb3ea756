//! A lane as the project file has it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_saphyr::Spanned;
use wire::Revision;

use crate::lane::Layout;
use crate::servers::CommandLine;

/// With the line that it is on.
pub type Text = Spanned<String>;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct LaneEntry {
    #[schemars(with = "Option<CommandLine>")]
    pub command: Option<Spanned<CommandLine>>,
    /// A pinned package from PyPI, which has the command's program.
    #[schemars(with = "Option<String>")]
    pub install: Option<Text>,
    /// Pins for that package's dependencies.
    #[serde(default)]
    pub constraints: Vec<String>,
    pub image: Option<String>,
    /// The one that it listens on inside the image.
    pub port: Option<u16>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, String>")]
    pub env: BTreeMap<String, Text>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, String>")]
    pub files: BTreeMap<String, Text>,
    /// A path whose GET succeeds once it is ready.
    #[schemars(with = "Option<String>")]
    pub ready: Option<Text>,
    #[schemars(with = "Option<String>")]
    pub path: Option<Text>,
    #[schemars(with = "Option<String>")]
    pub bearer: Option<Text>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, String>")]
    pub headers: BTreeMap<String, Text>,
    #[serde(default)]
    pub prefix: String,
    #[schemars(with = "Option<String>")]
    pub protocol_version: Option<Revision>,
    /// The bearer token of each.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, String>")]
    pub identities: BTreeMap<String, Text>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<Layout, LayoutEntry>")]
    pub layouts: BTreeMap<Layout, Spanned<LayoutEntry>>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct LayoutEntry {
    #[schemars(with = "String")]
    pub path: Text,
    /// Without one, the lane's.
    pub prefix: Option<String>,
    pub second_prefix: Option<String>,
}
