//! Starting a stack, and taking it down again.

use std::collections::BTreeMap;

use super::docker::{self, engine};
use super::journal::Live;
use super::{FIXTURE, Stack, processes};
use crate::error::{Error, Result};
use crate::events;
use crate::fixture::Era;
use crate::lane::Runtime;
use crate::lane::{Address, Origin, Pull, Service};
use crate::output::progress;
use crate::process::Port;
use crate::{files, tools};

impl Stack {
    /// Makes the stack ready for traffic.
    pub async fn start(&self) -> Result<()> {
        if self.is_up().await? {
            self.check_services().await?;
            // A run that was killed may have left another era.
            return self.set_era(Era::Dual).await;
        }
        progress::step(
            &format!("Start the {} lane", self.blueprint.name()),
            self.boot(),
        )
        .await
    }

    async fn boot(&self) -> Result<()> {
        let (blueprint, site) = (&self.blueprint, &self.site);
        let settings = &blueprint.workspace.settings;
        let (as_processes, in_containers) = blueprint.services()?;
        let mut versions = BTreeMap::from([(FIXTURE.into(), blueprint.fixture.version())]);
        // What cannot be installed is missed before anything is.
        for (service, executable) in processes::supplied_programs(&as_processes) {
            versions.insert(
                service.into(),
                processes::digest(&tools::executable(executable, &settings.root).await?)?,
            );
        }
        // What a killed run left behind.
        self.stop_services().await.pop().map_or(Ok(()), Err)?;
        files::remove(&site.folder.join("logs"))?;
        let mut vault = std::mem::take(&mut *site.vault());
        let generated = vault
            .generate(&blueprint.secrets_dir(), &blueprint.plan.secrets)
            .await;
        *site.vault() = vault;
        generated?;

        let _claims = self.choose_ports(as_processes.iter().chain(&in_containers))?;
        self.watched(
            self.processes
                .start(site, &as_processes, &blueprint.fixture, &settings.root),
        )
        .await?;
        let mut images = BTreeMap::new();
        if !in_containers.is_empty() {
            images = docker::start(blueprint, site, &in_containers).await?;
        }
        // An image that is taken as it is found, such as Redis, is not what is under test.
        let is_under_test = |service: &&Service| {
            service
                .image
                .as_ref()
                .is_some_and(|image| image.origin != Origin::Pulled(Pull::Missing))
        };
        versions.extend(
            in_containers
                .iter()
                .filter(is_under_test)
                .filter_map(|service| images.remove_entry(&service.name)),
        );

        self.undo().await.pop().map_or(Ok(()), |error| {
            Err(error.within("cannot remove what an earlier run left"))
        })?;
        let provisioned = self
            .watched(blueprint.lane(site, blueprint.traffic).provision())
            .await?;
        versions.extend(provisioned.versions.clone());
        site.record(|journal| {
            (
                journal.live.provisioned,
                journal.live.versions,
                journal.live.images,
            ) = (Some(provisioned), versions, images)
        })
    }

