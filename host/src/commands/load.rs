use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use wire::Revision;

use super::help::examples;
use super::options::{IdentityArgs, RevisionArg, ToolArgs, read_tokens};
use crate::error::{Result, usage};
use crate::events::{self, Event, Figures};
use crate::interrupt::{self, WindDown};
use crate::lane::{DIRECT_LANE, Traffic};
use crate::load::{
    self, Allowance, Audited, Load, OutputFolder, RunFolder, ShapeArgs, ThresholdArgs, Workload,
};
use crate::output::OutputArgs;
use crate::plugin::{Kind, Plugin};
use crate::settings::{self, Settings};
use crate::statistics::Thresholds;
use crate::target::{Target, TargetArgs, TargetSpec, with_targets};
use crate::workspace::Workspace;

/// A gateway under load is slower than one that is probed.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: RunArgs,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Measure a target, or several lanes in turn. This is also what plain `load` does
    #[command(visible_alias = "r")]
    #[command(after_help = examples![
        "load run --lane controlplane --smoke",
        "load run --url http://127.0.0.1:3000/mcp --workload mix.yml --max-p95 50ms",
    ])]
    Run(Box<RunArgs>),
    /// Judge the files of any Locust run, and change nothing
    #[command(after_help = examples!["load audit results --max-p95 50ms"])]
    Audit {
        /// The folder with its CSV files
        folder: PathBuf,
        #[command(flatten)]
        thresholds: ThresholdArgs,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Fail if the second of two saved runs is worse than the first
    #[command(after_help = examples!["load compare before after --max-regression 5"])]
    Compare {
        /// The folder of the earlier run
        before: PathBuf,
        /// The folder of the later run
        after: PathBuf,
        /// By how many percent throughput, error rate or a latency may worsen
        #[arg(long, value_name = "PCT", default_value = "10", value_parser = percentage)]
        max_regression: f64,
        /// A latency that changes by no more than this passes, whatever the percentage
        #[arg(long, value_name = "TIME", value_parser = load::milliseconds)]
        latency_slack: Option<f64>,
        #[command(flatten)]
        output: OutputArgs,
    },
    #[command(hide = true)]
    Fyre {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        rest: Vec<String>,
    },
}

fn percentage(text: &str) -> Result<f64, String> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|percent: &f64| percent.is_finite() && *percent >= 0.0)
        .ok_or("expected a percentage".into())
}

#[derive(clap::Args)]
struct RunArgs {
    #[command(flatten)]
    tool: ToolArgs,
    /// A weighted mix of calls, with think times and expectations
    #[arg(long, value_name = "FILE", conflicts_with = "tool")]
    workload: Option<PathBuf>,
    #[command(flatten)]
    identities: IdentityArgs,
    /// Where the files go [default: reports/load/<lane>/locust in the state folder]
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    #[command(flatten)]
    revision: RevisionArg,
    /// As --protocol-version, but the files go to reports/load/<era>/<builtin or external>/locust
    #[arg(long, short, value_name = "ERA", conflicts_with = "protocol_version")]
    client_era: Option<Revision>,
    /// The memory of the control plane's container [setting: GATEWAY_MEM_LIMIT]
    #[arg(long, short = 'm', value_name = "SIZE")]
    builtin_memory_limit: Option<String>,
    #[arg(long, short, hide = true)]
    observability: bool,
    #[arg(long, short, hide = true)]
    isolate_cpus: bool,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    shape: ShapeArgs,
    #[command(flatten)]
    thresholds: ThresholdArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    pub fn memory_limit(&self) -> Option<String> {
        match &self.command {
            Some(Command::Run(args)) => args.builtin_memory_limit.clone(),
            _ => self.run.builtin_memory_limit.clone(),
        }
    }

    pub fn results(&self) -> Option<(&'static str, OutputArgs)> {
        match &self.command {
            None => Some(("load", self.run.output.clone())),
            Some(Command::Run(args)) => Some(("load", args.output.clone())),
            Some(Command::Audit { output, .. }) => Some(("load audit", output.clone())),
            Some(Command::Compare { output, .. }) => Some(("load compare", output.clone())),
            Some(Command::Fyre { .. }) => None,
        }
    }
}

