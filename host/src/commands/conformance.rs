use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::help::examples;
use crate::conformance::{
    self, Cell, MatrixArgs, Results, Run, Runner, Saved, Selection, Suite, write_reports,
};
use crate::error::{Result, failure};
use crate::events::{self, Event, ReportPlace};
use crate::gate::{Gate, GateOptions};
use crate::interrupt;
use crate::lane;
use crate::lane::DIRECT_LANE;
use crate::lane::Traffic;
use crate::output::OutputArgs;
use crate::plugin::Kind;
use crate::target::{StoredLogin, Target, TargetArgs, TargetSpec, with_targets};
use crate::workspace::Workspace;
use wire::{Revision, survey};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the suite for each lane and revision, and judge it. Without a target, the bundled
    /// lanes run
    #[command(visible_alias = "r")]
    #[command(after_help = examples![
        "conformance run --lane controlplane",
        "conformance run --url http://127.0.0.1:3000/mcp --scenario tools-list",
    ])]
    Run(Box<RunArgs>),
    /// Judge or bless saved results, without running anything
    #[command(after_help = examples!["conformance gate --lane controlplane --bless"])]
    Gate(Box<GateArgs>),
    /// Write the comparison reports again from saved results
    #[command(visible_alias = "p")]
    #[command(after_help = examples!["conformance report"])]
    Report(Box<ReportArgs>),
}

#[derive(clap::Args)]
pub struct ReportArgs {
    #[command(flatten)]
    folders: Folders,
    /// Look here for baselines first
    #[arg(long, short, value_name = "DIR")]
    baseline_dir: Option<PathBuf>,
    /// A file in the official runner's format, in place of baselines
    #[arg(long, value_name = "FILE", conflicts_with = "baseline_dir")]
    expected_failures: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct RunArgs {
    /// Run only this scenario (can be repeated)
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    scenario: Vec<String>,
    /// A group of scenarios [default: all; required with --expected-failures]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "scenario")]
    suite: Option<Suite>,
    /// Skip the scenarios for capabilities that the server does not declare
    #[arg(long)]
    declared_only: bool,
    /// Install and use this version of the official runner [default: 0.2.0-alpha.12]
    #[arg(long, value_name = "VERSION")]
    runner: Option<semver::Version>,
    /// How many suites run at once [default: one more than the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    judging: Judging,
}

#[derive(clap::Args)]
pub struct GateArgs {
    /// Judge only this lane, `url`, `stdio` or `@TARGET` (can be repeated)
    #[arg(long, short, value_name = "NAME")]
    lane: Vec<String>,
    #[command(flatten)]
    judging: Judging,
}

#[derive(clap::Args)]
struct Judging {
    #[command(flatten)]
    matrix: MatrixArgs,
    #[command(flatten)]
    folders: Folders,
    #[command(flatten)]
    gate: GateOptions,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Files")]
pub struct Folders {
    /// Where raw results are kept [default: the state folder, .integration]
    #[arg(long, short, value_name = "DIR")]
    results_dir: Option<PathBuf>,
    /// Where reports are written [default: reports]
    #[arg(long, short, value_name = "DIR")]
    output_dir: Option<PathBuf>,
}

impl Folders {
    fn results(&self, workspace: &Workspace) -> PathBuf {
        self.results_dir
            .clone()
            .unwrap_or_else(|| workspace.settings.state_dir())
    }

