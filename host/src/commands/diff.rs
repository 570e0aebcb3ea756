use std::sync::Arc;

use wire::layer::Cookies;
use wire::{Credential, Endpoint, Revision, http};

use super::options::{RevisionArg, ToolArgs};
use crate::diff::{self, Renaming};
use crate::error::{Result, usage};
use crate::events;
use crate::filter::Filter;
use crate::gate::{Gate, GateOptions};
use crate::lane::Traffic;
use crate::output::OutputArgs;
use crate::plugin::Kind;
use crate::target::{TargetArgs, with_targets};
use crate::workspace::Workspace;
use url::Url;

#[derive(clap::Args)]
pub struct Args {
    /// The server behind a target that is no lane, reached directly
    #[arg(long, value_name = "URL")]
    reference_url: Option<String>,
    /// The variable that holds that server's own token. The gateway's is never sent there
    #[arg(long, value_name = "VAR", requires = "reference_url")]
    reference_bearer_env: Option<String>,
    /// What the gateway puts before the name of each tool and prompt
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true
    )]
    prefix: String,
    /// One tool or prompt that the gateway renames (can be repeated)
    #[arg(long, value_name = "OLD=NEW", value_parser = super::options::pair)]
    rename: Vec<(String, String)>,
    #[command(flatten)]
    tool: ToolArgs,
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
    let chosen = args.revision.chosen(workspace)?;
    let differ = workspace.plugins.find(Kind::Differ, "mcp-diff")?;
    let spec = args.target.one(workspace, Traffic::Fixture).await?;
    let reference = reference(args, spec.endpoint(), workspace)?;
    let gate = Gate::new(&args.gate, workspace)?;
    let known = spec.revision(chosen);
    let mut subject = gate.prepare("diff", known.as_ref(), spec.name()).await?;
    events::tested([differ.fact()]);
    events::report_in(workspace.settings.reports_dir().join("diff"));

    let ran = with_targets(vec![spec], async |targets| {
        let target = &targets[0];
        let comparing = async |routed: Endpoint, revision: Revision| {
            subject = target.subject("diff", &revision);
            subject.command = Some(workspace.invocation.again("diff", &[]));
            let options = diff::Options {
                revision: &revision,
                named_call: args.tool.call(),
                renaming: Renaming {
                    prefix: args.prefix.clone(),
                    pairs: args.rename.iter().cloned().collect(),
                },
                differ: &differ,
            };
            (subject.checks, subject.details) =
                diff::run(target, reference, routed, &options).await?;
            target.add_noise_to(&mut subject).await
        };
        target.visit_at(known, comparing).await
    });
    let has_finished = ran.await.is_some();
    let is_narrowed = events::or_report(subject.narrow(&args.filter)).is_some();
    gate.conclude(subject, has_finished && is_narrowed).await
}

/// The server behind a target that is no lane. A lane's is its fixture.
fn reference(
    args: &Args,
    routed: Option<&Endpoint>,
    workspace: &Workspace,
) -> Result<Option<Endpoint>> {
    let (routed, url) = match (routed, &args.reference_url) {
        (Some(routed), Some(url)) => (routed, url),
        (None, None) => return Ok(None),
        (Some(_), None) => {
            return Err(usage!(
                "a target that is no lane needs --reference-url, the server behind it"
            ));
        }
        (None, Some(_)) => {
            return Err(usage!(
                "a lane takes no --reference-url, since its fixture is behind it"
            ));
        }
    };
    let mut url = http::parse_url(url)?;
    if is_same_place(&routed.full_url(), &url) {
        return Err(usage!(
            "--url and --reference-url are the same, so no difference could be found"
        ));
    }
    let mut credential = Credential::default();
    credential.take_query(&mut url);
    if let Some(variable) = &args.reference_bearer_env {
        credential.add_bearer(workspace.secret_variable(variable, "--reference-bearer-env")?)?;
    }
    Ok(Some(
        Endpoint::new(url, routed.timeout)?
            .with_credential(credential)
            .layered(Cookies::new),
    ))
}

fn is_same_place(first: &Url, second: &Url) -> bool {
    let is_local = |url: &Url| matches!(url.host_str(), Some("localhost" | "127.0.0.1"));
    (first.host() == second.host() || (is_local(first) && is_local(second)))
        && first.port_or_known_default() == second.port_or_known_default()
        && first.path().trim_end_matches('/') == second.path().trim_end_matches('/')
        && first.query() == second.query()
}
