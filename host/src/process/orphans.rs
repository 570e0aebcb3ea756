//! A record of each child, so that a later run can stop those that nobody owns any more.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Group;
use crate::error::Result;
use crate::files::{self, MIB};
use crate::settings::Settings;

fn folder() -> Option<PathBuf> {
    Some(Settings::cache_dir().ok()?.join("children"))
}

/// What would stop the child in the ordinary way.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Owner {
    Process(Group),
    /// A stack's journal, which goes when the state folder is deleted.
    Journal {
        journal: PathBuf,
        starter: Group,
    },
}

impl Owner {
    fn is_gone(&self) -> bool {
        match self {
            Self::Process(parent) => !parent.is_running(),
            // One that we may not look at is not known to be gone, and a command that is still
            // running may have it on a file system that only it can see.
            Self::Journal { journal, starter } => {
                matches!(journal.try_exists(), Ok(false)) && !starter.is_running()
            }
        }
    }
}

pub struct Record(Option<PathBuf>);

impl Record {
    /// Without a cache that can be written there is no record, and the run goes on.
    pub fn of(child: Group) -> Self {
        let record = Self(folder().map(|folder| folder.join(files::random_hex(8))));
        record.write(Owner::Process(Group::of(std::process::id())), child);
        record
    }

    pub fn hand_to_journal(&self, journal: &Path, child: Group) {
        let owner = Owner::Journal {
            journal: journal.into(),
            starter: Group::of(std::process::id()),
        };
        self.write(owner, child);
    }

    fn write(&self, owner: Owner, child: Group) {
        if let (Some(path), Ok(json)) = (&self.0, serde_json::to_string(&(owner, child))) {
            let _ = files::write_private(path, json);
        }
    }

    pub fn erase(&self) {
        // One that stays is erased by the next run, which finds its process gone.
        let _ = self.0.as_deref().map(files::remove);
    }
}

pub async fn stop_orphans() -> Result<()> {
    for (_, path) in folder()
        .and_then(|folder| files::entries(&folder).ok())
        .unwrap_or_default()
    {
        let Ok((owner, child)) = files::read_json::<(Owner, Group)>(&path, MIB) else {
            continue;
        };
        if owner.is_gone() {
            child.stop().await?;
        } else if matches!(owner, Owner::Process(_)) || child.is_running() {
            continue;
        }
        Record(Some(path)).erase();
    }
    Ok(())
}
