//! What the Docker engine knows about one Compose project. Nothing else there is touched.

use std::collections::HashMap;
use std::io::Write;
use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use bollard::Docker;
use bollard::errors::Error as EngineError;
use bollard::models::{ContainerSummary, ImageInspect};
use bollard::query_parameters::{
    InspectImageOptions, ListContainersOptions, ListNetworksOptions, ListVolumesOptions,
    LogsOptions, RemoveContainerOptions, RemoveVolumeOptions, StatsOptions,
};
use futures_util::TryStreamExt;
use futures_util::future::join_all;
use tokio::sync::OnceCell;
use tokio::time::timeout;

use crate::error::{Context, Error, Result, failure};
use crate::process::Usage;
use crate::stack::journal::Containers;
use crate::{files, process};

const CONNECT_LIMIT: Duration = Duration::from_secs(20);
const SILENT: &str = "the Docker engine does not answer";

/// The variables by which the docker command finds its engine.
pub const VARIABLES: [&str; 5] = [
    "DOCKER_HOST",
    "DOCKER_CONTEXT",
    "DOCKER_CONFIG",
    "DOCKER_TLS_VERIFY",
    "DOCKER_CERT_PATH",
];

/// Where the engine is that Compose would use. None is the system's usual place.
pub async fn address() -> Option<&'static str> {
    static ADDRESS: OnceCell<Option<String>> = OnceCell::const_new();
    let finding = async || match std::env::var("DOCKER_HOST") {
        Ok(host) if host.contains("://") => Some(host),
        Ok(host) if !host.is_empty() => Some(format!("tcp://{host}")),
        _ => {
            let mut context = process::inheriting("docker");
            process::ask(context.args([
                "context",
                "inspect",
                "--format",
                "{{.Endpoints.docker.Host}}",
            ]))
            .await
        }
    };
    ADDRESS.get_or_init(finding).await.as_deref()
}

pub async fn connect() -> Result<&'static Docker> {
    static ENGINE: OnceCell<Docker> = OnceCell::const_new();
    let address = address().await;
    let wants_tls = std::env::var_os("DOCKER_TLS_VERIFY").is_some_and(|flag| !flag.is_empty());
    if address.is_some_and(|address| {
        address.starts_with("ssh:") || (wants_tls && address.starts_with("tcp:"))
    }) {
        let error = failure!("a Docker engine cannot be reached over SSH or TLS");
        return Err(error.hint(
            "set DOCKER_HOST to a socket, since the engine's ports must be on this machine",
        ));
    }
    let connecting = async || {
        address
            .map_or_else(
                Docker::connect_with_local_defaults,
                Docker::connect_with_host,
            )?
            .negotiate_version()
            .await
    };
    let connected = timeout(CONNECT_LIMIT, ENGINE.get_or_try_init(connecting))
        .await
        .context(SILENT)
        .and_then(|connected| connected.context(SILENT));
    connected.map_err(|error| error.hint("start it, check DOCKER_HOST, or use `--runtime process`"))
}

