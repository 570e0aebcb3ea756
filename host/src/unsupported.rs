//! Settings that people's `.env` files hold and that this tool cannot honour.

use crate::error::{Result, usage};
use crate::settings::Settings;

const NO_TELEMETRY: &str = "add a collector to the stack with --overlay";

/// Name, the values that ask for nothing, and what to use instead of any other.
const REFUSED: [(&str, &[&str], &str); 8] = [
    ("CF_CLICKSTACK_IMAGE", &[], NO_TELEMETRY),
    (
        "CF_CONFORMANCE_IMAGE",
        &[],
        "set CF_FIXTURE_IMAGE, or unset it to use the built-in fixture",
    ),
    (
        "CF_CONFORMANCE_SERVER_ERA",
        &["modern", "dual"],
        "use --server-era",
    ),
    (
        "CF_HELPERS_IMAGE",
        &[],
        "unset it: this program does that work itself",
    ),
    (
        "CF_MCP_TOOLS_IMAGE",
        &[],
        "unset it: the runner and the Inspector run on this machine, and install themselves",
    ),
    ("CF_OBSERVABILITY_LOG_PORT", &[], NO_TELEMETRY),
    ("CF_OBSERVABILITY_NETWORK", &[], NO_TELEMETRY),
    ("CF_OBSERVABILITY_UI_PORT", &[], NO_TELEMETRY),
];

pub fn refuse_settings(settings: &Settings) -> Result<()> {
    for (name, harmless, instead) in REFUSED {
        if let Some(value) = settings
            .get(name)
            .filter(|value| !harmless.contains(&value.to_lowercase().as_str()))
        {
            return Err(usage!("{name}={value} is not supported").hint(instead));
        }
    }
    Ok(())
}
