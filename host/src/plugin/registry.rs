//! Which plugin a name stands for: one given with `--plugin`, the project's, or the bundled one.
//! Only those that a command uses are read, and a failure never falls through to the next.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::sync::OnceCell;
use wasmtime::component::Component;

use super::manifest::{Kind, Manifest};
use super::project::{BUNDLED_SOURCE, PROJECT_FILE, Project, SIZE_LIMIT};
use crate::error::{Result, usage};
use crate::project_lane::{LaneEntry, ProjectLane};
use crate::settings::{self, Settings};
use crate::{files, redact};
use serde_saphyr::Spanned;

macro_rules! bundled {
    ($($name:literal),*) => {
        [$((
            $name,
            include_bytes!(concat!("../../../plugins/dist/", $name, ".wasm")),
        )),*]
    };
}

static BUNDLED: [(&str, &[u8]); 9] = bundled![
    "fixture-direct",
    "controlplane",
    "dataplane",
    "mcp-probe",
    "conformance-gate",
    "locust-audit",
    "mcp-diff",
    "mcp-catalog",
    "mcp-contract"
];

fn bundled_bytes(name: &str) -> Option<&'static [u8]> {
    BUNDLED
        .iter()
        .find(|(own, _)| *own == name)
        .map(|(_, bytes)| *bytes)
}

#[derive(PartialEq)]
pub enum Origin {
    Override(PathBuf),
    Project(String),
    Bundled,
}

pub struct Plugin {
    pub manifest: Manifest,
    pub origin: Origin,
    /// Those that the manifest names, and those in the project file.
    pub settings: Vec<(String, String)>,
    pub has_bundled_name: bool,
    /// A bundled plugin comes with its grants, and so does a file given in its place by flag.
    pub is_trusted: bool,
    /// A lane of the project file, which has no component.
    pub project_lane: Option<ProjectLane>,
    pub(super) bytes: Cow<'static, [u8]>,
    pub(super) time_limit: Duration,
    pub(super) compiled: OnceCell<Component>,
    digest: OnceLock<String>,
}

impl Plugin {
    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| files::sha256(&self.bytes))
    }

    /// Its line among the things tested.
    pub fn fact(&self) -> (String, String) {
        let Manifest { name, version, .. } = &self.manifest;
        if self.project_lane.is_some() {
            return (format!("lane {name}"), format!("from {PROJECT_FILE}"));
        }
        (
            format!("plugin {name}"),
            format!("{version} sha256:{}", self.digest()),
        )
    }
}

pub struct Plugins {
    pub project: Project,
    settings: Arc<Settings>,
    locked: bool,
    overrides: Vec<Arc<Plugin>>,
    /// Their aliases, and the names of the user's secrets, are needed whichever of them run.
    bundled_manifests: Vec<Manifest>,
    loaded: Mutex<BTreeMap<String, Arc<Plugin>>>,
}

impl Plugins {
    pub fn load(overrides: &[PathBuf], locked: bool, settings: Arc<Settings>) -> Result<Self> {
        if locked && !overrides.is_empty() {
            return Err(usage!("--locked refuses --plugin")
                .hint("`cf-integration plugin add FILE` pins it"));
        }
        let bundled_manifests = BUNDLED
            .iter()
            .map(|(_, bytes)| Manifest::find_in(bytes))
            .collect::<Result<Vec<_>>>()?;
        for (_, value) in bundled_manifests
            .iter()
            .flat_map(|manifest| settings.pick(&manifest.secrets))
        {
            redact::register(&value);
        }
        let project = Project::load(&settings.root)?;
        let mut plugins = Self {
            project,
            settings,
            locked,
            overrides: Vec::new(),
            bundled_manifests,
            loaded: Mutex::default(),
        };
        for path in overrides {
            let plugin = plugins
                .read_file(path)
                .and_then(|plugin| plugins.admit(plugin));
            plugins.overrides.push(
                plugin.map_err(|error| error.within(format!("--plugin {}", path.display())))?,
            );
        }
        Ok(plugins)
    }

    /// A plugin that has not been held to any grant.
    pub fn read_file(&self, path: &Path) -> Result<Plugin> {
        let bytes = files::read(path, SIZE_LIMIT).map_err(|error| error.into_usage())?;
        self.parse(bytes.into(), Origin::Override(path.into()))
    }

