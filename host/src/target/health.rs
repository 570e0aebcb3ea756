//! What is seen of a target besides its replies: deaths, services that are down, and noise.

use std::time::Duration;

use wire::Death;

use super::Target;
use crate::check::{Check, STDOUT_ROW};
use crate::error::{Error, Exit, Result};
use crate::events::{self, Row, Verdict};
use crate::gate::Subject;

/// A dying service closes its connections a moment before it is seen to be gone.
pub(super) const DYING_TIME: Duration = Duration::from_millis(100);

impl Target {
    /// What a stdio server has written that is no message.
    pub fn take_noise(&self) -> Option<Check> {
        self.stdio()?.take_noise()
    }

    /// How many lines of it there are.
    pub fn noise_count(&self) -> usize {
        self.stdio().map_or(0, |stdio| stdio.bridge.noise_count())
    }

    /// Has a baseline decide on noise. The server is stopped first, as it may write at its end.
    pub async fn add_noise_to(&self, subject: &mut Subject) -> Result<()> {
        if self.stdio().is_none() {
            return Ok(());
        }
        self.end_shared_state().await?;
        subject.checks.extend(self.take_noise());
        if let Some(selected) = &mut subject.selected {
            selected.insert(STDOUT_ROW.into());
        }
        Ok(())
    }

    /// Fails if a service of the lane has ended.
    pub async fn check_services(&self) -> Result<()> {
        match self.stack() {
            Some(stack) => stack.check_services().await,
            None => Ok(()),
        }
    }

    /// Names the service that is down, where that is what lies behind an error.
    pub async fn explained<T>(&self, outcome: Result<T>) -> Result<T> {
        let Err(error) = outcome else { return outcome };
        if error.log.is_some() {
            return Err(error);
        }
        if let Some(server) = self.server() {
            let log = if error.exit == Exit::CouldNotRun {
                server.last_output()
            } else {
                None
            };
            return Err(Error { log, ..error });
        }
        tokio::time::sleep(DYING_TIME).await;
        match self.check_services().await {
            Err(down) => Err(down.within(&error)),
            Ok(()) => Err(error),
        }
    }

    /// The deaths of a server that we started. `after_trouble` allows for one that is under way.
    pub async fn deaths(&self, after_trouble: bool) -> Vec<Death> {
        match self.server() {
            Some(server) => server.deaths(after_trouble).await,
            None => Vec::new(),
        }
    }

    /// Says that failed checks show this many more of the deaths.
    pub fn mark_deaths_reported(&self, count: usize) {
        self.reported_deaths.update(|earlier| earlier + count);
    }

    /// For deaths that we have caused on purpose and report. They do not count towards the limit.
    pub fn forget_deaths_after(&self, count: usize) {
        if let Some(server) = self.server() {
            server.truncate_deaths(count);
        }
    }

    /// A restart must not hide a death that no check saw.
    pub(super) async fn report_other_deaths(&self) {
        let deaths = self.deaths(false).await;
        if deaths.len() > self.reported_deaths.get() {
            let notes = deaths.iter().map(|death| death.fault.to_string()).collect();
            let row = Row::new("server", "stays-up", Verdict::Fail, "").on_lane(self.name());
            events::row(Row { notes, ..row });
        }
    }

    /// For the commands in which no baseline decides on it.
    pub(super) fn report_noise(&self) {
        if let Some(check) = self.take_noise() {
            events::row(
                Row::new("server", STDOUT_ROW, Verdict::Fail, check.detail).on_lane(self.name()),
            );
        }
    }
}
