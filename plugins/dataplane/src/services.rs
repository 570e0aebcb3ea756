//! Redis, the control plane as publisher, the data plane and nginx.

use cf_integration_sdk::lane::{
    Address, Context, Executable, Generated, Image, Piece, Plan, Program, SecretKind, Service,
    Template, Traffic,
};
use cf_integration_sdk::{Problem, Result, text};
use contextforge::{GATEWAY, JWT_SECRET};

use crate::options::{Options, RSA_KEY, Signing};

pub const REDIS: &str = "redis";
pub const NGINX: &str = "nginx";
const DATA_PLANE: &str = "dataplane";
const KEY_SET_PATH: &str = "/.well-known/cf-integration/jwks.json";

pub fn plan(context: &Context, options: &Options) -> Result<Plan> {
    let mut services = contextforge::companions(context, !options.standalone);
    services.extend([redis(context), data_plane(context, options)?]);
    if !options.standalone {
        services.push(publisher(context, options)?);
    }
    services.push(nginx(context, options));
    let mut plan = contextforge::plan(context, services, NGINX)?;
    if options.standalone {
        plan.live = None;
    }
    if options.signing != Signing::Hs256 {
        if context.traffic == Traffic::LiveSuites && plan.live.is_some() {
            let problem =
                Problem::new("the control plane's suites sign their own tokens, with HS256");
            return Err(problem.hint("unset CF_TOKEN_SIGNING, or use `--group protocol`"));
        }
        plan.secrets
            .push(Generated::new(RSA_KEY, SecretKind::RsaKey));
    }
    Ok(plan)
}

fn packaged(command: &str) -> Program {
    Program::Executable(Executable {
        command: command.into(),
        conda_package: Some(command.into()),
        hint: format!("install it, for instance with `apt install {command}`"),
    })
}

fn redis(context: &Context) -> Service {
    let image = Image::new(context.setting("CF_REDIS_IMAGE").unwrap_or("redis:8"), 6379);
    Service::new(REDIS)
        .program(packaged("redis-server"))
        .image(image.command("redis-server").health("redis-cli ping"))
        // It has no password, as the data plane cannot send one. Only the stack can reach it.
        .option("--protected-mode", text!["no"])
        .option("--bind", text![Piece::BindHost])
        .option("--port", text![Address::of(REDIS).port()])
        .option("--save", text![""])
}

fn publisher(context: &Context, options: &Options) -> Result<Service> {
    let redis = Address::of(REDIS);
    let service = contextforge::control_plane(context)?
        .after(REDIS)
        .envs([("CACHE_TYPE", "redis"), ("DATAPLANE_PUBLISHER", "true")])
        .env(
            "DATAPLANE_PUBLISHER_INTERVAL_SECONDS",
            text![options.publisher_interval.to_string()],
        )
        .env(
            "REDIS_URL",
            text!["redis://", redis.host(), ":", redis.port(), "/0"],
        )
        .env(
            "APP_DOMAIN",
            text!["http://127.0.0.1:", Address::of(NGINX).public_port()],
        );
    if options.signing == Signing::Hs256 {
        return Ok(service);
    }
    Ok(service
        .file("private.pem", text![Piece::secret(RSA_KEY)])
        .file("public.pem", text![Piece::PublicKey(RSA_KEY.into())])
        .env("JWT_ALGORITHM", text!["RS256"])
        .env("JWT_PRIVATE_KEY_PATH", text![Piece::file("private.pem")])
        .env("JWT_PUBLIC_KEY_PATH", text![Piece::file("public.pem")]))
}

