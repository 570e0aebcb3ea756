//! Where baselines are read from, and how a bless replaces them all at once.
//!
//! A bless writes every new file into a staging folder, and renames that folder to commit. It
//! then moves the files into place. Whoever next opens the baselines finishes a committed bless
//! and discards an uncommitted one, so a kill at any moment leaves all old files or all new ones.

use std::fs;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::{BaselineFile, FILE_LIMIT, Subject};
use crate::error::{Context, Result, usage};
use crate::files;
use crate::lock::Lock;
use crate::settings::{self, Settings};

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/baselines");

const STAGED: &str = ".bless-staged";
const COMMITTED: &str = ".bless-committed";

pub struct Baselines {
    /// Searched in order. A bless writes to the first.
    folders: Vec<PathBuf>,
    pub named_by_flag: bool,
    /// The folder is the source of the embedded set, in a checkout of this project.
    is_source: bool,
}

/// The baselines, while no other command can change them.
pub struct LockedBaselines<'a> {
    folders: &'a [PathBuf],
    _locks: Vec<Lock>,
}

impl Baselines {
    pub fn new(flag: Option<&Path>, settings: &Settings, blessing: bool) -> Result<Self> {
        if let Some(folder) =
            flag.filter(|folder| !folder.is_dir() && (folder.exists() || !blessing))
        {
            return Err(usage!(
                "--baseline-dir {} is not a folder",
                folder.display()
            ));
        }
        let is_checkout = settings::is_checkout(&settings.root);
        let usual = if is_checkout {
            "baselines"
        } else {
            "tests/conformance/baselines"
        };
        let flag = flag
            .map(std::path::absolute)
            .transpose()
            .context("--baseline-dir")?;
        Ok(Self {
            named_by_flag: flag.is_some(),
            is_source: is_checkout && flag.is_none(),
            folders: flag
                .into_iter()
                .chain([settings.root.join(usual)])
                .collect(),
        })
    }

    /// The path of a subject's baseline within a folder.
    pub fn name_of(&self, subject: &Subject) -> PathBuf {
        if self.is_source {
            subject.embedded_file()
        } else {
            subject.file.clone()
        }
    }

    /// Where a bless writes a file.
    pub fn destination(&self, name: &Path) -> PathBuf {
        self.folders[0].join(name)
    }

    /// The files that lie in a folder of this name.
    pub fn files_in(&self, name: &str) -> Result<Vec<(String, PathBuf)>> {
        let mut found = Vec::new();
        for folder in &self.folders {
            found.extend(files::entries(&folder.join(name))?);
        }
        Ok(found)
    }

    /// Any revision under which the subject's file lies.
    pub fn revision_with_file(&self, subject: &Subject) -> Result<Option<String>> {
        let within_revision: PathBuf = subject.file.components().skip(1).collect();
        for folder in &self.folders {
            for (revision, path) in files::entries(folder)? {
                if path.join(&within_revision).is_file() {
                    return Ok(Some(revision));
                }
            }
        }
        Ok(None)
    }

    pub async fn lock(&self, to_write: bool) -> Result<LockedBaselines<'_>> {
        if to_write {
            fs::create_dir_all(&self.folders[0]).at(&self.folders[0])?;
        }
        let mut existing: Vec<_> = self
            .folders
            .iter()
            .filter_map(|folder| folder.canonicalize().ok())
            .collect();
        existing.sort();
        existing.dedup();
        let mut locks = Vec::new();
        for folder in existing {
            locks.push(Lock::on(&folder).await?);
            complete_bless(&folder)?;
        }
        Ok(LockedBaselines {
            folders: &self.folders,
            _locks: locks,
        })
    }
}

impl LockedBaselines<'_> {
    /// The file's path is `name` within a baseline folder, and `embedded` within the binary.
    pub fn find(&self, name: &Path, embedded: &Path) -> Result<Option<BaselineFile>> {
        if let Some((path, text)) = self.read(name, FILE_LIMIT)? {
            return BaselineFile::parse(&text, &path.display().to_string()).map(Some);
        }
        let source = format!("the embedded {}", embedded.display());
        EMBEDDED
            .get_file(embedded)
            .and_then(|file| file.contents_utf8())
            .map(|text| BaselineFile::parse(text, &source))
            .transpose()
    }

    /// The path and text of the first file of that name in the folders.
    pub fn read(&self, name: &Path, limit: usize) -> Result<Option<(PathBuf, String)>> {
        let mut paths = self.folders.iter().map(|folder| folder.join(name));
        let Some(path) = paths.find(|path| path.symlink_metadata().is_ok()) else {
            return Ok(None);
        };
        if path.is_symlink() {
            return Err(usage!("the baseline {} is a symbolic link", path.display()));
        }
        tracing::info!("reading the baseline {}", path.display());
        let text = files::read_text(&path, limit).map_err(|error| error.into_usage())?;
        Ok(Some((path, text)))
    }

    pub fn replace(&self, texts: &[(PathBuf, String)]) -> Result<()> {
        let folder = &self.folders[0];
        let staged = folder.join(STAGED);
        let committed = folder.join(COMMITTED);
        let commit = || {
            for (name, text) in texts {
                stage(&staged.join(name), &folder.join(name), text)?;
            }
            fs::rename(&staged, &committed).at(&committed)
        };
        commit().and(complete_bless(folder))
    }
}

fn stage(path: &Path, destination: &Path, text: &str) -> Result<()> {
    // What could stop a move is found out before the commit.
    files::make_parent(destination)?;
    files::write(path, text)?;
    fs::File::options()
        .write(true)
        .open(path)
        .and_then(|file| file.sync_all())
        .at(path)?;
    match destination.metadata() {
        Ok(replaced) => fs::set_permissions(path, replaced.permissions()).at(path),
        Err(_) => Ok(()),
    }
}

fn complete_bless(folder: &Path) -> Result<()> {
    if folder.join(STAGED).exists() {
        files::remove(&folder.join(STAGED))?;
    }
    move_into_place(&folder.join(COMMITTED), folder)
}

fn move_into_place(from: &Path, to: &Path) -> Result<()> {
    if !from.is_dir() {
        return Ok(());
    }
    fs::create_dir_all(to).at(to)?;
    for (name, path) in files::entries(from)? {
        if path.is_dir() {
            move_into_place(&path, &to.join(name))?
        } else {
            fs::rename(&path, to.join(name)).at(&path)?
        }
    }
    files::remove(from)
}
