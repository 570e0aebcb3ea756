//! Calls into a probe plugin, and the MCP client that it is lent.

use std::sync::{Arc, OnceLock};

use serde_json::Value;
use tokio::sync::Mutex;
use wasmtime::component::{HasSelf, Resource};

use super::Plugin;
use super::wit::probe::{Context, ToolCall};
use super::wit::probe_world::ProbePlugin;
use super::wit::types::{Check, Exchange, Problem};
use super::wit::{mcp, report, types};
use crate::error::{Context as _, Error, Result};
use crate::mcp::{Client, Endpoint, Revision, spoken_revisions};
use crate::redact;

const CLIENT_LIMIT: usize = 10_000;

type Handle = Resource<mcp::Client>;
type Outcome<T> = wasmtime::Result<Result<T, Problem>>;

#[derive(Clone)]
struct Imports {
    endpoint: Endpoint,
    revision: Revision,
    /// A handle is an index here. They outlive the instance, so that a trap leaves no session.
    clients: Arc<Mutex<Vec<Client>>>,
    outage: Arc<OnceLock<Error>>,
    emit: Arc<dyn Fn(Check) + Send + Sync>,
}

pub async fn run_probe(
    plugin: &Arc<Plugin>,
    endpoint: Endpoint,
    revision: Revision,
    tool: Option<ToolCall>,
    emit: impl Fn(Check) + Send + Sync + 'static,
) -> Result<()> {
    let context = Context {
        settings: plugin.settings.clone(),
        revision: revision.to_string(),
        stateless: revision.is_stateless(),
        has_credential: endpoint.has_credential(),
        tool,
    };
    let imports = Imports {
        endpoint,
        revision,
        clients: Arc::default(),
        outage: Arc::default(),
        emit: Arc::new(emit),
    };
    let calling = plugin.call(
        imports.clone(),
        |linker| {
            ProbePlugin::add_to_linker::<_, HasSelf<Imports>>(linker, |guest| &mut guest.imports)
        },
        async |store, instance| {
            let exports = ProbePlugin::new(&mut *store, instance)?;
            exports.cf_integration_probe().call_run(store, &context).await
        },
    );
    let outcome = calling.await;
    for client in imports.clients.lock().await.drain(..) {
        client.close().await;
    }
    // Whatever the probe made of an outage, it is one.
    imports.outage.get().cloned().map_or(outcome.flatten(), Err)
}

impl Imports {
    fn lend<T, U: Into<T>>(&self, outcome: Result<U>) -> Outcome<T> {
        Ok(outcome
            .map(Into::into)
            .map_err(|error| self.outage.get_or_init(|| error).clone().into()))
    }
}

fn parse(params: &str) -> wasmtime::Result<Value> {
    Ok(params.parse::<Value>().context("its parameters are not JSON")?)
}

impl types::Host for Imports {}

impl report::Host for Imports {
    async fn emit(&mut self, check: Check) -> wasmtime::Result<()> {
        (self.emit)(check);
        Ok(())
    }
}

impl mcp::Host for Imports {
    async fn spoken_revisions(&mut self) -> Outcome<Vec<String>> {
        let spoken = spoken_revisions(&self.endpoint).await;
        self.lend(spoken.map(|spoken| spoken.iter().map(Revision::to_string).collect::<Vec<_>>()))
    }
}

impl mcp::HostClient for Imports {
    async fn new(&mut self, anonymous: bool) -> wasmtime::Result<Handle> {
        let mut clients = self.clients.lock().await;
        wasmtime::ensure!(clients.len() < CLIENT_LIMIT, "it made more than {CLIENT_LIMIT} clients");
        clients.push(match anonymous {
            true => {
                Client::new(self.endpoint.anonymous(), self.revision.clone()).accepting_any_status()
            }
            false => Client::new(self.endpoint.clone(), self.revision.clone()),
        });
        Ok(Resource::new_own(clients.len() as u32 - 1))
    }

    async fn handshake(&mut self, client: Handle) -> Outcome<Exchange> {
        self.lend(self.clients.lock().await[client.rep() as usize].handshake().await)
    }

    async fn request(
        &mut self,
        client: Handle,
        method: String,
        params: String,
    ) -> Outcome<Exchange> {
        let params = parse(&params)?;
        self.lend(self.clients.lock().await[client.rep() as usize].request(&method, params).await)
    }

    async fn notify(
        &mut self,
        client: Handle,
        method: String,
        params: String,
    ) -> Outcome<Exchange> {
        let params = parse(&params)?;
        self.lend(self.clients.lock().await[client.rep() as usize].notify(&method, params).await)
    }

    async fn list_all(
        &mut self,
        client: Handle,
        method: String,
        key: String,
    ) -> Outcome<mcp::Listing> {
        let listed = self.clients.lock().await[client.rep() as usize].list_all(&method, &key).await;
        self.lend(listed.map(|listed| match listed {
            Ok(items) => mcp::Listing::Items(
                items.iter().map(|item| redact::text(item.to_string())).collect(),
            ),
            Err(fault) => mcp::Listing::Broken(redact::text(fault)),
        }))
    }

    async fn end_session(&mut self, client: Handle) -> Outcome<Option<Exchange>> {
        let ended = self.clients.lock().await[client.rep() as usize].end_session().await;
        self.lend(ended.map(|reply| reply.map(Exchange::from)))
    }

    async fn drop(&mut self, _: Handle) -> wasmtime::Result<()> {
        Ok(())
    }
}
