//! The docker runtime. Compose pulls, builds, orders and merges. The engine is asked the rest.

mod compose;
mod compose_file;
pub mod engine;
pub mod fixture_image;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use compose::Compose;
pub use compose::find_compose;
use compose_file::{COMMIT_LABEL, ComposeFile, commit_variable, image_of};
use engine::State;
use serde_json::Value;
use tokio::io::AsyncReadExt;
use tokio::time::{sleep, timeout};

use super::deployment::Deployment;
use super::journal::Containers;
use super::{FIXTURE, StackSpec, fixture};
use crate::error::{Context, Error, Result, failure, usage};
use crate::lane::{Address, Origin, Pull, Ready, Rebuild, Service};
use crate::output::progress;
use crate::process::START_LIMIT;
use crate::{checkout, files, yaml};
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

/// Builds the services that overlays add with `build`, which `up` is told not to do.
async fn build_overlays(compose: &Compose, project: &str, planned: &[Service]) -> Result<()> {
    let merged: Value = yaml::parse(&compose.merged(project).await?, "the merged Compose file")?;
    let services = merged["services"].as_object().into_iter().flatten();
    for (name, _) in services
        .filter(|(_, service)| service.get("build").is_some() && service.get("profiles").is_none())
    {
        match planned
            .iter()
            .find(|service| service.name == *name)
            .map(|service| &image_of(service).origin)
        {
            None => {
                progress::step(
                    &format!("Build {name}"),
                    compose.run(project, &["build", name]),
                )
                .await?
            }
            Some(origin) if name == FIXTURE || matches!(origin, Origin::Built(_)) => {}
            // The published image would be pulled and tested in its place.
            Some(_) => {
                let error = usage!("an overlay cannot give `{name}` a `build`");
                return Err(error.hint(
                    "build the image first, and give the overlay that `image` \
                    and `pull_policy: never`",
                ));
            }
        }
    }
    Ok(())
}

/// Starts the containers, and gives each service's image digest.
pub async fn start(
    spec: &StackSpec,
    deployment: &Deployment,
    services: &[Service],
) -> Result<BTreeMap<String, String>> {
    let settings = &spec.workspace.settings;
    let project = spec.project(&deployment.folder);
    engine::connect().await?;
    let engine = engine::address().await.map(String::from);
    deployment.record(|journal| {
        journal.projects.insert(project.clone());
        journal.live.containers = Some(Containers {
            engine,
            ..layout(spec, deployment, services)
        });
    })?;
    let file = ComposeFile::of(spec, deployment, services)?;
    let mut compose = Compose::new(spec, &file.text, &deployment.work_dir()).await?;
    for (name, piece) in file.variables {
        compose
            .variables
            .insert(name, deployment.render(&[piece], None)?);
    }

    for service in services {
        let name = &service.name;
        let image = image_of(service);
        let mut reference = image.reference.clone();
        let mut held = None;
        let (must_build, may_pull) = match &image.origin {
            _ if name == FIXTURE => (engine::image(&reference).await?.is_none(), false),
            Origin::Pulled(pull) => (false, *pull != Pull::Never),
            Origin::LatestCommit(source, pull) => {
                let commit = checkout::latest_commit(source, settings).await?;
                reference = format!("{reference}:{commit}");
                compose.variables.insert(commit_variable(name), commit);
                (false, *pull != Pull::Never)
            }
            Origin::Built(build) if build.rebuild == Rebuild::Never => (false, false),
            Origin::Built(build) => {
                let commit = &held
                    .insert(checkout::hold(&build.from, settings).await?)
                    .commit;
                let built_from = engine::image(&reference)
                    .await?
                    .and_then(|image| image.config?.labels?.remove(COMMIT_LABEL));
                compose
                    .variables
                    .insert(commit_variable(name), commit.clone());
                (
                    build.rebuild == Rebuild::Always || built_from.as_ref() != Some(commit),
                    false,
                )
            }
        };
        if must_build {
            // Lanes side by side would build one image twice, and under the same name.
            let _lock = crate::lock::Lock::on(&reference).await?;
            if name != FIXTURE || engine::image(&reference).await?.is_none() {
                (name == FIXTURE)
                    .then(|| fixture_image::write_context(deployment, settings))
                    .transpose()?;
                progress::step(
                    &format!("Build {reference}"),
                    compose.run(&project, &["build", name]),
                )
                .await?;
            }
        } else if !may_pull
            && spec.overlays.is_empty()
            && engine::image(&reference).await?.is_none()
        {
            let error = failure!(
                "the image {reference} for `{name}` is absent, and may be neither pulled nor built"
            );
            return Err(error.hint("load it first, or change the pull policy or CF_COMPOSE_BUILD"));
        }
    }

    if !spec.overlays.is_empty() {
        build_overlays(&compose, &project, services).await?;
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
        digests.insert(
            container.service,
            engine::digest(&container.image_id).await?,
        );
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
        let is_planned = services
            .iter()
            .any(|service| service.name == container.service);
        let is_broken = match container.state {
            State::Starting | State::Running => false,
            State::Done => is_planned,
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
        .filter(|service| service.name != fixture::IMAGE_SERVICE)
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
