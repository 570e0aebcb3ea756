//! What carries a request to a server.
//!
//! The seam has the shape of HTTP, because tests must send wrong HTTP and outside tools speak
//! nothing else. A transport that is not HTTP says so in its features.

mod memory;

use bytes::Bytes;
use futures_util::future::BoxFuture;
pub use memory::InMemory;

use crate::Fault;
use crate::http::{Body, Request, Response};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features {
    /// Statuses and headers are the server's own. Without this, a check of them would test us.
    pub http: bool,
}

pub trait Transport: Send + Sync {
    /// Ends when the head of the reply is in. The caller keeps the time.
    fn send(&self, request: Request<Bytes>) -> BoxFuture<'_, Result<Response<Body>, Fault>>;

    fn features(&self) -> Features;

    /// Waits for a server that we are starting. That time is not the next request's.
    fn ready(&self) -> BoxFuture<'_, Result<(), Fault>> {
        Box::pin(async { Ok(()) })
    }
}
