//! HTTP that is not traffic under test: downloads and OAuth.

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use wire::http;

use crate::error::{Context, Result, failure};
use crate::files::MIB;

/// The whole body of a reply, up to `limit` bytes.
pub async fn read_body(reply: reqwest::Response, limit: usize) -> Result<Bytes> {
    let label = http::label(reply.url()).to_owned();
    let body = Limited::new(reqwest::Body::from(reply), limit);
    match body.collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(failure!(
            "{label}: the reply is larger than the limit of {} MiB",
            limit / MIB
        )),
        Err(error) => Err(&*error).context(label),
    }
}
