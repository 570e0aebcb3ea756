//! A record of each child, so that a later run can stop those whose parent was killed.

use std::path::PathBuf;

use super::Group;
use crate::error::Result;
use crate::files::{self, MIB};
use crate::settings::Settings;

fn folder() -> Option<PathBuf> {
    Some(Settings::cache_dir().ok()?.join("children"))
}

pub struct Record(Option<PathBuf>);

impl Record {
    /// Without a cache that can be written there is no record, and the run goes on.
    pub fn of(child: Group) -> Self {
        let (path, parent) = (
            folder().map(|folder| folder.join(files::random_hex(8))),
            Group::of(std::process::id()),
        );
        Self(path.filter(|path| files::write_private(path, files::json(&(parent, child))).is_ok()))
    }

    pub fn erase(&self) {
        // One that stays is erased by the next run, which finds its process gone.
        let _ = self.0.as_deref().map(files::remove);
    }
}

pub async fn stop_orphans() -> Result<()> {
    for (_, path) in folder().and_then(|folder| files::entries(&folder).ok()).unwrap_or_default() {
        let Ok((parent, child)) = files::read_json::<(Group, Group)>(&path, MIB) else { continue };
        if !parent.is_running() {
            child.stop().await?;
            Record(Some(path)).erase();
        }
    }
    Ok(())
}
