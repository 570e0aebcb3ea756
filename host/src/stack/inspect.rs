//! Looking at a stack without holding it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Serialize;

use super::deployment::Deployment;
use super::docker::engine::{self, State};
use super::{MAIN_PORT, StackSpec};
use crate::error::{Context, Result, failure};
use crate::files;
use crate::process::{self, Usage};

pub struct Inspection(pub(super) Arc<Deployment>);

#[derive(Serialize)]
pub struct ServiceStatus {
    pub name: String,
    pub running: bool,
    /// Of the process or the container.
    pub id: String,
    pub port: Option<u16>,
    #[serde(skip)]
    in_container: bool,
}

impl Inspection {
    /// Also makes the stack's secrets known, so that its logs can be shown without them.
    pub fn of(spec: &StackSpec) -> Result<Self> {
        Ok(Self(Arc::new(
            spec.deployment(spec.folder(), Duration::ZERO)?,
        )))
    }

    pub async fn services(&self) -> Result<Vec<ServiceStatus>> {
        let live = self.0.journal().live.clone();
        let status = |name: &str, running, id, in_container| {
            let port = live
                .ports
                .get(name)
                .and_then(|ports| ports.get(MAIN_PORT).or(ports.values().next()))
                .copied();
            ServiceStatus {
                name: name.into(),
                running,
                id,
                port,
                in_container,
            }
        };
        let processes = live
            .services
            .iter()
            .map(|(name, group)| status(name, group.is_running(), group.pid.to_string(), false));
        let mut statuses: Vec<_> = processes.collect();
        if let Some(containers) = &live.containers {
            engine::check_is_home_of(containers).await?;
            let found = engine::containers(&containers.project).await?;
            // A job that an overlay added may end. One of the plan's services may not, nor vanish.
            let is_service = |container: &&engine::Container| {
                container.state != State::Done || containers.ports.contains_key(&container.service)
            };
            statuses.extend(found.iter().filter(is_service).map(|container| {
                status(
                    &container.service,
                    matches!(container.state, State::Running | State::Starting),
                    format!("{:.12}", container.id),
                    true,
                )
            }));
            let vanished = containers
                .ports
                .keys()
                .filter(|name| !found.iter().any(|container| container.service == **name));
            statuses.extend(vanished.map(|name| status(name, false, String::new(), false)));
        }
        Ok(statuses)
    }

    /// Of each service that runs.
    pub async fn usage(&self) -> Result<Vec<(String, Usage)>> {
        let groups = self.0.journal().live.services.clone();
        let leaders: Vec<_> = groups.iter().map(|(_, group)| group.pid).collect();
        let names = groups.into_iter().map(|(name, _)| name);
        let mut usages: Vec<_> = names.zip(process::usage_of(&leaders)).collect();

        let containers = self.0.journal().live.containers.clone();
        if let Some(containers) = containers {
            // The engine may take a second over each.
            let read = async |container: engine::Container| {
                (container.service, engine::usage(&container.id).await)
            };
            let found = engine::containers(&containers.project).await?;
            usages.extend(join_all(found.into_iter().map(read)).await);
        }
        Ok(usages
            .into_iter()
            .filter_map(|(name, usage)| Some((name, usage?)))
            .collect())
    }

    /// Whether `stack up` started it, and `stack down` has not stopped it.
    pub fn is_kept(&self) -> bool {
        self.0.journal().live.kept_as.is_some()
    }

    /// Whether it is kept, and something of it still runs.
    pub async fn is_up(&self) -> Result<bool> {
        Ok(self.is_kept() && self.services().await?.iter().any(|service| service.running))
    }

    pub(super) async fn check_services(&self, lane: &str) -> Result<()> {
        // Until the start is over, a container may just not have been made yet.
        let has_started = self.0.journal().live.provisioned.is_some();
        let is_down =
            |service: &ServiceStatus| !service.running && (has_started || !service.id.is_empty());
        let Some(ServiceStatus {
            name,
            id,
            in_container,
            ..
        }) = self.services().await?.into_iter().find(is_down)
        else {
            return Ok(());
        };
        if in_container {
            engine::copy_log(&id, &self.0.log(&name), false).await?;
        }
        let error = failure!("the service `{name}` of the {lane} lane is down")
            .log(files::tail(&self.0.log(&name)));
        Err(if self.is_kept() {
            error.hint(format!("`stack up --topology {lane}` starts it again"))
        } else {
            error.hint(format!(
                "`stack logs --topology {lane} {name}` shows its whole log"
            ))
        })
    }

    /// Each service's log, from the last start. They stay after the services end. Those of
    /// containers are copied to `scratch`, and with `follow` they go on growing there.
    pub async fn logs(&self, scratch: &Path, follow: bool) -> Result<Vec<(String, PathBuf)>> {
        let kept = files::entries(&self.0.folder.join("logs"))?.into_iter();
        let mut logs: Vec<_> = kept
            .filter_map(|(name, path)| Some((name.strip_suffix(".log")?.to_owned(), path)))
            .collect();
        for ServiceStatus { name, id, .. } in self
            .services()
            .await?
            .into_iter()
            .filter(|service| service.in_container)
        {
            let path = scratch.join(&id);
            logs.retain(|(other, _)| *other != name);
            logs.push((name, path.clone()));
            std::fs::write(&path, "").at(&path)?;
            let copying = async move { engine::copy_log(&id, &path, follow).await };
            if follow {
                tokio::spawn(copying);
            } else {
                copying.await?;
            }
        }
        Ok(logs)
    }
}
