//! Locks that keep two commands from harming each other.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use crate::error::{Context, Result, failure};
use crate::settings::Settings;
use crate::{events, files};

/// An exclusive lock, which ends with this value or with the process.
pub struct Lock(#[expect(dead_code, reason = "held for its lock")] File);

impl Lock {
    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        files::make_parent(path)?;
        let file = File::options()
            .create(true)
            .append(true)
            .read(true)
            .open(path)
            .at(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            locked => locked.at(path).map(|()| Some(Self(file))),
        }
    }

    /// A lock on something that is no place for a lock file, such as a folder of the user's.
    pub async fn on(thing: impl AsRef<Path>) -> Result<Self> {
        let thing = thing.as_ref().display().to_string();
        let path = Settings::cache_dir()?
            .join("locks")
            .join(files::short_digest(&thing));
        Self::take(&path, &thing).await.map_err(|error| {
            error.hint("locks are kept in the cache folder; CF_CACHE_DIR names another")
        })
    }

    /// A lock on a file of the user's, by whichever path it is named. It need not exist yet.
    pub async fn on_file(path: &Path) -> Result<Self> {
        let resolved = match path.canonicalize() {
            Ok(resolved) => resolved,
            Err(_) => files::make_parent(path)?
                .canonicalize()
                .at(path)?
                .join(path.file_name().unwrap_or_default()),
        };
        Self::on(resolved).await
    }

    /// Waits for the holder to finish with `what`, and says so if that takes a while.
    pub async fn take(path: &Path, what: &str) -> Result<Self> {
        const POLL: Duration = Duration::from_millis(20);
        const POLLS_IN_TWO_HOURS: u32 = 360_000;
        for polls in 0..POLLS_IN_TWO_HOURS {
            if let Some(lock) = Self::try_take(path)? {
                return Ok(lock);
            }
            if polls == 50 {
                events::note(format!("waiting for another command to finish with {what}"));
            }
            tokio::time::sleep(POLL).await;
        }
        Err(failure!("another command has held {what} for two hours"))
    }
}
