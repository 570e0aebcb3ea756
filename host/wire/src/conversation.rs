//! What to send: handshakes, sessions, and the headers and `_meta` of stateless requests.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::http::{HeaderMap, HeaderName, HeaderValue, header};
use crate::judge::{Judge, Question};
use crate::tools::Tools;
use crate::{Flaw, Outcome, Reply, Revision};

pub const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
pub const PROTOCOL_VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");

/// A request or notification, ready to be sent any number of times.
#[derive(Clone)]
pub struct Message {
    pub headers: HeaderMap,
    /// The JSON object, short of its id and closing brace.
    pub open_body: String,
}

impl Message {
    pub fn body(&self, id: Option<u64>) -> Bytes {
        let mut body = String::with_capacity(self.open_body.len() + 32);
        body += &self.open_body;
        Self::close(body, id)
    }

    /// Adds the id and the closing brace to an open body.
    pub fn close(mut body: String, id: Option<u64>) -> Bytes {
        match id {
            Some(id) => write!(body, ",\"id\":{id}}}").expect("a string takes any text"),
            None => body.push('}'),
        }
        body.into()
    }
}

#[derive(Clone)]
pub struct Conversation {
    pub revision: Revision,
    pub session: Option<HeaderValue>,
    /// What this client declares that it can do.
    pub capabilities: Value,
    tools: Tools,
}

impl Conversation {
    pub fn new(revision: Revision) -> Self {
        Self {
            revision,
            session: None,
            capabilities: json!({}),
            tools: Tools::default(),
        }
    }

    /// With all that was learnt about the tools.
    pub fn for_another_session(&self) -> Self {
        Self {
            session: None,
            ..self.clone()
        }
    }

    /// The method and parameters that open a conversation.
    pub fn handshake(&self) -> (&'static str, Value) {
        if self.revision.is_stateless() {
            return ("server/discover", json!({}));
        }
        let params = json!({
            "protocolVersion": self.revision,
            "capabilities": self.capabilities,
            "clientInfo": client_info(),
        });
        ("initialize", params)
    }

    /// The headers of a request with a JSON body.
    pub fn post_headers(&self) -> HeaderMap {
        let mut headers = self.headers();
        headers.insert(
            header::CONTENT_TYPE,
            HeaderValue::from_static("application/json"),
        );
        headers
    }

    /// The headers of a request without a body. Some servers refuse one that has a content type.
    pub fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        headers.insert(
            header::ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        if !self.revision.is_before(Revision::JUNE_2025) {
            headers.insert(PROTOCOL_VERSION, header_text(self.revision.as_str()));
        }
        if let Some(session) = &self.session {
            headers.insert(SESSION_ID, session.clone());
        }
        headers
    }

    /// Null `params` are left out where the revision allows that.
    pub fn message(&self, method: &str, mut params: Value) -> Message {
        let mut headers = self.post_headers();
        if self.revision.is_stateless() {
            self.add_routing_headers(&mut headers, method, &params);
            self.add_meta(&mut params);
        } else if method == "initialize" {
            headers.remove(PROTOCOL_VERSION);
            headers.remove(SESSION_ID);
        }
        let mut body = json!({ "jsonrpc": "2.0", "method": method });
        if !params.is_null() {
            body["params"] = params;
        }
        let mut open_body = body.to_string();
        open_body.pop();
        Message { headers, open_body }
    }

    /// Takes from a reply what later requests depend on. A flawed one counts too.
    pub fn learn(&mut self, method: &str, reply: &Reply, outcome: &Result<Outcome, Flaw>) {
        if method == "tools/list" {
            let result = match outcome {
                Ok(Outcome::Success(result)) => result,
                _ => &reply.result().unwrap_or_default(),
            };
            self.learn_tools(result["tools"].as_array().map_or(&[], Vec::as_slice));
        }
        if method != "initialize" || self.revision.is_stateless() || !reply.status.is_success() {
            return;
        }
        if let Some(session) = reply.headers.get(SESSION_ID) {
            self.session = Some(session.clone());
        }
        let result = reply.result().unwrap_or_default();
        let agreed = result["protocolVersion"].as_str().unwrap_or_default();
        if let Ok(agreed) = agreed.parse::<Revision>()
            && !agreed.is_stateless()
        {
            self.revision = agreed;
        }
    }

    pub fn learn_tools(&mut self, tools: &[Value]) {
        self.tools.learn(tools);
    }

