//! A lane's running services: started or found, provisioned, and cleared away.

mod admin;
mod blueprint;
mod fixture;
mod inspect;
mod journal;
mod plan;
mod processes;
mod site;
mod vault;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub use blueprint::Blueprint;
pub use fixture::UPSTREAM_VARIABLE;
pub use inspect::Inspection;
use journal::{Live, Seat};
use processes::Processes;
use site::{Site, fixture_address};
use url::Url;

use crate::error::{Error, Result, failure, usage};
use crate::files::{self, Lock};
use crate::fixture::{ERA_PATH, Era};
use crate::http::{HeaderMap, Method};
use crate::mcp::Endpoint;
use crate::output::progress;
use crate::plugin::wit::lane::{Backend, Provisioned};
use crate::process::Group;
use crate::tools;

/// The service that the host adds to every plan.
pub const FIXTURE: &str = "fixture";
const MAIN_PORT: &str = "main";
/// Half the life of the tokens that a seat holds.
const SEAT_LIFE: Duration = Duration::from_secs(12 * 60 * 60);

/// One command at a time holds a lane's stack, since traffic changes what is in it.
pub struct Stack {
    pub blueprint: Arc<Blueprint>,
    site: Arc<Site>,
    processes: Processes,
    _lock: Lock,
}

impl Stack {
    /// The lane's own stack, whatever state it is in.
    pub async fn claim(blueprint: &Arc<Blueprint>, timeout: Duration) -> Result<Self> {
        Self::claim_folder(blueprint, blueprint.folder(), timeout).await
    }

    /// A stack that fits the settings. One that the user started with others is left alone.
    pub async fn claim_fitting(blueprint: &Arc<Blueprint>, timeout: Duration) -> Result<Self> {
        let stack = Self::claim(blueprint, timeout).await?;
        if !stack.is_up() || stack.fits() {
            return Ok(stack);
        }
        drop(stack);
        progress::note(&format!(
            "the {} stack that is up has other settings, so this run starts its own",
            blueprint.name()
        ));
        Self::claim_folder(blueprint, blueprint.second_folder(), timeout).await
    }

    /// Each of the lane's stacks that has ever been started.
    pub async fn claim_existing(
        blueprint: &Arc<Blueprint>,
        timeout: Duration,
    ) -> Result<Vec<Self>> {
        let mut stacks = Vec::new();
        for folder in [blueprint.folder(), blueprint.second_folder()]
            .into_iter()
            .filter(|folder| folder.exists())
        {
            stacks.push(Self::claim_folder(blueprint, folder, timeout).await?);
        }
        Ok(stacks)
    }

    async fn claim_folder(
        blueprint: &Arc<Blueprint>,
        folder: PathBuf,
        timeout: Duration,
    ) -> Result<Self> {
        files::make_private_dir(&folder)?;
        let _lock =
            Lock::take(&folder.join("lock"), &format!("the {} stack", blueprint.name())).await?;
        let site = Arc::new(blueprint.site(folder, timeout)?);
        Ok(Self { blueprint: blueprint.clone(), site, processes: Processes::default(), _lock })
    }

    fn inspect(&self) -> Inspection {
        Inspection(self.site.clone())
    }

    /// Whether `stack up` started it, and something of it still runs.
    pub fn is_up(&self) -> bool {
        self.inspect().is_up()
    }

    pub fn fits(&self) -> bool {
        let fingerprint = self.blueprint.fingerprint(&self.site);
        self.site.journal().live.kept_as == Some(fingerprint)
    }

    /// Makes the stack ready for traffic.
    pub async fn start(&self) -> Result<()> {
        if self.is_up() {
            self.check_services()?;
            // A run that was killed may have left another era.
            return self.set_era(Era::Dual).await;
        }
        progress::step(&format!("Start the {} lane", self.blueprint.name()), self.boot()).await
    }

    async fn boot(&self) -> Result<()> {
        let (blueprint, site) = (&self.blueprint, &self.site);
        let settings = &blueprint.workspace.settings;
        blueprint.require_programs().await?;
        // What a killed run left behind.
        if let Some(error) = self.stop_services().await.pop() {
            return Err(error);
        }
        let mut vault = std::mem::take(&mut *site.vault());
        let generated = vault.generate(&settings.state_dir(), &blueprint.plan.secrets).await;
        *site.vault() = vault;
        generated?;

        let services = blueprint.services()?;
        self.processes.start(site, &services, &blueprint.fixture, &settings.root).await?;
        if let Some(error) = self.undo().await.pop() {
            return Err(error.within("cannot remove what an earlier run left"));
        }
        let provisioned = blueprint.lane(site).provision().await?;

        let mut versions = BTreeMap::from_iter(provisioned.versions.clone());
        versions.insert(FIXTURE.into(), blueprint.fixture.version());
        for (service, executable) in processes::supplied_programs(&services) {
            let program = tools::executable(executable, &settings.root).await?;
            versions.insert(service.into(), processes::digest(&program)?);
        }
        site.record(|journal| {
            (journal.live.provisioned, journal.live.versions) = (Some(provisioned), versions)
        })
    }

    pub fn provisioned(&self) -> Result<Provisioned> {
        let provisioned = self.site.journal().live.provisioned.clone();
        provisioned
            .ok_or_else(|| failure!("the {} lane has not been started", self.blueprint.name()))
    }

    /// The versions of the parts under test.
    pub fn versions(&self) -> BTreeMap<String, String> {
        self.site.journal().live.versions.clone()
    }

