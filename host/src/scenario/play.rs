//! One scenario, step by step.

use std::ops::Range;
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};
use serde_saphyr::Spanned;
use wire::trace::Trace;
use wire::{Endpoint, Fault, FaultKind, Prefix, Revision, SESSION_ID, Session, policy};

use super::background::Background;
use super::command_line::Invocation;
use super::expectation::Expectation;
use super::format::{
    self, CANCEL, END_SESSION, LEDGER, NEW_SESSION, OAUTH_DISCOVERY, ORDER, RAW_HTTP, Step, WAIT,
};
use super::ledger;
use super::library::Loaded;
use super::observation::Observation;
use super::send::{self, Header};
use super::server::{Obstacle, Server, Tools};
use super::unmet::{Unmet, Weight};
use super::variables::Variables;
use crate::check::{Check, CheckId, Status};
use crate::error::{Error, Result, usage};
use crate::matcher;
use crate::oauth;
use crate::stack::Case;

/// The check of a scenario that passes, is skipped, or fails outside its steps.
pub const WHOLE_SCENARIO: &str = "steps";
/// How long an expected message may lag behind the reply, on the session's own stream.
const SIDE_STREAM_PATIENCE: Duration = Duration::from_millis(500);
const SIDE_STREAM_ROUNDS: usize = 10;
const RETRY_PAUSE: Duration = Duration::from_millis(100);

/// Where and when a step had a finding.
pub struct Scene {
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
    scenes: Vec<Scene>,
    variables: Variables,
    has_ended_session: bool,
    /// Whether any step has looked at something that the target said.
    has_evidence: bool,
    has_captured: bool,
    /// The title of the last step whose `when` did not hold.
    left_out_step: Option<&'a str>,
}

/// Gives one success or skip, or else the findings, whose scenes it adds to `scenes`.
pub async fn play(
    loaded: &Loaded,
    server: &Server<'_>,
    endpoint: &Endpoint,
    trace: &Trace,
    scenes: &mut Vec<Scene>,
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
    *scenes = player.scenes;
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
            scenes: Vec::new(),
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
                self.scenes.push(Scene {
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
            self.scenes.push(Scene {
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

    async fn step_until_met(&mut self, step: &Step) -> Result<(), Stop> {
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
        let expectation = Expectation::of(step, &self.variables)?;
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

    /// A status such as 401 or 502 is an outage, unless it is what the step asks about.
    async fn refuse_outage(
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
    fn refuse_misspelt_tool(&self, step: &Step, input: &Value) -> Result<()> {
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

    async fn classify(&self, fault: Fault) -> Stop {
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
