//! The lane through ContextForge's built-in Python data plane.

use cf_integration_sdk::lane::{Address, Context, Lane, Plan, Provisioned, Target};
use cf_integration_sdk::{Result, Value, export_lane};
use contextforge::{ControlPlane, GATEWAY, Issued, SUPPLIED_TOKEN};

pub struct BuiltIn;

export_lane!(BuiltIn);

impl Lane for BuiltIn {
    fn plan(context: &Context) -> Result<Plan> {
        let mut services = contextforge::companions(context, true);
        services.push(contextforge::control_plane(context)?);
        let plan = contextforge::plan(context, services, GATEWAY)?;
        Ok(Plan { project: context.setting("CF_CONTROLPLANE_PROJECT").map(String::from), ..plan })
    }

    fn provision(context: &Context) -> Result<Provisioned> {
        contextforge::provision(context, &ControlPlane::new(context))
    }

    fn connect(context: &Context, _: &Value, _: u32) -> Result<Target> {
        let api = ControlPlane::new(context);
        contextforge::prepare_server(context, &api)?;
        let token = if context.has_secret(SUPPLIED_TOKEN) {
            SUPPLIED_TOKEN.into()
        } else {
            let server = contextforge::server_id(context);
            api.issue_token(server, None, Issued::ForThisRun)?
        };
        Ok(route(&token))
    }

    fn connect_as(context: &Context, _: &Value, identity: &str) -> Result<Option<Target>> {
        Ok(contextforge::token_as(context, identity, contextforge::JWT_SECRET)?
            .as_deref()
            .map(route))
    }

    fn issue_token(
        context: &Context,
        _: &Value,
        admin: bool,
        server: Option<&str>,
    ) -> Result<String> {
        contextforge::issue_token(context, &ControlPlane::new(context), admin, server)
    }

    fn undo(context: &Context, note: &Value) -> Result<()> {
        ControlPlane::new(context).undo(note)
    }
}

/// Not `/servers/{id}/mcp`: behind nginx, that route belongs to the external data plane.
fn route(token: &str) -> Target {
    Target::new(Address::of(GATEWAY), "/mcp").bearer(token)
}
