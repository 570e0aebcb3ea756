//! One scenario, step by step, and its failures told from the target's outages.

use serde_json::{Map, Value, json};

use super::command_line::Invocation;
use super::format::{Capture, Scenario, Step};
use super::library::Loaded;
use super::runner::Ground;
use super::step::Sending;
use super::{matcher, variables};
use crate::error::{Error, Result, failure};
use crate::files;
use crate::mcp::{Client, Endpoint, Revision};
use crate::plugin::wit::types::{Check, CheckId, Status};

impl Ground<'_> {
    pub async fn scenario(&self, loaded: &Loaded, endpoint: &Endpoint) -> Result<Check> {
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
                    let (line, title) = (step.referenced.line(), step.value.title());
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
        let raw_url = sending.input["url"]
            .as_str()
            .filter(|_| sending.step.op == super::format::RAW_HTTP)
            .map(String::from);
        let (step, had_session) = (sending.step, client.conversation.session.is_some());
        let (seen, reply) = match sending.send(client).await {
            Ok(sent) => sent,
            // One request that gets no answer is a failure. If none does, it is an outage.
            Err(error) => {
                let after = |down: Error| {
                    down.within(format!("step `{}`: {error}; after that", step.title()))
                };
                return self.check_alive(usual).await.map_err(after).map(|()| Err(error.message));
            }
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
            Err(fault) => Err(raw_url.map_or(String::new(), |url| format!("for {url}\n")) + &fault),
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
