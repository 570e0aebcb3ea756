//! Calls into a lane plugin, and the calls that it may make in turn.

mod convert;

use std::sync::Arc;
use std::time::Duration;

use wasmtime::component::HasSelf;
use wire::Exchange;

use super::Plugin;
use super::convert::each;
use super::wit::lane_world::LanePlugin;
use super::wit::types::Problem;
use super::wit::{admin, lane, plans, types};
use crate::error::failure;
use crate::error::{Error, Result};
use crate::lane::Layout;
use crate::lane::{
    Address, Backend, Piece, Plan, Provisioned, Route, Runtime, SetupReply, SetupRequest, Traffic,
};

/// What a lane may do to its own services. `wit/lane.wit` explains each function.
pub trait LaneHost: Send + Sync + 'static {
    fn send(&self, request: SetupRequest) -> impl Future<Output = Result<SetupReply>> + Send;
    fn converse(&self, to: &Address, bytes: &[u8]) -> impl Future<Output = Result<Vec<u8>>> + Send;
    fn try_mcp(
        &self,
        route: &Route,
        revision: &str,
        method: &str,
        params: &str,
    ) -> impl Future<Output = Result<Exchange>> + Send;
    fn render(&self, template: &[Piece]) -> Result<String>;
    fn sign_jwt(&self, key: &str, claims: &str, into: &str) -> Result<()>;
    /// For a lane of the project file, whose credentials are templates.
    fn set_secret(&self, name: &str, template: &[Piece]) -> Result<()>;
    fn remember(&self, note: String) -> Result<()>;
}

/// A lane, with the context and the host of its next call. One of the project file answers from its entry.
pub struct Lane<'a, Host> {
    pub plugin: &'a Arc<Plugin>,
    /// The names of the secrets that have a value.
    pub secrets: Vec<String>,
    pub runtime: Runtime,
    pub traffic: Traffic,
    /// By service.
    pub help: Vec<(String, String)>,
    pub host: Host,
}

macro_rules! call {
    ($lane:ident.$function:ident($($argument:expr),*)) => {{
        let context = $lane.context();
        $lane.plugin.call(
            Imports($lane.host),
            |linker| LanePlugin::add_to_linker::<_, HasSelf<Imports<Host>>>(linker, |guest| &mut guest.imports),
            async |store, instance| {
                let exports = LanePlugin::new(&mut *store, instance)?;
                exports.cf_integration_lane().$function(store, &context, $($argument),*).await
            },
        ).await?.map_err(Error::from)
    }};
}

impl<Host: LaneHost> Lane<'_, Host> {
    fn context(&self) -> lane::Context {
        lane::Context {
            settings: self.plugin.settings.clone(),
            secrets: self.secrets.clone(),
            runtime: self.runtime.into(),
            traffic: self.traffic.into(),
            help: self.help.clone(),
        }
    }

    /// A plan depends on settings alone, so a problem with it is one with them.
    pub async fn plan(self) -> Result<Plan> {
        if let Some(lane) = &self.plugin.project_lane {
            return lane.plan_for(self.runtime);
        }
        let plan = call!(self.call_plan_stack()).map_err(|error| error.into_usage())?;
        Ok(plan.into())
    }

    pub async fn provision(self) -> Result<Provisioned> {
        if let Some(lane) = &self.plugin.project_lane {
            for (name, template) in &lane.credentials {
                self.host.set_secret(name, template)?;
            }
            return Ok(lane.provisioned());
        }
        Ok(call!(self.call_provision())?.into())
    }

    pub async fn connect(self, state: &String, seat: u32) -> Result<Route> {
        if let Some(lane) = &self.plugin.project_lane {
            return Ok(lane.route.clone());
        }
        Ok(call!(self.call_connect(state, seat))?.into())
    }

    /// `identity` is the name that a scenario gives.
    pub async fn connect_as(self, state: &String, identity: &str) -> Result<Option<Route>> {
        if let Some(lane) = &self.plugin.project_lane {
            return Ok(lane.identities.get(identity).cloned());
        }
        let identity = convert::identity(identity);
        Ok(call!(self.call_connect_as(state, &identity))?.map(Route::from))
    }

    pub async fn connect_to(self, state: &String, layout: Layout) -> Result<Option<Route>> {
        if let Some(lane) = &self.plugin.project_lane {
            return Ok(lane.layouts.get(&layout).cloned());
        }
        let layout = match layout {
            Layout::TwoBackends => lane::Layout::TwoBackends,
            Layout::SomeTools => lane::Layout::SomeTools,
        };
        Ok(call!(self.call_connect_to(state, layout))?.map(Route::from))
    }

    pub async fn route_to(self, backend: Backend) -> Result<Route> {
        let backend = lane::Backend {
            url: backend.url,
            tools: backend.tools,
        };
        Ok(call!(self.call_route_to(&backend))?.into())
    }

    pub async fn issue_token(
        self,
        state: &String,
        admin: bool,
        server_id: Option<&str>,
    ) -> Result<String> {
        if let Some(lane) = &self.plugin.project_lane {
            return lane
                .route
                .bearer
                .clone()
                .ok_or_else(|| failure!("this lane has no `bearer`"));
        }
        call!(self.call_issue_token(state, admin, server_id))
    }

    pub async fn reset(self, state: &String) -> Result<()> {
        if self.plugin.project_lane.is_some() {
            return Ok(());
        }
        call!(self.call_reset(state))
    }

    pub async fn undo(self, note: &String) -> Result<()> {
        call!(self.call_undo(note))
    }
}

struct Imports<Host>(Host);

impl<Host: LaneHost> types::Host for Imports<Host> {}
impl<Host: LaneHost> plans::Host for Imports<Host> {}

impl<Host: LaneHost> admin::Host for Imports<Host> {
    async fn send(&mut self, request: admin::Request) -> Result<admin::Reply, Problem> {
        let SetupReply { status, body } = self.0.send(request.into()).await?;
        Ok(admin::Reply { status, body })
    }

    async fn converse(&mut self, to: plans::Address, bytes: Vec<u8>) -> Result<Vec<u8>, Problem> {
        Ok(self.0.converse(&to.into(), &bytes).await?)
    }

    async fn try_mcp(
        &mut self,
        target: plans::Target,
        revision: String,
        method: String,
        params: String,
    ) -> Result<types::Exchange, Problem> {
        let exchange = self
            .0
            .try_mcp(&target.into(), &revision, &method, &params)
            .await?;
        Ok((&exchange).into())
    }

    async fn render(&mut self, template: plans::Template) -> Result<String, Problem> {
        Ok(self.0.render(&each(template))?)
    }

    async fn sign_jwt(&mut self, key: String, claims: String, into: String) -> Result<(), Problem> {
        Ok(self.0.sign_jwt(&key, &claims, &into)?)
    }

    async fn remember(&mut self, note: String) -> Result<(), Problem> {
        Ok(self.0.remember(note)?)
    }

    async fn sleep(&mut self, millis: u32) {
        tokio::time::sleep(Duration::from_millis(millis.into())).await;
    }
}
