//! A plan as a Compose file. Secrets and ports are variables in it, so it holds none.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::fixture_image;
use crate::error::{Context, Result};
use crate::lane::{Address, Image, Launch, Origin, Piece, Pull, Service};
use crate::stack::deployment::Deployment;
use crate::stack::{FIXTURE, StackSpec};
use crate::{checkout, yaml};

/// On a built image: the commit that it was built from.
pub const COMMIT_LABEL: &str = "org.opencontainers.image.revision";

pub struct ComposeFile {
    pub text: String,
    /// What each variable stands for.
    pub variables: BTreeMap<String, Piece>,
}

/// The variable that holds the commit of a service's image.
pub fn commit_variable(service: &str) -> String {
    variable(&format!("commit {service}"))
}

fn variable(words: &str) -> String {
    format!(
        "CF_STACK_{}",
        words
            .to_uppercase()
            .replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
    )
}

/// Compose would take a single `$` for the start of a variable.
fn literal(text: &str) -> String {
    text.replace('$', "$$")
}

pub fn image_of(service: &Service) -> &Image {
    service
        .image
        .as_ref()
        .expect("a plan for Docker is checked to have images")
}

struct Writer<'a> {
    spec: &'a StackSpec,
    deployment: &'a Deployment,
    services: &'a [Service],
    variables: BTreeMap<String, Piece>,
    configs: Map<String, Value>,
    volumes: Map<String, Value>,
}

impl ComposeFile {
    pub fn of(spec: &StackSpec, deployment: &Deployment, services: &[Service]) -> Result<Self> {
        let mut writer = Writer {
            spec,
            deployment,
            services,
            variables: BTreeMap::new(),
            configs: Map::new(),
            volumes: Map::new(),
        };
        let mut described = Map::new();
        for service in services {
            described.insert(service.name.clone(), writer.service(service)?);
        }
        // An overlay may name the services of another lane in the run. Here they stay off.
        if !spec.overlays.is_empty() {
            for name in &spec.neighbours {
                let switched_off = json!({ "image": "scratch", "profiles": ["other-lanes"] });
                described.entry(name).or_insert(switched_off);
            }
        }
        let document = json!({
            "name": spec.project(&deployment.folder),
            "services": described,
            "configs": writer.configs,
            "volumes": writer.volumes,
        });
        Ok(Self {
            text: yaml::render(&yaml::Plain(&without_blanks(document)))?,
            variables: writer.variables,
        })
    }
}