    fn output(&self, workspace: &Workspace) -> PathBuf {
        self.output_dir
            .clone()
            .unwrap_or_else(|| workspace.settings.reports_dir())
    }
}

impl Command {
    pub fn results(&self) -> Option<(&'static str, OutputArgs)> {
        match self {
            Self::Run(args) => Some(("conformance run", args.judging.output())),
            Self::Gate(args) => Some(("conformance gate", args.judging.output())),
            Self::Report(args) => {
                let output = OutputArgs {
                    is_report_only: true,
                    strict: args.expected_failures.is_some(),
                    ..OutputArgs::default()
                };
                Some(("conformance report", output))
            }
        }
    }
}

impl Judging {
    /// The official runner fails on a warning that its file does not list, and so do we.
    fn output(&self) -> OutputArgs {
        let strict = self.output.strict || self.gate.expected_failures.is_some();
        OutputArgs {
            strict,
            ..self.output.clone()
        }
    }
}

pub async fn run(command: Command, workspace: &Arc<Workspace>) -> Result<()> {
    match command {
        Command::Run(args) => run_matrix(&args, workspace).await,
        Command::Gate(args) => gate_saved(&args, workspace).await,
        Command::Report(args) => report_saved(&args, workspace).await,
    }
}

fn report_in(output_dir: &Path) {
    events::emit(Event::Report(ReportPlace {
        folder: output_dir.join("conformance"),
        has_own_results: true,
    }));
}

async fn report_saved(args: &ReportArgs, workspace: &Workspace) -> Result<()> {
    let options = GateOptions {
        baseline_dir: args.baseline_dir.clone(),
        expected_failures: args.expected_failures.clone(),
        ..GateOptions::default()
    };
    let gate = Gate::new(&options, workspace)?;
    let results = Results::open(&args.folders.results(workspace), &workspace.plugins).await?;
    let output_dir = args.folders.output(workspace);
    write_reports(&results, &output_dir, |_| true)?;
    report_in(&output_dir);
    conformance::judge_for_report(&gate, &read_saved(&results, &results.cells()?)).await;
    Ok(())
}

/// Reports those that cannot be read, and what the others hold for.
fn read_saved(results: &Results, cells: &[Cell]) -> BTreeMap<Cell, Saved> {
    let read = |cell: &Cell| Some((cell.clone(), events::or_report(results.read(cell))?));
    let finished: BTreeMap<_, _> = cells.iter().filter_map(read).collect();
    finished.values().for_each(describe);
    finished
}

async fn run_matrix(args: &RunArgs, workspace: &Arc<Workspace>) -> Result<()> {
    let judging = &args.judging;
    let runner = Runner::new(args.runner.as_ref(), args.jobs);
    let selection = args.selection(&runner).await?;
    let mut specs = targets(args, workspace).await?;
    let usual = args.usual_revision(&specs[specs.len() - 1]);
    // Without one, the cells are known only once the server has said what it speaks.
    let mut cells = Vec::new();
    if let Some(usual) = &usual {
        let lanes = specs.iter().map(|spec| {
            (
                spec.name(),
                spec.plugin()
                    .is_some_and(|lane| lane.manifest.client_direction),
            )
        });
        cells = select(args, &selection, lanes, usual)?;
        specs.retain(|target| cells.iter().any(|cell| cell.lane == target.name()));
    }
    let gate = Gate::new(&judging.gate, workspace)?;
    gate.check_files(cells.iter().map(Cell::baseline_file))
        .await?;

    let output_dir = judging.folders.output(workspace);
    let results = Results::create(&judging.folders.results(workspace), &workspace.plugins).await?;
    let run = Run::new(&results, &selection, runner, &workspace.invocation);
    report_in(&output_dir);
    let lane_done = async |lane: &str| {
        if !judging.gate.bless {
            conformance::judge(&gate, &output_dir, &run.finished(), |cell| {
                cell.lane == lane
            })
            .await;
        }
    };
    let ran = with_targets(specs, async |targets| {
        if usual.is_none() {
            let found = newest_revision(&targets[0]).await;
            if found.is_err() {
                results.outdate(targets[0].name())?;
            }
            let revision = found?;
            cells = select(args, &selection, [(targets[0].name(), false)], &revision)?;
            gate.check_files(cells.iter().map(Cell::baseline_file))
                .await?;
        }
        run.all(targets, &cells, lane_done).await
    })
    .await;
    interrupt::check()?;
    let finished = run.finished();
    let all_were_checked = conformance::report_refused_targets(&cells, &finished);
    if judging.gate.bless {
        let is_complete = ran.is_some() && all_were_checked && finished.len() == cells.len();
        conformance::bless(&gate, &finished, is_complete).await;
        conformance::judge(&gate, &output_dir, &finished, |_| true).await;
    }
    if ran.is_some() {
        write_reports(&results, &output_dir, |cell| cells.contains(cell))?;
    }
    Ok(())
}

impl RunArgs {
    async fn selection(&self, runner: &Runner) -> Result<Selection> {
        let catalog = runner.catalog().await?;
        // A file for the official runner does not list the scenarios that are still pending.
        let usual = if self.judging.gate.expected_failures.is_some() {
            Suite::Required
        } else {
            Suite::All
        };
        let mut selection = if self.scenario.is_empty() {
            Selection::of_suite(catalog, self.suite.unwrap_or(usual))
        } else {
            Selection::of_scenarios(catalog, &self.scenario)?
        };
        selection.declared_only = self.declared_only;
        Ok(selection)
    }

