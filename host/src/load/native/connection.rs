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

use wire::http::{self, Connector, HeaderMap, Request, header};
use wire::{Endpoint, Fault, FaultKind, Message, Reply, RequestId};

use crate::error::{Context, Result};

/// How long a stream may stay open after its response before the connection is given up.
const LINGER: Duration = Duration::from_millis(200);

/// What a connection needs to know of the endpoint.
pub struct Route {
    connector: Connector,
    label: String,
    pub uri: Uri,
    path: Uri,
    /// The credential, and `Host`.
    headers: HeaderMap,
}

impl Route {
    pub fn new(endpoint: &Endpoint) -> Result<Self> {
        let url = endpoint.full_url();
        let mut headers = endpoint.credential().headers().clone();
        let host = url[Position::BeforeHost..Position::AfterPort]
            .parse()
            .context("the URL")?;
        headers.entry(header::HOST).or_insert(host);
        Ok(Self {
            connector: http::connector(&url)?,
            label: endpoint.label().into(),
            uri: url.as_str().parse().context("the URL")?,
            path: url[Position::BeforePath..Position::AfterQuery]
                .parse()
                .context("the URL")?,
            headers,
        })
    }

    pub fn addressed(&self, mut message: Message) -> Message {
        message.headers.extend(self.headers.clone());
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
        let connecting = route.connector.clone().call(route.uri.clone());
        let stream = connecting
            .await
            .map_err(|error| http::connect_fault(&route.label, &*error))?;
        // Copying a small body costs less than a vectored write.
        let handshake = http1::Builder::new().writev(false).handshake(stream);
        let (sender, driver) = handshake
            .await
            .map_err(|error| http::connect_fault(&route.label, &error))?;
        Ok(Self {
            sender,
            driver: Some(Box::pin(driver)),
            rest: None,
        })
    }

    pub fn is_ready(&self) -> bool {
        self.driver.is_some() && self.sender.is_ready()
    }

    /// The server may have closed a connection that was idle, which only polling it shows.
    pub fn can_send(&mut self, was_idle: bool) -> bool {
        if was_idle || !self.is_ready() {
            drive(&mut self.driver, std::future::pending::<()>()).now_or_never();
        }
        self.is_ready()
    }

    /// `on_event` gets the position of each event that comes before the response.
    pub async fn exchange(
        &mut self,
        route: &Route,
        mut request: Request<Bytes>,
        id: Option<u64>,
        on_event: impl Fn(&mut Reply, usize),
    ) -> Result<Reply, FaultKind> {
        *request.uri_mut() = route.path.clone();
        let sending = self.sender.send_request(request.map(Full::new));
        let rest = &mut self.rest;
        let reading = async {
            let (head, mut body) = sending.await.map_err(|_| FaultKind::Dropped)?.into_parts();
            let mut reply = Reply::begin(id.map(RequestId::Number), head.status, head.headers);
            while let Some(frame) = body.frame().await {
                let frame = frame.map_err(|_| FaultKind::Dropped)?;
                let seen = reply.events.len();
                reply
                    .feed(frame.data_ref().map_or(&[], |data| data))
                    .map_err(|fault| fault.kind)?;
                let others = reply.events.len() - usize::from(reply.response().is_some());
                for event in seen..others {
                    on_event(&mut reply, event);
                }
                if reply.is_settled() {
                    *rest = Some(body);
                    return Ok(reply);
                }
            }
            reply.end().map_err(|fault| fault.kind)?;
            Ok(reply)
        };
        drive(&mut self.driver, reading).await
    }

    /// Reads a stream to its end, so that the connection can be used again. Fails if it has none.
    pub async fn drain(&mut self) -> bool {
        let Some(mut rest) = self.rest.take() else {
            return true;
        };
        let draining = drive(&mut self.driver, async {
            while let Some(Ok(_)) = rest.frame().await {}
        });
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
