//! The lane through ContextForge's external Rust data plane, behind nginx.

mod allowed;
mod data_plane;
mod generation;
mod image;
mod nginx;
mod options;
mod readiness;
mod redis;
mod routes;
mod services;

use cf_integration_sdk::lane::{
    Address, Backend, Context, Identity, Lane, Layout, Plan, Provisioned, Runtime, Target,
};
use cf_integration_sdk::{Problem, Result, Value, export_lane, json};
use contextforge::{Behind, CONTROL_PLANE, ControlPlane, Issued, SECOND_BACKEND, SUPPLIED_TOKEN};
use generation::Generation;
use options::Options;
use routes::Catalog;

/// The virtual server of routes that the lane writes beside those of the control plane.
const OWN_SERVER: &str = "dataplane-client-conformance";

const REFUSED_BY_DESIGN: [&str; 6] = [
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
    "resources/subscribe",
    "resources/unsubscribe",
];

pub struct External;

export_lane!(External);

impl Lane for External {
    fn plan(context: &Context) -> Result<Plan> {
        services::plan(context, &Options::read(context)?)
    }

    fn provision(context: &Context) -> Result<Provisioned> {
        let options = Options::read(context)?;
        let mut provisioned = if options.standalone {
            Provisioned::new(&Value::Null)
        } else {
            contextforge::provision(context, &ControlPlane::new(context))?
        };
        let control_plane = cf_integration_sdk::setting(&provisioned.versions, CONTROL_PLANE);
        let state = json!({ CONTROL_PLANE: control_plane });
        let generation = generation(context, &options, &state);
        if context.runtime != Runtime::Attach {
            if let Some(version) = control_plane {
                generation.check_running(version)?;
            }
            let proxying = "opens a new connection to the data plane for each request";
            provisioned.remarks.extend([
                (nginx::NGINX.into(), proxying.into()),
                (
                    "generation of dataplane".into(),
                    generation.describe().into(),
                ),
            ]);
        }
        if generation == Generation::Current {
            let variant = if options.standalone {
                "route-maps-standalone"
            } else {
                "route-maps"
            };
            provisioned.variant_name = Some(variant.into());
        }
        // One user's sessions share backend state there: ending one empties the others.
        Ok(Provisioned {
            state: state.to_string(),
            seat_for_each: true,
            routes_anywhere: context.runtime != Runtime::Attach,
            ..provisioned
        })
    }

    fn connect(context: &Context, state: &Value, seat: u32) -> Result<Target> {
        let options = Options::read(context)?;
        let generation = generation(context, &options, state);
        let is_current = generation == Generation::Current;
        let has_own_publisher = !options.standalone && context.runtime != Runtime::Attach;
        let behind = Behind::of(context);
        let server = contextforge::server_id(context);
        let api = ControlPlane::new(context);
        if !options.standalone {
            contextforge::prepare_server(context, &api)?;
        }
        let token = if context.has_secret(SUPPLIED_TOKEN) {
            SUPPLIED_TOKEN.into()
        } else if options.standalone {
            own_token(&options, server, &Catalog::of_stack(context)?)?
        } else {
            // The administrator's routes may have been cached before this server was added.
            let may_be_cached = behind == Behind::FastTime
                || (behind == Behind::Fixture && context.runtime == Runtime::Attach);
            let needs_user = seat > 0 || (is_current && may_be_cached);
            let user = needs_user.then(|| api.add_user()).transpose()?;
            api.issue_token(server, user.as_deref(), Issued::ForThisRun)?
        };

        let mut target = route(server, &token);
        if is_current {
            target.refused_methods = REFUSED_BY_DESIGN.map(String::from).into();
        }
        if is_current && has_own_publisher {
            readiness::wait_for_publisher(&options, server)?;
        }
        if is_current && !options.standalone && behind != Behind::Fixture {
            target.tools = api.tool_names(server)?;
        }
        let mut reply = readiness::first_call(context, &options, generation, &target)?;
        // If a route of our own works, the set-up is sound, and the fault is for the tests to show.
        if is_current && has_own_publisher && readiness::failed_at_backend(&reply) {
            let token = own_token(&options, OWN_SERVER, &Catalog::of_stack(context)?)?;
            reply =
                readiness::first_call(context, &options, generation, &route(OWN_SERVER, &token))?;
        }
        readiness::require_success(context, &reply)?;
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

    fn connect_to(context: &Context, _: &Value, layout: Layout) -> Result<Option<Target>> {
        if context.runtime == Runtime::Attach {
            return Ok(None);
        }
        let options = Options::read(context)?;
        let token = own_token(&options, OWN_SERVER, &Catalog::of_layout(context, layout)?)?;
        let mut target = route(OWN_SERVER, &token);
        readiness::confirm_route(&target)?;

        let is_current = options.generation() == Generation::Current;
        if is_current {
            target.refused_methods = REFUSED_BY_DESIGN.map(String::from).into();
        }
        if layout == Layout::TwoBackends {
            target = target.second_prefix(&routes::prefix_of(SECOND_BACKEND));
            // With a second backend, the August build renames the first one's tools too.
            if !is_current {
                target = target.prefix(&routes::prefix_of(routes::BACKEND));
            }
        }
        Ok(Some(target))
    }

    fn route_to(context: &Context, backend: &Backend) -> Result<Target> {
        let options = Options::read(context)?;
        let token = own_token(&options, OWN_SERVER, &Catalog::of_backend(backend)?)?;
        let target = route(OWN_SERVER, &token);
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
                &Catalog::of_stack(context)?,
            ),
        }
    }

    fn undo(context: &Context, note: &Value) -> Result<()> {
        ControlPlane::new(context).undo(note)
    }
}

fn route(server: &str, token: &str) -> Target {
    Target::new(Address::of(nginx::NGINX), format!("/servers/{server}/mcp"))
        .bearer(token)
        .identified_by("X-CF-Integration-Backend", "dataplane")
}

/// An attached data plane cannot be asked for its help, but must fit its control plane.
fn generation(context: &Context, options: &Options, state: &Value) -> Generation {
    if context.runtime != Runtime::Attach {
        return options.generation();
    }
    let control_plane = state[CONTROL_PLANE].as_str();
    control_plane
        .and_then(Generation::fitting)
        .unwrap_or(Generation::August)
}

/// Signs a token and writes its route. The user is new, so no publisher overwrites that route.
fn own_token(options: &Options, server: &str, catalog: &Catalog) -> Result<String> {
    let user = contextforge::unique_name();
    routes::publish(&user, server, catalog)?;
    contextforge::sign_token(options.signing.key(), &user, contextforge::AUDIENCE)
}
