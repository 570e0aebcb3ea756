//! Passing a request on with as little change as will get it there.

use bytes::Bytes;
use url::Position;

use crate::Endpoint;
use crate::RpcError;
use crate::http::{HeaderMap, HeaderValue, Request, StatusCode, header};

const HOP_BY_HOP: [&str; 8] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// The names of this machine's loopback, and any others that a listener goes by.
pub fn own_names(others: impl IntoIterator<Item = String>) -> Vec<String> {
    ["127.0.0.1", "localhost", "[::1]"]
        .into_iter()
        .map(String::from)
        .chain(others)
        .collect()
}

/// Whether a header is `scheme`, one of our names, and a port.
pub fn names_us(value: &HeaderValue, scheme: &str, own_names: &[String]) -> bool {
    let named = value
        .to_str()
        .ok()
        .and_then(|value| value.strip_prefix(scheme)?.rsplit_once(':'));
    named.is_some_and(|(host, _)| own_names.iter().any(|own| own == host))
}

pub fn drop_hop_by_hop(headers: &mut HeaderMap) {
    for name in HOP_BY_HOP {
        headers.remove(name);
    }
}

/// Readdresses a request that came to us. `Host` and `Origin` change only where they name
/// us, so that a DNS-rebinding check reaches the target; the flag says that one of them did not.
pub fn readdress(
    request: Request<Bytes>,
    own_names: &[String],
    to: &Endpoint,
) -> (Request<Bytes>, bool) {
    let (mut head, body) = request.into_parts();
    drop_hop_by_hop(&mut head.headers);
    head.headers.remove(header::CONTENT_LENGTH);
    // The client offers what it can decode, so that replies can be searched for secrets.
    head.headers.remove(header::ACCEPT_ENCODING);

    let mut foreign = false;
    let authority = &to.url[Position::BeforeHost..Position::AfterPort];
    let origin = &to.url[..Position::AfterPort];
    for (name, scheme, replacement) in [
        (header::HOST, "", authority),
        (header::ORIGIN, "http://", origin),
    ] {
        let Some(value) = head.headers.get_mut(name) else {
            continue;
        };
        if names_us(value, scheme, own_names) {
            *value = HeaderValue::from_str(replacement).expect("a URL is ASCII");
        } else {
            foreign = true;
        }
    }
    let mut request = to.request(head.method, head.headers, body);
    // These hold the letter case of the header names, which the suite also tests.
    *request.extensions_mut() = head.extensions;
    (request, foreign)
}

/// The status that goes with a stateless response over HTTP, for one that came without any.
pub fn status_for(response: &[u8]) -> StatusCode {
    let response: serde_json::Value = serde_json::from_slice(response).unwrap_or_default();
    match response["error"]["code"].as_i64() {
        Some(RpcError::METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
        Some(-32602 | -32021 | -32022) => StatusCode::BAD_REQUEST,
        _ => StatusCode::OK,
    }
}
