//! The traffic of each scenario, kept beside the runner's results.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::matrix::Cell;
use super::saved::{OFFICIAL, REFUSAL, Saved, scenario_of, time_of};
use crate::details::Details;
use crate::error::Result;
use crate::trace::{Transcript, Watch, har};
use crate::{events, files};

/// A stamp is rounded down, so a request in its millisecond is the last of the scenario before.
const STAMP_RESOLUTION: Duration = Duration::from_millis(1);

fn path(folder: &Path, scenario: &str) -> PathBuf {
    folder.join(format!("traces/{scenario}.har"))
}

pub fn write(folder: &Path, cell: &Cell, scenario: &str, transcript: &Transcript) -> Result<()> {
    har::write(
        &path(folder, scenario),
        &cell.row_name(scenario),
        transcript,
    )
}

/// The runner takes its scenarios in turn, so each has the requests up to the next one's start.
pub async fn write_suite(folder: &Path, cell: &Cell, watch: &Watch) -> Result<()> {
    let mut starts = Vec::new();
    for (name, _) in files::entries(&folder.join(OFFICIAL))? {
        if let Some((scenario, stamp)) = scenario_of(&name, cell.direction)
            && let Some(time) = time_of(stamp)
        {
            starts.push((time + STAMP_RESOLUTION, scenario.to_owned()));
        }
    }
    starts.sort();
    let times = starts.iter().map(|(time, _)| *time);
    let ends = times.clone().skip(1).chain([SystemTime::now()]);
    let mut transcripts = watch.split(times.zip(ends).map(|(start, end)| start..end));
    watch.add_backend(&mut transcripts).await;
    for ((_, scenario), transcript) in starts.iter().zip(&mut transcripts) {
        watch.add_logs(transcript);
        write(folder, cell, scenario, transcript)?;
    }
    Ok(())
}

/// Results of an earlier release or of another tool have no traces.
pub fn read(saved: &Saved) -> BTreeMap<String, Details> {
    let mut details = BTreeMap::new();
    for scenario in saved.selected().into_iter().chain([REFUSAL.into()]) {
        let path = path(&saved.folder, &scenario);
        if !path.exists() {
            continue;
        }
        let mut transcript = match har::read(&path) {
            Ok(transcript) => transcript,
            Err(error) => {
                events::note(format!("a trace cannot be read: {error}"));
                continue;
            }
        };
        let own = saved
            .checks
            .iter()
            .filter(|check| check.id.scenario == scenario);
        for finding in own.filter(|check| check.status.is_finding()) {
            transcript.guess_cause(&finding.detail);
        }
        details.insert(scenario, transcript.within_run_limit().into());
    }
    details
}
