//! What a stack has made, written down so that another run can use it or clear it away.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Result, failure};
use crate::files::{self, MIB};
use crate::lane::Provisioned;
use crate::lane::Route;
use crate::process::Group;

const FORMAT: u32 = 1;
const FILE: &str = "stack.json";

#[derive(Serialize, Deserialize)]
pub struct Journal {
    format: u32,
    /// The lane's notes on what it created, oldest first. They outlive the services.
    pub undo: Vec<Note>,
    /// The Compose projects that may have volumes.
    pub projects: BTreeSet<String>,
    pub live: Live,
}

/// What ends with the services.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Live {
    /// Set by `stack up`: a digest of all that the stack was started with.
    pub kept_as: Option<String>,
    /// A digest of the overlays that it was started with.
    pub overlays: Option<String>,
    pub runtime: String,
    /// On loopback.
    pub ports: Ports,
    pub services: Vec<(String, Group)>,
    pub containers: Option<Containers>,
    pub provisioned: Option<Provisioned>,
    pub versions: BTreeMap<String, String>,
    pub images: BTreeMap<String, String>,
    /// Of the user's own programs and checkouts, by service.
    #[serde(default)]
    pub paths: BTreeMap<String, String>,
    /// Tests have run that may have changed the gateway's settings.
    #[serde(default)]
    pub needs_reset: bool,
    /// What the services printed for `--help`.
    #[serde(default)]
    pub help: BTreeMap<String, String>,
    pub seats: BTreeMap<String, Seat>,
    /// The tokens that the lane captured or signed.
    pub secrets: BTreeMap<String, String>,
}

/// By service, then by port name.
pub type Ports = BTreeMap<String, BTreeMap<String, u16>>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Containers {
    pub project: String,
    /// The address of the engine that has them.
    pub engine: Option<String>,
    /// Inside the containers.
    pub ports: Ports,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// Each runtime has a database of its own.
    pub runtime: String,
    pub text: String,
    /// It is for a layout, and is undone as soon as the scenarios have run.
    #[serde(default)]
    pub is_brief: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Seat {
    pub target: Route,
    pub taken: std::time::SystemTime,
}

impl Default for Journal {
    fn default() -> Self {
        Self {
            format: FORMAT,
            undo: Vec::new(),
            projects: BTreeSet::new(),
            live: Live::default(),
        }
    }
}

impl Journal {
    pub fn path(folder: &Path) -> PathBuf {
        folder.join(FILE)
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let path = Self::path(folder);
        if !path.exists() {
            return Ok(Self::default());
        }
        let repair = "stop the processes that it lists, and delete it";
        let journal: Self =
            files::read_json(&path, 16 * MIB).map_err(|error| error.hint(repair))?;
        if journal.format != FORMAT {
            return Err(
                failure!("{} was written by a newer release", path.display()).hint("upgrade"),
            );
        }
        Ok(journal)
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let mut stored = serde_json::json!(self);
        // A stack that ends with this command needs no token on disk.
        if self.live.kept_as.is_none() {
            stored["live"]["secrets"] = serde_json::json!({});
        }
        files::write_private(&Self::path(folder), files::json(&stored))
    }
}
