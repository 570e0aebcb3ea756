//! The files that a plan names. Neither `..` nor a link leads one out of its folder.

use std::io::Write;
use std::path::{Path, PathBuf};

use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions};

use crate::error::{Context, Result};

pub struct ConfinedFolder {
    dir: Dir,
    path: PathBuf,
}

impl ConfinedFolder {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self {
            dir: Dir::open_ambient_dir(path, ambient_authority()).at(path)?,
            path: path.into(),
        })
    }

    /// Writes a file that only its owner can read.
    pub fn write_private(&self, name: &str, content: &str) -> Result<()> {
        let mut options = OpenOptions::new();
        options.write(true).create(true).truncate(true);
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let path = self.path.join(name);
        let mut file = self.dir.open_with(name, &options).at(&path)?;
        file.write_all(content.as_bytes()).at(&path)
    }

    /// For a file that another program is to read.
    pub fn require(&self, name: &str) -> Result<()> {
        self.dir.metadata(name).at(&self.path.join(name))?;
        Ok(())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn no_name_reaches_a_file_outside() {
        let root = tempfile::tempdir().unwrap();
        let outside = root.path().join("outside");
        let inside = root.path().join("inside");
        fs::write(&outside, "kept").unwrap();
        fs::create_dir(&inside).unwrap();
        std::os::unix::fs::symlink(&outside, inside.join("link")).unwrap();

        let folder = ConfinedFolder::open(&inside).unwrap();
        for name in ["link", "../outside", outside.to_str().unwrap()] {
            assert!(folder.write_private(name, "lost").is_err(), "{name}");
            assert!(folder.require(name).is_err(), "{name}");
        }
        assert_eq!(fs::read_to_string(outside).unwrap(), "kept");

        folder.write_private("own", "text").unwrap();
        folder.require("own").unwrap();
        assert_eq!(fs::read_to_string(inside.join("own")).unwrap(), "text");
    }
}
