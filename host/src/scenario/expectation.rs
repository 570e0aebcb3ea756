//! Whether what a step got is what it expects.

use serde_json::{Value, json};
use wire::{FlawKind, Outcome};

use super::format::{Status, Step};
use super::observation::Observation;
use super::unmet::{Unmet, Weight};
use super::variables::Variables;
use crate::error::Result;
use crate::matcher;
use crate::symptom;
use wire::Exchange;
use wire::RpcError;

/// What a step expects, with its variables filled in.
pub struct Expectation<'a> {
    step: &'a Step,
    /// Matched against the parts of an observation.
    parts: Value,
    /// What is sent, with its variables filled in.
    input: Value,
}

impl<'a> Expectation<'a> {
    pub fn of(step: &'a Step, input: &Value, variables: &Variables) -> Result<Self> {
        let mut parts = match &step.expect {
            Some(expect) => variables.fill(&json!(expect))?,
            None => json!({}),
        };
        if let Some(message) = parts
            .pointer_mut("/error/message")
            .filter(|message| message.is_string())
        {
            *message = json!({ "$contains": message });
        }
        if let Some(Value::Object(headers)) = parts.get_mut("headers") {
            let written = std::mem::take(headers);
            headers.extend(
                written
                    .into_iter()
                    .map(|(name, value)| (name.to_lowercase(), as_header(value))),
            );
        }
        if let Some(stream) = step
            .stream_expect
            .as_ref()
            .filter(|stream| !stream.events.is_empty())
        {
            parts["events"] = variables.fill(&json!(stream.events))?;
        }
        Ok(Self {
            step,
            parts,
            input: input.clone(),
        })
    }

    /// The expected result, if the step names one.
    pub fn result(&self) -> Option<&Value> {
        self.parts.get("result")
    }

    pub fn check(&self, seen: &Observation) -> Result<(), Unmet> {
        self.check_status(seen)?;
        self.check_cancellation(seen)?;
        self.check_event_count(seen)?;
        Ok(matcher::check(&self.parts, Some(&seen.parts))?)
    }

    fn check_status(&self, seen: &Observation) -> Result<(), Unmet> {
        let exchange = &seen.exchange;
        let status = self
            .step
            .status()
            .unwrap_or_else(|| self.implied_status(seen));
        let outcome = match &exchange.outcome {
            Ok(outcome) => outcome,
            Err(_) if self.step.status() == Some(Status::Any) => return Ok(()),
            // The step asks about something else, or has not waited for the response.
            Err(flaw) if status == Status::Any && flaw.kind == FlawKind::NoResponse => {
                return Ok(());
            }
            Err(_) => {
                return Err(Unmet::by_reply("a sound reply", exchange).weighing(Weight::Grave));
            }
        };
        let is_accepted = exchange.reply.status.is_success();
        let is_silently_accepted = is_accepted && exchange.reply.is_empty();
        let (is_met, expected) = match status {
            Status::NoResponse => (is_silently_accepted, "an empty 2xx reply"),
            Status::Success if self.step.is_notification() => {
                (is_silently_accepted, "an empty 2xx reply")
            }
            Status::Success if self.step.is_plain_http() => (is_accepted, "a 2xx reply"),
            Status::Success => match outcome {
                Outcome::Success(_) => (true, ""),
                Outcome::ToolError(_) => (
                    self.names_in_result("isError"),
                    "a result that is no tool error",
                ),
                Outcome::InputRequired(_) => {
                    (self.names_in_result("resultType"), "a complete result")
                }
                _ => (false, "a result"),
            },
            Status::Error => (matches!(outcome, Outcome::Error(_)), "a JSON-RPC error"),
            Status::Refused => (is_refused(exchange), "a refusal"),
            Status::Handled => return self.check_handling(exchange),
            Status::Answered => (
                exchange.reply.response().is_some() || exchange.reply.status.is_client_error(),
                "an answer",
            ),
            Status::Responded if exchange.reply.response().is_none() => {
                return Err(
                    Unmet::by_reply("a response with the request's id", exchange)
                        .weighing(Weight::Mild),
                );
            }
            Status::Responded | Status::Any => (true, ""),
        };
        if is_met {
            Ok(())
        } else {
            Err(Unmet::by_reply(expected, exchange))
        }
    }

