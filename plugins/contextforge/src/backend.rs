//! The server behind the gateway.

use cf_integration_sdk::lane::{
    Address, Context, Image, Piece, Runtime, Service, Template, Traffic,
};
use cf_integration_sdk::{Result, text};

use crate::ControlPlane;

// Upstream's suites register `fast_time_server` by themselves, and want `fast_test` to be there.
const FAST_TIME: &str = "fast-time-server";
const FAST_TEST: &str = "fast-test-server";
const FAST_TIME_IMAGE: &str = "ghcr.io/ibm/cfex-mcp-fast-time-server:latest";
// Fixed, so that a token scoped to one of them lasts from run to run.
const FIXTURE_SERVER_ID: &str = "3f33286667d34b65a31c3bafd30e4c21";
const FAST_TIME_SERVER_ID: &str = "9779b6698cbd4b4995ee04a4fab38737";
const FAST_TEST_SERVER_ID: &str = "6c1f0e5a9b7d4c38a2e4f1d07b3a95c6";

/// What this run's traffic goes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Behind<'a> {
    /// The conformance fixture.
    Fixture,
    /// Upstream's sample server, which comes as an image.
    FastTime,
    /// A virtual server that the user has set up.
    OwnServer(&'a str),
}

impl<'a> Behind<'a> {
    /// The choice for this traffic, runtime and these settings.
    pub fn of(context: &'a Context) -> Self {
        let own = context
            .setting("MCP_SERVER_ID")
            .filter(|id| *id != fast_time_id(context) || context.runtime == Runtime::Attach);
        match (context.traffic, own, context.runtime) {
            (Traffic::Fixture, ..) => Self::Fixture,
            (_, Some(id), _) => Self::OwnServer(id),
            (_, None, Runtime::Docker) => Self::FastTime,
            _ => Self::Fixture,
        }
    }
}

fn fast_time_id(context: &Context) -> &str {
    context
        .setting("CF_FAST_TIME_SERVER_ID")
        .unwrap_or(FAST_TIME_SERVER_ID)
}

/// The virtual server that traffic goes to.
pub fn server_id(context: &Context) -> &str {
    match Behind::of(context) {
        Behind::Fixture => FIXTURE_SERVER_ID,
        Behind::FastTime => fast_time_id(context),
        Behind::OwnServer(id) => id,
    }
}

/// The backend's MCP endpoint, as the gateway reaches it.
pub fn backend_url(context: &Context) -> Template {
    match Behind::of(context) {
        Behind::FastTime => endpoint_of(FAST_TIME),
        _ => text![Piece::FixtureUrl],
    }
}

/// The name under which the fixture's second backend is registered.
pub const SECOND_BACKEND: &str = "second";

/// Its MCP endpoint, as the gateway reaches it.
pub fn second_backend_url() -> Template {
    text![Piece::FixtureUrl, "/second"]
}

/// The backend, as the CLI reaches it.
pub fn backend_address(context: &Context) -> Address {
    match Behind::of(context) {
        Behind::FastTime => Address::of(FAST_TIME),
        _ => Address::of("fixture"),
    }
}

fn endpoint_of(service: &str) -> Template {
    [Address::of(service).url(), text!["/mcp"]].concat()
}

/// Adds Fast Time to a stack that was provisioned for the fixture, once traffic needs it.
pub fn prepare_server(context: &Context, api: &ControlPlane) -> Result<()> {
    let missing = Behind::of(context) == Behind::FastTime && !api.has_server(server_id(context))?;
    if missing {
        register(context, api)
    } else {
        Ok(())
    }
}

pub(crate) fn register(context: &Context, api: &ControlPlane) -> Result<()> {
    let behind = Behind::of(context);
    let id = server_id(context);
    if matches!(behind, Behind::OwnServer(_)) {
        return Ok(());
    }
    // Upstream's suites call Fast Time's tools by their prefixed names.
    let name = if behind == Behind::FastTime || context.traffic == Traffic::LiveSuites {
        "fast_time"
    } else {
        "_"
    };
    if behind == Behind::FastTime && context.traffic == Traffic::LiveSuites {
        api.register("fast_test", &endpoint_of(FAST_TEST), FAST_TEST_SERVER_ID)?;
    }
    api.register(name, &backend_url(context), id)
}

pub(crate) fn sample_servers(context: &Context) -> Vec<Service> {
    let image = context
        .setting("CF_FAST_TIME_EXPECTED_IMAGE")
        .unwrap_or(FAST_TIME_IMAGE);
    let service = |name| {
        let address = text![Piece::BindHost, ":", Address::of(name).port()];
        Service::new(name)
            .image(Image::new(image, 9080))
            .env("BIND_ADDRESS", address)
    };
    let mut services = vec![service(FAST_TIME)];
    if context.traffic == Traffic::LiveSuites {
        services.push(service(FAST_TEST));
    }
    services
}
