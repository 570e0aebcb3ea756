use std::sync::Arc;

use serde_json::{Map, Value};
use wire::{Endpoint, Revision};

use crate::check::Status;
use crate::error::Result;
use crate::events;
use crate::filter::Filter;
use crate::fixture::Era;
use crate::gate::{Gate, GateOptions, Subject};
use crate::lane::Traffic;
use crate::output::OutputArgs;
use crate::plugin::{self, Kind, Plugin, ProbeResults, ProbeTarget};
use crate::target::{SERVER_OPTIONS, Target, TargetArgs, with_targets};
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

#[derive(clap::Args)]
pub struct ToolArgs {
    /// Call this tool, in place of one that is known to be harmless
    #[arg(long, value_name = "NAME")]
    pub tool: Option<String>,
    /// The tool's arguments, as a JSON object
    #[arg(long, value_name = "JSON", requires = "tool", value_parser = json_object)]
    pub args: Option<Map<String, Value>>,
}

impl ToolArgs {
    /// The tool that the user named, and its arguments.
    pub fn call(&self) -> Option<(String, Value)> {
        Some((
            self.tool.clone()?,
            self.args.clone().unwrap_or_default().into(),
        ))
    }
}

pub fn json_object(text: &str) -> serde_json::Result<Map<String, Value>> {
    serde_json::from_str(text)
}

#[derive(clap::Args)]
pub struct RevisionArg {
    /// A date, `legacy` or `modern` [setting: MCP_PROTOCOL_VERSION] [default: the newest that a server
    /// speaks; 2026-07-28 for a lane]
    #[arg(long, short, value_name = "VERSION")]
    protocol_version: Option<Revision>,
}

impl RevisionArg {
    pub fn chosen(&self, workspace: &Workspace) -> Result<Option<Revision>> {
        match &self.protocol_version {
            Some(flag) => Ok(Some(flag.clone())),
            None => workspace.settings.parse("MCP_PROTOCOL_VERSION", str::parse),
        }
    }
}

#[derive(Clone, Copy, Default, clap::Args)]
pub struct EraArg {
    /// The revisions that a lane's fixture speaks [default: dual]
    #[arg(
        long,
        short = 'e',
        value_name = "ERA",
        value_enum,
        ignore_case = true,
        conflicts_with_all = SERVER_OPTIONS
    )]
    server_era: Option<Era>,
}

impl EraArg {
    /// The traffic for this era. Only the fixture has one.
    pub fn traffic(self) -> Traffic {
        match self.server_era {
            Some(_) => Traffic::Fixture,
            None => Traffic::Any,
        }
    }

    pub async fn apply(self, target: &Target) -> Result<()> {
        let Some((stack, era)) = target.stack().zip(self.server_era) else {
            return Ok(());
        };
        events::tested([("server era".into(), era.name().into())]);
        stack.set_era(era).await
    }
}

pub async fn run(args: &Args, workspace: &Arc<Workspace>) -> Result<()> {
    let chosen = args.revision.chosen(workspace)?;
    let probe = workspace.plugins.find(Kind::Probe, &args.probe)?;
    let spec = args.target.one(workspace, args.era.traffic()).await?;
    let gate = Gate::new(&args.gate, workspace)?;
    let known = spec.revision(chosen);
    let is_negotiated = known.is_none();
    let mut subject = gate.prepare("probe", known.as_ref(), spec.name()).await?;
    events::tested([probe.fact()]);
    events::report_in(workspace.settings.reports_dir().join("probe"));

    let ran = with_targets(vec![spec], async |targets| {
        let target = &targets[0];
        let probing = async |endpoint, revision: Revision| {
            subject = Subject::of_command("probe", &revision, target.name());
            subject.is_revision_negotiated = is_negotiated;
            subject.command = Some(workspace.invocation.again("probe", &[]));
            args.era.apply(target).await?;
            subject.versions = target.versions();
            let calls = Calls {
                named: args.tool.call(),
                excluded: Vec::new(),
            };
            probe_target(&probe, target, endpoint, revision, calls, &mut subject).await?;
            target.add_noise_to(&mut subject).await
        };
        target.visit_at(known, probing).await
    });
    let has_finished = ran.await.is_some();
    let has_pass = has_pass(&subject);
    let is_narrowed = events::or_report(subject.narrow(&args.filter)).is_some();
    gate.conclude(subject, has_finished && has_pass && is_narrowed)
        .await
}

/// What the user has said about the tool to call.
pub struct Calls {
    pub named: Option<(String, Value)>,
    pub excluded: Vec<String>,
}

/// Gives `subject` the checks that were made, even if the probe then breaks off.
pub async fn probe_target(
    probe: &Arc<Plugin>,
    target: &Target,
    endpoint: Endpoint,
    revision: Revision,
    calls: Calls,
    subject: &mut Subject,
) -> Result<()> {
    let watch = target.watch().await;
    let known_call = target.known_call().await?;
    let probed = ProbeTarget {
        endpoint,
        trace: watch.trace.clone(),
        revision,
        named_call: calls.named,
        known_call: known_call.filter(|call| !calls.excluded.contains(&call.tool)),
        refused_methods: target.refused_methods().await?,
        excluded_tools: calls.excluded,
    };
    let mut results = ProbeResults::default();
    let outcome = plugin::run_probe(probe, probed, &mut results).await;
    target.mark_deaths_reported(results.deaths);
    subject.details = watch.details(&results.checks, results.spans()).await;
    subject.checks = results.checks;
    outcome
}

/// With its handshake excused, a probe would be green with nothing behind it.
pub fn has_pass(subject: &Subject) -> bool {
    subject
        .checks
        .iter()
        .any(|check| check.status == Status::Success)
}
