//! What a plugin may do takes two yeses: its manifest's, and the user's.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::project::PROJECT_FILE;
use super::{Manifest, Plugin};
use crate::error::{Result, usage};
use crate::lane::{Checkout, Image, Origin, Plan, Program, PythonPackage, Runtime};

/// The address of a stack that someone else runs.
const ATTACHED: &str = "attached";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Grants {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    programs: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    images: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    secrets: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    addresses: Vec<String>,
    /// Variables that do not start with the plugin's own name. Any of them could hold a secret.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    settings: Vec<String>,
}

impl Grants {
    pub fn asked_by(manifest: &Manifest) -> Self {
        let own = format!("{}_", manifest.name.to_uppercase().replace('-', "_"));
        let settings = manifest
            .settings
            .iter()
            .chain(&manifest.process_settings)
            .chain(&manifest.docker_settings);
        // A plugin could call itself `aws`, so a wildcard or a secret's name is never its own.
        let is_own = |name: &&String| {
            name.starts_with(&own) && !name.ends_with('*') && !crate::redact::is_secret_name(name)
        };
        Self {
            programs: manifest.programs.clone(),
            images: manifest.images.clone(),
            secrets: manifest.secrets.clone(),
            addresses: manifest.addresses.clone(),
            settings: settings.filter(|name| !is_own(name)).cloned().collect(),
        }
    }

    /// As a line of the project file has them.
    pub fn line(&self) -> String {
        format!(
            "allow: {}",
            serde_json::json!(self)
                .to_string()
                .replace("\":[", "\": [")
                .replace("],", "], ")
        )
    }

    fn items(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let kinds = [
            ("program", &self.programs),
            ("image", &self.images),
            ("secret", &self.secrets),
            ("address", &self.addresses),
            ("setting", &self.settings),
        ];
        kinds
            .into_iter()
            .flat_map(|(kind, names)| names.iter().map(move |name| (kind, name)))
    }

    fn first_not_in(&self, others: &Self) -> Option<String> {
        let lacking = self
            .items()
            .find(|item| !others.items().any(|other| other == *item));
        lacking.map(|(kind, name)| format!("the {kind} `{name}`"))
    }

    pub fn is_empty(&self) -> bool {
        self.items().next().is_none()
    }

    /// Fails, with the line to add, unless all that the manifest asks for is among these.
    pub(super) fn cover(&self, manifest: &Manifest) -> Result<()> {
        let asked = Self::asked_by(manifest);
        let name = &manifest.name;
        let Some(lacking) = asked.first_not_in(self) else {
            return Ok(());
        };
        let hint = format!(
            "a granted program is fully trusted. To grant it, put this under `plugins:` and \
             `{name}:` in {PROJECT_FILE}\n    {}",
            asked.line()
        );
        Err(usage!("the plugin `{name}` asks for {lacking}, which has not been allowed").hint(hint))
    }

    fn needed_for(plan: &Plan, runtime: Runtime) -> Self {
        let mut needed = Self::default();
        for service in &plan.services {
            match (runtime, &service.program, &service.image) {
                (Runtime::Process, Some(Program::Executable(program)), _) => {
                    needed.programs.push(program.command.clone());
                    needed.programs.extend(program.conda_package.clone());
                }
                (Runtime::Process, Some(Program::Python(package)), _) => {
                    needed.add_package(package)
                }
                (Runtime::Docker, _, Some(image)) => needed.add_image(image),
                _ => {}
            }
        }
        if let Some(live) = &plan.live {
            needed.programs.push("make".into());
            needed.add_checkout(&live.checkout);
        }
        if runtime == Runtime::Attach {
            needed.addresses.push(ATTACHED.into());
        }
        needed
    }

    /// Anything but a plain version, and any URL among the pins, is code from elsewhere.
    fn add_package(&mut self, package: &PythonPackage) {
        self.programs.push(package.name.clone());
        self.programs.push(package.command.clone());
        let source = &package.source;
        let is_version = source.starts_with(|first: char| first.is_ascii_digit())
            && source
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'.');
        if !is_version {
            self.programs.push(source.clone());
        }
        for pin in package.constraints.lines() {
            if pin.contains(['@', '/']) || pin.trim_start().starts_with('-') {
                self.addresses.push(pin.into());
            }
        }
    }

    fn add_image(&mut self, image: &Image) {
        let tagged = image.reference.split('@').next().unwrap_or_default();
        let name = match tagged.rsplit_once(':') {
            Some((name, tag)) if !tag.contains('/') => name,
            _ => tagged,
        };
        self.images.push(name.into());
        match &image.origin {
            Origin::Pulled(_) => {}
            Origin::LatestCommit(source, _) => self.addresses.push(source.repository.clone()),
            Origin::Built(build) => self.add_checkout(&build.from),
        }
    }

    fn add_checkout(&mut self, checkout: &Checkout) {
        self.addresses.push(checkout.repository.clone());
        self.addresses.extend(checkout.folder.clone());
    }
}

impl Plugin {
    /// Holds a plan to the manifest, which has been held to the user's grants.
    pub fn authorize(&self, plan: &Plan, runtime: Runtime) -> Result<()> {
        if self.is_trusted {
            return Ok(());
        }
        let asked = Grants::asked_by(&self.manifest);
        match Grants::needed_for(plan, runtime).first_not_in(&asked) {
            Some(lacking) => Err(self.stopped(format!(
                "is refused: its manifest does not ask for {lacking}"
            ))),
            None => Ok(()),
        }
    }
}
