//! One scenario's orders to the fixture, and the ledger of its requests there.

use bytes::Bytes;
use wire::http::Method;

use super::control::Control;
use super::fixture::FixtureSource;
use super::{Stack, StackSpec};
use crate::error::{Context, Result, failure};
use crate::files::MIB;
use crate::fixture::orders::{CASES_PATH, Ledger, Order};

pub struct Case(Control);

impl StackSpec {
    /// Whether the backend is our own fixture, which takes orders.
    pub fn takes_orders(&self) -> bool {
        matches!(self.fixture, FixtureSource::Own)
    }
}

impl Stack {
    /// From now on the fixture notes each request that holds the marker.
    pub async fn open_case(&self, marker: &str) -> Result<Case> {
        let case = Case(self.control(&format!("{CASES_PATH}{marker}"))?);
        case.ask(Method::PUT, Bytes::new()).await?;
        Ok(case)
    }

    /// A command that was killed may have left a backend frozen.
    pub(super) async fn close_cases(&self) {
        if let Ok(control) = self.control(CASES_PATH) {
            control.ask(Method::DELETE, Bytes::new()).await;
        }
    }
}

impl Case {
    /// It takes the place of the one before.
    pub async fn order(&self, order: &Order) -> Result<()> {
        let body = serde_json::to_vec(order).expect("our types have string keys");
        self.ask(Method::POST, body.into()).await.map(drop)
    }

    pub async fn ledger(&self) -> Result<Ledger> {
        let body = self.ask(Method::POST, Bytes::new()).await?;
        let ledger: Ledger = serde_json::from_slice(&body).context("the fixture's ledger")?;
        if !ledger.is_whole() {
            return Err(failure!(
                "the ledger is larger than the limit of {} MiB",
                Ledger::LIMIT / MIB
            ));
        }
        Ok(ledger)
    }

    pub async fn close(self) -> Result<()> {
        self.ask(Method::DELETE, Bytes::new()).await.map(drop)
    }

    async fn ask(&self, method: Method, body: Bytes) -> Result<Bytes> {
        let refused = || {
            failure!("the fixture does not take orders")
                .hint("if its stack is from an older build, run `stack down`")
        };
        self.0.ask(method, body).await.ok_or_else(refused)
    }
}
