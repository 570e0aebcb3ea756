//! Node, and the official tools that run on it.

use std::borrow::Cow;
use std::env;
use std::path::{Path, PathBuf};

use semver::Version;
use tokio::process::Command;

use super::{Installation, conda};
use crate::error::{Context, Result, failure};
use crate::{files, process};

const OLDEST_NODE: Version = Version::new(26, 0, 0);

/// A JSON list of further arguments, which other users cannot see as they can see real ones.
pub const PRIVATE_ARGUMENTS: &str = "CF_PRIVATE_ARGUMENTS";

/// One version of an npm package.
pub struct NodePackage {
    pub name: &'static str,
    pub version: Cow<'static, str>,
    /// Pins its dependencies.
    lock: Option<&'static str>,
    script: &'static str,
}

pub const RUNNER: NodePackage = NodePackage {
    name: "@modelcontextprotocol/conformance",
    version: Cow::Borrowed("0.2.0-alpha.12"),
    lock: Some(include_str!("../../tools/runner/package-lock.json")),
    script: "dist/index.js",
};

pub const INSPECTOR: NodePackage = NodePackage {
    name: "@modelcontextprotocol/inspector",
    version: Cow::Borrowed("2.19.0"),
    lock: Some(include_str!("../../tools/inspector/package-lock.json")),
    script: "clients/launcher/build/index.js",
};

/// The Node on `PATH`, its version, and whether that is new enough.
pub async fn node_on_path() -> Option<(PathBuf, Version, bool)> {
    let path = which::which("node").ok()?;
    let version = process::ask(process::inheriting(&path).arg("--version")).await?;
    let version: Version = version.trim_start_matches('v').parse().ok()?;
    let fits = version >= OLDEST_NODE;
    Some((path, version, fits))
}

impl NodePackage {
    pub const CONDA_NODE: &str = "nodejs=26";
    pub const NODE_HINT: &str =
        "install Node 26 or newer, for instance with `conda install -c conda-forge nodejs=26`";

    /// Another version, whose dependencies are those that npm picks when it is first installed.
    pub fn at(self, version: &Version) -> Self {
        let version = version.to_string();
        if version == self.version {
            return self;
        }
        Self {
            version: version.into(),
            lock: None,
            ..self
        }
    }

    pub fn is_locked(&self) -> bool {
        self.lock.is_some()
    }

    pub fn pin(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }

    fn installation(&self) -> Result<Installation> {
        Installation::new(
            self.name.rsplit('/').next().unwrap_or_default(),
            self.pin(),
            self.lock.unwrap_or(&self.version),
        )
    }

    pub fn is_installed(&self) -> bool {
        self.installation()
            .is_ok_and(|installation| installation.is_complete())
    }

    pub async fn install(&self) -> Result<InstalledPackage> {
        let node = match node_on_path().await {
            Some((path, _, true)) => path,
            _ => conda::install(Self::CONDA_NODE, "node", Self::NODE_HINT).await?,
        };
        // npm and the Inspector start further Node processes by name.
        let inherited = env::var_os("PATH").unwrap_or_default();
        let folders = node
            .parent()
            .map(Path::to_owned)
            .into_iter()
            .chain(env::split_paths(&inherited));
        let search_path = env::join_paths(folders).context("PATH")?;

        let installation = self.installation()?;
        let folder = &installation.folder;
        let install = async || {
            let manifest =
                serde_json::json!({ "private": true, "dependencies": { self.name: self.version } });
            files::write(&folder.join("package.json"), files::json(&manifest))?;
            if let Some(lock) = self.lock {
                files::write(&folder.join("package-lock.json"), lock)?;
            }
            let action = if self.is_locked() { "ci" } else { "install" };
            let npm = which::which_in("npm", Some(&search_path), folder)
                .context("cannot find npm beside node")?;
            let mut npm = process::inheriting(npm);
            npm.args([action, "--ignore-scripts", "--no-audit", "--no-fund"])
                .env("PATH", &search_path);
            installation.run("npm", npm.current_dir(folder)).await
        };
        let find = |folder: &Path| {
            Some(
                folder
                    .join("node_modules")
                    .join(self.name)
                    .join(self.script),
            )
            .filter(|script| script.exists())
        };
        let script = installation.ensure(find, install).await?;
        Ok(InstalledPackage {
            node,
            script,
            search_path,
            folder: installation.folder,
        })
    }
}

pub struct InstalledPackage {
    node: PathBuf,
    script: PathBuf,
    search_path: std::ffi::OsString,
    /// Holds the package, and whatever is derived from it.
    pub folder: PathBuf,
}

impl InstalledPackage {
    /// What it prints for these arguments. It is asked only once, since that never changes.
    pub async fn output_of(&self, arguments: &[&str]) -> Result<String> {
        let line = arguments.join(" ");
        let known = self.folder.join(format!("output/{line}.txt"));
        if let Ok(text) = files::read_text(&known, files::MIB) {
            return Ok(text);
        }
        let text = process::ask(self.command().args(arguments))
            .await
            .ok_or_else(|| failure!("`{line}` of {} fails", self.script.display()))?;
        files::write(&known, &text)?;
        Ok(text)
    }

    /// Starts it without `npx`, which would double the cost of starting.
    pub fn command(&self) -> Command {
        let mut command = process::isolated(&self.node);
        command
            .env("PATH", &self.search_path)
            .env("NODE_COMPILE_CACHE", self.folder.join("compiled"));
        let add_private = format!(
            "data:text/javascript,process.argv.push(...JSON.parse(process.env.{PRIVATE_ARGUMENTS}||'[]'))"
        );
        command.args(["--import", &add_private]).arg(&self.script);
        command
    }
}
