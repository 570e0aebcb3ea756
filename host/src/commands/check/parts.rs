//! Each part of `check`, on a target that is up.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OnceCell;
use wire::{Endpoint, Pace, Revision, http};

use super::plan::Plan;
use super::verdicts::Verdicts;
use super::{gateway, official};
use crate::calls::{self, Identity};
use crate::catalog::{Contract, Inventory};
use crate::check::{Check, CheckId, STDOUT_ROW, Status};
use crate::commands::probe;
use crate::commands::scenario::ScenarioRun;
use crate::error::Result;
use crate::events;
use crate::gate::Subject;
use crate::part::Part;
use crate::plugin::{self, Kind, Plugin};
use crate::scenario::{self, Loaded};
use crate::target::{TARGET_OPTIONS, Target};
use crate::workspace::Workspace;

/// Between two requests to a server on another machine.
const REMOTE_GAP: Duration = Duration::from_millis(50);
const NO_ITEMS: &str = "the target lists no tool, prompt or resource";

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
            let outcome = match (part, &contract) {
                (Part::Contract, Some(contract)) => self.contract(contract, verdicts).await?,
                (Part::Conformance, _) => Box::pin(official::run(self, verdicts)).await?,
                (Part::Gateway, _) => Box::pin(gateway::run(self, verdicts)).await?,
                _ => Box::pin(self.with_baseline(part, verdicts)).await?,
            };
            if let Outcome::Skipped(reason) = outcome {
                verdicts.skip(part, &self.revision, &reason);
            }
        }
        self.noise(verdicts).await
    }

    pub fn target(&self) -> &Target {
        &self.targets[0]
    }

    fn is_revision_negotiated(&self) -> bool {
        !self.plan.has_named_revision && self.target().stack().is_none()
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
            versions: self.target().versions(),
            is_revision_negotiated: self.is_revision_negotiated(),
            command: Some(self.workspace.invocation.again("check", &changes)),
            ..Subject::of_command(folder, revision, target)
        }
    }

    async fn with_baseline(&self, part: Part, verdicts: &mut Verdicts<'_>) -> Result<Outcome> {
        let mut subject = self.subject(part, &part.baseline_folder(), &self.revision);
        let outcome = match part {
            Part::Probe => self.probe(&mut subject).await,
            Part::Protocol => {
                self.scenarios(
                    self.plan.pack_scenarios(&scenario::usual_packs())?,
                    part,
                    &mut subject,
                )
                .await
            }
            Part::Scenarios => {
                self.scenarios(self.plan.own_scenarios()?, part, &mut subject)
                    .await
            }
            Part::Catalog => self.catalog(&mut subject).await,
            Part::Calls => self.calls(&mut subject).await,
            Part::Contract | Part::Conformance | Part::Gateway => {
                unreachable!("they keep their own files")
            }
        };
        if part == Part::Probe && !probe::has_pass(&subject) {
            verdicts.forbid_bless();
        }

        self.hand_in(subject, outcome, verdicts).await
    }

    pub async fn hand_in(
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
        probe::probe_target(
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

    async fn contract(&self, contract: &Contract, verdicts: &mut Verdicts<'_>) -> Result<Outcome> {
        let inventory = self.inventory().await?;
        let gate = verdicts.gate;
        let destination = gate.destination(&contract.file).display().to_string();
        let blessed = contract.blessed.as_deref().unwrap_or_default();
        let own_check =
            |status, detail: String| Check::new(CheckId::new("blessed", "blessed"), status, detail);

        let mut subject = self.subject(Part::Contract, "contract", &self.revision);
        subject.checks = inventory.gaps();
        if !subject.checks.is_empty() {
            verdicts.forbid_bless();
        } else if inventory.items.is_empty() && blessed.is_empty() {
            return Ok(Outcome::Skipped(NO_ITEMS.into()));
        } else if gate.is_blessing() && !self.plan.filter.is_set() {
            verdicts.bless_file(contract.file.clone(), Contract::render(&inventory.items)?);
            let detail = format!("the catalog has {} items to record", inventory.items.len());
            subject.checks.push(own_check(Status::Success, detail));
        } else if contract.blessed.is_some() {
            let plugin = self.plugin(Kind::Contract, "mcp-contract")?;
            subject.checks = plugin::compare_catalogs(&plugin, blessed, &inventory.items).await?;
            if subject.checks.iter().any(|check| check.status.is_finding()) {
                events::note(format!(
                    "if these changes are meant, --bless writes them to {destination}"
                ));
            }
        } else {
            let reason = format!("no catalog is blessed; --bless writes it to {destination}");
            if !gate.demands_files() {
                return Ok(Outcome::Skipped(reason));
            }
            subject.checks.push(own_check(Status::Failure, reason));
        }
        verdicts.add_without_baseline(subject).await?;
        Ok(Outcome::Ran)
    }

    async fn calls(&self, subject: &mut Subject) -> Result<Outcome> {
        let inventory = self.inventory().await?;
        if let Some(gap) = inventory.gap_in_tools() {
            subject.checks.push(gap);
            subject.select_observed();
            return Ok(Outcome::Ran);
        }
        if inventory.tools().next().is_none() {
            return Ok(Outcome::Skipped("the target lists no tool".into()));
        }
        let revision = [("protocol-version", Some(self.revision.as_str()))];
        let options = calls::Options {
            choice: &self.plan.choice,
            filter: self.plan.filter,
            examples: self.plan.examples,
            seed: self.plan.seed,
            is_gentle: is_remote(&self.endpoint),
            identities: self.identities().await?,
            call_command: self
                .workspace
                .invocation
                .keeping(&TARGET_OPTIONS)
                .again("call", &revision),
        };
        events::tested([("seed".into(), options.seed.to_string())]);
        calls::run(self.target(), &self.endpoint, inventory, &options, subject).await?;
        if subject.checks.is_empty() {
            return Ok(Outcome::Skipped("every tool is excluded".into()));
        }
        Ok(Outcome::Ran)
    }

    /// The first two that the user gives. With one, the target's own credential is the other.
    async fn identities(&self) -> Result<Option<[Identity; 2]>> {
        if !self.endpoint.features().http {
            if !self.plan.tokens.is_empty() {
                events::note("stdio has no identities, so no calls are made as two of them");
            }
            return Ok(None);
        }
        let mut identities = Vec::new();
        for (name, token) in &self.plan.tokens {
            identities.push(Identity {
                name: format!("`{name}`"),
                endpoint: self.endpoint.with_bearer(token)?,
            });
        }
        identities.push(Identity {
            name: "the usual caller".into(),
            endpoint: self.endpoint.clone(),
        });
        identities.truncate(2);
        Ok(identities.try_into().ok())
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

fn is_remote(endpoint: &Endpoint) -> bool {
    endpoint.features().http && !http::is_loopback(&endpoint.url)
}
