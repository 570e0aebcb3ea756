//! The docker runtime. Compose pulls, builds, orders and merges. The engine is asked the rest.

mod compose;
mod compose_file;
pub mod engine;
pub mod fixture_image;
mod images;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use compose::Compose;
pub use compose::find_compose;
use compose_file::{ComposeFile, image_of};
use engine::State;
use images::Images;
use tokio::io::AsyncReadExt;
use tokio::time::{sleep, timeout};

use super::deployment::Deployment;
use super::journal::Containers;
use super::{FIXTURE, StackSpec};
use crate::error::{Context, Error, Result, failure};
use crate::files;
use crate::lane::{Address, Origin, Piece, Ready, Service};
use crate::process::START_LIMIT;
use wire::http;

/// Where each service listens inside its container.
fn layout(spec: &StackSpec, deployment: &Deployment, services: &[Service]) -> Containers {
    let ports = |service: &Service| {
        service
            .ports
            .iter()
            .cloned()
            .zip(image_of(service).ports.iter().copied())
            .collect()
    };
    Containers {
        project: spec.project(&deployment.folder),
        engine: None,
        ports: services
            .iter()
            .filter(|service| !service.is_job())
            .map(|service| (service.name.clone(), ports(service)))
            .collect(),
    }
}

/// The Compose file, merged with any overlays. It needs no engine, image or network.
pub async fn config(spec: &StackSpec, services: &[Service]) -> Result<String> {
    let deployment = Deployment {
        folder: spec.folder(),
        ..Deployment::default()
    };
    deployment.journal().live.containers = Some(layout(spec, &deployment, services));
    let text = ComposeFile::of(spec, &deployment, services)?.text;
    if spec.overlays.is_empty() {
        return Ok(text);
    }
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    Compose::new(spec, &text, scratch.path())
        .await?
        .merged(&spec.project(&deployment.folder))
        .await
}

/// Fails unless an engine answers.
pub async fn check_engine() -> Result<()> {
    engine::connect().await.map(drop)
}

/// Journals the project, so that whatever Compose then makes is removed. Gives the file's
/// variables that have no value yet.
async fn open_project(
    spec: &StackSpec,
    deployment: &Deployment,
    services: &[Service],
) -> Result<(Compose, BTreeMap<String, Piece>)> {
    check_engine().await?;
    let engine = engine::address().await.map(String::from);
    deployment.record(|journal| {
        journal.projects.insert(spec.project(&deployment.folder));
        journal.live.containers = Some(Containers {
            engine,
            ..layout(spec, deployment, services)
        });
    })?;
    let file = ComposeFile::of(spec, deployment, services)?;
    let compose = Compose::new(spec, &file.text, &deployment.work_dir()).await?;
    Ok((compose, file.variables))
}

/// What each service that asks for it prints for `--help`.
pub async fn help(
    spec: &StackSpec,
    deployment: &Deployment,
    services: &[Service],
) -> Result<BTreeMap<String, String>> {
    let project = &spec.project(&deployment.folder);
    let (mut compose, _) = open_project(spec, deployment, services).await?;
    let mut texts = BTreeMap::new();
    for service in services.iter().filter(|service| service.asks_help) {
        let mut images = Images {
            spec,
            deployment,
            compose: &mut compose,
            project,
        };
        images.prepare(service).await?;
        // A pull that fails must not pass for the service's help.
        if !matches!(image_of(service).origin, Origin::Built(_)) {
            compose.pull(project, &service.name).await?;
        }
        let text = compose.help(project, &service.name).await?;
        texts.insert(service.name.clone(), text);
    }
    Ok(texts)
}

