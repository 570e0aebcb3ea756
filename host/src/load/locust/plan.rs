//! What the Locust script is to send and to check. It holds no secret, since workers on other
//! machines get it from the master. They take secrets from their own variables.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use wire::Message;
use wire::http::header;
use wire::layer::EarlyForbidden;

use crate::load::call::{Call, Expectation};
use crate::load::script::Script;

const TOKEN_VARIABLE: &str = "MCPGATEWAY_BEARER_TOKEN";
const QUERY_VARIABLE: &str = "CF_URL_QUERY";

#[derive(Serialize)]
pub struct Plan<'a> {
    url: &'a str,
    /// With its `?`, unless it is in a variable.
    query: Option<String>,
    timeout: f64,
    /// Each process takes the proxy from its own variables, since that may have a password.
    has_proxy: bool,
    headers: BTreeMap<String, String>,
    secret_headers: Vec<SecretHeader>,
    backend_headers: &'a [(String, String)],
    /// The pause before each retry of an early HTTP 403, in seconds. Empty without that quirk.
    early_forbidden_pauses: Vec<f64>,
    opening: Option<Opening>,
    calls: Vec<PlannedCall<'a>>,
    #[serde(skip)]
    pub secret_variables: Vec<(String, String)>,
}

#[derive(Serialize)]
struct SecretHeader {
    name: String,
    scheme: &'static str,
    variable: String,
}

#[derive(Serialize)]
struct Opening {
    initialize: PlannedMessage,
    initialized: PlannedMessage,
    rules: Value,
}

#[derive(Serialize)]
struct PlannedCall<'a> {
    name: String,
    weight: u32,
    think_time: [f64; 2],
    message: PlannedMessage,
    /// The judge's own.
    rules: Value,
    expect: &'a Expectation,
}

#[derive(Serialize)]
struct PlannedMessage {
    headers: BTreeMap<String, String>,
    open_body: String,
}

impl From<Message> for PlannedMessage {
    fn from(message: Message) -> Self {
        let headers = message
            .headers
            .iter()
            .map(|(name, value)| (name.to_string(), text(value.as_bytes())));
        Self {
            headers: headers.collect(),
            open_body: message.open_body,
        }
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn is_secret(text: &str) -> bool {
    wire::redact::text(text) != text
}

impl<'a> Plan<'a> {
    pub fn of(script: &'a Script) -> Self {
        let endpoint = &script.endpoint;
        let retries = if endpoint.quirks().early_forbidden.is_some() {
            EarlyForbidden::RETRIES
        } else {
            0
        };
        let opening = script.opening().map(|opening| Opening {
            initialize: opening.initialize.into(),
            initialized: opening.initialized.into(),
            rules: script.judge("initialize", &Value::Null).rules(),
        });
        let mut plan = Self {
            url: endpoint.label(),
            query: None,
            timeout: endpoint.timeout.as_secs_f64(),
            has_proxy: wire::http::proxy_for(&endpoint.url).is_ok_and(|proxy| proxy.is_some()),
            headers: BTreeMap::new(),
            secret_headers: Vec::new(),
            backend_headers: &endpoint.backend_headers,
            early_forbidden_pauses: vec![EarlyForbidden::PAUSE.as_secs_f64(); retries],
            opening,
            calls: script
                .calls
                .iter()
                .map(|call| PlannedCall::of(call, script))
                .collect(),
            secret_variables: Vec::new(),
        };
        let mut headers = endpoint.credential().headers().clone();
        if let Some(source) = endpoint.credential().source() {
            headers.insert(header::AUTHORIZATION, source.current());
        }
        for (name, value) in &headers {
            plan.add_header(name, text(value.as_bytes()));
        }
        let query = endpoint
            .full_url()
            .query()
            .map(|query| format!("?{query}"))
            .unwrap_or_default();
        if is_secret(&query) {
            plan.secret_variables.push((QUERY_VARIABLE.into(), query));
        } else {
            plan.query = Some(query);
        }
        plan
    }

    fn add_header(&mut self, name: &header::HeaderName, value: String) {
        if !is_secret(&value) && !wire::redact::is_secret_name(name.as_str()) {
            self.headers.insert(name.to_string(), value);
            return;
        }
        let (variable, scheme, secret) = match value.strip_prefix("Bearer ") {
            Some(token) if name == header::AUTHORIZATION => {
                (TOKEN_VARIABLE.into(), "Bearer ", token)
            }
            _ => (
                format!(
                    "CF_HEADER_{}",
                    name.as_str().to_uppercase().replace('-', "_")
                ),
                "",
                value.as_str(),
            ),
        };
        self.secret_variables
            .push((variable.clone(), secret.into()));
        self.secret_headers.push(SecretHeader {
            name: name.to_string(),
            scheme,
            variable,
        });
    }
}

impl<'a> PlannedCall<'a> {
    fn of(call: &'a Call, script: &Script) -> Self {
        Self {
            name: call.row_name(),
            weight: call.weight,
            think_time: [
                call.think_time.least.as_secs_f64(),
                call.think_time.most.as_secs_f64(),
            ],
            message: script.message(call).into(),
            rules: script.judge(call.method(), &call.params()).rules(),
            expect: &call.expect,
        }
    }
}
