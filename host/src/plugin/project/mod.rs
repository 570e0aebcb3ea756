//! The user's project file, which names and grants, and the lock file, which pins.

mod download;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use semver::{Version, VersionReq};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_saphyr::Spanned;

use super::{Grants, Origin, Plugin};
use crate::error::{Result, usage};
use crate::files::{self, MIB};
use crate::project_lane::LaneEntry;
use crate::servers::CheckEntry;
use crate::servers::TargetEntry;
use crate::yaml;

pub const PROJECT_FILE: &str = "cf-integration.yml";
const MISNAMED_FILE: &str = "cf-integration.yaml";
pub const LOCK_FILE: &str = "cf-integration.lock";
pub const BUNDLED_SOURCE: &str = "bundled";
pub const SIZE_LIMIT: usize = 64 * MIB;
const LOCK_FORMAT: u32 = 1;
const ACCEPT: &str = "if the change is meant, `cf-integration plugin lock` accepts it";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectFile {
    plugins: Option<BTreeMap<String, Entry>>,
    #[schemars(with = "Option<BTreeMap<String, TargetEntry>>")]
    targets: Option<BTreeMap<String, Spanned<TargetEntry>>>,
    #[schemars(with = "Option<BTreeMap<String, LaneEntry>>")]
    lanes: Option<BTreeMap<String, Spanned<LaneEntry>>>,
    check: Option<CheckEntry>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Entry {
    /// A path or an HTTPS URL. Without one, the entry is for a bundled plugin or for `--plugin`.
    source: Option<String>,
    #[schemars(with = "Option<String>")]
    version: Option<VersionReq>,
    pub allow: Grants,
    #[schemars(with = "BTreeMap<String, Value>")]
    pub settings: BTreeMap<String, String>,
}

impl Entry {
    pub fn source(&self) -> Option<&str> {
        self.source
            .as_deref()
            .filter(|source| *source != BUNDLED_SOURCE)
    }
}

#[derive(Serialize, Deserialize)]
struct LockFile {
    format: u32,
    plugins: BTreeMap<String, Pin>,
}

#[derive(Serialize, Deserialize)]
struct Pin {
    version: Version,
    source: String,
    digest: String,
}

pub struct Project {
    root: PathBuf,
    pub entries: BTreeMap<String, Entry>,
    pub targets: BTreeMap<String, Spanned<TargetEntry>>,
    pub lanes: BTreeMap<String, Spanned<LaneEntry>>,
    pub check: CheckEntry,
    pins: BTreeMap<String, Pin>,
}

fn text_of(path: &Path) -> Result<String> {
    if path.exists() {
        files::read_text(path, MIB).map_err(|error| error.into_usage())
    } else {
        Ok(String::new())
    }
}

impl Project {
    pub fn load(root: &Path) -> Result<Self> {
        if root.join(MISNAMED_FILE).exists() && !root.join(PROJECT_FILE).exists() {
            return Err(
                usage!("{MISNAMED_FILE} is not read").hint(format!("rename it to {PROJECT_FILE}"))
            );
        }
        let [project, lock] = [PROJECT_FILE, LOCK_FILE].map(|name| text_of(&root.join(name)));
        let project: Option<ProjectFile> = yaml::parse(&project?, PROJECT_FILE)?;
        let lock: Option<LockFile> = yaml::parse(&lock?, LOCK_FILE)
            .map_err(|error| error.hint("delete it, and run `cf-integration plugin lock`"))?;
        if lock.as_ref().is_some_and(|lock| lock.format != LOCK_FORMAT) {
            return Err(usage!("{LOCK_FILE} was written by a newer release").hint("upgrade"));
        }
        let project = project.unwrap_or_default();
        Ok(Self {
            root: root.into(),
            entries: project.plugins.unwrap_or_default(),
            targets: project.targets.unwrap_or_default(),
            lanes: project.lanes.unwrap_or_default(),
            check: project.check.unwrap_or_default(),
            pins: lock.map(|lock| lock.plugins).unwrap_or_default(),
        })
    }

    /// A plugin's bytes. A download is the pinned one, from the cache where it can be.
    pub fn read(&self, name: &str, source: &str) -> Result<Vec<u8>> {
        if !source.contains("://") {
            if !self.root.join(source).exists() {
                let error = usage!("{PROJECT_FILE} names the file {source}, which is not there");
                return Err(error.hint(
                    "build it, or run `cf-integration plugin add` where it is, and commit the copy",
                ));
            }
            return self.read_afresh(source);
        }
        let pin = self.pins.get(name).filter(|pin| pin.source == source);
        let pin = pin.ok_or_else(|| {
            usage!("the download of `{name}` is not in {LOCK_FILE}")
                .hint("`cf-integration plugin lock` pins it")
        })?;
        download::cached(&pin.digest).map_or_else(|| self.read_afresh(source), Ok)
    }

    pub fn read_afresh(&self, source: &str) -> Result<Vec<u8>> {
        if source.contains("://") {
            download::fetch(source)
        } else {
            files::read(&self.root.join(source), SIZE_LIMIT).map_err(|error| error.into_usage())
        }
    }

    /// Holds a plugin to the name and the version that its entry asks for.
    pub fn check_entry(&self, name: &str, plugin: &Plugin) -> Result<()> {
        let own = &plugin.manifest.name;
        let version = &plugin.manifest.version;
        if own != name {
            return Err(usage!(
                "{PROJECT_FILE} names `{name}`, but that plugin calls itself `{own}`"
            ));
        }
        match self
            .entries
            .get(name)
            .and_then(|entry| entry.version.as_ref())
            .filter(|wanted| !wanted.matches(version))
        {
            Some(wanted) => Err(usage!(
                "the plugin `{name}` is {version}, and {PROJECT_FILE} asks for {wanted}"
            )),
            None => Ok(()),
        }
    }

    /// Holds bytes to their pin, before they are read as anything. With `strict` there must be one.
    pub fn check_pin(&self, name: &str, source: &str, bytes: &[u8], strict: bool) -> Result<()> {
        let Some(pin) = self.pins.get(name) else {
            return if strict {
                Err(usage!("--locked: the plugin `{name}` is not in {LOCK_FILE}").hint(ACCEPT))
            } else {
                Ok(())
            };
        };
        let found = format!("sha256:{}", files::sha256(bytes));
        if pin.source == BUNDLED_SOURCE && source == BUNDLED_SOURCE && pin.digest != found {
            let error = usage!(
                "{LOCK_FILE} pins the bundled `{name}` {} of another release\n  locked {}\n   found {found}",
                pin.version,
                pin.digest
            );
            return Err(
                error.hint("to upgrade, run `cf-integration plugin lock` and commit the file")
            );
        }
        if pin.digest != found || (strict && pin.source != source) {
            let error = usage!(
                "the plugin `{name}` has changed\n  locked {} from {}\n   found {found} from {source}",
                pin.digest,
                pin.source
            );
            return Err(error.hint(ACCEPT));
        }
        Ok(())
    }

    pub fn write_lock(&self, plugins: &[Plugin]) -> Result<()> {
        let pin = |plugin: &Plugin| {
            let source = if let Origin::Project(source) = &plugin.origin {
                source
            } else {
                BUNDLED_SOURCE
            };
            let pin = Pin {
                version: plugin.manifest.version.clone(),
                source: source.into(),
                digest: format!("sha256:{}", plugin.digest()),
            };
            (plugin.manifest.name.clone(), pin)
        };
        let lock = LockFile {
            format: LOCK_FORMAT,
            plugins: plugins.iter().map(pin).collect(),
        };
        files::write(
            &self.root.join(LOCK_FILE),
            format!(
                "# Written by `cf-integration plugin lock`.\n{}",
                yaml::render(&lock)?
            ),
        )
    }

    /// Names a plugin in the project file. All else there stays, comments too.
    pub fn add(&self, plugin: &Plugin, source: &str, grants: Option<Grants>) -> Result<()> {
        let path = self.root.join(PROJECT_FILE);
        let name = &plugin.manifest.name;
        let old = text_of(&path)?;
        let mut file: Value = yaml::parse::<Option<Map<_, _>>>(&old, PROJECT_FILE)?
            .unwrap_or_default()
            .into();
        // Read without types, a requirement such as 1.10 would come back as 1.1.
        for (other, entry) in &self.entries {
            let written = &mut file["plugins"][other];
            if let Some(wanted) = &entry.version {
                written["version"] = wanted.to_string().into();
            }
            for (key, value) in &entry.settings {
                written["settings"][key] = value.as_str().into();
            }
        }
        for (target, entry) in &self.targets {
            for (key, values) in [("env", &entry.value.env), ("headers", &entry.value.headers)] {
                if !values.is_empty() {
                    file["targets"][target][key] = json!(values);
                }
            }
        }
        for (lane, entry) in &self.lanes {
            for (name, value) in &entry.value.env {
                file["lanes"][lane]["env"][name] = value.value.as_str().into();
            }
        }
        let entry = &mut file["plugins"][name];
        entry["source"] = source.into();
        entry["version"] = format!("^{}", plugin.manifest.version).into();
        if let Some(grants) = grants
            && !grants.is_empty()
        {
            entry["allow"] = json!(grants);
        }
        files::write(
            &path,
            yaml::carry_comments(&old, &yaml::render(&yaml::Plain(&file))?, &[]),
        )
    }
}