fn data_plane(context: &Context, options: &Options) -> Result<Service> {
    let program = Program::Executable(Executable {
        command: context
            .setting("CF_DATAPLANE_BIN")
            .unwrap_or("contextforge-data-plane")
            .into(),
        conda_package: None,
        hint:
            "set CF_DATAPLANE_BIN to a data plane program, or use its image with `--runtime docker`"
                .into(),
    });
    let own = Address::of(DATA_PLANE);
    let redis = Address::of(REDIS);
    let nginx = Address::of(NGINX);
    let allowed = |setting, scheme: &str| match context.setting(setting) {
        Some(list) => text![list],
        None => text![
            scheme,
            "127.0.0.1:",
            nginx.public_port(),
            ",",
            scheme,
            "localhost:",
            nginx.public_port()
        ],
    };

    // Variables, not flags: a release ignores those that it does not know.
    let mut variables = vec![
        ("ADDRESS", text![Piece::BindHost, ":", own.port()]),
        ("REDIS_HOSTNAME", text![redis.host()]),
        ("REDIS_PORT", text![redis.port()]),
        ("REDIS_CONNECTION_MODE", text!["plain-text"]),
        ("UPSTREAM_CONNECTION_MODE", text!["plain-text-or-tls"]),
        (
            "USER_CONFIG_CACHE_EXPIRY_SECONDS",
            text![options.cache_expiry.to_string()],
        ),
        // Builds with the testing helpers want a file here. An empty one lets them sign nothing.
        (
            "TOKEN_VERIFICATION_PRIVATE_KEY",
            text![Piece::file("no-key.pem")],
        ),
    ];
    let mut service = Service::new(DATA_PLANE)
        .program(program)
        .image(crate::image::data_plane(context)?)
        .after(REDIS)
        .file("no-key.pem", text![""]);
    variables.push(match options.signing {
        Signing::Hs256 => ("TOKEN_SECRET", text![Piece::secret(JWT_SECRET)]),
        Signing::Rs256 => {
            service = service.file("public.pem", text![Piece::PublicKey(RSA_KEY.into())]);
            (
                "TOKEN_VERIFICATION_PUBLIC_KEY",
                text![Piece::file("public.pem")],
            )
        }
        Signing::Jwks => ("JWKS_URL", [nginx.url(), text![KEY_SET_PATH]].concat()),
    });
    for (name, value) in variables {
        service = service.env(&format!("CONTEXTFORGE_DATA_PLANE_{name}"), value);
    }
    Ok(service
        .env(
            "CONTEXTFORGE_GATEWAY_RS_MCP_ALLOWED_HOSTS",
            allowed("CF_DATAPLANE_MCP_ALLOWED_HOSTS", ""),
        )
        .env(
            "CONTEXTFORGE_GATEWAY_RS_MCP_ALLOWED_ORIGINS",
            allowed("CF_DATAPLANE_MCP_ALLOWED_ORIGINS", "http://"),
        )
        .envs([
            (
                "RUST_LOG",
                context.setting("CF_DATAPLANE_LOG").unwrap_or("warn"),
            ),
            ("RUST_FILE_LOG", "off"),
        ]))
}

fn nginx(context: &Context, options: &Options) -> Service {
    let data_plane = Address::of(DATA_PLANE);
    let gateway = Address::of(GATEWAY);
    let control_plane = if options.standalone {
        text!["return 404 'a standalone stack has no control plane'"]
    } else {
        [text!["proxy_pass "], gateway.url()].concat()
    };
    let key_set = match options.signing {
        Signing::Hs256 => text![r#"{"keys":[]}"#],
        _ => text![Piece::KeySet(RSA_KEY.into())],
    };
    let configuration = fill(
        include_str!("../../../docker/nginx.conf"),
        &[
            (
                "LISTEN",
                text![Piece::BindHost, ":", Address::of(NGINX).port()],
            ),
            (
                "DATA_PLANE",
                text![data_plane.host(), ":", data_plane.port()],
            ),
            ("CONTROL_PLANE", control_plane),
            ("KEY_SET", key_set),
        ],
    );
    // It looks up its upstreams' names when it starts.
    let service = Service::new(NGINX).after(DATA_PLANE);
    let service = if options.standalone {
        service
    } else {
        service.after(GATEWAY)
    };
    service
        .program(packaged("nginx"))
        .image(
            Image::new(
                context.setting("CF_NGINX_IMAGE").unwrap_or("nginx:stable"),
                80,
            )
            .command("nginx"),
        )
        .file("nginx.conf", configuration)
        .option("-p", text![Piece::WorkDir])
        .option("-e", text!["stderr"])
        // Ignored unless root starts it, when the default user may not exist or reach its folder.
        .option("-g", text!["user root;"])
        .option("-c", text![Piece::file("nginx.conf")])
}

/// Replaces each `${NAME}` that has a value.
fn fill(source: &str, values: &[(&str, Template)]) -> Template {
    let mut parts = source.split("${");
    let mut template = text![parts.next().unwrap_or_default()];
    for part in parts {
        let hole = part.split_once('}').and_then(|(name, rest)| {
            values
                .iter()
                .find(|(known, _)| *known == name)
                .map(|(_, value)| (value, rest))
        });
        match hole {
            Some((value, rest)) => template.extend([value.clone(), text![rest]].concat()),
            None => template.extend(text!["${", part]),
        }
    }
    template
}
