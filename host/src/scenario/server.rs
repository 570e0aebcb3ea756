//! What scenarios need to know about the target, and which of them apply to it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use wire::{Conversation, Endpoint, List, Outcome, Revision, Session, http, policy, survey};

use super::forgery::{tampered, unsigned};
use super::format::Scenario;
use super::library::Loaded;
use super::runner::Options;
use super::unmet::Unmet;
use crate::check::ABOUT_HTTP;
use crate::error::Result;
use crate::files;
use crate::lane::{self, Layout, Route};
use crate::stack::Stack;
use crate::target::Target;

pub struct Server<'a> {
    pub options: &'a Options,
    /// None if no scenario needs the usual handshake. Null if the server's has no result.
    greeting: Option<Value>,
    /// The fixture is behind a lane, whatever the gateway says of it.
    is_lane: bool,
    /// That of a lane whose fixture takes orders.
    pub stack: Option<&'a Stack>,
    is_gateway: bool,
    /// What the gateway refuses by design.
    refused_methods: Vec<String>,
    pub tools: Tools,
    /// Knows the tools' mirrored headers and output schemas.
    pub conversation: Conversation,
    pub identities: BTreeMap<&'a str, Endpoint>,
    pub layouts: BTreeMap<Layout, (Endpoint, Route)>,
}

pub enum Tools {
    Listed(BTreeSet<String>),
    /// The list could not be had.
    Broken(Unmet),
    NotAsked,
}

/// Why a scenario does not run.
pub enum Obstacle {
    /// By the user's choice of revision or address, or the limits of the transport.
    Deselected(String),
    Lacking(String),
}

impl<'a> Server<'a> {
    pub async fn survey(
        scenarios: &'a [Loaded],
        target: &'a Target,
        endpoint: &Endpoint,
        options: &'a Options,
    ) -> Result<Self> {
        let mut server = Self {
            options,
            greeting: None,
            is_lane: target.stack().is_some(),
            stack: target.stack().filter(|stack| stack.spec.takes_orders()),
            is_gateway: lane::is_gateway(target.name()),
            refused_methods: target.refused_methods().await?,
            tools: Tools::NotAsked,
            conversation: Conversation::new(options.revision.clone()),
            identities: BTreeMap::new(),
            layouts: BTreeMap::new(),
        };
        let any =
            |test: fn(&Scenario) -> bool| scenarios.iter().any(|loaded| test(&loaded.scenario));
        // Scenarios that shake hands by themselves may be for a server that takes no usual
        // handshake.
        if any(Scenario::needs_greeting) {
            server.greeting = Some(survey::greeting(endpoint, &options.revision).await?);
            if any(Scenario::uses_tools) {
                let is_needed =
                    !server.is_lane && any(|scenario| !scenario.requires.tools.is_empty());
                server.list_tools(target, endpoint, is_needed).await?;
            }
        }
        let names = scenarios
            .iter()
            .flat_map(|loaded| loaded.scenario.identities());
        for name in BTreeSet::from_iter(names) {
            if let Some(endpoint) = identity(name, target, endpoint, options).await? {
                server.identities.insert(name, endpoint);
            }
        }
        let applicable = scenarios.iter().filter(|loaded| {
            why_deselected(&loaded.scenario, endpoint, &options.revision).is_none()
        });
        for layout in BTreeSet::from_iter(applicable.filter_map(|loaded| loaded.scenario.layout)) {
            if let Some(stack) = server.stack
                && let Some(connected) = stack.connect_to(layout).await?
            {
                server.layouts.insert(layout, connected);
            }
        }
        Ok(server)
    }

    async fn list_tools(
        &mut self,
        target: &Target,
        endpoint: &Endpoint,
        is_needed: bool,
    ) -> Result<()> {
        let revision = &self.options.revision;
        let (listing, conversation) = match survey::list_tools(endpoint, revision).await {
            Ok(listed) => listed,
            // The list only sharpens the checks of scenarios that name their tools themselves.
            Err(_) if !is_needed => return Ok(()),
            Err(fault) => {
                self.tools =
                    Tools::Broken(policy::as_finding(fault, endpoint, revision).await?.into());
                target.mark_deaths_reported(target.deaths(false).await.len());
                return Ok(());
            }
        };
        self.conversation = conversation;
        let has_none =
            !self.declares("tools") && matches!(listing.exchange.outcome, Ok(Outcome::Error(_)));
        self.tools = if listing.is_sound() || has_none || !listing.items.is_empty() {
            Tools::Listed(
                listing
                    .items
                    .iter()
                    .filter_map(|tool| List::TOOLS.name_of(tool))
                    .map(String::from)
                    .collect(),
            )
        } else {
            Tools::Broken(Unmet::by_reply("a list of tools", &listing.exchange))
        };
        Ok(())
    }

    /// A server whose handshake is broken has not said what it lacks.
    fn declares(&self, capability: &str) -> bool {
        let Some(greeting) = &self.greeting else {
            return true;
        };
        let Some(declared) = greeting["capabilities"].as_object() else {
            return true;
        };
        let is_known = self.is_lane && (capability == "tools" || declared.is_empty());
        is_known || survey::declares(greeting, &format!("/{}", capability.replace('.', "/")))
    }

