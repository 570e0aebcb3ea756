//! Between the contract's lane types and the host's own.

use crate::lane::{
    Address, Build, Checkout, Executable, Generated, Image, Launch, LiveSuites, Origin, Piece,
    Plan, Program, Provisioned, Pull, PythonPackage, Ready, Rebuild, Route, Runtime, SecretKind,
    Service, SetupRequest, Template, Traffic, VARIANT_PART,
};
use crate::plugin::convert::each;
use crate::plugin::wit::{admin, lane, plans};

pub fn identity(name: &str) -> lane::Identity {
    match name {
        "revoked" => lane::Identity::Revoked,
        "other-server" => lane::Identity::OtherServer,
        "no-execute" => lane::Identity::NoExecute,
        "other-user" => lane::Identity::OtherUser,
        "other-audience" => lane::Identity::OtherAudience,
        _ => lane::Identity::Named(name.into()),
    }
}

fn named_templates(named: Vec<(String, plans::Template)>) -> Vec<(String, Template)> {
    named
        .into_iter()
        .map(|(name, template)| (name, each(template)))
        .collect()
}

impl From<Runtime> for lane::Runtime {
    fn from(runtime: Runtime) -> Self {
        match runtime {
            Runtime::Process => Self::Process,
            Runtime::Docker => Self::Docker,
            Runtime::Attach => Self::Attach,
        }
    }
}

impl From<Traffic> for lane::Traffic {
    fn from(traffic: Traffic) -> Self {
        match traffic {
            Traffic::Fixture => Self::Fixture,
            Traffic::Any => Self::Any,
            Traffic::LiveSuites => Self::LiveSuites,
        }
    }
}

impl From<plans::Plan> for Plan {
    fn from(plan: plans::Plan) -> Self {
        Self {
            services: each(plan.services),
            secrets: each(plan.secrets),
            entry: plan.entry.map(Into::into),
            project: plan.project,
            live: plan.live.map(Into::into),
        }
    }
}

impl From<plans::Service> for Service {
    fn from(service: plans::Service) -> Self {
        Self {
            name: service.name,
            program: service.program.map(Into::into),
            image: service.image.map(Into::into),
            args: service.args.into_iter().map(each).collect(),
            env: named_templates(service.env),
            files: named_templates(service.files),
            ports: service.ports,
            after: service.after,
            ready: service.ready.into(),
            asks_help: service.asks_help,
            starts_in_project: false,
        }
    }
}

impl From<plans::Address> for Address {
    fn from(address: plans::Address) -> Self {
        Self {
            service: address.service,
            port: address.port,
        }
    }
}

impl From<plans::Piece> for Piece {
    fn from(piece: plans::Piece) -> Self {
        match piece {
            plans::Piece::Text(text) => Self::Text(text),
            plans::Piece::Secret(name) => Self::Secret(name),
            plans::Piece::PublicKey(name) => Self::PublicKey(name),
            plans::Piece::KeySet(name) => Self::KeySet(name),
            plans::Piece::BindHost => Self::BindHost,
            plans::Piece::Host(address) => Self::Host(address.into()),
            plans::Piece::Port(address) => Self::Port(address.into()),
            plans::Piece::PublicPort(address) => Self::PublicPort(address.into()),
            plans::Piece::FixtureUrl => Self::FixtureUrl,
            plans::Piece::PublicUrl(address) => Self::PublicUrl(address.into()),
            plans::Piece::File(name) => Self::File(name),
            plans::Piece::DataDir => Self::DataDir,
            plans::Piece::WorkDir => Self::WorkDir,
        }
    }
}

impl From<plans::Program> for Program {
    fn from(program: plans::Program) -> Self {
        match program {
            plans::Program::Executable(executable) => Self::Executable(executable.into()),
            plans::Program::Python(package) => Self::Python(package.into()),
        }
    }
}

impl From<plans::Executable> for Executable {
    fn from(executable: plans::Executable) -> Self {
        Self {
            command: executable.command,
            conda_package: executable.conda_package,
            hint: executable.hint,
        }
    }
}

impl From<plans::PythonPackage> for PythonPackage {
    fn from(package: plans::PythonPackage) -> Self {
        Self {
            name: package.name,
            extras: package.extras,
            source: package.source,
            constraints: package.constraints,
            python: package.python,
            command: package.command,
        }
    }
}