    /// The judge of the replies to one request.
    pub fn judge<'a>(&'a self, question: Question<'a>) -> Judge<'a> {
        let has_output_schemas = !self.revision.is_before(Revision::JUNE_2025);
        let tool = match question.tool {
            Some(name) if has_output_schemas => self.tools.get(name),
            _ => None,
        };
        Judge::new(&self.revision, question, tool)
    }

    fn add_routing_headers(&self, headers: &mut HeaderMap, method: &str, params: &Value) {
        headers.insert("mcp-method", header_text(method));
        let name = match method {
            "tools/call" | "prompts/get" => params["name"].as_str(),
            "resources/read" => params["uri"].as_str(),
            _ => None,
        };
        let Some(name) = name else { return };
        headers.insert("mcp-name", header_text(name));
        let ("tools/call", Some(tool)) = (method, self.tools.get(name)) else {
            return;
        };
        for (header, pointer) in &tool.mirrors {
            let value = match params.pointer(pointer) {
                Some(Value::String(text)) => header_text(text),
                Some(scalar @ (Value::Number(_) | Value::Bool(_))) => {
                    header_text(&scalar.to_string())
                }
                _ => continue,
            };
            headers.insert(header, value);
        }
    }

    /// Keys that the caller wrote stay as they are, so that wrong requests can be sent.
    fn add_meta(&self, params: &mut Value) {
        if params.is_null() {
            *params = json!({});
        }
        let meta = params
            .as_object_mut()
            .map(|params| params.entry("_meta").or_insert(json!({})));
        let Some(Value::Object(meta)) = meta else {
            return;
        };
        let defaults = [
            ("protocolVersion", json!(self.revision)),
            ("clientInfo", client_info()),
            ("clientCapabilities", self.capabilities.clone()),
        ];
        for (key, value) in defaults {
            meta.entry(format!("io.modelcontextprotocol/{key}"))
                .or_insert(value);
        }
    }
}

/// Our response to a server's request: the given result, or else what any client would say.
pub fn response_to(id: &RawValue, method: &str, result: Option<Value>) -> Bytes {
    let outcome = match (result, method) {
        (Some(result), _) => format!(r#""result":{result}"#),
        (None, "ping") => r#""result":{}"#.into(),
        _ => r#""error":{"code":-32601,"message":"this client has no answer to that"}"#.into(),
    };
    format!(r#"{{"jsonrpc":"2.0","id":{id},{outcome}}}"#).into()
}

fn client_info() -> Value {
    json!({ "name": "cf-integration", "version": env!("CARGO_PKG_VERSION") })
}

/// Text that a header cannot carry as it is goes in the protocol's base64 wrapper.
fn header_text(text: &str) -> HeaderValue {
    let plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && text.trim() == text
        && !(text.starts_with("=?base64?") && text.ends_with("?="));
    let value = if plain {
        text.into()
    } else {
        format!("=?base64?{}?=", BASE64_STANDARD.encode(text))
    };
    value.try_into().expect("it is printable ASCII")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stateless_call_carries_routing_headers_and_meta() {
        let mut conversation = Conversation::new(Revision::modern());
        let properties = json!({
            "a/b": { "x-mcp-header": "Region" },
            "none": { "x-mcp-header": "None" },
            "outer": { "properties": { "n": { "x-mcp-header": "Count" } } },
        });
        conversation.learn_tools(&[
            json!({ "name": "a\r\nb", "inputSchema": { "properties": properties } }),
        ]);
        let arguments = json!({ "a/b": " x", "none": null, "outer": { "n": 9007199254740993u64 } });
        let message = conversation.message(
            "tools/call",
            json!({ "name": "a\r\nb", "arguments": arguments }),
        );

        assert_eq!(message.headers["mcp-method"], "tools/call");
        assert_eq!(message.headers["mcp-name"], "=?base64?YQ0KYg==?=");
        assert_eq!(message.headers["mcp-param-region"], "=?base64?IHg=?=");
        assert_eq!(message.headers["mcp-param-count"], "9007199254740993");
        assert!(!message.headers.contains_key("mcp-param-none"));
        let body: Value = serde_json::from_slice(&message.body(Some(7))).unwrap();
        assert_eq!(body["id"], 7);
        assert_eq!(
            body["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"],
            "2026-07-28"
        );
    }

    #[test]
    fn a_session_notification_is_bare() {
        let message = Conversation::new("legacy".parse().unwrap())
            .message("notifications/initialized", Value::Null);
        assert_eq!(
            message.body(None),
            r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#
        );
        assert_eq!(message.headers[PROTOCOL_VERSION], "2025-11-25");
    }
}
