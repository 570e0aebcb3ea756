//! HTTP plumbing. It follows no redirect, uses no proxy and adds no header but `Host`.

mod client;
mod server;

pub use ::http::{
    HeaderMap, HeaderName, HeaderValue, Method, Request, Response, StatusCode, header,
};
use bytes::Bytes;
pub use client::{Client, Connector, connector};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
pub use server::{Body, bind, reply, serve};
use url::{Host, Url};

use crate::error::{Result, failure, usage, with_causes};
use crate::files::MIB;
use crate::redact;

/// The largest request or reply that is read into memory.
pub const BODY_LIMIT: usize = 32 * MIB;

/// Parses a URL that the user gave, and notes the secrets in its query.
pub fn parse_url(text: &str) -> Result<Url> {
    let shown = text.split('?').next().unwrap_or_default().rsplit('@').next().unwrap_or_default();
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let url = url.filter(|url| url.as_str().parse::<::http::Uri>().is_ok());
    let url = url.ok_or_else(|| usage!("`{shown}` is not an http:// or https:// URL"))?;
    if !url.username().is_empty() || url.password().is_some() {
        let error = usage!("the URL of {shown} holds a user name or password");
        return Err(error.hint("send credentials with --bearer-env or --header"));
    }
    for (_, value) in url.query_pairs().filter(|(name, _)| redact::is_secret_name(name)) {
        redact::register(&value);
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
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

pub async fn listens(url: &Url) -> bool {
    let addresses = url.socket_addrs(|| None).unwrap_or_default();
    let connecting = tokio::net::TcpStream::connect(addresses.as_slice());
    matches!(tokio::time::timeout(std::time::Duration::from_secs(2), connecting).await, Ok(Ok(_)))
}

pub async fn read_body(body: Incoming) -> Result<Bytes> {
    match Limited::new(body, BODY_LIMIT).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) => Err(failure!(
            "cannot read a body of up to {} MiB: {}",
            BODY_LIMIT / MIB,
            with_causes(&*error)
        )),
    }
}
