//! A server that is a function, for tests that need no socket.

use bytes::Bytes;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};

use super::{Features, Transport};
use crate::Fault;
use crate::http::{self, Body, Request, Response, StatusCode};

type Handler = dyn Fn(&Request<Bytes>) -> Result<Response<Body>, Fault> + Send + Sync;

pub struct InMemory {
    handler: Box<Handler>,
    features: Features,
}

impl InMemory {
    /// A server that chooses its statuses and headers.
    pub fn http(
        handler: impl Fn(&Request<Bytes>) -> Result<Response<Body>, Fault> + Send + Sync + 'static,
    ) -> Self {
        Self {
            handler: Box::new(handler),
            features: Features { http: true },
        }
    }

    /// A server that knows no HTTP. It gets each request's method and parameters, and gives the
    /// result or the error.
    pub fn json_rpc(
        answer: impl Fn(&str, &Value) -> Result<Value, Value> + Send + Sync + 'static,
    ) -> Self {
        let handler = move |request: &Request<Bytes>| {
            let message: Value = serde_json::from_slice(request.body()).unwrap_or_default();
            let (Some(id), Some(method)) = (message.get("id"), message["method"].as_str()) else {
                return Ok(http::reply(StatusCode::ACCEPTED, "text/plain", ""));
            };
            let response = match answer(method, &message["params"]) {
                Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
                Err(error) => json!({ "jsonrpc": "2.0", "id": id, "error": error }),
            };
            Ok(http::reply(
                StatusCode::OK,
                "application/json",
                response.to_string(),
            ))
        };
        Self {
            handler: Box::new(handler),
            features: Features { http: false },
        }
    }
}

impl Transport for InMemory {
    fn send(&self, request: Request<Bytes>) -> BoxFuture<'_, Result<Response<Body>, Fault>> {
        Box::pin(async move { (self.handler)(&request) })
    }

    fn features(&self) -> Features {
        self.features
    }
}