    /// Why it cannot be told whether the server has the tools that a scenario requires.
    pub fn broken_list_for(&self, scenario: &Scenario) -> Option<&Unmet> {
        match &self.tools {
            Tools::Broken(unmet) if !self.is_lane && !scenario.requires.tools.is_empty() => {
                Some(unmet)
            }
            _ => None,
        }
    }

    pub fn obstacle_to(&self, scenario: &Scenario, endpoint: &Endpoint) -> Option<Obstacle> {
        let deselected = why_deselected(scenario, endpoint, &self.options.revision);
        match deselected.or_else(|| self.why_refused(scenario)) {
            Some(reason) => Some(Obstacle::Deselected(reason)),
            None => self
                .what_is_lacking(scenario, endpoint)
                .map(Obstacle::Lacking),
        }
    }

    /// A scenario that requires a capability is one that may not apply.
    fn why_refused(&self, scenario: &Scenario) -> Option<String> {
        if scenario.requires.capabilities.is_empty() {
            return None;
        }
        let mut methods = scenario.steps.iter().map(|step| step.value.method());
        let method = methods.find(|method| self.refused_methods.iter().any(|own| own == method))?;
        Some(format!("the gateway refuses {method} by design"))
    }

    fn what_is_lacking(&self, scenario: &Scenario, endpoint: &Endpoint) -> Option<String> {
        let requires = &scenario.requires;
        if requires.gateway && !self.is_gateway {
            return Some(crate::lane::NEEDS_GATEWAY.into());
        }
        if (requires.gateway || scenario.uses_fixture()) && self.stack.is_none() {
            return Some("it needs a lane, with the built-in fixture behind it".into());
        }
        if let Some(layout) = scenario.layout
            && !self.layouts.contains_key(&layout)
        {
            return Some(format!("the lane has no layout `{}`", layout.name()));
        }
        let credential = endpoint.credential();
        if (requires.credential || requires.authorization) && credential.is_empty() {
            return Some("the target has no credential".into());
        }
        if requires.authorization && !credential.has_authorization() {
            return Some("the target has no Authorization header".into());
        }
        if scenario.is_cli() && self.options.cli_command.is_none() {
            return Some("it needs --cli-command".into());
        }
        if let Some(name) = requires
            .capabilities
            .iter()
            .find(|name| !self.declares(name))
        {
            return Some(format!(
                "the server does not declare the capability `{name}`"
            ));
        }
        if let Tools::Listed(listed) = &self.tools
            && !self.is_lane
            && let Some(name) = requires.tools.iter().find(|name| !listed.contains(*name))
        {
            return Some(format!("the server has no tool `{name}`"));
        }
        let name = scenario
            .identities()
            .find(|name| !self.identities.contains_key(name))?;
        Some(format!(
            "the target has no identity `{name}`; give one with --identity {name}=VAR"
        ))
    }

    /// Findings count only if the target is still there after them.
    pub async fn check_alive(&self, endpoint: &Endpoint) -> Result<()> {
        let revision = &self.options.revision;
        if self.greeting.is_some() {
            survey::health(endpoint, revision).await?;
            return Ok(());
        }
        let mut session = Session::new(endpoint.clone(), revision.clone()).accepting_any_status();
        session.handshake().await?;
        session.close().await;
        Ok(())
    }
}

fn why_deselected(scenario: &Scenario, endpoint: &Endpoint, revision: &Revision) -> Option<String> {
    let requires = &scenario.requires;
    let is_too_old = requires
        .since
        .as_ref()
        .is_some_and(|since| revision < since);
    if is_too_old
        || requires
            .era
            .is_some_and(|era| !era.includes(revision.as_str()))
    {
        return Some(format!("it is not for {revision}"));
    }
    if !endpoint.features().http && scenario.needs_http() {
        return Some(ABOUT_HTTP.into());
    }
    if requires.loopback && !http::is_loopback(&endpoint.url) {
        return Some("the target is not on loopback".into());
    }
    None
}

async fn identity(
    name: &str,
    target: &Target,
    usual: &Endpoint,
    options: &Options,
) -> Result<Option<Endpoint>> {
    let with_token = |token: &str| Ok(Some(usual.with_bearer(token)?));
    if let Some(token) = options.tokens.get(name) {
        return with_token(token);
    }
    // A forgery of a token that has run out would be refused for the wrong reason.
    usual.ready().await?;
    let own_token = usual.credential().bearer_token();
    let own_token = own_token.as_deref();
    match (name, target.stack()) {
        ("none", _) => Ok(Some(usual.anonymous())),
        ("invalid", _) => with_token(&files::random_hex(16)),
        ("tampered", _) => own_token
            .map(tampered)
            .map_or(Ok(None), |token| with_token(&token)),
        ("unsigned", _) => own_token
            .and_then(unsigned)
            .map_or(Ok(None), |token| with_token(&token)),
        (_, Some(stack)) => stack.endpoint_as(name).await,
        (_, None) => Ok(None),
    }
}
