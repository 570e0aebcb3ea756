//! Running many scenarios, and finding the one that a server dies on.

use std::cell::RefCell;
use std::collections::BTreeMap;

use futures_util::future::{join_all, try_join_all};
use wire::{Death, Endpoint, FaultKind, Revision};

use super::format::Scenario;
use super::library::Loaded;
use super::play::{WHOLE_SCENARIO, play};
use super::server::Server;
use crate::check::{Check, CheckId, Status};
use crate::details::Details;
use crate::error::Result;
use crate::fixture::orders::{Misbehaviour, Order};
use crate::gate::Subject;
use crate::target::Target;

pub struct Options {
    pub revision: Revision,
    pub jobs: usize,
    /// Unlike the packs', they may leave something behind in their session.
    pub has_own_scenarios: bool,
    pub cli_command: Option<String>,
    /// The bearer token of each further identity that the user has given.
    pub tokens: BTreeMap<String, String>,
}

struct Runner<'a> {
    scenarios: &'a [Loaded],
    target: &'a Target,
    server: Server<'a>,
    /// Each scenario that is done, by its position.
    done: RefCell<BTreeMap<usize, Played>>,
}

/// Scenarios that leave the backend alone come first, since a gateway may never get over a fault.
/// It may also pass a fault on to bystanders, over a connection that they share.
#[derive(Clone, Copy, PartialEq)]
struct Phase {
    has_faults: bool,
    runs_alone: bool,
}

impl Phase {
    fn of(scenario: &Scenario) -> Self {
        let is_harmless =
            |order: Order| matches!(order.fault, Misbehaviour::Delay | Misbehaviour::AddTool);
        Self {
            has_faults: !scenario.orders().all(is_harmless),
            runs_alone: scenario.layout.is_some()
                || scenario.orders().any(|order| order.affects_all()),
        }
    }
}

struct Played {
    checks: Vec<Check>,
    details: Details,
}

/// Gives `subject` the checks of each scenario that ran, even if the run then breaks off.
pub async fn run(
    scenarios: &[Loaded],
    target: &Target,
    endpoint: Endpoint,
    options: &Options,
    subject: &mut Subject,
) -> Result<()> {
    let outcome = survey_and_run(scenarios, target, endpoint, options, subject).await;
    let removed = match target.stack() {
        Some(stack) => stack.remove_layouts().await,
        None => Ok(()),
    };
    outcome.and(removed)
}

async fn survey_and_run(
    scenarios: &[Loaded],
    target: &Target,
    endpoint: Endpoint,
    options: &Options,
    subject: &mut Subject,
) -> Result<()> {
    let server = Server::survey(scenarios, target, &endpoint, options).await?;
    let runner = Runner {
        scenarios,
        target,
        server,
        done: RefCell::default(),
    };
    let outcome = runner.run_all(&endpoint).await;
    for (position, played) in runner.done.take() {
        subject.checks.extend(played.checks);
        subject
            .details
            .insert(scenarios[position].name.clone(), played.details);
    }
    outcome?;
    if subject.checks.iter().any(|check| check.status.is_finding()) {
        runner.server.check_alive(&endpoint).await?;
    }
    Ok(())
}

