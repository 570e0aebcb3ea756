//! A lane through FastMCP's proxy. Put your own gateway in its place, here and in plugin.json.

use cf_integration_sdk::lane::{Address, Context, Lane, Piece, Plan, Program, Service, Target};
use cf_integration_sdk::{Result, Value, export_lane, text};

const PROXY: &str = "proxy";

pub struct Gateway;

export_lane!(Gateway);

impl Lane for Gateway {
    /// The host adds the fixture, and fills in each address when it starts the service.
    fn plan(context: &Context) -> Result<Plan> {
        let version = context.setting("version").unwrap_or("4.2.12");
        let proxy = Service::new(PROXY)
            .program(Program::python("fastmcp", version))
            .option("run", text![Piece::FixtureUrl])
            .option("--transport", text!["http"])
            .option("--host", text![Piece::BindHost])
            .option("--port", text![Address::of(PROXY).port()])
            .env("FASTMCP_CHECK_FOR_UPDATES", text!["off"]);
        Ok(Plan::new(vec![proxy]))
    }

    // A gateway that learns of its backend through an API does that in `provision`.

    fn connect(_: &Context, _: &Value, _seat: u32) -> Result<Target> {
        Ok(Target::new(Address::of(PROXY), "/mcp"))
    }
}

#[cfg(test)]
mod tests {
    use cf_integration_sdk::testing::{lane_context, show};

    use super::*;

    #[test]
    fn the_proxy_is_pointed_at_the_fixture() {
        let plan = Gateway::plan(&lane_context(&[])).unwrap();
        assert_eq!(show(&plan.services[0].args[1]), "<fixture-url>");
    }
}
