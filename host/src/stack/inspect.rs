//! Looking at a stack without holding it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::site::Site;
use super::{Blueprint, MAIN_PORT};
use crate::error::{Result, failure};
use crate::files;
use crate::plugin::wit::plans::{Piece, Program};

pub struct Inspection(pub(super) Arc<Site>);

#[derive(Serialize)]
pub struct ServiceStatus {
    pub name: String,
    pub running: bool,
    /// A process id.
    pub id: String,
    pub port: Option<u16>,
}

impl Inspection {
    /// Also makes the stack's secrets known, so that its logs can be shown without them.
    pub fn of(blueprint: &Blueprint) -> Result<Self> {
        Ok(Self(Arc::new(blueprint.site(blueprint.folder(), Duration::ZERO)?)))
    }

    pub fn services(&self) -> Vec<ServiceStatus> {
        let live = &self.0.journal().live;
        let statuses = live.services.iter().map(|(name, group)| ServiceStatus {
            name: name.clone(),
            running: group.is_running(),
            id: group.pid.to_string(),
            port: live
                .ports
                .get(name)
                .and_then(|ports| ports.get(MAIN_PORT).or(ports.values().next()))
                .copied(),
        });
        statuses.collect()
    }

    pub fn is_up(&self) -> bool {
        let kept = self.0.journal().live.kept_as.is_some();
        kept && self.services().iter().any(|service| service.running)
    }

    pub(super) fn all_running(&self) -> bool {
        self.services().iter().all(|service| service.running)
    }

    pub(super) fn check_services(&self, lane: &str) -> Result<()> {
        let Some(ServiceStatus { name, .. }) =
            self.services().into_iter().find(|service| !service.running)
        else {
            return Ok(());
        };
        let error = failure!(
            "the service `{name}` of the {lane} lane is down{}",
            files::tail(&self.0.log(&name))
        );
        Err(match self.is_up() {
            true => error.hint(format!("`stack up --topology {lane}` starts it again")),
            false => {
                error.hint(format!("`stack logs --topology {lane} {name}` shows its whole log"))
            }
        })
    }

    /// Each service's log, from the last start. They stay after the services end.
    pub fn logs(&self) -> Result<Vec<(String, PathBuf)>> {
        let logs = files::entries(&self.0.folder.join("logs"))?.into_iter();
        Ok(logs
            .filter_map(|(name, path)| Some((name.strip_suffix(".log")?.into(), path)))
            .collect())
    }
}

impl Blueprint {
    /// The plan for people, with `${…}` for each hole.
    pub fn describe(&self) -> Result<Value> {
        let named = |pairs: &[(String, Vec<Piece>)]| -> Map<String, Value> {
            pairs.iter().map(|(name, template)| (name.clone(), describe(template).into())).collect()
        };
        let mut services = Map::new();
        for service in self.services()? {
            let program = match &service.program {
                Program::Executable(executable) => executable.command.clone(),
                Program::Python(package) => {
                    format!("{} from {} {}", package.command, package.name, package.source)
                }
            };
            let args: Vec<_> = service.args.iter().map(|argument| describe(argument)).collect();
            let (environment, files) = (named(&service.env), named(&service.files));
            let description = json!({ "program": program, "args": args, "environment": environment, "files": files, "after": service.after });
            services.insert(service.name, description);
        }
        Ok(json!({ "lane": self.name(), "services": services }))
    }
}

fn describe(template: &[Piece]) -> String {
    let piece = |piece: &Piece| {
        let hole = match piece {
            Piece::Text(text) => return text.clone(),
            Piece::BindHost | Piece::Host(_) => return "127.0.0.1".into(),
            Piece::Secret(name) => name.clone(),
            Piece::PublicKey(name) => format!("public key of {name}"),
            Piece::KeySet(name) => format!("key set of {name}"),
            Piece::Port(address) | Piece::PublicPort(address) => {
                format!("{} port of {}", address.port, address.service)
            }
            Piece::FixtureUrl => "fixture URL".into(),
            Piece::File(name) => format!("path of {name}"),
            Piece::DataDir => "data folder".into(),
            Piece::WorkDir => "working folder".into(),
        };
        format!("${{{hole}}}")
    };
    template.iter().map(piece).collect()
}
