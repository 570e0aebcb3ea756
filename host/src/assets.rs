//! The files under docker/, on disk for the programs that need them there.

use std::fs;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use crate::error::{Context, Result, failure, usage};
use crate::files;
use crate::settings::{self, Settings};

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/docker");

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The workspace, if it is a checkout of this project. One that is named must be.
pub fn checkout(settings: &Settings) -> Result<Option<&Path>> {
    match (
        settings::is_checkout(&settings.root),
        settings.root_is_named,
    ) {
        (true, _) => Ok(Some(&settings.root)),
        (false, false) => Ok(None),
        (false, true) => {
            let error = usage!(
                "CF_INTEGRATION_ROOT names {}, which is not a checkout of cf-integration",
                settings.root.display()
            );
            Err(error.hint(
                "unset it to use the files that are built in; CF_INTEGRATION_DIR \
                moves the state folder",
            ))
        }
    }
}

/// The path of one of the files.
pub fn path(settings: &Settings, name: &str) -> Result<PathBuf> {
    let root = match checkout(settings)? {
        Some(checkout) => checkout.into(),
        None => unpacked(&settings.state_dir().join("assets"))?,
    };
    Ok(root.join("docker").join(name))
}

fn contents() -> impl Iterator<Item = (PathBuf, &'static [u8])> {
    let files = EMBEDDED
        .files()
        .map(|file| (Path::new("docker").join(file.path()), file.contents()));
    files.chain([(".complete".into(), VERSION.as_bytes())])
}

/// The digest keeps two builds of one version from taking each other's tree for a damaged one.
fn unpacked(parent: &Path) -> Result<PathBuf> {
    let digest = files::sha256(
        contents()
            .flat_map(|(_, bytes)| bytes)
            .copied()
            .collect::<Vec<_>>(),
    );
    let tree = parent.join(format!("{VERSION}-{digest:.8}"));
    if !tree.exists() {
        fs::create_dir_all(parent).at(parent)?;
        let staged = tempfile::Builder::new()
            .prefix(".unpacking")
            .tempdir_in(parent)
            .at(parent)?;
        for (name, bytes) in contents() {
            let path = staged.path().join(name);
            files::write(&path, bytes)?;
            let mut permissions = path.metadata().at(&path)?.permissions();
            permissions.set_readonly(true);
            fs::set_permissions(&path, permissions).at(&path)?;
        }
        // Of several first runs one wins, and the others use its tree.
        fs::rename(&staged, &tree)
            .or_else(|error| if tree.exists() { Ok(()) } else { Err(error) })
            .at(&tree)?;
    }
    let altered = contents()
        .find(|(name, bytes)| !fs::read(tree.join(name)).is_ok_and(|found| found == *bytes))
        .map(|(name, _)| name);
    // Python would import a file that was added.
    let added = files::entries(&tree.join("docker"))?
        .into_iter()
        .find(|(name, _)| !EMBEDDED.contains(name))
        .map(|(_, path)| path);
    match altered.or(added) {
        None => Ok(tree),
        Some(name) => {
            let error = failure!(
                "the assets in {} are damaged: {} is not as it was written",
                tree.display(),
                name.display()
            );
            Err(error.hint("delete that folder, and it is written again"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sixteen_first_runs_share_one_tree_and_damage_is_found() {
        let parent = tempfile::tempdir().unwrap();
        let trees = std::thread::scope(|scope| {
            [(); 16]
                .map(|()| scope.spawn(|| unpacked(parent.path()).unwrap()))
                .map(|run| run.join().unwrap())
        });
        assert!(trees.iter().all(|tree| *tree == trees[0]));
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 1);

        let file = trees[0].join("docker/nginx.conf");
        assert!(file.metadata().unwrap().permissions().readonly());
        files::write(&trees[0].join("docker/extra.py"), "").unwrap();
        assert!(
            unpacked(parent.path())
                .unwrap_err()
                .message
                .contains("extra.py")
        );
        fs::remove_file(&file).unwrap();
        assert!(
            unpacked(parent.path())
                .unwrap_err()
                .message
                .contains("nginx.conf")
        );
        fs::remove_dir_all(&trees[0]).unwrap();
        assert_eq!(unpacked(parent.path()).unwrap(), trees[0]);
    }
}
