//! Whether what went wrong in a step is a finding, an outage or the user's mistake.

use serde_json::Value;
use wire::{Fault, FaultKind, policy};

use super::{Player, Stop};
use crate::error::{Result, usage};
use crate::scenario::format::{self, Step};
use crate::scenario::observation::Observation;
use crate::scenario::server::Tools;
use crate::scenario::unmet::{Unmet, Weight};

impl Player<'_> {
    /// A status such as 401 or 502 is an outage, unless it is what the step asks about.
    pub(super) async fn refuse_outage(
        &self,
        step: &Step,
        seen: &Observation,
        is_met: bool,
        is_altered: bool,
    ) -> Result<()> {
        let reply = &seen.exchange.reply;
        let Err(fault) = self.usual.check_status(reply.status, &reply.headers) else {
            return Ok(());
        };
        let is_denial = matches!(
            fault.kind,
            FaultKind::Unauthorized | FaultKind::Forbidden | FaultKind::Redirected
        );
        let is_expected = step.names_http_status()
            || (is_denial && step.status() == Some(format::Status::Refused));
        let is_ordered = fault.kind == FaultKind::Unavailable && self.case.is_some();
        if (is_met && is_expected) || (is_denial && is_altered) || is_ordered {
            return Ok(());
        }
        policy::as_finding(
            fault.quoting(reply.summary()),
            self.usual,
            &self.session.conversation.revision,
        )
        .await?;
        Ok(())
    }

    /// Any server refuses a tool that it does not have, so a typo would pass for the refusal.
    pub(super) fn refuse_misspelt_tool(&self, step: &Step, input: &Value) -> Result<()> {
        let (Tools::Listed(listed), Some(name)) = (&self.server.tools, input["name"].as_str())
        else {
            return Ok(());
        };
        if step.method() != "tools/call"
            || step.status() != Some(format::Status::Refused)
            || listed.contains(name)
        {
            return Ok(());
        }
        let slips = if name.len() < 8 { 1 } else { 2 };
        let is_close = |tool: &&String| {
            strsim::osa_distance(&tool.to_lowercase(), &name.to_lowercase()) <= slips
        };
        let Some(meant) = listed.iter().find(is_close) else {
            return Ok(());
        };
        let error = usage!("the server has no tool `{name}`, so its refusal would prove nothing");
        Err(error.hint(format!(
            "did you mean `{meant}`? If not, expect the `error` or `result` that an unknown tool \
             gets"
        )))
    }

    pub(super) async fn classify(&self, fault: Fault) -> Stop {
        // The scenario has brought these about, so a second look would only meet them again.
        let is_its_own = match fault.kind {
            FaultKind::TimedOut => self.loaded.scenario.defaults.timeout_ms.is_some(),
            FaultKind::Dropped | FaultKind::Unavailable => self.case.is_some(),
            _ => false,
        };
        if is_its_own {
            return Unmet::from(fault).weighing(Weight::Usual).into();
        }
        match policy::as_finding(fault, self.usual, &self.session.conversation.revision).await {
            Ok(finding) => Stop::Unmet(finding.into()),
            Err(other) => Stop::Error(other.into()),
        }
    }
}
