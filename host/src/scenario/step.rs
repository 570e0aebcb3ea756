//! Sending one step over HTTP.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::expectation::Observation;
use super::format::{END_SESSION, RAW_HTTP, Step};
use crate::error::{Context, Result, failure};
use crate::http::{self, HeaderName, HeaderValue, Method, Request};
use crate::mcp::{Client, Pages, Reply};

const USUAL_STREAM_TIME: Duration = Duration::from_secs(10);
/// Of requests for input.
const ROUND_LIMIT: usize = 10;

/// A step with its variables filled in.
pub struct Sending<'a> {
    pub step: &'a Step,
    pub input: Value,
    pub headers: Vec<(String, Option<String>)>,
}

impl Sending<'_> {
    /// Gives the last reply too, for its status and headers.
    pub async fn send(mut self, client: &mut Client) -> Result<(Observation, Reply)> {
        if self
            .step
            .expect
            .as_ref()
            .is_some_and(|expect| expect.notifications.is_some() || expect.requests.is_some())
            || json!(self.step.answers) != json!({})
        {
            client.listen().await;
        }
        if self.step.progress {
            self.input["_meta"]["progressToken"] = "cf-integration".into();
        }
        let (mut reply, asked) = self.through_input_rounds(client).await?;
        let list_key =
            self.step.list_key().filter(|_| self.step.all_pages && reply.result().is_some());
        let mut pages = Pages::default();
        if let Some(key) = &list_key {
            while let Some(cursor) = pages.add(&reply, key)?.map_err(|fault| failure!("{fault}"))? {
                self.input["cursor"] = cursor.into();
                reply = self.exchange(client).await?;
                if reply.result().is_none() {
                    return Ok((Observation::of(&reply, self.step), reply));
                }
            }
        }
        let mut seen = Observation::of(&reply, self.step);
        if let Some(key) = list_key {
            seen.parts["result"][key] = pages.items.into();
        }
        if !asked.is_empty() {
            seen.parts["requests"] = asked.into();
        }
        Ok((seen, reply))
    }

    /// Sends again while a stateless server asks for input that the step has. Gives its requests too.
    async fn through_input_rounds(&mut self, client: &mut Client) -> Result<(Reply, Vec<Value>)> {
        let (mut reply, mut asked) = (self.exchange(client).await?, Vec::new());
        for _ in 0..ROUND_LIMIT {
            let result = reply.result().filter(|result| result["resultType"] == "input_required");
            let Some((result, responses)) =
                result.as_ref().zip(result.as_ref().and_then(|result| scripted(client, result)))
            else {
                break;
            };
            asked.extend(
                result["inputRequests"]
                    .as_object()
                    .into_iter()
                    .flat_map(|requests| requests.values().cloned()),
            );
            self.input["inputResponses"] = responses;
            if let Some(input) = self.input.as_object_mut() {
                input.remove("requestState");
                input.extend(
                    result.get("requestState").map(|state| ("requestState".into(), state.clone())),
                );
            }
            reply = self.exchange(client).await?;
        }
        Ok((reply, asked))
    }

    fn request(&self, client: &mut Client) -> Result<(Request<Full<Bytes>>, Option<u64>)> {
        let (step, endpoint) = (self.step, client.endpoint.clone());
        let (mut request, id) = match step.op.as_str() {
            END_SESSION => (
                endpoint.request(Method::DELETE, client.conversation.headers(), Bytes::new()),
                None,
            ),
            RAW_HTTP => {
                let url = endpoint
                    .url
                    .join(self.input["url"].as_str().unwrap_or_default())
                    .context("the step's url")?;
                if url.origin() != endpoint.url.origin() {
                    return Err(failure!(
                        "{} is not on the target's own origin",
                        http::label(&url)
                    ));
                }
                let body = match &self.input["body"] {
                    Value::Null => String::new(),
                    Value::String(text) => text.clone(),
                    json => json.to_string(),
                };
                let method = self.input["method"]
                    .as_str()
                    .unwrap_or("GET")
                    .to_uppercase()
                    .parse()
                    .context("the step's method")?;
                let mut request =
                    endpoint.request(method, client.conversation.headers(), body.into());
                *request.uri_mut() = url.as_str().parse().context("the step's url")?;
                (request, self.input["body"]["id"].as_u64())
            }
            _ => {
                let id = (!step.is_notification()).then(|| client.next_id());
                (client.prepare(step.method(), self.input.clone(), id), id)
            }
        };
        for (name, value) in &self.headers {
            let name: HeaderName = name.parse().context(name)?;
            request.headers_mut().remove(&name);
            request.headers_mut().extend(
                value
                    .as_ref()
                    .map(|value| value.parse::<HeaderValue>().context(&name))
                    .transpose()?
                    .map(|value| (name, value)),
            );
        }
        Ok((request, id))
    }

    async fn exchange(&self, client: &mut Client) -> Result<Reply> {
        let (step, (request, id)) = (self.step, self.request(client)?);
        let stream_time = step.stream_expect.as_ref().map(|stream| {
            stream
                .timeout_ms
                .map_or(USUAL_STREAM_TIME, |millis| Duration::from_millis(millis.into()))
        });
        let limit = stream_time.unwrap_or(client.endpoint.timeout);
        let (deadline, too_late) = (Instant::now() + limit, |_| client.endpoint.timed_out(limit));
        // With `expect` the response is waited for, however many events have come.
        let wanted_events = step
            .stream_expect
            .as_ref()
            .filter(|_| step.expect.is_none())
            .map(|stream| stream.min_events.max(stream.events.len()));
        let enough = step
            .cancel_after_events
            .or(wanted_events.filter(|count| *count > 0))
            .unwrap_or(usize::MAX);

        let mut arriving =
            timeout_at(deadline, client.begin(request, id)).await.map_err(too_late)??;
        while arriving.reply.events.len() < enough && !arriving.reply.response_in_named_event() {
            match timeout_at(deadline, client.read_more(&mut arriving)).await {
                Ok(more) if more.clone()? => {}
                Err(late) if stream_time.is_none() => return Err(too_late(late)),
                _ => break,
            }
        }
        let mut reply = match step.cancel_after_events {
            Some(_) => client.cancel(arriving, id).await?,
            None => arriving.into_reply(),
        };
        client.add_overheard(&mut reply);
        client.conversation.learn(step.method(), &reply);
        Ok(reply)
    }
}

/// The answers to a stateless server's requests for input, if the step has them all.
fn scripted(client: &Client, result: &Value) -> Option<Value> {
    let requests = result["inputRequests"].as_object().filter(|requests| !requests.is_empty())?;
    requests
        .iter()
        .map(|(key, request)| Some((key.clone(), client.answer_to(request["method"].as_str()?)?)))
        .collect()
}
