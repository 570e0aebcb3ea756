//! How ContextForge's control plane is started, logged into and registered with.
//! Both of its lanes build on this.

mod api;
mod backend;
mod release;
mod service;
mod settings;

use std::hash::{BuildHasher, RandomState};
use std::time::UNIX_EPOCH;

pub use api::{ControlPlane, Issued};
pub use backend::{
    Behind, SECOND_BACKEND, backend_address, backend_url, prepare_server, second_backend_url,
    server_id,
};
use cf_integration_sdk::lane::{Context, Identity, Provisioned, Traffic, sign_jwt};
use cf_integration_sdk::{Result, Value, json};
pub use release::Release;
pub use service::{JWT_SECRET, companions, control_plane, plan};
pub use settings::{checkout, invalid, pull_policy};

/// The control plane's service name.
pub const GATEWAY: &str = "gateway";
/// The control plane, among the versions.
pub const CONTROL_PLANE: &str = "control-plane";
/// The user's own token, which is used as it is and never revoked.
pub const SUPPLIED_TOKEN: &str = "MCPGATEWAY_BEARER_TOKEN";

/// Registers the backend, and reads the control plane's version.
pub fn provision(context: &Context, api: &ControlPlane) -> Result<Provisioned> {
    let mut provisioned = Provisioned::new(&Value::Null);
    // With a server and a token of their own, users need not know the admin password.
    if matches!(Behind::of(context), Behind::OwnServer(_)) && context.has_secret(SUPPLIED_TOKEN) {
        return Ok(provisioned);
    }
    provisioned
        .versions
        .push((CONTROL_PLANE.into(), api.version()?));
    backend::register(context, api)?;
    if context.traffic == Traffic::LiveSuites && Behind::of(context) == Behind::Fixture {
        let remark = "is absent, so the tests that need it fail. The docker runtime has it";
        provisioned
            .remarks
            .push(("Fast Time".into(), remark.into()));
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

/// How long a token that a lane signs lasts.
pub const TOKEN_LIFE_SECONDS: u64 = 24 * 60 * 60;
/// Who the gateway's own tokens are from.
pub const ISSUER: &str = "mcpgateway";
/// The tenant of every user.
pub const TENANT: &str = "cf-integration";
/// Whom the gateway's own tokens are for.
pub const AUDIENCE: &str = "mcpgateway-api";

/// Signs a catalog token for `subject`, and returns the name of the secret that holds it.
pub fn sign_token(key: &str, subject: &str, audience: &str) -> Result<String> {
    let name = unique_name();
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let email = if subject.contains('@') {
        subject.into()
    } else {
        format!("{subject}@example.com")
    };
    let claims = json!({
        "iss": ISSUER,
        "aud": audience,
        "sub": subject,
        "tenant_id": TENANT,
        "role": "user",
        "jti": name,
        "exp": now + TOKEN_LIFE_SECONDS,
        "token_use": "api",
        "user": { "email": email, "is_admin": false, "auth_provider": "local" },
    });
    sign_jwt(key, &claims.to_string(), &name).map(|()| name)
}

/// The secret of a token of the named kind, if this stack can make one. `key` signs its tokens.
pub fn token_as(context: &Context, identity: &Identity, key: &str) -> Result<Option<String>> {
    match identity {
        Identity::OtherAudience if context.has_secret(key) => {
            sign_token(key, service::admin_email(context), "someone-else").map(Some)
        }
        _ if !context.has_secret(service::ADMIN_PASSWORD) => Ok(None),
        _ => ControlPlane::new(context).issue_as(identity, server_id(context)),
    }
}
