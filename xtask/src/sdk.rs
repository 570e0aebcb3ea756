//! The SDK as it is handed out: with a copy of the WIT, and as one file that the CLI embeds.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use crate::Result;

/// Cargo leaves a nested crate out of a package, but not this.
const ARCHIVE: &str = "plugins/dist/sdk.json";

fn texts(folder: &Path) -> Result<BTreeMap<String, String>> {
    let mut texts = BTreeMap::new();
    for entry in WalkDir::new(folder).into_iter().flatten().filter(|entry| {
        entry.path().extension().is_some_and(|extension| {
            ["rs", "toml", "wit"]
                .iter()
                .any(|known| extension == *known)
        })
    }) {
        let name = entry
            .path()
            .strip_prefix(folder)?
            .to_string_lossy()
            .replace('\\', "/");
        texts.insert(name, fs::read_to_string(entry.path())?);
    }
    Ok(texts)
}

fn archive(root: &Path) -> Result<String> {
    Ok(serde_json::to_string_pretty(&texts(&root.join("sdk"))?)? + "\n")
}

pub fn write(root: &Path) -> Result<()> {
    let wit = texts(&root.join("wit"))?;
    let copy = root.join("sdk/wit");
    if texts(&copy)? != wit {
        let _ = fs::remove_dir_all(&copy);
        fs::create_dir(&copy)?;
        wit.iter()
            .try_for_each(|(name, text)| fs::write(copy.join(name), text))?;
    }
    Ok(fs::write(root.join(ARCHIVE), archive(root)?)?)
}

#[cfg(test)]
pub fn is_current(root: &Path) -> Result<bool> {
    Ok(texts(&root.join("wit"))? == texts(&root.join("sdk/wit"))?
        && fs::read_to_string(root.join(ARCHIVE))? == archive(root)?)
}
