//! Programs from conda-forge.

use std::path::PathBuf;

use super::{Installation, program_in};
use crate::error::{Result, failure};
use crate::process;

pub fn find_installer() -> Option<PathBuf> {
    ["micromamba", "mamba", "conda"]
        .into_iter()
        .find_map(|name| which::which(name).ok())
}

fn installation(package: &str) -> Result<Installation> {
    Installation::new(package, format!("{package} from conda-forge"), package)
}

pub fn is_conda_installed(package: &str) -> bool {
    installation(package).is_ok_and(|installation| installation.is_complete())
}

/// The path of `command` in `package`. The hint is for machines that have no conda.
pub(super) async fn install(package: &str, command: &str, hint: &str) -> Result<PathBuf> {
    let installation = installation(package)?;
    let installer = find_installer().ok_or_else(|| {
        failure!(
            "no fitting `{command}` is on PATH, and no micromamba, mamba or conda is there \
            to install it"
        )
        .hint(hint)
    });
    if !installation.is_complete() {
        installer.clone()?;
    }
    let create = async || {
        let mut create = process::inheriting(installer?);
        create.args([
            "create",
            "--yes",
            "--override-channels",
            "--channel",
            "conda-forge",
            "--prefix",
        ]);
        installation
            .run("conda", create.arg(&installation.folder).arg(package))
            .await
    };
    installation
        .ensure(|folder| program_in(folder, command), create)
        .await
}
