use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use super::probe::RevisionArg;
use crate::error::{Result, failure, usage};
use crate::events;
use crate::events::{Row, Verdict};
use crate::gate::{Gate, GateOptions, Subject};
use crate::mcp::{self, Health, Revision};
use crate::output::{OutputArgs, text};
use crate::plugin::wit::lane::Traffic;
use crate::scenario::{self, Loaded, Options, PROTOCOL_PACKS};
use crate::target::{Chosen, TargetArgs, with_targets};
use crate::workspace::Workspace;

/// The packs' scenarios are known not to disturb each other.
const JOBS_FOR_PACKS: usize = 16;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run scenarios from these files and folders, or else the bundled packs
    Run(Box<RunArgs>),
    /// Validate files, and send nothing
    Check {
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        output: OutputArgs,
    },
}

#[derive(clap::Args)]
pub struct RunArgs {
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A bundled pack, or `protocol` for all but `access` (can be repeated)
    #[arg(long, value_name = "NAME")]
    pack: Vec<String>,
    /// Run only scenarios whose name holds this text (can be repeated)
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Print the names, and run nothing
    #[arg(long)]
    list: bool,
    /// How many scenarios run at once [default: 1 for your own, 16 for the packs]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The client for `client_mode: cli`. It gets the operation and the input as arguments, and MCP_URL
    #[arg(long, value_name = "CMD")]
    cli_command: Option<String>,
    /// The variable that holds the token of a further identity (can be repeated)
    #[arg(long, value_name = "NAME=VAR", value_parser = super::pair)]
    identity: Vec<(String, String)>,
    #[command(flatten)]
    revision: RevisionArg,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    gate: GateOptions,
    #[command(flatten)]
    output: OutputArgs,
}

impl Command {
    pub fn results(&self) -> Option<(&'static str, OutputArgs)> {
        match self {
            Self::Run(args) if args.list => None,
            Self::Run(args) => Some(("scenario run", args.output.clone())),
            Self::Check { output, .. } => Some(("scenario check", output.clone())),
        }
    }
}

pub async fn run(command: Command, workspace: &Arc<Workspace>) -> Result<()> {
    match command {
        Command::Run(args) if args.list => list(&select(&args)?),
        Command::Run(args) => run_selected(&args, workspace).await,
        Command::Check { paths, .. } => check(&paths),
    }
}

fn list(scenarios: &[Loaded]) -> Result<()> {
    let mut lines = String::new();
    for loaded in scenarios {
        let line = format!("{}\t{}", loaded.name, loaded.scenario.description);
        lines += &format!("{}\n", text::printable(line.trim()));
    }
    text::print(&lines)
}

fn check(paths: &[PathBuf]) -> Result<()> {
    for path in scenario::scenario_files(paths)? {
        if let Some(loaded) = events::or_report(scenario::from_files(std::slice::from_ref(&path))) {
            let note = text::counted(loaded.len(), "scenario");
            events::row(Row::new("check", &path.display().to_string(), Verdict::Pass, note));
        }
    }
    Ok(())
}

fn select(args: &RunArgs) -> Result<Vec<Loaded>> {
    let mut packs: Vec<_> = args
        .pack
        .iter()
        .flat_map(
            |name| if name == "protocol" { PROTOCOL_PACKS.to_vec() } else { vec![name.as_str()] },
        )
        .collect();
    if packs.is_empty() && args.paths.is_empty() {
        packs = scenario::pack_names();
    }
    packs.sort();
    packs.dedup();
    let mut scenarios = scenario::from_packs(&packs)?;
    scenarios.extend(scenario::from_files(&scenario::scenario_files(&args.paths)?)?);
    if let Some(idle) =
        args.filter.iter().find(|text| !scenarios.iter().any(|loaded| loaded.name.contains(*text)))
    {
        return Err(failure!("nothing is selected: no scenario's name holds `{idle}`")
            .hint("--list shows the names"));
    }
    scenarios.retain(|loaded| {
        args.filter.is_empty() || args.filter.iter().any(|text| loaded.name.contains(text))
    });
    Ok(scenarios)
}

async fn run_selected(args: &RunArgs, workspace: &Arc<Workspace>) -> Result<()> {
    let token = |(name, variable): &(String, String)| {
        let unset = || usage!("the variable for the identity `{name}` is empty or not set");
        Ok((name.clone(), workspace.settings.get(variable).ok_or_else(unset)?.into()))
    };
    let run = ScenarioRun {
        scenarios: select(args)?,
        revision: args.revision.get(workspace)?,
        falls_back: false,
        jobs: args.jobs.map(usize::from).or((!args.paths.is_empty()).then_some(1)),
        cli_command: args.cli_command.clone(),
        tokens: args.identity.iter().map(token).collect::<Result<_>>()?,
    };
    run.against(
        args.target.one(workspace, Traffic::Fixture).await?,
        &Gate::new(&args.gate, workspace)?,
    )
    .await
}

pub struct ScenarioRun {
    scenarios: Vec<Loaded>,
    revision: Revision,
    /// To the newest revision with sessions, if the target refuses `revision`.
    falls_back: bool,
    jobs: Option<usize>,
    cli_command: Option<String>,
    tokens: BTreeMap<String, String>,
}

impl ScenarioRun {
    pub fn protocol_packs(revision: Option<Revision>) -> Result<Self> {
        Ok(Self {
            scenarios: scenario::from_packs(&PROTOCOL_PACKS)?,
            falls_back: revision.is_none(),
            revision: revision.unwrap_or_else(Revision::modern),
            jobs: None,
            cli_command: None,
            tokens: BTreeMap::new(),
        })
    }

    pub async fn against(self, chosen: Chosen, gate: &Gate<'_>) -> Result<()> {
        let Self { scenarios, mut revision, falls_back, jobs, cli_command, tokens } = self;
        let lane = chosen.name().to_owned();
        let subject_at =
            |revision: &Revision| Subject::beside_conformance("scenario", revision, &lane);
        gate.check_files([subject_at(&revision).file]).await?;
        let ran = with_targets(vec![chosen], async |targets| {
            let target = &targets[0];
            let running = async |endpoint| {
                if falls_back
                    && matches!(mcp::health(&endpoint, &revision).await?, Health::Refuses(_))
                {
                    revision = Revision::legacy();
                }
                // A seat of its own for each session takes longer to make than the packs take to run.
                let usual_jobs = if target.needs_seat_for_each() && !revision.is_stateless() {
                    1
                } else {
                    JOBS_FOR_PACKS
                };
                let options =
                    Options { jobs: jobs.unwrap_or(usual_jobs), revision, cli_command, tokens };
                Ok(Subject {
                    checks: scenario::run(&scenarios, target, endpoint, &options).await?,
                    versions: target.versions(),
                    selected: Some(scenarios.iter().map(|loaded| loaded.name.clone()).collect()),
                    ..subject_at(&options.revision)
                })
            };
            target.visit(running).await
        });
        let Some(subject) = ran.await else { return Ok(()) };
        gate.conclude(subject).await
    }
}
