//! Requests to the paths at which the fixture is steered.

use bytes::Bytes;
use wire::Endpoint;
use wire::http::{self, HeaderMap, Method};

use super::Stack;
use super::deployment::fixture_address;
use crate::error::Result;

#[derive(Clone)]
pub struct Control(Endpoint);

impl Stack {
    pub(super) fn control(&self, path: &str) -> Result<Control> {
        let url = self.deployment.url(&fixture_address(), path)?;
        Ok(Control(Endpoint::unlogged(url, self.deployment.timeout)?))
    }
}

impl Control {
    /// Gives the body of a successful reply.
    pub async fn ask(&self, method: Method, body: Bytes) -> Option<Bytes> {
        let fixture = &self.0;
        let asking = async {
            let request = fixture.request(method, HeaderMap::new(), body);
            let response = fixture.send(request).await.ok()?;
            if !response.status().is_success() {
                return None;
            }
            http::read_body(response.into_body()).await.ok()
        };
        tokio::time::timeout(fixture.timeout, asking).await.ok()?
    }
}
