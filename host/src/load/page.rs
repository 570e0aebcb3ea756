//! The HTML report, with its plots drawn as SVG.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::{Audited, costs, folder};
use crate::error::Result;
use crate::{files, output};

const WIDTH: f64 = 460.0;
const HEIGHT: f64 = 160.0;

const PLOTS: [(&str, &str); 5] = [
    ("successes", "Successes a second"),
    ("failures", "Failures a second"),
    ("p50_ms", "Median latency, ms"),
    ("p95_ms", "95th percentile, ms"),
    ("p99_ms", "99th percentile, ms"),
];

#[derive(Serialize)]
struct Plot {
    title: &'static str,
    top: f64,
    seconds: f64,
    /// The path of each run's line.
    lines: Vec<String>,
}

pub fn write_page(runs: &[Audited], folder: &Path) -> Result<PathBuf> {
    let plots = PLOTS.map(|(key, title)| plot(runs, key, title));
    let runs_shown: Vec<_> = runs.iter().map(|run| serde_json::json!({ "name": run.name, "summary": run.summary, "rows": run.rows, "remarks": run.remarks() })).collect();
    let context = minijinja::context! { runs => runs_shown, plots, costs => costs(runs), width => WIDTH, height => HEIGHT };
    let path = folder.join(folder::PAGE);
    folder::refuse_foreign(&path)?;
    files::write(&path, output::html::render(include_str!("page.html"), context)?).map(|()| path)
}

fn plot(runs: &[Audited], key: &str, title: &'static str) -> Plot {
    let point = |moment: &Value| moment["second"].as_f64().zip(moment[key].as_f64());
    let series: Vec<Vec<_>> = runs
        .iter()
        .map(|run| run.summary["history"].as_array().into_iter().flatten().map(point).collect())
        .collect();
    let (seconds, highest) = series
        .iter()
        .flatten()
        .flatten()
        .fold((1.0f64, 0.0f64), |(x, y), point| (x.max(point.0), y.max(point.1)));
    let top = round_up(highest);
    let line = |points: &Vec<Option<(f64, f64)>>| {
        // A second without a sample is a gap, and a lone point still shows as a dot.
        let stretches = points.split(Option::is_none).filter(|stretch| !stretch.is_empty());
        let place = |(x, y): &(f64, f64)| {
            format!("{:.1} {:.1}", x / seconds * WIDTH, HEIGHT - y / top * HEIGHT)
        };
        stretches
            .map(|stretch| {
                format!(
                    "M{} h0",
                    stretch.iter().flatten().map(place).collect::<Vec<_>>().join(" L")
                )
            })
            .collect()
    };
    Plot { title, top, seconds, lines: series.iter().map(line).collect() }
}

/// The next of 1, 2, 4, 6, 10 and so on, whose half is round as well.
fn round_up(value: f64) -> f64 {
    let magnitude = if value > 0.0 { 10f64.powf(value.log10().floor()) } else { 1.0 };
    let top = [1.0, 2.0, 4.0, 6.0]
        .map(|step| step * magnitude)
        .into_iter()
        .find(|top| *top >= value)
        .unwrap_or(10.0 * magnitude);
    (top * 1e6).round() / 1e6
}
