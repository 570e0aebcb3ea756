//! Data planes of different ages, and the control planes that each can work with.

use cf_integration_sdk::{Problem, Result};
use contextforge::Release;

type Version = [u32; 3];

/// From this release on, the control plane publishes route maps.
const FIRST_WITH_ROUTE_MAPS: Version = [1, 0, 11];
/// A build from source has this number until the next release, whichever shape it publishes.
const LAST_WITHOUT: Version = [1, 0, 10];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// That of August 2026. It takes a secret or a public key, and passes every name on.
    August,
    /// It takes a key set, serves only the names in its route maps, and caches those.
    Current,
}

impl Generation {
    /// No build has `--version`.
    pub fn of_help(help: &str) -> Self {
        if help.contains("--jwks-url") {
            Self::Current
        } else {
            Self::August
        }
    }

    /// The one that can read what this control plane publishes.
    pub fn fitting(control_plane: &str) -> Option<Self> {
        let is_current = parse(control_plane)? >= FIRST_WITH_ROUTE_MAPS;
        Some(if is_current {
            Self::Current
        } else {
            Self::August
        })
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::August => "of August 2026, without --jwks-url",
            Self::Current => "with a key set and route maps",
        }
    }

    pub fn control_plane(self) -> Release {
        match self {
            Self::August => Release::AUGUST,
            Self::Current => Release::CURRENT,
        }
    }

    /// For a release that the user has named. Anything but a version number passes.
    pub fn check_release(self, control_plane: &str) -> Result<()> {
        if Self::fitting(control_plane).is_none_or(|fitting| fitting == self) {
            return Ok(());
        }
        let needed = match self {
            Self::August => "1.0.10 or older",
            Self::Current => "1.0.11 or newer",
        };
        let problem = Problem::new(format!(
            "this data plane ({}) cannot decode the routes that control plane {control_plane} publishes",
            self.describe()
        ));
        Err(problem.hint(format!(
            "use a control plane of {needed}, name none so that one is chosen, or add --standalone"
        )))
    }

    /// For the version that a running control plane reports.
    pub fn check_running(self, control_plane: &str) -> Result<()> {
        if parse(control_plane) == Some(LAST_WITHOUT) {
            return Ok(());
        }
        self.check_release(control_plane)
    }
}

/// The first three numbers of `v1.0.7`, `1.0.7.post1` or `1.0.7-2026`.
fn parse(version: &str) -> Option<Version> {
    let mut parts = version.trim_start_matches('v').split(['.', '-']);
    let mut number = || parts.next()?.parse().ok();
    Some([number()?, number()?, number()?])
}
