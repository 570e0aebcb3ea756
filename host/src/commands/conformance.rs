use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use crate::conformance::{
    self, Cell, DIRECT_LANE, MatrixArgs, Results, Run, Selection, Suite, write_reports,
};
use crate::error::{Result, failure};
use crate::events;
use crate::gate::{Gate, GateOptions};
use crate::mcp::Revision;
use crate::output::{OutputArgs, text};
use crate::plugin::Kind;
use crate::plugin::wit::lane::Traffic;
use crate::target::{Chosen, TargetArgs, URL_LANE, with_targets};
use crate::workspace::Workspace;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the suite for each cell of the matrix, and judge it. Without --lane, the bundled lanes run
    Run(Box<RunArgs>),
    /// Judge or bless saved results, without running anything
    Gate(Box<GateArgs>),
    /// Write the comparison reports again from saved results
    Report(Folders),
}

#[derive(clap::Args)]
pub struct RunArgs {
    /// Run only this scenario (can be repeated)
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    scenario: Vec<String>,
    /// One of the runner's groups of scenarios [default: all; active with --expected-failures]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "scenario")]
    suite: Option<Suite>,
    /// Skip the scenarios for capabilities that the server does not declare
    #[arg(long)]
    declared_only: bool,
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
    /// Judge only this lane, or `url` (can be repeated)
    #[arg(long, value_name = "NAME")]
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
    #[arg(long, value_name = "DIR")]
    results_dir: Option<PathBuf>,
    /// Where reports are written [default: reports]
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
}

impl Folders {
    fn results(&self, workspace: &Workspace) -> PathBuf {
        self.results_dir.clone().unwrap_or_else(|| workspace.settings.state_dir())
    }

    fn output(&self, workspace: &Workspace) -> PathBuf {
        self.output_dir.clone().unwrap_or_else(|| workspace.settings.root.join("reports"))
    }
}

impl Command {
    pub fn results(&self) -> Option<(&'static str, OutputArgs)> {
        match self {
            Self::Run(args) => Some(("conformance run", args.judging.output())),
            Self::Gate(args) => Some(("conformance gate", args.judging.output())),
            Self::Report(_) => None,
        }
    }
}

impl Judging {
    /// The official runner fails on a warning that its file does not list, and so do we.
    fn output(&self) -> OutputArgs {
        let strict = self.output.strict || self.gate.expected_failures.is_some();
        OutputArgs { strict, ..self.output.clone() }
    }
}

pub async fn run(command: Command, workspace: &Arc<Workspace>) -> Result<()> {
    match command {
        Command::Run(args) => run_matrix(&args, workspace).await,
        Command::Gate(args) => gate_saved(&args, workspace).await,
        Command::Report(folders) => {
            let results = Results::open(&folders.results(workspace), &workspace.plugins).await?;
            let page = write_reports(&results, &folders.output(workspace), |_| true)?;
            text::print(&format!("{}\n", page.display()))?;
            results.cells()?.iter().try_for_each(|cell| results.read(cell).map(drop))
        }
    }
}

async fn run_matrix(args: &RunArgs, workspace: &Arc<Workspace>) -> Result<()> {
    let RunArgs { scenario, jobs, judging, .. } = args;
    // A file for the official runner is held to what that runner would run.
    let like_the_runner = judging.gate.expected_failures.is_some();
    let suite = args.suite.unwrap_or(if like_the_runner && scenario.is_empty() {
        Suite::Active
    } else {
        Suite::All
    });
    let selection = Selection {
        scenarios: [scenario.clone(), suite.scenarios()].concat(),
        suite,
        declared_only: args.declared_only,
    };
    let (chosen, cells) = select(
        args,
        &selection,
        if like_the_runner { Revision::legacy() } else { Revision::modern() },
        workspace,
    )
    .await?;
    let (gate, output_dir) =
        (Gate::new(&judging.gate, workspace)?, judging.folders.output(workspace));
    gate.check_files(cells.iter().map(Cell::baseline_file)).await?;

    let results = Results::create(&judging.folders.results(workspace), &workspace.plugins).await?;
    // A suite spends part of its time waiting.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let run = Run::new(&results, &selection, jobs.map_or(cores + 1, usize::from).min(1024));
    let lane_done = async |lane: &str| {
        if !judging.gate.bless {
            conformance::judge(&gate, &output_dir, &run.finished(), |cell| cell.lane == lane).await;
        }
    };
    let ran = with_targets(chosen, async |targets| run.all(targets, &cells, lane_done).await).await;
    if judging.gate.bless {
        conformance::bless_and_judge(
            &gate,
            &output_dir,
            &run.finished(),
            ran.is_some() && run.finished().len() == cells.len(),
        )
        .await;
    }
    if ran.is_some() {
        let page = write_reports(&results, &output_dir, |cell| cells.contains(cell))?;
        events::note(format!("the lanes stand side by side in {}", page.display()));
    }
    Ok(())
}

