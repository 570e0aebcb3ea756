//! How ContextForge's control plane is started, logged into and registered with.
//! Both of its lanes build on this.

mod api;
mod backend;
mod service;
mod settings;

use std::hash::{BuildHasher, RandomState};

pub use api::{ControlPlane, Issued};
pub use backend::{Behind, backend_url, prepare_server, server_id};
use cf_integration_sdk::lane::{Context, Provisioned};
use cf_integration_sdk::{Result, Value, json};
pub use service::{JWT_SECRET, companions, control_plane, plan};
pub use settings::{checkout, invalid, pull_policy};

/// The control plane's service name.
pub const GATEWAY: &str = "gateway";
/// The user's own token, which is used as it is and never revoked.
pub const SUPPLIED_TOKEN: &str = "MCPGATEWAY_BEARER_TOKEN";

/// Registers the backend, and reads the control plane's version.
pub fn provision(context: &Context, api: &ControlPlane) -> Result<Provisioned> {
    let mut provisioned = Provisioned::new(&Value::Null);
    // With a server and a token of their own, users need not know the admin password.
    if matches!(Behind::of(context), Behind::OwnServer(_)) && context.has_secret(SUPPLIED_TOKEN) {
        return Ok(provisioned);
    }
    provisioned.versions.push(("control-plane".into(), api.version()?));
    backend::register(context, api)?;
    Ok(provisioned)
}

/// Issues a token that outlives the run, for `debug token`.
pub fn issue_token(
    context: &Context,
    api: &ControlPlane,
    admin: bool,
    server: Option<&str>,
) -> Result<String> {
    if admin {
        return api.log_in();
    }
    api.issue_token(server.unwrap_or(server_id(context)), None, Issued::ToKeep)
}

/// A name that no earlier run has used.
pub fn unique_name() -> String {
    format!("cf-integration-{:016x}", RandomState::new().hash_one(()))
}

/// The claims of a catalog token, for lanes that sign their own.
pub fn token_claims(subject: &str, expires: u64) -> Value {
    json!({
        "iss": "mcpgateway",
        "aud": "mcpgateway-api",
        "sub": subject,
        "jti": unique_name(),
        "exp": expires,
        "token_use": "api",
        "user": { "email": format!("{subject}@example.com"), "is_admin": false, "auth_provider": "local" },
    })
}
