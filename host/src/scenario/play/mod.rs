//! One scenario, step by step.

mod blame;
mod step;

use std::ops::Range;
use std::time::{Duration, SystemTime};

use serde_json::json;
use serde_saphyr::Spanned;
use wire::trace::Trace;
use wire::{Endpoint, Prefix, Revision, Session};

use super::background::Background;
use super::format::{LEDGER, Step};
use super::library::Loaded;
use super::server::{Obstacle, Server};
use super::unmet::{Unmet, Weight};
use super::variables::Variables;
use crate::check::{Check, CheckId, Status};
use crate::error::{Error, Result};
use crate::stack::Case;

/// The check of a scenario that passes, is skipped, or fails outside its steps.
pub const WHOLE_SCENARIO: &str = "steps";

/// Where and when a step had a finding.
pub struct FailureSpan {
    pub during: Range<SystemTime>,
    /// The lines of the step. The handshake has none.
    pub source: Option<String>,
}

/// What ends a step early.
enum Stop {
    Unmet(Unmet),
    /// The scenario is skipped, for this reason.
    NotApplicable(&'static str),
    /// The user's mistake or an outage. It ends the run.
    Error(Error),
}

impl From<Unmet> for Stop {
    fn from(unmet: Unmet) -> Self {
        Self::Unmet(unmet)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

struct Player<'a> {
    loaded: &'a Loaded,
    server: &'a Server<'a>,
    /// With the target's own credential.
    usual: &'a Endpoint,
    trace: &'a Trace,
    session: Session,
    case: Option<Case>,
    background: Background,
    failure_spans: Vec<FailureSpan>,
    variables: Variables,
    has_ended_session: bool,
    /// Whether any step has looked at something that the target said.
    has_evidence: bool,
    has_captured: bool,
    /// The title of the last step whose `when` did not hold.
    left_out_step: Option<&'a str>,
}

/// Gives one success or skip, or else the findings, each of which adds to `failure_spans`.
pub async fn play(
    loaded: &Loaded,
    server: &Server<'_>,
    endpoint: &Endpoint,
    trace: &Trace,
    failure_spans: &mut Vec<FailureSpan>,
) -> Result<Vec<Check>> {
    tracing::info!("running {}", loaded.name);
    let scenario = &loaded.scenario;
    let id = CheckId::new(&loaded.name, WHOLE_SCENARIO);
    match server.obstacle_to(scenario, endpoint) {
        Some(Obstacle::Deselected(reason)) => {
            return Ok(vec![Check::deselected(id, reason)]);
        }
        Some(Obstacle::Lacking(reason)) => {
            return Ok(vec![Check::new(id, Status::Skipped, reason)]);
        }
        None => {}
    }
    if let Some(unmet) = server.broken_list_for(scenario) {
        let detail = format!(
            "the tools that it requires cannot be looked up\n{}",
            unmet.detail
        );
        return Ok(vec![
            Check::new(id, Status::Failure, detail).with_fault(&unmet.fault),
        ]);
    }
    let layout = scenario.layout.map(|layout| &server.layouts[&layout]);
    let mut player = Player::new(
        loaded,
        server,
        layout.map_or(endpoint, |(own, _)| own),
        trace,
    );
    let prefix = endpoint.prefix.as_ref().map_or("", Prefix::as_str);
    player
        .variables
        .add_prefixes(prefix, layout.map(|(_, route)| route));
    if let Some(stack) = server.stack
        && scenario.uses_fixture()
    {
        player.case = Some(stack.open_case(player.variables.unique()).await?);
    }

    let checks = player.play(id).await;
    // First, so that a frozen backend does not hold up the end of the session.
    if let Some(case) = player.case.take() {
        case.close().await?;
    }
    player.session.endpoint = player.with_timeout(player.usual.clone());
    player.session.close().await;
    *failure_spans = player.failure_spans;
    checks
}

impl<'a> Player<'a> {
    fn new(
        loaded: &'a Loaded,
        server: &'a Server<'a>,
        usual: &'a Endpoint,
        trace: &'a Trace,
    ) -> Self {
        let scenario = &loaded.scenario;
        let mut conversation = server.conversation.clone();
        if scenario.begins_with_initialize()
            && !scenario.auto_initializes()
            && conversation.revision.is_stateless()
        {
            conversation.revision = Revision::legacy();
        }
        for capability in scenario
            .steps
            .iter()
            .flat_map(|step| step.value.answers.capabilities())
        {
            conversation.capabilities[capability] = json!({});
        }
        Self {
            loaded,
            server,
            usual,
            variables: Variables::new(&scenario.vars, usual, &conversation.revision),
            trace,
            session: Session::continuing(usual.clone().traced(trace), conversation),
            case: None,
            background: Background::default(),
            failure_spans: Vec::new(),
            has_ended_session: false,
            has_evidence: false,
            has_captured: false,
            left_out_step: None,
        }
    }

    fn with_timeout(&self, mut endpoint: Endpoint) -> Endpoint {
        if let Some(millis) = self.loaded.scenario.defaults.timeout_ms {
            endpoint.timeout = Duration::from_millis(millis.into());
        }
        endpoint
    }