/// Fails if containers were started on another engine, where this one would find them gone.
pub async fn check_is_home_of(containers: &Containers) -> Result<()> {
    match (containers.engine.as_deref(), address().await) {
        (Some(home), Some(now)) if home != now => {
            let error = failure!("this stack's containers are on the engine at {home}, not {now}");
            Err(error.hint(format!("set DOCKER_HOST={home}")))
        }
        _ => Ok(()),
    }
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

impl State {
    /// Engines before 1.52 give health and exit code in this text alone.
    fn of(status: &str) -> Self {
        if status.starts_with("Exited (0)") {
            Self::Done
        } else if !status.starts_with("Up") || status.contains("(Paused)") {
            Self::Ended
        } else if status.contains("(unhealthy)") {
            Self::Unhealthy
        } else if status.contains("(health: starting)") {
            Self::Starting
        } else {
            Self::Running
        }
    }
}

impl From<ContainerSummary> for Container {
    fn from(summary: ContainerSummary) -> Self {
        let status = summary.status.unwrap_or_default();
        let state = State::of(&status);
        let networks = summary
            .network_settings
            .and_then(|settings| settings.networks)
            .unwrap_or_default();
        Self {
            id: summary.id.unwrap_or_default(),
            service: summary
                .labels
                .unwrap_or_default()
                .remove("com.docker.compose.service")
                .unwrap_or_default(),
            image_id: summary.image_id.unwrap_or_default(),
            gateway: networks
                .into_values()
                .find_map(|network| network.gateway?.parse().ok()),
            state,
            status,
        }
    }
}

fn of_project(project: &str) -> Option<HashMap<String, Vec<String>>> {
    Some(
        [(
            "label".into(),
            vec![format!("com.docker.compose.project={project}")],
        )]
        .into(),
    )
}

pub async fn containers(project: &str) -> Result<Vec<Container>> {
    let options = ListContainersOptions {
        all: true,
        filters: of_project(project),
        ..Default::default()
    };
    let listed = connect()
        .await?
        .list_containers(Some(options))
        .await
        .context("cannot list containers")?;
    let mut containers: Vec<Container> = listed.into_iter().map(Into::into).collect();
    containers.sort_by(|a, b| a.service.cmp(&b.service));
    Ok(containers)
}

pub async fn usage(container: &str) -> Option<Usage> {
    let options = StatsOptions {
        stream: false,
        one_shot: true,
    };
    let readings = connect().await.ok()?.stats(container, Some(options));
    let stats = std::pin::pin!(readings).try_next().await.ok()??;
    let memory = stats.memory_stats?;
    // Cached files are left out, as `docker stats` does. The first key is that of cgroup v1.
    let parts = memory.stats.unwrap_or_default();
    let cached = parts
        .get("total_inactive_file")
        .or(parts.get("inactive_file"));
    Some(Usage {
        memory: memory.usage?.saturating_sub(cached.copied().unwrap_or(0)),
        cpu_seconds: stats.cpu_stats?.cpu_usage?.total_usage? as f64 / 1e9,
        open_files: None,
    })
}

pub async fn image(name: &str) -> Result<Option<ImageInspect>> {
    match connect()
        .await?
        .inspect_image(name, None::<InspectImageOptions>)
        .await
    {
        Err(EngineError::DockerResponseServerError {
            status_code: 404, ..
        }) => Ok(None),
        inspected => inspected
            .map(Some)
            .context(format!("cannot inspect the image {name}")),
    }
}

/// What a registry says of an image.
#[derive(PartialEq)]
pub enum Published {
    Yes,
    No,
    /// It wants a login, which only Compose has.
    Undisclosed,
}

pub async fn published(name: &str) -> Result<Published> {
    match connect().await?.inspect_registry_image(name, None).await {
        Ok(_) => Ok(Published::Yes),
        Err(EngineError::DockerResponseServerError {
            status_code: 404, ..
        }) => Ok(Published::No),
        Err(EngineError::DockerResponseServerError {
            status_code: 401 | 403,
            ..
        }) => Ok(Published::Undisclosed),
        Err(error) => Err(failure!(
            "the registry does not say whether it has {name}: {error}"
        )),
    }
}

/// The digest that a registry knows an image by, or else its id.
pub async fn digest(image_id: &str) -> Result<String> {
    let known = image(image_id)
        .await?
        .and_then(|image| image.repo_digests?.into_iter().next());
    Ok(known.unwrap_or_else(|| image_id.into()))
}

/// Copies a container's output to a file: all of it so far, or until the container ends.
pub async fn copy_log(container: &str, to: &Path, follow: bool) -> Result<()> {
    files::make_parent(to)?;
    let mut file = std::fs::File::create(to).at(to)?;
    let options = LogsOptions {
        stdout: true,
        stderr: true,
        follow,
        ..Default::default()
    };
    let mut output = std::pin::pin!(connect().await?.logs(container, Some(options)));
    while let Some(chunk) = output
        .try_next()
        .await
        .context("cannot read a container's log")?
    {
        file.write_all(chunk.as_ref()).at(to)?;
    }
    Ok(())
}

/// Removes the project's containers and networks, and keeps their logs in `logs`.
pub async fn remove_containers(own: &Containers, logs: &Path) -> Result<Vec<Error>> {
    check_is_home_of(own).await?;
    let engine = connect().await?;
    let project = &own.project;
    let remove = async |container: Container| {
        // Some log drivers cannot be read, which is no reason to leave the container.
        let _ = copy_log(
            &container.id,
            &logs.join(format!("{}.log", container.service)),
            false,
        )
        .await;
        // Killed outright: the one service that keeps data is a database, which is made for that.
        let options = RemoveContainerOptions {
            force: true,
            v: true,
            ..Default::default()
        };
        engine
            .remove_container(&container.id, Some(options))
            .await
            .context(format!("cannot remove {}", container.service))
    };
    let mut outcomes = join_all(containers(project).await?.into_iter().map(remove)).await;
    let networks = engine
        .list_networks(Some(ListNetworksOptions {
            filters: of_project(project),
        }))
        .await;
    for id in networks
        .context("cannot list networks")?
        .into_iter()
        .filter_map(|network| network.id)
    {
        outcomes.push(
            engine
                .remove_network(&id)
                .await
                .context("cannot remove a network"),
        );
    }
    Ok(outcomes.into_iter().filter_map(Result::err).collect())
}

pub async fn remove_volumes(project: &str) -> Result<()> {
    let engine = connect().await?;
    let listed = engine
        .list_volumes(Some(ListVolumesOptions {
            filters: of_project(project),
        }))
        .await;
    for volume in listed
        .context("cannot list volumes")?
        .volumes
        .unwrap_or_default()
    {
        let removed = engine
            .remove_volume(&volume.name, None::<RemoveVolumeOptions>)
            .await;
        removed.map_err(|error| failure!("cannot remove the volume {}: {error}", volume.name))?;
    }
    Ok(())
}
