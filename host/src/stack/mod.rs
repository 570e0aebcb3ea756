//! A lane's running services: started or found, provisioned, and cleared away.

mod admin;
mod case;
mod config;
mod confined;
mod control;
mod deployment;
mod docker;
mod fixture;
mod inspect;
mod journal;
mod lifecycle;
mod plan;
mod processes;
mod provenance;
mod random_secret;
mod runtime;
mod spec;
mod tap;
mod vault;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub use case::Case;
use deployment::{Deployment, fixture_address};
pub use docker::{check_engine, find_compose};
pub use fixture::UPSTREAM_VARIABLE;
pub use inspect::{Inspection, ServiceStatus};
use journal::Seat;
pub use plan::check as check_plan;
use processes::Processes;
pub use runtime::{plan_lanes, plan_lanes_on, refuse_unstartable_default};
pub use spec::StackSpec;
pub use tap::Tap;
use url::Url;

use crate::error::{Result, failure};
use crate::events;
use crate::files::{self};
use crate::fixture::{ERA_PATH, Era};
use crate::lane::Layout;
use crate::lane::{Backend, Provisioned, Traffic};
use crate::lane::{Piece, Route};
use crate::lock::Lock;
use crate::plugin::Plugin;
use crate::workspace::Workspace;
use wire::Endpoint;
use wire::http::Method;
use wire::relay::ListenAddress;

/// The service that the host adds to every plan.
pub const FIXTURE: &str = "fixture";
const MAIN_PORT: &str = "main";
/// Half the life of the tokens that a seat holds.
const SEAT_LIFE: Duration = Duration::from_secs(12 * 60 * 60);

/// One command at a time holds a lane's stack, since traffic changes what is in it.
pub struct Stack {
    pub spec: Arc<StackSpec>,
    deployment: Arc<Deployment>,
    processes: Processes,
    _lock: Lock,
}

impl Stack {
    /// The lane's own stack, whatever state it is in.
    pub async fn claim(spec: &Arc<StackSpec>, timeout: Duration) -> Result<Self> {
        Self::claim_folder(spec, spec.folder(), timeout).await
    }

    /// A stack that fits the settings. One that the user started with others is left alone.
    pub async fn claim_fitting(spec: &Arc<StackSpec>, timeout: Duration) -> Result<Self> {
        let stack = Self::claim(spec, timeout).await?;
        if !stack.is_up().await? || stack.fits() {
            return Ok(stack);
        }
        drop(stack);
        events::note(format!(
            "the {} stack that is up has other settings or older code, so this run starts its own",
            spec.name()
        ));
        Self::claim_folder(spec, spec.second_folder(), timeout).await
    }

    /// Each of the lane's stacks that has ever been started.
    pub async fn claim_existing(spec: &Arc<StackSpec>, timeout: Duration) -> Result<Vec<Self>> {
        let mut stacks = Vec::new();
        for folder in [spec.folder(), spec.second_folder()]
            .into_iter()
            .filter(|folder| folder.exists())
        {
            stacks.push(Self::claim_folder(spec, folder, timeout).await?);
        }
        Ok(stacks)
    }

    async fn claim_folder(
        spec: &Arc<StackSpec>,
        folder: PathBuf,
        timeout: Duration,
    ) -> Result<Self> {
        files::make_private_dir(&folder)?;
        files::keep_out_of_git(&folder, "*\n")?;
        let _lock = Lock::take(&folder.join("lock"), &format!("the {} stack", spec.name())).await?;
        let deployment = Arc::new(spec.deployment(folder, timeout)?);
        Ok(Self {
            spec: spec.clone(),
            deployment,
            processes: Processes::default(),
            _lock,
        })
    }

    /// Whether the lane's stack was last started in containers, and has not been stopped.
    pub fn is_in_docker(workspace: &Workspace, lane: &Plugin) -> bool {
        let journal = journal::Journal::load(
            &workspace
                .settings
                .state_dir()
                .join("stacks")
                .join(&lane.manifest.name),
        );
        journal.is_ok_and(|journal| journal.live.containers.is_some())
    }

    pub fn inspect(&self) -> Inspection {
        Inspection(self.deployment.clone())
    }

    /// Whether `stack up` started it, and something of it still runs.
    pub async fn is_up(&self) -> Result<bool> {
        self.inspect().is_up().await
    }