    async fn play(&mut self, id: CheckId) -> Result<Vec<Check>> {
        let scenario = &self.loaded.scenario;
        self.session.endpoint = self.with_timeout(self.session.endpoint.clone());
        match self.open().await {
            Ok(()) | Err(Stop::NotApplicable(_)) => {}
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::Unmet(unmet)) => {
                self.failure_spans.push(FailureSpan {
                    during: SystemTime::UNIX_EPOCH..SystemTime::now(),
                    source: None,
                });
                let detail = format!("the handshake failed\n{}", unmet.detail);
                return Ok(vec![
                    Check::new(id, Status::Failure, detail).with_fault(unmet.fault),
                ]);
            }
        }
        if scenario.requires.session && self.session.conversation.session.is_none() {
            return Ok(vec![Check::new(
                id,
                Status::Skipped,
                "the server keeps no sessions",
            )]);
        }
        let findings = self.play_steps().await?;
        if !findings.is_empty() {
            return Ok(findings);
        }
        // A capture fails if nothing is there, so it counts unless it prepared for a step that
        // never ran.
        let rests_on_captures = self.has_captured && self.left_out_step.is_none();
        if !self.has_evidence && !rests_on_captures {
            let reason = match self.left_out_step {
                _ if scenario.is_cli() => "the client never called MCP_URL".into(),
                Some(title) => {
                    format!("no step that expects anything was run; `{title}` was left out")
                }
                None => "no step that expects anything was run".into(),
            };
            return Ok(vec![Check::new(id, Status::Skipped, reason)]);
        }
        Ok(vec![Check::new(id, Status::Success, "")])
    }

    async fn open(&mut self) -> Result<(), Stop> {
        if !self.loaded.scenario.auto_initializes() {
            return Ok(());
        }
        self.shake_hands().await
    }

    async fn shake_hands(&mut self) -> Result<(), Stop> {
        match self.session.open().await {
            Ok(None) => Ok(()),
            Ok(Some(refusal)) => Err(Unmet::by_reply("a session", &refusal).into()),
            Err(fault) => Err(self.classify(fault).await),
        }
    }

    async fn play_steps(&mut self) -> Result<Vec<Check>> {
        let loaded = self.loaded;
        let mut findings = Vec::new();
        for (spanned, number) in loaded.scenario.steps.iter().zip(1..) {
            let step = &spanned.value;
            if !self.variables.meet(step.when.as_ref())? {
                self.left_out_step = Some(step.title());
                continue;
            }
            tracing::info!("{}", self.place_of(spanned));
            // A ledger is about the requests before it.
            let started = if step.op == LEDGER {
                SystemTime::UNIX_EPOCH
            } else {
                SystemTime::now()
            };
            let unmet = match self.step_until_met(step).await {
                Ok(()) => continue,
                Err(Stop::Unmet(unmet)) => unmet,
                Err(Stop::NotApplicable(reason)) => {
                    let id = CheckId::new(&loaded.name, WHOLE_SCENARIO);
                    if findings.is_empty() {
                        findings.push(Check::new(id, Status::Skipped, reason));
                    }
                    break;
                }
                Err(Stop::Error(error)) => return Err(error.within(self.place_of(spanned))),
            };
            let line = spanned.referenced.line() as usize;
            self.failure_spans.push(FailureSpan {
                during: started..SystemTime::now(),
                source: Some(loaded.source.snippet(line, &unmet.pointer, "not met")),
            });
            let finding = self.finding(spanned, number, unmet)?;
            // Later steps may need what this one was to capture.
            let can_go_on = finding.status == Status::Warning && step.capture.is_empty();
            findings.push(finding);
            if !can_go_on {
                break;
            }
        }
        Ok(findings)
    }

    fn place_of(&self, step: &Spanned<Step>) -> String {
        format!(
            "{}:{}: step `{}`",
            self.loaded.source.name,
            step.referenced.line(),
            step.value.title()
        )
    }

    fn finding(&self, step: &Spanned<Step>, number: usize, unmet: Unmet) -> Result<Check> {
        let scenario = &self.loaded.scenario;
        let is_advice = match unmet.weight {
            Weight::Mild => true,
            Weight::Usual => scenario.advice || step.value.advice,
            Weight::Grave => false,
        };
        let status = if is_advice {
            Status::Warning
        } else {
            Status::Failure
        };
        // Its number is the check, so that a baseline does not excuse another step.
        let id = CheckId::new(&self.loaded.name, &format!("step-{number}"));
        let mut detail = self.place_of(step);
        if let Some(subject) = step.value.subject() {
            detail += &format!(" of `{subject}`");
        }
        if !scenario.description.is_empty() {
            detail += &format!(". {}", scenario.description.trim());
        }
        let check = Check::new(id, status, format!("{detail}\n{}", unmet.detail))
            .with_fault(self.variables.blank_out(&unmet.fault));
        let rule = scenario
            .rule
            .as_ref()
            .map(|rule| self.variables.fill_text(rule))
            .transpose()?;
        Ok(Check { rule, ..check })
    }
}
