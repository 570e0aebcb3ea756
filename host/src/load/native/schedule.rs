//! When requests are to be sent.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::load::Shape;

/// Timers fire up to this late, which is no fault of the target's.
const TIMER_SLACK: Duration = Duration::from_millis(2);

/// One worker's. At a fixed rate, the workers take every nth moment in turn.
pub struct Schedule {
    start: Instant,
    pub end: Instant,
    rate: Option<f64>,
    next: Cell<u64>,
    stride: u64,
}

impl Schedule {
    pub fn new(shape: &Shape, worker: usize, start: Instant) -> Self {
        Self {
            start,
            end: start + shape.run_time,
            rate: shape.rate,
            next: Cell::new(worker as u64),
            stride: shape.workers as u64,
        }
    }

    /// Waits for the next request's turn, and gives the moment that its latency counts from.
    pub async fn turn(&self) -> Option<Instant> {
        let now = Instant::now();
        if now >= self.end {
            return None;
        }
        let Some(rate) = self.rate else {
            return Some(now);
        };
        let due = self.start + Duration::from_secs_f64(self.next.get() as f64 / rate);
        if due >= self.end {
            return None;
        }
        self.next.set(self.next.get() + self.stride);
        if due <= now {
            return Some(due);
        }
        tokio::time::sleep_until(due.into()).await;
        Some(Instant::now().min(due + TIMER_SLACK))
    }

    pub fn unsent(&self) -> u64 {
        let Some(rate) = self.rate else { return 0 };
        let elapsed = self.end.min(Instant::now()) - self.start;
        let due = (rate * elapsed.as_secs_f64()).ceil() as u64;
        due.saturating_sub(self.next.get()).div_ceil(self.stride)
    }
}
