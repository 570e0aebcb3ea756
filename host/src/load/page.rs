//! The HTML report, with its plots drawn as SVG.

use std::path::{Path, PathBuf};

use minijinja::value::Serde;
use serde::Serialize;

use super::audited::Summary;
use super::{Audited, costs, folder};
use crate::error::Result;
use crate::events::Row;
use crate::statistics::Moment;
use crate::{files, output};

const WIDTH: f64 = 460.0;
const HEIGHT: f64 = 160.0;

type Figure = fn(&Moment) -> Option<f64>;

const PLOTS: [(&str, Figure); 5] = [
    ("Successes a second", |moment| Some(moment.successes)),
    ("Failures a second", |moment| Some(moment.failures)),
    ("Median latency, ms", |moment| moment.latencies.p50_ms),
    ("95th percentile, ms", |moment| moment.latencies.p95_ms),
    ("99th percentile, ms", |moment| moment.latencies.p99_ms),
];

#[derive(Serialize)]
struct ShownRun<'a> {
    name: &'a str,
    summary: Option<Summary<'a>>,
    rows: &'a [Row],
    remarks: Vec<String>,
}

#[derive(Serialize)]
struct Plot {
    title: &'static str,
    top: f64,
    seconds: f64,
    /// The path of each run's line.
    lines: Vec<String>,
}

pub fn write_page(runs: &[Audited], folder: &Path) -> Result<PathBuf> {
    let shown = runs.iter().map(|run| ShownRun {
        name: &run.name,
        summary: run.summary(),
        rows: &run.rows,
        remarks: run.remarks(),
    });
    let context = minijinja::context! {
        runs => Serde(Vec::from_iter(shown)),
        plots => Serde(PLOTS.map(|(title, figure)| plot(runs, title, figure))),
        costs => Serde(costs(runs)),
        width => WIDTH,
        height => HEIGHT,
    };
    let path = folder.join(folder::PAGE);
    folder::refuse_foreign(&path)?;
    files::write(
        &path,
        output::html::render(include_str!("page.html"), context)?,
    )?;
    Ok(path)
}

fn history(run: &Audited) -> &[Moment] {
    run.figures.as_ref().map_or(&[], |figures| &figures.history)
}

fn plot(runs: &[Audited], title: &'static str, figure: Figure) -> Plot {
    let moments = || runs.iter().flat_map(history);
    let seconds = moments()
        .map(|moment| moment.second)
        .max()
        .unwrap_or(0)
        .max(1) as f64;
    let top = round_up(moments().filter_map(figure).fold(0.0, f64::max));
    let point = |moment: &Moment| {
        let x = moment.second as f64 / seconds * WIDTH;
        let y = HEIGHT - figure(moment)? / top * HEIGHT;
        Some(format!("{x:.1} {y:.1}"))
    };
    let line = |run: &Audited| {
        // A second without a sample is a gap, and a lone point still shows as a dot.
        let stretches = history(run)
            .split(|moment| figure(moment).is_none())
            .filter(|stretch| !stretch.is_empty());
        let path = |stretch: &[Moment]| {
            format!(
                "M{} h0",
                stretch
                    .iter()
                    .filter_map(point)
                    .collect::<Vec<_>>()
                    .join(" L")
            )
        };
        stretches.map(path).collect()
    };
    Plot {
        title,
        top,
        seconds,
        lines: runs.iter().map(line).collect(),
    }
}

/// The next of 1, 2, 4, 6, 10 and so on, whose half is round as well.
fn round_up(value: f64) -> f64 {
    let magnitude = if value > 0.0 {
        10f64.powf(value.log10().floor())
    } else {
        1.0
    };
    let steps = [1.0, 2.0, 4.0, 6.0].map(|step| step * magnitude);
    let top = steps
        .into_iter()
        .find(|top| *top >= value)
        .unwrap_or(10.0 * magnitude);
    (top * 1e6).round() / 1e6
}