pub async fn run(args: Args, workspace: &Arc<Workspace>) -> Result<()> {
    match args.command.unwrap_or(Command::Run(Box::new(args.run))) {
        Command::Run(args) => measure(&args, workspace).await,
        Command::Audit {
            folder, thresholds, ..
        } => {
            let audited = Audited::of(
                "audit",
                &RunFolder::at(&folder),
                &auditor(workspace)?,
                thresholds.resolve(),
            )
            .await?;
            events::rows(audited.rows.clone());
            show(&[audited]);
            Ok(())
        }
        Command::Compare {
            before,
            after,
            max_regression,
            latency_slack,
            ..
        } => {
            let allowance = Allowance {
                percent: max_regression,
                latency_ms: latency_slack.unwrap_or(0.0),
            };
            compare(&before, &after, allowance, workspace).await
        }
        Command::Fyre { .. } => Err(usage!("this tool rents no machines")
            .hint("use `--engine locust --expect-workers N` on your own")),
    }
}

fn auditor(workspace: &Workspace) -> Result<Arc<Plugin>> {
    let auditor = workspace.plugins.find(Kind::Audit, "locust-audit")?;
    events::tested([auditor.fact()]);
    Ok(auditor)
}

async fn compare(
    before: &Path,
    after: &Path,
    allowance: Allowance,
    workspace: &Workspace,
) -> Result<()> {
    if before.is_dir() && before.canonicalize().ok() == after.canonicalize().ok() {
        return Err(usage!(
            "both folders are {}, and a run cannot be worse than itself",
            before.display()
        ));
    }
    let auditor = auditor(workspace)?;
    // The error rates are compared with each other, so neither has a limit of its own.
    let thresholds = Thresholds {
        max_error_rate: 1.0,
        ..Thresholds::default()
    };
    let before = Audited::of("before", &RunFolder::at(before), &auditor, thresholds).await?;
    let after = Audited::of("after", &RunFolder::at(after), &auditor, thresholds).await?;
    events::report_in(workspace.settings.reports_dir().join("load"));
    let own_rows = before.rows.iter().chain(&after.rows);
    events::rows(own_rows.filter(|row| row.verdict.is_failure()).cloned());
    events::rows(load::differences(&before, &after));
    events::rows(load::regressions(&before, &after, allowance));
    show(&[before, after]);
    Ok(())
}

impl RunArgs {
    fn note_idle_options(&self, target: &TargetSpec) {
        if self.observability {
            events::note("--observability has no effect here; add a collector with --overlay");
        }
        if self.isolate_cpus {
            events::note(
                "--isolate-cpus has no effect here; set `cpuset` in an --overlay, and run this \
                 under taskset",
            );
        }
        if self.builtin_memory_limit.is_some() && target.plugin().is_none() {
            events::note("--builtin-memory-limit has no effect on a --url target");
        }
    }

    /// Holds the folders of all targets.
    fn root_folder(&self, settings: &Settings) -> PathBuf {
        let usual = settings.state_dir().join("reports/load");
        match (&self.output_dir, &self.client_era) {
            (Some(named), _) => named.clone(),
            (None, Some(revision)) if revision.is_stateless() => usual.join("modern"),
            (None, Some(_)) => usual.join("legacy"),
            (None, None) => usual,
        }
    }
}

