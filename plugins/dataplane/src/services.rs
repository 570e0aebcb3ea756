//! The lane's plan: Redis, the control plane as publisher, the data plane and nginx.

use cf_integration_sdk::lane::{
    Address, Context, Generated, Piece, Plan, Runtime, SecretKind, Service,
};
use cf_integration_sdk::{Result, text};

use crate::allowed::Allowed;
use crate::data_plane::{self, THROWAWAY_KEY};
use crate::generation::Generation;
use crate::nginx::{self, NGINX};
use crate::options::{Options, RSA_KEY, Signing};
use crate::redis::{self, REDIS};

pub fn plan(context: &Context, options: &Options) -> Result<Plan> {
    options.check_fit(context)?;
    let is_current = options.generation() == Generation::Current;
    let allowed = Allowed::read(context);
    let mut services = contextforge::companions(context, !options.standalone);
    services.push(redis::server(context));
    if is_current {
        services.push(redis::global_configuration(context, allowed.as_json()?));
    }
    services.push(data_plane::service(context, options, &allowed)?);
    let mut front = nginx::front(context, options);
    if is_current && context.runtime == Runtime::Docker {
        services.push(nginx::key_server(context));
        front = front.after(nginx::KEY_SERVER);
    }
    if !options.standalone {
        services.push(publisher(context, options)?);
    }
    services.push(front);

    let mut plan = contextforge::plan(context, services, NGINX)?;
    if options.standalone {
        plan.live = None;
    }
    if options.signing != Signing::Hs256 {
        plan.secrets
            .push(Generated::new(RSA_KEY, SecretKind::RsaKey));
    }
    if data_plane::needs_private_key(options) {
        plan.secrets
            .push(Generated::new(THROWAWAY_KEY, SecretKind::RsaKey));
    }
    Ok(plan)
}

fn publisher(context: &Context, options: &Options) -> Result<Service> {
    let redis = Address::of(REDIS);
    let release = options.generation().control_plane();
    let service = contextforge::control_plane(context, &release, NGINX)?
        .after(REDIS)
        .envs([("CACHE_TYPE", "redis"), ("DATAPLANE_PUBLISHER", "true")])
        .env(
            "DATAPLANE_PUBLISHER_INTERVAL_SECONDS",
            text![options.publisher_interval.to_string()],
        )
        .env(
            "REDIS_URL",
            text!["redis://", redis.host(), ":", redis.port(), "/0"],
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
