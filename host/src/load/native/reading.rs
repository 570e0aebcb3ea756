//! Reading a reply, as far as its response.

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Body;
use wire::http::{Decoder, Response};
use wire::{FaultKind, Reply, RequestId};

/// Gets the position of each event that comes before the response.
pub trait OnEvent: Fn(&mut Reply, usize) {}

impl<T: Fn(&mut Reply, usize)> OnEvent for T {}

/// Also gives the rest of a stream that has not ended by then.
pub async fn read_reply<B: Body<Data = Bytes> + Unpin>(
    response: Response<B>,
    id: Option<u64>,
    on_event: impl OnEvent,
) -> Result<(Reply, Option<B>), FaultKind> {
    let (mut head, mut body) = response.into_parts();
    let mut decoder = Decoder::take_from(&mut head.headers).map(Box::new);
    let mut reply = Reply::begin(id.map(RequestId::Number), head.status, head.headers);
    while let Some(frame) = body.frame().await {
        let mut chunk = frame
            .map_err(|_| FaultKind::Dropped)?
            .into_data()
            .unwrap_or_default();
        let seen = reply.events.len();
        while let Some(decoder) = decoder.as_mut()
            && !chunk.is_empty()
        {
            let piece = decoder.next_piece(&mut chunk).map_err(|fault| fault.kind)?;
            reply.feed(&piece).map_err(|fault| fault.kind)?;
        }
        reply.feed(&chunk).map_err(|fault| fault.kind)?;

        let others = reply.events.len() - usize::from(reply.response().is_some());
        for event in seen..others {
            on_event(&mut reply, event);
        }
        if reply.is_settled() {
            return Ok((reply, Some(body)));
        }
    }
    reply.end().map_err(|fault| fault.kind)?;
    Ok((reply, None))
}
