//! A step as a request of the session.

use super::format::RAW_MESSAGE;
use std::time::Duration;

use bytes::Bytes;
use serde_json::{Value, json};
use url::Url;
use wire::http::{self, HeaderName, HeaderValue, Method};
use wire::{Fault, FaultKind, List, Options, RawRequest, Session, Until};

use super::format::{END_SESSION, RAW_HTTP, Step};
use super::observation::Observation;

const USUAL_STREAM_TIME: Duration = Duration::from_secs(10);
const PROGRESS_TOKEN: &str = "cf-integration";

pub type Header = (HeaderName, Option<HeaderValue>);

/// `input` and `headers` have their variables filled in.
pub async fn send(
    session: &mut Session,
    step: &Step,
    mut input: Value,
    headers: Vec<Header>,
) -> Result<Observation, Fault> {
    if step.listens() {
        session.listen().await;
    }
    if step.progress {
        add_progress_token(&mut input)?;
    }
    let options = options(step, headers);
    let method = step.method();
    let exchange = match step.op.as_str() {
        END_SESSION => {
            let delete = RawRequest {
                method: Method::DELETE,
                url: None,
                body: Bytes::new(),
            };
            session.send_raw(delete, &options).await?
        }
        RAW_HTTP => {
            session
                .send_raw(raw_request(&input, &session.endpoint.url)?, &options)
                .await?
        }
        RAW_MESSAGE => {
            let body = raw_message(&input)?;
            let options = with_method_header(options, session, &input);
            let message = RawRequest {
                method: Method::POST,
                url: None,
                body,
            };
            session.send_raw(message, &options).await?
        }
        _ if step.is_notification() => session.notify_with(method, input, &options).await?,
        _ => match List::of(method) {
            Some(list) if step.all_pages => {
                let listing = session.list_with(list, input, &options).await?;
                return Ok(Observation::new(
                    listing.exchange,
                    Some((list.key.into(), listing.items.into())),
                ));
            }
            _ => session.request_with(method, input, &options).await?,
        },
    };
    Ok(Observation::new(exchange, None))
}

/// For a `RawMessage` of which nothing is expected.
pub async fn send_unchecked(
    session: &mut Session,
    step: &Step,
    input: &Value,
    headers: Vec<Header>,
) -> Result<(), Fault> {
    let options = with_method_header(options(step, headers), session, input);
    session.send_unchecked(raw_message(input)?, &options).await
}

/// Without it, a stateless server could refuse before it has read the body.
fn with_method_header(mut options: Options, session: &Session, input: &Value) -> Options {
    let method = input["body"]["method"].as_str().unwrap_or("tools/list");
    if session.conversation.revision.is_stateless()
        && let Ok(routing) = header("mcp-method", Some(method))
    {
        options.headers.insert(0, routing);
    }
    options
}

pub fn raw_message(input: &Value) -> Result<Bytes, Fault> {
    if input
        .as_object()
        .is_none_or(|input| !input.keys().eq(["body"]))
    {
        return Err(bad_input(format!(
            "the input of `{RAW_MESSAGE}` has `body`, and nothing else"
        )));
    }
    Ok(body_of(input))
}

/// Text is sent as it is, and anything else as JSON.
fn body_of(input: &Value) -> Bytes {
    match &input["body"] {
        Value::Null => Bytes::new(),
        Value::String(text) => text.clone().into(),
        json => json.to_string().into(),
    }
}

fn options(step: &Step, headers: Vec<Header>) -> Options {
    let stream = step.stream_expect.as_ref();
    let until = match (step.cancel_after_events, stream) {
        (Some(count), _) => Until::CancelAfter(count),
        // With `expect` the response is waited for, however many events have come.
        (None, Some(stream)) if step.expect.is_none() && stream.least_events() > 0 => {
            Until::Events(stream.least_events())
        }
        (None, _) => Until::Response,
    };
    let stream_time = stream.map(|stream| match stream.timeout_ms {
        Some(millis) => Duration::from_millis(millis.into()),
        None => USUAL_STREAM_TIME,
    });
    Options {
        headers,
        any_status: true,
        until,
        stream_time,
        any_event_name: stream.is_some(),
    }
}

fn bad_input(message: String) -> Fault {
    Fault::new(FaultKind::BadInput, message)
}

pub fn header(name: &str, value: Option<&str>) -> Result<Header, Fault> {
    match (name.parse(), value.map(str::parse).transpose()) {
        (Ok(name), Ok(value)) => Ok((name, value)),
        _ => Err(bad_input(format!("`{name}` cannot be sent as a header"))),
    }
}

pub fn add_progress_token(input: &mut Value) -> Result<(), Fault> {
    let meta = &mut input["_meta"];
    if meta.is_null() {
        *meta = json!({});
    }
    let Value::Object(meta) = meta else {
        return Err(bad_input("`progress` needs a `_meta` that is a map".into()));
    };
    meta.insert("progressToken".into(), PROGRESS_TOKEN.into());
    Ok(())
}

/// The request that the `input` of an `Http` step describes.
pub fn raw_request(input: &Value, endpoint: &Url) -> Result<RawRequest, Fault> {
    let mut keys = input.as_object().into_iter().flat_map(|input| input.keys());
    if let Some(key) = keys.find(|key| !["method", "url", "body"].contains(&key.as_str())) {
        return Err(bad_input(format!(
            "the input of `{RAW_HTTP}` has `method`, `url` and `body`, and no `{key}`"
        )));
    }
    let method = match &input["method"] {
        Value::Null => Some(Method::GET),
        method => method
            .as_str()
            .and_then(|method| method.to_uppercase().parse().ok()),
    };
    let method =
        method.ok_or_else(|| bad_input(format!("{} is no HTTP method", input["method"])))?;
    let url = match &input["url"] {
        Value::Null => None,
        url => {
            let joined = url.as_str().and_then(|url| endpoint.join(url).ok());
            let joined = joined.ok_or_else(|| bad_input(format!("{url} is no URL or path")))?;
            Some(http::parse_url(joined.as_str())?)
        }
    };
    Ok(RawRequest {
        method,
        url,
        body: body_of(input),
    })
}
