//! Starting a stack, and taking it down again.

use std::collections::BTreeMap;

use super::docker::{self, engine};
use super::journal::{Live, Note, Ports};
use super::{FIXTURE, Stack, StackSpec, processes, provenance};
use crate::error::{Error, Result, first_error};
use crate::fixture::Era;
use crate::lane::{Address, Origin, Pull, Runtime, Service, Traffic};
use crate::output::progress;
use crate::process::Port;
use crate::{events, files};

impl Stack {
    /// Makes the stack ready for traffic.
    pub async fn start(&self) -> Result<()> {
        if !self.is_up().await? {
            let description = format!("Start the {} lane", self.spec.name());
            return progress::step(&description, self.boot()).await;
        }
        self.check_services().await?;
        // The last run may have been killed.
        self.reset().await?;
        if self.spec.traffic != Traffic::Any {
            self.deployment
                .record(|journal| journal.live.needs_reset = true)?;
        }
        Ok(())
    }

    async fn boot(&self) -> Result<()> {
        let deployment = &self.deployment;
        let root = &self.spec.workspace.settings.root;
        // What cannot be installed is missed before anything is.
        let supplied = provenance::of(&self.spec.services()?.0, root).await?;
        // What a killed run left behind.
        first_error(self.stop_services().await)?;
        files::remove(&deployment.folder.join("logs"))?;
        let spec = &self.spec.with_help(self.ask_for_help().await?).await?;
        let (as_processes, in_containers) = spec.services()?;
        self.generate_secrets(spec).await?;

        let _claims = self.choose_ports(as_processes.iter().chain(&in_containers))?;
        self.watched(
            self.processes
                .start(deployment, &as_processes, &spec.fixture, root),
        )
        .await?;
        let mut images = BTreeMap::new();
        if !in_containers.is_empty() {
            images = docker::start(spec, deployment, &in_containers).await?;
        }
        first_error(self.undo().await)
            .map_err(|error| error.within("cannot remove what an earlier run left"))?;
        let provisioned = self
            .watched(spec.lane(deployment, spec.traffic).provision())
            .await?;

        deployment.record(|journal| {
            let live = &mut journal.live;
            live.versions.insert(FIXTURE.into(), spec.fixture.version());
            for own in supplied {
                live.paths
                    .insert(own.service.clone(), own.path.display().to_string());
                live.versions.insert(own.service, own.version);
            }
            for service in in_containers
                .iter()
                .filter(|service| is_under_test(service))
            {
                live.versions.extend(images.remove_entry(&service.name));
            }
            live.versions.extend(provisioned.versions.clone());
            live.images = images;
            live.provisioned = Some(provisioned);
        })
    }

    async fn ask_for_help(&self) -> Result<BTreeMap<String, String>> {
        let (as_processes, in_containers) = self.spec.services()?;
        let mut help = processes::help(&as_processes, &self.spec.workspace.settings.root).await?;
        if in_containers.iter().any(|service| service.asks_help) {
            help.extend(docker::help(&self.spec, &self.deployment, &in_containers).await?);
        }
        self.deployment.journal().live.help = help.clone();
        Ok(help)
    }

    async fn generate_secrets(&self, spec: &StackSpec) -> Result<()> {
        let mut vault = self.deployment.vault().clone();
        vault
            .generate(&spec.secrets_dir(), &spec.plan.secrets)
            .await?;
        *self.deployment.vault() = vault;
        Ok(())
    }