    /// Whether anything was started for it, and has not been stopped.
    pub fn has_services(&self) -> bool {
        let live = &self.deployment.journal().live;
        !live.services.is_empty() || live.containers.is_some()
    }

    /// Overlays and ports count only where this command names some.
    pub fn fits(&self) -> bool {
        let spec = &self.spec;
        let fingerprint = self.spec.fingerprint(&self.deployment);
        let same_ports = spec
            .fixed_ports
            .iter()
            .all(|(address, port)| self.deployment.port(address).is_ok_and(|own| own == *port));
        let live = &self.deployment.journal().live;
        live.kept_as == Some(fingerprint)
            && same_ports
            && (spec.overlays.is_empty() || live.overlays == spec.overlays_digest())
    }

    pub fn provisioned(&self) -> Result<Provisioned> {
        let provisioned = self.deployment.journal().live.provisioned.clone();
        provisioned.ok_or_else(|| failure!("the {} lane has not been started", self.spec.name()))
    }

    /// The versions of the parts under test.
    pub fn versions(&self) -> BTreeMap<String, String> {
        self.deployment.journal().live.versions.clone()
    }

    /// The runtime, the paths of what is under test, and the images that are not.
    pub fn setting(&self) -> BTreeMap<String, String> {
        let live = &self.deployment.journal().live;
        let images = live
            .images
            .iter()
            .map(|(service, digest)| (format!("image {service}"), digest.clone()));
        let mut setting: BTreeMap<_, _> = images.collect();
        for (service, path) in &live.paths {
            setting.insert(format!("path of {service}"), path.clone());
        }
        if let Some(provisioned) = &live.provisioned {
            setting.extend(provisioned.remarks.clone());
        }
        setting.insert("runtime".into(), live.runtime.clone());
        setting
    }

    /// The URL and credential with which a client reaches this lane. Suites that run at the same
    /// time each ask for their own seat.
    pub async fn endpoint(&self, seat: u32) -> Result<Endpoint> {
        self.endpoint_for(self.spec.traffic, seat).await
    }

    pub async fn endpoint_for(&self, traffic: Traffic, seat: u32) -> Result<Endpoint> {
        self.deployment
            .endpoint(&self.route_for(traffic, seat).await?)
    }

    /// What the lane says of its first seat.
    pub async fn route(&self) -> Result<Route> {
        self.route_for(self.spec.traffic, 0).await
    }

    async fn route_for(&self, traffic: Traffic, seat: u32) -> Result<Route> {
        let lane = self.spec.lane(&self.deployment, traffic);
        let provisioned = self.provisioned()?;
        let seat = if provisioned.seat_for_each { seat } else { 0 };
        let connecting = async { lane.connect(&provisioned.state, seat).await.map(Some) };
        Ok(self
            .seat(&format!("{traffic:?} {seat}"), connecting)
            .await?
            .expect("`connect` always gives a target"))
    }

    /// The same with another kind of credential, if the lane has it.
    pub async fn endpoint_as(&self, identity: &str) -> Result<Option<Endpoint>> {
        let traffic = self.spec.traffic;
        let state = self.provisioned()?.state;
        let lane = self.spec.lane(&self.deployment, traffic);
        let name = format!("{traffic:?} as {identity}");
        let route = self.seat(&name, lane.connect_as(&state, identity)).await?;
        route
            .map(|route| self.deployment.endpoint(&route))
            .transpose()
    }

    /// The same with another layout behind the gateway, until [`Self::remove_layouts`].
    pub async fn connect_to(&self, layout: Layout) -> Result<Option<(Endpoint, Route)>> {
        let state = self.provisioned()?.state;
        let earlier_notes = self.deployment.journal().undo.len();
        let lane = self.spec.lane(&self.deployment, self.spec.traffic);
        let connected = self.watched(lane.connect_to(&state, layout)).await;
        self.deployment.record(|journal| {
            for note in journal.undo.iter_mut().skip(earlier_notes) {
                note.is_brief = true;
            }
        })?;
        let Some(route) = connected? else {
            return Ok(None);
        };
        Ok(Some((self.deployment.endpoint(&route)?, route)))
    }

