//! Calls into a lane plugin.

use std::sync::Arc;

use wasmtime::component::HasSelf;

use super::Plugin;
use super::wit::lane::{Backend, Context, Provisioned};
use super::wit::lane_world::LanePlugin;
use super::wit::plans::{Plan, Target};
use super::wit::{admin, plans, types};
use crate::error::Result;

/// A lane plugin, with the context and the imports of its next call.
pub struct Lane<'a, Admin> {
    pub plugin: &'a Arc<Plugin>,
    pub context: Context,
    pub admin: Admin,
}

macro_rules! call {
    ($lane:ident.$function:ident($($argument:expr),*)) => {
        $lane.plugin.call(
            $lane.admin,
            |linker| LanePlugin::add_to_linker::<_, HasSelf<Admin>>(linker, |guest| &mut guest.imports),
            async |store, instance| {
                let exports = LanePlugin::new(&mut *store, instance)?;
                exports.cf_integration_lane().$function(store, &$lane.context, $($argument),*).await
            },
        ).await?
    };
}

impl<Admin: admin::Host + plans::Host + types::Host + Send + 'static> Lane<'_, Admin> {
    /// A plan depends on settings alone, so a problem with it is one with them.
    pub async fn plan(self) -> Result<Plan> {
        call!(self.call_plan_stack()).map_err(|error| error.into_usage())
    }

    pub async fn provision(self) -> Result<Provisioned> {
        call!(self.call_provision())
    }

    pub async fn connect(self, state: &String, seat: u32) -> Result<Target> {
        call!(self.call_connect(state, seat))
    }

    pub async fn connect_as(self, state: &String, identity: &str) -> Result<Option<Target>> {
        call!(self.call_connect_as(state, identity))
    }

    pub async fn route_to(self, backend: &Backend) -> Result<Target> {
        call!(self.call_route_to(backend))
    }

    pub async fn issue_token(
        self,
        state: &String,
        admin: bool,
        server_id: Option<&str>,
    ) -> Result<String> {
        call!(self.call_issue_token(state, admin, server_id))
    }

    pub async fn undo(self, note: &String) -> Result<()> {
        call!(self.call_undo(note))
    }
}
