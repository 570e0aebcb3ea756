//! Whether a reply is a sound answer to its method, in its revision. Every command asks here.

mod catalog;
mod decoding;
mod results;
mod shape;

use std::fmt;

pub(crate) use catalog::check_unique;
use serde_json::{Value, json};

use crate::http::{StatusCode, header, media_type};
use crate::reply::Breach;
use crate::tools::Tool;
use crate::{Answer, Fault, FaultKind, List, Reply, Revision, redact};

/// What a sound reply says.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// The one definition of a good result: complete, of its method's shape, and no tool error.
    Success(Value),
    /// A result of `tools/call` with `isError`.
    ToolError(Value),
    /// A stateless server asks for input first.
    InputRequired(Value),
    Error(RpcError),
    /// A 2xx status, for a notification or another request that has no response.
    Accepted,
    /// Another status, with no JSON-RPC error in the body.
    HttpError(StatusCode),
}

#[derive(Clone, Debug, PartialEq)]
pub struct RpcError {
    pub code: i64,
    pub message: String,
    pub data: Option<Value>,
}

impl RpcError {
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const INTERNAL_ERROR: i64 = -32603;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlawKind {
    /// No response carries the request's id.
    NoResponse,
    /// Clients cannot decode the text.
    Undecodable,
    /// It breaks a rule of JSON-RPC or of the transport.
    BadEnvelope,
    /// The result or error has the wrong shape.
    Malformed,
    /// A list repeats a name or a cursor.
    Repeated,
    /// A tool's result is not what its `outputSchema` promises.
    OutputSchema,
    /// A limit of ours keeps it from being judged. Callers make a fault of this.
    OverLimit,
}

/// Why a reply is not sound. But for `OverLimit`, it is the target's fault.
#[derive(Clone, Debug, PartialEq)]
pub struct Flaw {
    pub kind: FlawKind,
    /// A JSON pointer into the response. It is empty for the reply as a whole.
    pub pointer: String,
    /// Reads on from the pointer, as in "is missing".
    pub detail: String,
}

/// As much of a request as decides what a sound reply is.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub method: &'a str,
    /// The tool that `tools/call` names.
    pub tool: Option<&'a str>,
    /// The caller asked for a task, which it then gets in place of the result.
    wants_task: bool,
}

pub struct Judge<'a> {
    revision: &'a Revision,
    question: Question<'a>,
    /// The called tool, once it has been listed.
    tool: Option<&'a Tool>,
}

impl<'a> Question<'a> {
    pub fn new(method: &'a str, params: &'a Value) -> Self {
        let tool = if method == "tools/call" {
            params["name"].as_str()
        } else {
            None
        };
        Self {
            method,
            tool,
            wants_task: params["task"].is_object(),
        }
    }
}

impl Outcome {
    /// The result, of whichever kind.
    pub fn result(&self) -> Option<&Value> {
        match self {
            Self::Success(result) | Self::ToolError(result) | Self::InputRequired(result) => {
                Some(result)
            }
            Self::Error(_) | Self::Accepted | Self::HttpError(_) => None,
        }
    }

    /// A few words that are the same each time, by which outcomes can be counted and recorded.
    pub fn label(&self) -> String {
        match self {
            Self::Success(_) => "a result".into(),
            Self::ToolError(_) => "a tool error".into(),
            Self::InputRequired(_) => "a request for input".into(),
            Self::Error(error) => format!("JSON-RPC error {}", error.code),
            Self::Accepted => "no response".into(),
            Self::HttpError(status) => format!("HTTP {}", status.as_u16()),
        }
    }
}

impl FlawKind {
    /// See [`Outcome::label`].
    pub fn label(self) -> &'static str {
        match self {
            Self::NoResponse => "no response with the request's id",
            Self::Undecodable => "text that cannot be decoded",
            Self::BadEnvelope => "a broken response",
            Self::Malformed => "a malformed result",
            Self::Repeated => "a repeat in a list",
            Self::OutputSchema => "a result against its outputSchema",
            Self::OverLimit => "a result that is past our limits",
        }
    }
}

impl Flaw {
    pub(crate) fn new(kind: FlawKind, detail: impl Into<String>) -> Self {
        Self {
            kind,
            pointer: String::new(),
            detail: detail.into(),
        }
    }

