//! Running scenarios against a target, and telling their failures from its outages.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::try_join_all;
use serde_json::{Map, Value, json};

use super::command_line::Invocation;
use super::format::{Capture, Scenario, Step};
use super::library::Loaded;
use super::step::Sending;
use super::{matcher, variables};
use crate::error::{Result, failure};
use crate::mcp::{self, Client, Conversation, Endpoint, Health, Revision};
use crate::plugin::wit::types::{Check, CheckId, Status};
use crate::target::Target;
use crate::{files, gate, http};

pub struct Options {
    pub revision: Revision,
    pub jobs: usize,
    pub cli_command: Option<String>,
    /// The bearer token of each further identity that the user has given.
    pub tokens: BTreeMap<String, String>,
}

/// What the scenarios need to know about the target.
struct Ground<'a> {
    options: &'a Options,
    greeting: Value,
    /// None for a lane, which has the fixture behind it.
    tools: Option<BTreeSet<String>>,
    /// Knows which arguments the tools want mirrored in headers.
    conversation: Conversation,
    identities: BTreeMap<&'a str, Endpoint>,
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
        match mcp::health(&endpoint, revision).await? {
            Health::Speaks(greeting) => ground.greeting = greeting,
            Health::Refuses(answer) => {
                return Ok(vec![gate::refusal(format!(
                    "{answer}\nchoose a revision with --protocol-version"
                ))]);
            }
        }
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
        let mut client = Client::new(endpoint.clone(), self.options.revision.clone());
        client.open().await?;
        let tools = client.list_all("tools/list", "tools").await?.unwrap_or_default();
        self.tools = needs_names.then(|| {
            tools.iter().filter_map(|tool| tool["name"].as_str().map(String::from)).collect()
        });
        self.conversation = client.conversation.for_another_session();
        client.close().await;
        Ok(())
    }

    async fn check_alive(&self, endpoint: &Endpoint) -> Result<()> {
        if self.greeting.is_object() {
            return mcp::health(endpoint, &self.options.revision).await.map(drop);
        }
        let client = Client::new(endpoint.clone(), self.options.revision.clone());
        client.accepting_any_status().handshake().await.map(drop)
    }

    fn reason_to_skip(&self, scenario: &Scenario, endpoint: &Endpoint) -> Option<String> {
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

    async fn scenario(&self, loaded: &Loaded, endpoint: &Endpoint) -> Result<Check> {
        let scenario = &loaded.scenario;
        let check = |check: &str, status, detail: String| Check {
            id: CheckId { scenario: loaded.name.clone(), check: check.into(), name: String::new() },
            status,
            detail,
        };
        if let Some(reason) = self.reason_to_skip(scenario, endpoint) {
            return Ok(check("steps", Status::Skipped, reason));
        }
        let mut client = Client::new(endpoint.clone(), self.options.revision.clone());
        client.conversation = self.conversation.clone();
        if !scenario.auto_initializes()
            && scenario.steps[0].value.method() == "initialize"
            && self.options.revision.is_stateless()
        {
            client.conversation.revision = Revision::legacy();
        }
        for (capability, _) in scenario
            .steps
            .iter()
            .filter_map(|step| json!(step.value.answers).as_object().cloned())
            .flatten()
        {
            client.conversation.capabilities[capability] = json!({});
        }

        let running = async {
            if scenario.auto_initializes()
                && let Some(refusal) = client.open().await?
            {
                return Ok(check(
                    "steps",
                    Status::Failure,
                    format!("the handshake failed: {}", refusal.summary()),
                ));
            }
            if scenario.requires.session && client.conversation.session.is_none() {
                return Ok(check("steps", Status::Skipped, "the server keeps no sessions".into()));
            }
            let mut values = scenario.vars.clone();
            let built_in = [
                client.conversation.revision.to_string(),
                endpoint.label().into(),
                endpoint.url.origin().ascii_serialization(),
                endpoint.url.path().into(),
                files::random_hex(8),
            ];
            values.extend(
                variables::BUILT_IN.map(String::from).into_iter().zip(built_in.map(Value::from)),
            );
            let mut any_ran = false;
            for (step, number) in scenario.steps.iter().zip(1..) {
                let look_up = |name: &str| Ok(values.get(name).cloned().unwrap_or_default());
                let when = step
                    .value
                    .when
                    .as_ref()
                    .map(|when| variables::fill(when, &look_up))
                    .transpose()?;
                if when.is_some_and(|when| {
                    matcher::check(&when, Some(&values.clone().into())).is_err()
                }) {
                    continue;
                }
                any_ran = true;
                if let Err(fault) =
                    self.step(scenario, &step.value, &mut client, endpoint, &mut values).await?
                {
                    let (line, title) = (
                        step.referenced.line(),
                        step.value.name.as_ref().unwrap_or(&step.value.op),
                    );
                    // Its number is the check, so that a baseline does not excuse another step.
                    return Ok(check(
                        &format!("step-{number}"),
                        Status::Failure,
                        format!("{}:{line}: step `{title}`\n{fault}", loaded.source),
                    ));
                }
            }
            Ok(check(
                "steps",
                if any_ran { Status::Success } else { Status::Skipped },
                "no step's `when` was met".into(),
            ))
        };
        let outcome = running.await;
        client.endpoint = endpoint.clone();
        client.close().await;
        outcome
    }

    /// The inner error is what was not as expected.
    async fn step(
        &self,
        scenario: &Scenario,
        step: &Step,
        client: &mut Client,
        usual: &Endpoint,
        values: &mut Map<String, Value>,
    ) -> Result<Result<(), String>> {
        let look_up = |name: &str| {
            values.get(name).cloned().ok_or_else(|| failure!("the variable `{name}` has no value"))
        };
        let fill = |value: Value| variables::fill(&value, &look_up);
        let (input, expect) =
            (fill(step.input.clone().unwrap_or_default().into())?, fill(json!(step.expect))?);
        client.endpoint = step
            .identity
            .as_deref()
            .filter(|name| *name != "lane")
            .map_or(usual, |name| &self.identities[name])
            .clone();
        *client.answers.lock().unwrap() = fill(json!(step.answers))?;

        let seen = if let Some(command) =
            self.options.cli_command.as_deref().filter(|_| scenario.is_cli())
        {
            let named = step.client.as_deref().or(scenario.defaults.client.as_deref());
            let invocation = Invocation {
                command,
                client: named,
                step,
                input,
                expected_result: &expect["result"],
            };
            invocation.run(&client.endpoint, &self.options.revision).await?
        } else {
            let header = |(name, value): (&String, &Option<String>)| {
                Ok((
                    name.clone(),
                    value.as_ref().map(|text| variables::fill_text(text, &look_up)).transpose()?,
                ))
            };
            let headers = scenario
                .defaults
                .headers
                .iter()
                .chain(&step.headers)
                .map(header)
                .collect::<Result<_>>()?;
            let events = fill(json!(step.stream_expect.as_ref().map(|stream| &stream.events)))?;
            self.over_http(Sending { step, input, headers }, client, usual, expect, &events).await?
        };
        Ok(seen.and_then(|seen| {
            step.capture.iter().try_for_each(|(name, capture)| {
                captured(capture, &seen).map(|value| _ = values.insert(name.clone(), value))
            })
        }))
    }

    async fn over_http(
        &self,
        sending: Sending<'_>,
        client: &mut Client,
        usual: &Endpoint,
        expect: Value,
        events: &Value,
    ) -> Result<Result<Value, String>> {
        let (step, had_session) = (sending.step, client.conversation.session.is_some());
        let (seen, reply) = match sending.send(client).await {
            Ok(sent) => sent,
            // One request that gets no answer is a failure. If none does, it is an outage.
            Err(error) => return self.check_alive(usual).await.map(|()| Err(error.message)),
        };
        if sending_stays_on_route(step) {
            usual.check_identity(reply.status, &reply.headers)?;
        }
        let status = reply.status.as_u16();
        let is_named = !expect["http_status"].is_null();
        let verdict = seen.check(step, expect, events);
        if matches!(status, 429 | 502..=504) && !(is_named && verdict.is_ok()) {
            usual.check_available(reply.status, &reply.headers)?;
        }
        Ok(match verdict {
            Ok(()) => Ok(seen.parts),
            Err(fault) if status == 404 && had_session && sending_stays_on_route(step) => {
                Err(format!("the session was lost\n{fault}"))
            }
            Err(fault) => Err(fault),
        })
    }
}

/// A raw request to another path may rightly be answered by another backend.
fn sending_stays_on_route(step: &Step) -> bool {
    step.op != super::format::RAW_HTTP
        || step.input.as_ref().is_none_or(|input| !input.contains_key("url"))
}

fn captured(capture: &Capture, seen: &Value) -> Result<Value, String> {
    let (Capture::Whole(from) | Capture::Part { from, .. }) = capture;
    let from = if from.starts_with("/headers/") { from.to_lowercase() } else { from.clone() };
    let value = seen
        .pointer(&from)
        .ok_or_else(|| format!("at {from}\nexpected something to capture\n  actual nothing"))?;
    let Capture::Part { pattern, .. } = capture else { return Ok(value.clone()) };
    let groups = regex_lite::Regex::new(pattern)
        .ok()
        .zip(value.as_str())
        .and_then(|(pattern, text)| pattern.captures(text));
    let part = groups.and_then(|groups| groups.get(1).or(groups.get(0)));
    part.map(|part| part.as_str().into())
        .ok_or_else(|| format!("at {from}\nexpected a match for {pattern}\n  actual {value}"))
}