    pub fn parse(&self, bytes: Cow<'static, [u8]>, origin: Origin) -> Result<Plugin> {
        let manifest = if origin == Origin::Bundled {
            Manifest::find_in(&bytes)
        } else {
            Manifest::read(&bytes)
        }?;
        let shares_a_name = |other: &&Manifest| {
            other
                .names()
                .any(|taken| manifest.names().any(|own| own == taken))
        };
        let namesake = self.bundled_manifests.iter().find(shares_a_name);
        if let Some(other) =
            namesake.filter(|other| other.name != manifest.name || other.kind != manifest.kind)
        {
            return Err(usage!(
                "`{}` takes a name of the {} `{}`",
                manifest.name,
                other.kind.name(),
                other.name
            ));
        }
        let usual = match manifest.kind {
            Kind::Lane | Kind::Probe => Duration::from_secs(600),
            _ => Duration::from_secs(60),
        };
        Ok(Plugin {
            settings: Vec::new(),
            has_bundled_name: namesake.is_some(),
            is_trusted: namesake.is_some() && !matches!(origin, Origin::Project(_)),
            time_limit: self
                .settings
                .parse("CF_PLUGIN_TIMEOUT", settings::duration)?
                .unwrap_or(usual),
            manifest,
            origin,
            project_lane: None,
            bytes,
            compiled: OnceCell::new(),
            digest: OnceLock::new(),
        })
    }

    /// Holds a plugin to its grants, and only then gives it its settings. A variable beats the
    /// file.
    fn admit(&self, mut plugin: Plugin) -> Result<Arc<Plugin>> {
        let manifest = &plugin.manifest;
        let settings = &self.settings;
        let entry = self
            .project
            .entries
            .get(&manifest.name)
            .cloned()
            .unwrap_or_default();
        if !plugin.is_trusted {
            entry.allow.cover(manifest)?;
        }
        settings
            .pick(&manifest.secrets)
            .iter()
            .for_each(|(_, value)| redact::register(value));
        let mut own = entry.settings;
        own.extend(
            settings.pick(
                &[
                    &manifest.settings[..],
                    &manifest.process_settings,
                    &manifest.docker_settings,
                ]
                .concat(),
            ),
        );
        plugin.settings = own.into_iter().collect();
        Ok(Arc::new(plugin))
    }

    /// The bundled plugin itself, whatever replaces or pins it.
    pub fn bundled(&self, name: &str) -> Result<Arc<Plugin>> {
        self.parse(
            bundled_bytes(name).unwrap_or_default().into(),
            Origin::Bundled,
        )
        .map(Arc::new)
    }

    /// The names of the bundled plugins and the project's.
    pub fn names(&self) -> Vec<&str> {
        let own = self
            .project
            .entries
            .iter()
            .filter(|(name, entry)| entry.source().is_some() && bundled_bytes(name).is_none());
        BUNDLED
            .iter()
            .map(|(name, _)| *name)
            .chain(own.map(|(name, _)| name.as_str()))
            .collect()
    }

    pub fn overrides(&self) -> &[Arc<Plugin>] {
        &self.overrides
    }

    /// One of [`Self::names`], not yet held to any grant. `afresh` leaves the lock file aside.
    pub fn read(&self, name: &str, afresh: bool) -> Result<Plugin> {
        let source = self
            .project
            .entries
            .get(name)
            .and_then(|entry| entry.source());
        let bytes: Cow<_> = match source {
            Some(source) if afresh => self.project.read_afresh(source)?.into(),
            Some(source) => self.project.read(name, source)?.into(),
            None => bundled_bytes(name)
                .ok_or_else(|| usage!("`{name}` has no `source` in {PROJECT_FILE}"))?
                .into(),
        };
        if !afresh {
            self.project
                .check_pin(name, source.unwrap_or(BUNDLED_SOURCE), &bytes, self.locked)?;
        }
        let origin = source.map_or(Origin::Bundled, |source| Origin::Project(source.into()));
        let plugin = self
            .parse(bytes, origin)
            .map_err(|error| error.within(source.unwrap_or(name)))?;
        self.project.check_entry(name, &plugin).map(|()| plugin)
    }

