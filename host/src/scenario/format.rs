//! The file format. An unknown key is refused, since a misspelt `expect` would check nothing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_saphyr::Spanned;

use crate::fixture::Era;

/// A null value takes the header out.
pub type Headers = BTreeMap<String, Option<String>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub scenarios: Vec<Spanned<Scenario>>,
    /// A place for YAML anchors.
    #[serde(default, rename = "definitions")]
    _definitions: serde::de::IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    pub name: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub requires: Requires,
    #[serde(default)]
    pub defaults: Defaults,
    #[serde(default)]
    pub pre: Pre,
    #[serde(default)]
    pub vars: Map<String, Value>,
    pub steps: Vec<Spanned<Step>>,
}

/// Without these a scenario is skipped, with the reason.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Requires {
    pub era: Option<Era>,
    pub capabilities: Vec<String>,
    pub tools: Vec<String>,
    pub session: bool,
    pub credential: bool,
    pub loopback: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Defaults {
    pub client: Option<String>,
    pub client_mode: Option<String>,
    pub headers: Headers,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pre {
    pub auto_initialize: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub name: Option<String>,
    pub client: Option<String>,
    pub op: String,
    pub input: Option<Map<String, Value>>,
    #[serde(default)]
    pub headers: Headers,
    #[serde(default)]
    pub notification: bool,
    pub identity: Option<String>,
    /// The step runs only if the variables match this.
    pub when: Option<Value>,
    #[serde(default)]
    pub answers: Answers,
    /// Asks for progress notifications.
    #[serde(default)]
    pub progress: bool,
    /// Cancels the request once this many events have come.
    pub cancel_after_events: Option<usize>,
    /// Follows the cursors of a list, and joins its pages.
    #[serde(default)]
    pub all_pages: bool,
    #[serde(default)]
    pub capture: BTreeMap<String, Capture>,
    pub expect: Option<Expect>,
    pub stream_expect: Option<StreamExpect>,
    pub expect_retry: Option<ExpectRetry>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Answers {
    #[serde(skip_serializing_if = "Option::is_none")]
    sampling: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    elicitation: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    roots: Option<Value>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a JSON pointer, or `from` with `pattern`")]
pub enum Capture {
    Whole(String),
    /// The first group of a pattern.
    Part {
        from: String,
        pattern: String,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Success,
    Error,
    NoResponse,
    /// Anything but a success.
    Refused,
    Any,
}

impl Status {
    const WORDS: [&str; 5] = ["success", "error", "no_response", "refused", "any"];
}

impl<'de> Deserialize<'de> for Status {
    fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let (word, all) = (
            String::deserialize(source)?,
            [Self::Success, Self::Error, Self::NoResponse, Self::Refused, Self::Any],
        );
        let position = Self::WORDS.iter().position(|known| known.eq_ignore_ascii_case(&word));
        position
            .map(|position| all[position])
            .ok_or_else(|| serde::de::Error::unknown_variant(&word, &Self::WORDS))
    }
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    #[serde(skip_serializing)]
    pub status: Option<Status>,
    pub result: Option<Value>,
    pub error: Option<ExpectedError>,
    pub http_status: Option<Value>,
    pub headers: Option<Map<String, Value>>,
    /// The body as JSON, for replies that are not JSON-RPC.
    pub body: Option<Value>,
    pub notifications: Option<Value>,
    /// What the server asked of the client.
    pub requests: Option<Value>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectedError {
    code: Option<Value>,
    /// Plain text here is looked for anywhere in the message.
    message: Option<Value>,
    data: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StreamExpect {
    #[serde(default)]
    pub min_events: usize,
    pub timeout_ms: Option<u32>,
    #[serde(default)]
    pub events: Vec<ExpectedEvent>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectedEvent {
    #[serde(skip_serializing_if = "Option::is_none")]
    event: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectRetry {
    pub prompt_contains: Option<String>,
    #[serde(default)]
    pub contains: Vec<String>,
}

/// Sends the HTTP request that `input` describes: `method`, `url` and `body`.
pub const RAW_HTTP: &str = "Http";
pub const END_SESSION: &str = "EndSession";

const OPERATIONS: [(&str, &str); 14] = [
    ("Initialize", "initialize"),
    ("Ping", "ping"),
    ("ToolsList", "tools/list"),
    ("ToolsCall", "tools/call"),
    ("ResourcesList", "resources/list"),
    ("ResourcesRead", "resources/read"),
    ("ResourcesSubscribe", "resources/subscribe"),
    ("ResourcesUnsubscribe", "resources/unsubscribe"),
    ("PromptsList", "prompts/list"),
    ("PromptsGet", "prompts/get"),
    ("EventsStream", "events/stream"),
    ("NotifyStatusUpdate", "notify_status_update"),
    ("Subscribe", "subscribe"),
    ("Unsubscribe", "unsubscribe"),
];

impl Step {
    /// An operation that is not known is the method's name.
    pub fn method(&self) -> &str {
        OPERATIONS.iter().find(|(name, _)| *name == self.op).map_or(&self.op, |(_, method)| method)
    }

    /// The operation that was probably meant, if `op` is a slip. As a method it would only be
    /// unknown to the server, which may well be what the step expects.
    pub fn misspelt_operation(&self) -> Option<&'static str> {
        let names = OPERATIONS.iter().map(|(name, _)| *name).chain([RAW_HTTP, END_SESSION]);
        let distance =
            |name: &&str| strsim::osa_distance(&name.to_lowercase(), &self.op.to_lowercase());
        let closest =
            names.min_by_key(distance).filter(|name| *name != self.op && distance(name) <= 1);
        closest.filter(|_| self.op.starts_with(char::is_uppercase))
    }

    pub fn title(&self) -> &str {
        self.name.as_ref().unwrap_or(&self.op)
    }

    /// Where a list operation's result has its items.
    pub fn list_key(&self) -> Option<String> {
        match self.method().strip_suffix("/list")? {
            "resources/templates" => Some("resourceTemplates".into()),
            kind => kind.rsplit('/').next().map(String::from),
        }
    }

    pub fn status(&self) -> Option<Status> {
        self.expect.as_ref()?.status
    }

    pub fn is_notification(&self) -> bool {
        self.notification || self.status() == Some(Status::NoResponse)
    }
}

impl Scenario {
    pub fn is_cli(&self) -> bool {
        self.defaults.client_mode.as_ref().is_some_and(|mode| mode.eq_ignore_ascii_case("cli"))
    }

    pub fn auto_initializes(&self) -> bool {
        !self.is_cli()
            && self.pre.auto_initialize.unwrap_or(self.steps[0].value.method() != "initialize")
    }
}
