//! A user's one HTTP connection, kept open from request to request.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::Poll;
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use http_body_util::BodyExt;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::client::conn::http1;
use wire::http::{self, Request};
use wire::{Fault, FaultKind, Reply};

use super::reading::{OnEvent, read_reply};

/// How long a stream may stay open after its response before the connection is given up.
const LINGER: Duration = Duration::from_millis(200);

type Driver = http1::Connection<http::Socket, Full<Bytes>>;

/// The user's own task drives the connection, which saves two task switches for each request.
pub struct Socket {
    sender: http1::SendRequest<Full<Bytes>>,
    driver: Option<Pin<Box<Driver>>>,
    /// The rest of a stream whose response is in.
    rest: Option<Incoming>,
}

impl Socket {
    pub async fn open(route: &http::Route) -> Result<Self, Fault> {
        let stream = route.connect().await?;
        // Copying a small body costs less than a vectored write.
        let handshake = http1::Builder::new().writev(false).handshake(stream);
        let (sender, driver) = handshake
            .await
            .map_err(|error| route.connect_fault(&error))?;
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

    pub async fn exchange(
        &mut self,
        request: Request<Bytes>,
        id: Option<u64>,
        on_event: impl OnEvent,
    ) -> Result<Reply, FaultKind> {
        let sending = self.sender.send_request(request.map(Full::new));
        let rest = &mut self.rest;
        let reading = async {
            let response = sending.await.map_err(|_| FaultKind::Dropped)?;
            let (reply, unread) = read_reply(response, id, on_event).await?;
            *rest = unread;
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
