//! `list` and `call`.

use std::sync::Arc;

use serde_json::{Map, Value};
use wire::{Session, survey};

use super::options::{EraArg, RevisionArg, json_object};
use crate::browse::{self, Call, Catalog, Kind};
use crate::error::Result;
use crate::events;
use crate::output::{Format, text};
use crate::target::{Target, TargetArgs, with_targets};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct ListArgs {
    /// Show only this tool, prompt, resource or template, with its schema
    name: Option<String>,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(clap::Args)]
pub struct CallArgs {
    /// A tool or a prompt, or the URI of a resource
    name: String,
    /// Its arguments, as a JSON object
    #[arg(long, value_name = "JSON", value_parser = json_object)]
    args: Option<Map<String, Value>>,
    /// What the name stands for. It then need not be listed
    #[arg(long, value_enum, ignore_case = true)]
    kind: Option<Kind>,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(clap::Args)]
struct CommonArgs {
    /// How the answer is written to stdout
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    revision: RevisionArg,
    #[command(flatten)]
    era: EraArg,
    #[command(flatten)]
    target: TargetArgs,
}

pub async fn list(args: &ListArgs, workspace: &Arc<Workspace>) -> Result<()> {
    let format = args.common.format;
    in_session(&args.common, workspace, async |_, session, mut catalog| {
        if let Some(name) = &args.name {
            let found = catalog.search(session, &Kind::ALL, name).await?;
            let (kind, item) = found.ok_or_else(|| catalog.unknown(name))?;
            return text::print(&browse::show_item(kind, &item, format));
        }
        catalog.read_all(session).await?;
        text::print(&browse::show_catalog(
            &catalog,
            &session.conversation.revision,
            format,
        ))?;
        for problem in &catalog.problems {
            events::error(problem.into());
        }
        Ok(())
    })
    .await
}

pub async fn call(args: &CallArgs, workspace: &Arc<Workspace>) -> Result<()> {
    in_session(&args.common, workspace, async |target, session, catalog| {
        // A gateway may serve tools that it does not list.
        let is_served = target.served_tools().await?.contains(&args.name);
        let call = Call {
            name: &args.name,
            kind: args.kind.or(is_served.then_some(Kind::Tool)),
            arguments: args.args.clone(),
            format: args.common.format,
        };
        browse::call(session, catalog, call).await
    })
    .await
}

async fn in_session(
    args: &CommonArgs,
    workspace: &Arc<Workspace>,
    work: impl AsyncFnOnce(&Target, &mut Session, Catalog) -> Result<()>,
) -> Result<()> {
    let chosen = args.revision.chosen(workspace)?;
    let spec = args.target.one(workspace, args.era.traffic()).await?;
    let known = spec.revision(chosen);
    with_targets(vec![spec], async |targets| {
        let target = &targets[0];
        let visiting = async |endpoint, revision| {
            args.era.apply(target).await?;
            let (mut session, greeting) = survey::connect(&endpoint, &revision).await?;
            let catalog = Catalog::new(greeting, target.refused_methods().await?);
            let outcome = work(target, &mut session, catalog).await;
            session.close().await;
            if outcome.is_err() {
                target.mark_deaths_reported(target.deaths(false).await.len());
            }
            outcome
        };
        let outcome = target.visit_at(known, visiting).await;
        target.end_shared_state().await?;
        // These commands have no rows, and their output is the server's answer alone.
        if let Some(noise) = target.take_noise() {
            events::note(noise.detail);
        }
        outcome
    })
    .await;
    Ok(())
}
