//! What came back: a JSON body or an event stream, read until the response is in.

use std::borrow::Cow;
use std::ops::Range;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;
use sse_core::{SseDecoder, SseEvent};

use crate::http::{self, BODY_LIMIT, HeaderMap, StatusCode, header, media_type};
use crate::{Fault, FaultKind, json, redact, stdio};

const EVENT_LIMIT: usize = 100_000;
/// The JSON parser's own.
const DEPTH_LIMIT: usize = 127;
const USUAL_RETRY: Duration = Duration::from_secs(1);

/// An event that holds data.
pub struct Event {
    pub name: Cow<'static, str>,
    pub data: String,
}

#[derive(Clone, Debug)]
pub enum RequestId {
    Number(u64),
    /// From a request that the user wrote.
    Other(Value),
}

/// The JSON text of what a response carries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer<T> {
    Result(T),
    Error(T),
    Both,
    Neither,
}

/// Why reading stopped before the response.
#[derive(Clone)]
pub(crate) enum Breach {
    StreamIsNotUtf8,
    /// The last event is not JSON.
    BrokenEvent,
    RequestWithoutSession {
        method: String,
    },
}

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// The body, unless it is an event stream.
    pub body: Vec<u8>,
    pub events: Vec<Event>,
    /// What came meanwhile on the session's own stream, if the client listens there.
    pub side_events: Vec<Event>,
    /// A notification has none.
    pub(crate) id: Option<RequestId>,
    pub(crate) breach: Option<Breach>,
    stream: Option<SseDecoder>,
    /// The first bytes of a character that the last chunk of the stream ended in.
    split_character: Vec<u8>,
    /// How long the server wants us to wait before we resume the stream.
    retry: Duration,
    received: usize,
    answer: Option<Answer<Range<usize>>>,
}

/// Just enough of a JSON-RPC message to tell what it is.
#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    jsonrpc: Cow<'a, str>,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<Cow<'a, str>>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    result: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    error: Option<&'a RawValue>,
}

fn even_null<'de, D: Deserializer<'de>>(field: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(field).map(Some)
}

impl<'a> Envelope<'a> {
    fn of(message: &'a [u8]) -> Option<Self> {
        // Checked as a whole, which is quicker than string by string.
        let text = str::from_utf8(message).ok()?;
        let envelope: Self = serde_json::from_str(text).ok()?;
        let is_object = text.trim_ascii_start().starts_with('{');
        (is_object && envelope.jsonrpc == "2.0").then_some(envelope)
    }
}

/// The id and method of a message, if it is a request.
pub fn server_request(message: &[u8]) -> Option<(&RawValue, Cow<'_, str>)> {
    Envelope::of(message).and_then(|envelope| envelope.id.zip(envelope.method))
}

impl RequestId {
    fn is(&self, other: &RawValue) -> bool {
        if let Self::Number(own) = self
            && other.get().parse() == Ok(*own)
        {
            return true;
        }
        other
            .get()
            .parse()
            .is_ok_and(|other| json::same(&self.to_value(), &other))
    }

    pub fn to_value(&self) -> Value {
        match self {
            Self::Number(number) => (*number).into(),
            Self::Other(value) => value.clone(),
        }
    }

    /// Where in `message` the result or the error is, if it is the response to this request.
    fn answer_in(&self, message: &[u8]) -> Option<Answer<Range<usize>>> {
        let envelope = Envelope::of(message)?;
        if envelope.method.is_some() || !self.is(envelope.id?) {
            return None;
        }
        let place = |part: &RawValue| {
            let start = part.get().as_ptr().addr() - message.as_ptr().addr();
            start..start + part.get().len()
        };
        Some(match (envelope.result, envelope.error) {
            (Some(result), None) => Answer::Result(place(result)),
            (None, Some(error)) => Answer::Error(place(error)),
            (Some(_), Some(_)) => Answer::Both,
            (None, None) => Answer::Neither,
        })
    }
}

impl Reply {
    pub fn begin(id: Option<RequestId>, status: StatusCode, headers: HeaderMap) -> Self {
        let limit = BODY_LIMIT.try_into().expect("the limit is not zero");
        let is_stream = media_type(&headers).eq_ignore_ascii_case("text/event-stream");
        Self {
            status,
            headers,
            body: Vec::new(),
            events: Vec::new(),
            side_events: Vec::new(),
            id,
            breach: None,
            stream: is_stream.then(|| SseDecoder::with_limit(limit)),
            split_character: Vec::new(),
            retry: USUAL_RETRY,
            received: 0,
            answer: None,
        }
    }

