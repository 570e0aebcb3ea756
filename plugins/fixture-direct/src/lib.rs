//! The lane with no gateway in it: what the others are measured against.

use cf_integration_sdk::lane::{Address, Context, Lane, Plan, Target};
use cf_integration_sdk::{Result, Value, export_lane};

pub struct FixtureDirect;

impl Lane for FixtureDirect {
    fn plan(_: &Context) -> Result<Plan> {
        Ok(Plan::new(Vec::new()))
    }

    fn connect(_: &Context, _: &Value, _: u32) -> Result<Target> {
        Ok(Target::new(Address::of("fixture"), "/mcp"))
    }
}

export_lane!(FixtureDirect);
