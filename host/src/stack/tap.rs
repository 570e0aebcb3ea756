//! The two records of a lane's traffic: all that we sent to the gateway, and all that the fixture
//! got from it.

use std::time::SystemTime;

use bytes::Bytes;
use wire::http::Method;
use wire::trace::{Trace, Window};

use super::control::Control;
use super::{FIXTURE, Stack};
use crate::fixture::TRACE_PATH;
use crate::lane::{DIRECT_LANE, Traffic};
use crate::trace::LogFile;

#[derive(Clone)]
pub struct Tap {
    clients: Trace,
    /// No verdict rests on the record, so a fixture that gives none is no error.
    fixture: Control,
    /// Otherwise the lane may have put another server behind the gateway.
    pub is_surely_behind: bool,
}

impl Stack {
    /// Has the fixture record. Gives nothing where there is no gateway, or the fixture is not ours.
    pub async fn start_tap(&self) -> Option<Tap> {
        if self.spec.name() == DIRECT_LANE || self.deployment.remote_fixture.is_some() {
            return None;
        }
        let tap = self.tap()?;
        tap.fixture.ask(Method::PUT, Bytes::new()).await?;
        Some(tap)
    }

    /// A fixture that outlives the command would go on recording, under load too.
    pub(super) async fn stop_tap(&self) {
        if let Some(tap) = self.tap() {
            tap.fixture.ask(Method::DELETE, Bytes::new()).await;
        }
    }

    fn tap(&self) -> Option<Tap> {
        Some(Tap {
            clients: self.deployment.clients.clone(),
            fixture: self.control(TRACE_PATH).ok()?,
            is_surely_behind: self.spec.traffic == Traffic::Fixture,
        })
    }

    /// Those of the services that run as processes.
    pub fn log_files(&self) -> Vec<LogFile> {
        let services = self.deployment.journal().live.services.clone();
        let names = services
            .into_iter()
            .map(|(name, _)| name)
            .filter(|name| name != FIXTURE);
        names
            .map(|service| LogFile {
                path: self.deployment.log(&service),
                service,
            })
            .collect()
    }
}

impl Tap {
    /// The clients' side and the backend's, if both are complete.
    pub async fn since(&self, time: SystemTime) -> Option<(Window, Window)> {
        let answer = self
            .fixture
            .ask(Method::POST, serde_json::to_vec(&time).ok()?.into())
            .await?;
        let backend: Window = serde_json::from_slice(&answer).ok()?;
        let clients = self.clients.since(time);
        (clients.is_complete && backend.is_complete).then_some((clients, backend))
    }
}
