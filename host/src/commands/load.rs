use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::probe::{RevisionArg, ToolArgs};
use crate::conformance::DIRECT_LANE;
use crate::error::{Result, usage};
use crate::events;
use crate::events::{Event, Figures};
use crate::interrupt::WindDown;
use crate::load::{self, Audited, Load, ShapeArgs, Thresholds, Workload};
use crate::mcp::Revision;
use crate::output::OutputArgs;
use crate::plugin::Kind;
use crate::plugin::wit::lane::Traffic;
use crate::settings;
use crate::target::{Target, TargetArgs, with_targets};
use crate::workspace::Workspace;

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
    Run(Box<RunArgs>),
    /// Judge the files of any Locust run, and change nothing
    Audit {
        folder: PathBuf,
        #[command(flatten)]
        thresholds: Thresholds,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Fail if the second of two saved runs is worse than the first
    Compare {
        before: PathBuf,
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
    /// Where the files go [default: reports/load/<lane>/locust in the state folder]
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    #[command(flatten)]
    revision: RevisionArg,
    #[arg(long, hide = true, conflicts_with = "protocol_version")]
    client_era: Option<Revision>,
    #[arg(long, hide = true)]
    observability: bool,
    #[arg(long, hide = true)]
    isolate_cpus: bool,
    #[arg(long, hide = true)]
    builtin_memory_limit: Option<String>,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    shape: ShapeArgs,
    #[command(flatten)]
    thresholds: Thresholds,
    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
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
        Command::Audit { folder, thresholds, .. } => {
            let audited = Audited::of("audit", &folder, &auditor(workspace)?, &thresholds).await?;
            events::rows(audited.rows.clone());
            show(&[audited]);
            Ok(())
        }
        Command::Compare { before, after, max_regression, latency_slack, .. } => {
            let auditor = auditor(workspace)?;
            let thresholds = Thresholds::any_error_rate();
            let runs = [
                Audited::of("before", &before, &auditor, &thresholds).await?,
                Audited::of("after", &after, &auditor, &thresholds).await?,
            ];
            events::rows(
                runs.iter().flat_map(|run| run.rows.clone()).filter(|row| row.verdict.is_failure()),
            );
            events::rows(load::regressions(
                &runs[0],
                &runs[1],
                max_regression,
                latency_slack.unwrap_or(0.0),
            ));
            for key in ["engine", "revision", "users", "workers", "target_rate"] {
                let [old, new] = runs.each_ref().map(|run| &run.summary["run"][key]);
                if old != new {
                    events::note(format!("the runs differ in `{key}`: {old} and {new}"));
                }
            }
            show(&runs);
            Ok(())
        }
        Command::Fyre { .. } => Err(usage!("this tool rents no machines")
            .hint("use `--engine locust --expect-workers N` on your own")),
    }
}

fn auditor(workspace: &Workspace) -> Result<Arc<crate::plugin::Plugin>> {
    workspace
        .plugins
        .find(Kind::Audit, "locust-audit")
        .inspect(|auditor| events::tested([auditor.fact()]))
}

async fn measure(args: &RunArgs, workspace: &Arc<Workspace>) -> Result<()> {
    let refused = [
        (args.observability, "--observability", "add a collector with --overlay"),
        (
            args.isolate_cpus,
            "--isolate-cpus",
            "set `cpuset` in an --overlay, and run this under taskset",
        ),
        (args.builtin_memory_limit.is_some(), "--builtin-memory-limit", "set GATEWAY_MEM_LIMIT"),
    ];
    if let Some((_, flag, instead)) = refused.into_iter().find(|(given, ..)| *given) {
        return Err(usage!("{flag} is not supported").hint(instead));
    }
    let settings = &workspace.settings;
    let (shape, revision) = (
        args.shape.resolve(settings)?,
        args.client_era.clone().map_or_else(|| args.revision.get(workspace), Ok)?,
    );
    let workload = Workload::new(
        args.workload.as_deref(),
        args.tool.tool.as_deref(),
        args.tool.args.clone(),
        settings,
    )?;
    if workload.has_think_time() && (shape.rate.is_some() || shape.find_capacity) {
        return Err(usage!("a fixed rate leaves no room for think times")
            .hint("take them out of the workload"));
    }
    let mut target = args.target.clone();
    target.timeout =
        target.timeout.or(settings.parse("LOCUST_REQUEST_TIMEOUT_SECONDS", settings::duration)?);
    // Lanes are compared with the direct fixture, so all of them need it behind them.
    let is_comparison = target.named_lanes(workspace)?.len() > 1;
    target.lane.splice(..0, is_comparison.then(|| DIRECT_LANE.into()));
    let chosen = target
        .several(workspace, if is_comparison { Traffic::Fixture } else { Traffic::Any })
        .await?;

    let auditor = auditor(workspace)?;
    let load = Load {
        settings,
        shape: &shape,
        workload: &workload,
        revision: &revision,
        auditor: &auditor,
        thresholds: &args.thresholds,
    };
    let root = args.output_dir.clone().unwrap_or_else(|| settings.state_dir().join("reports/load"));
    let folder = |target: &Target| {
        let lane = target.stack().map_or(target.name(), |stack| stack.blueprint.name());
        match (&args.output_dir, is_comparison) {
            (Some(_), false) => root.clone(),
            (Some(_), true) => root.join(lane),
            (None, _) => root.join(lane).join("locust"),
        }
    };
    with_targets(chosen, async |targets| {
        let (mut runs, mut wind_down) = (Vec::new(), None);
        for target in targets {
            // Until there is something to save, Ctrl-C need not wait.
            let measured = target.visit(async |endpoint| {
                load.run(
                    target,
                    endpoint,
                    &folder(target),
                    wind_down.get_or_insert_with(WindDown::begin),
                )
                .await
            });
            if let Some(audited) = events::or_report(measured.await) {
                events::rows(audited.rows.clone());
                runs.push(audited);
                events::or_report(target.check_services().await);
            }
            if wind_down.as_ref().is_some_and(WindDown::is_asked) {
                break;
            }
        }
        if !runs.is_empty() {
            let page = load::write_page(
                &runs,
                &if is_comparison { root.clone() } else { folder(&targets[0]) },
            );
            show(&runs);
            events::note(format!("the plots are in {}", page?.display()));
        }
        Ok(())
    })
    .await;
    Ok(())
}

fn show(runs: &[Audited]) {
    let summaries = Map::from_iter(runs.iter().map(|run| (run.name.clone(), run.summary.clone())));
    events::emit(Event::Figures(Figures {
        table: load::table(runs),
        fields: vec![("load", summaries.into()), ("costs", Value::from(load::costs(runs)))],
    }));
}