    fn choose_ports<'a>(&self, services: impl Iterator<Item = &'a Service>) -> Result<Vec<Port>> {
        let mut claims = Vec::new();
        let mut ports = Ports::new();
        // The first stack has the fixed ports, so a second cannot.
        let is_first = self.deployment.folder == self.spec.folder();
        for service in services {
            for name in &service.ports {
                let address = Address {
                    service: service.name.clone(),
                    port: name.clone(),
                };
                let port = match self.spec.fixed_ports.get(&address) {
                    Some(&number) if is_first => {
                        Port::fixed(number).map_err(|error| error.within(&service.name))?
                    }
                    _ => Port::free()?,
                };
                ports
                    .entry(address.service)
                    .or_default()
                    .insert(address.port, port.number);
                claims.push(port);
            }
        }
        self.deployment.record(|journal| {
            journal.live.runtime = self.spec.runtime.name().into();
            journal.live.ports = ports;
        })?;
        Ok(claims)
    }

    /// Leaves the stack running for later commands.
    pub fn keep(&self) -> Result<()> {
        let fingerprint = self.spec.fingerprint(&self.deployment);
        self.deployment.record(|journal| {
            journal.live.kept_as = Some(fingerprint);
            journal.live.overlays = self.spec.overlays_digest();
        })?;
        self.processes.detach();
        Ok(())
    }

    /// Ends this command's use of the stack. One that the user started keeps running.
    pub async fn release(&self) -> Vec<Error> {
        if !self.inspect().is_kept() {
            return self.tear_down().await;
        }
        if self.check_services().await.is_err() {
            return Vec::new();
        }
        Vec::from_iter(self.reset().await.err())
    }

    /// Undoes what tests change in a stack that outlives them.
    async fn reset(&self) -> Result<()> {
        self.set_era(Era::Dual).await?;
        self.stop_tap().await;
        self.close_cases().await;
        self.remove_layouts().await?;
        if !self.deployment.journal().live.needs_reset {
            return Ok(());
        }
        let state = self.provisioned()?.state;
        self.spec
            .lane(&self.deployment, self.spec.traffic)
            .reset(&state)
            .await?;
        self.deployment
            .record(|journal| journal.live.needs_reset = false)
    }

    /// Tries every step of the clean-up, and gives each failure.
    pub async fn tear_down(&self) -> Vec<Error> {
        let mut errors = self.undo_while_up().await;
        errors.extend(self.stop_services().await);
        let what = format!("cleaning up the {} lane", self.spec.name());
        errors
            .into_iter()
            .map(|error| error.within(&what))
            .collect()
    }

    /// A service that is down cannot be asked. The notes for it stay in the journal.
    async fn undo_while_up(&self) -> Vec<Error> {
        if self.spec.standing_in_for.is_some() {
            return Vec::new();
        }
        if self.spec.runtime == Runtime::Attach {
            return self.undo().await;
        }
        // If the engine cannot be asked, stopping the services says so.
        let services = self.inspect().services().await.unwrap_or_default();
        if !services.iter().any(|service| service.running) {
            return Vec::new();
        }
        let errors = self.undo().await;
        if errors.is_empty() || services.iter().all(|service| service.running) {
            return errors;
        }
        events::note(
            "what this stack was given is removed at its next start, as a service is down",
        );
        Vec::new()
    }

    /// Deletes the data of a stack that is down.
    pub async fn delete_data(&self) -> Result<()> {
        if self.spec.runtime == Runtime::Attach {
            return Ok(());
        }
        let projects = self.deployment.journal().projects.clone();
        for project in &projects {
            engine::remove_volumes(project).await?;
        }
        files::remove(&self.deployment.data_dir())?;
        self.deployment.record(|journal| {
            journal.undo.clear();
            journal.projects.clear();
        })
    }

    async fn undo(&self) -> Vec<Error> {
        let runtime = match self.deployment.attached_to {
            Some(_) => Runtime::Attach.name().into(),
            None => self.deployment.journal().live.runtime.clone(),
        };
        let notes = self.deployment.journal().undo.clone();
        let mut errors = Vec::new();
        for note in notes.iter().rev().filter(|note| note.runtime == runtime) {
            errors.extend(self.undo_note(note).await.err());
        }
        errors
    }

    pub async fn remove_layouts(&self) -> Result<()> {
        let notes = self.deployment.journal().undo.clone();
        for note in notes.iter().rev().filter(|note| note.is_brief) {
            self.undo_note(note).await?;
        }
        Ok(())
    }

    async fn undo_note(&self, note: &Note) -> Result<()> {
        let lane = self.spec.lane(&self.deployment, self.spec.traffic);
        lane.undo(&note.text).await?;
        self.deployment
            .record(|journal| journal.undo.retain(|other| other != note))
    }

    async fn stop_services(&self) -> Vec<Error> {
        let deployment = &self.deployment;
        let mut errors = processes::stop(deployment).await;
        let containers = deployment.journal().live.containers.clone();
        if let Some(containers) = containers {
            match engine::remove_containers(&containers, &deployment.folder.join("logs")).await {
                Ok(failed) => errors.extend(failed),
                Err(error) => errors.push(error),
            }
        }
        if errors.is_empty() {
            // The working folders hold keys.
            errors.extend(files::remove(&deployment.work_dir()).err());
            errors.extend(
                deployment
                    .record(|journal| journal.live = Live::default())
                    .err(),
            );
        }
        errors
    }
}

/// An image that is taken as it is found, such as Redis, is not.
fn is_under_test(service: &Service) -> bool {
    let image = service.image.as_ref();
    image.is_some_and(|image| image.origin != Origin::Pulled(Pull::Missing))
}