    pub fn find(&self, kind: Kind, name: &str) -> Result<Arc<Plugin>> {
        let name = name.to_lowercase();
        if let Some(plugin) = self.find_any(&name)?
            && plugin.manifest.kind == kind
        {
            return Ok(plugin);
        }
        let overrides = self.overrides.iter().map(|plugin| &plugin.manifest);
        let manifests = self.bundled_manifests.iter().chain(overrides);
        let mut known: Vec<_> = manifests
            .filter(|manifest| manifest.kind == kind)
            .flat_map(Manifest::names)
            .collect();
        known.extend(self.names().split_off(BUNDLED.len()));
        known.extend(self.project.lanes.keys().map(String::as_str));
        Err(usage!("no {} is called `{name}`", kind.name()).suggest(&name, known))
    }

    fn find_any(&self, name: &str) -> Result<Option<Arc<Plugin>>> {
        if let Some((name, entry)) = self
            .project
            .lanes
            .iter()
            .find(|(own, _)| own.eq_ignore_ascii_case(name))
        {
            return self.once(name, || self.project_lane(name, entry)).map(Some);
        }
        let goes_by = |manifest: &Manifest| manifest.names().any(|own| own == name);
        let bundled = self
            .bundled_manifests
            .iter()
            .find(|manifest| goes_by(manifest));
        let own_name = bundled.map_or(name, |manifest| &manifest.name);
        for plugin in self.overrides.iter().rev() {
            if plugin.manifest.name == own_name || goes_by(&plugin.manifest) {
                return Ok(Some(plugin.clone()));
            }
        }
        if self.names().contains(&own_name) {
            return self.get(own_name).map(Some);
        }
        // It may be another name of one of the project's plugins.
        for other in self.names() {
            if self
                .read(other, false)
                .is_ok_and(|plugin| goes_by(&plugin.manifest))
            {
                return self.get(other).map(Some);
            }
        }
        Ok(None)
    }

    fn get(&self, name: &str) -> Result<Arc<Plugin>> {
        self.once(name, || self.admit(self.read(name, false)?))
    }

    fn once(&self, name: &str, load: impl FnOnce() -> Result<Arc<Plugin>>) -> Result<Arc<Plugin>> {
        if let Some(plugin) = self.loaded.lock().unwrap().get(name) {
            return Ok(plugin.clone());
        }
        let plugin = load()?;
        self.loaded
            .lock()
            .unwrap()
            .insert(name.into(), plugin.clone());
        Ok(plugin)
    }

    /// The user has written it, so it needs no grant.
    fn project_lane(&self, name: &str, entry: &Spanned<LaneEntry>) -> Result<Arc<Plugin>> {
        let place = format!("{PROJECT_FILE}:{}", entry.referenced.line());
        let manifest = serde_json::json!({ "name": name, "version": "0.0.0", "kind": "lane" });
        let manifest = Manifest::parse(manifest.to_string().as_bytes())
            .map_err(|error| error.within(&place))?;
        let mut taken = self
            .bundled_manifests
            .iter()
            .flat_map(Manifest::names)
            .chain(self.names());
        if taken.any(|other| other == name) || crate::lane::is_server(name) {
            return Err(usage!("{place}: the name `{name}` is taken"));
        }
        let lane = ProjectLane::new(name, entry, &self.settings)?;
        // Its digest tells whether a stack that is up still fits.
        let bytes =
            format!("{:?}", (&lane.credentials, serde_json::json!(lane.route))).into_bytes();
        Ok(Arc::new(Plugin {
            manifest,
            origin: Origin::Project(PROJECT_FILE.into()),
            settings: Vec::new(),
            has_bundled_name: false,
            is_trusted: true,
            project_lane: Some(lane),
            bytes: bytes.into(),
            time_limit: Duration::ZERO,
            compiled: OnceCell::new(),
            digest: OnceLock::new(),
        }))
    }

    /// The bundled lanes, and those given with `--plugin`.
    pub fn usual_lanes(&self) -> Result<Vec<Arc<Plugin>>> {
        let added = self
            .overrides
            .iter()
            .filter(|plugin| !plugin.has_bundled_name)
            .map(|plugin| &plugin.manifest);
        let lanes = self
            .bundled_manifests
            .iter()
            .chain(added)
            .filter(|manifest| manifest.kind == Kind::Lane);
        lanes
            .map(|manifest| self.find(Kind::Lane, &manifest.name))
            .collect()
    }
}
