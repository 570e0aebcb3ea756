//! One generated call, and getting the server back after it.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use wire::http::StatusCode;
use wire::{
    ABSENT, Conversation, Endpoint, Exchange, Fault, FaultKind, Outcome, Session, policy, survey,
};

use crate::error::{Result, failure};
use crate::symptom::{self, Kind, Symptom};
use crate::target::Target;
use crate::trace::{Transcript, Watch};

/// For the request that shows whether a server still answers, while a call of it hangs.
const SIGN_OF_LIFE_TIME: Duration = Duration::from_secs(1);

pub struct Caller<'a> {
    pub target: &'a Target,
    endpoint: Endpoint,
    conversation: Conversation,
    /// None before the first call, and after one that may have cost it.
    session: Option<Session>,
    /// How many deaths there had been before any call.
    earlier_deaths: Option<usize>,
    /// A server that was noisy before any call cannot have its noise laid to one.
    was_quiet: bool,
}

/// It holds the reply, which may be private. So it is dropped unless it shows a failure.
pub struct Attempt {
    pub arguments: Value,
    pub reply: Result<Exchange, Fault>,
    pub symptoms: Vec<Symptom>,
    pub started: SystemTime,
    pub elapsed: Duration,
    watch: Watch,
}

impl Attempt {
    pub fn symptom(&self, kind: Kind) -> Option<&Symptom> {
        self.symptoms.iter().find(|symptom| symptom.kind == kind)
    }

    /// The result, if it is a good one.
    pub fn success(&self) -> Option<&Value> {
        self.reply.as_ref().ok()?.success()
    }

    pub fn error_code(&self) -> Option<i64> {
        match &self.reply.as_ref().ok()?.outcome {
            Ok(Outcome::Error(error)) => Some(error.code),
            _ => None,
        }
    }

    /// What came of it, in a few words.
    pub fn label(&self) -> String {
        match &self.reply {
            Ok(exchange) => exchange.label(),
            Err(fault) => fault.message.clone(),
        }
    }

    pub fn has_timed_out(&self) -> bool {
        self.reply
            .as_ref()
            .is_err_and(|fault| fault.kind == FaultKind::TimedOut)
    }

    pub async fn transcript(&self) -> Transcript {
        self.watch
            .transcript(&[self.started..self.started + self.elapsed])
            .await
    }
}

impl<'a> Caller<'a> {
    pub fn new(target: &'a Target, endpoint: Endpoint, conversation: Conversation) -> Self {
        Self {
            target,
            endpoint,
            conversation,
            session: None,
            earlier_deaths: None,
            was_quiet: target.noise_count() == 0,
        }
    }

    /// Another caller of the same target.
    pub fn with_endpoint(&self, endpoint: Endpoint) -> Self {
        Self {
            was_quiet: false,
            ..Self::new(self.target, endpoint, self.conversation.clone())
        }
    }

    pub fn timeout(&self) -> Duration {
        self.endpoint.timeout
    }

    /// Waits for the reply as long as `timeout`.
    pub async fn call(
        &mut self,
        tool: &str,
        arguments: Value,
        timeout: Duration,
    ) -> Result<Attempt> {
        let params = json!({ "name": tool, "arguments": arguments });
        let noise = self.target.noise_count();
        let mut attempt = self.send(&params, timeout).await?;
        if self.has_lost_session(&attempt) {
            self.session = None;
            attempt = self.send(&params, timeout).await?;
        }

        let judged = match &attempt.reply {
            Ok(exchange) => self.symptoms_of_reply(exchange, &arguments).await,
            Err(fault) => self.symptoms_of_fault(fault.clone()).await,
        };
        let doing = || format!("with {}", wire::redact::excerpt(arguments.to_string(), 300));
        attempt.symptoms = judged.map_err(|error| error.within(doing()))?;
        if self.was_quiet && self.target.noise_count() > noise {
            attempt.symptoms.push(Symptom::new(Kind::Noise));
        }
        Ok(Attempt {
            arguments,
            ..attempt
        })
    }

