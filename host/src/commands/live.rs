use std::sync::Arc;

use super::probe::RevisionArg;
use crate::checkout;
use crate::error::{Result, usage};
use crate::live::Live;
use crate::output::{OutputArgs, Report};
use crate::plugin::wit::lane::Traffic;
use crate::stack::plan_lanes;
use crate::target::{Chosen, DEFAULT_TIMEOUT, with_targets};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// fixture-direct, controlplane, dataplane, or a plugin's lane
    #[arg(long, value_name = "NAME")]
    lane: Option<String>,
    /// mcp, rbac, protocol or all
    #[arg(long, default_value = "all")]
    group: String,
    #[command(flatten)]
    revision: RevisionArg,
    #[command(flatten)]
    pub output: OutputArgs,
}

pub async fn run(args: &Args, workspace: &Arc<Workspace>, report: &Arc<Report>) -> Result<()> {
    let (lane, revision) =
        (workspace.lane(args.lane.as_deref())?, args.revision.chosen(workspace)?);
    let blueprint = plan_lanes(workspace, &[lane], Traffic::LiveSuites).await?.remove(0);
    let offered = blueprint.plan.live.as_ref().map_or(&[][..], |suites| &suites.groups);
    let group = args.group.to_lowercase();
    let groups: Vec<_> =
        offered.iter().filter(|(name, _)| group == "all" || *name == group).collect();
    let Some(suites) = blueprint.plan.live.as_ref().filter(|_| !groups.is_empty()) else {
        let names = offered.iter().map(|(name, _)| name.as_str());
        return Err(
            usage!("the {} lane has no group `{group}`", blueprint.name()).suggest(&group, names)
        );
    };
    with_targets(vec![Chosen::Lane(blueprint.clone(), DEFAULT_TIMEOUT)], report, async |targets| {
        let checkout = checkout::hold(&suites.checkout, &workspace.settings).await?;
        report.tested([(suites.checkout.name.clone(), checkout.commit.clone())]);
        let stack = targets[0].stack().expect("the target is a lane");
        let live = Live { suites, checkout: &checkout, stack, revision: revision.as_ref() };
        targets[0]
            .visit(report, async |_| {
                for (group, target) in groups {
                    report.check(live.run(group, target, report).await);
                }
                Ok(())
            })
            .await
    })
    .await;
    Ok(())
}
