//! The page of figures and plots that stays with a run's files.

use std::path::{Path, PathBuf};

use minijinja::value::Serde;
use serde::Serialize;

use super::audited::Summary;
use super::{Audited, costs, folder, plots};
use crate::error::Result;
use crate::events::Row;
use crate::{files, output};

#[derive(Serialize)]
struct ShownRun<'a> {
    name: &'a str,
    summary: Option<Summary<'a>>,
    rows: &'a [Row],
    remarks: Vec<String>,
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
        plots => Serde(plots::draw(runs)),
        costs => Serde(costs(runs)),
    };
    let path = folder.join(folder::PAGE);
    folder::refuse_foreign(&path)?;
    files::write(
        &path,
        output::html::render(include_str!("page.html"), context)?,
    )?;
    Ok(path)
}
