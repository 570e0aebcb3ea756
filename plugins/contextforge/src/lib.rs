//! How ContextForge's control plane is started, logged into and registered with.
//! Both of its lanes build on this.

mod api;
mod service;

use std::hash::{BuildHasher, RandomState};

pub use api::{ControlPlane, Issued};
use cf_integration_sdk::lane::{Context, Provisioned};
use cf_integration_sdk::{Result, Value, json};
pub use service::{JWT_SECRET, control_plane, generated_secrets};

/// The control plane's service name.
pub const GATEWAY: &str = "gateway";
/// The virtual server over the fixture. Its id is fixed, so that a token scoped to it lasts.
pub const FIXTURE_SERVER_ID: &str = "3f33286667d34b65a31c3bafd30e4c21";
/// The user's own token, which is used as it is and never revoked.
pub const SUPPLIED_TOKEN: &str = "MCPGATEWAY_BEARER_TOKEN";

/// The user's own virtual server, where the traffic does not need the fixture.
pub fn own_server(context: &Context) -> Option<&str> {
    context.setting("MCP_SERVER_ID").filter(|_| !context.needs_fixture)
}

/// The virtual server that traffic goes to.
pub fn server_id(context: &Context) -> &str {
    own_server(context).unwrap_or(FIXTURE_SERVER_ID)
}

/// Registers the fixture unless the user named a server, and reads the control plane's version.
pub fn provision(context: &Context, api: &ControlPlane) -> Result<Provisioned> {
    let mut provisioned = Provisioned::new(&Value::Null);
    // With a server and a token of their own, users need not know the admin password.
    if own_server(context).is_some() && context.has_secret(SUPPLIED_TOKEN) {
        return Ok(provisioned);
    }
    provisioned.versions.push(("control-plane".into(), api.version()?));
    if own_server(context).is_none() {
        api.register_fixture()?;
    }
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
