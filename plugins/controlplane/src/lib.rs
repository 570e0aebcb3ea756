//! The lane through ContextForge's built-in Python data plane.

use cf_integration_sdk::lane::{
    Address, Context, Identity, Lane, Layout, Plan, Provisioned, Quirk, Runtime, Target, try_mcp,
};
use cf_integration_sdk::{Problem, Result, Value, export_lane};
use contextforge::{
    Behind, ControlPlane, GATEWAY, Issued, Release, SECOND_BACKEND, SUPPLIED_TOKEN,
};

pub struct BuiltIn;

export_lane!(BuiltIn);

impl Lane for BuiltIn {
    fn plan(context: &Context) -> Result<Plan> {
        let mut services = contextforge::companions(context, true);
        services.push(contextforge::control_plane(
            context,
            &Release::CURRENT,
            GATEWAY,
        )?);
        let plan = contextforge::plan(context, services, GATEWAY)?;
        Ok(Plan {
            project: context.setting("CF_CONTROLPLANE_PROJECT").map(String::from),
            ..plan
        })
    }

    fn provision(context: &Context) -> Result<Provisioned> {
        contextforge::provision(context, &ControlPlane::new(context))
    }

    fn connect(context: &Context, _: &Value, _: u32) -> Result<Target> {
        let api = ControlPlane::new(context);
        contextforge::prepare_server(context, &api)?;
        let token: String = if context.has_secret(SUPPLIED_TOKEN) {
            SUPPLIED_TOKEN.into()
        } else {
            let server = contextforge::server_id(context);
            api.issue_token(server, None, Issued::ForThisRun)?
        };
        let target = route(context, &token);
        if context.runtime == Runtime::Attach && matches!(Behind::of(context), Behind::OwnServer(_))
        {
            refuse_external(&target)?;
        }
        Ok(target)
    }

    fn connect_as(context: &Context, _: &Value, identity: &Identity) -> Result<Option<Target>> {
        let token = contextforge::token_as(context, identity, contextforge::JWT_SECRET)?;
        Ok(token.map(|token| route(context, &token)))
    }

    fn connect_to(context: &Context, _: &Value, layout: Layout) -> Result<Option<Target>> {
        // Behind someone else's nginx, a virtual server's path may lead to the external data plane.
        if context.runtime == Runtime::Attach {
            return Ok(None);
        }
        let api = ControlPlane::new(context);
        let server = api.add_layout(layout, contextforge::server_id(context))?;
        let token = api.issue_token(&server, None, Issued::ForThisRun)?;
        let target = Target {
            path: format!("/servers/{server}/mcp"),
            ..route(context, &token)
        };
        Ok(Some(match layout {
            Layout::SomeTools => target,
            Layout::TwoBackends => target.second_prefix(&format!("{SECOND_BACKEND}_")),
        }))
    }

    fn issue_token(
        context: &Context,
        _: &Value,
        admin: bool,
        server: Option<&str>,
    ) -> Result<String> {
        contextforge::issue_token(context, &ControlPlane::new(context), admin, server)
    }

    fn reset(context: &Context, _: &Value) -> Result<()> {
        ControlPlane::new(context).restore_log_level()
    }

    fn undo(context: &Context, note: &Value) -> Result<()> {
        ControlPlane::new(context).undo(note)
    }
}

/// Behind nginx, `/servers/{id}/mcp` belongs to the external data plane, so `/mcp` is the usual
/// way. But that serves the whole catalog, whichever virtual server the user has asked for.
fn route(context: &Context, token: &str) -> Target {
    let path = match Behind::of(context) {
        Behind::OwnServer(id) => format!("/servers/{id}/mcp"),
        _ => "/mcp".into(),
    };
    // It answers `initialize` a moment before it has recorded who owns the session.
    Target::new(Address::of(GATEWAY), path)
        .bearer(token)
        .quirk(Quirk::EarlyForbidden)
}

fn refuse_external(target: &Target) -> Result<()> {
    let reply = try_mcp(target, "2025-11-25", "ping", "null")?;
    let is_external = |(name, value): &(String, String)| {
        name == "x-cf-integration-backend" && value == "dataplane"
    };
    if reply.headers.iter().any(is_external) {
        Err(
            Problem::new("on this stack, the external data plane serves that virtual server")
                .hint("use `--lane dataplane`, or unset MCP_SERVER_ID"),
        )
    } else {
        Ok(())
    }
}
