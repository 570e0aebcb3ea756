//! A new plugin's folder, with the SDK inside it.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use super::{Kind, Manifest};
use crate::error::{Context, Result, usage};
use crate::files;

const SDK: &str = include_str!("../../../plugins/dist/sdk.json");

pub fn write(name: &str, kind: Kind) -> Result<()> {
    let mut manifest = json!({ "name": name, "version": "0.1.0", "kind": kind.name() });
    if kind == Kind::Lane {
        manifest["programs"] = json!(["fastmcp"]);
    }
    Manifest::parse(manifest.to_string().as_bytes())?;
    if Path::new(name).exists() || name.starts_with(|first: char| first.is_ascii_digit()) {
        return Err(usage!(
            "`{name}` exists already, or starts with a digit, which Cargo refuses"
        ));
    }
    let source = match kind {
        Kind::Lane => include_str!("../../templates/lane.rs"),
        Kind::Probe => include_str!("../../templates/probe.rs"),
        _ => {
            include_str!("../../templates/comparator.rs")
        }
    };
    let package = format!(
        "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \
         \"2024\"\n\n[lib]\ncrate-type = [\"cdylib\"]\n\n\
         [dependencies]\ncf-integration-sdk = {{ path = \"sdk\" }}\n\n\
         [profile.release]\nopt-level = \"s\"\nlto = true\nstrip = true\n\n[workspace]\n"
    );
    let own = [
        ("Cargo.toml", package),
        ("plugin.json", files::json(&manifest)),
        ("src/lib.rs", source.into()),
        (".gitignore", "/target\n".into()),
    ];
    let sdk: BTreeMap<String, String> = serde_json::from_str(SDK).context("the embedded SDK")?;

    let staged = tempfile::Builder::new()
        .prefix(".new-plugin")
        .tempdir_in(".")
        .context("the current folder")?;
    let folder = staged.path().join(name);
    own.iter()
        .try_for_each(|(path, text)| files::write(&folder.join(path), text))?;
    sdk.iter()
        .try_for_each(|(path, text)| files::write(&folder.join("sdk").join(path), text))?;
    std::fs::rename(folder, name).context(name)
}