impl From<plans::Image> for Image {
    fn from(image: plans::Image) -> Self {
        Self {
            reference: image.reference,
            origin: image.origin.into(),
            platform: image.platform,
            launch: image.launch.into(),
            ports: image.ports,
            data_path: image.data_path,
            health: image.health,
            resources: image.resources,
            network_of: image.network_of,
        }
    }
}

impl From<plans::Launch> for Launch {
    fn from(launch: plans::Launch) -> Self {
        match launch {
            plans::Launch::AsBuilt => Self::AsBuilt,
            plans::Launch::EntryPoint => Self::EntryPoint,
            plans::Launch::Command(program) => Self::Command(program),
        }
    }
}

impl From<plans::Origin> for Origin {
    fn from(origin: plans::Origin) -> Self {
        match origin {
            plans::Origin::Pulled(pull) => Self::Pulled(pull.into()),
            plans::Origin::LatestCommit((checkout, pull)) => {
                Self::LatestCommit(checkout.into(), pull.into())
            }
            plans::Origin::Built(build) => Self::Built(build.into()),
        }
    }
}

impl From<plans::Pull> for Pull {
    fn from(pull: plans::Pull) -> Self {
        match pull {
            plans::Pull::Always => Self::Always,
            plans::Pull::Missing => Self::Missing,
            plans::Pull::Never => Self::Never,
        }
    }
}

impl From<plans::Build> for Build {
    fn from(build: plans::Build) -> Self {
        Self {
            from: build.from.into(),
            dockerfile: build.dockerfile,
            rebuild: build.rebuild.into(),
        }
    }
}

impl From<plans::Rebuild> for Rebuild {
    fn from(rebuild: plans::Rebuild) -> Self {
        match rebuild {
            plans::Rebuild::WhenCommitChanges => Self::WhenCommitChanges,
            plans::Rebuild::Always => Self::Always,
            plans::Rebuild::Never => Self::Never,
        }
    }
}

impl From<plans::Checkout> for Checkout {
    fn from(checkout: plans::Checkout) -> Self {
        Self {
            repository: checkout.repository,
            reference: checkout.reference,
            folder: checkout.folder,
            name: checkout.name,
        }
    }
}

impl From<plans::Ready> for Ready {
    fn from(ready: plans::Ready) -> Self {
        match ready {
            plans::Ready::Listens => Self::Listens,
            plans::Ready::Answers(path) => Self::Answers(path),
            plans::Ready::Exits => Self::Exits,
        }
    }
}

impl From<plans::Generated> for Generated {
    fn from(secret: plans::Generated) -> Self {
        Self {
            name: secret.name,
            kind: secret.kind.into(),
        }
    }
}

impl From<plans::SecretKind> for SecretKind {
    fn from(kind: plans::SecretKind) -> Self {
        match kind {
            plans::SecretKind::Hex => Self::Hex,
            plans::SecretKind::Password => Self::Password,
            plans::SecretKind::RsaKey => Self::RsaKey,
        }
    }
}

impl From<plans::LiveSuites> for LiveSuites {
    fn from(suites: plans::LiveSuites) -> Self {
        Self {
            checkout: suites.checkout.into(),
            groups: suites.groups,
            env: named_templates(suites.env),
        }
    }
}

impl From<lane::Provisioned> for Provisioned {
    fn from(provisioned: lane::Provisioned) -> Self {
        let mut versions = provisioned.versions;
        if let Some(variant) = provisioned.variant_name {
            versions.push((VARIANT_PART.into(), variant));
        }
        Self {
            state: provisioned.state,
            versions,
            remarks: provisioned.remarks,
            seat_for_each: provisioned.seat_for_each,
            routes_anywhere: provisioned.routes_anywhere,
        }
    }
}

impl From<admin::Request> for SetupRequest {
    fn from(request: admin::Request) -> Self {
        Self {
            to: request.to.into(),
            method: request.method,
            path: request.path,
            bearer: request.bearer,
            body: request.body,
            inject: named_templates(request.inject),
            capture: request.capture,
        }
    }
}

impl From<plans::Target> for Route {
    fn from(target: plans::Target) -> Self {
        Self {
            at: target.at.into(),
            path: target.path,
            bearer: target.bearer,
            secret_headers: target.secret_headers,
            backend_headers: target.identity,
            retries_early_forbidden: target.quirks.contains(&plans::Quirk::EarlyForbidden),
            refused_methods: target.refused_methods,
            tools: target.tools,
            prefix: target.prefix,
            second_prefix: target.second_prefix,
        }
    }
}
