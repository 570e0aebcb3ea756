//! An image of our own fixture, made from the program that is running.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Context, Result};
use crate::settings::Settings;
use crate::stack::deployment::Deployment;
use crate::{assets, files};

/// The fixture's program, inside the image.
pub const PROGRAM: &str = "/cf-integration";

pub fn reference() -> Result<String> {
    let program = std::env::current_exe().context("cannot find this program")?;
    let build = files::short_digest(files::stamp(&program));
    Ok(format!(
        "cf-integration-fixture:{}-{build}",
        env!("CARGO_PKG_VERSION")
    ))
}

pub fn context(deployment: &Deployment) -> PathBuf {
    deployment.work_dir().join("fixture-image")
}

pub fn write_context(deployment: &Deployment, settings: &Settings) -> Result<()> {
    let context = context(deployment);
    let root = context.join("root");
    let copy = |from: &Path, to: PathBuf| {
        files::make_parent(&to).and_then(|_| fs::copy(from, &to).at(from))
    };
    copy(
        &assets::path(settings, "fixture.Dockerfile")?,
        context.join("Dockerfile"),
    )?;
    copy("/proc/self/exe".as_ref(), root.join(&PROGRAM[1..]))?;

    // The loader lists each library at the path where it looks for it. A static program has none.
    let program = std::env::current_exe().context("cannot find this program")?;
    let listing = std::process::Command::new("ldd")
        .arg(program)
        .output()
        .context("cannot run ldd")?
        .stdout;
    for library in String::from_utf8_lossy(&listing)
        .split_whitespace()
        .filter_map(|word| word.strip_prefix('/'))
    {
        copy(&Path::new("/").join(library), root.join(library))?;
    }
    Ok(())
}
