//! One side of a diff: a session with the reference, or with the gateway.

use serde_json::{Value, json};
use wire::{Endpoint, Exchange, Fault, FaultKind, Revision, Session, policy, survey};

use super::requests::Request;
use crate::error::Result;
use crate::plugin::Observation;

pub struct Side {
    session: Session,
    /// How many observations say that the server died.
    pub deaths: usize,
}

impl Side {
    pub fn new(endpoint: Endpoint, revision: &Revision) -> Self {
        Self {
            session: Session::new(endpoint, revision.clone()),
            deaths: 0,
        }
    }

    pub async fn ask(&mut self, request: &Request) -> Result<Observation> {
        let fault = match self.send(request).await {
            Ok(observation) => return Ok(observation),
            Err(fault) => fault,
        };
        let session = &self.session;
        let finding =
            policy::as_finding(fault, &session.endpoint, &session.conversation.revision).await?;
        if finding.kind == FaultKind::Died {
            self.deaths += 1;
            // A server that was started again has forgotten the session.
            self.session = Session::continuing(
                session.endpoint.clone(),
                session.conversation.for_another_session(),
            );
            self.open()
                .await
                .map_err(|outage| outage.within(format!("{}; after that", finding.message)))?;
        }
        Ok(Observation {
            exchange: Err(finding),
            items: Vec::new(),
        })
    }

    async fn send(&mut self, request: &Request) -> Result<Observation, Fault> {
        let (exchange, items) = match request {
            Request::Handshake => (self.open().await?, Vec::new()),
            Request::List(list) => {
                let listing = self.session.list(*list).await?;
                (listing.exchange, listing.items)
            }
            Request::Other { method, params } => (
                self.session.request(method, params.clone()).await?,
                Vec::new(),
            ),
        };
        Ok(Observation {
            exchange: Ok(exchange),
            items,
        })
    }

    /// Shakes hands, and asks for all that the server has to say.
    async fn open(&mut self) -> Result<Exchange, Fault> {
        let session = &mut self.session;
        let greeting = session.handshake().await?;
        if !session.conversation.revision.is_stateless() {
            session
                .notify("notifications/initialized", Value::Null)
                .await?;
            session.listen().await;
            if survey::declares(&greeting.reply.result().unwrap_or_default(), "/logging") {
                session
                    .request("logging/setLevel", json!({ "level": "debug" }))
                    .await?;
            }
        }
        Ok(greeting)
    }

    /// The observations count only if the target is still there.
    pub async fn end(self) -> Result<()> {
        let endpoint = self.session.endpoint.clone();
        let revision = self.session.conversation.revision.clone();
        self.session.close().await;
        survey::health(&endpoint, &revision).await?;
        Ok(())
    }
}
