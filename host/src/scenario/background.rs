//! Requests that go on while later steps run.

use std::time::Duration;

use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;
use wire::{Fault, Session};

/// Far above the ids of the other steps.
const FIRST_ID: u64 = 100_000;
/// Giving up would free a gateway that such a request blocks, just in time for a later step to pass.
const PATIENCE: Duration = Duration::from_hours(1);

/// Dropping it hangs up on each of them.
#[derive(Default)]
pub struct Background {
    requests: Vec<AbortOnDropHandle<()>>,
    cancelled: usize,
}

impl Background {
    pub fn start(&mut self, session: &Session, method: &str, params: Value) {
        let mut session = session.beside(FIRST_ID + self.requests.len() as u64);
        session.endpoint.timeout = PATIENCE;
        let method = method.to_owned();
        let sending = async move { _ = session.request(&method, params).await };
        self.requests
            .push(AbortOnDropHandle::new(tokio::spawn(sending)));
    }

    /// A stateless request is cancelled by hanging up. In a session a notification does it, and the
    /// connection stays open.
    pub async fn cancel(&mut self, session: &mut Session) -> Result<(), Fault> {
        while let Some(request) = self.requests.get(self.cancelled) {
            if session.conversation.revision.is_stateless() {
                request.abort();
            } else {
                let params = json!({ "requestId": FIRST_ID + self.cancelled as u64 });
                session.notify("notifications/cancelled", params).await?;
            }
            self.cancelled += 1;
        }
        Ok(())
    }
}
