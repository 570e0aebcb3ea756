//! Options that several commands share.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use wire::Revision;

use crate::error::Result;
use crate::events;
use crate::fixture::Era;
use crate::lane::Traffic;
use crate::target::{SERVER_OPTIONS, Target};
use crate::workspace::Workspace;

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

#[derive(clap::Args)]
pub struct IdentityArgs {
    /// The variable that holds the token of a further identity (can be repeated)
    #[arg(long, value_name = "NAME=VAR", value_parser = pair)]
    pub identity: Vec<(String, String)>,
}

/// Each identity's token, given the variable that holds it.
pub fn read_tokens(
    identities: &[(String, String)],
    workspace: &Workspace,
) -> Result<BTreeMap<String, String>> {
    let mut tokens = BTreeMap::new();
    for (name, variable) in identities {
        let token = workspace.secret_variable(variable, &format!("--identity {name}"))?;
        wire::redact::register(token);
        tokens.insert(name.clone(), token.into());
    }
    Ok(tokens)
}

/// For flags that take `LEFT=RIGHT`.
pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (left, right) = text
        .split_once('=')
        .ok_or("expected two parts with = between them")?;
    Ok((left.into(), right.into()))
}
