//! A lane in the project file. It gives the same plan and routes as a lane plugin does.

mod entry;
mod placeholders;
mod routes;
mod service;

use std::collections::BTreeMap;

use serde_saphyr::Spanned;
use wire::Revision;

pub use self::entry::LaneEntry;
use self::placeholders::Placeholders;
use crate::error::{Result, usage};
use crate::lane::{
    Address, Generated, Layout, Plan, Program, Provisioned, Route, Runtime, SecretKind, Template,
};
use crate::plugin::PROJECT_FILE;
use crate::settings::Settings;

/// The lane's one service.
const GATEWAY: &str = "gateway";

pub struct ProjectLane {
    pub plan: Plan,
    /// Without one, it is tested at the newest that it speaks.
    pub revision: Option<Revision>,
    /// The credentials in its routes, by the name of their secret.
    pub credentials: Vec<(String, Template)>,
    pub route: Route,
    pub identities: BTreeMap<String, Route>,
    pub layouts: BTreeMap<Layout, Route>,
    /// Where in the project file it is.
    place: String,
}

impl ProjectLane {
    pub fn new(name: &str, entry: &Spanned<LaneEntry>, settings: &Settings) -> Result<Self> {
        let place = format!(
            "{PROJECT_FILE}:{}: the lane `{name}`",
            entry.referenced.line()
        );
        let entry = &entry.value;
        let mut placeholders = Placeholders::new(entry, settings);
        let service = service::of(entry, &mut placeholders, &place)?;
        let routes = routes::of(entry, &mut placeholders)?;
        if !placeholders.has_backend {
            return Err(usage!(
                "{place} has no `{{backend}}`, so the gateway would not know the server behind it"
            )
            .hint("put it in `command`, `env` or `files`"));
        }

        let generated = |name| Generated {
            name,
            kind: SecretKind::Hex,
        };
        let plan = Plan {
            services: vec![service],
            secrets: placeholders.secrets.into_iter().map(generated).collect(),
            entry: Some(gateway_address()),
            ..Plan::default()
        };
        crate::stack::check_plan(&plan, Runtime::Process)
            .map_err(|broken| usage!("{place}: {broken}"))?;
        Ok(Self {
            plan,
            revision: entry.protocol_version.clone(),
            credentials: routes.credentials,
            route: routes.usual,
            identities: routes.identities,
            layouts: routes.layouts,
            place,
        })
    }

    pub fn provisioned(&self) -> Provisioned {
        let mut versions = Vec::new();
        if let Some(Program::Python(package)) = &self.plan.services[0].program {
            versions.push((package.name.clone(), package.source.clone()));
        }
        Provisioned {
            state: "null".into(),
            versions,
            remarks: Vec::new(),
            seat_for_each: false,
            routes_anywhere: false,
        }
    }

    pub fn plan_for(&self, runtime: Runtime) -> Result<Plan> {
        if runtime == Runtime::Docker && self.plan.services[0].image.is_none() {
            return Err(usage!("{} has no `image`, which Docker needs", self.place)
                .hint("use `--runtime process`"));
        }
        Ok(self.plan.clone())
    }
}

fn gateway_address() -> Address {
    Address {
        service: GATEWAY.into(),
        port: "main".into(),
    }
}
