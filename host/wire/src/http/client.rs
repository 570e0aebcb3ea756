//! The HTTP transport.

use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1;
use url::Url;

use super::{Body, HeaderMap, HeaderValue, Method, Request, Response, Route, compression, header};
use crate::{Fault, FaultKind, Features, Transport};

/// Opens a connection for each request: a reused one can be closed under a request, which would
/// look like a fault of the server's.
#[derive(Clone)]
pub struct Client {
    /// Every request goes to this origin, whichever its URL names.
    route: Route,
}

impl Client {
    pub fn for_url(url: &Url) -> Result<Self, Fault> {
        Ok(Self {
            route: Route::to(url)?,
        })
    }

    /// The status of a bare GET, if anything answers in time.
    pub async fn status(&self, url: &Url, limit: Duration) -> Option<u16> {
        let request = super::request(Method::GET, url, HeaderMap::new(), Bytes::new());
        let response = tokio::time::timeout(limit, self.send(request))
            .await
            .ok()?
            .ok()?;
        Some(response.status().as_u16())
    }

    async fn exchange(&self, mut request: Request<Bytes>) -> Result<Response<Body>, Fault> {
        let route = &self.route;
        *request.uri_mut() = route.request_target(request.uri());
        route.add_headers(request.headers_mut());
        let offer = HeaderValue::from_static(compression::OFFER);
        request
            .headers_mut()
            .entry(header::ACCEPT_ENCODING)
            .or_insert(offer);

        let handshake = http1::Builder::new()
            .preserve_header_case(true)
            .handshake(route.connect().await?)
            .await;
        let (mut sender, connection) = handshake.map_err(|error| route.connect_fault(&error))?;
        // It ends with the reply, or when that is dropped.
        tokio::spawn(connection);

        let label = route.label().to_owned();
        let response = sender
            .send_request(request.map(Full::new))
            .await
            .map_err(|error| {
                Fault::caused_by(
                    FaultKind::Dropped,
                    format!("{label} dropped the connection"),
                    &error,
                )
            })?;
        let broke_off = move |error: hyper::Error| {
            Fault::caused_by(
                FaultKind::Dropped,
                format!("{label} broke off its reply"),
                &error,
            )
        };
        Ok(compression::decoded(
            response.map(|body| body.map_err(broke_off).boxed_unsync()),
        ))
    }
}

impl Transport for Client {
    fn send(&self, request: Request<Bytes>) -> BoxFuture<'_, Result<Response<Body>, Fault>> {
        Box::pin(self.exchange(request))
    }

    fn features(&self) -> Features {
        Features { http: true }
    }
}
