//! The control plane as a service.

use cf_integration_sdk::lane::{
    Address, Context, Generated, Image, Launch, LiveSuites, Origin, Piece, Plan, Program,
    PythonPackage, Runtime, SecretKind, Service, Traffic,
};
use cf_integration_sdk::{Result, json, text};

use crate::{GATEWAY, Release, backend, settings};

const PUBLISHED_IMAGE: &str = "ghcr.io/ibm/mcp-context-forge";
const REPOSITORY: &str = "https://github.com/IBM/mcp-context-forge";
/// The control plane's own default.
pub(crate) const LOG_LEVEL: &str = "ERROR";
const DATABASE: &str = "postgres";

const DATABASE_PASSWORD: &str = "POSTGRES_PASSWORD";
/// The key that signs HS256 tokens.
pub const JWT_SECRET: &str = "JWT_SECRET_KEY";
const ENCRYPTION_SECRET: &str = "AUTH_ENCRYPTION_SECRET";
pub(crate) const ADMIN_PASSWORD: &str = "PLATFORM_ADMIN_PASSWORD";
pub(crate) const USER_PASSWORD: &str = "DEFAULT_USER_PASSWORD";

pub(crate) fn admin_email(context: &Context) -> &str {
    context
        .setting("PLATFORM_ADMIN_EMAIL")
        .unwrap_or("admin@example.com")
}

/// A plan of these services. `entry` is the one that users talk to.
pub fn plan(context: &Context, services: Vec<Service>, entry: &str) -> Result<Plan> {
    settings::refuse_unsupported(context)?;
    let mut secrets = vec![Generated::new(USER_PASSWORD, SecretKind::Password)];
    // Those of someone else's stack cannot be made up.
    if context.runtime != Runtime::Attach {
        secrets.push(Generated::new(JWT_SECRET, SecretKind::Hex));
        secrets.push(Generated::new(ENCRYPTION_SECRET, SecretKind::Hex));
        secrets.push(Generated::new(ADMIN_PASSWORD, SecretKind::Password));
    }
    if context.runtime == Runtime::Docker {
        secrets.push(Generated::new(DATABASE_PASSWORD, SecretKind::Hex));
    }
    Ok(Plan {
        secrets,
        entry: Some(Address::of(entry)),
        live: Some(live_suites(context, entry)),
        ..Plan::new(services)
    })
}

/// The control plane's own suites. From 1.0.11 on, both groups are one make target.
fn live_suites(context: &Context, entry: &str) -> LiveSuites {
    let group = |name: &str, earlier_target: &str| {
        (name.into(), vec!["test-e2e".into(), earlier_target.into()])
    };
    let mut env = vec![
        (
            "MCP_CLI_BASE_URL".into(),
            text![Piece::PublicUrl(Address::of(entry))],
        ),
        ("PLATFORM_ADMIN_EMAIL".into(), text![admin_email(context)]),
        (JWT_SECRET.into(), text![Piece::secret(JWT_SECRET)]),
    ];
    if context.runtime != Runtime::Attach {
        env.push(("MCP_INBOUND_PROTOCOL_MODE".into(), text!["auto"]));
    }
    // They start backends of their own, and would tell the gateway to look for those on Docker's host.
    if context.runtime == Runtime::Process {
        for backend in [
            "NAMESPACING",
            "PROGRESS",
            "PROMPT_ERROR",
            "STRUCTURED",
            "TEMPLATE",
            "TOOL_ERROR",
        ] {
            env.push((format!("MCP_{backend}_UPSTREAM_HOST"), text!["127.0.0.1"]));
        }
    }
    LiveSuites {
        checkout: settings::checkout(context, "CONTROLPLANE", REPOSITORY),
        groups: vec![
            group("mcp", "test-mcp-protocol-e2e"),
            group("rbac", "test-mcp-rbac"),
        ],
        env,
    }
}

/// What only the docker runtime has: Fast Time, and a database for the control plane.
pub fn companions(context: &Context, with_database: bool) -> Vec<Service> {
    if context.runtime != Runtime::Docker {
        return Vec::new();
    }
    let image = Image::new(
        context
            .setting("CF_POSTGRES_IMAGE")
            .unwrap_or("postgres:18"),
        5432,
    );
    // Over TCP, since the server that sets a new database up answers on its socket alone.
    let image = Image {
        data_path: Some("/var/lib/postgresql".into()),
        launch: Launch::EntryPoint,
        ..image.health("pg_isready --host 127.0.0.1")
    };
    let database = Service::new(DATABASE)
        .image(image)
        .option("-c", text!["max_connections=800"])
        .env("POSTGRES_DB", text!["mcp"])
        .env("POSTGRES_PASSWORD", text![Piece::secret(DATABASE_PASSWORD)]);
    let mut services = backend::sample_servers(context);
    if with_database {
        services.push(database);
    }
    services
}

fn image(context: &Context, usual: &Release) -> Result<Image> {
    let pull = settings::pull_policy(context, "CONTROLPLANE")?;
    let published = context
        .setting("CF_CONTROLPLANE_IMAGE_REPOSITORY")
        .unwrap_or(PUBLISHED_IMAGE);
    let version = match context.setting("CF_CONTROLPLANE_VERSION") {
        Some("main") => None,
        None if context.setting("CF_CONTROLPLANE_REF").is_none() => usual.image_tag,
        named => named,
    };
    let (reference, origin) = match (context.setting("CF_CONTROLPLANE_IMAGE"), version) {
        (Some(image), _) => (image.into(), Origin::Pulled(pull)),
        (None, Some(version)) => (format!("{published}:{version}"), Origin::Pulled(pull)),
        (None, None) => {
            let source = settings::checkout(context, "CONTROLPLANE", REPOSITORY);
            (published.into(), Origin::LatestCommit((source, pull)))
        }
    };
    let mut resources = json!({});
    for (kind, suffix) in [("limits", "LIMIT"), ("reservations", "RESERVATION")] {
        for (key, part) in [("cpus", "CPU"), ("memory", "MEM")] {
            if let Some(amount) = context.setting(&format!("GATEWAY_{part}_{suffix}")) {
                resources[kind][key] = amount.into();
            }
        }
    }
    Ok(Image {
        origin,
        resources: Some(resources.to_string()),
        ..Image::new(&reference, 4444)
    })
}

