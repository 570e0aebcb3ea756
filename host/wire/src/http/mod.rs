//! HTTP plumbing. It follows no redirect.

mod client;
mod compression;
mod rewrite;
mod route;
mod server;
mod tls;

use std::time::Duration;

pub use ::http::{
    HeaderMap, HeaderName, HeaderValue, Method, Request, Response, StatusCode, header,
};
use bytes::Bytes;
pub use client::Client;
pub use compression::Decoder;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
pub use rewrite::rewrite_messages;
pub use route::{Route, Socket, proxy_for};
pub use server::{bind, reply, serve};
pub use tls::{tls_config, verifying_tls_config};
use url::{Host, Url};

use crate::{Fault, FaultKind, redact};

pub type Body = UnsyncBoxBody<Bytes, Fault>;

/// The largest request or reply that is read into memory.
pub const BODY_LIMIT: usize = 32 << 20;

/// Parses a URL that the user gave, and notes the secrets in its query.
pub fn parse_url(text: &str) -> Result<Url, Fault> {
    let without_query = text.split('?').next().unwrap_or_default();
    let shown = without_query.rsplit('@').next().unwrap_or_default();
    let is_usable = |url: &Url| {
        ["http", "https"].contains(&url.scheme()) && url.as_str().parse::<::http::Uri>().is_ok()
    };
    let Some(url) = Url::parse(text).ok().filter(is_usable) else {
        let message = format!("`{shown}` is not an http:// or https:// URL");
        return Err(Fault::new(FaultKind::BadInput, message));
    };
    if !url.username().is_empty() || url.password().is_some() {
        let message = format!("the URL of {shown} holds a user name or password");
        let fault = Fault::new(FaultKind::BadInput, message);
        return Err(fault.hint("send credentials with --bearer-env or --header"));
    }
    for (name, value) in url.query_pairs() {
        if redact::is_secret_name(&name) {
            redact::register(&value);
        }
    }
    Ok(url)
}

pub fn loopback_url(port: u16, path: &str) -> Url {
    Url::parse(&format!("http://127.0.0.1:{port}{path}")).expect("the path starts with a slash")
}

/// A URL for messages: without its query, where people put tokens.
pub fn label(url: &Url) -> &str {
    &url[..url::Position::AfterPath]
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

pub async fn listens(url: &Url) -> bool {
    let addresses = url.socket_addrs(|| None).unwrap_or_default();
    let connecting = tokio::net::TcpStream::connect(addresses.as_slice());
    matches!(
        tokio::time::timeout(Duration::from_secs(2), connecting).await,
        Ok(Ok(_))
    )
}

pub fn request(method: Method, url: &Url, headers: HeaderMap, body: Bytes) -> Request<Bytes> {
    let mut request = Request::new(body);
    *request.method_mut() = method;
    *request.uri_mut() = url
        .as_str()
        .parse()
        .expect("URLs are checked when they are parsed");
    *request.headers_mut() = headers;
    request
}

pub fn whole_body(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into())
        .map_err(|never| match never {})
        .boxed_unsync()
}

/// The next bytes of a body, or none at its end.
pub async fn next_chunk(body: &mut Body) -> Result<Option<Bytes>, Fault> {
    let frame = body.frame().await.transpose()?;
    Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
}

pub async fn read_body(mut body: Body) -> Result<Bytes, Fault> {
    let mut whole = Vec::new();
    while let Some(chunk) = next_chunk(&mut body).await? {
        whole.extend_from_slice(&chunk);
        if whole.len() > BODY_LIMIT {
            return Err(too_large("body"));
        }
    }
    Ok(whole.into())
}

pub fn too_large(what: &str) -> Fault {
    let message = format!(
        "the {what} is larger than the limit of {} MiB",
        BODY_LIMIT >> 20
    );
    Fault::new(FaultKind::OverLimit, message)
}

/// The content type without its parameters.
pub fn media_type(headers: &HeaderMap) -> &str {
    let value = headers
        .get(header::CONTENT_TYPE)
        .and_then(|value| value.to_str().ok());
    value
        .and_then(|value| value.split(';').next())
        .unwrap_or_default()
        .trim()
}