    pub fn runtime(&self) -> &'static str {
        if self.site.attached_to.is_some() { "attach" } else { "process" }
    }

    /// A way in. Suites that run at the same time each ask for their own seat.
    pub async fn endpoint(&self, seat: u32) -> Result<Endpoint> {
        let (blueprint, provisioned) = (&self.blueprint, self.provisioned()?);
        let seat = if provisioned.seat_for_each { seat } else { 0 };
        let supplied = blueprint.workspace.settings.pick(&blueprint.plugin.manifest.secrets);
        let key = files::short_digest(format!(
            "{:?}",
            (seat, blueprint.needs_fixture, &blueprint.plugin.settings, supplied)
        ));
        let known = self.site.journal().live.seats.get(&key).cloned();
        if let Some(seat) =
            known.filter(|seat| seat.taken.elapsed().is_ok_and(|age| age < SEAT_LIFE))
        {
            return self.site.endpoint(&seat.target);
        }
        let target = blueprint.lane(&self.site).connect(&provisioned.state, seat).await?;
        let endpoint = self.site.endpoint(&target)?;
        self.site.record(|journal| {
            drop(journal.live.seats.insert(key, Seat { target, taken: SystemTime::now() }))
        })?;
        Ok(endpoint)
    }

    /// A way through the gateway to another server.
    pub async fn route_to(&self, backend: &Backend) -> Result<Endpoint> {
        self.site.endpoint(&self.blueprint.lane(&self.site).route_to(backend).await?)
    }

    /// A token for the user to keep. This writes nothing, so it need not wait for the stack.
    pub async fn issue_token(
        blueprint: &Blueprint,
        timeout: Duration,
        admin: bool,
        server_id: Option<&str>,
    ) -> Result<String> {
        let site =
            Arc::new(Site { read_only: true, ..blueprint.site(blueprint.folder(), timeout)? });
        let state = site
            .journal()
            .live
            .provisioned
            .as_ref()
            .map_or("null".into(), |provisioned| provisioned.state.clone());
        let name = blueprint.lane(&site).issue_token(&state, admin, server_id).await?;
        site.vault().get(&name).map(String::from)
    }

    /// The fixture's own endpoint: for one era, or for whichever is set.
    pub fn fixture_url(&self, era: Option<Era>) -> Result<Url> {
        self.site.url(&fixture_address(), &era.map_or("/mcp".into(), |era| format!("/{era}/mcp")))
    }

    /// Sets the era that the gateway finds its backend in.
    pub async fn set_era(&self, era: Era) -> Result<()> {
        if self.site.remote_fixture.is_some() && era != Era::Dual {
            return Err(usage!("the era of a fixture on another machine cannot be set")
                .hint("use --server-era dual"));
        }
        let fixture =
            Endpoint::new(self.site.url(&fixture_address(), ERA_PATH)?, self.site.timeout)?;
        let sending =
            fixture.send(fixture.request(Method::PUT, HeaderMap::new(), era.name().into()));
        match tokio::time::timeout(fixture.timeout, sending).await {
            Ok(Ok(response)) if response.status().is_success() => Ok(()),
            _ => Err(failure!("the fixture does not take the era {era}")),
        }
    }

    /// Has a later run stop this process, should this one be killed.
    pub fn watch_over(&self, group: Group) -> Result<()> {
        self.site.record(|journal| {
            journal.live.helpers.retain(Group::is_running);
            journal.live.helpers.push(group);
        })
    }

    /// Fails with the end of the log of a service that is down.
    pub fn check_services(&self) -> Result<()> {
        self.inspect().check_services(self.blueprint.name())
    }

    /// Leaves the stack running for later commands.
    pub fn keep(&self) -> Result<()> {
        let fingerprint = self.blueprint.fingerprint(&self.site);
        self.site.record(|journal| journal.live.kept_as = Some(fingerprint))?;
        self.processes.detach();
        Ok(())
    }

    /// Ends this command's use of the stack. One that the user started keeps running.
    pub async fn release(&self) -> Vec<Error> {
        if !self.is_up() {
            return self.tear_down().await;
        }
        match self.check_services() {
            Ok(()) => self.set_era(Era::Dual).await.err().into_iter().collect(),
            Err(_) => Vec::new(),
        }
    }

    /// Tries every step of the clean-up, and gives each failure.
    pub async fn tear_down(&self) -> Vec<Error> {
        let provisioning_began = !self.site.journal().live.ports.is_empty();
        let reachable =
            self.site.attached_to.is_some() || (provisioning_began && self.inspect().all_running());
        // Notes that cannot be acted on now stay in the journal, for the next start.
        let mut errors = if reachable { self.undo().await } else { Vec::new() };
        errors.extend(self.stop_services().await);
        errors
            .into_iter()
            .map(|error| error.within(format!("cleaning up the {} lane", self.blueprint.name())))
            .collect()
    }

    /// Deletes the data of a stack that is down.
    pub fn delete_data(&self) -> Result<()> {
        if self.site.attached_to.is_some() {
            return Ok(());
        }
        files::remove(&self.site.data_dir())?;
        self.site.record(|journal| journal.undo.clear())
    }

    async fn undo(&self) -> Vec<Error> {
        let notes = self.site.journal().undo.clone();
        let mut errors = Vec::new();
        for note in notes.iter().rev() {
            let undone = self.blueprint.lane(&self.site).undo(note).await;
            errors.extend(
                undone
                    .and_then(|()| {
                        self.site.record(|journal| journal.undo.retain(|other| other != note))
                    })
                    .err(),
            );
        }
        errors
    }

    async fn stop_services(&self) -> Vec<Error> {
        let mut errors = processes::stop(&self.site).await;
        if errors.is_empty() {
            // The working folders hold keys.
            errors.extend(files::remove(&self.site.work_dir()).err());
            errors.extend(self.site.record(|journal| journal.live = Live::default()).err());
        }
        errors
    }
}
