//! Settings that both planes have, and those that cannot be honoured.

use cf_integration_sdk::lane::{Checkout, Context, Pull};
use cf_integration_sdk::{Problem, Result};

/// Name, the values that ask for nothing, and what to use instead of any other.
const REFUSED: [(&str, &[&str], &str); 3] = [
    (
        "CONTROLPLANE_ENABLE_SSO",
        &["false", "0"],
        "add an identity provider with --overlay",
    ),
    (
        "CONTROLPLANE_START_LOCUST_UI",
        &["false", "0"],
        "run `load --engine locust`, and open its HTML report",
    ),
    (
        "GATEWAY_REPLICAS",
        &["1"],
        "raise GUNICORN_WORKERS, or test your own cluster with --runtime attach",
    ),
];

pub(crate) fn refuse_unsupported(context: &Context) -> Result<()> {
    for (name, harmless, instead) in REFUSED {
        if let Some(value) = context
            .setting(name)
            .filter(|value| !harmless.contains(&value.to_lowercase().as_str()))
        {
            return Err(Problem::new(format!("{name}={value} is not supported")).hint(instead));
        }
    }
    Ok(())
}

/// A setting with a value that it cannot have.
pub fn invalid(name: &str, value: &str, wanted: &str) -> Problem {
    Problem::new(format!("{name} is `{value}`, and must be {wanted}"))
}

/// From `CF_<plane>_PULL_POLICY`.
pub fn pull_policy(context: &Context, plane: &str) -> Result<Pull> {
    let name = format!("CF_{plane}_PULL_POLICY");
    match context.setting(&name).map(str::to_lowercase).as_deref() {
        None | Some("always") => Ok(Pull::Always),
        Some("never") => Ok(Pull::Never),
        Some(other) => Err(invalid(&name, other, "always or never")),
    }
}

/// From `CF_<plane>_REPO`, `_REF` and `_DIR`.
pub fn checkout(context: &Context, plane: &str, usual_repository: &str) -> Checkout {
    let setting = |part| {
        context
            .setting(&format!("CF_{plane}_{part}"))
            .map(String::from)
    };
    Checkout {
        repository: setting("REPO").unwrap_or(usual_repository.into()),
        reference: setting("REF"),
        folder: setting("DIR"),
        name: usual_repository
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .into(),
    }
}
