//! What all the workers share.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use serde_json::Value;
use tokio::sync::Barrier;
use tokio_util::sync::CancellationToken;
use wire::{Fault, FaultKind, Message, Outcome, Reply};

use super::connection::{Connection, Route};
use crate::error::{Context, Result};
use crate::load::Shape;
use crate::load::call::{Call, Cause};
use crate::load::samples::Samples;
use crate::load::script::{Opening, Script};

pub struct Plan {
    pub script: Script,
    pub shape: Shape,
    pub route: Route,
    pub steps: Vec<Step>,
    weights: WeightedIndex<u64>,
    pub opening: Option<Opening>,
    /// The last is for handshakes that fail.
    pub row_names: Vec<String>,
    pub started: OnceLock<Instant>,
    pub failed_reply: OnceLock<String>,
    pub samples: Arc<Samples>,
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
    pub message: Message,
    pub row: usize,
}

impl Plan {
    pub fn new(script: &Script, shape: &Shape, samples: Arc<Samples>) -> Result<Self> {
        let route = Route::new(&script.endpoint)?;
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
            let message = route.addressed(script.message(call));
            steps.push(Step {
                index,
                call: call.clone(),
                params: call.params(),
                message,
                row,
            });
        }
        row_names.push("MCP initialize".into());
        let opening = script.opening().map(|opening| Opening {
            initialize: route.addressed(opening.initialize),
            initialized: route.addressed(opening.initialized),
        });
        let weights = script.calls.iter().map(|call| u64::from(call.weight));
        Ok(Self {
            script: script.clone(),
            shape: shape.clone(),
            route,
            steps,
            weights: WeightedIndex::new(weights).context("the weights")?,
            opening,
            row_names,
            started: OnceLock::new(),
            failed_reply: OnceLock::new(),
            samples,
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

    pub async fn connect(&self) -> Result<Connection, FaultKind> {
        let fault = match Connection::open(&self.route).await {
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
                self.keep_failed_reply(|| format!("{flaw}, in {}", reply.summary()));
                flaw.kind.label().into()
            })
    }

    pub fn keep_failed_reply(&self, summary: impl FnOnce() -> String) {
        self.failed_reply.get_or_init(summary);
    }
}