impl Writer<'_> {
    fn service(&mut self, service: &Service) -> Result<Value> {
        let name = &service.name;
        let image = image_of(service);
        let mut described = self.image(service);
        described["command"] = self.command(service)?.into();
        for (variable, value) in &service.env {
            described["environment"][variable] = self.text(value, service)?.into();
        }

        let mut configs = Vec::new();
        for (file, content) in &service.files {
            // Compose takes empty content for none.
            let source = format!("{name}-{file}");
            let content = self.text(content, service)? + "\n";
            configs.push(json!({
                "source": source,
                "target": self.text(&[Piece::File(file.clone())], service)?,
            }));
            self.configs.insert(source, json!({ "content": content }));
        }
        described["configs"] = configs.into();
        if let Some(path) = &image.data_path {
            self.volumes
                .insert(name.clone(), json!({ "driver": "local" }));
            described["volumes"] =
                json!([{ "type": "volume", "source": name, "target": literal(path) }]);
        }

        if let Some(owner) = &image.network_of {
            described["network_mode"] = format!("service:{owner}").into();
        } else {
            let mut ports = Vec::new();
            for (port, inside) in service.ports.iter().zip(&image.ports) {
                let outside = self.text(
                    &[Piece::PublicPort(Address {
                        service: name.clone(),
                        port: port.clone(),
                    })],
                    service,
                )?;
                ports.push(format!("127.0.0.1:{outside}:{inside}"));
            }
            described["ports"] = ports.into();
            // A gateway's own tests may know a service by such a name, which a plan cannot give it.
            if name.contains('-') {
                described["networks"]["default"]["aliases"] = json!([name.replace('-', "_")]);
            }
        }
        described["healthcheck"] = health_check(image);
        described["ulimits"] = json!({ "nofile": open_files() });
        for earlier in self
            .services
            .iter()
            .filter(|other| service.after.contains(&other.name))
        {
            let condition = if earlier.is_job() {
                "service_completed_successfully"
            } else if image_of(earlier).health.is_empty() {
                "service_started"
            } else {
                "service_healthy"
            };
            described["depends_on"][&earlier.name] = json!({ "condition": condition });
        }
        if let Some(resources) = &image.resources {
            described["deploy"]["resources"] = literal(resources)
                .parse::<Value>()
                .context("the lane's resources")?;
        }
        Ok(without_blanks(described))
    }

    fn command(&mut self, service: &Service) -> Result<Vec<String>> {
        let mut command = match &image_of(service).launch {
            Launch::AsBuilt => return Ok(Vec::new()),
            Launch::EntryPoint => Vec::new(),
            Launch::Command(program) => vec![literal(program)],
        };
        for argument in &service.args {
            command.push(self.text(argument, service)?);
        }
        Ok(command)
    }

    fn image(&self, service: &Service) -> Value {
        let image = image_of(service);
        let commit = commit_variable(&service.name);

        let reference = literal(&image.reference);
        let mut described = match &image.origin {
            _ if service.name == FIXTURE => {
                let context = literal(
                    &fixture_image::context(self.deployment)
                        .display()
                        .to_string(),
                );
                json!({
                    "image": reference,
                    "pull_policy": "never",
                    "build": { "context": context },
                })
            }
            Origin::Pulled(pull) => {
                json!({ "image": reference, "pull_policy": pull_policy(*pull) })
            }
            Origin::LatestCommit(_, pull) => {
                json!({
                    "image": format!("{reference}:${{{commit}:-main}}"),
                    "pull_policy": pull_policy(*pull),
                })
            }
            Origin::Built(build) => {
                let context = literal(
                    &checkout::folder(&build.from, &self.spec.workspace.settings)
                        .display()
                        .to_string(),
                );
                let labels = json!({ COMMIT_LABEL: format!("${{{commit}:-}}") });
                let build = json!({
                    "context": context,
                    "dockerfile": literal(&build.dockerfile),
                    "labels": labels,
                });
                json!({ "image": reference, "pull_policy": "never", "build": build })
            }
        };
        described["platform"] = image.platform.as_deref().map(literal).into();
        described
    }

    fn text(&mut self, template: &[Piece], service: &Service) -> Result<String> {
        let mut text = String::new();
        for piece in template {
            let (name, default) = match piece {
                Piece::Secret(name) => (variable(name), String::new()),
                Piece::PublicKey(name) => (variable(&format!("public key {name}")), String::new()),
                Piece::KeySet(name) => (variable(&format!("key set {name}")), String::new()),
                Piece::PublicUrl(to) => (
                    variable(&format!("url {} {}", to.service, to.port)),
                    String::new(),
                ),
                Piece::PublicPort(to) => (
                    variable(&format!("port {} {}", to.service, to.port)),
                    self.deployment.render(&[Piece::Port(to.clone())], None)?,
                ),
                Piece::DataDir => {
                    text += &literal(image_of(service).data_path.as_deref().unwrap_or("/tmp"));
                    continue;
                }
                fixed => {
                    text += &literal(
                        &self
                            .deployment
                            .render(std::slice::from_ref(fixed), Some(&service.name))?,
                    );
                    continue;
                }
            };
            text += &format!("${{{name}:-{default}}}");
            self.variables.insert(name, piece.clone());
        }
        Ok(text)
    }
}

/// An image's own check is switched off. Load can trip it, and the service would count as down.
fn health_check(image: &Image) -> Value {
    if image.health.is_empty() {
        return json!({ "test": ["NONE"] });
    }
    let mut test = vec!["CMD".to_owned()];
    test.extend(image.health.iter().map(|word| literal(word)));
    json!({ "test": test, "interval": "500ms", "timeout": "10s", "retries": 240 })
}

/// Engines may allow only 1,024. One without privileges cannot go beyond its user's hard limit.
fn open_files() -> u64 {
    const WANTED: u64 = 65_536;
    #[cfg(target_os = "linux")]
    if let Ok(limit) = rlimit::Resource::NOFILE.get_hard() {
        return WANTED.min(limit);
    }
    WANTED
}

fn pull_policy(pull: Pull) -> &'static str {
    match pull {
        Pull::Always => "always",
        Pull::Missing => "missing",
        Pull::Never => "never",
    }
}

fn without_blanks(mut value: Value) -> Value {
    if let Some(map) = value.as_object_mut() {
        map.retain(|_, value| {
            ![
                Value::Null,
                json!([]),
                json!({}),
                json!({ "resources": {} }),
            ]
            .contains(value)
        });
    }
    value
}
