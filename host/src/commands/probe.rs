use std::sync::Arc;

use wire::Revision;

use super::options::{EraArg, RevisionArg, ToolArgs};
use crate::error::Result;
use crate::events;
use crate::filter::Filter;
use crate::gate::{Gate, GateOptions};
use crate::output::OutputArgs;
use crate::plugin::Kind;
use crate::probe::{self, Calls};
use crate::target::{TargetArgs, with_targets};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// The probe plugin to run
    #[arg(long, value_name = "NAME", default_value = "mcp-probe")]
    probe: String,
    #[command(flatten)]
    tool: ToolArgs,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    revision: RevisionArg,
    #[command(flatten)]
    era: EraArg,
    #[command(flatten)]
    gate: GateOptions,
    #[command(flatten)]
    pub output: OutputArgs,
}

pub async fn run(args: &Args, workspace: &Arc<Workspace>) -> Result<()> {
    let chosen = args.revision.chosen(workspace)?;
    let plugin = workspace.plugins.find(Kind::Probe, &args.probe)?;
    let spec = args.target.one(workspace, args.era.traffic()).await?;
    let gate = Gate::new(&args.gate, workspace)?;
    let known = spec.revision(chosen);
    let mut subject = gate.prepare("probe", known.as_ref(), spec.name()).await?;
    events::tested([plugin.fact()]);
    events::report_in(workspace.settings.reports_dir().join("probe"));

    let ran = with_targets(vec![spec], async |targets| {
        let target = &targets[0];
        let probing = async |endpoint, revision: Revision| {
            subject = target.subject("probe", &revision);
            subject.command = Some(workspace.invocation.again("probe", &[]));
            args.era.apply(target).await?;
            let calls = Calls {
                named: args.tool.call(),
                excluded: Vec::new(),
            };
            probe::run(&plugin, target, endpoint, revision, calls, &mut subject).await?;
            target.add_noise_to(&mut subject).await
        };
        target.visit_at(known, probing).await
    });
    let has_finished = ran.await.is_some();
    let has_pass = probe::has_pass(&subject);
    let is_narrowed = events::or_report(subject.narrow(&args.filter)).is_some();
    gate.conclude(subject, has_finished && has_pass && is_narrowed)
        .await
}
