//! Bounded reads, all-or-nothing writes and digests.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::error::{Context, Result, failure};
use crate::redact;
use std::ops::Range;

pub const MIB: usize = 1 << 20;
const PRIVATE: u32 = 0o600;
const UNFINISHED_PREFIX: &str = ".cf-integration-unfinished-";
/// A younger unfinished file may be that of a run which is still alive.
const LONGEST_WRITE: Duration = Duration::from_secs(60);

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    const_hex::encode(Sha256::digest(bytes))
}

/// Enough of a digest to name a folder by.
pub fn short_digest(bytes: impl AsRef<[u8]>) -> String {
    sha256(bytes)[..16].into()
}

/// Text that changes whenever a file does, without reading it.
pub fn stamp(path: &Path) -> String {
    let Ok(file) = path.metadata() else {
        return String::new();
    };
    format!("{} {:?}", file.len(), file.modified().ok())
}

pub fn random_hex(bytes: usize) -> String {
    const_hex::encode((0..bytes).map(|_| rand::random::<u8>()).collect::<Vec<_>>())
}

pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
        .at(path)?;
    if bytes.len() > limit {
        return Err(failure!(
            "{} is larger than the limit of {} MiB",
            path.display(),
            limit / MIB
        ));
    }
    Ok(bytes)
}

/// The text of a UTF-8 file, without a byte order mark.
pub fn read_text(path: &Path, limit: usize) -> Result<String> {
    let text = String::from_utf8(read(path, limit)?)
        .map_err(|_| failure!("{} is not UTF-8 text", path.display()).hint("save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

pub fn read_json<T: DeserializeOwned>(path: &Path, limit: usize) -> Result<T> {
    serde_json::from_str(&read_text(path, limit)?).at(path)
}

/// The last lines of a log, redacted and indented to stand under a message.
pub fn tail(path: &Path) -> String {
    tail_from(path, 0)
}

pub fn tail_from(path: &Path, start: u64) -> String {
    let lines = last_lines(path, start..u64::MAX);
    if lines.is_empty() {
        return "  (its log is empty)".into();
    }
    let quoted: Vec<_> = lines.iter().map(|line| format!("  | {line}")).collect();
    quoted.join("\n")
}

/// The last lines among some bytes of a log, redacted. The first is `…` if there are more.
pub fn last_lines(path: &Path, bytes: Range<u64>) -> Vec<String> {
    const BYTES: u64 = 16 * 1024;
    const LINES: usize = 20;

    let length = path.metadata().map_or(0, |file| file.len());
    let end = bytes.end.min(length);
    let start = bytes.start.max(end.saturating_sub(BYTES));
    // The byte before tells whether a line begins there.
    let from = start.saturating_sub(1);
    let mut read = Vec::new();
    let _ = File::open(path).and_then(|mut file| {
        file.seek(SeekFrom::Start(from))?;
        file.take(end.saturating_sub(from)).read_to_end(&mut read)
    });

    // A line that is cut may hold a part of a secret.
    let text = redact::text(read);
    let mut lines: Vec<_> = text.split('\n').skip(usize::from(start > 0)).collect();
    if end < length {
        lines.pop();
    }
    lines.retain(|line| !line.trim().is_empty());

    let has_more = lines.len() > LINES || start > bytes.start;
    let last = lines[lines.len().saturating_sub(LINES)..].iter();
    let last = last.map(|line| redact::excerpt(line.trim_end(), 400));
    has_more
        .then(|| "…".into())
        .into_iter()
        .chain(last)
        .collect()
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    replace(path, content.as_ref(), 0o666)
}

/// Writes a file that only its owner can read.
pub fn write_private(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    replace(path, content.as_ref(), PRIVATE)
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("our types have string keys") + "\n"
}

fn replace(path: &Path, content: &[u8], mode: u32) -> Result<()> {
    // A link stays a link, and a device or pipe such as /dev/stdout is written to, not replaced.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return fs::write(path, content).at(path);
    }
    let path = &path.canonicalize().unwrap_or(path.into());
    let folder = make_parent(path)?;
    sweep(folder);
    let mut builder = tempfile::Builder::new();
    builder.prefix(UNFINISHED_PREFIX);
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    let mut file = builder.tempfile_in(folder).at(path)?;
    file.write_all(content).at(path)?;
    if let Ok(replaced) = path.metadata()
        && mode != PRIVATE
    {
        file.as_file()
            .set_permissions(replaced.permissions())
            .at(path)?;
    }
    file.persist(path).map_err(|failed| failed.error).at(path)?;
    Ok(())
}

/// Removes the unfinished files that killed runs have left in a folder, once for each command.
fn sweep(folder: &Path) {
    static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if !SWEPT.lock().unwrap().insert(folder.into()) {
        return;
    }
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_old = || {
            let written = entry.metadata().and_then(|file| file.modified());
            written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LONGEST_WRITE))
        };
        if entry
            .file_name()
            .to_string_lossy()
            .starts_with(UNFINISHED_PREFIX)
            && is_old()
        {
            // Another run may have been quicker.
            let _ = fs::remove_file(entry.path());
        }
    }
}

pub fn make_parent(path: &Path) -> Result<&Path> {
    let folder = path
        .parent()
        .filter(|folder| folder != &"")
        .unwrap_or(".".as_ref());
    fs::create_dir_all(folder).at(folder)?;
    Ok(folder)
}

/// Makes a folder that only its owner can enter.
pub fn make_private_dir(path: &Path) -> Result<()> {
    make_parent(path)?;
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).at(path)
}

/// For folders with secrets, which lie in people's checkouts. Their own file is left alone.
pub fn keep_out_of_git(folder: &Path, patterns: &str) -> Result<()> {
    let path = folder.join(".gitignore");
    if path.exists() {
        Ok(())
    } else {
        write(&path, patterns)
    }
}

/// Removes a file or folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    let removed = if path.is_dir() {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    };
    match removed {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.at(path),
    }
}

/// A folder's entries by name, without hidden ones. An absent folder has none.
pub fn entries(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let listing = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        listing => listing.at(folder)?,
    };
    let mut entries = Vec::new();
    for entry in listing {
        let entry = entry.at(folder)?;
        entries.push((
            entry.file_name().to_string_lossy().into_owned(),
            entry.path(),
        ));
    }
    entries.retain(|(name, _)| !name.starts_with('.'));
    entries.sort();
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn a_write_removes_only_what_a_killed_write_left() {
        let folder = tempfile::tempdir().unwrap();
        let file = |name: &str, age: Duration| {
            let path = folder.path().join(name);
            let created = File::create(&path).unwrap();
            created.set_modified(SystemTime::now() - age).unwrap();
            path
        };
        let left = file(&format!("{UNFINISHED_PREFIX}a"), 2 * LONGEST_WRITE);
        let in_use = file(&format!("{UNFINISHED_PREFIX}b"), Duration::ZERO);
        let foreign = file(".tmpabc", 2 * LONGEST_WRITE);
        write(&folder.path().join("new"), "").unwrap();
        assert_eq!(
            [left, in_use, foreign].map(|path| path.exists()),
            [false, true, true]
        );
    }
}
