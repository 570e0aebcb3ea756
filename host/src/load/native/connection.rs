//! A user's one connection, kept open from request to request.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::Poll;
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use http_body_util::{BodyExt, Full};
use hyper::Uri;
use hyper::body::Incoming;
use hyper::client::conn::http1;
use tower_service::Service;
use url::Position;

use crate::error::{Context, Result};
use crate::http::{self, Connector, HeaderMap, HeaderValue, Method, Request, header};
use crate::mcp::{Endpoint, Message, Reply};

/// How long a stream may stay open after its response before the connection is given up.
const LINGER: Duration = Duration::from_millis(200);

pub type Fault = &'static str;

pub struct Route {
    pub endpoint: Endpoint,
    connector: Connector,
    uri: Uri,
    path: Uri,
    host: HeaderValue,
}

impl Route {
    pub fn new(endpoint: &Endpoint) -> Result<Self> {
        let url = &endpoint.url;
        Ok(Self {
            connector: http::connector(url)?,
            uri: url.as_str().parse().context("the URL")?,
            path: url[Position::BeforePath..Position::AfterQuery].parse().context("the URL")?,
            host: url[Position::BeforeHost..Position::AfterPort].parse().context("the URL")?,
            endpoint: endpoint.clone(),
        })
    }

    pub fn addressed(&self, mut message: Message) -> Message {
        message.headers.entry(header::HOST).or_insert(self.host.clone());
        message
    }
}

type Driver = http1::Connection<<Connector as Service<Uri>>::Response, Full<Bytes>>;

/// The user's own task drives the connection, which saves two task switches for each request.
pub struct Connection {
    sender: http1::SendRequest<Full<Bytes>>,
    driver: Option<Pin<Box<Driver>>>,
    /// The rest of a stream whose response is in.
    rest: Option<Incoming>,
}

impl Connection {
    pub async fn open(route: &Route) -> Result<Self, Fault> {
        let stream =
            route.connector.clone().call(route.uri.clone()).await.map_err(|_| "cannot connect")?;
        // Copying a small body costs less than a vectored write.
        let (sender, driver) = http1::Builder::new()
            .writev(false)
            .handshake(stream)
            .await
            .map_err(|_| "cannot connect")?;
        Ok(Self { sender, driver: Some(Box::pin(driver)), rest: None })
    }

    /// Whether the server has not closed it, as it may while the user thinks.
    pub fn is_usable(&mut self) -> bool {
        drive(&mut self.driver, std::future::pending::<()>()).now_or_never();
        self.driver.is_some() && self.sender.is_ready()
    }

    pub fn is_ready(&self) -> bool {
        self.driver.is_some() && self.sender.is_ready()
    }

    pub async fn exchange(
        &mut self,
        route: &Route,
        method: Method,
        headers: HeaderMap,
        body: Bytes,
        id: Option<u64>,
        on_event: impl Fn(&[u8]) -> Result<(), Fault>,
    ) -> Result<Reply, Fault> {
        let mut request = Request::new(Full::new(body));
        (*request.method_mut(), *request.uri_mut(), *request.headers_mut()) =
            (method, route.path.clone(), headers);
        let (sending, rest) = (self.sender.send_request(request), &mut self.rest);
        let reading = async {
            let (head, mut body) = sending.await.map_err(|_| "connection closed")?.into_parts();
            let mut reply = Reply::begin(id, head.status, head.headers);
            while let Some(frame) = body.frame().await {
                let frame = frame.map_err(|_| "connection closed")?;
                let seen = reply.events.len();
                reply
                    .feed(frame.data_ref().map_or(&[], |data| data))
                    .map_err(|_| "reply too large")?;
                let others = reply.events.len() - usize::from(reply.is_answered());
                reply.events[seen..others]
                    .iter()
                    .try_for_each(|event| on_event(event.data.as_bytes()))?;
                if reply.is_answered() {
                    *rest = Some(body);
                    return Ok(reply);
                }
            }
            reply.end();
            Ok(reply)
        };
        drive(&mut self.driver, reading).await
    }

    /// Reads a stream to its end, so that the connection can be used again. Fails if it has none.
    pub async fn drain(&mut self) -> bool {
        let Some(mut rest) = self.rest.take() else { return true };
        let draining =
            drive(&mut self.driver, async { while let Some(Ok(_)) = rest.frame().await {} });
        tokio::time::timeout(LINGER, draining).await.is_ok()
    }
}

async fn drive<T>(driver: &mut Option<Pin<Box<Driver>>>, work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    poll_fn(|context| {
        // Dropping an ended driver is what tells the work that no more is coming.
        driver.take_if(|driver| matches!(driver.as_mut().poll(context), Poll::Ready(_)));
        work.as_mut().poll(context)
    })
    .await
}
