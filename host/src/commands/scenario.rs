use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use super::help::examples;
use super::options::{EraArg, IdentityArgs, RevisionArg, read_tokens};
use crate::error::Result;
use crate::events;
use crate::events::{Row, Verdict};
use crate::filter::Filter;
use crate::gate::{Gate, GateOptions, Subject};
use crate::invocation::Invocation;
use crate::lane::Traffic;
use crate::output::{OutputArgs, text};
use crate::process;
use crate::scenario::{self, GATEWAY_PACKS, Loaded, Options};
use crate::target::{Target, TargetArgs, TargetSpec, with_targets};
use crate::workspace::Workspace;
use wire::{Endpoint, Revision, survey};

/// The packs' scenarios are known not to disturb each other.
const JOBS_FOR_PACKS: usize = 16;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run scenarios from these files and folders, or else the bundled packs
    #[command(after_help = examples![
        "scenario run tests/scenarios --stdio 'node server.js'",
        "scenario run --pack protocol --url http://127.0.0.1:3000/mcp",
    ])]
    Run(Box<RunArgs>),
    /// Print a bundled scenario or a whole pack, as a file to copy and change
    #[command(after_help = examples!["scenario show lifecycle"])]
    Show {
        /// A pack, or one of its scenarios
        name: String,
    },
    /// Validate files, and send nothing
    #[command(after_help = examples!["scenario check tests/scenarios"])]
    Check {
        /// Files and folders of scenarios
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        output: OutputArgs,
    },
}

#[derive(clap::Args)]
pub struct RunArgs {
    /// Files and folders of scenarios
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A bundled pack, or the group `protocol` or `gateway` (can be repeated)
    #[arg(long, value_name = "NAME")]
    pack: Vec<String>,
    #[command(flatten)]
    filter: Filter,
    /// Print the names, and run nothing
    #[arg(long)]
    list: bool,
    /// How many scenarios run at once [default: 1 for your own, 16 for the packs]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The client for `client_mode: cli`. It gets the operation and the input as arguments, and
    /// MCP_URL
    #[arg(long, value_name = "CMD")]
    cli_command: Option<String>,
    #[command(flatten)]
    identities: IdentityArgs,
    #[command(flatten)]
    revision: RevisionArg,
    #[command(flatten)]
    era: EraArg,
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
            Self::Show { .. } => None,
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
        Command::Show { name } => text::print(&scenario::bundled_text(&name)?),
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
            events::row(Row::new(
                "check",
                &path.display().to_string(),
                Verdict::Pass,
                note,
            ));
        }
    }
    Ok(())
}

fn select(args: &RunArgs) -> Result<Vec<Loaded>> {
    let mut packs = BTreeSet::from_iter(args.pack.iter().map(String::as_str));
    if packs.remove("protocol") {
        packs.extend(scenario::protocol_packs());
    }
    if packs.remove("gateway") {
        packs.extend(GATEWAY_PACKS);
    }
    if packs.is_empty() && args.paths.is_empty() {
        packs.extend(scenario::usual_packs());
    }
    let mut scenarios = scenario::from_packs(&Vec::from_iter(packs))?;
    scenarios.extend(scenario::from_files(&scenario::scenario_files(
        &args.paths,
    )?)?);
    let names = scenarios.iter().map(|loaded| loaded.name.as_str());
    args.filter
        .check(names)
        .map_err(|error| error.hint("--list shows the names"))?;
    scenarios.retain(|loaded| args.filter.selects(&loaded.name));
    Ok(scenarios)
}

