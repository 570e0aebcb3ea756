//! One thread's share of the users and of the schedule.

use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use tokio::task::{LocalSet, spawn_local};

use super::examiner::Examiner;
use super::plan::Plan;
use super::schedule::Schedule;
use super::tally::Tally;
use super::user::User;

/// How long an interrupted run spends on ending its sessions.
const FAREWELL: Duration = Duration::from_secs(1);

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
        let tally = Arc::new(Mutex::new(Tally::new(plan.row_names.len())));
        let idle = Arc::new(IdleClock::default());
        let parks = idle.clone();
        let wakes = idle.clone();
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime
            .enable_all()
            .on_thread_park(move || parks.park())
            .on_thread_unpark(move || wakes.wake())
            .build()?;
        let plan = plan.clone();
        let own_tally = tally.clone();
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
    let examiner = Rc::new(Examiner::new(plan.clone()));
    let new_user = |position| User::new(plan.clone(), position, tally.clone(), examiner.clone());
    let mut users: Vec<_> = own_users.clone().map(new_user).collect();
    let getting_ready = async {
        // A fixed rate holds from its first moment, so nobody may still be connecting then.
        if shape.rate.is_some() {
            join_all(users.iter_mut().map(|user| user.client.warm_up())).await;
        }
        plan.all_ready.wait().await
    };
    if plan
        .abandon
        .run_until_cancelled(getting_ready)
        .await
        .is_none()
    {
        return Outcome::default();
    }
    let start = *plan.observer.started.get_or_init(Instant::now);
    let schedule = Rc::new(Schedule::new(shape, number, start));
    let idle_before = idle.total();

    let mut tasks = Vec::new();
    for (mut user, position) in users.into_iter().zip(own_users) {
        let schedule = schedule.clone();
        let abandon = plan.abandon.child_token();
        let delay = if shape.rate.is_some() {
            0.0
        } else {
            position as f64 / shape.spawn_rate
        };
        tasks.push(spawn_local(async move {
            let running = user.run(start + Duration::from_secs_f64(delay), &schedule);
            if abandon.run_until_cancelled(running).await.is_none() {
                user.abandon();
            }
            user
        }));
    }
    let ended = join_all(tasks).await.into_iter();
    let mut users: Vec<_> = ended
        .map(|user| user.expect("a user does not panic"))
        .collect();
    let busy = 1.0 - (idle.total() - idle_before).as_secs_f64() / start.elapsed().as_secs_f64();

    let limit = if plan.abandon.is_cancelled() {
        FAREWELL
    } else {
        plan.timeout()
    };
    let _ = tokio::time::timeout(
        limit,
        join_all(users.iter_mut().map(|user| user.client.end_session())),
    )
    .await;
    Outcome {
        busy,
        unsent: schedule.unsent(),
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
        Self {
            epoch: Instant::now(),
            parked_at: 0.into(),
            nanoseconds: 0.into(),
        }
    }
}

impl IdleClock {
    fn park(&self) {
        self.parked_at
            .store(self.epoch.elapsed().as_nanos() as u64, Relaxed);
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
