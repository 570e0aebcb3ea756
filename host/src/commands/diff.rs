use std::sync::Arc;

use serde_json::json;

use super::probe::{RevisionArg, ToolArgs};
use crate::diff::{self, Renaming};
use crate::error::{Result, usage};
use crate::events;
use crate::events::{Row, Verdict};
use crate::fixture::Era;
use crate::gate::{Gate, GateOptions, Subject};
use crate::mcp::{self, Endpoint};
use crate::output::OutputArgs;
use crate::plugin::wit::audit::File;
use crate::plugin::wit::lane::Traffic;
use crate::plugin::wit::types::{Check, CheckId, Status};
use crate::plugin::{self, Kind};
use crate::target::{TargetArgs, with_targets};
use crate::workspace::Workspace;
use crate::{http, redact};

#[derive(clap::Args)]
pub struct Args {
    /// The server behind --url, reached directly
    #[arg(long, value_name = "URL", requires = "url")]
    reference_url: Option<String>,
    /// The variable that holds that server's own token. The gateway's is never sent there
    #[arg(long, value_name = "VAR", requires = "reference_url")]
    reference_bearer_env: Option<String>,
    /// What the gateway puts before the name of each tool and prompt
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    prefix: String,
    /// One tool or prompt that the gateway renames (can be repeated)
    #[arg(long, value_name = "OLD=NEW", value_parser = super::pair)]
    rename: Vec<(String, String)>,
    #[command(flatten)]
    tool: ToolArgs,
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
    if args.target.url.is_some() && args.reference_url.is_none() {
        return Err(usage!("--url needs --reference-url, the server behind it"));
    }
    let renaming =
        Renaming { prefix: args.prefix.clone(), pairs: args.rename.iter().cloned().collect() };
    let named_call = args
        .tool
        .tool
        .clone()
        .map(|name| (name, json!(args.tool.args.clone().unwrap_or_default())));
    let reference_url = args.reference_url.as_deref().map(http::parse_url).transpose()?;
    let reference_token = args
        .reference_bearer_env
        .as_ref()
        .map(|name| workspace.secret_variable(name))
        .transpose()?;
    let (revision, differ) =
        (args.revision.get(workspace)?, workspace.plugins.find(Kind::Audit, "mcp-diff")?);
    let (chosen, gate) =
        (args.target.one(workspace, Traffic::Fixture).await?, Gate::new(&args.gate, workspace)?);
    let subject = Subject::beside_conformance("diff", &revision, chosen.name());
    gate.check_files([subject.file.clone()]).await?;
    events::tested([differ.fact()]);

    let ran = with_targets(vec![chosen], async |targets| {
        let target = &targets[0];
        let comparing = async |routed: Endpoint| {
            let fixture =
                target.stack().map(|stack| stack.fixture_url(Some(Era::Dual))).transpose()?;
            let mut direct = Endpoint::new(
                reference_url.or(fixture).expect("a URL has its reference"),
                routed.timeout,
            )?;
            reference_token.map(|token| direct.add_bearer(token)).transpose()?;
            mcp::greeting(&direct, &revision)
                .await
                .map_err(|error| error.within("the reference"))?;
            mcp::greeting(&routed, &revision).await?;
            let transcripts =
                diff::record(direct, routed, &revision, named_call, &renaming).await?;
            target.check_services().await?;
            let files = [("direct.json", transcripts.direct), ("routed.json", transcripts.routed)];
            let files = files.map(|(name, outcomes)| File {
                name: name.into(),
                content: redact::text(json!(outcomes).to_string()),
            });
            let (rows, _) =
                plugin::audit(&differ, "", &files, &json!({ "renamed": transcripts.renamed }))
                    .await?;
            Ok(rows.into_iter().map(as_check).collect())
        };
        Ok((target.visit(comparing).await?, target.versions()))
    });
    let Some((checks, versions)) = ran.await else { return Ok(()) };
    gate.conclude(Subject { checks, versions, ..subject }).await
}

fn as_check(row: Row) -> Check {
    let (request, difference) = row.name.split_once('#').unwrap_or((&row.name, "same"));
    let status = match row.verdict {
        Verdict::Pass => Status::Success,
        Verdict::Skip => Status::Skipped,
        _ => Status::Failure,
    };
    Check {
        id: CheckId { scenario: request.into(), check: difference.into(), name: String::new() },
        status,
        detail: row.notes.concat(),
    }
}