impl Runner<'_> {
    async fn run_all(&self, endpoint: &Endpoint) -> Result<()> {
        let positions = 0..self.scenarios.len();
        if self.server.options.jobs == 1 {
            return self.run_in_turn(positions, endpoint).await.map(drop);
        }
        let deaths_before = self.target.deaths(false).await.len();
        let mut suspects = Vec::new();
        for has_faults in [false, true] {
            let in_phase = |runs_alone| -> Vec<usize> {
                let phase = Phase {
                    has_faults,
                    runs_alone,
                };
                let is_in_it =
                    |position: &usize| Phase::of(&self.scenarios[*position].scenario) == phase;
                positions.clone().filter(is_in_it).collect()
            };
            suspects.extend(self.run_side_by_side(in_phase(false), endpoint).await?);
            self.run_in_turn(in_phase(true), endpoint).await?;
        }
        let shared_deaths = self.target.deaths(false).await.len() - deaths_before;
        // If no scenario kills the server when it runs alone, those deaths get a row of their own.
        if self.run_in_turn(suspects, endpoint).await? {
            self.target.mark_deaths_reported(shared_deaths);
        }
        Ok(())
    }

    /// Gives the scenarios during which the server died. Their results are not kept.
    async fn run_side_by_side(
        &self,
        positions: Vec<usize>,
        usual: &Endpoint,
    ) -> Result<Vec<usize>> {
        let options = self.server.options;
        let has_own_seat = self.target.needs_seat_for_each() && !options.revision.is_stateless();
        let jobs = options.jobs.min(positions.len());
        let queue = RefCell::new(positions.into_iter());
        let job = async |seat: usize| -> Result<Vec<usize>> {
            let endpoint = if has_own_seat {
                self.target.endpoint(seat as u32).await?
            } else {
                usual.clone()
            };
            let mut suspects = Vec::new();
            let next_position = || queue.borrow_mut().next();
            while let Some(position) = next_position() {
                let (played, deaths) = self.run_one(position, &endpoint).await?;
                if deaths.is_empty() {
                    self.done.borrow_mut().insert(position, played);
                } else {
                    suspects.push(position);
                }
            }
            Ok(suspects)
        };
        Ok(try_join_all((0..jobs).map(job)).await?.concat())
    }

    /// Says whether the server died during any of them.
    async fn run_in_turn(
        &self,
        positions: impl IntoIterator<Item = usize>,
        endpoint: &Endpoint,
    ) -> Result<bool> {
        let mut has_died = false;
        for position in positions {
            let (mut played, deaths) = self.run_one(position, endpoint).await?;
            if let Some(death) = deaths.first() {
                add_death(&mut played.checks, &self.scenarios[position], death);
                self.target.mark_deaths_reported(deaths.len());
                has_died = true;
            }
            self.done.borrow_mut().insert(position, played);
            if self.server.options.has_own_scenarios {
                self.target.end_shared_state().await?;
            }
        }
        Ok(has_died)
    }

    /// Gives the scenario's checks, and the server's deaths meanwhile.
    async fn run_one(&self, position: usize, endpoint: &Endpoint) -> Result<(Played, Vec<Death>)> {
        let loaded = &self.scenarios[position];
        let deaths_before = self.target.deaths(false).await.len();
        let playing = async || -> Result<_> {
            let watch = self.target.watch().await;
            let mut failure_spans = Vec::new();
            let checks = play(
                loaded,
                &self.server,
                endpoint,
                &watch.trace,
                &mut failure_spans,
            )
            .await?;
            Ok((checks, failure_spans, watch))
        };
        let count = loaded.scenario.copies.map_or(1, u8::from);
        let copies = join_all((0..count).map(|_| Box::pin(playing()))).await;
        let copies = copies
            .into_iter()
            .collect::<Result<Vec<_>>>()
            .map_err(|error| error.within(&loaded.name))?;
        // The copy that has fared worst stands for all.
        let worst = copies
            .into_iter()
            .max_by_key(|(checks, ..)| severity(checks));
        let (checks, failure_spans, watch) = worst.expect("there is one at least");
        let has_failed = checks.iter().any(|check| check.status == Status::Failure);
        let deaths = self
            .target
            .deaths(has_failed)
            .await
            .split_off(deaths_before);

        let spans: Vec<_> = failure_spans
            .iter()
            .map(|span| span.during.clone())
            .collect();
        let details = Details {
            sources: failure_spans
                .into_iter()
                .filter_map(|span| span.source)
                .collect(),
            ..watch.transcript(&spans).await.into()
        };
        Ok((Played { checks, details }, deaths))
    }
}

/// Higher for a worse outcome.
fn severity(checks: &[Check]) -> u8 {
    let rank = |check: &Check| match check.status {
        Status::Failure => 3,
        Status::Warning => 2,
        Status::Success => 1,
        _ => 0,
    };
    checks.iter().map(rank).max().unwrap_or(0)
}

/// For a death that no request has seen as one, such as one just after a reply.
fn add_death(checks: &mut Vec<Check>, loaded: &Loaded, death: &Death) {
    let fault = FaultKind::Died.label();
    match checks
        .iter_mut()
        .find(|check| check.status == Status::Failure)
    {
        Some(failure) if failure.fault.as_deref() == Some(fault) => {}
        Some(failure) => {
            failure.detail += &format!("\n{}", death.fault);
            failure.fault = Some(fault.into());
        }
        None => {
            let id = CheckId::new(&loaded.name, WHOLE_SCENARIO);
            *checks =
                vec![Check::new(id, Status::Failure, death.fault.to_string()).with_fault(fault)];
        }
    }
}
