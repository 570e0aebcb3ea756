//! What came back: a JSON body or an event stream, read until the response is in.

use std::borrow::Cow;
use std::ops::Range;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use sse_core::{SseDecoder, SseEvent};

use crate::error::{Context, Error, Result, failure};
use crate::files::MIB;
use crate::http::{BODY_LIMIT, HeaderMap, StatusCode, header};
use crate::redact;

const EVENT_LIMIT: usize = 100_000;
const USUAL_RETRY: Duration = Duration::from_secs(1);

/// An event that holds data.
pub struct Event {
    pub name: Cow<'static, str>,
    pub data: String,
}

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// The body, unless it is an event stream.
    pub body: Vec<u8>,
    pub events: Vec<Event>,
    /// What came meanwhile on the session's own stream, if the client listens there.
    pub overheard: Vec<Event>,
    /// The id of the request. A notification has none.
    id: Option<u64>,
    stream: Option<SseDecoder>,
    /// How long the server wants us to wait before we resume the stream.
    retry: Duration,
    received: usize,
    /// Why it holds no response, whatever came.
    flaw: Option<String>,
    answer: Option<Result<Range<usize>, Range<usize>>>,
}

/// Just enough of a JSON-RPC message to tell what it is.
#[derive(Deserialize)]
pub struct Envelope<'a> {
    #[serde(borrow)]
    jsonrpc: Cow<'a, str>,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<Cow<'a, str>>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

impl<'a> Envelope<'a> {
    fn of(message: &'a [u8]) -> Option<Self> {
        // Checked as a whole, which is quicker than string by string.
        let envelope: Self = serde_json::from_str(str::from_utf8(message).ok()?).ok()?;
        (envelope.jsonrpc == "2.0" && message.trim_ascii_start().starts_with(b"{"))
            .then_some(envelope)
    }

    /// The id and method of a request.
    pub fn request(message: &'a [u8]) -> Option<(&'a RawValue, Cow<'a, str>)> {
        Self::of(message).and_then(|envelope| envelope.id.zip(envelope.method))
    }

    /// Where in `message` the result or error of request `id` is, if it is that response.
    fn answer(message: &[u8], id: Option<u64>) -> Option<Result<Range<usize>, Range<usize>>> {
        let envelope = Envelope::of(message).filter(|envelope| envelope.method.is_none())?;
        if envelope.id?.get().parse().ok() != Some(id?) {
            return None;
        }
        let place = |part: &RawValue| {
            let start = part.get().as_ptr().addr() - message.as_ptr().addr();
            start..start + part.get().len()
        };
        match (envelope.result, envelope.error) {
            (Some(result), None) => Some(Ok(place(result))),
            (None, Some(error)) => Some(Err(place(error))),
            _ => None,
        }
    }
}

/// The JSON text of a response's `result`, or of its `error`.
pub type Answer<'a> = Result<&'a [u8], &'a [u8]>;

impl Reply {
    pub fn begin(id: Option<u64>, status: StatusCode, headers: HeaderMap) -> Self {
        let limit = BODY_LIMIT.try_into().expect("the limit is not zero");
        let streamed = media_type(&headers).eq_ignore_ascii_case("text/event-stream");
        let stream = streamed.then(|| SseDecoder::with_limit(limit));
        Self {
            status,
            headers,
            body: Vec::new(),
            events: Vec::new(),
            overheard: Vec::new(),
            id,
            stream,
            retry: USUAL_RETRY,
            received: 0,
            flaw: None,
            answer: None,
        }
    }

    /// Takes the next bytes of the body.
    pub fn feed(&mut self, mut chunk: &[u8]) -> Result<()> {
        self.received += chunk.len();
        if self.received > BODY_LIMIT {
            return Err(too_large());
        }
        let Some(stream) = &mut self.stream else {
            self.body.extend_from_slice(chunk);
            return Ok(());
        };
        while self.answer.is_none()
            && let Some(event) = stream.next(&mut chunk)
        {
            let event = match event.map_err(|_| too_large())? {
                SseEvent::Message(event) => event,
                SseEvent::Retry(millis) => {
                    self.retry = Duration::from_millis(millis.into());
                    continue;
                }
            };
            // An event without data only gives the client an id to resume from.
            if event.data.trim_ascii().is_empty() {
                continue;
            }
            if self.events.len() == EVENT_LIMIT {
                return Err(failure!("the reply has more than the limit of {EVENT_LIMIT} events"));
            }
            self.answer = Envelope::answer(event.data.as_bytes(), self.id)
                .filter(|_| event.event == "message");
            self.events.push(Event { name: event.event, data: event.data });
        }
        Ok(())
    }

