//! The way to one origin: directly or through a proxy, with or without TLS.

use std::error::Error;
use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::Uri;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tower_service::Service;
use url::{Position, Url};

use super::{HeaderMap, HeaderValue, header, is_loopback, label, tls_config};
use crate::{Fault, FaultKind, redact};

pub type Socket = MaybeHttpsStream<TokioIo<TcpStream>>;

#[derive(Clone)]
pub struct Route {
    connector: Connector,
    /// The server, or a proxy that is given whole URLs.
    next_hop: Uri,
    takes_whole_urls: bool,
    /// `Host`, and such a proxy's credential.
    headers: HeaderMap,
    label: String,
}

#[derive(Clone)]
enum Connector {
    Direct(HttpsConnector<HttpConnector>),
    Tunnel(HttpsConnector<Tunnel<HttpConnector>>),
}

/// The one that `HTTP_PROXY` and its relatives name for this URL. Loopback never has one.
pub fn proxy_for(url: &Url) -> Result<Option<Intercept>, Fault> {
    if is_loopback(url) {
        return Ok(None);
    }
    let Some(proxy) = Matcher::from_env().intercept(&uri_of(url)) else {
        return Ok(None);
    };
    if let Some(encoded) = proxy
        .basic_auth()
        .and_then(|value| value.as_bytes().strip_prefix(b"Basic "))
    {
        let login = BASE64_STANDARD.decode(encoded).unwrap_or_default();
        let login = String::from_utf8_lossy(&login);
        redact::register(&String::from_utf8_lossy(encoded));
        redact::register(login.split_once(':').unwrap_or_default().1);
    }
    if proxy.uri().scheme_str() != Some("http") {
        let message = format!("the proxy {} is not an http:// proxy", proxy.uri());
        return Err(Fault::new(FaultKind::BadInput, message)
            .hint("name another, or add the server to NO_PROXY"));
    }
    Ok(Some(proxy))
}

fn uri_of(url: &Url) -> Uri {
    label(url)
        .parse()
        .expect("URLs are checked when they are parsed")
}

impl Route {
    pub fn to(url: &Url) -> Result<Self, Fault> {
        let tls = HttpsConnectorBuilder::new()
            .with_tls_config(tls_config(url)?)
            .https_or_http()
            .enable_http1();
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let host = &url[Position::BeforeHost..Position::AfterPort];
        let host = HeaderValue::from_str(host).expect("a URL is ASCII");
        let mut headers = HeaderMap::from_iter([(header::HOST, host)]);

        let Some(proxy) = proxy_for(url)? else {
            return Ok(Self {
                connector: Connector::Direct(tls.wrap_connector(tcp)),
                next_hop: uri_of(url),
                takes_whole_urls: false,
                headers,
                label: label(url).into(),
            });
        };
        let takes_whole_urls = url.scheme() == "http";
        let (connector, next_hop) = if takes_whole_urls {
            headers.extend(
                proxy
                    .basic_auth()
                    .map(|login| (header::PROXY_AUTHORIZATION, login.clone())),
            );
            (
                Connector::Direct(tls.wrap_connector(tcp)),
                proxy.uri().clone(),
            )
        } else {
            let mut tunnel = Tunnel::new(proxy.uri().clone(), tcp);
            if let Some(login) = proxy.basic_auth() {
                tunnel = tunnel.with_auth(login.clone());
            }
            (Connector::Tunnel(tls.wrap_connector(tunnel)), uri_of(url))
        };
        let label = format!("{}, through the proxy {},", label(url), proxy.uri());
        Ok(Self {
            connector,
            next_hop,
            takes_whole_urls,
            headers,
            label,
        })
    }

    /// For messages.
    pub fn label(&self) -> &str {
        &self.label
    }

    pub async fn connect(&self) -> Result<Socket, Fault> {
        let connected = match self.connector.clone() {
            Connector::Direct(mut connector) => connector.call(self.next_hop.clone()).await,
            Connector::Tunnel(mut connector) => connector.call(self.next_hop.clone()).await,
        };
        connected.map_err(|error| self.connect_fault(&*error))
    }

    /// What stands for a URL in the first line of a request.
    pub fn request_target(&self, uri: &Uri) -> Uri {
        match uri.path_and_query() {
            Some(path) if !self.takes_whole_urls => path.clone().into(),
            _ => uri.clone(),
        }
    }

    /// A header that the request has already stays, so that wrong ones can be sent.
    pub fn add_headers(&self, headers: &mut HeaderMap) {
        for (name, value) in &self.headers {
            headers.entry(name).or_insert_with(|| value.clone());
        }
    }

    /// The fault for a connection that could not be made, which may be this machine's doing.
    pub fn connect_fault(&self, error: &(dyn Error + 'static)) -> Fault {
        let mut causes = std::iter::successors(Some(error), |&cause| cause.source());
        if causes.any(|cause| cause.downcast_ref().is_some_and(is_out_of_files)) {
            let fault = Fault::new(FaultKind::Local, "this process has too many open files");
            return fault.hint("raise the limit with `ulimit -n`");
        }
        if is_bad_certificate(error) {
            let what = format!("the certificate of {} is not accepted", self.label);
            return Fault::caused_by(FaultKind::Unreachable, what, error)
                .hint("to trust a private CA or a self-signed certificate, name its PEM file in SSL_CERT_FILE");
        }
        let what = format!("{} is down or cannot be reached", self.label);
        Fault::caused_by(FaultKind::Unreachable, what, error)
    }
}

fn is_bad_certificate(error: &(dyn Error + 'static)) -> bool {
    // An I/O error does not give what it wraps as its source.
    match error.downcast_ref().and_then(io::Error::get_ref) {
        Some(inner) => is_bad_certificate(inner),
        None => matches!(
            error.downcast_ref(),
            Some(rustls::Error::InvalidCertificate(_))
        ),
    }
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
