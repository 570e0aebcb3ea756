//! A gateway that puts a prefix before the name of each tool and prompt.
//!
//! It is added to requests and taken off lists, so that every check can use the backend's names.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use serde_json::Value;

use crate::http::{self, Body, HeaderValue, Request, Response};
use crate::{Fault, List, Transport};

#[derive(Clone)]
pub struct Prefix {
    text: Arc<str>,
    /// Names that were listed without it, such as the gateway's own tools.
    exempt: Arc<Mutex<HashSet<String>>>,
}

impl Prefix {
    pub fn new(text: &str) -> Self {
        Self {
            text: text.into(),
            exempt: Arc::default(),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Gives the params the name that the gateway knows, and says whether that has changed them.
    pub fn add_to(&self, method: &str, params: &mut Value) -> bool {
        let pointer = match method {
            "tools/call" | "prompts/get" => "/name",
            "completion/complete" => "/ref/name",
            _ => return false,
        };
        let Some(Value::String(name)) = params.pointer_mut(pointer) else {
            return false;
        };
        let needs_it =
            !name.starts_with(&*self.text) && !self.exempt.lock().unwrap().contains(name);
        if needs_it {
            name.insert_str(0, &self.text);
        }
        needs_it
    }

    pub(crate) async fn send(
        &self,
        transport: &dyn Transport,
        mut request: Request<Bytes>,
    ) -> Result<Response<Body>, Fault> {
        let mut message: Value = serde_json::from_slice(request.body()).unwrap_or_default();
        let method = message["method"].as_str().unwrap_or_default().to_owned();
        if let Some(params) = message.get_mut("params")
            && self.add_to(&method, params)
        {
            *request.body_mut() = message.to_string().into();
            self.add_to_header(&mut request);
        }

        let response = transport.send(request).await?;
        let Some(list) = [List::TOOLS, List::PROMPTS]
            .into_iter()
            .find(|list| list.method == method)
        else {
            return Ok(response);
        };
        let prefix = self.clone();
        Ok(http::rewrite_messages(response, move |message| {
            prefix.take_off(list, message)
        }))
    }

    /// A header that is wrong on purpose stays wrong, and its padding stays around it.
    fn add_to_header(&self, request: &mut Request<Bytes>) {
        let Some(header) = request.headers_mut().get_mut("mcp-name") else {
            return;
        };
        let text = header.to_str().unwrap_or_default();
        let (padding, name) = text.split_at(text.len() - text.trim_start().len());
        if let Ok(value) = HeaderValue::from_str(&format!("{padding}{}{name}", self.text)) {
            *header = value;
        }
    }

    fn take_off(&self, list: List, message: &mut Value) {
        let items = message
            .get_mut("result")
            .and_then(|result| result.get_mut(list.key)?.as_array_mut());
        for item in items.into_iter().flatten() {
            let Some(Value::String(name)) = item.get_mut("name") else {
                continue;
            };
            match name.strip_prefix(&*self.text) {
                Some(own) => *name = own.into(),
                None => _ = self.exempt.lock().unwrap().insert(name.clone()),
            }
        }
    }
}
