//! `check`: all that applies to a target, with one start, one report and one exit code.

mod calls;
mod contract;
mod gateway;
mod official;
mod parts;
mod plan;
mod verdicts;
mod watch;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use self::parts::Checker;
use self::plan::Plan;
use self::verdicts::Verdicts;
pub use self::watch::watch;
use super::options::{IdentityArgs, RevisionArg};
use crate::error::{Result, usage};
use crate::events;
use crate::filter::Filter;
use crate::gate::{Gate, GateOptions};
use crate::lane::{self, DIRECT_LANE, Traffic};
use crate::output::OutputArgs;
use crate::part::Part;
use crate::plugin::Kind;
use crate::target::{TargetArgs, with_targets};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// Run only these parts
    #[arg(
        long,
        value_name = "PART",
        value_enum,
        ignore_case = true,
        value_delimiter = ','
    )]
    only: Vec<Part>,
    /// Leave these parts out
    #[arg(
        long,
        value_name = "PART",
        value_enum,
        ignore_case = true,
        value_delimiter = ','
    )]
    skip: Vec<Part>,
    /// Run again whenever a file in the project changes
    #[arg(long, conflicts_with = "bless")]
    pub watch: bool,
    /// A file or folder of your own scenarios (can be repeated) [default: scenarios, tests/scenarios]
    #[arg(long, value_name = "PATH")]
    scenarios: Vec<PathBuf>,
    /// Also generate calls of this tool, which is not declared read-only (can be repeated)
    #[arg(long, value_name = "NAME")]
    tool: Vec<String>,
    /// Never call this tool, except from your own scenarios (can be repeated)
    #[arg(long, value_name = "NAME")]
    exclude_tool: Vec<String>,
    /// The most generated calls of each tool [default: its boundaries up to 200, and random ones up to 30]
    #[arg(long, value_name = "N")]
    examples: Option<NonZeroUsize>,
    /// Decides the random calls [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    identities: IdentityArgs,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    revision: RevisionArg,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    gate: GateOptions,
    #[command(flatten)]
    pub output: OutputArgs,
}

pub async fn run(args: &Args, workspace: &Arc<Workspace>) -> Result<()> {
    if args.gate.expected_failures.is_some() {
        return Err(usage!(
            "`check` keeps a file for each part, which --expected-failures cannot hold"
        )
        .hint("use --baseline-dir, or the usual folder"));
    }
    let chosen = args.revision.chosen(workspace)?;
    let spec = args.target.one(workspace, Traffic::Fixture).await?;
    let known = spec.revision(chosen);
    let plan = Plan::new(args, spec.name(), workspace)?;
    let gate = Gate::new(&args.gate, workspace)?;
    let mut verdicts = Verdicts::new(&gate, spec.name(), &args.filter);
    let contract = verdicts.check_files(&plan, known.as_ref()).await?;
    events::report_in(workspace.settings.reports_dir().join("check"));

    let needs_reference = plan.has(Part::Conformance) && lane::is_gateway(spec.name());
    let mut specs = vec![spec];
    if needs_reference {
        let direct = [workspace.plugins.find(Kind::Lane, DIRECT_LANE)?];
        specs.extend(
            args.target
                .lane_targets(workspace, &direct, Traffic::Fixture, false)
                .await?,
        );
    }
    let ran = with_targets(specs, async |targets| {
        let checking = async |endpoint, revision| {
            let checker = Checker::new(workspace, &plan, targets, endpoint, revision);
            // Boxed, as this future is large.
            Box::pin(checker.run(contract, &mut verdicts)).await
        };
        targets[0].visit_at(known, checking).await
    });
    let has_finished = ran.await.is_some();
    verdicts.conclude(has_finished).await
}
