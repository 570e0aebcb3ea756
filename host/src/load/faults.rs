//! Faults that a workload orders of a lane's backend, each at its time.

use std::fmt;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::sleep_until;

use crate::error::{Result, usage};
use crate::fixture::orders::{Backend, Misbehaviour, Order};
use crate::stack::Stack;
use crate::{files, settings};

const USUAL_LENGTH: &str = "1s";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FaultEntry {
    fault: FaultKind,
    /// The time from the start of the run, such as `5s`.
    at: String,
    /// How long it lasts.
    #[serde(rename = "for")]
    length: Option<String>,
    #[serde(default)]
    backend: Backend,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FaultKind {
    Freeze,
    Fail,
    Restart,
}

/// Its times are seconds from the start of the run.
#[derive(Clone, Serialize, Deserialize)]
pub struct PlannedFault {
    pub kind: FaultKind,
    pub backend: Backend,
    pub from: f64,
    pub to: f64,
}

impl FaultEntry {
    pub fn resolve(&self) -> Result<PlannedFault> {
        let seconds = |text: &str| match settings::duration(text) {
            Ok(time) => Ok(time.as_secs_f64()),
            Err(why) => Err(usage!("`{text}`: {why}")),
        };
        let from = seconds(&self.at)?;
        let length = seconds(self.length.as_deref().unwrap_or(USUAL_LENGTH))?;
        Ok(PlannedFault {
            kind: self.fault,
            backend: self.backend,
            from,
            to: from + length,
        })
    }
}

impl fmt::Display for PlannedFault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self.kind {
            FaultKind::Freeze => "freeze",
            FaultKind::Fail => "fail",
            FaultKind::Restart => "restart",
        };
        write!(formatter, "{kind} at {} s", self.from)
    }
}

impl PlannedFault {
    /// `started` is when the run did.
    pub async fn cause(&self, stack: &Stack, started: Instant) -> Result<()> {
        let wait_for = |second| sleep_until((started + Duration::from_secs_f64(second)).into());
        let order = |fault| Order {
            fault,
            backend: self.backend,
            all_requests: true,
            ms: None,
        };

        wait_for(self.from).await;
        let case = stack.open_case(&files::random_hex(8)).await?;
        let misbehaviours = match self.kind {
            FaultKind::Freeze => &[Misbehaviour::Freeze][..],
            FaultKind::Fail => &[Misbehaviour::Http500],
            FaultKind::Restart => &[Misbehaviour::ForgetSessions, Misbehaviour::Drop],
        };
        for misbehaviour in misbehaviours {
            case.order(&order(*misbehaviour)).await?;
        }
        wait_for(self.to).await;
        if self.kind == FaultKind::Restart {
            case.order(&order(Misbehaviour::ForgetSessions)).await?;
        }
        case.close().await
    }
}
