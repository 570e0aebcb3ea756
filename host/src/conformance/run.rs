//! The order of a run: lanes side by side, and on a gateway one server era after another.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::{join, join_all, try_join_all};
use tokio::sync::Mutex;

use super::matrix::{Cell, Direction};
use super::results::Results;
use super::runner::Runner;
use super::saved::{Evidence, Saved};
use super::selection::Selection;
use super::{client_suite, server_suite};
use crate::error::Result;
use crate::events;
use crate::events::{Row, Verdict};
use crate::fixture::Era;
use crate::gate::RUNNER_PART;
use crate::invocation::Invocation;
use crate::lane::DIRECT_LANE;
use crate::target::Target;
use wire::{Endpoint, Revision};

pub struct Run<'a> {
    pub(super) results: &'a Results<'a>,
    pub(super) selection: &'a Selection,
    pub(super) runner: Runner,
    invocation: &'a Invocation,
    finished: RefCell<BTreeMap<Cell, Saved>>,
    setup_logs: RefCell<BTreeMap<String, String>>,
}

/// The endpoint for the suites of one revision.
struct Seat {
    endpoint: Endpoint,
    /// Held by each suite, where suites must not use the endpoint at the same time.
    turn: Option<Rc<Mutex<()>>>,
}

impl<'a> Run<'a> {
    pub fn new(
        results: &'a Results<'a>,
        selection: &'a Selection,
        runner: Runner,
        invocation: &'a Invocation,
    ) -> Self {
        Self {
            results,
            selection,
            runner,
            invocation,
            finished: RefCell::default(),
            setup_logs: RefCell::default(),
        }
    }

    /// The suites that ran to their end. The failure of any other has gone to the report.
    pub fn finished(&self) -> BTreeMap<Cell, Saved> {
        self.finished.borrow().clone()
    }

    /// Runs every cell, and calls `lane_done` for each lane once it and the direct lane are done.
    pub async fn all(
        &self,
        targets: &[Target],
        cells: &[Cell],
        lane_done: impl AsyncFn(&str),
    ) -> Result<()> {
        cells.iter().try_for_each(|cell| self.results.begin(cell))?;
        events::tested([(RUNNER_PART.into(), self.runner.pin())]);
        let lane = |target| self.lane(target, cells).shared();
        let lanes: Vec<_> = targets
            .iter()
            .map(|target| (target.name(), lane(target)))
            .collect();
        let direct = lanes
            .iter()
            .find(|(name, _)| *name == DIRECT_LANE)
            .map(|(_, lane)| lane.clone());
        let judged = lanes.iter().map(async |(name, lane)| {
            join(lane.clone(), join_all(direct.clone())).await;
            lane_done(name).await;
        });
        // Any install goes on while the gateways boot. Without a runner there is no point in them.
        tokio::try_join!(self.runner.installed(), join_all(judged).map(Ok))?;
        self.setup_logs
            .borrow()
            .iter()
            .try_for_each(|(position, log)| self.results.write_setup_log(position, log))
    }

    async fn lane(&self, target: &Target, cells: &[Cell]) {
        let cells: Vec<_> = cells
            .iter()
            .filter(|cell| cell.lane == target.name())
            .collect();
        let (as_server, as_client): (Vec<_>, Vec<_>) = cells
            .iter()
            .partition(|cell| cell.direction == Direction::Server);
        let seats = target
            .explained(self.set_up(target, &as_server).await)
            .await;
        let log = match &seats {
            Ok(_) => format!("{} is ready: {:?}\n", target.name(), target.facts()),
            Err(error) => format!("{} failed: {error}\n", target.name()),
        };
        for position in BTreeSet::from_iter(cells.iter().map(|cell| cell.position())) {
            *self.setup_logs.borrow_mut().entry(position).or_default() += &log;
        }
        let Some(seats) = events::or_report(seats) else {
            return;
        };
        events::tested(target.facts());
        let client_suites = join_all(
            as_client
                .into_iter()
                .map(|cell| self.client_cell(target, cell)),
        );
        join(self.server_cells(target, &as_server, &seats), client_suites).await;
    }

