//! Each part of `check`, on a target that is up.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OnceCell;
use wire::{Endpoint, Pace, Revision, http};

use super::plan::Plan;
use super::verdicts::Verdicts;
use super::{calls, contract, gateway, official};
use crate::catalog::{Contract, Inventory};
use crate::check::{Check, CheckId, STDOUT_ROW, Status};
use crate::commands::scenario::ScenarioRun;
use crate::error::Result;
use crate::events;
use crate::gate::Subject;
use crate::part::Part;
use crate::plugin::{Kind, Plugin};
use crate::probe;
use crate::scenario::{self, Loaded};
use crate::target::Target;
use crate::workspace::Workspace;

/// Between two requests to a server on another machine.
const REMOTE_GAP: Duration = Duration::from_millis(50);
pub const NO_ITEMS: &str = "the target lists no tool, prompt or resource";

pub struct Checker<'a> {
    pub workspace: &'a Workspace,
    pub plan: &'a Plan<'a>,
    /// The target, and then the lane that it is held against, if any.
    pub targets: &'a [Target],
    pub endpoint: Endpoint,
    pub revision: Revision,
    inventory: OnceCell<Inventory>,
}

/// Whether a part has had anything to do.
pub enum Outcome {
    Ran,
    Skipped(String),
}

impl<'a> Checker<'a> {
    pub fn new(
        workspace: &'a Workspace,
        plan: &'a Plan<'a>,
        targets: &'a [Target],
        mut endpoint: Endpoint,
        revision: Revision,
    ) -> Self {
        if endpoint.features().http {
            let gap = if is_remote(&endpoint) {
                REMOTE_GAP
            } else {
                Duration::ZERO
            };
            endpoint.pace = Some(Arc::new(Pace::new(gap)));
        }
        Self {
            workspace,
            plan,
            targets,
            endpoint,
            revision,
            inventory: OnceCell::new(),
        }
    }

    pub async fn run(&self, contract: Option<Contract>, verdicts: &mut Verdicts<'_>) -> Result<()> {
        if !self.plan.choice.is_empty() && self.inventory().await?.gaps().is_empty() {
            self.plan.choice.check_names(self.inventory().await?)?;
        }
        for &part in &self.plan.parts {
            tracing::info!("running the part {}", part.name());
            let outcome = Box::pin(self.run_part(part, contract.as_ref(), verdicts)).await?;
            if let Outcome::Skipped(reason) = outcome {
                verdicts.skip(part, &self.revision, &reason);
            }
        }
        self.noise(verdicts).await
    }

    pub fn target(&self) -> &Target {
        &self.targets[0]
    }

    pub async fn inventory(&self) -> Result<&Inventory> {
        let read = || Inventory::read(self.target(), &self.endpoint, &self.revision);
        self.inventory.get_or_try_init(read).await
    }

    pub fn plugin(&self, kind: Kind, name: &str) -> Result<Arc<Plugin>> {
        let plugin = self.workspace.plugins.find(kind, name)?;
        events::tested([plugin.fact()]);
        Ok(plugin)
    }

    pub fn subject(&self, part: Part, folder: &str, revision: &Revision) -> Subject {
        let target = self.target().name();
        let name = part.name();
        let changes = [("only", Some(name.as_str())), ("skip", None)];
        Subject {
            row_prefix: format!("{name}::{target}::"),
            folds_skips: part == Part::Protocol && !self.plan.filter.is_set(),
            command: Some(self.workspace.invocation.again("check", &changes)),
            ..self.target().subject(folder, revision)
        }
    }

    async fn run_part(
        &self,
        part: Part,
        contract: Option<&Contract>,
        verdicts: &mut Verdicts<'_>,
    ) -> Result<Outcome> {
        let mut subject = self.subject(part, &part.baseline_folder(), &self.revision);
        let outcome = match part {
            Part::Probe => self.probe(&mut subject).await,
            Part::Protocol => {
                let packs = self.plan.pack_scenarios(&scenario::usual_packs())?;
                self.scenarios(packs, part, &mut subject).await
            }
            Part::Scenarios => {
                let own = self.plan.own_scenarios()?;
                self.scenarios(own, part, &mut subject).await
            }
            Part::Catalog => self.catalog(&mut subject).await,
            Part::Calls => calls::run(self, &mut subject).await,
            // These submit subjects of their own.
            Part::Contract => {
                let contract = contract.expect("it is read for this part");
                return contract::run(self, contract, verdicts).await;
            }
            Part::Conformance => return official::run(self, verdicts).await,
            Part::Gateway => return gateway::run(self, verdicts).await,
        };
        if part == Part::Probe && !probe::has_pass(&subject) {
            verdicts.forbid_bless();
        }

        self.submit(subject, outcome, verdicts).await
    }

