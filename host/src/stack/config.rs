//! What a lane would start, for people to read.

use serde_json::{Map, json};

use super::{StackSpec, docker, processes};
use crate::error::Result;
use crate::lane::{Piece, Program};
use crate::yaml;

impl StackSpec {
    /// A Compose file, or for processes the plan with `${…}` for each hole.
    pub async fn config(&self) -> Result<String> {
        let (local, containers) = self.services()?;
        if !containers.is_empty() {
            return docker::config(self, &containers).await;
        }
        // A program that is not there yet cannot be asked, and gets the lane's usual plan.
        let help = processes::help(&local, &self.workspace.settings.root).await;
        let (local, _) = self.with_help(help.unwrap_or_default()).await?.services()?;
        let named = |pairs: &[(String, Vec<Piece>)]| {
            Map::from_iter(
                pairs
                    .iter()
                    .map(|(name, template)| (name.clone(), describe(template).into())),
            )
        };
        let mut services = Map::new();
        for service in local {
            let program = service.program.map(|program| match program {
                Program::Executable(executable) => executable.command,
                Program::Python(package) => {
                    format!(
                        "{} from {} {}",
                        package.command, package.name, package.source
                    )
                }
            });
            let args: Vec<_> = service
                .args
                .iter()
                .map(|argument| describe(argument))
                .collect();
            let environment = named(&service.env);
            let files = named(&service.files);
            let description = json!({
                "program": program,
                "args": args,
                "environment": environment,
                "files": files,
                "after": service.after,
            });
            services.insert(service.name, description);
        }
        yaml::render(&json!({ "lane": self.name(), "services": services }))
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
            Piece::PublicUrl(address) => format!("URL of {}", address.service),
            Piece::FixtureUrl => "fixture URL".into(),
            Piece::File(name) => format!("path of {name}"),
            Piece::DataDir => "data folder".into(),
            Piece::WorkDir => "working folder".into(),
        };
        format!("${{{hole}}}")
    };
    template.iter().map(piece).collect()
}
