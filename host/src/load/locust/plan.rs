//! What the Locust script is to send and to check. It holds no secret, since workers on other
//! machines get it from the master. They take secrets from their own variables.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Map, Value, json};
use wire::Message;
use wire::http::{HeaderMap, header};
use wire::layer::EarlyForbidden;

use crate::error::{Result, usage};
use crate::load::call::Call;
use crate::load::data::Data;
use crate::load::expectation::Expectation;
use crate::load::identity::{Identity, USUAL};
use crate::load::script::Script;
use crate::load::template::Piece;
use crate::load::{Shape, timeline};
use crate::variables::Capture;
use crate::words::Words;

const TOKEN_VARIABLE: &str = "MCPGATEWAY_BEARER_TOKEN";
const QUERY_VARIABLE: &str = "CF_URL_QUERY";

#[derive(Serialize)]
pub struct Plan<'a> {
    timeout: f64,
    /// Each process takes the proxy from its own variables, since that may have a password.
    has_proxy: bool,
    backend_headers: &'a [(String, String)],
    /// The pause before each retry of an early HTTP 403, in seconds. Empty without that quirk.
    early_forbidden_pauses: Vec<f64>,
    opening: Option<Opening>,
    calls: Vec<PlannedCall<'a>>,
    identities: Vec<PlannedIdentity<'a>>,
    data: &'a Data,
    unique_start: &'a str,
    users: usize,
    calls_per_session: Option<u64>,
    interval_seconds: f64,
}

#[derive(Serialize)]
struct PlannedIdentity<'a> {
    name: &'a str,
    constants: &'a Map<String, Value>,
    url: &'a str,
    /// With its `?`, unless it is in a variable.
    query: Option<String>,
    headers: BTreeMap<String, String>,
    secret_headers: Vec<SecretHeader>,
    /// Its token is renewed.
    is_logged_in: bool,
    #[serde(skip)]
    secret_variables: Vec<(String, String)>,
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
    headers: BTreeMap<String, String>,
    pieces: Vec<Piece>,
    /// The judge's own.
    rules: Value,
    expect: &'a Expectation,
    capture: &'a BTreeMap<String, Capture>,
    needs: &'a [(String, usize)],
    is_marked: bool,
    own_words: &'a [Words],
}

#[derive(Serialize)]
struct PlannedMessage {
    headers: BTreeMap<String, String>,
    open_body: String,
}

impl From<Message> for PlannedMessage {
    fn from(message: Message) -> Self {
        Self {
            headers: header_texts(&message.headers),
            open_body: message.open_body,
        }
    }
}

fn header_texts(headers: &HeaderMap) -> BTreeMap<String, String> {
    headers
        .iter()
        .map(|(name, value)| (name.to_string(), text(value.as_bytes())))
        .collect()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn variable_name(name: &str) -> String {
    name.to_uppercase().replace('-', "_")
}

fn is_secret(text: &str) -> bool {
    wire::redact::text(text) != text
}

pub fn refuse_unsupported(script: &Script) -> Result<()> {
    let mut suffixes = BTreeSet::new();
    for Identity { name, .. } in &script.identities {
        if !suffixes.insert(variable_name(name)) {
            return Err(
                usage!("Locust cannot tell the identity `{name}` from another").hint("rename it"),
            );
        }
    }
    for call in &script.calls {
        let patterns = json!([call.expect.result, call.capture]).to_string();
        let lacking = if script.template(call).has_varying_headers {
            "a variable that the revision copies into a header"
        } else if patterns.contains("[[:") {
            "a class such as [[:alpha:]]"
        } else if patterns.contains(r#""$any_order":"#) {
            "`$any_order`"
        } else {
            continue;
        };
        return Err(
            usage!("Locust cannot do {lacking}, as in `{}`", call.row_name())
                .hint("leave out --engine"),
        );
    }
    Ok(())
}

impl<'a> Plan<'a> {
    pub fn of(script: &'a Script, shape: &Shape) -> Self {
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
        let calls = script.calls.iter().zip(&script.own_words);
        Self {
            timeout: endpoint.timeout.as_secs_f64(),
            has_proxy: wire::http::proxy_for(&endpoint.url).is_ok_and(|proxy| proxy.is_some()),
            backend_headers: &endpoint.backend_headers,
            early_forbidden_pauses: vec![EarlyForbidden::PAUSE.as_secs_f64(); retries],
            opening,
            calls: calls
                .map(|(call, own_words)| PlannedCall::of(call, own_words, script))
                .collect(),
            identities: script.identities.iter().map(PlannedIdentity::of).collect(),
            data: &script.data,
            unique_start: &script.unique_words.start,
            users: shape.users,
            calls_per_session: shape.calls_per_session,
            interval_seconds: timeline::interval_length(shape).as_secs_f64(),
        }
    }

    pub fn secret_variables(&self) -> BTreeMap<String, String> {
        self.identities
            .iter()
            .flat_map(|identity| identity.secret_variables.clone())
            .collect()
    }
}

impl<'a> PlannedIdentity<'a> {
    fn of(identity: &'a Identity) -> Self {
        let endpoint = &identity.endpoint;
        let mut plan = Self {
            name: &identity.name,
            constants: &identity.constants,
            url: endpoint.label(),
            query: None,
            headers: BTreeMap::new(),
            secret_headers: Vec::new(),
            is_logged_in: endpoint.credential().source().is_some(),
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
            _ => (format!("CF_HEADER_{name}"), "", value.as_str()),
        };
        let variable = match self.name {
            USUAL => variable,
            identity => format!("{variable}_OF_{identity}"),
        };
        let variable = variable_name(&variable);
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
    fn of(call: &'a Call, own_words: &'a [Words], script: &Script) -> Self {
        let template = script.template(call);
        Self {
            name: call.row_name(),
            weight: call.weight,
            think_time: [
                call.think_time.least.as_secs_f64(),
                call.think_time.most.as_secs_f64(),
            ],
            headers: header_texts(&template.headers),
            pieces: template.pieces,
            rules: script.judge(call.method(), &call.params()).rules(),
            expect: &call.expect,
            capture: &call.capture,
            needs: &call.needs,
            is_marked: call.is_marked(),
            own_words,
        }
    }
}
