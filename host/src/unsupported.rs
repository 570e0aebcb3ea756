//! Settings that people's `.env` files hold and that this tool cannot honour.

use crate::error::{Result, usage};
use crate::events;
use crate::settings::Settings;

const NO_TELEMETRY: &str = "add a collector to the stack with --overlay";

/// Each name, and what to use instead.
const WITHOUT_EFFECT: [(&str, &str); 9] = [
    ("CF_CLICKSTACK_IMAGE", NO_TELEMETRY),
    (
        "CF_CONFORMANCE_IMAGE",
        "CF_FIXTURE_IMAGE replaces the built-in fixture",
    ),
    ("CF_HELPERS_IMAGE", "this program does that work itself"),
    (
        "CF_MCP_TOOLS_IMAGE",
        "the runner and the Inspector run on this machine, and install themselves",
    ),
    ("CF_OBSERVABILITY_LOG_PORT", NO_TELEMETRY),
    ("CF_OBSERVABILITY_NETWORK", NO_TELEMETRY),
    ("CF_OBSERVABILITY_UI_PORT", NO_TELEMETRY),
    (
        "FAST_TIME_IMAGE",
        "CF_FAST_TIME_EXPECTED_IMAGE names that image",
    ),
    ("IMAGE_LOCAL", "CF_CONTROLPLANE_IMAGE names that image"),
];

pub fn check_settings(settings: &Settings) -> Result<()> {
    for (name, instead) in WITHOUT_EFFECT {
        if settings.get(name).is_some() {
            events::note(format!("{name} has no effect here; {instead}"));
        }
    }
    let era = settings.get("CF_CONFORMANCE_SERVER_ERA").unwrap_or("dual");
    if !["modern", "dual"].contains(&era.to_lowercase().as_str()) {
        return Err(
            usage!("CF_CONFORMANCE_SERVER_ERA={era} is not supported").hint("use --server-era")
        );
    }
    Ok(())
}