async fn run_selected(args: &RunArgs, workspace: &Arc<Workspace>) -> Result<()> {
    let tokens = read_tokens(&args.identities.identity, workspace)?;
    if let Some(line) = &args.cli_command {
        process::register_secrets_in(line);
    }
    let run = ScenarioRun {
        revision: args.revision.chosen(workspace)?,
        era: args.era,
        jobs: args.jobs.map(usize::from),
        cli_command: args.cli_command.clone(),
        ..ScenarioRun::new(select(args)?, !args.paths.is_empty(), tokens)
    };
    let spec = args.target.one(workspace, Traffic::Fixture).await?;
    let gate = Gate::new(&args.gate, workspace)?;
    events::report_in(workspace.settings.reports_dir().join("scenario"));
    run.against(spec, &gate, &workspace.invocation).await
}

pub struct ScenarioRun {
    scenarios: Vec<Loaded>,
    revision: Option<Revision>,
    /// To the newest revision with sessions, if a lane refuses the stateless one.
    falls_back: bool,
    has_own_scenarios: bool,
    era: EraArg,
    jobs: Option<usize>,
    cli_command: Option<String>,
    tokens: BTreeMap<String, String>,
}

impl ScenarioRun {
    pub fn new(
        scenarios: Vec<Loaded>,
        has_own_scenarios: bool,
        tokens: BTreeMap<String, String>,
    ) -> Self {
        Self {
            scenarios,
            revision: None,
            falls_back: false,
            has_own_scenarios,
            era: EraArg::default(),
            jobs: None,
            cli_command: None,
            tokens,
        }
    }

    pub fn protocol_packs(revision: Option<Revision>) -> Result<Self> {
        Ok(Self {
            falls_back: revision.is_none(),
            revision,
            ..Self::new(
                scenario::from_packs(&scenario::protocol_packs())?,
                false,
                BTreeMap::new(),
            )
        })
    }

    pub async fn against(
        self,
        spec: TargetSpec,
        gate: &Gate<'_>,
        invocation: &Invocation,
    ) -> Result<()> {
        let lane = spec.name().to_owned();
        let known = spec.revision(self.revision.clone());
        let mut subject = gate.prepare("scenario", known.as_ref(), &lane).await?;
        let ran = with_targets(vec![spec], async |targets| {
            let target = &targets[0];
            let running = async |endpoint: Endpoint, revision| {
                self.era.apply(target).await?;
                let revision = if self.falls_back {
                    survey::modern_or_legacy(&endpoint).await?
                } else {
                    revision
                };
                subject = target.subject("scenario", &revision);
                let changes = [("protocol-version", Some(revision.as_str()))];
                subject.command = Some(invocation.again("scenario run", &changes));
                self.play(target, endpoint, revision, &mut subject).await?;
                target.add_noise_to(&mut subject).await
            };
            target.visit_at(known, running).await
        });
        let is_complete = ran.await.is_some();
        gate.conclude(subject, is_complete).await
    }

    /// Gives `subject` the checks of each scenario that ran, even if the run then breaks off.
    pub async fn play(
        &self,
        target: &Target,
        endpoint: Endpoint,
        revision: Revision,
        subject: &mut Subject,
    ) -> Result<()> {
        // A seat of its own for each session takes longer to make than the packs take to run.
        let needs_seats = target.needs_seat_for_each() && !revision.is_stateless();
        let has_waits = self
            .scenarios
            .iter()
            .any(|loaded| loaded.scenario.uses_fixture());
        let usual_jobs = if (needs_seats && !has_waits) || self.has_own_scenarios {
            1
        } else {
            JOBS_FOR_PACKS
        };
        // On one pipe it could not be told which scenario a message is for.
        let jobs = if endpoint.features().http {
            self.jobs.unwrap_or(usual_jobs)
        } else {
            1
        };
        let options = Options {
            jobs,
            has_own_scenarios: self.has_own_scenarios,
            revision,
            cli_command: self.cli_command.clone(),
            tokens: self.tokens.clone(),
        };
        let names = self.scenarios.iter().map(|loaded| loaded.name.clone());
        subject.selected = Some(names.collect());
        scenario::run(&self.scenarios, target, endpoint, &options, subject).await
    }
}
