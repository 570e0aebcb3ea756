//! Calls into a probe plugin, and the MCP client that it is given.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::{Value, json};
use tokio::sync::Mutex;
use wasmtime::component::{HasSelf, Resource};
use wire::trace::Trace;
use wire::{
    Endpoint, Exchange, Fault, FaultKind, HarmlessCall, List, Revision, Session, policy, survey,
};

use super::wit::probe::{Context, Credential};
use super::wit::probe_world::ProbePlugin;
use super::wit::types::Problem;
use super::wit::{mcp, report, types};
use super::{Plugin, convert};
use crate::check::{Check, Status};
use crate::error::{Context as _, Error, Result};

const CLIENT_LIMIT: usize = 10_000;

type Handle = Resource<mcp::Client>;
/// The outer error stops the plugin. The inner one is handed to it.
type Answer<T> = wasmtime::Result<Result<T, Problem>>;

pub struct ProbeTarget {
    pub endpoint: Endpoint,
    /// Gets the probe's own requests.
    pub trace: Trace,
    pub revision: Revision,
    /// The name and arguments that the user gave.
    pub named_call: Option<(String, Value)>,
    pub known_call: Option<HarmlessCall>,
    pub refused_methods: Vec<String>,
    /// The user has forbidden them, harmless or not.
    pub excluded_tools: Vec<String>,
}

/// What a probe found. It is kept even if the probe could not finish.
#[derive(Default)]
pub struct ProbeResults {
    pub checks: Vec<Check>,
    /// When each was reported.
    pub times: Vec<SystemTime>,
    /// How often the probe was told that the server had died.
    pub deaths: usize,
}

impl ProbeResults {
    /// For each scenario, the time since the check before it.
    pub fn spans(&self) -> BTreeMap<String, Range<SystemTime>> {
        let mut spans = BTreeMap::new();
        let mut start = SystemTime::UNIX_EPOCH;
        for (check, &end) in self.checks.iter().zip(&self.times) {
            spans
                .entry(check.id.scenario.clone())
                .or_insert(start..end)
                .end = end;
            start = end;
        }
        spans
    }
}

#[derive(Clone)]
struct Imports {
    endpoint: Endpoint,
    trace: Trace,
    revision: Revision,
    excluded_tools: Vec<String>,
    /// It outlives the instance, so that a trap loses no check and leaves no session.
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// A handle is an index here.
    sessions: Vec<Session>,
    results: ProbeResults,
    has_evidence: bool,
    outage: Option<Error>,
}

pub async fn run_probe(
    plugin: &Arc<Plugin>,
    target: ProbeTarget,
    results: &mut ProbeResults,
) -> Result<()> {
    let context = context(plugin, &target);
    let imports = Imports {
        endpoint: target.endpoint,
        trace: target.trace,
        revision: target.revision,
        excluded_tools: target.excluded_tools,
        state: Arc::default(),
    };
    let calling = plugin.call(
        imports.clone(),
        |linker| {
            ProbePlugin::add_to_linker::<_, HasSelf<Imports>>(linker, |guest| &mut guest.imports)
        },
        async |store, instance| {
            let exports = ProbePlugin::new(&mut *store, instance)?;
            exports
                .cf_integration_probe()
                .call_run(store, &context)
                .await
        },
    );
    let outcome = calling.await;
    let state = std::mem::take(&mut *imports.state.lock().await);
    for session in state.sessions {
        session.close().await;
    }
    *results = state.results;
    // Whatever the probe made of an outage, it is one.
    match state.outage {
        Some(outage) => Err(outage),
        None => Ok(outcome??),
    }
}

fn context(plugin: &Plugin, target: &ProbeTarget) -> Context {
    let credential = match target.endpoint.credential() {
        credential if credential.is_empty() => Credential::None,
        credential if credential.has_authorization() => Credential::Authorization,
        _ => Credential::Other,
    };
    let named_call = |(name, arguments): &(String, Value)| mcp::ToolCall {
        name: name.clone(),
        arguments: arguments.to_string(),
        echo: None,
    };
    Context {
        settings: plugin.settings.clone(),
        revision: target.revision.to_string(),
        stateless: target.revision.is_stateless(),
        is_http: target.endpoint.features().http,
        credential,
        tool: target.named_call.as_ref().map(named_call),
        known_tool: target.known_call.as_ref().map(tool_call),
        refused_methods: target.refused_methods.clone(),
    }
}

fn tool_call(call: &HarmlessCall) -> mcp::ToolCall {
    mcp::ToolCall {
        name: call.tool.clone(),
        arguments: json!(call.arguments).to_string(),
        echo: call.echo().map(String::from),
    }
}

fn parse(params: &str) -> wasmtime::Result<Value> {
    Ok(params
        .parse::<Value>()
        .context("its parameters are not JSON")?)
}

impl State {
    fn session(&mut self, handle: &Handle) -> &mut Session {
        &mut self.sessions[handle.rep() as usize]
    }

    fn note_outage(&mut self, fault: Fault) -> Problem {
        self.outage.get_or_insert(fault.into()).clone().into()
    }
}

