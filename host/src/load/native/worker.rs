//! One thread's share of the users and of the schedule.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use rand::distr::weighted::WeightedIndex;
use tokio::sync::Barrier;
use tokio::task::{LocalSet, spawn_local};
use tokio_util::sync::CancellationToken;

use super::connection::Route;
use super::statistics::Tally;
use super::user::User;
use crate::error::{Context, Result};
use crate::load::Shape;
use crate::load::workload::{Call, Script};
use crate::mcp::Message;

/// Timers fire up to this late, which is no fault of the target's.
const TIMER_SLACK: Duration = Duration::from_millis(2);
/// How long an interrupted run spends on ending its sessions.
const FAREWELL: Duration = Duration::from_secs(1);

/// What all the workers share.
pub struct Plan {
    pub shape: Shape,
    pub route: Route,
    pub steps: Vec<Step>,
    pub weights: WeightedIndex<u64>,
    pub opening: Option<[Message; 2]>,
    /// The last is for handshakes that fail.
    pub row_names: Vec<String>,
    pub started: OnceLock<Instant>,
    pub failed_reply: OnceLock<String>,
    pub abandon: CancellationToken,
    all_ready: Barrier,
}

pub struct Step {
    pub call: Call,
    pub message: Message,
    pub row: usize,
}

impl Plan {
    pub fn new(script: &Script, shape: &Shape) -> Result<Self> {
        let (route, mut row_names) = (Route::new(&script.endpoint)?, Vec::new());
        let step = |(call, message): (&Call, Message)| {
            let known = row_names.iter().position(|name| *name == call.name);
            let row = known.unwrap_or(row_names.len());
            row_names.extend(known.is_none().then(|| call.name.clone()));
            Step { call: call.clone(), message: route.addressed(message), row }
        };
        let steps = script.calls.iter().zip(script.messages()).map(step).collect();
        row_names.push("MCP initialize".into());
        Ok(Self {
            shape: shape.clone(),
            weights: WeightedIndex::new(script.calls.iter().map(|call| u64::from(call.weight)))
                .context("the weights")?,
            opening: script
                .opening()
                .map(|messages| messages.map(|message| route.addressed(message))),
            started: OnceLock::new(),
            failed_reply: OnceLock::new(),
            abandon: CancellationToken::new(),
            all_ready: Barrier::new(shape.workers),
            route,
            steps,
            row_names,
        })
    }
}

pub struct Worker {
    tally: Arc<Mutex<Tally>>,
    thread: JoinHandle<Outcome>,
}

#[derive(Default)]
pub struct Outcome {
    pub busy: f64,
    pub unsent: u64,
}

impl Worker {
    pub fn spawn(number: usize, plan: &Arc<Plan>) -> std::io::Result<Self> {
        let (tally, idle) = (
            Arc::new(Mutex::new(Tally::new(plan.row_names.len()))),
            Arc::new(IdleClock::default()),
        );
        let (parks, wakes) = (idle.clone(), idle.clone());
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime
            .enable_all()
            .on_thread_park(move || parks.park())
            .on_thread_unpark(move || wakes.wake())
            .build()?;
        let (plan, own_tally) = (plan.clone(), tally.clone());
        let thread = thread::Builder::new().spawn(move || {
            LocalSet::new().block_on(&runtime, work(number, plan, own_tally, &idle))
        })?;
        Ok(Self { tally, thread })
    }

    pub fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap()
    }

    pub fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn join(self) -> thread::Result<Outcome> {
        self.thread.join()
    }
}

async fn work(
    number: usize,
    plan: Arc<Plan>,
    tally: Arc<Mutex<Tally>>,
    idle: &IdleClock,
) -> Outcome {
    let shape = &plan.shape;
    let own_users = (number..shape.users).step_by(shape.workers);
    let mut users: Vec<_> =
        own_users.clone().map(|_| User::new(plan.clone(), tally.clone())).collect();
    let getting_ready = async {
        // A fixed rate holds from its first moment, so nobody may still be connecting then.
        join_all(users.iter_mut().filter(|_| shape.rate.is_some()).map(User::warm_up)).await;
        plan.all_ready.wait().await
    };
    if plan.abandon.run_until_cancelled(getting_ready).await.is_none() {
        return Outcome::default();
    }
    let start = *plan.started.get_or_init(Instant::now);
    let schedule = Rc::new(Schedule {
        start,
        end: start + shape.run_time,
        rate: shape.rate,
        next: Cell::new(number as u64),
        stride: shape.workers as u64,
    });
    let idle_before = idle.total();

    let tasks: Vec<_> = users
        .into_iter()
        .zip(own_users)
        .map(|(mut user, position)| {
            let (schedule, abandon) = (schedule.clone(), plan.abandon.child_token());
            let delay = if shape.rate.is_some() { 0.0 } else { position as f64 / shape.spawn_rate };
            spawn_local(async move {
                if abandon
                    .run_until_cancelled(
                        user.run(start + Duration::from_secs_f64(delay), &schedule),
                    )
                    .await
                    .is_none()
                {
                    user.abandon();
                }
                user
            })
        })
        .collect();
    let mut users: Vec<_> = join_all(tasks)
        .await
        .into_iter()
        .map(|user| user.expect("a user does not panic"))
        .collect();
    let busy = 1.0 - (idle.total() - idle_before).as_secs_f64() / start.elapsed().as_secs_f64();

    let limit = if plan.abandon.is_cancelled() { FAREWELL } else { plan.route.endpoint.timeout };
    let _ = tokio::time::timeout(limit, join_all(users.iter_mut().map(User::end_session))).await;
    Outcome { busy, unsent: schedule.unsent() }
}

/// When requests are to be sent. At a fixed rate, the workers take every nth moment in turn.
pub struct Schedule {
    start: Instant,
    pub end: Instant,
    rate: Option<f64>,
    next: Cell<u64>,
    stride: u64,
}

impl Schedule {
    /// Waits for the next request's turn, and gives the moment that its latency counts from.
    pub async fn turn(&self) -> Option<Instant> {
        let now = Some(Instant::now()).filter(|now| *now < self.end)?;
        let Some(rate) = self.rate else { return Some(now) };
        let due = Some(self.start + Duration::from_secs_f64(self.next.get() as f64 / rate))
            .filter(|due| *due < self.end)?;
        self.next.set(self.next.get() + self.stride);
        if due <= now {
            return Some(due);
        }
        tokio::time::sleep_until(due.into()).await;
        Some(Instant::now().min(due + TIMER_SLACK))
    }

    fn unsent(&self) -> u64 {
        let due = self.rate.map_or(0.0, |rate| {
            (rate * (self.end.min(Instant::now()) - self.start).as_secs_f64()).ceil()
        });
        (due as u64).saturating_sub(self.next.get()).div_ceil(self.stride)
    }
}

/// The time that a thread spends with nothing to do. Unlike its CPU time, this also shows a
/// worker that is short of a core because other programs have it.
struct IdleClock {
    epoch: Instant,
    parked_at: AtomicU64,
    nanoseconds: AtomicU64,
}

impl Default for IdleClock {
    fn default() -> Self {
        Self { epoch: Instant::now(), parked_at: 0.into(), nanoseconds: 0.into() }
    }
}

impl IdleClock {
    fn park(&self) {
        self.parked_at.store(self.epoch.elapsed().as_nanos() as u64, Relaxed);
    }

    fn wake(&self) {
        self.nanoseconds.fetch_add(
            self.epoch.elapsed().as_nanos() as u64 - self.parked_at.load(Relaxed),
            Relaxed,
        );
    }

    fn total(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.load(Relaxed))
    }
}