    pub async fn close(&mut self) {
        if let Some(mut session) = self.session.take() {
            session.endpoint = self.endpoint.clone();
            session.close().await;
        }
    }

    /// Opens a session, unless one is open.
    pub async fn open(&mut self) -> Result<&mut Session> {
        if self.session.is_none() {
            self.earlier_deaths = Some(self.target.deaths(false).await.len());
            let mut session = Session::continuing(self.endpoint.clone(), self.conversation.clone());
            // This waits for a server that is starting again, which is no call's time.
            let greeting = session.handshake().await?;
            if !self.conversation.revision.is_stateless() {
                if greeting.reply.result().is_none() {
                    return Err(failure!(
                        "no session could be opened: {}",
                        greeting.summary()
                    ));
                }
                session
                    .notify("notifications/initialized", Value::Null)
                    .await?;
            }
            self.session = Some(session.accepting_any_status());
        }
        Ok(self.session.as_mut().expect("it has been opened"))
    }

    async fn send(&mut self, params: &Value, timeout: Duration) -> Result<Attempt> {
        let watch = self.target.watch().await;
        let mut endpoint = self.endpoint.clone().traced(&watch.trace);
        endpoint.timeout = timeout;
        let session = self.open().await?;
        session.endpoint = endpoint;

        let started = SystemTime::now();
        let reply = session.request("tools/call", params.clone()).await;
        Ok(Attempt {
            arguments: Value::Null,
            reply,
            symptoms: Vec::new(),
            started,
            elapsed: started.elapsed().unwrap_or_default(),
            watch,
        })
    }

    fn has_lost_session(&self, attempt: &Attempt) -> bool {
        let is_not_found = |exchange: &Exchange| exchange.reply.status == StatusCode::NOT_FOUND;
        !self.conversation.revision.is_stateless() && attempt.reply.as_ref().is_ok_and(is_not_found)
    }

    async fn symptoms_of_reply(
        &self,
        exchange: &Exchange,
        arguments: &Value,
    ) -> Result<Vec<Symptom>> {
        let reply = &exchange.reply;
        match self.endpoint.check_status(reply.status, &reply.headers) {
            // That is how a filter or a missing scope turns one call down.
            Err(fault) if fault.kind == FaultKind::Forbidden => {}
            // It is this call's doing only if the server is there for others.
            Err(fault) if fault.kind == FaultKind::Unavailable => {
                survey::greeting(&self.endpoint, &self.conversation.revision).await?;
            }
            other => other?,
        }
        Ok(symptom::in_reply(exchange, arguments))
    }

    async fn symptoms_of_fault(&mut self, fault: Fault) -> Result<Vec<Symptom>> {
        if fault.kind == FaultKind::TimedOut && self.shows_life().await {
            return Ok(vec![Symptom::new(Kind::Hang)]);
        }
        self.session = None;
        match fault.kind {
            FaultKind::TimedOut if self.target.is_supervised() => {
                self.target.stop_stuck_server().await?
            }
            // A reply too large for us to read is no fault of the server's.
            FaultKind::OverLimit => return Ok(Vec::new()),
            _ => {}
        }

        let finding =
            policy::as_finding(fault, &self.endpoint, &self.conversation.revision).await?;
        let kind = match finding.kind {
            FaultKind::TimedOut => Kind::Hang,
            FaultKind::Died => Kind::Crash,
            _ => Kind::ConnectionClosed,
        };
        if let (Kind::Crash, Some(count)) = (kind, self.earlier_deaths) {
            self.target.forget_deaths_after(count);
        }
        Ok(vec![Symptom::new(kind)])
    }

    async fn shows_life(&mut self) -> bool {
        let Some(session) = &mut self.session else {
            return false;
        };
        session.endpoint = self.endpoint.clone();
        session.endpoint.timeout = SIGN_OF_LIFE_TIME;
        session.request(ABSENT, json!({})).await.is_ok()
    }
}