impl Imports {
    /// A fault that is the target's becomes an exchange, and any other a problem.
    async fn hand_over(&self, sent: Result<Exchange, Fault>) -> Result<types::Exchange, Problem> {
        let mut state = self.state.lock().await;
        let fault = match sent {
            Ok(exchange) => {
                state.has_evidence = true;
                return Ok((&exchange).into());
            }
            Err(fault) => fault,
        };
        match policy::as_finding(fault, &self.endpoint, &self.revision).await {
            Ok(finding) => {
                state.results.deaths += usize::from(finding.kind == FaultKind::Died);
                Ok((&finding).into())
            }
            Err(outage) => Err(state.note_outage(outage)),
        }
    }
}

impl types::Host for Imports {}

impl report::Host for Imports {
    async fn emit(&mut self, check: types::Check) -> wasmtime::Result<()> {
        self.add_check(check.into()).await;
        Ok(())
    }

    async fn deselect(&mut self, check: types::Check) -> wasmtime::Result<()> {
        self.add_check(Check::deselected(check.id.into(), check.detail))
            .await;
        Ok(())
    }
}

impl Imports {
    async fn add_check(&self, mut check: Check) {
        let mut state = self.state.lock().await;
        if check.status == Status::Success && !state.has_evidence {
            check.status = Status::Skipped;
            check.detail = "the probe reported a success before any request was answered".into();
        }
        tracing::info!("{}: {}", check.id.scenario, check.status.word());
        state.results.checks.push(check);
        state.results.times.push(SystemTime::now());
    }
}

impl mcp::Host for Imports {
    async fn spoken_revisions(&mut self) -> Answer<Vec<String>> {
        let spoken = survey::spoken_revisions(&self.endpoint).await;
        let mut state = self.state.lock().await;
        Ok(match spoken {
            Ok(spoken) => {
                state.has_evidence = true;
                Ok(spoken.iter().map(Revision::to_string).collect())
            }
            Err(fault) => Err(state.note_outage(fault)),
        })
    }
}

impl mcp::HostClient for Imports {
    async fn new(&mut self, anonymous: bool) -> wasmtime::Result<Handle> {
        let sessions = &mut self.state.lock().await.sessions;
        wasmtime::ensure!(
            sessions.len() < CLIENT_LIMIT,
            "it made more than {CLIENT_LIMIT} clients"
        );
        let endpoint = if anonymous {
            self.endpoint.anonymous()
        } else {
            self.endpoint.clone()
        };
        let mut session = Session::new(endpoint.traced(&self.trace), self.revision.clone());
        session.options.any_status = anonymous;
        sessions.push(session);
        Ok(Resource::new_own(sessions.len() as u32 - 1))
    }

    async fn set_header(
        &mut self,
        client: Handle,
        name: String,
        value: Option<String>,
    ) -> wasmtime::Result<()> {
        let header = (name.parse()?, value.map(|value| value.parse()).transpose()?);
        let mut state = self.state.lock().await;
        let options = &mut state.session(&client).options;
        options.headers.push(header);
        options.any_status = true;
        Ok(())
    }

    async fn handshake(&mut self, client: Handle) -> Answer<types::Exchange> {
        let sent = self.state.lock().await.session(&client).handshake().await;
        Ok(self.hand_over(sent).await)
    }

    async fn request(
        &mut self,
        client: Handle,
        method: String,
        params: String,
    ) -> Answer<types::Exchange> {
        let params = parse(&params)?;
        let sent = self
            .state
            .lock()
            .await
            .session(&client)
            .request(&method, params)
            .await;
        Ok(self.hand_over(sent).await)
    }

    async fn notify(
        &mut self,
        client: Handle,
        method: String,
        params: String,
    ) -> Answer<types::Exchange> {
        let params = parse(&params)?;
        let sent = self
            .state
            .lock()
            .await
            .session(&client)
            .notify(&method, params)
            .await;
        Ok(self.hand_over(sent).await)
    }

    async fn list_all(&mut self, client: Handle, method: String) -> Answer<mcp::Listing> {
        let Some(list) = List::of(&method) else {
            wasmtime::bail!("`{method}` gives no list")
        };
        let listed = self.state.lock().await.session(&client).list(list).await;
        let (items, sent) = match listed {
            Ok(listing) => (listing.items, Ok(listing.exchange)),
            Err(fault) => (Vec::new(), Err(fault)),
        };
        let harmless_call = if list == List::TOOLS {
            let is_allowed =
                |tool: &&Value| !self.excluded_tools.iter().any(|name| tool["name"] == *name);
            HarmlessCall::among(items.iter().filter(is_allowed))
        } else {
            None
        };
        Ok(self.hand_over(sent).await.map(|exchange| mcp::Listing {
            items: items.iter().map(convert::json).collect(),
            exchange,
            harmless_call: harmless_call.as_ref().map(tool_call),
        }))
    }

    async fn end_session(&mut self, client: Handle) -> Answer<Option<types::Exchange>> {
        let sent = self.state.lock().await.session(&client).end().await;
        Ok(match sent.transpose() {
            Some(sent) => self.hand_over(sent).await.map(Some),
            None => Ok(None),
        })
    }

    async fn drop(&mut self, _: Handle) -> wasmtime::Result<()> {
        Ok(())
    }
}