    /// Takes the next bytes of the body.
    pub fn feed(&mut self, mut chunk: &[u8]) -> Result<(), Fault> {
        self.received += chunk.len();
        if self.received > BODY_LIMIT {
            return Err(http::too_large("reply"));
        }
        if self.stream.is_none() {
            self.body.extend_from_slice(chunk);
            return Ok(());
        }
        // The decoder would put U+FFFD in place of bytes that are not UTF-8.
        let is_utf8 = self.continues_utf8(chunk);
        while !self.is_settled()
            && let Some(event) = self
                .stream
                .as_mut()
                .and_then(|stream| stream.next(&mut chunk))
        {
            match event.map_err(|_| http::too_large("reply"))? {
                SseEvent::Message(event) => self.add(Event {
                    name: event.event,
                    data: event.data,
                })?,
                SseEvent::Retry(millis) => self.retry = Duration::from_millis(millis.into()),
            }
        }
        if !is_utf8 {
            self.breach = Some(Breach::StreamIsNotUtf8);
        }
        Ok(())
    }

    fn continues_utf8(&mut self, chunk: &[u8]) -> bool {
        let mut text = Cow::Borrowed(chunk);
        if !self.split_character.is_empty() {
            self.split_character.extend_from_slice(chunk);
            text = std::mem::take(&mut self.split_character).into();
        }
        let Err(error) = str::from_utf8(&text) else {
            return true;
        };
        let is_cut_short = error.error_len().is_none();
        if is_cut_short {
            self.split_character = text[error.valid_up_to()..].into();
        }
        is_cut_short
    }

    fn add(&mut self, event: Event) -> Result<(), Fault> {
        let data = event.data.trim_ascii();
        // An event without data only gives the client an id to resume from.
        if data.is_empty() {
            return Ok(());
        }
        if self.events.len() == EVENT_LIMIT {
            let message = format!("the reply has more than the limit of {EVENT_LIMIT} events");
            return Err(Fault::new(FaultKind::OverLimit, message));
        }
        check_depth(data.as_bytes())?;
        if let Some(id) = &self.id
            && event.name == "message"
        {
            self.answer = id.answer_in(event.data.as_bytes());
            if self.answer.is_none()
                && data.starts_with('{')
                && serde_json::from_str::<IgnoredAny>(data).is_err()
            {
                self.breach = Some(Breach::BrokenEvent);
            }
        }
        self.events.push(event);
        Ok(())
    }

    /// Takes the end of the body.
    pub fn end(&mut self) -> Result<(), Fault> {
        if media_type(&self.headers).eq_ignore_ascii_case("application/json") {
            self.answer = self.id.as_ref().and_then(|id| id.answer_in(&self.body));
            check_depth(&self.body)?;
        }
        Ok(())
    }

    /// Takes out the events before the response. They no longer count towards any limit.
    pub(crate) fn take_events(&mut self) -> Vec<Event> {
        let others = self.events.len().saturating_sub(self.is_settled().into());
        if others > 0 {
            // Not zero, which would say that the body is empty.
            self.received = self.last().len();
        }
        self.events.drain(..others).collect()
    }

    /// Notes that a server sent a request in a revision that has none.
    pub fn reject_request(&mut self, method: &str) {
        self.breach = Some(Breach::RequestWithoutSession {
            method: method.into(),
        });
    }

    /// For a stream that has ended before its response: the id to resume from, and the pause first.
    pub(crate) fn interruption(&mut self) -> Option<(String, Duration)> {
        if self.id.is_none() || self.is_settled() || !self.status.is_success() {
            return None;
        }
        let stream = self.stream.as_mut()?;
        stream.reconnect();
        self.split_character.clear();
        Some((stream.last_event_id()?.to_string(), self.retry))
    }

    /// Whether there is nothing more to wait for. A stream may stay open after that.
    pub fn is_settled(&self) -> bool {
        self.answer.is_some() || self.breach.is_some()
    }

    pub fn is_stream(&self) -> bool {
        self.stream.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.received == 0
    }

    pub fn size(&self) -> usize {
        self.received
    }

    /// The last message, whatever it is.
    pub fn last(&self) -> &[u8] {
        self.events
            .last()
            .map_or(&self.body, |event| event.data.as_bytes())
    }

    /// The JSON-RPC response that carries the request's id.
    pub fn response(&self) -> Option<&[u8]> {
        self.answer().map(|_| self.last())
    }

    pub fn answer(&self) -> Option<Answer<&[u8]>> {
        if self.breach.is_some() {
            return None;
        }
        Some(match self.answer.clone()? {
            Answer::Result(place) => Answer::Result(&self.last()[place]),
            Answer::Error(place) => Answer::Error(&self.last()[place]),
            Answer::Both => Answer::Both,
            Answer::Neither => Answer::Neither,
        })
    }

