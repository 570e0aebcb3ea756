use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::TokioExecutor;
use url::Url;

use super::{HeaderMap, Method, Request, Response};
use crate::error::{Context, Result};

/// Opens a connection for each request: a reused one can be closed under a request, which would
/// look like a fault of the server's.
#[derive(Clone)]
pub struct Client(legacy::Client<Connector, Full<Bytes>>);

pub type Connector = HttpsConnector<HttpConnector>;

pub fn connector(url: &Url) -> Result<Connector> {
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds in seconds everywhere"
    )]
    let provider = std::sync::Arc::new(rustls::crypto::ring::default_provider());
    let tls = if url.scheme() == "https" {
        let tls = HttpsConnectorBuilder::new().with_provider_and_platform_verifier(provider);
        tls.context("cannot load this system's root certificates")?
    } else {
        // Loading the roots takes longer than a whole probe.
        let no_roots = rustls::ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .context("TLS")?
            .with_root_certificates(rustls::RootCertStore::empty());
        HttpsConnectorBuilder::new().with_tls_config(no_roots.with_no_client_auth())
    };
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    Ok(tls.https_or_http().enable_http1().wrap_connector(tcp))
}

impl Client {
    pub fn for_url(url: &Url) -> Result<Self> {
        let mut builder = legacy::Client::builder(TokioExecutor::new());
        builder.pool_max_idle_per_host(0).http1_preserve_header_case(true);
        Ok(Self(builder.build(connector(url)?)))
    }

    pub fn request(
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: Bytes,
    ) -> Request<Full<Bytes>> {
        let mut request = Request::new(Full::new(body));
        *request.method_mut() = method;
        *request.uri_mut() = url.as_str().parse().expect("URLs are checked when they are parsed");
        *request.headers_mut() = headers;
        request
    }

    pub async fn send(
        &self,
        request: Request<Full<Bytes>>,
    ) -> Result<Response<Incoming>, legacy::Error> {
        self.0.request(request).await
    }

    /// The status of a bare GET, if anything answers in time.
    pub async fn status(&self, url: &Url, limit: Duration) -> Option<u16> {
        let request = Self::request(Method::GET, url, HeaderMap::new(), Bytes::new());
        let response = tokio::time::timeout(limit, self.send(request)).await.ok()?.ok()?;
        Some(response.status().as_u16())
    }
}