fn package(context: &Context, usual: &Release) -> PythonPackage {
    let source = context
        .setting("CF_CONTROLPLANE_PACKAGE")
        .unwrap_or(usual.version);
    let pinned = Release::pinned_as(source);
    PythonPackage {
        name: "mcp-contextforge-gateway".into(),
        extras: vec!["redis".into()],
        source: source.into(),
        constraints: pinned
            .as_ref()
            .map_or("", |release| release.constraints)
            .into(),
        python: pinned.unwrap_or(Release::CURRENT).python.into(),
        command: "mcpgateway".into(),
    }
}

/// The control plane, with stateful sessions and streamed replies. Settings outrank `usual`.
/// `entry` is the service through which users reach it.
pub fn control_plane(context: &Context, usual: &Release, entry: &str) -> Result<Service> {
    let own = Address::of(GATEWAY);
    let origin = |host| text!["http://", host, ":", Address::of(entry).public_port()];
    let password_rules = [
        "PASSWORD_CHANGE_ENFORCEMENT_ENABLED",
        "ADMIN_REQUIRE_PASSWORD_CHANGE_ON_BOOTSTRAP",
        "REQUIRE_PASSWORD_CHANGE_FOR_DEFAULT_PASSWORD",
    ];
    let mut service = Service::new(GATEWAY)
        .program(Program::Python(package(context, usual)))
        .image(image(context, usual)?)
        .option("--host", text![Piece::BindHost])
        .option("--port", text![own.port()])
        .env("HOST", text![Piece::BindHost])
        .env("PORT", text![own.port()])
        .env("APP_DOMAIN", origin("127.0.0.1"))
        // Without these lists it checks neither header. It always accepts a Host on loopback.
        .env("MCP_ALLOWED_HOSTS", text![own.host(), ":", own.port()])
        .env(
            "MCP_ALLOWED_ORIGINS",
            [origin("127.0.0.1"), text![","], origin("localhost")].concat(),
        )
        .envs(password_rules.map(|name| (name, context.setting(name).unwrap_or("false"))))
        .envs([
            ("PLATFORM_ADMIN_EMAIL", admin_email(context)),
            ("LOG_LEVEL", LOG_LEVEL),
            ("USE_STATEFUL_SESSIONS", "true"),
            ("JSON_RESPONSE_ENABLED", "false"),
            // Both eras, towards clients and backends, in every release that can speak them.
            ("MCP_INBOUND_PROTOCOL_MODE", "auto"),
            ("MCP_CLIENT_CONNECT_MODE", "auto"),
            ("MCPGATEWAY_UI_ENABLED", "true"),
            ("MCPGATEWAY_ADMIN_API_ENABLED", "true"),
            ("EXPOSE_ERROR_DETAILS", "true"),
            ("SSRF_ALLOW_LOCALHOST", "true"),
            // One conformance run is enough to lock a client out.
            ("RATE_LIMITING_ENABLED", "false"),
            // With a backend named `_`, this leaves the fixture's names as they are.
            (
                "GATEWAY_TOOL_NAME_SEPARATOR",
                if context.traffic == Traffic::LiveSuites {
                    "-"
                } else {
                    "_"
                },
            ),
            // A fixture that speaks only the modern era would be marked as unreachable.
            ("HEALTH_CHECK_INTERVAL", "86400"),
            // These reach out to the internet.
            ("MCPGATEWAY_CATALOG_ENABLED", "false"),
            ("MCPGATEWAY_CATALOG_AUTO_HEALTH_CHECK", "false"),
            ("LLMCHAT_ENABLED", "false"),
        ])
        .ready_when_answers("/health");
    let optional = Some("KEY_FILE_PASSWORD").filter(|name| context.has_secret(name));
    for name in [JWT_SECRET, ENCRYPTION_SECRET, ADMIN_PASSWORD, USER_PASSWORD]
        .into_iter()
        .chain(optional)
    {
        service = service.env(name, text![Piece::secret(name)]);
    }
    if context.runtime != Runtime::Docker {
        return Ok(service.env(
            "DATABASE_URL",
            text!["sqlite:///", Piece::DataDir, "/mcp.db"],
        ));
    }
    let database = Address::of(DATABASE);
    let password = Piece::secret(DATABASE_PASSWORD);
    let url = text![
        "postgresql+psycopg://postgres:",
        password,
        "@",
        database.host(),
        ":",
        database.port(),
        "/mcp"
    ];
    Ok(service.after(DATABASE).env("DATABASE_URL", url).envs([
        ("SSRF_ALLOW_PRIVATE_NETWORKS", "true"),
        // By default each worker may open 210 connections.
        ("DB_POOL_SIZE", "20"),
        ("DB_MAX_OVERFLOW", "10"),
        // A session lives in one worker.
        (
            "GUNICORN_WORKERS",
            context.setting("GUNICORN_WORKERS").unwrap_or("1"),
        ),
        // By default a worker is replaced after 100,000 requests, and its sessions are lost.
        ("GUNICORN_MAX_REQUESTS", "0"),
        ("GUNICORN_MAX_REQUESTS_JITTER", "0"),
    ]))
}
