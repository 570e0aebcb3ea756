//! Changing the JSON messages in a reply, whether it is one body or an event stream.

use bytes::Bytes;
use futures_util::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use serde_json::Value;

use super::{BODY_LIMIT, Body, Response, header, media_type, next_chunk, too_large};
use crate::Fault;

struct Rewriter<Change> {
    /// None once it has ended.
    body: Option<Body>,
    is_stream: bool,
    /// The start of a line or body whose end has not come.
    held: Vec<u8>,
    change: Change,
}

/// What is not JSON passes as it is, and so does an event whose data has several lines.
pub fn rewrite_messages(
    response: Response<Body>,
    change: impl Fn(&mut Value) + Send + 'static,
) -> Response<Body> {
    let (mut head, body) = response.into_parts();
    head.headers.remove(header::CONTENT_LENGTH);
    let rewriter = Rewriter {
        body: Some(body),
        is_stream: media_type(&head.headers).eq_ignore_ascii_case("text/event-stream"),
        held: Vec::new(),
        change,
    };
    let frames = stream::try_unfold(rewriter, |mut rewriter| async move {
        let chunk = rewriter.next().await?;
        Ok::<_, Fault>(chunk.map(|chunk| (Frame::data(chunk), rewriter)))
    });
    Response::from_parts(head, StreamBody::new(frames).boxed_unsync())
}

impl<Change: Fn(&mut Value)> Rewriter<Change> {
    async fn next(&mut self) -> Result<Option<Bytes>, Fault> {
        while let Some(body) = &mut self.body {
            let Some(chunk) = next_chunk(body).await? else {
                self.body = None;
                return Ok(Some(self.take(self.held.len())));
            };
            self.held.extend_from_slice(&chunk);
            if self.held.len() > BODY_LIMIT {
                return Err(too_large("reply"));
            }
            if self.is_stream
                && let Some(line_end) = memchr::memrchr(b'\n', &chunk)
            {
                let rest = chunk.len() - line_end - 1;
                return Ok(Some(self.take(self.held.len() - rest)));
            }
        }
        Ok(None)
    }

    fn take(&mut self, length: usize) -> Bytes {
        let text: Vec<u8> = self.held.drain(..length).collect();
        if !self.is_stream {
            return self.changed(&text).map_or(text, String::into_bytes).into();
        }
        let mut lines = Vec::new();
        for line in text.split_inclusive(|byte| *byte == b'\n') {
            match line
                .strip_prefix(b"data:")
                .and_then(|data| self.changed(data))
            {
                Some(data) => lines.extend(format!("data: {data}\n").bytes()),
                None => lines.extend(line),
            }
        }
        lines.into()
    }

    fn changed(&self, text: &[u8]) -> Option<String> {
        let mut message = serde_json::from_slice(text).ok()?;
        (self.change)(&mut message);
        Some(message.to_string())
    }
}
