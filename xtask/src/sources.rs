//! One digest over everything that goes into the components.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::{BUNDLED, Result, TARGET, cargo};

const INPUTS: [&str; 7] = [
    "wit",
    "sdk",
    "plugins",
    "host/schema",
    "host/tests/plugins",
    "docker/jwks.conf",
    "docker/nginx.conf",
];

pub fn sha256(bytes: &[u8]) -> String {
    const_hex::encode(Sha256::digest(bytes))
}

pub fn digest(root: &Path, packages: &[&str]) -> Result<String> {
    let mut lines = locked_dependencies(packages)?;
    for input in INPUTS {
        let walk = WalkDir::new(root.join(input)).into_iter();
        for entry in walk.filter_entry(|entry| entry.path() != root.join(BUNDLED)) {
            let entry = entry?;
            let hidden = entry.file_name().to_string_lossy().starts_with('.');
            if entry.file_type().is_file() && !hidden {
                let name = entry
                    .path()
                    .strip_prefix(root)?
                    .to_string_lossy()
                    .replace('\\', "/");
                lines.insert(format!("{name} {}", sha256(&fs::read(entry.path())?)));
            }
        }
    }
    Ok(sha256(Vec::from_iter(lines).join("\n").as_bytes()))
}

/// Name and version of each crate that the components are built from.
fn locked_dependencies(packages: &[&str]) -> Result<BTreeSet<String>> {
    let mut command = cargo();
    command.args([
        "tree",
        "--locked",
        "--prefix=none",
        "--edges=normal",
        "--target",
        TARGET,
    ]);
    let output = command
        .args(packages.iter().map(|name| format!("--package={name}")))
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let name_and_version = |line: &str| line.split(' ').take(2).collect::<Vec<_>>().join(" ");
    Ok(String::from_utf8(output.stdout)?
        .lines()
        .map(name_and_version)
        .collect())
}