    pub async fn submit(
        &self,
        subject: Subject,
        outcome: Result<Outcome>,
        verdicts: &mut Verdicts<'_>,
    ) -> Result<Outcome> {
        // A gateway whose backend has died still answers, with errors that look like findings.
        self.target().check_services().await?;
        if !matches!(outcome, Ok(Outcome::Skipped(_))) {
            verdicts.add(subject, outcome.is_ok()).await?;
        }
        outcome
    }

    async fn probe(&self, subject: &mut Subject) -> Result<Outcome> {
        let plugin = self.plugin(Kind::Probe, "mcp-probe")?;
        let calls = probe::Calls {
            named: None,
            excluded: self.plan.choice.excluded.clone(),
        };
        let endpoint = self.endpoint.clone();
        probe::run(
            &plugin,
            self.target(),
            endpoint,
            self.revision.clone(),
            calls,
            subject,
        )
        .await?;
        // That row is made last, when all parts have run.
        subject.foreign_rows.push(STDOUT_ROW);
        Ok(Outcome::Ran)
    }

    async fn scenarios(
        &self,
        scenarios: Vec<Loaded>,
        part: Part,
        subject: &mut Subject,
    ) -> Result<Outcome> {
        if scenarios.is_empty() {
            let reason = "the project has none; put them in the folder `scenarios`, or name them with --scenarios";
            return Ok(Outcome::Skipped(reason.into()));
        }
        let are_own = part == Part::Scenarios;
        if are_own {
            self.target().end_shared_state().await?;
        }
        let run = ScenarioRun::new(scenarios, are_own, self.plan.tokens.clone());
        run.play(
            self.target(),
            self.endpoint.clone(),
            self.revision.clone(),
            subject,
        )
        .await?;
        Ok(Outcome::Ran)
    }

    async fn catalog(&self, subject: &mut Subject) -> Result<Outcome> {
        let inventory = self.inventory().await?;
        if inventory.items.is_empty() && inventory.problems.is_empty() {
            return Ok(Outcome::Skipped(NO_ITEMS.into()));
        }
        subject.records_passes = false;
        subject.checks = inventory
            .lint(&self.plugin(Kind::Linter, "mcp-catalog")?)
            .await?;
        // Behind a lane, advice would be for the authors of the fixture.
        if self.target().stack().is_some() {
            subject
                .checks
                .retain(|check| check.status != Status::Warning);
        }

        Ok(Outcome::Ran)
    }

    /// One row for all that a stdio server has written besides messages, and that no call is blamed for.
    async fn noise(&self, verdicts: &mut Verdicts<'_>) -> Result<()> {
        if self.endpoint.features().http {
            return Ok(());
        }
        let target = self.target();
        let mut subject = Subject::of_command("probe", &self.revision, target.name());
        subject.row_prefix = format!("server::{}::", target.name());
        subject.selected = Some(BTreeSet::new());
        subject.command = Some(self.workspace.invocation.again("check", &[]));
        target.add_noise_to(&mut subject).await?;

        let has_seen_all = [Part::Probe, Part::Protocol, Part::Calls]
            .iter()
            .all(|part| self.plan.has(*part));
        if subject.checks.is_empty() {
            if !has_seen_all || self.plan.filter.is_set() {
                return Ok(());
            }
            let id = CheckId::new(STDOUT_ROW, STDOUT_ROW);
            subject.checks.push(Check::new(id, Status::Success, ""));
        }
        verdicts.add(subject, true).await
    }
}

pub fn is_remote(endpoint: &Endpoint) -> bool {
    endpoint.features().http && !http::is_loopback(&endpoint.url)
}
