//! What a plugin says about itself, in a custom section that is read without compiling.

use std::collections::BTreeMap;

use serde::Deserialize;
use wasmparser::{Parser, Payload};

use crate::error::{Result, usage};

const SECTION: &str = "cf-integration-manifest";
/// Components for any patch release of this version of the WIT work.
const INTERFACE: &str = "0.2";

const REBUILD: &str = "get a newer release of the plugin, or build it again with the `sdk` \
    folder that \
    `cf-integration plugin new` writes; then run `cf-integration plugin lock`";

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Lane,
    Probe,
    Comparator,
    #[value(skip)]
    Audit,
    #[value(skip)]
    Differ,
    #[value(skip)]
    Linter,
    #[value(skip)]
    Contract,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lane => "lane",
            Self::Probe => "probe",
            Self::Comparator => "comparator",
            Self::Audit => "audit",
            Self::Differ => "differ",
            Self::Linter => "linter",
            Self::Contract => "contract",
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Manifest {
    pub name: String,
    pub version: semver::Version,
    pub kind: Kind,
    /// The settings that the plugin is given.
    #[serde(default)]
    pub settings: Vec<String>,
    /// Further settings, which only that runtime can honour. One for Docker makes `auto` choose it.
    #[serde(default)]
    pub process_settings: Vec<String>,
    #[serde(default)]
    pub docker_settings: Vec<String>,
    /// Those of `docker_settings` that also name the checkout of `live`, on any runtime.
    #[serde(default)]
    pub checkout_settings: Vec<String>,
    /// The user's secrets that it may refer to.
    #[serde(default)]
    pub secrets: Vec<String>,
    /// The programs and packages, images, and git repositories that its plans may name.
    #[serde(default)]
    pub programs: Vec<String>,
    #[serde(default)]
    pub images: Vec<String>,
    #[serde(default)]
    pub addresses: Vec<String>,
    long_name: Option<String>,
    title: Option<String>,
    #[serde(default)]
    aliases: Vec<String>,
    /// The service that each further name stands for in `stack logs`.
    #[serde(default)]
    service_aliases: BTreeMap<String, String>,
    /// The lane's gateway is also tested as a client.
    #[serde(default)]
    pub client_direction: bool,
}

impl Manifest {
    /// For a bundled component, which is known to be sound. It skips over the code.
    pub fn find_in(component: &[u8]) -> Result<Self> {
        let start = memchr::memmem::rfind(component, SECTION.as_bytes())
            .map_or(component.len(), |at| at + SECTION.len());
        let manifest = serde_json::Deserializer::from_slice(&component[start..])
            .into_iter()
            .next();
        manifest
            .and_then(Result::ok)
            .ok_or_else(|| usage!("a bundled plugin has no manifest"))
    }

    pub fn read(component: &[u8]) -> Result<Self> {
        if Parser::is_core_wasm(component) {
            return Err(usage!("it is a core WebAssembly module, not a component")
                .hint("build it for wasm32-wasip2"));
        }
        if !Parser::is_component(component) {
            return Err(usage!("it is not WebAssembly"));
        }
        let mut manifest = None;
        let mut exports = Vec::new();
        let damaged = |error| usage!("the component is damaged: {error}");
        for payload in Parser::new(0).parse_all(component) {
            match payload.map_err(damaged)? {
                Payload::CustomSection(section) if section.name() == SECTION => {
                    manifest = Some(Self::parse(section.data())?)
                }
                Payload::ComponentExportSection(section) => {
                    for export in section {
                        exports.extend(
                            export
                                .map_err(damaged)?
                                .name
                                .name
                                .strip_prefix("cf:integration/"),
                        );
                    }
                }
                _ => {}
            }
        }
        let manifest = manifest.ok_or_else(|| {
            usage!("the component has no manifest").hint("export the plugin with the SDK's macro")
        })?;
        let kind = manifest.kind.name();
        match exports
            .iter()
            .find_map(|export| export.strip_prefix(kind)?.strip_prefix('@'))
        {
            Some(version) if version.starts_with(&format!("{INTERFACE}.")) => Ok(manifest),
            Some(version) => {
                let error = usage!(
                    "it was built for version {version} of the plugin interface, and this \
                     program has {INTERFACE}"
                );
                Err(error.hint(REBUILD))
            }
            None => Err(usage!(
                "its manifest says that it is a {kind}, but it does not export that interface"
            )),
        }
    }

    pub(super) fn parse(json: &[u8]) -> Result<Self> {
        let manifest: Self = serde_json::from_slice(json)
            .map_err(|error| usage!("its manifest is invalid: {error}"))?;
        // Names become file names, beside those of the client direction and of `--url`.
        let unusable =
            |name: &&str| !is_plain_name(name) || ["all", "client", "url"].contains(name);
        if let Some(name) = manifest.names().find(unusable) {
            return Err(usage!("`{name}` cannot name a plugin")
                .hint("use lower-case letters, digits and hyphens"));
        }
        Ok(manifest)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.name]
            .into_iter()
            .chain(&self.long_name)
            .chain(&self.aliases)
            .map(String::as_str)
    }

    /// The name in files and result rows.
    pub fn long_name(&self) -> &str {
        self.long_name.as_ref().unwrap_or(&self.name)
    }

    /// Its first other name, or else its own.
    pub fn alias(&self) -> &str {
        self.aliases.first().unwrap_or(&self.name)
    }

    /// A service's own name, given that, an alias, or either as a container has it.
    pub fn service_called<'a>(&'a self, given: &'a str) -> &'a str {
        let name = given.strip_prefix("cf-").unwrap_or(given);
        self.service_aliases.get(name).map_or(name, String::as_str)
    }

    /// The name in reports.
    pub fn title(&self) -> &str {
        self.title.as_ref().unwrap_or(&self.name)
    }
}

pub fn is_plain_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && !name.starts_with('-')
        && name
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}
