//! A folder with the source of a Python package.

use std::path::Path;

use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

use crate::files::{self, MIB};

#[derive(Deserialize)]
struct File {
    project: Project,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Project {
    pub name: String,
    pub requires_python: Option<String>,
}

impl Project {
    /// What is wrong with a project's file is for the installer to say.
    pub fn in_folder(folder: &Path) -> Option<Self> {
        let text = files::read_text(&folder.join("pyproject.toml"), MIB).ok()?;
        toml::from_str(&text).ok().map(|file: File| file.project)
    }
}

/// A digest that changes with each edit to a checkout's Python files, or to a wheel.
pub fn edits_digest(source: &Path) -> String {
    let is_own = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_foreign = name.starts_with('.') || ["node_modules", "target"].contains(&&*name);
        entry.depth() == 0
            || !(is_foreign
                || (entry.file_type().is_dir() && entry.path().join("pyvenv.cfg").exists()))
    };
    let is_code = |entry: &DirEntry| {
        entry
            .path()
            .extension()
            .is_some_and(|ending| ending == "py" || ending == "whl")
    };
    let entries = WalkDir::new(source)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_own)
        .flatten();
    let stamp = |entry: DirEntry| {
        format!(
            "{} {}\n",
            entry.path().display(),
            files::stamp(entry.path())
        )
    };
    files::sha256(entries.filter(is_code).map(stamp).collect::<String>())
}
