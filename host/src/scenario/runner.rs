//! Running many scenarios: what they need to know of the target, and which of them apply.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::try_join_all;
use serde_json::Value;

use super::format::Scenario;
use super::library::Loaded;
use crate::error::Result;
use crate::mcp::{self, Client, Conversation, Endpoint, Revision};
use crate::plugin::wit::types::{Check, Status};
use crate::target::Target;
use crate::{files, http};

pub struct Options {
    pub revision: Revision,
    pub jobs: usize,
    pub cli_command: Option<String>,
    /// The bearer token of each further identity that the user has given.
    pub tokens: BTreeMap<String, String>,
}

/// What the scenarios need to know about the target.
pub(super) struct Ground<'a> {
    pub options: &'a Options,
    greeting: Value,
    /// None for a lane, which has the fixture behind it.
    tools: Option<BTreeSet<String>>,
    /// Knows which arguments the tools want mirrored in headers.
    pub conversation: Conversation,
    pub identities: BTreeMap<&'a str, Endpoint>,
}

/// One check for each scenario.
pub async fn run(
    scenarios: &[Loaded],
    target: &Target,
    endpoint: Endpoint,
    options: &Options,
) -> Result<Vec<Check>> {
    let revision = &options.revision;
    let mut ground = Ground {
        options,
        greeting: Value::Null,
        tools: None,
        conversation: Conversation::new(revision.clone()),
        identities: BTreeMap::new(),
    };
    // Scenarios that shake hands by themselves may be for a server that takes no usual handshake.
    let needs_greeting = |scenario: &Scenario| {
        scenario.auto_initializes()
            || !scenario.requires.capabilities.is_empty()
            || !scenario.requires.tools.is_empty()
    };
    if scenarios.iter().any(|loaded| needs_greeting(&loaded.scenario)) {
        ground.greeting = mcp::greeting(&endpoint, revision).await?;
    }
    ground.learn_tools(scenarios, target, &endpoint).await?;
    let named = scenarios
        .iter()
        .flat_map(|loaded| &loaded.scenario.steps)
        .filter_map(|step| step.value.identity.as_deref());
    for name in BTreeSet::from_iter(named) {
        ground.identities.extend(
            identity(name, target, &endpoint, options).await?.map(|endpoint| (name, endpoint)),
        );
    }

    let queue = RefCell::new(scenarios.iter());
    let has_own_seat = target.needs_seat_for_each() && !revision.is_stateless();
    let job = async |seat: usize| {
        let (endpoint, mut checks) = (
            if has_own_seat { target.endpoint(seat as u32).await? } else { endpoint.clone() },
            Vec::new(),
        );
        while let Some(loaded) = { queue.borrow_mut().next() } {
            checks.push(
                ground
                    .scenario(loaded, &endpoint)
                    .await
                    .map_err(|error| error.within(&loaded.name))?,
            );
        }
        Ok::<_, crate::error::Error>(checks)
    };
    let checks = try_join_all((0..options.jobs.min(scenarios.len())).map(job)).await?.concat();
    if checks.iter().any(|check| check.status == Status::Failure) {
        ground.check_alive(&endpoint).await?;
    }
    target.check_services().await.map(|()| checks)
}

async fn identity(
    name: &str,
    target: &Target,
    usual: &Endpoint,
    options: &Options,
) -> Result<Option<Endpoint>> {
    let with_token = |token: &str| {
        let mut endpoint = usual.anonymous();
        endpoint.add_bearer(token).map(|()| Some(endpoint))
    };
    match (name, options.tokens.get(name), target.stack()) {
        (_, Some(token), _) => with_token(token),
        ("lane", ..) => Ok(Some(usual.clone())),
        ("none", ..) => Ok(Some(usual.anonymous())),
        ("invalid", ..) => with_token(&files::random_hex(16)),
        (_, _, Some(stack)) => stack.endpoint_as(name).await,
        _ => Ok(None),
    }
}

impl Ground<'_> {
    async fn learn_tools(
        &mut self,
        scenarios: &[Loaded],
        target: &Target,
        endpoint: &Endpoint,
    ) -> Result<()> {
        let needs_names = target.stack().is_none()
            && scenarios.iter().any(|loaded| !loaded.scenario.requires.tools.is_empty());
        if self.greeting.is_null() || !(needs_names || self.options.revision.is_stateless()) {
            return Ok(());
        }
        let (tools, conversation) = mcp::list_tools(endpoint, &self.options.revision).await?;
        let tools = tools.unwrap_or_default();
        self.tools = needs_names.then(|| {
            tools.iter().filter_map(|tool| tool["name"].as_str().map(String::from)).collect()
        });
        self.conversation = conversation;
        Ok(())
    }

    pub async fn check_alive(&self, endpoint: &Endpoint) -> Result<()> {
        if self.greeting.is_object() {
            return mcp::health(endpoint, &self.options.revision).await.map(drop);
        }
        let client = Client::new(endpoint.clone(), self.options.revision.clone());
        client.accepting_any_status().handshake().await.map(drop)
    }

    pub fn reason_to_skip(&self, scenario: &Scenario, endpoint: &Endpoint) -> Option<String> {
        let (requires, revision) = (&scenario.requires, &self.options.revision);
        let undeclared = requires
            .capabilities
            .iter()
            .find(|name| !mcp::declares(&self.greeting, &format!("/{}", name.replace('.', "/"))));
        let unlisted = requires
            .tools
            .iter()
            .find(|name| self.tools.as_ref().is_some_and(|tools| !tools.contains(*name)));
        let unknown = scenario
            .steps
            .iter()
            .filter_map(|step| step.value.identity.as_deref())
            .find(|name| !self.identities.contains_key(name));
        Some(match (undeclared, unlisted, unknown) {
            _ if requires.era.is_some_and(|era| !era.includes(revision.as_str())) => {
                format!("it is not for {revision}")
            }
            _ if requires.credential && !endpoint.has_credential() => {
                "the target has no credential".into()
            }
            _ if requires.loopback && !http::is_loopback(&endpoint.url) => {
                "the target is not on loopback".into()
            }
            _ if scenario.is_cli() && self.options.cli_command.is_none() => {
                "it needs --cli-command".into()
            }
            (Some(name), ..) => format!("the server does not declare the capability `{name}`"),
            (_, Some(name), _) => format!("the server has no tool `{name}`"),
            (.., Some(name)) => {
                format!("the target has no identity `{name}`; give one with --identity {name}=VAR")
            }
            _ => return None,
        })
    }
}
