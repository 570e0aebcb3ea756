//! The part `conformance`: as much of the official suite as is meant for the target, and harmless.

use wire::Revision;

use super::parts::{Checker, Outcome};
use super::verdicts::Verdicts;
use crate::conformance::{
    self, Cell, FOR_ANY_SERVER, MatrixArgs, Results, Run, Runner, Selection, Suite,
};
use crate::error::Result;
use crate::fixture::Era;
use crate::target::TARGET_OPTIONS;

const FIXTURE_TOOL: &str = "test_simple_text";

pub async fn run(checker: &Checker<'_>, verdicts: &mut Verdicts<'_>) -> Result<Outcome> {
    let revision = &checker.revision;
    if !Revision::known().contains(revision) {
        return Ok(Outcome::Skipped(format!(
            "the official suite does not cover {revision}"
        )));
    }
    let runner = Runner::new(None, None);
    let Some(selection) = select(checker, &runner).await? else {
        return Ok(Outcome::Ran);
    };
    let mut cells = cells(checker)?;
    cells.retain(|cell| !selection.scenarios_of(cell).is_empty());

    let workspace = checker.workspace;
    // A folder of its own, so that the results of `conformance run` stay.
    let results = Results::create(
        &workspace.settings.state_dir().join("check"),
        &workspace.plugins,
    )
    .await?;
    let invocation = workspace.invocation.keeping(&TARGET_OPTIONS);
    let run = Run::new(&results, &selection, runner, &invocation);
    run.all(checker.targets, &cells, async |_| {}).await?;

    let finished = run.finished();
    if !conformance::report_refused_targets(&cells, &finished) || finished.len() < cells.len() {
        verdicts.forbid_bless();
    }
    for saved in finished
        .values()
        .filter(|saved| saved.cell.lane == checker.target().name())
    {
        let mut subject = conformance::subject_with_traces(saved, &finished)?;
        subject.file_is_optional |= !is_bundled(checker);
        verdicts.add(subject, true).await?;
    }
    Ok(Outcome::Ran)
}

/// Gives nothing if the filter selects no scenario.
async fn select(checker: &Checker<'_>, runner: &Runner) -> Result<Option<Selection>> {
    let catalog = runner.catalog().await?;
    let filter = checker.plan.filter;
    let is_for_all = has_fixture(checker).await?;
    let mut selection = if is_for_all && !filter.is_set() {
        Selection::of_suite(catalog, Suite::All)
    } else {
        let mut names: Vec<_> = catalog.names().cloned().collect();
        names.retain(|name| {
            filter.selects(name) && (is_for_all || FOR_ANY_SERVER.contains(&name.as_str()))
        });
        if names.is_empty() {
            return Ok(None);
        }
        Selection::of_scenarios(catalog, &names)?
    };
    selection.declared_only = checker.target().stack().is_none();
    Ok(Some(selection))
}

/// Whether the target is a lane, or a server that was written for the suite. Besides its own
/// tools, the suite calls the first that is listed, and one that mirrors an argument in a header.
async fn has_fixture(checker: &Checker<'_>) -> Result<bool> {
    if !checker.plan.choice.excluded.is_empty() {
        return Ok(false);
    }
    if checker.target().stack().is_some() {
        return Ok(true);
    }
    let inventory = checker.inventory().await?;
    let first_tool = inventory.tools().next();
    let mut others = inventory
        .tools()
        .filter(|tool| !tool.name.starts_with("test_"));
    Ok(first_tool.is_some_and(|tool| tool.name == FIXTURE_TOOL)
        && !others.any(|tool| tool.listed.to_string().contains("x-mcp-header")))
}

fn is_bundled(checker: &Checker<'_>) -> bool {
    let stack = checker.target().stack();
    stack.is_some_and(|stack| stack.spec.plugin.has_bundled_name)
}

fn cells(checker: &Checker<'_>) -> Result<Vec<Cell>> {
    // Only a bundled lane has baselines for a backend that speaks a single era.
    let matrix = if is_bundled(checker) {
        MatrixArgs::default()
    } else {
        MatrixArgs::of_era(Era::Dual)
    };
    let mut cells = Vec::new();
    for target in checker.targets {
        let is_client_too = target
            .stack()
            .is_some_and(|stack| stack.spec.plugin.manifest.client_direction);
        cells.extend(matrix.cells(target.name(), is_client_too, checker.revision.clone())?);
    }
    Ok(cells)
}