    /// Takes the end of the body.
    pub fn end(&mut self) {
        if media_type(&self.headers).eq_ignore_ascii_case("application/json") {
            self.answer = Envelope::answer(&self.body, self.id);
        }
    }

    /// For a stream that has ended before its response: the id to resume from, and the pause first.
    pub fn interruption(&mut self) -> Option<(String, Duration)> {
        let is_awaited = self.id.is_some() && self.answer.is_none() && self.status.is_success();
        let stream = self.stream.as_mut().filter(|_| is_awaited)?;
        stream.reconnect();
        Some((stream.last_event_id()?.to_string(), self.retry))
    }

    /// Takes back the response, if any, since the reply broke a rule on the way to it.
    pub fn reject(&mut self, flaw: String) {
        (self.answer, self.flaw) = (None, Some(flaw));
    }

    /// Whether the response is in. A stream may stay open after that.
    pub fn is_answered(&self) -> bool {
        self.answer.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.received == 0
    }

    /// The last message, whatever it is.
    pub fn last(&self) -> &[u8] {
        self.events.last().map_or(&self.body, |event| event.data.as_bytes())
    }

    /// The JSON-RPC response that carries the request's id.
    pub fn response(&self) -> Option<&[u8]> {
        self.is_answered().then(|| self.last())
    }

    pub fn answer(&self) -> Option<Answer<'_>> {
        let part = |place| &self.last()[place];
        Some(self.answer.clone()?.map(part).map_err(part))
    }

    /// Whether the last event is the response under a name other than `message`, which clients ignore.
    pub fn response_in_named_event(&self) -> bool {
        self.events.last().is_some_and(|event| {
            event.name != "message" && Envelope::answer(event.data.as_bytes(), self.id).is_some()
        })
    }

    /// The server's own requests and notifications, from either stream.
    pub fn server_messages(&self) -> impl Iterator<Item = Value> {
        let messages = self
            .overheard
            .iter()
            .chain(&self.events)
            .filter_map(|event| event.data.parse::<Value>().ok());
        messages.filter(|message| message.get("method").is_some())
    }

    pub fn size(&self) -> usize {
        self.received
    }

    /// The `result` of a response that came with HTTP 200.
    pub fn result(&self) -> Option<Value> {
        serde_json::from_slice(self.answer()?.ok().filter(|_| self.status == StatusCode::OK)?).ok()
    }

    /// The status and the start of the body, redacted.
    pub fn summary(&self) -> String {
        let mut summary = format!("HTTP {}", self.status.as_u16());
        if let Some(flaw) = &self.flaw {
            summary += &format!(" {:.200}", redact::text(flaw));
        } else if let Some(id) = self.id.filter(|_| self.status.is_success() && !self.is_answered())
        {
            let kind = media_type(&self.headers);
            summary += &format!(" (content type `{kind}`) without a JSON-RPC response for id {id}");
        }
        match redact::text(self.last()).trim() {
            "" if self.is_empty() => summary + ", with an empty body",
            "" => summary + ", with no message in its body",
            text if text.chars().nth(400).is_some() => format!("{summary}: {text:.400}…"),
            text => format!("{summary}: {text}"),
        }
    }
}

pub fn too_large() -> Error {
    failure!("the reply is larger than the limit of {} MiB", BODY_LIMIT / MIB)
}

/// Fails on a message that is JSON, but that we cannot take apart. Any verdict on it would be one
/// on our own limits.
pub fn check_readable(message: &[u8]) -> Result<()> {
    match serde_json::from_slice::<Value>(message) {
        Err(_) if Envelope::of(message).is_none() => Ok(()),
        Err(error) if error.to_string().starts_with("recursion") => {
            Err(failure!("the reply nests deeper than the limit of 127 levels"))
        }
        parsed => parsed.map(drop).context("the reply cannot be read"),
    }
}

