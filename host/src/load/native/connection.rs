//! How a user reaches the target: over a socket of its own, or over the pipe that all share.

use std::sync::Arc;

use bytes::Bytes;
use hyper::Uri;
use wire::http::{self, HeaderMap, HeaderValue, Request, header};
use wire::{Endpoint, Fault, FaultKind, Reply, Transport};

use super::reading::{OnEvent, read_reply};
use super::socket::Socket;
use crate::error::{Context, Result};

/// What a connection needs to know of the endpoint.
pub struct Route {
    way: Way,
    pub uri: Uri,
    /// What stands for it in the first line of a request.
    request_target: Uri,
    /// The credential, and what the way needs.
    headers: HeaderMap,
}

enum Way {
    Http(Box<http::Route>),
    Stdio(Arc<dyn Transport>),
}

pub enum Connection {
    Http(Socket),
    Stdio(Arc<dyn Transport>),
}

impl Route {
    pub fn new(endpoint: &Endpoint) -> Result<Self> {
        let mut url = endpoint.full_url();
        url.set_fragment(None);
        let uri: Uri = url.as_str().parse().context("the URL")?;
        if !endpoint.features().http {
            let way = Way::Stdio(endpoint.bare_transport());
            return Ok(Self {
                way,
                request_target: Uri::default(),
                uri,
                headers: HeaderMap::new(),
            });
        }
        let route = http::Route::to(&url)?;
        let mut headers = endpoint.credential().headers().clone();
        route.add_headers(&mut headers);
        // Compressing would cost both sides, and change the figures.
        headers
            .entry(header::ACCEPT_ENCODING)
            .or_insert(HeaderValue::from_static("identity"));
        Ok(Self {
            request_target: route.request_target(&uri),
            way: Way::Http(route.into()),
            uri,
            headers,
        })
    }

    pub fn addressed(&self, mut headers: HeaderMap) -> HeaderMap {
        if matches!(self.way, Way::Stdio(_)) {
            headers.clear();
        }
        headers.extend(self.headers.clone());
        headers
    }
}

impl Connection {
    pub async fn open(route: &Route) -> Result<Self, Fault> {
        match &route.way {
            Way::Http(route) => Socket::open(route).await.map(Self::Http),
            Way::Stdio(pipe) => Ok(Self::Stdio(pipe.clone())),
        }
    }

    /// The socket, which unlike the pipe can be closed or busy.
    pub fn socket(&mut self) -> Option<&mut Socket> {
        match self {
            Self::Http(socket) => Some(socket),
            Self::Stdio(_) => None,
        }
    }

    pub async fn exchange(
        &mut self,
        route: &Route,
        mut request: Request<Bytes>,
        id: Option<u64>,
        on_event: impl OnEvent,
    ) -> Result<Reply, FaultKind> {
        *request.uri_mut() = route.request_target.clone();
        match self {
            Self::Http(socket) => socket.exchange(request, id, on_event).await,
            Self::Stdio(pipe) => {
                let response = pipe.send(request).await.map_err(|fault| fault.kind)?;
                Ok(read_reply(response, id, on_event).await?.0)
            }
        }
    }
}