    /// The fault that it stands for, if it is ours.
    pub fn as_fault(&self) -> Option<Fault> {
        if self.kind != FlawKind::OverLimit {
            return None;
        }
        Some(Fault::new(FaultKind::OverLimit, self.to_string()))
    }

    pub(crate) fn under(self, step: impl fmt::Display) -> Self {
        Self {
            pointer: format!("/{step}{}", self.pointer),
            ..self
        }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let subject = if self.pointer.is_empty() {
            "the reply"
        } else {
            &self.pointer
        };
        write!(formatter, "{subject} {}", self.detail)
    }
}

impl<'a> Judge<'a> {
    pub(crate) fn new(
        revision: &'a Revision,
        question: Question<'a>,
        tool: Option<&'a Tool>,
    ) -> Self {
        Self {
            revision,
            question,
            tool,
        }
    }

    pub fn reply(&self, reply: &Reply) -> Result<Outcome, Flaw> {
        check_stream(reply)?;
        let bad_envelope = |detail: String| Err(Flaw::new(FlawKind::BadEnvelope, detail));
        match reply.answer() {
            Some(Answer::Result(_)) if reply.status != StatusCode::OK => bad_envelope(format!(
                "has a result, but the status {}",
                reply.status.as_u16()
            )),
            Some(Answer::Result(text)) => {
                let outcome = decoding::decode(text).and_then(|result| self.result(result));
                outcome.map_err(|flaw| flaw.under("result"))
            }
            Some(Answer::Error(text)) => {
                let outcome = decoding::decode(text).and_then(|error| rpc_error(&error));
                outcome.map_err(|flaw| flaw.under("error"))
            }
            Some(Answer::Both) => bad_envelope("has both `result` and `error`".into()),
            Some(Answer::Neither) => bad_envelope("has neither `result` nor `error`".into()),
            None if !reply.status.is_success() => Ok(refusal(reply)),
            None => match &reply.id {
                Some(id) => Err(missing_response(reply, &id.to_value())),
                None => Ok(Outcome::Accepted),
            },
        }
    }

    /// The rules for a complete result that are data, for a judge in another language.
    pub fn rules(&self) -> Value {
        let method = self.question.method;
        let list = self.known_list();
        json!({
            "common": results::common(method, self.revision),
            "complete": results::complete(method, self.revision),
            "input_required": results::INPUT_REQUIRED,
            "error": results::ERROR,
            "unique": list.map(|list| json!({
                "key": list.key,
                "field": list.identifying_field(),
            })),
            "mirrored_headers": list == Some(List::TOOLS) && self.revision.is_stateless(),
            "is_tool_call": method == "tools/call",
            "output_schema": self.tool.and_then(Tool::output_schema),
        })
    }

    fn result(&self, result: Value) -> Result<Outcome, Flaw> {
        let method = self.question.method;
        for shape in results::common(method, self.revision) {
            shape.check(&result)?;
        }
        if result["resultType"] == "input_required" {
            return input_required(result);
        }
        if self.question.wants_task && result["task"].is_object() {
            return Ok(Outcome::Success(result));
        }
        for shape in results::complete(method, self.revision) {
            shape.check(&result)?;
        }
        if let Some(list) = self.known_list() {
            self.list(list, &result)?;
        }
        if method == "tools/call" {
            return self.tool_result(result);
        }
        Ok(Outcome::Success(result))
    }