/// The targets that have something to run, and their cells.
async fn select(
    args: &RunArgs,
    selection: &Selection,
    usual: Revision,
    workspace: &Arc<Workspace>,
) -> Result<(Vec<Chosen>, Vec<Cell>)> {
    let RunArgs { target, scenario, judging, .. } = args;
    let mut chosen = Vec::from_iter(target.url_target(workspace)?);
    if chosen.is_empty() {
        let named = target.named_lanes(workspace)?;
        // The direct lane always runs, since the others are held against it.
        let others = if named.is_empty() { workspace.plugins.usual_lanes()? } else { named };
        let lanes: Vec<_> = [
            vec![workspace.plugins.find(Kind::Lane, DIRECT_LANE)?],
            others.into_iter().filter(|lane| lane.manifest.name != DIRECT_LANE).collect(),
        ]
        .concat();
        chosen = target.lane_targets(workspace, &lanes, Traffic::Fixture).await?;
    }
    let mut cells = Vec::new();
    for target in &chosen {
        let as_client_too = target.plugin().is_some_and(|lane| lane.manifest.client_direction);
        cells.extend(judging.matrix.cells(
            target.name(),
            as_client_too,
            &selection.scenarios,
            usual.clone(),
        )?);
    }
    chosen.retain(|target| cells.iter().any(|cell| cell.lane == target.name()));
    if let Some(idle) = scenario
        .iter()
        .find(|name| !cells.iter().any(|cell| cell.scenarios(&[]).contains(name.as_str())))
    {
        return Err(failure!("nothing is selected for `{idle}`: it is in none of these suites")
            .hint("choose its revision with --client-era or --client-version"));
    }
    if cells.is_empty() {
        return Err(failure!(
            "nothing is selected: that suite has no scenario for these revisions"
        ));
    }
    Ok((chosen, cells))
}

async fn gate_saved(GateArgs { lane, judging }: &GateArgs, workspace: &Workspace) -> Result<()> {
    let long_name = |name: &String| match name.as_str() {
        URL_LANE => Ok(name.clone()),
        _ => workspace.plugins.find(Kind::Lane, name).map(|lane| lane.manifest.long_name().into()),
    };
    let lanes = lane.iter().map(long_name).collect::<Result<Vec<String>>>()?;
    let (gate, output_dir) =
        (Gate::new(&judging.gate, workspace)?, judging.folders.output(workspace));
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
    gate.check_files(cells.iter().map(Cell::baseline_file)).await?;

    let finished: BTreeMap<_, _> = cells
        .iter()
        .filter_map(|cell| Some((cell.clone(), events::or_report(results.read(cell))?)))
        .collect();
    events::tested(
        finished
            .values()
            .flat_map(|saved| saved.evidence.clone())
            .flat_map(|evidence| evidence.tested.into_iter().chain(evidence.versions)),
    );
    match judging.gate.bless {
        true => {
            conformance::bless_and_judge(
                &gate,
                &output_dir,
                &finished,
                cells.iter().all(|cell| finished.contains_key(cell)),
            )
            .await
        }
        false => conformance::judge(&gate, &output_dir, &finished, |_| true).await,
    }
    Ok(())
}
