//! Which plugin a name stands for: one given with `--plugin`, or else the bundled one.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::OnceCell;
use wasmtime::component::Component;

use super::manifest::{Kind, Manifest};
use crate::error::{Result, usage};
use crate::files::{self, MIB};
use crate::redact;
use crate::settings::{self, Settings};

const SIZE_LIMIT: usize = 64 * MIB;

macro_rules! bundled {
    ($($name:literal),*) => {
        [$(include_bytes!(concat!("../../../plugins/dist/", $name, ".wasm"))),*]
    };
}

static BUNDLED: [&[u8]; 7] = bundled![
    "fixture-direct",
    "controlplane",
    "dataplane",
    "mcp-probe",
    "conformance-gate",
    "locust-audit",
    "mcp-diff"
];

pub struct Plugin {
    pub manifest: Manifest,
    /// The values of the settings that the manifest names.
    pub settings: Vec<(String, String)>,
    pub(super) bytes: Cow<'static, [u8]>,
    pub(super) time_limit: Duration,
    pub(super) compiled: OnceCell<Component>,
    digest: OnceLock<String>,
}

impl Plugin {
    fn new(bytes: Cow<'static, [u8]>, settings: &Settings) -> Result<Self> {
        let manifest = Manifest::read(&bytes)?;
        for (_, value) in settings.pick(&manifest.secrets) {
            redact::register(&value);
        }
        let usual =
            Duration::from_secs(if matches!(manifest.kind, Kind::Comparator | Kind::Audit) {
                60
            } else {
                600
            });
        Ok(Self {
            settings: settings.pick(
                &[&manifest.settings[..], &manifest.process_settings, &manifest.docker_settings]
                    .concat(),
            ),
            time_limit: settings.parse("CF_PLUGIN_TIMEOUT", settings::duration)?.unwrap_or(usual),
            manifest,
            bytes,
            compiled: OnceCell::new(),
            digest: OnceLock::new(),
        })
    }

    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| files::sha256(&self.bytes))
    }

    /// Its line among the things tested.
    pub fn fact(&self) -> (String, String) {
        let Manifest { name, version, .. } = &self.manifest;
        (format!("plugin {name}"), format!("{version} sha256:{}", self.digest()))
    }
}

pub struct Plugins(Vec<Arc<Plugin>>);

impl Plugins {
    pub fn load(overrides: &[PathBuf], settings: &Settings) -> Result<Self> {
        let bundled = BUNDLED.map(|bytes| Plugin::new(bytes.into(), settings).map(Arc::new));
        let mut plugins = Self(bundled.into_iter().collect::<Result<_>>()?);
        for path in overrides {
            let bytes = files::read(path, SIZE_LIMIT).map_err(|error| error.into_usage())?;
            let added = Plugin::new(bytes.into(), settings).and_then(|plugin| plugins.add(plugin));
            added.map_err(|error| error.within(format!("--plugin {}", path.display())))?;
        }
        Ok(plugins)
    }

    fn add(&mut self, plugin: Plugin) -> Result<()> {
        let Manifest { name, kind, .. } = &plugin.manifest;
        let shares_a_name = |other: &Manifest| {
            other.names().any(|taken| plugin.manifest.names().any(|own| own == taken))
        };
        match self.0.iter_mut().find(|other| shares_a_name(&other.manifest)) {
            Some(other) if other.manifest.name == *name && other.manifest.kind == *kind => {
                *other = Arc::new(plugin)
            }
            Some(other) => {
                return Err(usage!(
                    "`{name}` takes a name of the {} `{}`",
                    other.manifest.kind.name(),
                    other.manifest.name
                ));
            }
            None if *kind == Kind::Lane => self.0.push(Arc::new(plugin)),
            None => {
                let error = usage!(
                    "the {} `{name}` replaces no bundled one, so it would never run",
                    kind.name()
                );
                return Err(
                    error.suggest(name, self.of_kind(*kind).map(|other| &other.manifest.name))
                );
            }
        }
        Ok(())
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Arc<Plugin>> {
        self.0.iter().filter(move |plugin| plugin.manifest.kind == kind)
    }

    pub fn find(&self, kind: Kind, name: &str) -> Result<Arc<Plugin>> {
        let found = self
            .of_kind(kind)
            .find(|plugin| plugin.manifest.names().any(|own| own.eq_ignore_ascii_case(name)));
        found.cloned().ok_or_else(|| {
            let known = self.of_kind(kind).flat_map(|plugin| plugin.manifest.names());
            usage!("no {} is called `{name}`", kind.name()).suggest(name, known)
        })
    }
}
