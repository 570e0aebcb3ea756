//! What all the workers share.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use serde_json::Value;
use tokio::sync::Barrier;
use tokio_util::sync::CancellationToken;
use wire::http::HeaderMap;
use wire::{Endpoint, Fault, FaultKind, Message, Outcome, Reply};

use super::connection::{Connection, Route};
use crate::error::{Context, Result};
use crate::load::Shape;
use crate::load::call::{Call, HANDSHAKE_ROW};
use crate::load::expectation::Cause;
use crate::load::observer::Observer;
use crate::load::scope::UNIQUE;
use crate::load::script::{Opening, Script};
use crate::load::template::Template;

pub struct Plan {
    pub script: Script,
    pub shape: Shape,
    /// One for each identity.
    pub callers: Vec<Caller>,
    pub steps: Vec<Step>,
    weights: WeightedIndex<u64>,
    /// The last is for handshakes that fail.
    pub row_names: Vec<String>,
    pub failed_reply: OnceLock<String>,
    pub crossed_reply: OnceLock<String>,
    pub observer: Arc<Observer>,
    pub is_logged: bool,
    /// A fault of this machine's, which ends the run and is never counted as the target's.
    pub own_fault: OnceLock<Fault>,
    pub abandon: CancellationToken,
    pub all_ready: Barrier,
}

pub struct Step {
    /// Its position among the steps.
    pub index: usize,
    pub call: Call,
    pub params: Value,
    pub template: Template,
    pub row: usize,
    /// Whether a result that was good once is good again, for the same identity and with the new
    /// call's word in place of the old one's.
    pub is_repeatable: bool,
    pub expects_word: bool,
}

/// What an identity's requests have in common.
pub struct Caller {
    pub endpoint: Endpoint,
    pub route: Route,
    pub opening: Option<Opening>,
    /// Of each step.
    pub headers: Vec<HeaderMap>,
}

impl Caller {
    fn new(endpoint: &Endpoint, script: &Script, steps: &[Step]) -> Result<Self> {
        let route = Route::new(endpoint)?;
        let addressed = |message: Message| Message {
            headers: route.addressed(message.headers),
            ..message
        };
        let opening = script.opening().map(|opening| Opening {
            initialize: addressed(opening.initialize),
            initialized: addressed(opening.initialized),
        });
        let headers = steps
            .iter()
            .map(|step| route.addressed(step.template.headers.clone()))
            .collect();
        Ok(Self {
            endpoint: endpoint.clone(),
            route,
            opening,
            headers,
        })
    }
}

impl Plan {
    pub fn new(script: &Script, shape: &Shape, observer: Arc<Observer>) -> Result<Self> {
        let is_constant = |name: &String| {
            script
                .identities
                .iter()
                .all(|identity| identity.constants.contains_key(name))
        };
        let mut row_names = Vec::new();
        let mut steps = Vec::new();
        for (index, call) in script.calls.iter().enumerate() {
            let name = call.row_name();
            let row = row_names
                .iter()
                .position(|known| *known == name)
                .unwrap_or(row_names.len());
            if row == row_names.len() {
                row_names.push(name);
            }
            let expected = call.variables_expected();
            steps.push(Step {
                index,
                call: call.clone(),
                params: call.params(),
                template: script.template(call),
                expects_word: expected.contains(UNIQUE),
                row,
                is_repeatable: expected
                    .iter()
                    .all(|name| name == UNIQUE || is_constant(name)),
            });
        }
        row_names.push(HANDSHAKE_ROW.into());
        let callers = script
            .identities
            .iter()
            .map(|identity| Caller::new(&identity.endpoint, script, &steps));
        let weights = script.calls.iter().map(|call| u64::from(call.weight));
        Ok(Self {
            script: script.clone(),
            shape: shape.clone(),
            callers: callers.collect::<Result<_>>()?,
            steps,
            weights: WeightedIndex::new(weights).context("the weights")?,
            row_names,
            failed_reply: OnceLock::new(),
            crossed_reply: OnceLock::new(),
            observer,
            is_logged: wire::trace::is_logged(),
            own_fault: OnceLock::new(),
            abandon: CancellationToken::new(),
            all_ready: Barrier::new(shape.workers),
        })
    }

    pub fn timeout(&self) -> Duration {
        self.script.endpoint.timeout
    }

    pub fn handshake_row(&self) -> usize {
        self.row_names.len() - 1
    }

    pub fn pick_step(&self) -> &Step {
        match &self.steps[..] {
            [only] => only,
            steps => &steps[self.weights.sample(&mut rand::rng())],
        }
    }

    pub async fn connect(&self, route: &Route) -> Result<Connection, FaultKind> {
        let fault = match Connection::open(route).await {
            Ok(connection) => return Ok(connection),
            Err(fault) => fault,
        };
        if fault.kind == FaultKind::Local {
            self.own_fault.get_or_init(|| fault);
            self.abandon.cancel();
            // The user is dropped at this wait.
            return std::future::pending().await;
        }
        Err(fault.kind)
    }

    pub fn judge(&self, method: &str, params: &Value, reply: &Reply) -> Result<Outcome, Cause> {
        self.script
            .judge(method, params)
            .reply(reply)
            .map_err(|flaw| {
                if let Some(fault) = flaw.as_fault() {
                    self.own_fault.get_or_init(|| fault);
                    self.abandon.cancel();
                }
                self.keep_failed_reply(|| format!("{flaw}, in {}", reply.summary()));
                flaw.kind.label().into()
            })
    }

    pub fn keep_failed_reply(&self, summary: impl FnOnce() -> String) {
        self.failed_reply.get_or_init(summary);
    }
}
