//! Choosing and building the images of a stack.

use super::compose::Compose;
use super::compose_file::{COMMIT_LABEL, commit_variable, image_of};
use super::engine::{self, Published};
use super::fixture_image;
use crate::error::{Result, failure, usage};
use crate::lane::{Build, Checkout, Origin, Pull, Rebuild, Service};
use crate::lock::Lock;
use crate::output::progress;
use crate::stack::confined::ConfinedFolder;
use crate::stack::deployment::Deployment;
use crate::stack::{FIXTURE, StackSpec};
use crate::{checkout, events, yaml};

/// How far back a branch is searched for a commit that has an image.
const COMMITS_SEARCHED: usize = 50;

pub struct Images<'a> {
    pub spec: &'a StackSpec,
    pub deployment: &'a Deployment,
    pub compose: &'a mut Compose,
    pub project: &'a str,
}

impl Images<'_> {
    /// Does all that `up` would not do for a service's image. Gives its commit, if one was chosen.
    pub async fn prepare(&mut self, service: &Service) -> Result<Option<String>> {
        let image = image_of(service);
        let reference = &image.reference;
        match &image.origin {
            _ if service.name == FIXTURE => self.build_fixture(reference).await?,
            Origin::Pulled(Pull::Never) => self.require(&service.name, reference).await?,
            Origin::Pulled(_) => {}
            Origin::LatestCommit(source, pull) => {
                let commit = self.newest_commit(reference, source, *pull).await?;
                self.set_commit(service, &commit);
                return Ok(Some(commit));
            }
            Origin::Built(build) if build.rebuild == Rebuild::Never => {
                self.require(&service.name, reference).await?
            }
            Origin::Built(build) => self.build_from_source(service, build).await?,
        }
        Ok(None)
    }

    fn set_commit(&mut self, service: &Service, commit: &str) {
        let variable = commit_variable(&service.name);
        self.compose.variables.insert(variable, commit.into());
    }

    /// An overlay may name another image, so with one it is for Compose to say.
    async fn require(&self, name: &str, reference: &str) -> Result<()> {
        if !self.spec.overlays.is_empty() || engine::image(reference).await?.is_some() {
            return Ok(());
        }
        let error = failure!(
            "the image {reference} for `{name}` is absent, and may be neither pulled nor built"
        );
        Err(error.hint("load it first, or change the pull policy or CF_COMPOSE_BUILD"))
    }

    /// Not every commit gets an image, and that of a new one takes a while to be published.
    async fn newest_commit(
        &self,
        repository: &str,
        source: &Checkout,
        pull: Pull,
    ) -> Result<String> {
        let settings = &self.spec.workspace.settings;
        let head = checkout::latest_commit(source, settings).await?;
        if is_available(repository, &head.commit, pull).await? {
            return Ok(head.commit);
        }
        let place = if pull == Pull::Never {
            "the engine"
        } else {
            "the registry"
        };
        if !head.is_branch {
            return Err(failure!(
                "{place} has no image {repository}:{}",
                head.commit
            ));
        }
        let history = checkout::first_parents(source, settings, COMMITS_SEARCHED).await?;
        for (age, commit) in history.iter().enumerate() {
            if *commit != head.commit && is_available(repository, commit, pull).await? {
                events::note(format!(
                    "{place} has no image of commit {:.12}, so that of {commit:.12} is \
                     tested, which is {age} before it",
                    head.commit
                ));
                return Ok(commit.clone());
            }
        }
        Err(failure!(
            "{place} has no image {repository}:{}, and none for the {} commits before it",
            head.commit,
            history.len().saturating_sub(1)
        ))
    }

    async fn build_fixture(&self, reference: &str) -> Result<()> {
        // Lanes side by side would build one image twice, and under the same name.
        let _lock = Lock::on(reference).await?;
        if engine::image(reference).await?.is_some() {
            return Ok(());
        }
        fixture_image::write_context(self.deployment, &self.spec.workspace.settings)?;
        self.build(FIXTURE, reference).await
    }

    async fn build_from_source(&mut self, service: &Service, build: &Build) -> Result<()> {
        let reference = &image_of(service).reference;
        let checkout = checkout::hold(&build.from, &self.spec.workspace.settings).await?;
        let folder = checkout::folder(&build.from, &self.spec.workspace.settings);
        ConfinedFolder::open(&folder)?.require(&build.dockerfile)?;
        self.set_commit(service, &checkout.commit);
        let _lock = Lock::on(reference).await?;
        let built_from = engine::image(reference)
            .await?
            .and_then(|image| image.config?.labels?.remove(COMMIT_LABEL));
        if build.rebuild == Rebuild::Always || built_from.as_ref() != Some(&checkout.commit) {
            self.build(&service.name, reference).await?;
        }
        Ok(())
    }

    async fn build(&self, service: &str, title: &str) -> Result<()> {
        let arguments = ["build", service];
        let building = self.compose.run(self.project, &arguments);
        progress::step(&format!("Build {title}"), building).await
    }

    /// Builds the services that overlays add with `build`, which `up` is told not to do.
    pub async fn build_overlays(&self, planned: &[Service]) -> Result<()> {
        let merged = self.compose.merged(self.project).await?;
        let merged: serde_json::Value = yaml::parse(&merged, "the merged Compose file")?;
        for (name, described) in merged["services"].as_object().into_iter().flatten() {
            if described.get("build").is_none() || described.get("profiles").is_some() {
                continue;
            }
            match planned.iter().find(|service| service.name == *name) {
                None => self.build(name, name).await?,
                Some(_) if name == FIXTURE => {}
                Some(service) if matches!(image_of(service).origin, Origin::Built(_)) => {}
                // The published image would be pulled and tested in its place.
                Some(_) => {
                    return Err(usage!("an overlay cannot give `{name}` a `build`").hint(
                        "build the image first, and give the overlay that `image` and \
                         `pull_policy: never`",
                    ));
                }
            }
        }
        Ok(())
    }
}

async fn is_available(repository: &str, commit: &str, pull: Pull) -> Result<bool> {
    let reference = format!("{repository}:{commit}");
    if pull != Pull::Always && engine::image(&reference).await?.is_some() {
        return Ok(true);
    }
    Ok(pull != Pull::Never && engine::published(&reference).await? != Published::No)
}