/// Starts the containers, and gives each service's image digest.
pub async fn start(
    spec: &StackSpec,
    deployment: &Deployment,
    services: &[Service],
) -> Result<BTreeMap<String, String>> {
    let project = spec.project(&deployment.folder);
    let (mut compose, variables) = open_project(spec, deployment, services).await?;
    for (name, piece) in variables {
        compose
            .variables
            .insert(name, deployment.render(&[piece], None)?);
    }
    let mut images = Images {
        spec,
        deployment,
        compose: &mut compose,
        project: &project,
    };
    let mut commits = BTreeMap::new();
    for service in services {
        let was_built_for_help =
            service.asks_help && matches!(image_of(service).origin, Origin::Built(_));
        if !was_built_for_help && let Some(commit) = images.prepare(service).await? {
            commits.insert(&service.name, commit);
        }
    }
    if !spec.overlays.is_empty() {
        images.build_overlays(services).await?;
    }
    if let Err(error) = compose
        .run(&project, &["up", "--detach", "--no-build", "--quiet-pull"])
        .await
    {
        return Err(broken_container(deployment, &project, services, false)
            .await?
            .map_or(error.clone(), |broken| broken.within(error)));
    }
    wait_ready(deployment, &project, services).await?;
    let mut digests = BTreeMap::new();
    for container in engine::containers(&project).await? {
        let mut digest = engine::digest(&container.image_id).await?;
        if let Some(commit) = commits.get(&container.service) {
            digest += &format!(", of commit {commit:.12}");
        }
        digests.insert(container.service, digest);
    }
    Ok(digests)
}

/// A container that has ended or is unhealthy, with the end of its log.
async fn broken_container(
    deployment: &Deployment,
    project: &str,
    services: &[Service],
    all_started: bool,
) -> Result<Option<Error>> {
    for container in engine::containers(project).await? {
        let must_stay_up = services
            .iter()
            .any(|service| service.name == container.service && !service.is_job());
        let is_broken = match container.state {
            State::Starting | State::Running => false,
            State::Done => must_stay_up,
            State::Unhealthy => true,
            State::Ended => all_started || container.status.starts_with("Exited"),
        };
        if is_broken {
            return Ok(Some(
                log_of(
                    deployment,
                    &container,
                    &format!("is not up ({})", container.status),
                )
                .await,
            ));
        }
    }
    Ok(None)
}

async fn log_of(deployment: &Deployment, container: &engine::Container, what: &str) -> Error {
    let log = deployment.log(&container.service);
    let _ = engine::copy_log(&container.id, &log, false).await;
    failure!("the container of `{}` {what}", container.service).log(files::tail(&log))
}

async fn wait_ready(deployment: &Deployment, project: &str, services: &[Service]) -> Result<()> {
    let deadline = Instant::now() + START_LIMIT;
    let mut waiting: Vec<_> = services
        .iter()
        .filter(|service| !service.is_job() && image_of(service).network_of.is_none())
        .collect();
    loop {
        if let Some(broken) = broken_container(deployment, project, services, true).await? {
            return Err(broken);
        }
        while let Some(service) = waiting.last()
            && is_ready(deployment, service).await?
        {
            waiting.pop();
        }
        let is_late = |container: &engine::Container| {
            container.state == State::Starting
                || waiting
                    .last()
                    .is_some_and(|service| service.name == container.service)
        };
        match engine::containers(project)
            .await?
            .iter()
            .find(|container| is_late(container))
        {
            None if waiting.is_empty() => return Ok(()),
            None => {
                return Err(failure!(
                    "Compose did not start `{}`",
                    waiting[waiting.len() - 1].name
                ));
            }
            Some(late) if Instant::now() > deadline => {
                return Err(log_of(deployment, late, "was not ready in time").await);
            }
            Some(_) => sleep(Duration::from_millis(100)).await,
        }
    }
}

async fn is_ready(deployment: &Deployment, service: &Service) -> Result<bool> {
    let address = Address {
        service: service.name.clone(),
        port: service.ports[0].clone(),
    };
    let status = async |path| {
        let url = deployment.url(&address, path)?;
        Ok::<_, Error>(
            http::Client::for_url(&url)?
                .status(&url, Duration::from_secs(5))
                .await,
        )
    };
    Ok(match &service.ready {
        // Ours answers 502 until any fixture behind it listens.
        _ if service.name == FIXTURE => status("/mcp").await?.is_some_and(|status| status != 502),
        Ready::Exits => true,
        Ready::Answers(path) => matches!(status(path).await?, Some(200..300)),
        // The engine's proxy takes every connection, and hangs up at once if nothing is behind it.
        Ready::Listens => {
            match tokio::net::TcpStream::connect(("127.0.0.1", deployment.port(&address)?)).await {
                Ok(mut stream) => !matches!(
                    timeout(Duration::from_millis(30), stream.read_u8()).await,
                    Ok(Err(_))
                ),
                Err(_) => false,
            }
        }
    })
}