    /// A stack that stays up keeps its seats, which makes later commands quick.
    async fn seat(
        &self,
        name: &str,
        connect: impl Future<Output = Result<Option<Route>>>,
    ) -> Result<Option<Route>> {
        let plugin = &self.spec.plugin;
        let supplied = self.spec.workspace.settings.pick(&plugin.manifest.secrets);
        let key = files::short_digest(format!("{:?}", (name, &plugin.settings, supplied)));
        let known = self.deployment.journal().live.seats.get(&key).cloned();
        if let Some(seat) =
            known.filter(|seat| seat.taken.elapsed().is_ok_and(|age| age < SEAT_LIFE))
        {
            return Ok(Some(seat.target));
        }
        let Some(target) = self.watched(connect).await? else {
            return Ok(None);
        };
        let seat = Seat {
            target: target.clone(),
            taken: SystemTime::now(),
        };
        self.deployment.record(|journal| {
            journal.live.seats.insert(key, seat);
        })?;
        Ok(Some(target))
    }

    /// The same with another server behind the gateway.
    pub async fn route_to(&self, backend: Backend) -> Result<Endpoint> {
        self.deployment.endpoint(
            &self
                .spec
                .lane(&self.deployment, self.spec.traffic)
                .route_to(backend)
                .await?,
        )
    }

    /// A token for the user to keep. This writes nothing, so it need not wait for the stack.
    pub async fn issue_token(
        spec: &StackSpec,
        timeout: Duration,
        admin: bool,
        server_id: Option<&str>,
    ) -> Result<String> {
        let deployment = Arc::new(Deployment {
            read_only: true,
            ..spec.deployment(spec.folder(), timeout)?
        });
        let state = deployment
            .journal()
            .live
            .provisioned
            .as_ref()
            .map_or("null".into(), |provisioned| provisioned.state.clone());
        let name = spec
            .lane(&deployment, spec.traffic)
            .issue_token(&state, admin, server_id)
            .await?;
        deployment.vault().get(&name).map(String::from)
    }

    /// The fixture's own endpoint: for one era, or for whichever is set.
    pub fn fixture_url(&self, era: Option<Era>) -> Result<Url> {
        self.deployment.url(
            &fixture_address(),
            &era.map_or("/mcp".into(), |era| format!("/{era}/mcp")),
        )
    }

    /// Sets the era that the gateway finds its backend in.
    pub async fn set_era(&self, era: Era) -> Result<()> {
        if self.deployment.remote_fixture.is_some() && era != Era::Dual {
            return Err(
                failure!("the era of a fixture on another machine cannot be set")
                    .hint("use --server-era dual"),
            );
        }
        let control = self.control(ERA_PATH)?;
        match control.ask(Method::PUT, era.name().into()).await {
            Some(_) => Ok(()),
            None => Err(failure!("the fixture does not take the era {era}")),
        }
    }

    /// Fails with the end of the log of a service that is down.
    pub async fn check_services(&self) -> Result<()> {
        self.inspect().check_services(self.spec.name()).await
    }

    /// Drops `work` if a service ends meanwhile. The others may go on answering, but so slowly that
    /// every request runs into its deadline.
    pub async fn watched<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let watching = async {
            loop {
                tokio::time::sleep(Duration::from_secs(1)).await;
                self.check_services().await?;
            }
        };
        tokio::select! {
            biased;
            outcome = work => outcome,
            down = watching => down,
        }
    }

    /// Where something on this machine must listen for the gateway to reach it.
    pub async fn callback_address(&self) -> Result<ListenAddress> {
        let Some(containers) = self.deployment.journal().live.containers.clone() else {
            return Ok(ListenAddress::loopback());
        };
        if !fixture::RUNS_IN_CONTAINERS {
            return Ok(ListenAddress {
                name: deployment::HOST_FROM_CONTAINER.into(),
                ..ListenAddress::loopback()
            });
        }
        let gateway = docker::engine::containers(&containers.project)
            .await?
            .into_iter()
            .find_map(|container| container.gateway);
        let address = gateway
            .ok_or_else(|| failure!("the stack's network has no address for this machine"))?;
        Ok(ListenAddress {
            address,
            name: address.to_string(),
        })
    }

    /// The text of one of the plan's templates, secrets and all.
    pub fn render(&self, template: &[Piece]) -> Result<String> {
        self.deployment.render(template, None)
    }
}
