//! One user, who makes a call at a time and has each reply checked.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Map, Value};
use tokio::time::{sleep, sleep_until};
use wire::http::HeaderMap;
use wire::{FaultKind, Reply};

use super::client::Client;
use super::examiner::Examiner;
use super::plan::{Plan, Step};
use super::schedule::Schedule;
use super::tally::Tally;
use crate::load::crossing::Asked;
use crate::load::expectation::Cause;
use crate::load::scope::Scope;

/// After a failure to connect or to shake hands, so that a dead target is not spun against.
const BACK_OFF: Duration = Duration::from_millis(50);

pub struct User {
    plan: Arc<Plan>,
    pub client: Client,
    examiner: Rc<Examiner>,
    /// Among all users, from 0.
    position: usize,
    identity: usize,
    calls_made: u64,
    calls_in_session: u64,
    /// That of the latest call.
    unique: String,
    captured: Map<String, Value>,
    in_flight: bool,
}

impl User {
    pub fn new(
        plan: Arc<Plan>,
        position: usize,
        tally: Arc<Mutex<Tally>>,
        examiner: Rc<Examiner>,
    ) -> Self {
        let identity = position % plan.callers.len();
        Self {
            client: Client::new(plan.clone(), identity, tally),
            plan,
            examiner,
            position,
            identity,
            calls_made: 0,
            calls_in_session: 0,
            unique: String::new(),
            captured: Map::new(),
            in_flight: false,
        }
    }

    pub async fn run(&mut self, start: Instant, schedule: &Schedule) {
        let plan = self.plan.clone();
        sleep_until(start.min(schedule.end).into()).await;
        self.client.tally().users += usize::from(start < schedule.end);
        // For a user who has been greeted, `turn` looks at the clock.
        while self.client.is_greeted || Instant::now() < schedule.end {
            if !self.client.is_greeted && !self.begin_session().await {
                sleep(BACK_OFF).await;
                continue;
            }
            let Some(due) = schedule.turn().await else {
                break;
            };
            let picked = plan.pick_step();
            let step = self.first_step_towards(picked, &plan);
            let resume = self.call(step, &plan, due).await;

            // Short sessions could otherwise never get beyond the calls that others depend on.
            self.calls_in_session += u64::from(step.index == picked.index);
            if Some(self.calls_in_session) == plan.shape.calls_per_session {
                self.client.is_greeted = false;
            }
            if let Some(resume) = resume {
                sleep_until(resume.min(schedule.end).into()).await;
            }
        }
    }

    /// What was captured may have belonged to the last session.
    async fn begin_session(&mut self) -> bool {
        self.captured.clear();
        self.calls_in_session = 0;
        self.client.greet().await
    }

    /// The step itself, unless it needs a value that another must capture first.
    fn first_step_towards<'a>(&self, mut step: &'a Step, plan: &'a Plan) -> &'a Step {
        while let Some((_, source)) = step
            .call
            .needs
            .iter()
            .find(|(name, _)| !self.captured.contains_key(name))
        {
            step = &plan.steps[*source];
        }
        step
    }

    pub fn abandon(&mut self) {
        self.client.hang_up();
        self.client.tally().abandoned += u64::from(self.in_flight);
    }

    /// Makes and counts one call. Gives the end of the pause after it, if there is one.
    async fn call(&mut self, step: &Step, plan: &Plan, due: Instant) -> Option<Instant> {
        self.calls_made += 1;
        plan.script
            .unique_words
            .write(&mut self.unique, self.position + 1, self.calls_made);
        let (headers, open_body) = self.message(step, plan);
        let request = self.client.ask(&headers, open_body);

        let think_time = step.call.think_time;
        let was_idle = plan.shape.rate.is_some() || !think_time.most.is_zero();
        self.in_flight = true;
        let sent = self.client.send(&request, was_idle).await;
        let answered = Instant::now();
        self.in_flight = false;

        let judged = match &sent {
            Ok(reply) => self.judge(step, reply).map(|()| reply.size()),
            Err(kind) => Err(kind.label().into()),
        };
        match judged {
            Ok(size) => self
                .client
                .tally()
                .succeed(step.row, answered, answered - due, size),
            Err(cause) => {
                let record = || self.client.recording(&request, &sent, answered - due);
                plan.observer.samples.offer(&cause, record);
                self.client.tally().fail(step.row, cause);
            }
        }
        let least_pause = match sent {
            Err(FaultKind::Unreachable) => BACK_OFF,
            _ => Duration::ZERO,
        };
        self.client.finish_stream().await;

        if think_time.most.is_zero() && least_pause.is_zero() {
            return None;
        }
        Some(answered + rand::random_range(think_time.least..=think_time.most).max(least_pause))
    }

    fn scope(&self) -> Scope<'_> {
        let script = &self.plan.script;
        Scope {
            unique: &self.unique,
            user: self.position + 1,
            constants: &script.identities[self.identity].constants,
            captured: &self.captured,
            data: &script.data,
            row: self.position as u64 + (self.calls_made - 1) * self.plan.shape.users as u64,
        }
    }

    /// The headers and the open body.
    fn message<'a>(&self, step: &Step, plan: &'a Plan) -> (Cow<'a, HeaderMap>, String) {
        let caller = &plan.callers[self.identity];
        if step.template.has_varying_headers {
            let message = plan
                .script
                .message(&step.call, self.scope().fill(&step.params));
            return (
                Cow::Owned(caller.route.addressed(message.headers)),
                message.open_body,
            );
        }
        (
            Cow::Borrowed(&caller.headers[step.index]),
            step.template.open_body(&self.scope()),
        )
    }

    fn judge(&mut self, step: &Step, reply: &Reply) -> Result<(), Cause> {
        self.client
            .check_head(reply, step.call.expect.error.is_some())?;
        let asked = Asked {
            script: &self.plan.script,
            call: step.index,
            identity: self.identity,
            number: self.calls_made,
            scope: self.scope(),
        };
        self.examiner.examine(&asked, reply)?;
        if !step.call.capture.is_empty() {
            let taken = step
                .call
                .capture_from(reply.result().unwrap_or_default(), &mut self.captured);
            taken.inspect_err(|_| self.plan.keep_failed_reply(|| reply.summary()))?;
        }
        Ok(())
    }
}