    /// For a run that names none. A server has none until it is asked.
    fn usual_revision(&self, target: &TargetSpec) -> Option<Revision> {
        let own = target.revision(None);
        let is_lane = target.plugin().is_some();
        match (&self.judging.gate.expected_failures, is_lane) {
            (None, false) => own.or(self.judging.matrix.named_revisions().pop_first()),
            (None, true) => Some(own.unwrap_or_else(Revision::modern)),
            (Some(_), false) => Some(own.unwrap_or_else(Revision::legacy)),
            (Some(_), true) => Some(Revision::legacy()),
        }
    }
}

async fn newest_revision(target: &Target) -> Result<Revision> {
    target
        .visit_at(None, async |endpoint, revision| {
            // This ends the session that finding the revision has left open.
            survey::health(&endpoint, &revision).await?;
            Ok(revision)
        })
        .await
}

async fn targets(args: &RunArgs, workspace: &Arc<Workspace>) -> Result<Vec<TargetSpec>> {
    let target = &args.target;
    if let Some(server) = target.server_target(workspace, StoredLogin::Used)? {
        return Ok(vec![server]);
    }
    let mut named = target.named_lanes(workspace)?;
    if named.is_empty() && !workspace.plugins.project.lanes.is_empty() {
        named.extend(workspace.chosen_lane(None)?);
    }
    // The direct lane always runs, since the others are held against it.
    let mut lanes = if named.is_empty() {
        workspace.plugins.usual_lanes()?
    } else {
        named
    };
    lanes.retain(|lane| lane.manifest.name != DIRECT_LANE);
    lanes.insert(0, workspace.plugins.find(Kind::Lane, DIRECT_LANE)?);
    target
        .lane_targets(workspace, &lanes, Traffic::Fixture, target.lane.is_empty())
        .await
}

/// The cells that have something to run. Each lane says whether it is tested as a client too.
fn select<'a>(
    args: &RunArgs,
    selection: &Selection,
    lanes: impl IntoIterator<Item = (&'a str, bool)>,
    usual: &Revision,
) -> Result<Vec<Cell>> {
    let scenario = &args.scenario;
    let mut cells = Vec::new();
    for (lane, as_client_too) in lanes {
        cells.extend(
            args.judging
                .matrix
                .cells(lane, as_client_too, usual.clone())?,
        );
    }
    if let Some(cell) = cells
        .iter()
        .find(|cell| !Revision::known().contains(&cell.revision))
    {
        let error = failure!(
            "the official suite covers {}, and not {}",
            Revision::KNOWN.join(", "),
            cell.revision
        );
        return Err(error.hint("`probe` and `scenario run` test that revision"));
    }
    cells.retain(|cell| !selection.scenarios_of(cell).is_empty());
    if let Some(idle) = scenario.iter().find(|name| {
        !cells
            .iter()
            .any(|cell| selection.scenarios_of(cell).contains(name.as_str()))
    }) {
        return Err(
            failure!("nothing is selected for `{idle}`: it is in none of these suites")
                .hint("choose its revision with --client-era or --client-version"),
        );
    }
    if cells.is_empty() {
        return Err(failure!(
            "nothing is selected: that suite has no scenario for these revisions"
        ));
    }
    Ok(cells)
}

async fn gate_saved(GateArgs { lane, judging }: &GateArgs, workspace: &Workspace) -> Result<()> {
    let long_name = |name: &String| match name.as_str() {
        server if lane::is_server(server) => Ok(name.clone()),
        _ => workspace
            .plugins
            .find(Kind::Lane, name)
            .map(|lane| lane.manifest.long_name().into()),
    };
    let lanes = lane
        .iter()
        .map(long_name)
        .collect::<Result<Vec<String>>>()?;
    let gate = Gate::new(&judging.gate, workspace)?;
    let output_dir = judging.folders.output(workspace);
    let results = Results::open(&judging.folders.results(workspace), &workspace.plugins).await?;

    let mut cells = results.cells()?;
    cells.retain(|cell| {
        judging.matrix.includes(cell) && (lanes.is_empty() || lanes.contains(&cell.lane))
    });
    if let Some(absent) = judging.matrix.named_but_absent(&lanes, &cells) {
        return Err(
            failure!("the results for {absent} are missing").hint("run `conformance run` for them")
        );
    }
    cells.extend(cells.iter().filter_map(Cell::reference).collect::<Vec<_>>());
    gate.check_files(cells.iter().map(Cell::baseline_file))
        .await?;

    report_in(&output_dir);
    let finished = read_saved(&results, &cells);
    let all_were_checked = conformance::report_refused_targets(&cells, &finished);
    if judging.gate.bless {
        let is_complete = all_were_checked && cells.iter().all(|cell| finished.contains_key(cell));
        conformance::bless(&gate, &finished, is_complete).await;
    }
    conformance::judge(&gate, &output_dir, &finished, |_| true).await;
    if finished.is_empty() {
        return Ok(());
    }
    write_reports(&results, &output_dir, |cell| cells.contains(cell))
}

/// Says what saved results hold for.
fn describe(saved: &Saved) {
    let Some(evidence) = &saved.evidence else {
        return;
    };
    events::tested(evidence.tested.clone());
    events::tested(evidence.versions.clone());
    let cell = &saved.cell;
    let ran = saved.selected().len();
    let all = saved.listed.len();
    if ran < all {
        events::note(format!(
            "the results for {cell} are from a run of only {ran} of its {all} scenarios"
        ));
    }
}