    fn known_list(&self) -> Option<List<'static>> {
        List::ALL
            .into_iter()
            .find(|list| list.method == self.question.method)
    }

    fn list(&self, list: List, result: &Value) -> Result<(), Flaw> {
        let items = result[list.key]
            .as_array()
            .expect("the shape has been checked");
        check_unique(list, items)?;
        if list != List::TOOLS || !self.revision.is_stateless() {
            return Ok(());
        }
        for (index, tool) in items.iter().enumerate() {
            catalog::check_mirrored_headers(tool)
                .map_err(|flaw| flaw.under(index).under(list.key))?;
        }
        Ok(())
    }

    fn tool_result(&self, result: Value) -> Result<Outcome, Flaw> {
        if result["isError"] == true {
            return Ok(Outcome::ToolError(result));
        }
        let Some(validator) = self.tool.and_then(Tool::output_validator) else {
            return Ok(Outcome::Success(result));
        };
        let broken_promise = |pointer: &str, detail: String| Flaw {
            kind: FlawKind::OutputSchema,
            pointer: format!("/structuredContent{pointer}"),
            detail: redact::excerpt(detail, 300),
        };
        let over_limit = |why: &str| {
            let detail = format!("cannot be held to the tool's outputSchema: {why}");
            Flaw::new(FlawKind::OverLimit, detail)
        };
        let validator = match validator {
            Ok(validator) => validator,
            Err(why) if why.is_over_limit => return Err(over_limit(&why.reason)),
            Err(why) => {
                let detail = format!(
                    "cannot be checked, as the tool's outputSchema is unusable: {}",
                    why.reason
                );
                return Err(broken_promise("", detail));
            }
        };
        let Some(output) = result.get("structuredContent") else {
            return Err(broken_promise(
                "",
                "is missing, though the tool has an outputSchema".into(),
            ));
        };
        if let Err(error) = validator.validate(output) {
            if crate::json::is_undecided(&error) {
                return Err(over_limit("a text is past the limit of our regex engine"));
            }
            let detail = format!("breaks the tool's outputSchema: {error}");
            return Err(broken_promise(error.instance_path().as_str(), detail));
        }
        Ok(Outcome::Success(result))
    }
}

fn input_required(result: Value) -> Result<Outcome, Flaw> {
    results::INPUT_REQUIRED.check(&result)?;
    if result.get("inputRequests").is_none() && result.get("requestState").is_none() {
        let detail = "asks for input, but has neither `inputRequests` nor `requestState`";
        return Err(Flaw::new(FlawKind::Malformed, detail));
    }
    Ok(Outcome::InputRequired(result))
}

fn rpc_error(error: &Value) -> Result<Outcome, Flaw> {
    results::ERROR.check(error)?;
    let code = &error["code"];
    Ok(Outcome::Error(RpcError {
        code: code
            .as_i64()
            .unwrap_or(code.as_f64().unwrap_or_default() as i64),
        message: error["message"].as_str().unwrap_or_default().into(),
        data: error.get("data").cloned(),
    }))
}

/// An error that came before the request's id was read has no id.
fn refusal(reply: &Reply) -> Outcome {
    let body: Value = serde_json::from_slice(reply.last()).unwrap_or_default();
    if reply.status.is_client_error()
        && body["jsonrpc"] == "2.0"
        && body["id"].is_null()
        && let Ok(error) = rpc_error(&body["error"])
    {
        return error;
    }
    Outcome::HttpError(reply.status)
}

/// What came before the response must be readable too.
fn check_stream(reply: &Reply) -> Result<(), Flaw> {
    match &reply.breach {
        Some(Breach::StreamIsNotUtf8) => {
            return Err(Flaw::new(
                FlawKind::Undecodable,
                "is an event stream that is not UTF-8",
            ));
        }
        Some(Breach::BrokenEvent) => return decoding::decode(reply.last()).map(drop),
        Some(Breach::RequestWithoutSession { method }) => {
            let method = redact::excerpt(method, 100);
            let detail =
                format!("has the request `{method}`, which a stateless server may not send");
            return Err(Flaw::new(FlawKind::BadEnvelope, detail));
        }
        None => {}
    }
    let before_the_response = reply.events.iter().rev().skip(1);
    for event in before_the_response.chain(&reply.side_events) {
        if decoding::lone_surrogate(&event.data).is_some() {
            decoding::decode(event.data.as_bytes())?;
        }
    }
    Ok(())
}

fn missing_response(reply: &Reply, id: &Value) -> Flaw {
    if let Some(encoding) = reply.headers.get(header::CONTENT_ENCODING)
        && encoding != "identity"
    {
        let encoding = redact::excerpt(encoding, 40);
        let detail = format!("is compressed with {encoding}, which the request did not offer");
        return Flaw::new(FlawKind::Undecodable, detail);
    }
    let content_type = media_type(&reply.headers);
    if content_type.eq_ignore_ascii_case("application/json")
        && !reply.is_empty()
        && let Err(flaw) = decoding::decode(&reply.body)
    {
        return flaw;
    }
    let content_type = redact::excerpt(content_type, 80);
    let detail = format!("(content type `{content_type}`) has no JSON-RPC response for id {id}");
    Flaw::new(FlawKind::NoResponse, detail)
}
