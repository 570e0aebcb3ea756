use std::sync::Arc;

use serde_json::{Map, Value};

use crate::error::Result;
use crate::events;
use crate::events::{Row, Verdict};
use crate::mcp::Revision;
use crate::output::OutputArgs;
use crate::plugin::wit::lane::Traffic;
use crate::plugin::wit::probe::ToolCall;
use crate::plugin::wit::types::{Check, Status};
use crate::plugin::{self, Kind};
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
    target: TargetArgs,
    #[command(flatten)]
    revision: RevisionArg,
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

fn json_object(text: &str) -> serde_json::Result<Map<String, Value>> {
    serde_json::from_str(text)
}

#[derive(clap::Args)]
pub struct RevisionArg {
    /// A date, `legacy` or `modern` [setting: MCP_PROTOCOL_VERSION] [default: 2026-07-28]
    #[arg(long, value_name = "VERSION")]
    protocol_version: Option<Revision>,
}

impl RevisionArg {
    pub fn chosen(&self, workspace: &Workspace) -> Result<Option<Revision>> {
        match &self.protocol_version {
            Some(flag) => Ok(Some(flag.clone())),
            None => workspace.settings.parse("MCP_PROTOCOL_VERSION", str::parse),
        }
    }

    pub fn get(&self, workspace: &Workspace) -> Result<Revision> {
        Ok(self.chosen(workspace)?.unwrap_or_else(Revision::modern))
    }
}

pub async fn run(args: &Args, workspace: &Arc<Workspace>) -> Result<()> {
    let revision = args.revision.get(workspace)?;
    let probe = workspace.plugins.find(Kind::Probe, &args.probe)?;
    let chosen = args.target.one(workspace, Traffic::Any).await?;
    let arguments = Value::from(args.tool.args.clone().unwrap_or_default()).to_string();
    let tool = args.tool.tool.clone().map(|name| ToolCall { name, arguments });

    let (suite, lane) = (revision.to_string(), chosen.name().to_owned());
    let emit = move |check: Check| {
        let verdict = match check.status {
            Status::Success => Verdict::Pass,
            Status::Failure | Status::Warning => Verdict::Fail,
            Status::Skipped | Status::Info => Verdict::Skip,
        };
        events::rows([Row::new(
            &suite,
            &format!("probe::{lane}::{}", check.id.check),
            verdict,
            check.detail,
        )]);
    };
    with_targets(vec![chosen], async |targets| {
        targets[0]
            .visit(async |endpoint| plugin::run_probe(&probe, endpoint, revision, tool, emit).await)
            .await
    })
    .await;
    events::tested([probe.fact()]);
    Ok(())
}
