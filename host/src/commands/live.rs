use std::sync::Arc;

use super::options::RevisionArg;
use super::scenario::ScenarioRun;
use crate::checkout;
use crate::error::{Result, usage};
use crate::events;
use crate::gate::{Gate, GateOptions};
use crate::interrupt;
use crate::lane::Traffic;
use crate::live::Live;
use crate::output::OutputArgs;
use crate::stack::{StackSpec, plan_lanes, plan_lanes_on, refuse_unstartable_default};
use crate::target::{DEFAULT_TIMEOUT, TargetSpec, with_targets};
use crate::workspace::Workspace;
use wire::Revision;

/// Our own scenario packs, which every lane has.
const PROTOCOL: &str = "protocol";

#[derive(clap::Args)]
pub struct Args {
    /// A gateway with the fixture behind it: controlplane, dataplane, one of your own, or
    /// fixture-direct for no gateway
    #[arg(long, short, value_name = "NAME")]
    lane: Option<String>,
    /// mcp, rbac, protocol or all
    #[arg(long, short, default_value = "all")]
    group: String,
    #[command(flatten)]
    revision: RevisionArg,
    #[command(flatten)]
    pub output: OutputArgs,
}

pub async fn run(args: &Args, workspace: &Arc<Workspace>) -> Result<()> {
    let lanes = [workspace.lane(args.lane.as_deref())?];
    let revision = args.revision.chosen(workspace)?;
    let group = args.group.to_lowercase();
    let traffic = if group == PROTOCOL {
        Traffic::Fixture
    } else {
        Traffic::LiveSuites
    };
    let spec = plan_lanes(workspace, &lanes, traffic).await?.remove(0);
    if workspace.chosen_lane(args.lane.as_deref())?.is_none() {
        refuse_unstartable_default(std::slice::from_ref(&spec))?;
    }
    let offered = spec
        .plan
        .live
        .as_ref()
        .map_or(&[][..], |suites| &suites.groups);
    let is_wanted = |name: &str| group == "all" || group == name;
    let groups: Vec<_> = offered.iter().filter(|(name, _)| is_wanted(name)).collect();
    if groups.is_empty() && !is_wanted(PROTOCOL) {
        let names = offered
            .iter()
            .map(|(name, _)| name.as_str())
            .chain([PROTOCOL]);
        return Err(
            usage!("the {} lane has no group `{group}`", spec.name()).suggest(&group, names)
        );
    }
    events::report_in(workspace.settings.reports_dir().join("live"));
    if !groups.is_empty() {
        run_own_suites(&spec, &groups, revision.as_ref()).await;
    }
    if is_wanted(PROTOCOL) && interrupt::check().is_ok() {
        // The packs call the fixture by its own names, which takes a stack set up for that.
        let spec = match traffic {
            Traffic::Fixture => spec,
            _ => plan_lanes_on(workspace, &lanes, Traffic::Fixture, spec.runtime)
                .await?
                .remove(0),
        };
        let lane = TargetSpec::Lane(spec, DEFAULT_TIMEOUT);
        let packs = ScenarioRun::protocol_packs(revision)?;
        let options = GateOptions::default();
        packs
            .against(
                lane,
                &Gate::new(&options, workspace)?,
                &workspace.invocation,
            )
            .await?;
    }
    Ok(())
}

async fn run_own_suites(
    spec: &Arc<StackSpec>,
    groups: &[&(String, Vec<String>)],
    revision: Option<&Revision>,
) {
    let suites = spec.plan.live.as_ref().expect("the groups come from there");
    with_targets(
        vec![TargetSpec::Lane(spec.clone(), DEFAULT_TIMEOUT)],
        async |targets| {
            let checkout = checkout::hold(&suites.checkout, &spec.workspace.settings).await?;
            events::tested([(suites.checkout.name.clone(), checkout.commit.clone())]);
            let live = Live {
                suites,
                checkout: &checkout,
                stack: targets[0].stack().expect("the target is a lane"),
                revision,
            };
            let each_group = async |_| {
                live.run_groups(groups).await;
                Ok(())
            };
            targets[0].visit(each_group).await
        },
    )
    .await;
}
