//! Which of the user's own programs and checkouts a stack runs.

use std::path::{Path, PathBuf};

use super::processes::supplied_programs;
use crate::error::{Context, Result};
use crate::lane::{Program, Service};
use crate::{checkout, files, tools};

pub struct Provenance {
    pub service: String,
    pub path: PathBuf,
    /// It goes into baselines, so it holds no path.
    pub version: String,
}

/// Fails for a program that is missing and cannot be installed.
pub async fn of(services: &[Service], root: &Path) -> Result<Vec<Provenance>> {
    let mut found = Vec::new();
    for (service, executable) in supplied_programs(services) {
        let path = tools::executable(executable, root).await?;
        let version = program_version(&path).await?;
        found.push(Provenance {
            service: service.into(),
            path,
            version,
        });
    }
    for service in services {
        let Some(Program::Python(package)) = &service.program else {
            continue;
        };
        let Ok(path) = root.join(&package.source).canonicalize() else {
            continue;
        };
        let version = if path.is_dir() {
            checkout::describe(&path)
                .await
                .unwrap_or("a folder outside git".into())
        } else {
            program_version(&path).await?
        };
        found.push(Provenance {
            service: service.name.clone(),
            path,
            version,
        });
    }
    Ok(found)
}

/// Not every program can tell its version, so its bytes stand for it. A script's do not, since it
/// only starts the program.
async fn program_version(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).at(path)?;
    if !bytes.starts_with(b"#!") {
        return Ok(format!("sha256:{}", files::sha256(bytes)));
    }
    Ok(
        match checkout::describe(path.parent().unwrap_or(path)).await {
            Some(commit) => format!("a script at {commit}"),
            None => "a script".into(),
        },
    )
}
