//! The control plane as a service.

use cf_integration_sdk::lane::{
    Address, Context, Generated, Piece, Program, PythonPackage, SecretKind, Service,
};
use cf_integration_sdk::text;

use crate::GATEWAY;

const PINNED_VERSION: &str = "1.0.7.post20260921";

/// The key that signs HS256 tokens.
pub const JWT_SECRET: &str = "JWT_SECRET_KEY";
const ENCRYPTION_SECRET: &str = "AUTH_ENCRYPTION_SECRET";
pub(crate) const ADMIN_PASSWORD: &str = "PLATFORM_ADMIN_PASSWORD";
pub(crate) const USER_PASSWORD: &str = "DEFAULT_USER_PASSWORD";

pub(crate) fn admin_email(context: &Context) -> &str {
    context.setting("PLATFORM_ADMIN_EMAIL").unwrap_or("admin@example.com")
}

/// The secrets that the lanes rely on. Those of someone else's stack cannot be made up.
pub fn generated_secrets(context: &Context) -> Vec<Generated> {
    let mut secrets = vec![Generated::new(USER_PASSWORD, SecretKind::Password)];
    if !context.attached {
        secrets.push(Generated::new(JWT_SECRET, SecretKind::Hex));
        secrets.push(Generated::new(ENCRYPTION_SECRET, SecretKind::Hex));
        secrets.push(Generated::new(ADMIN_PASSWORD, SecretKind::Password));
    }
    secrets
}

/// The control plane on SQLite, with stateful sessions and streamed replies.
pub fn control_plane(context: &Context) -> Service {
    let source = context.setting("CF_CONTROLPLANE_PACKAGE").unwrap_or(PINNED_VERSION);
    let constraints =
        if source == PINNED_VERSION { include_str!("../constraints.txt") } else { "" };
    let package = PythonPackage {
        name: "mcp-contextforge-gateway".into(),
        extras: vec!["redis".into()],
        source: source.into(),
        constraints: constraints.into(),
        python: ">=3.11,<3.14".into(),
        command: "mcpgateway".into(),
    };
    let own = Address::of(GATEWAY);
    let password_rules = [
        "PASSWORD_CHANGE_ENFORCEMENT_ENABLED",
        "ADMIN_REQUIRE_PASSWORD_CHANGE_ON_BOOTSTRAP",
        "REQUIRE_PASSWORD_CHANGE_FOR_DEFAULT_PASSWORD",
    ];
    let service = Service::new(GATEWAY, Program::Python(package))
        .option("--host", text![Piece::BindHost])
        .option("--port", text![own.port()])
        .env("HOST", text![Piece::BindHost])
        .env("PORT", text![own.port()])
        .env("APP_DOMAIN", text!["http://127.0.0.1:", own.public_port()])
        .env("DATABASE_URL", text!["sqlite:///", Piece::DataDir, "/mcp.db"])
        .envs(password_rules.map(|name| (name, context.setting(name).unwrap_or("false"))))
        .envs([
            ("PLATFORM_ADMIN_EMAIL", admin_email(context)),
            ("USE_STATEFUL_SESSIONS", "true"),
            ("JSON_RESPONSE_ENABLED", "false"),
            ("MCPGATEWAY_UI_ENABLED", "true"),
            ("MCPGATEWAY_ADMIN_API_ENABLED", "true"),
            ("EXPOSE_ERROR_DETAILS", "true"),
            ("SSRF_ALLOW_LOCALHOST", "true"),
            // One conformance run is enough to lock a client out.
            ("RATE_LIMITING_ENABLED", "false"),
            // With a backend named `_`, this leaves the fixture's names as they are.
            ("GATEWAY_TOOL_NAME_SEPARATOR", "_"),
            // A fixture that speaks only the modern era would be marked as unreachable.
            ("HEALTH_CHECK_INTERVAL", "86400"),
            // These reach out to the internet.
            ("MCPGATEWAY_CATALOG_ENABLED", "false"),
            ("MCPGATEWAY_CATALOG_AUTO_HEALTH_CHECK", "false"),
            ("LLMCHAT_ENABLED", "false"),
        ])
        .ready_when_answers("/health");
    [JWT_SECRET, ENCRYPTION_SECRET, ADMIN_PASSWORD, USER_PASSWORD]
        .into_iter()
        .fold(service, |service, name| service.env(name, text![Piece::secret(name)]))
}
