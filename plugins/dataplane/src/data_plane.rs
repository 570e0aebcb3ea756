//! The data plane as a service. It is set up by variables where it can be, since a build ignores
//! those that it does not know, and stops at a flag that it does not know.

use cf_integration_sdk::lane::{Address, Context, Piece, Program, Service};
use cf_integration_sdk::{Result, text};
use contextforge::{AUDIENCE, ISSUER, JWT_SECRET, TENANT};

use crate::allowed::Allowed;
use crate::generation::Generation;
use crate::options::{DATA_PLANE, Options, RSA_KEY, Signing};
use crate::redis::{GLOBAL_CONFIGURATION, REDIS};
use crate::{image, nginx};

/// Builds with the testing helpers hand out tokens that are signed with it. Nothing trusts it.
pub const THROWAWAY_KEY: &str = "DATAPLANE_HELPERS_KEY";
const PRIVATE_KEY_FLAG: &str = "--token-verification-private-key";
const HOSTS_FLAG: &str = "--mcp-allowed-hosts";

pub fn needs_private_key(options: &Options) -> bool {
    options.generation() == Generation::Current && options.has_flag(PRIVATE_KEY_FLAG)
}

fn variable(name: &str) -> String {
    format!("CONTEXTFORGE_DATA_PLANE_{name}")
}

pub fn service(context: &Context, options: &Options, allowed: &Allowed) -> Result<Service> {
    let program = Program::executable(
        context
            .setting("CF_DATAPLANE_BIN")
            .unwrap_or("contextforge-data-plane"),
        "set CF_DATAPLANE_BIN to a data plane program, or start a Docker engine to run its \
         image. `--lane controlplane` needs neither",
    );
    let own = Address::of(DATA_PLANE);
    let redis = Address::of(REDIS);
    let log_level = context.setting("CF_DATAPLANE_LOG").unwrap_or("warn");
    let service = Service::new(DATA_PLANE)
        .program(program)
        .image(image::data_plane(context)?)
        .asks_help()
        .after(REDIS)
        .env(
            &variable("ADDRESS"),
            text![Piece::BindHost, ":", own.port()],
        )
        .env(&variable("REDIS_HOSTNAME"), text![redis.host()])
        .env(&variable("REDIS_PORT"), text![redis.port()])
        .env(&variable("REDIS_CONNECTION_MODE"), text!["plain-text"])
        .env(
            &variable("UPSTREAM_CONNECTION_MODE"),
            text!["plain-text-or-tls"],
        )
        .envs([("RUST_LOG", log_level), ("RUST_FILE_LOG", "off")]);
    Ok(match options.generation() {
        Generation::August => august(service, options, allowed),
        Generation::Current => current(service, context, options, allowed),
    })
}

fn august(service: Service, options: &Options, allowed: &Allowed) -> Service {
    let service = with_cache_expiry(service, options)
        .env("CONTEXTFORGE_GATEWAY_RS_MCP_ALLOWED_HOSTS", allowed.hosts())
        .env(
            "CONTEXTFORGE_GATEWAY_RS_MCP_ALLOWED_ORIGINS",
            allowed.origins(),
        )
        // Builds with the testing helpers want a file here. An empty one lets them sign nothing.
        .file("no-key.pem", text![""])
        .env(
            &variable("TOKEN_VERIFICATION_PRIVATE_KEY"),
            text![Piece::file("no-key.pem")],
        );
    if options.signing == Signing::Hs256 {
        return service.env(&variable("TOKEN_SECRET"), text![Piece::secret(JWT_SECRET)]);
    }
    service
        .file("public.pem", text![Piece::PublicKey(RSA_KEY.into())])
        .env(
            &variable("TOKEN_VERIFICATION_PUBLIC_KEY"),
            text![Piece::file("public.pem")],
        )
}

fn current(service: Service, context: &Context, options: &Options, allowed: &Allowed) -> Service {
    let mut service = service
        .after(GLOBAL_CONFIGURATION)
        .env(&variable("JWKS_URL"), nginx::key_set_url(context))
        .env(&variable("JWT_ISSUER"), text![ISSUER])
        .env(&variable("JWT_AUDIENCES"), text![AUDIENCE])
        .ready_when_answers("/contextforge-rs/health");
    // The control plane's tokens name no tenant.
    if !options.standalone {
        let principal = format!(r#"{{"user_id": claims.sub, "tenant_id": "{TENANT}"}}"#);
        service = service.file("principal.cel", text![principal]).option(
            "--cel-principal-extractor-path",
            text![Piece::file("principal.cel")],
        );
    }
    if needs_private_key(options) {
        service = service
            .file("helpers.pem", text![Piece::secret(THROWAWAY_KEY)])
            .option(PRIVATE_KEY_FLAG, text![Piece::file("helpers.pem")]);
    }
    // The first builds with a key set did not yet read these from Redis.
    if options.has_flag(HOSTS_FLAG) {
        service = with_cache_expiry(service, options)
            .option(HOSTS_FLAG, allowed.hosts())
            .option("--mcp-allowed-origins", allowed.origins());
    }
    service
}

fn with_cache_expiry(service: Service, options: &Options) -> Service {
    let seconds = text![options.cache_expiry.to_string()];
    service.env(&variable("USER_CONFIG_CACHE_EXPIRY_SECONDS"), seconds)
}
