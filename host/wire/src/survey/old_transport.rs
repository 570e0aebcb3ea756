//! The HTTP+SSE transport of 2024-11-05, which is recognised and not spoken.

use std::time::Duration;

use bytes::Bytes;

use crate::http::Method;
use crate::{Endpoint, Fault, FaultKind, Options, RawRequest, Reply, Revision, Session, Until};

const PATIENCE: Duration = Duration::from_secs(1);

/// Such a server opens each stream with the address to which requests are to be sent.
pub fn refuse_old_transport(endpoint: &Endpoint, reply: &Reply) -> Result<(), Fault> {
    if reply
        .events
        .first()
        .is_none_or(|event| event.name != "endpoint")
    {
        return Ok(());
    }
    let message = format!(
        "{} speaks the HTTP+SSE transport of 2024-11-05, which is not supported",
        endpoint.label()
    );
    Err(Fault::new(FaultKind::NoHandshake, message)
        .hint("give its Streamable HTTP address, often /mcp, or use --stdio"))
}

/// For a target that takes no handshake.
pub async fn look_for(endpoint: &Endpoint) -> Result<(), Fault> {
    let request = RawRequest {
        method: Method::GET,
        url: None,
        body: Bytes::new(),
    };
    let options = Options {
        until: Until::Events(1),
        stream_time: Some(PATIENCE),
        ..Options::default()
    };
    let mut session = Session::new(endpoint.clone(), Revision::legacy());
    match session.send_raw(request, &options).await {
        Ok(exchange) => refuse_old_transport(endpoint, &exchange.reply),
        Err(_) => Ok(()),
    }
}