    /// Seats are taken while the fixture speaks both eras, since a lane tries each one out.
    async fn set_up(&self, target: &Target, cells: &[&Cell]) -> Result<BTreeMap<Revision, Seat>> {
        target.start().await?;
        let revisions = BTreeSet::from_iter(cells.iter().map(|cell| cell.revision.clone()));
        let seat_count = if target.needs_seat_for_each() {
            revisions.len()
        } else {
            1
        };
        let endpoints =
            try_join_all((0..seat_count as u32).map(|seat| target.endpoint(seat))).await?;
        // A server's death must fall in one suite alone.
        let takes_turns = target.needs_seat_for_each() || target.is_supervised();
        let mut seats = BTreeMap::<_, Seat>::new();
        for (revision, endpoint) in revisions.into_iter().zip(endpoints.iter().cycle()) {
            let is_alike = |other: &&Seat| {
                other.endpoint.url == endpoint.url
                    && other.endpoint.credential() == endpoint.credential()
            };
            let turn = match seats.values().find(is_alike) {
                Some(other) => other.turn.clone(),
                None => takes_turns.then(Rc::default),
            };
            seats.insert(
                revision,
                Seat {
                    endpoint: endpoint.clone(),
                    turn,
                },
            );
        }
        Ok(seats)
    }

    async fn server_cells(
        &self,
        target: &Target,
        cells: &[&Cell],
        seats: &BTreeMap<Revision, Seat>,
    ) {
        let suite = async |cell: &Cell, endpoint: Result<Endpoint>| {
            let _turn = match &seats[&cell.revision].turn {
                Some(turn) => Some(turn.lock().await),
                None => None,
            };
            let evidence = async { server_suite::run(self, target, cell, &endpoint?).await };
            self.conclude(target, cell, evidence).await;
        };
        let seated = |cell: &Cell| seats[&cell.revision].endpoint.clone();
        // The stateless suite is the longest, because it waits for silence, so it goes first.
        let longest_first = cells.iter().rev();

        let Some(stack) = target.stack() else {
            join_all(longest_first.map(|cell| suite(cell, Ok(seated(cell))))).await;
            return;
        };
        if seats.values().all(|seat| {
            stack
                .fixture_url(None)
                .is_ok_and(|url| url == seat.endpoint.url)
        }) {
            // The fixture serves each era at a path of its own, so these need not take turns.
            let in_era = |cell: &Cell| {
                Ok(Endpoint::new(
                    stack.fixture_url(Some(cell.era))?,
                    seated(cell).timeout,
                )?)
            };
            join_all(longest_first.map(|cell| suite(cell, in_era(cell)))).await;
            return;
        }
        for era in Era::ALL
            .into_iter()
            .filter(|era| cells.iter().any(|cell| cell.era == *era))
        {
            let switched = stack.set_era(era).await;
            let cells = longest_first.clone().filter(|cell| cell.era == era);
            join_all(cells.map(|cell| suite(cell, switched.clone().map(|()| seated(cell))))).await;
        }
    }

    async fn client_cell(&self, target: &Target, cell: &Cell) {
        match target
            .stack()
            .filter(|stack| stack.provisioned().is_ok_and(|lane| lane.routes_anywhere))
        {
            Some(stack) => {
                self.conclude(target, cell, client_suite::run(self, cell, stack))
                    .await
            }
            None => {
                events::or_report(self.results.discard(cell));
                let reason = "this stack cannot be pointed at the scenario servers";
                events::rows([Row::new(
                    &cell.position(),
                    &cell.row_name("*"),
                    Verdict::Skip,
                    reason,
                )]);
            }
        }
    }

    fn command_for(&self, target: &Target, cell: &Cell) -> String {
        let changes = [
            ("lane", target.stack().map(|stack| stack.spec.name())),
            ("client-era", None),
            ("client-version", Some(cell.revision.as_str())),
            ("server-era", Some(cell.era.name())),
        ];
        self.invocation.again("conformance run", &changes)
    }

    async fn conclude(
        &self,
        target: &Target,
        cell: &Cell,
        suite: impl Future<Output = Result<Evidence>>,
    ) {
        let concluding = async {
            let evidence = match target.stack() {
                Some(stack) => stack.watched(suite).await,
                None => suite.await,
            };
            let evidence = evidence.map_err(|error| error.within(cell))?;
            // A gateway whose backend has died still answers, with errors that look like findings.
            target
                .check_services()
                .await
                .map_err(|error| error.within(cell))?;
            let mut versions = target.versions();
            versions.insert(RUNNER_PART.into(), self.runner.pin());
            let listed = self.selection.catalog.scenarios(cell);
            self.results.finish(
                cell,
                &self.runner.pin(),
                Evidence {
                    listed: Some(listed.into_iter().map(String::from).collect()),
                    scenarios: self.selection.scenarios.clone(),
                    versions,
                    tested: target.facts(),
                    command: Some(self.command_for(target, cell)),
                    ..evidence
                },
            )
        };
        if let Some(saved) = events::or_report(target.explained(concluding.await).await) {
            self.finished.borrow_mut().insert(cell.clone(), saved);
        }
    }
}
