//! The time that a request is charged with. It stands still while a stdio server is being started.

use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;

/// After so long, a process that has not read its input is taken for a silent one.
const PAUSE_LIMIT: Duration = Duration::from_secs(10);
/// Between two looks at a clock that stands still.
const SHORTEST_WAIT: Duration = Duration::from_millis(5);

#[derive(Clone, Default)]
pub(crate) struct Clock(Arc<Mutex<Pauses>>);

#[derive(Default)]
struct Pauses {
    ended: Duration,
    /// The start of each that is under way.
    open: Vec<Instant>,
}

/// The clock goes on when this is dropped.
pub(crate) struct Pause {
    clock: Clock,
    since: Instant,
}

pub(crate) struct Deadline {
    clock: Clock,
    at: Instant,
    paused_before: Duration,
}

impl Clock {
    pub fn pause(&self) -> Pause {
        let since = Instant::now();
        self.0.lock().unwrap().open.push(since);
        Pause {
            clock: self.clone(),
            since,
        }
    }

    pub fn deadline(&self, limit: Duration) -> Deadline {
        Deadline {
            clock: self.clone(),
            at: Instant::now() + limit,
            paused_before: self.paused(),
        }
    }

    fn paused(&self) -> Duration {
        let pauses = self.0.lock().unwrap();
        pauses.ended + pauses.open.iter().map(length_so_far).sum::<Duration>()
    }
}

fn length_so_far(since: &Instant) -> Duration {
    since.elapsed().min(PAUSE_LIMIT)
}

impl Drop for Pause {
    fn drop(&mut self) {
        let mut pauses = self.clock.0.lock().unwrap();
        pauses.open.retain(|since| *since != self.since);
        pauses.ended += length_so_far(&self.since);
    }
}

impl Deadline {
    /// Gives nothing if the work has not ended in time.
    pub async fn wait_for<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = pin!(work);
        let mut due = self.due();
        loop {
            if let Ok(outcome) = tokio::time::timeout_at(due, &mut work).await {
                return Some(outcome);
            }
            let now = Instant::now();
            if self.due() <= now {
                return None;
            }
            due = self.due().max(now + SHORTEST_WAIT);
        }
    }

    fn due(&self) -> Instant {
        self.at + self.clock.paused().saturating_sub(self.paused_before)
    }
}
