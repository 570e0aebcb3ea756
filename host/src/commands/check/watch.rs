//! Running again whenever the project's files change.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::path::PathBuf;
use std::time::Duration;

use super::Args;
use crate::error::{Result, usage};
use crate::output::{progress, text};
use crate::project_files::{self, FILE_LIMIT};
use crate::settings::Settings;
use crate::{files, interrupt, trace};

const INTERVAL: Duration = Duration::from_millis(300);

/// The size and time of each file.
type Stamps = BTreeMap<PathBuf, String>;

struct Changes {
    root: PathBuf,
    /// What `check` itself writes.
    outputs: Vec<PathBuf>,
    before_run: Stamps,
    /// Files that have changed during a run. One that does so again is the server's own.
    written_in_runs: BTreeSet<PathBuf>,
}

/// Only a signal or an error ends it.
pub async fn watch(args: &Args, run: impl AsyncFn()) -> Result<Infallible> {
    let output_files = [&args.output.junit, &args.output.html];
    let mut changes = Changes::new(output_files.into_iter().flatten().cloned())?;
    loop {
        trace::begin_run();
        run().await;
        interrupt::check()?;
        progress::line(format_args!(
            "Waiting for a file to change; Ctrl-C ends this"
        ));
        let changed = interrupt::interruptible(changes.next()).await?;
        progress::line(format_args!(
            "{} has changed",
            text::one_line(&changed.display().to_string())
        ));
    }
}

impl Changes {
    fn new(output_files: impl IntoIterator<Item = PathBuf>) -> Result<Self> {
        let settings = Settings::load()?;
        let mut outputs = vec![settings.reports_dir(), settings.state_dir()];
        outputs.extend(
            output_files
                .into_iter()
                .filter_map(|path| std::path::absolute(path).ok()),
        );
        let mut changes = Self {
            root: settings.root.clone(),
            outputs,
            before_run: Stamps::new(),
            written_in_runs: BTreeSet::new(),
        };
        changes.before_run = changes.stamps()?;
        Ok(changes)
    }

    /// To be called when a run has ended. Gives a file that has changed.
    async fn next(&mut self) -> Result<PathBuf> {
        let mut stamps = self.stamps()?;
        let mut changed = None;
        for path in differences(&self.before_run, &stamps) {
            if self.written_in_runs.insert(path.clone()) {
                changed = Some(path);
            }
        }

        // An editor or a checkout writes in several steps, so the files must then come to rest.
        loop {
            tokio::time::sleep(INTERVAL).await;
            let earlier = std::mem::replace(&mut stamps, self.stamps()?);
            let mut latest = differences(&earlier, &stamps);
            self.written_in_runs.retain(|path| !latest.contains(path));
            if let Some(path) = latest.pop() {
                changed = Some(path);
            } else if let Some(path) = changed {
                self.before_run = stamps;
                return Ok(path.strip_prefix(&self.root).unwrap_or(&path).into());
            }
        }
    }

    fn stamps(&self) -> Result<Stamps> {
        let paths = project_files::walk(&self.root, self.outputs.clone());
        let paths = paths.chain([self.root.join(".env")]);

        let stamp = |path: PathBuf| (path.clone(), files::stamp(&path));
        let stamps: Stamps = paths.take(FILE_LIMIT + 1).map(stamp).collect();
        if stamps.len() > FILE_LIMIT {
            let error = usage!(
                "--watch: {} has more files than the limit of {FILE_LIMIT}",
                self.root.display()
            );
            return Err(
                error.hint("work in the server's own folder, or name the others in .gitignore")
            );
        }
        Ok(stamps)
    }
}

fn differences(before: &Stamps, after: &Stamps) -> Vec<PathBuf> {
    let paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let changed = paths
        .into_iter()
        .filter(|path| before.get(*path) != after.get(*path));
    changed.cloned().collect()
}
