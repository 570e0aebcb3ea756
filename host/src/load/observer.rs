//! What is seen of a run beside its statistics, while it goes on.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use tokio::time::{MissedTickBehavior, sleep};

use super::faults::PlannedFault;
use super::samples::Samples;
use super::timeline::{Interval, Reading, Timeline};
use crate::error::Result;
use crate::process::Usage;
use crate::target::Target;

const POLL: Duration = Duration::from_millis(5);

#[derive(Default)]
pub struct Observer {
    pub samples: Samples,
    /// When the first request could be sent.
    pub started: OnceLock<Instant>,
    pub intervals: Mutex<Vec<Interval>>,
    readings: Mutex<Vec<(String, Instant, Usage)>>,
}

impl Observer {
    /// It goes on until it is dropped.
    pub async fn watch_services(&self, target: &Target, pause: Duration) -> Result<Infallible> {
        let mut ticks = tokio::time::interval(pause);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            ticks.tick().await;
            let now = Instant::now();
            let usages = target.usage().await?.into_iter();
            self.readings
                .lock()
                .unwrap()
                .extend(usages.map(|(name, usage)| (name, now, usage)));
        }
    }

    /// Then it waits until it is dropped.
    pub async fn cause_faults(
        &self,
        target: &Target,
        faults: &[PlannedFault],
    ) -> Result<Infallible> {
        if let Some(stack) = target.stack() {
            for fault in faults {
                fault.cause(stack, self.start().await).await?;
            }
        }
        std::future::pending().await
    }

    async fn start(&self) -> Instant {
        loop {
            match self.started.get() {
                Some(started) => return *started,
                None => sleep(POLL).await,
            }
        }
    }

    pub fn fill_in(&self, timeline: &mut Timeline) {
        timeline.intervals = std::mem::take(&mut self.intervals.lock().unwrap());
        let mut services = BTreeMap::<_, Vec<_>>::new();
        for (name, at, usage) in self.readings.lock().unwrap().drain(..) {
            if let Some(since) = self
                .started
                .get()
                .and_then(|started| at.checked_duration_since(*started))
            {
                services.entry(name).or_default().push(Reading {
                    at: since.as_secs_f64(),
                    usage,
                });
            }
        }
        timeline.services = services;
    }
}