    /// Takes the last event for the response, if it is one under a name that clients ignore.
    pub(crate) fn accept_named_event(&mut self) {
        if let (Some(id), Some(event), None) = (&self.id, self.events.last(), &self.answer) {
            self.answer = id.answer_in(event.data.as_bytes());
        }
    }

    /// The server's own requests and notifications, from either stream.
    pub fn server_messages(&self) -> impl Iterator<Item = Value> {
        let events = self.side_events.iter().chain(&self.events);
        let messages = events.filter_map(|event| event.data.parse::<Value>().ok());
        messages.filter(|message| message.get("method").is_some())
    }

    /// The `result` of a response that came with HTTP 200, before any judgement of it.
    pub fn result(&self) -> Option<Value> {
        match self.answer()? {
            Answer::Result(text) if self.status == StatusCode::OK => {
                serde_json::from_slice(text).ok()
            }
            _ => None,
        }
    }

    /// The status and the start of the body, redacted.
    pub fn summary(&self) -> String {
        let status = self.status.as_u16();
        let is_bridged = self
            .headers
            .get(header::VIA)
            .is_some_and(|via| via == stdio::VIA);
        match redact::excerpt(self.last().trim_ascii(), 400) {
            text if is_bridged && !text.is_empty() => text,
            text if !text.is_empty() => format!("HTTP {status}: {text}"),
            _ if self.is_empty() => format!("HTTP {status}, with an empty body"),
            _ => format!("HTTP {status}, with no message in its body"),
        }
    }
}

/// Fails on JSON that we cannot take apart. Any verdict on it would be one on our own limits.
fn check_depth(message: &[u8]) -> Result<(), Fault> {
    if memchr::memchr2_iter(b'[', b'{', message)
        .nth(DEPTH_LIMIT)
        .is_none()
    {
        return Ok(());
    }
    let mut depth = 0usize;
    let mut in_string = false;
    let mut bytes = message.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > DEPTH_LIMIT {
            let message = format!("the reply nests deeper than the limit of {DEPTH_LIMIT} levels");
            return Err(Fault::new(FaultKind::OverLimit, message));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::http::header;

    const R: &str = r#"{"jsonrpc":"2.0","id":1,"result":{}}"#;

    fn read(content_type: &str, body: &str, chunk_size: usize) -> Reply {
        let headers = HeaderMap::from_iter([(header::CONTENT_TYPE, content_type.parse().unwrap())]);
        let mut reply = Reply::begin(Some(RequestId::Number(1)), StatusCode::OK, headers);
        body.as_bytes()
            .chunks(chunk_size)
            .for_each(|chunk| reply.feed(chunk).unwrap());
        reply.end().unwrap();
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
            let reply = read(
                "Text/Event-Stream; charset=utf-8",
                &stream.replace('R', R),
                1000,
            );
            assert_eq!(reply.response(), Some(R.as_bytes()), "{stream:?}");
            assert_eq!(reply.events.len(), 1);
            assert_eq!(reply.events[0].name, "message");
        }
    }

    #[test]
    fn only_a_response_with_our_id_counts() {
        for body in [
            r#"{"jsonrpc":"2.0","id":2,"result":{}}"#,
            r#"{"jsonrpc":"2.0","id":"1","result":{}}"#,
            r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#,
            r#"{"id":1,"result":{}}"#,
            r#"["2.0",1,null,{},null]"#,
            "<html>",
        ] {
            assert_eq!(
                read("application/json", body, 1000).response(),
                None,
                "{body}"
            );
        }
        assert_eq!(read("text/plain", R, 1000).response(), None);
        assert!(read("application/json", R, 1000).response().is_some());
    }

    #[test]
    fn replies_past_the_limits_are_refused() {
        let mut reply = read("application/json", "", 1);
        assert!(
            reply
                .feed(&vec![b' '; BODY_LIMIT + 1])
                .unwrap_err()
                .message
                .contains("32 MiB")
        );
        let mut reply = read("text/event-stream", "", 1);
        let flood = "data: 1\n\n".repeat(EVENT_LIMIT + 1);
        assert!(
            reply
                .feed(flood.as_bytes())
                .unwrap_err()
                .message
                .contains("100000 events")
        );
        let nested = |depth| format!(r#"{}"[{{\"[["{}"#, "[".repeat(depth), "]".repeat(depth));
        assert!(check_depth(nested(DEPTH_LIMIT).as_bytes()).is_ok());
        assert!(nested(DEPTH_LIMIT).parse::<Value>().is_ok());
        assert_eq!(
            check_depth(nested(DEPTH_LIMIT + 1).as_bytes())
                .unwrap_err()
                .kind,
            FaultKind::OverLimit
        );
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