/// Whether a result is the final one, and not a request for input or of an unknown kind.
pub fn is_complete(result: &Value) -> bool {
    result.get("resultType").is_none_or(|kind| kind == "complete")
}

fn media_type(headers: &HeaderMap) -> &str {
    let value = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    value.and_then(|value| value.split(';').next()).unwrap_or_default().trim()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const R: &str = r#"{"jsonrpc":"2.0","id":1,"result":{}}"#;

    fn read(content_type: &str, body: &str, chunk_size: usize) -> Reply {
        let headers = HeaderMap::from_iter([(header::CONTENT_TYPE, content_type.parse().unwrap())]);
        let mut reply = Reply::begin(Some(1), StatusCode::OK, headers);
        body.as_bytes().chunks(chunk_size).for_each(|chunk| reply.feed(chunk).unwrap());
        reply.end();
        reply
    }

    #[test]
    fn legal_streams_give_the_response_and_one_event() {
        for stream in [
            ": ping\n\n:\n\ndata: R\n\n",
            "id: 0\nretry: 500\ndata: \n\nid: 1\ndata: R\n\n",
            "data:R\n\n",
            "\u{feff}event: message\r\ndata: R\r\n\r\n",
            "data: R\r\r",
        ] {
            let reply = read("Text/Event-Stream; charset=utf-8", &stream.replace('R', R), 1000);
            assert_eq!(reply.response(), Some(R.as_bytes()), "{stream:?}");
            assert_eq!(reply.events.len(), 1);
            assert_eq!(reply.events[0].name, "message");
        }
    }

    #[test]
    fn only_a_well_formed_response_with_our_id_counts() {
        for body in [
            r#"{"jsonrpc":"2.0","id":2,"result":{}}"#,
            r#"{"jsonrpc":"2.0","id":"1","result":{}}"#,
            r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#,
            r#"{"jsonrpc":"2.0","id":1,"result":{},"error":{}}"#,
            r#"{"jsonrpc":"2.0","id":1}"#,
            r#"{"id":1,"result":{}}"#,
            r#"["2.0",1,null,{},null]"#,
            "<html>",
        ] {
            assert_eq!(read("application/json", body, 1000).response(), None, "{body}");
        }
        assert_eq!(read("text/plain", R, 1000).response(), None);
        assert!(read("application/json", R, 1000).response().is_some());
    }

    #[test]
    fn replies_past_the_limits_are_refused() {
        let mut reply = read("application/json", "", 1);
        assert!(reply.feed(&vec![b' '; BODY_LIMIT + 1]).unwrap_err().message.contains("32 MiB"));
        let mut reply = read("text/event-stream", "", 1);
        let flood = "data: 1\n\n".repeat(EVENT_LIMIT + 1);
        assert!(reply.feed(flood.as_bytes()).unwrap_err().message.contains("100000 events"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn noise_holds_no_response_and_reads_the_same_wherever_it_is_split(
            noise in "(data|event|id|retry|[: é1{}\u{feff}\0\r\n]){0,60}",
            chunk_size in 1..9usize,
        ) {
            let [whole, split] = [1000, chunk_size].map(|size| read("text/event-stream", &noise, size));
            prop_assert_eq!(split.response(), None);
            let events = |reply: Reply| reply.events.into_iter().map(|event| (event.name, event.data)).collect::<Vec<_>>();
            prop_assert_eq!(events(whole), events(split));
        }

        #[test]
        fn a_stream_reads_the_same_wherever_it_is_split(
            notes in prop::collection::vec("[a-zé😀:]{1,9}", 0..5),
            line_end in prop::sample::select(vec!["\n", "\r\n", "\r"]),
            chunk_size in 1..40usize,
        ) {
            let data = notes.iter().map(String::as_str).chain([R]);
            let stream: String = data.clone().map(|data| format!(": hi\ndata: {data}\n\n")).collect();
            let reply = read("text/event-stream", &stream.replace('\n', line_end), chunk_size);
            prop_assert!(reply.events.iter().map(|event| event.data.as_str()).eq(data));
            prop_assert_eq!(reply.response(), Some(R.as_bytes()));
        }
    }
}
