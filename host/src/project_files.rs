//! The files that the user edits, for noticing that one has changed.

use std::path::{Path, PathBuf};

use crate::files;

pub const FILE_LIMIT: usize = 50_000;
/// What tools write, in projects that have no `.gitignore` for it.
const GENERATED_FOLDERS: [&str; 4] = ["__pycache__", "node_modules", "target", "venv"];
const SOURCE_ENDINGS: [&str; 14] = [
    "cjs", "cs", "go", "java", "js", "kt", "lua", "mjs", "mts", "php", "py", "rb", "rs", "ts",
];

/// In a steady order. It leaves out hidden files, what `.gitignore` names, and `outputs`.
pub fn walk(root: &Path, outputs: Vec<PathBuf>) -> impl Iterator<Item = PathBuf> {
    let is_users = move |path: &Path| {
        !outputs.iter().any(|output| output == path)
            && !GENERATED_FOLDERS.iter().any(|name| path.ends_with(name))
    };
    let mut walk = ignore::WalkBuilder::new(root);
    walk.require_git(false)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(move |entry| is_users(entry.path()));
    let entries = walk.build().flatten();
    entries
        .filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()))
        .map(ignore::DirEntry::into_path)
}

/// Text that changes when the project's source code does. Logs and data do not count.
pub fn source_digest(root: &Path) -> String {
    let mut stamps = String::new();
    for path in walk(root, Vec::new()).take(FILE_LIMIT) {
        let ending = path.extension().unwrap_or_default();
        if SOURCE_ENDINGS.iter().any(|known| ending == *known) {
            stamps += &format!("{} {}\n", path.display(), files::stamp(&path));
        }
    }
    files::sha256(stamps)
}