    fn choose_ports<'a>(&self, services: impl Iterator<Item = &'a Service>) -> Result<Vec<Port>> {
        let (mut claims, mut ports) = (Vec::new(), BTreeMap::<_, BTreeMap<_, _>>::new());
        // The first stack has the fixed ports, so a second cannot.
        let fixed_ports = Some(&self.blueprint.fixed_ports)
            .filter(|_| self.site.folder == self.blueprint.folder());
        for service in services {
            for name in &service.ports {
                let address = Address {
                    service: service.name.clone(),
                    port: name.clone(),
                };
                let port = match fixed_ports.and_then(|fixed| fixed.get(&address)) {
                    Some(&number) => {
                        Port::fixed(number).map_err(|error| error.within(&service.name))?
                    }
                    None => Port::free()?,
                };
                ports
                    .entry(address.service)
                    .or_default()
                    .insert(address.port, port.number);
                claims.push(port);
            }
        }
        let runtime = self.blueprint.runtime.name().into();
        self.site
            .record(|journal| (journal.live.runtime, journal.live.ports) = (runtime, ports))?;
        Ok(claims)
    }

    /// Leaves the stack running for later commands.
    pub fn keep(&self) -> Result<()> {
        let (fingerprint, overlays) = (
            self.blueprint.fingerprint(&self.site),
            self.blueprint.overlays_digest(),
        );
        self.site.record(|journal| {
            (journal.live.kept_as, journal.live.overlays) = (Some(fingerprint), overlays)
        })?;
        self.processes.detach();
        Ok(())
    }

    /// Ends this command's use of the stack. One that the user started keeps running.
    pub async fn release(&self) -> Vec<Error> {
        if !self.inspect().is_kept() {
            return self.tear_down().await;
        }
        match self.check_services().await {
            Ok(()) => self.set_era(Era::Dual).await.err().into_iter().collect(),
            Err(_) => Vec::new(),
        }
    }

    /// Tries every step of the clean-up, and gives each failure.
    pub async fn tear_down(&self) -> Vec<Error> {
        // If the engine cannot be asked, stopping the services says so.
        let services = self.inspect().services().await.unwrap_or_default();
        let running = services.iter().filter(|service| service.running).count();
        let attached = self.blueprint.runtime == Runtime::Attach;
        let can_undo = self.blueprint.standing_in_for.is_none() && (attached || running > 0);
        let mut errors = if can_undo {
            self.undo().await
        } else {
            Vec::new()
        };
        // A service that is down cannot be asked. Its notes stay in the journal.
        if !attached && running < services.len() && !std::mem::take(&mut errors).is_empty() {
            events::note(
                "what this stack was given is removed at its next start, as a service is down",
            );
        }
        errors.extend(self.stop_services().await);
        errors
            .into_iter()
            .map(|error| error.within(format!("cleaning up the {} lane", self.blueprint.name())))
            .collect()
    }

    /// Deletes the data of a stack that is down.
    pub async fn delete_data(&self) -> Result<()> {
        if self.blueprint.runtime == Runtime::Attach {
            return Ok(());
        }
        let projects = self.site.journal().projects.clone();
        for project in &projects {
            engine::remove_volumes(project).await?;
        }
        files::remove(&self.site.data_dir())?;
        self.site
            .record(|journal| (journal.undo, journal.projects) = Default::default())
    }

    async fn undo(&self) -> Vec<Error> {
        let (blueprint, site) = (&self.blueprint, &self.site);
        let runtime = if site.attached_to.is_some() {
            Runtime::Attach.name().into()
        } else {
            site.journal().live.runtime.clone()
        };
        let notes: Vec<_> = site
            .journal()
            .undo
            .iter()
            .filter(|note| note.runtime == runtime)
            .cloned()
            .collect();
        let mut errors = Vec::new();
        for note in notes.iter().rev() {
            let undone = blueprint
                .lane(site, blueprint.traffic)
                .undo(&note.text)
                .await;
            errors.extend(
                undone
                    .and_then(|()| {
                        site.record(|journal| journal.undo.retain(|other| other != note))
                    })
                    .err(),
            );
        }
        errors
    }

    async fn stop_services(&self) -> Vec<Error> {
        let mut errors = processes::stop(&self.site).await;
        let containers = self.site.journal().live.containers.clone();
        if let Some(containers) = containers {
            errors.extend(
                engine::remove_containers(&containers, &self.site.folder.join("logs"))
                    .await
                    .unwrap_or_else(|error| vec![error]),
            );
        }
        if errors.is_empty() {
            // The working folders hold keys.
            errors.extend(files::remove(&self.site.work_dir()).err());
            errors.extend(
                self.site
                    .record(|journal| journal.live = Live::default())
                    .err(),
            );
        }
        errors
    }
}