    fn check_handling(&self, exchange: &Exchange) -> Result<(), Unmet> {
        const EXPECTED: &str = "a result or a clean error";
        if matches!(
            exchange.outcome,
            Ok(Outcome::Accepted | Outcome::HttpError(_))
        ) && !is_refused(exchange)
        {
            return Err(Unmet::by_reply(EXPECTED, exchange));
        }
        let symptoms = symptom::in_reply(exchange, &self.input);
        let Some(symptom) = symptoms.first() else {
            return Ok(());
        };
        let unmet = Unmet::new(EXPECTED, symptom.in_words(), symptom.in_words());
        if symptom.kind.is_advice() {
            return Err(unmet.weighing(Weight::Mild));
        }
        Err(unmet)
    }

    fn names_in_result(&self, key: &str) -> bool {
        self.parts["result"].get(key).is_some()
    }

    /// A step without `status` expects a success, unless what it does name says otherwise.
    fn implied_status(&self, seen: &Observation) -> Status {
        let names = |part| self.parts.get(part).is_some();
        if names("error") {
            return Status::Error;
        }
        if names("result") {
            return Status::Success;
        }
        if names("http_status") || self.step.cancel_after_events.is_some() {
            return Status::Any;
        }
        if self.step.stream_expect.is_none() {
            return Status::Success;
        }
        let last_event = &self.parts["events"][seen.event_count().saturating_sub(1)]["data"];
        let names_the_failure = last_event
            .get("error")
            .or(last_event["result"].get("isError"))
            .is_some();
        let is_read_in_part = self.step.expect.is_none()
            && !seen.has_response()
            && seen.exchange.reply.status.is_success();
        if names_the_failure || is_read_in_part {
            Status::Any
        } else {
            Status::Success
        }
    }

    fn check_cancellation(&self, seen: &Observation) -> Result<(), Unmet> {
        let Some(count) = self.step.cancel_after_events else {
            return Ok(());
        };
        let reply = &seen.exchange.reply;
        let was_open = reply.status.is_success()
            && reply.is_stream()
            && reply.events.len() >= count
            && !seen.has_response();
        // A step with a `status` says for itself what the reply must be.
        if was_open || self.step.status().is_some() {
            return Ok(());
        }
        Err(Unmet::by_reply(
            "a request that could still be cancelled",
            &seen.exchange,
        ))
    }

    fn check_event_count(&self, seen: &Observation) -> Result<(), Unmet> {
        let Some(stream) = &self.step.stream_expect else {
            return Ok(());
        };
        let wanted = stream.least_events().max(1);
        let came = seen.event_count();
        if came >= wanted {
            return Ok(());
        }
        let actual = format!("{came}, in {}", seen.exchange.reply.summary());
        Err(Unmet::new(
            crate::output::text::counted(wanted, "event"),
            actual,
            format!("only {came} of the events"),
        ))
    }
}

/// An internal error, an unknown method or an unknown path turns nothing down.
fn is_refused(exchange: &Exchange) -> bool {
    let status = exchange.reply.status;
    match &exchange.outcome {
        _ if status.is_server_error() => false,
        Ok(Outcome::ToolError(_)) => true,
        Ok(Outcome::Error(error)) => {
            ![RpcError::METHOD_NOT_FOUND, RpcError::INTERNAL_ERROR].contains(&error.code)
        }
        Ok(Outcome::HttpError(_)) => status.is_client_error() && status != 404,
        Ok(Outcome::Success(_) | Outcome::InputRequired(_) | Outcome::Accepted) | Err(_) => false,
    }
}

fn as_header(value: Value) -> Value {
    if value.is_number() || value.is_boolean() {
        value.to_string().into()
    } else {
        value
    }
}
