//! The HTTP transport.

use std::error::Error;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http_body_util::{BodyExt, Full};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::TokioExecutor;
use url::Url;

use super::{Body, HeaderMap, Method, Request, Response};
use crate::{Fault, FaultKind, Features, Transport};

/// Opens a connection for each request: a reused one can be closed under a request, which would
/// look like a fault of the server's.
#[derive(Clone)]
pub struct Client {
    hyper: legacy::Client<Connector, Full<Bytes>>,
    label: Arc<str>,
}

pub type Connector = HttpsConnector<HttpConnector>;

pub fn connector(url: &Url) -> Result<Connector, Fault> {
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds in seconds everywhere"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = if url.scheme() == "https" {
        let tls = HttpsConnectorBuilder::new().with_provider_and_platform_verifier(provider);
        tls.map_err(|error| {
            Fault::caused_by(
                FaultKind::Local,
                "cannot load this system's root certificates",
                &error,
            )
        })?
    } else {
        // Loading the roots takes longer than a whole probe.
        let no_roots = rustls::ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .expect("ring supports the default versions")
            .with_root_certificates(rustls::RootCertStore::empty());
        HttpsConnectorBuilder::new().with_tls_config(no_roots.with_no_client_auth())
    };
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    Ok(tls.https_or_http().enable_http1().wrap_connector(tcp))
}

/// The fault for a connection that could not be made, which may be this machine's doing.
pub fn connect_fault(label: &str, error: &(dyn Error + 'static)) -> Fault {
    let mut causes = std::iter::successors(Some(error), |&cause| cause.source());
    if causes.any(|cause| cause.downcast_ref().is_some_and(is_out_of_files)) {
        let fault = Fault::new(FaultKind::Local, "this process has too many open files");
        return fault.hint("raise the limit with `ulimit -n`");
    }
    let what = format!("{label} is down or cannot be reached");
    Fault::caused_by(FaultKind::Unreachable, what, error)
}

#[cfg(unix)]
fn is_out_of_files(error: &io::Error) -> bool {
    use rustix::io::Errno;
    matches!(
        Errno::from_io_error(error),
        Some(Errno::MFILE | Errno::NFILE)
    )
}

#[cfg(windows)]
fn is_out_of_files(error: &io::Error) -> bool {
    const WSAEMFILE: i32 = 10024;
    error.raw_os_error() == Some(WSAEMFILE)
}

impl Client {
    pub fn for_url(url: &Url) -> Result<Self, Fault> {
        let mut builder = legacy::Client::builder(TokioExecutor::new());
        builder
            .pool_max_idle_per_host(0)
            .http1_preserve_header_case(true);
        Ok(Self {
            hyper: builder.build(connector(url)?),
            label: super::label(url).into(),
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

    fn unanswered(&self, error: legacy::Error) -> Fault {
        // The outermost error says only which stage failed.
        let cause = error.source().unwrap_or(&error);
        if error.is_connect() {
            return connect_fault(&self.label, cause);
        }
        Fault::caused_by(
            FaultKind::Dropped,
            format!("{} dropped the connection", self.label),
            cause,
        )
    }
}

impl Transport for Client {
    fn send(&self, request: Request<Bytes>) -> BoxFuture<'_, Result<Response<Body>, Fault>> {
        Box::pin(async move {
            let sending = self.hyper.request(request.map(Full::new));
            let response = sending.await.map_err(|error| self.unanswered(error))?;
            let label = self.label.clone();
            let broke_off = move |error: hyper::Error| {
                Fault::caused_by(
                    FaultKind::Dropped,
                    format!("{label} broke off its reply"),
                    &error,
                )
            };
            Ok(response.map(|body| body.map_err(broke_off).boxed_unsync()))
        })
    }

    fn features(&self) -> Features {
        Features { http: true }
    }
}
