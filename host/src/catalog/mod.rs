//! A target's catalog, as `check` looks at it: its tools, prompts, resources and templates.

mod contract;
mod schemas;

use std::sync::Arc;

use serde_json::Value;
use wire::{Conversation, Endpoint, Revision, policy, survey};

pub use self::contract::Contract;
pub use self::schemas::SchemaError;
use crate::browse::{Catalog, Kind, Problem};
use crate::check::{Check, CheckId, Status};
use crate::error::Result;
use crate::plugin::{self, Plugin};
use crate::target::Target;

pub struct Item {
    pub kind: Kind,
    /// It is empty if the item has none.
    pub name: String,
    /// With its keys sorted, so that their order is no change.
    pub listed: Value,
}

/// All that a target lists.
pub struct Inventory {
    pub items: Vec<Item>,
    pub problems: Vec<Problem>,
    /// Knows the tools' mirrored headers and output schemas.
    pub conversation: Conversation,
}

impl Item {
    fn new(kind: Kind, mut listed: Value) -> Self {
        listed.sort_all_objects();
        Self {
            kind,
            name: kind.list().name_of(&listed).unwrap_or_default().into(),
            listed,
        }
    }
}

impl Inventory {
    pub async fn read(target: &Target, endpoint: &Endpoint, revision: &Revision) -> Result<Self> {
        let (mut session, greeting) = survey::connect(endpoint, revision).await?;
        let mut catalog = Catalog::new(greeting, target.refused_methods().await?);
        let earlier_deaths = target.deaths(false).await.len();
        for kind in Kind::ALL {
            if let Err(fault) = catalog.read(&mut session, kind).await {
                let finding = policy::as_finding(fault, endpoint, revision).await?;
                target.forget_deaths_after(earlier_deaths);
                catalog.problems.push(Problem {
                    kind,
                    summary: finding.to_string(),
                    label: finding.kind.label().into(),
                    is_whole: false,
                });
                break;
            }
        }
        let conversation = session.conversation.for_another_session();
        session.close().await;

        let problems = std::mem::take(&mut catalog.problems);
        let items = catalog
            .into_items()
            .map(|(kind, listed)| Item::new(kind, listed));
        Ok(Self {
            items: items.collect(),
            problems,
            conversation,
        })
    }

    pub fn tools(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.kind == Kind::Tool)
    }

    /// A failure for each list that could not be read to its end.
    pub fn gaps(&self) -> Vec<Check> {
        let broken = self.problems.iter().filter(|problem| !problem.is_whole);
        broken.map(failure_of).collect()
    }

    /// The same for the tools alone.
    pub fn gap_in_tools(&self) -> Option<Check> {
        let is_it = |problem: &&Problem| problem.kind == Kind::Tool && !problem.is_whole;
        self.problems.iter().find(is_it).map(failure_of)
    }

    pub async fn lint(&self, linter: &Arc<Plugin>) -> Result<Vec<Check>> {
        let gaps = self.gaps();
        if !gaps.is_empty() {
            return Ok(gaps);
        }
        let revision = &self.conversation.revision;
        let errors = schemas::errors(&self.items, revision);
        let mut checks = plugin::lint(linter, revision, &self.items, errors).await?;

        // The linter's words for a flaw are the better ones, but it does not know every flaw.
        let has_failure = checks.iter().any(|check| check.status == Status::Failure);
        if !has_failure && !self.problems.is_empty() {
            checks.retain(|check| check.status != Status::Success);
            checks.extend(self.problems.iter().map(failure_of));
        }
        Ok(checks)
    }
}

fn failure_of(problem: &Problem) -> Check {
    let id = CheckId::new(problem.kind.list().method, "sound");
    let detail = format!("expected a sound list\n  actual {}", problem.summary);
    Check::new(id, Status::Failure, detail).with_fault(&problem.label)
}
