//! One step: what it sends, and whether its reply is as expected.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wire::{SESSION_ID, Session};

use super::{Player, Stop};
use crate::error::Result;
use crate::matcher;
use crate::oauth;
use crate::scenario::command_line::Invocation;
use crate::scenario::expectation::Expectation;
use crate::scenario::format::{
    CANCEL, END_SESSION, LEDGER, NEW_SESSION, OAUTH_DISCOVERY, ORDER, RAW_HTTP, Step, WAIT,
};
use crate::scenario::ledger;
use crate::scenario::observation::Observation;
use crate::scenario::send::{self, Header};
use crate::scenario::unmet::Unmet;
use crate::stack::Case;

/// How long an expected message may lag behind the reply, on the session's own stream.
const SIDE_STREAM_PATIENCE: Duration = Duration::from_millis(500);
const SIDE_STREAM_ROUNDS: usize = 10;
const RETRY_PAUSE: Duration = Duration::from_millis(100);

impl Player<'_> {
    pub(super) async fn step_until_met(&mut self, step: &Step) -> Result<(), Stop> {
        let deadline =
            Instant::now() + Duration::from_millis(step.retry_for_ms.unwrap_or(0).into());
        loop {
            match self.step(step).await {
                Err(Stop::Unmet(_)) if Instant::now() < deadline => {
                    tokio::time::sleep(RETRY_PAUSE).await
                }
                outcome => return outcome,
            }
        }
    }

    async fn step(&mut self, step: &Step) -> Result<(), Stop> {
        let input = self
            .variables
            .fill(&json!(step.input.clone().unwrap_or_default()))?;
        let expectation = Expectation::of(step, &input, &self.variables)?;
        let endpoint = match step.other_identity() {
            Some(name) => &self.server.identities[name],
            None => self.usual,
        };
        self.session.endpoint = self.with_timeout(endpoint.clone().traced(self.trace));
        self.session
            .answer_with(self.variables.fill(&json!(step.answers))?);
        let seen = match step.op.as_str() {
            _ if self.loaded.scenario.is_cli() => {
                self.through_command(step, input, &expectation).await?
            }
            OAUTH_DISCOVERY => self.discover_oauth(&expectation).await?,
            LEDGER => self.read_ledger(&expectation).await?,
            ORDER | WAIT | CANCEL | NEW_SESSION => return self.prepare(step, &input).await,
            _ if step.background => return self.prepare(step, &input).await,
            _ if step.is_unchecked() => return self.send_unchecked(step, &input).await,
            _ => self.through_session(step, input, &expectation).await?,
        };
        for (name, capture) in &step.capture {
            self.variables.capture(name, capture, &seen)?;
        }
        Ok(())
    }

    async fn through_command(
        &mut self,
        step: &Step,
        input: Value,
        expectation: &Expectation<'_>,
    ) -> Result<Value, Stop> {
        let options = self.server.options;
        let invocation = Invocation {
            command: options
                .cli_command
                .as_deref()
                .expect("the scenario is skipped without one"),
            client: step
                .client
                .as_deref()
                .or(self.loaded.scenario.defaults.client.as_deref()),
            step,
            input,
        };
        let output = invocation
            .run(&self.session.endpoint, &options.revision)
            .await?;
        // A client may rightly turn bad input down by itself.
        self.has_evidence |= output.has_called || step.expect_retry.is_some();
        Ok(output.check(step, expectation.result())?)
    }

    async fn discover_oauth(&mut self, expectation: &Expectation<'_>) -> Result<Value, Stop> {
        let Some(discovery) = oauth::discover(&self.session.endpoint).await? else {
            return Err(Stop::NotApplicable("the server does not offer OAuth"));
        };
        self.check_result(json!({ "result": discovery }), expectation)
    }

    fn check_result(&mut self, seen: Value, expectation: &Expectation<'_>) -> Result<Value, Stop> {
        if let Some(expected) = expectation.result() {
            self.has_evidence = true;
            matcher::check(&json!({ "result": expected }), Some(&seen)).map_err(Unmet::from)?;
        }
        Ok(seen)
    }

    fn case(&self) -> &Case {
        self.case
            .as_ref()
            .expect("the scenario is skipped without one")
    }

    async fn read_ledger(&mut self, expectation: &Expectation<'_>) -> Result<Value, Stop> {
        let ledger = self.case().ledger().await?;
        self.check_result(
            ledger::observe(&ledger, self.session.endpoint.credential()),
            expectation,
        )
    }

    /// For the steps that only set the scene for others.
    async fn prepare(&mut self, step: &Step, input: &Value) -> Result<(), Stop> {
        match step.op.as_str() {
            ORDER => {
                self.case()
                    .order(&step.order().expect("it has been validated"))
                    .await?
            }
            WAIT => {
                tokio::time::sleep(Duration::from_millis(input["ms"].as_u64().unwrap_or(0))).await
            }
            CANCEL => {
                if let Err(fault) = self.background.cancel(&mut self.session).await {
                    return Err(self.classify(fault).await);
                }
            }
            NEW_SESSION => {
                let new = Session::continuing(
                    self.session.endpoint.clone(),
                    self.session.conversation.for_another_session(),
                );
                let mut old = std::mem::replace(&mut self.session, new);
                old.endpoint = self.with_timeout(self.usual.clone());
                old.close().await;
                self.has_ended_session = false;
                self.shake_hands().await?;
            }
            _ => self
                .background
                .start(&self.session, step.method(), input.clone()),
        }
        Ok(())
    }

    async fn send_unchecked(&mut self, step: &Step, input: &Value) -> Result<(), Stop> {
        let headers = self.headers(step)?;
        // A server may end a session in which it is sent nonsense.
        self.has_ended_session = true;
        match send::send_unchecked(&mut self.session, step, input, headers).await {
            Ok(()) => Ok(()),
            Err(fault) => Err(self.classify(fault).await),
        }
    }

    async fn through_session(
        &mut self,
        step: &Step,
        input: Value,
        expectation: &Expectation<'_>,
    ) -> Result<Value, Stop> {
        self.refuse_misspelt_tool(step, &input)?;
        let headers = self.headers(step)?;
        let is_altered =
            !headers.is_empty() || step.other_identity().is_some() || step.op == RAW_HTTP;
        let is_in_session = self.session.conversation.session.is_some()
            && !self.has_ended_session
            && !step.is_plain_http()
            && step.other_identity().is_none()
            && !headers.iter().any(|(name, _)| name == SESSION_ID);
        self.has_ended_session |= step.op == END_SESSION || step.op == RAW_HTTP;
        let raw_url = if step.op == RAW_HTTP {
            input.get("url").cloned()
        } else {
            None
        };

        let mut seen = match send::send(&mut self.session, step, input, headers).await {
            Ok(seen) => seen,
            Err(fault) => return Err(self.classify(fault).await),
        };
        // Over stdio, nothing comes back for a notification but our own word.
        let is_answered = self.usual.features().http || !step.is_notification();
        self.has_evidence |= step.expects_anything() && is_answered;
        self.has_captured |= !step.capture.is_empty();
        let verdict = self.check(step, expectation, &mut seen).await;
        self.refuse_outage(step, &seen, verdict.is_ok(), is_altered)
            .await?;

        let reply = &seen.exchange.reply;
        let is_named = verdict.is_ok() && step.names_http_status();
        if is_in_session && reply.status == 404 && reply.response().is_none() && !is_named {
            return Err(Unmet::by_reply("an answer in the session", &seen.exchange)
                .within("the session was lost")
                .into());
        }
        match (verdict, raw_url) {
            (Ok(()), _) => Ok(seen.parts),
            (Err(unmet), Some(Value::String(url))) => {
                Err(unmet.within(format!("for {url}")).into())
            }
            (Err(unmet), _) => Err(unmet.into()),
        }
    }

    fn headers(&self, step: &Step) -> Result<Vec<Header>> {
        let mut headers = Vec::new();
        for (name, value) in self
            .loaded
            .scenario
            .defaults
            .headers
            .iter()
            .chain(&step.headers)
        {
            let value = value
                .as_ref()
                .map(|text| self.variables.fill_text(text))
                .transpose()?;
            headers.push(send::header(name, value.as_deref())?);
        }
        Ok(headers)
    }

    async fn check(
        &mut self,
        step: &Step,
        expectation: &Expectation<'_>,
        seen: &mut Observation,
    ) -> Result<(), Unmet> {
        let mut verdict = expectation.check(seen);
        for _ in 0..SIDE_STREAM_ROUNDS {
            if verdict.is_ok()
                || !step.listens()
                || !self
                    .session
                    .add_side_events(&mut seen.exchange.reply, SIDE_STREAM_PATIENCE)
                    .await
            {
                break;
            }
            seen.refresh();
            verdict = expectation.check(seen);
        }
        verdict
    }
}