async fn measure(args: &RunArgs, workspace: &Arc<Workspace>) -> Result<()> {
    let settings = &workspace.settings;
    let shape = args.shape.resolve(settings)?;
    let chosen = match &args.client_era {
        Some(revision) => Some(revision.clone()),
        None => args.revision.chosen(workspace)?,
    };
    // The newest revision has no sessions to end.
    let chosen = chosen.or(shape.calls_per_session.map(|_| Revision::legacy()));
    let workload = Workload::new(
        args.workload.as_deref(),
        args.tool.tool.as_deref(),
        args.tool.args.clone(),
        settings,
    )?;
    let mut target = args.target.clone();
    for name in ["LOCUST_REQUEST_TIMEOUT_SECONDS", "CF_PROBE_REQUEST_TIMEOUT"] {
        target.timeout = target.timeout.or(settings.parse(name, settings::duration)?);
    }
    target.usual_timeout = REQUEST_TIMEOUT;
    let is_comparison = target.named_lanes(workspace)?.len() > 1;
    let mut traffic = Traffic::Any;
    if is_comparison {
        // Lanes are compared with the direct fixture, so all of them need it behind them.
        target.lane.insert(0, DIRECT_LANE.into());
        traffic = Traffic::Fixture;
    }
    if !workload.faults.is_empty() || workload.has_second_backend() {
        traffic = Traffic::Fixture;
    }
    let specs = target.several(workspace, traffic).await?;

    args.note_idle_options(&specs[0]);
    let load = Load {
        settings,
        shape: &shape,
        workload: &workload,
        tokens: read_tokens(&args.identities.identity, workspace)?,
        revision: specs[0].revision(chosen),
        auditor: &auditor(workspace)?,
        thresholds: args.thresholds.resolve(),
    };
    for spec in &specs {
        load.refuse_what_cannot_work(spec)?;
    }
    events::report_in(settings.reports_dir().join("load"));
    let root = args.root_folder(settings);
    let folder_of = |target: &Target| {
        let manifest = target.stack().map(|stack| &stack.spec.plugin.manifest);
        let lane = manifest.map_or(target.name(), |manifest| &manifest.name);
        let alias = manifest.map_or(lane, |manifest| manifest.alias());
        match &args.output_dir {
            Some(_) if is_comparison => root.join(lane),
            Some(_) => root.clone(),
            None if args.client_era.is_some() => root.join(alias).join("locust"),
            None => root.join(lane).join("locust"),
        }
    };
    with_targets(specs, async |targets| {
        let folders: Vec<_> = targets.iter().map(folder_of).collect();
        let page_folder = if is_comparison { &root } else { &folders[0] };
        measure_in_turn(&load, targets, &folders, page_folder).await
    })
    .await;
    Ok(())
}

async fn measure_in_turn(
    load: &Load<'_>,
    targets: &[Target],
    folders: &[PathBuf],
    page_folder: &Path,
) -> Result<()> {
    // All are claimed first, so that no lane's earlier files can pass for this run's.
    let mut outputs = Vec::new();
    for folder in folders {
        outputs.push(OutputFolder::claim(folder).await?);
    }
    // A signal ends the starting of a target at once, but waits for what has been measured.
    let wind_down = WindDown::begin();
    let mut runs = Vec::new();
    for (target, output) in targets.iter().zip(&outputs) {
        let preparing = target.visit_at(load.revision.clone(), async |endpoint, revision| {
            load.prepare(target, endpoint, &revision).await
        });
        let prepared = tokio::select! {
            biased;
            _ = interrupt::signal() => break,
            prepared = preparing => prepared,
        };
        let Some(script) = events::or_report(prepared) else {
            continue;
        };
        let measured = load.run(target, &script, output, &wind_down).await;
        let Some(audited) = events::or_report(target.explained(measured).await) else {
            continue;
        };
        events::rows(audited.rows.clone());
        runs.push(audited);
        events::or_report(target.check_services().await);
    }
    if !runs.is_empty() {
        show(&runs);
        events::note(format!(
            "the plots are in {}",
            load::write_page(&runs, page_folder)?.display()
        ));
    }
    Ok(())
}

fn show(runs: &[Audited]) {
    let summaries: BTreeMap<_, _> = runs.iter().map(|run| (&run.name, run.summary())).collect();
    let figures = Figures::new(load::table(runs))
        .with("load", &summaries)
        .with("costs", &load::costs(runs));
    events::emit(Event::Figures(Figures {
        plots: load::plots::draw(runs),
        ..figures
    }));
}
