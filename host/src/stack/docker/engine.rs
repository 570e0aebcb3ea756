//! What the Docker engine knows about one Compose project. Nothing else there is touched.

use std::collections::HashMap;
use std::io::Write;
use std::net::IpAddr;
use std::path::Path;

use bollard::Docker;
use bollard::errors::Error as EngineError;
use bollard::models::{ContainerSummary, ImageInspect};
use bollard::query_parameters::{
    InspectImageOptions, ListContainersOptions, ListNetworksOptions, ListVolumesOptions,
    LogsOptions, RemoveContainerOptions, RemoveVolumeOptions,
};
use futures_util::TryStreamExt;
use futures_util::future::join_all;
use tokio::sync::OnceCell;

use crate::error::{Context, Error, Result, failure};
use crate::{files, process};

static ENGINE: OnceCell<Docker> = OnceCell::const_new();

/// The engine that Compose would use.
pub async fn connect() -> Result<&'static Docker> {
    let connecting = async || {
        let mut context = process::inheriting("docker");
        context.args(["context", "inspect", "--format", "{{.Endpoints.docker.Host}}"]);
        let host = match std::env::var("DOCKER_HOST") {
            Ok(host) if !host.is_empty() => Some(host),
            _ => process::ask(&mut context).await,
        };
        host.map_or_else(Docker::connect_with_local_defaults, |host| {
            Docker::connect_with_host(&host)
        })?
        .negotiate_version()
        .await
    };
    let connected =
        ENGINE.get_or_try_init(connecting).await.context("the Docker engine does not answer");
    connected.map_err(|error| error.hint("start it, check DOCKER_HOST, or use `--runtime process`"))
}

pub struct Container {
    pub id: String,
    pub service: String,
    pub image_id: String,
    pub state: State,
    /// The engine's own words.
    pub status: String,
    /// This machine's address on the container's network.
    pub gateway: Option<IpAddr>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Starting,
    Running,
    Unhealthy,
    /// Exited with 0, as a job in an overlay may.
    Done,
    Ended,
}

impl From<ContainerSummary> for Container {
    fn from(summary: ContainerSummary) -> Self {
        // Engines before 1.52 give health and exit code in this text alone.
        let status = summary.status.unwrap_or_default();
        let state = match () {
            () if status.starts_with("Exited (0)") => State::Done,
            () if !status.starts_with("Up") || status.contains("(Paused)") => State::Ended,
            () if status.contains("(unhealthy)") => State::Unhealthy,
            () if status.contains("(health: starting)") => State::Starting,
            () => State::Running,
        };
        let networks =
            summary.network_settings.and_then(|settings| settings.networks).unwrap_or_default();
        Self {
            id: summary.id.unwrap_or_default(),
            service: summary
                .labels
                .unwrap_or_default()
                .remove("com.docker.compose.service")
                .unwrap_or_default(),
            image_id: summary.image_id.unwrap_or_default(),
            gateway: networks.into_values().find_map(|network| network.gateway?.parse().ok()),
            state,
            status,
        }
    }
}

fn of_project(project: &str) -> Option<HashMap<String, Vec<String>>> {
    Some([("label".into(), vec![format!("com.docker.compose.project={project}")])].into())
}

pub async fn containers(project: &str) -> Result<Vec<Container>> {
    let options =
        ListContainersOptions { all: true, filters: of_project(project), ..Default::default() };
    let listed =
        connect().await?.list_containers(Some(options)).await.context("cannot list containers")?;
    let mut containers: Vec<Container> = listed.into_iter().map(Into::into).collect();
    containers.sort_by(|a, b| a.service.cmp(&b.service));
    Ok(containers)
}

pub async fn image(name: &str) -> Result<Option<ImageInspect>> {
    match connect().await?.inspect_image(name, None::<InspectImageOptions>).await {
        Err(EngineError::DockerResponseServerError { status_code: 404, .. }) => Ok(None),
        inspected => inspected.map(Some).context(format!("cannot inspect the image {name}")),
    }
}

/// The digest that a registry knows an image by, or else its id.
pub async fn digest(image_id: &str) -> Result<String> {
    let known = image(image_id).await?.and_then(|image| image.repo_digests?.into_iter().next());
    Ok(known.unwrap_or_else(|| image_id.into()))
}

/// Copies a container's output to a file: all of it so far, or until the container ends.
pub async fn copy_log(container: &str, to: &Path, follow: bool) -> Result<()> {
    files::make_parent(to)?;
    let mut file = std::fs::File::create(to).at(to)?;
    let options = LogsOptions { stdout: true, stderr: true, follow, ..Default::default() };
    let mut output = std::pin::pin!(connect().await?.logs(container, Some(options)));
    while let Some(chunk) = output.try_next().await.context("cannot read a container's log")? {
        file.write_all(chunk.as_ref()).at(to)?;
    }
    Ok(())
}

/// Removes the project's containers and networks, and keeps their logs in `logs`.
pub async fn remove_containers(project: &str, logs: &Path) -> Result<Vec<Error>> {
    let engine = connect().await?;
    let remove = async |container: Container| {
        // Some log drivers cannot be read, which is no reason to leave the container.
        let _ =
            copy_log(&container.id, &logs.join(format!("{}.log", container.service)), false).await;
        // Killed outright: the one service that keeps data is a database, which is made for that.
        let options = RemoveContainerOptions { force: true, v: true, ..Default::default() };
        engine
            .remove_container(&container.id, Some(options))
            .await
            .context(format!("cannot remove {}", container.service))
    };
    let mut outcomes = join_all(containers(project).await?.into_iter().map(remove)).await;
    let networks =
        engine.list_networks(Some(ListNetworksOptions { filters: of_project(project) })).await;
    for id in networks.context("cannot list networks")?.into_iter().filter_map(|network| network.id)
    {
        outcomes.push(engine.remove_network(&id).await.context("cannot remove a network"));
    }
    Ok(outcomes.into_iter().filter_map(Result::err).collect())
}

pub async fn remove_volumes(project: &str) -> Result<()> {
    let engine = connect().await?;
    let listed =
        engine.list_volumes(Some(ListVolumesOptions { filters: of_project(project) })).await;
    for volume in listed.context("cannot list volumes")?.volumes.unwrap_or_default() {
        let removed = engine.remove_volume(&volume.name, None::<RemoveVolumeOptions>).await;
        removed.map_err(|error| failure!("cannot remove the volume {}: {error}", volume.name))?;
    }
    Ok(())
}
