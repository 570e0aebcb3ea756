//! The lane through ContextForge's external Rust data plane, behind nginx.

mod image;
mod options;
mod readiness;
mod routes;
mod services;

use cf_integration_sdk::lane::{
    Address, Backend, Context, Identity, Lane, Plan, Provisioned, Runtime, Target, render,
};
use cf_integration_sdk::{Problem, Result, Value, export_lane};
use contextforge::{ControlPlane, Issued, SUPPLIED_TOKEN, TOKEN_LIFE_SECONDS};
use options::Options;

pub struct External;

export_lane!(External);

impl Lane for External {
    fn plan(context: &Context) -> Result<Plan> {
        services::plan(context, &Options::read(context)?)
    }

    fn provision(context: &Context) -> Result<Provisioned> {
        let mut provisioned = if Options::read(context)?.standalone {
            Provisioned::new(&Value::Null)
        } else {
            contextforge::provision(context, &ControlPlane::new(context))?
        };
        if context.runtime != Runtime::Attach {
            let remark = "opens a new connection to the data plane for each request";
            provisioned
                .remarks
                .push((services::NGINX.into(), remark.into()));
        }
        // One user's sessions share backend state there: ending one empties the others.
        Ok(Provisioned {
            seat_for_each: true,
            routes_anywhere: context.runtime != Runtime::Attach,
            ..provisioned
        })
    }

    fn connect(context: &Context, _: &Value, seat: u32) -> Result<Target> {
        let options = Options::read(context)?;
        let server = contextforge::server_id(context);
        let api = ControlPlane::new(context);
        if !options.standalone {
            contextforge::prepare_server(context, &api)?;
        }
        let token = if context.has_secret(SUPPLIED_TOKEN) {
            SUPPLIED_TOKEN.into()
        } else if options.standalone {
            own_token(&options, server, &backend(context)?)?
        } else {
            let user = if seat == 0 {
                None
            } else {
                Some(api.add_user()?)
            };
            api.issue_token(server, user.as_deref(), Issued::ForThisRun)?
        };
        let target = route(server, &token);
        readiness::wait_for_call(context, &options, &target)?;
        Ok(target)
    }

    fn connect_as(context: &Context, state: &Value, identity: &Identity) -> Result<Option<Target>> {
        let options = Options::read(context)?;
        match identity {
            // Any seat but the first is another user's, and is ready once it is published.
            Identity::OtherUser if !context.has_secret(SUPPLIED_TOKEN) => {
                Self::connect(context, state, 1).map(Some)
            }
            Identity::OtherUser => Ok(None),
            _ if options.standalone && !matches!(identity, Identity::OtherAudience) => Ok(None),
            _ => Ok(
                contextforge::token_as(context, identity, options.signing.key())?
                    .map(|token| route(contextforge::server_id(context), &token)),
            ),
        }
    }

    fn route_to(context: &Context, backend: &Backend) -> Result<Target> {
        const SERVER: &str = "dataplane-client-conformance";
        let target = route(
            SERVER,
            &own_token(&Options::read(context)?, SERVER, backend)?,
        );
        readiness::confirm_route(&target)?;
        Ok(target)
    }

    fn issue_token(
        context: &Context,
        _: &Value,
        admin: bool,
        server: Option<&str>,
    ) -> Result<String> {
        let options = Options::read(context)?;
        match (options.standalone, admin) {
            (false, _) => {
                contextforge::issue_token(context, &ControlPlane::new(context), admin, server)
            }
            (true, true) => Err(Problem::new("a standalone data plane has no administrator")),
            (true, false) => own_token(
                &options,
                server.unwrap_or(contextforge::server_id(context)),
                &backend(context)?,
            ),
        }
    }

    fn undo(context: &Context, note: &Value) -> Result<()> {
        ControlPlane::new(context).undo(note)
    }
}

fn route(server: &str, token: &str) -> Target {
    Target::new(
        Address::of(services::NGINX),
        format!("/servers/{server}/mcp"),
    )
    .bearer(token)
    .identified_by("X-CF-Integration-Backend", "dataplane")
}

fn backend(context: &Context) -> Result<Backend> {
    Ok(Backend {
        url: render(&contextforge::backend_url(context))?,
        tools: "[]".into(),
    })
}

/// Signs a token and writes its route. The user is new, so no publisher overwrites that route.
fn own_token(options: &Options, server: &str, backend: &Backend) -> Result<String> {
    let user = contextforge::unique_name();
    routes::publish(&user, server, backend, TOKEN_LIFE_SECONDS)?;
    contextforge::sign_token(options.signing.key(), &user, contextforge::AUDIENCE)
}
