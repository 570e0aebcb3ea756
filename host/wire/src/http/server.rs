//! A small HTTP server, for the relay and the fixture.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinSet;

use super::{Body, HeaderValue, Request, Response, StatusCode, header};
use crate::{Fault, FaultKind};

pub fn bind(host: impl Into<IpAddr>, port: u16) -> Result<(TcpListener, SocketAddr), Fault> {
    let address = SocketAddr::new(host.into(), port);
    let listen = || {
        let socket = if address.is_ipv4() {
            TcpSocket::new_v4()
        } else {
            TcpSocket::new_v6()
        }?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        // Thousands of load users connect at once.
        let listener = socket.listen(8192)?;
        listener.local_addr().map(|address| (listener, address))
    };
    listen().map_err(|error| {
        Fault::caused_by(
            FaultKind::Local,
            format!("cannot listen on {address}"),
            &error,
        )
    })
}

/// Serves until it is dropped. An error from the handler drops that connection.
pub async fn serve<Handler, Answer>(listener: TcpListener, handler: Handler)
where
    Handler: Fn(Request<Body>) -> Answer + Clone + Send + 'static,
    Answer: Future<Output = Result<Response<Body>, Fault>> + Send + 'static,
{
    let mut connections = JoinSet::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of file descriptors, most likely, until a connection ends.
            tokio::time::sleep(Duration::from_millis(10)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let handler = handler.clone();
        let service = service_fn(move |request: Request<Incoming>| handler(request.map(boxed)));
        let mut server = http1::Builder::new();
        connections.spawn(
            server
                .preserve_header_case(true)
                .serve_connection(TokioIo::new(stream), service),
        );
        while connections.try_join_next().is_some() {}
    }
}

fn boxed(body: Incoming) -> Body {
    let broke_off = |error| Fault::caused_by(FaultKind::Dropped, "the request broke off", &error);
    body.map_err(broke_off).boxed_unsync()
}

pub fn reply(
    status: StatusCode,
    content_type: &'static str,
    body: impl Into<Bytes>,
) -> Response<Body> {
    let mut response = Response::new(super::whole_body(body));
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
