//! The comparisons, as Markdown and as the report's matrix. The same results always give the same bytes.

use std::collections::BTreeMap;
use std::path::Path;

use super::comparison::{Comparison, Lane, Outcome, Scenario};
use super::matrix::{Cell, Direction};
use super::results::Results;
use crate::error::{Result, failure};
use crate::events::{self, Event, Matrix, MatrixColumn, MatrixLine};
use crate::files;
use crate::output::text::markdown;

/// Compares those saved cells that `wanted` picks.
pub fn write_reports(
    results: &Results,
    output_dir: &Path,
    wanted: impl Fn(&Cell) -> bool,
) -> Result<()> {
    let mut cells = results.cells()?;
    cells.retain(wanted);
    cells.sort();
    let side_by_side =
        cells.chunk_by(|a, b| (a.position(), a.direction) == (b.position(), b.direction));
    let comparisons: Vec<_> = side_by_side
        .map(|cells| Comparison::of(cells, results))
        .collect();
    if comparisons.is_empty() {
        return Err(failure!("there are no results to report on"));
    }
    let root = output_dir.join("conformance");
    for comparison in comparisons
        .iter()
        .filter(|comparison| comparison.direction == Direction::Server)
    {
        files::write(
            &root
                .join(&comparison.position)
                .join("mcp-conformance-comparison.md"),
            document(comparison),
        )?;
    }
    let matrices = comparisons.iter().map(matrix).collect();
    events::emit(Event::Matrices(
        matrices,
        comparisons.iter().map(step_summary).collect(),
    ));
    Ok(())
}

fn title(comparison: &Comparison) -> String {
    match comparison.direction {
        Direction::Client => format!("{}, as a client", comparison.position),
        Direction::Server => comparison.position.clone(),
    }
}

fn matrix(comparison: &Comparison) -> Matrix {
    let lanes = &comparison.lanes;
    let column = |lane: &Lane| MatrixColumn {
        title: lane.title.clone(),
        remark: lane.remark.clone(),
    };
    let line = |scenario: &Scenario| MatrixLine {
        scenario: scenario.name.clone(),
        rows: lanes
            .iter()
            .map(|lane| lane.row_name(&scenario.name))
            .collect(),
        blame: scenario.class.clone(),
    };
    Matrix {
        title: title(comparison),
        suite: comparison.position.clone(),
        columns: lanes.iter().map(column).collect(),
        lines: comparison.scenarios.iter().map(line).collect(),
    }
}

fn document(comparison: &Comparison) -> String {
    let versions = comparison.lanes.iter().flat_map(|lane| {
        lane.versions.iter().map(|(part, version)| {
            [&lane.title, part, version]
                .map(|text| markdown(text))
                .to_vec()
        })
    });
    let mut classes = BTreeMap::<_, usize>::new();
    for scenario in &comparison.scenarios {
        *classes.entry(&scenario.class).or_default() += 1;
    }
    let classes = classes
        .into_iter()
        .map(|(class, count)| vec![markdown(class), count.to_string()]);
    format!(
        "# MCP conformance comparison: {}\n\n{}\n## Target outcomes\n\n{}\n## Comparison \
         summary\n\n{}\n## Scenarios\n\n{}",
        comparison.position,
        table(["Target", "Part", "Version"], versions),
        outcomes(comparison),
        table(["Class", "Scenarios"], classes),
        scenarios(comparison, |_| true),
    )
}

fn step_summary(comparison: &Comparison) -> String {
    let failing = scenarios(comparison, |outcomes| outcomes.contains(&Outcome::Failure));
    format!(
        "## MCP conformance: {}\n\n{}\n{failing}\n",
        title(comparison),
        outcomes(comparison)
    )
}

fn outcomes(comparison: &Comparison) -> String {
    let rows = comparison.lanes.iter().enumerate().map(|(column, lane)| {
        let count = |outcome| {
            comparison
                .scenarios
                .iter()
                .filter(|scenario| scenario.outcomes[column] == outcome)
                .count()
        };
        [markdown(&lane.title)]
            .into_iter()
            .chain(Outcome::ALL.map(|outcome| count(outcome).to_string()))
            .collect()
    });
    table(
        ["Target"]
            .into_iter()
            .chain(Outcome::ALL.map(Outcome::words)),
        rows,
    )
}

fn scenarios(comparison: &Comparison, wanted: impl Fn(&[Outcome]) -> bool) -> String {
    let rows = comparison
        .scenarios
        .iter()
        .filter(|scenario| wanted(&scenario.outcomes))
        .map(|scenario| {
            let links = scenario.links.iter().filter_map(|link| {
                Some(format!(
                    "[{}](<{}>)",
                    markdown(&link.id),
                    markdown_url(link.url.as_ref()?)?
                ))
            });
            let outcomes = scenario
                .outcomes
                .iter()
                .map(|outcome| outcome.words().into());
            [markdown(&scenario.name)]
                .into_iter()
                .chain(outcomes)
                .chain([
                    markdown(&scenario.class),
                    links.collect::<Vec<_>>().join(", "),
                ])
                .collect()
        });
    let titles = comparison.lanes.iter().map(|lane| lane.title.as_str());
    table(
        ["Scenario"]
            .into_iter()
            .chain(titles)
            .chain(["Class", "Specification"]),
        rows,
    )
}

fn markdown_url(url: &str) -> Option<String> {
    Some(
        url::Url::parse(url)
            .ok()?
            .as_str()
            .replace('|', "%7C")
            .replace('\\', "%5C"),
    )
}

/// A table with no rows is left out.
fn table<'a>(
    headings: impl IntoIterator<Item = &'a str>,
    rows: impl Iterator<Item = Vec<String>>,
) -> String {
    let headings: Vec<_> = headings.into_iter().map(markdown).collect();
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    match rows.map(line).collect::<String>() {
        body if body.is_empty() => body,
        body => line(headings.clone()) + &line(vec!["---".into(); headings.len()]) + &body,
    }
}
