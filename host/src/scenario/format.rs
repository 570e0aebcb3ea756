//! The file format. An unknown key is refused, since a misspelt `expect` would check nothing.

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use serde_saphyr::Spanned;
use wire::Revision;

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
    /// A step that is not met gives a warning.
    #[serde(default)]
    pub advice: bool,
    /// The URL of the rule that it checks.
    pub rule: Option<String>,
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
    /// The oldest revision that it is for.
    pub since: Option<Revision>,
    pub capabilities: Vec<String>,
    pub tools: Vec<String>,
    pub session: bool,
    pub credential: bool,
    pub authorization: bool,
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
    identity: Option<String>,
    /// If it is not met, that is a warning.
    #[serde(default)]
    pub advice: bool,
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
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a JSON pointer, or `from` with `pattern`"
)]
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
    /// A result or a clean error.
    Handled,
    /// Any response, or HTTP 4xx.
    Answered,
    Any,
}

impl<'de> Deserialize<'de> for Status {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let word = String::deserialize(source)?;
        match word.to_lowercase().as_str() {
            "success" => Ok(Self::Success),
            "error" => Ok(Self::Error),
            "no_response" => Ok(Self::NoResponse),
            "refused" => Ok(Self::Refused),
            "handled" => Ok(Self::Handled),
            "answered" => Ok(Self::Answered),
            "any" => Ok(Self::Any),
            _ => Err(D::Error::unknown_variant(
                &word,
                &[
                    "success",
                    "error",
                    "no_response",
                    "refused",
                    "handled",
                    "answered",
                    "any",
                ],
            )),
        }
    }
}

/// A key with no value would otherwise expect nothing, and so `error:` would pass on a success.
fn not_blank<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    value: D,
) -> Result<Option<T>, D::Error> {
    match Option::deserialize(value)? {
        None => Err(D::Error::custom(
            "this expectation has no value. Give it one, such as `{}` for any map, or take it out",
        )),
        value => Ok(value),
    }
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    #[serde(deserialize_with = "not_blank", skip_serializing)]
    pub status: Option<Status>,
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    pub result: Option<Value>,
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    pub error: Option<ExpectedError>,
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    pub http_status: Option<Value>,
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    pub headers: Option<Map<String, Value>>,
    /// The body as JSON, for replies that are not JSON-RPC.
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    pub body: Option<Value>,
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    pub notifications: Option<Value>,
    /// What the server asked of the client.
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    pub requests: Option<Value>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExpectedError {
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    pub code: Option<Value>,
    /// Plain text here is looked for anywhere in the message.
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    message: Option<Value>,
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    data: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StreamExpect {
    #[serde(default)]
    min_events: usize,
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

pub const OAUTH_DISCOVERY: &str = "OAuthDiscovery";
/// Sends the HTTP request that `input` describes: `method`, `url` and `body`.
pub const RAW_HTTP: &str = "Http";
/// Sends the `body` of its `input` as it is, over any transport.
pub const RAW_MESSAGE: &str = "RawMessage";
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

impl Answers {
    /// The client capabilities that there are answers for.
    pub fn capabilities(&self) -> impl Iterator<Item = &'static str> {
        let answers = [
            ("sampling", &self.sampling),
            ("elicitation", &self.elicitation),
            ("roots", &self.roots),
        ];
        answers
            .into_iter()
            .filter(|(_, answer)| answer.is_some())
            .map(|(capability, _)| capability)
    }
}

impl Capture {
    pub fn pointer(&self) -> &str {
        let (Self::Whole(from) | Self::Part { from, .. }) = self;
        from
    }
}

impl Expect {
    pub fn is_about_http(&self) -> bool {
        self.http_status.is_some() || self.headers.is_some() || self.body.is_some()
    }

    pub fn is_about_messages(&self) -> bool {
        self.notifications.is_some() || self.requests.is_some()
    }
}

impl StreamExpect {
    pub fn least_events(&self) -> usize {
        self.min_events.max(self.events.len())
    }
}

impl Step {
    /// An operation that is not known is the method's name.
    pub fn method(&self) -> &str {
        OPERATIONS
            .iter()
            .find(|(name, _)| *name == self.op)
            .map_or(&self.op, |(_, method)| method)
    }

    /// The operation that was probably meant, if `op` is a slip. As a method it would only be
    /// unknown to the server, which may well be what the step expects.
    pub fn misspelt_operation(&self) -> Option<&'static str> {
        let names = OPERATIONS.iter().map(|(name, _)| *name).chain([
            RAW_HTTP,
            RAW_MESSAGE,
            END_SESSION,
            OAUTH_DISCOVERY,
        ]);
        let distance =
            |name: &&str| strsim::osa_distance(&name.to_lowercase(), &self.op.to_lowercase());
        let closest = names
            .min_by_key(distance)
            .filter(|name| *name != self.op && distance(name) <= 1);
        if self.op.starts_with(char::is_uppercase) {
            closest
        } else {
            None
        }
    }

    pub fn title(&self) -> &str {
        self.name.as_ref().unwrap_or(&self.op)
    }

    /// The tool, prompt or resource that it names.
    pub fn subject(&self) -> Option<&str> {
        let input = self.input.as_ref()?;
        input.get("name").or(input.get("uri"))?.as_str()
    }

    /// Any but the target's own.
    pub fn other_identity(&self) -> Option<&str> {
        self.identity.as_deref().filter(|name| *name != "lane")
    }

    pub fn is_plain_http(&self) -> bool {
        self.op == RAW_HTTP || self.op == END_SESSION
    }

    /// Whether nobody waits for what comes of it.
    pub fn is_unchecked(&self) -> bool {
        self.op == RAW_MESSAGE && self.expect.is_none() && self.capture.is_empty()
    }

    pub fn names_http_status(&self) -> bool {
        self.expect
            .as_ref()
            .is_some_and(|expect| expect.http_status.is_some())
    }

    /// Whether it needs what the server sends on the session's own stream.
    pub fn listens(&self) -> bool {
        self.expect.as_ref().is_some_and(Expect::is_about_messages)
            || self.answers.capabilities().next().is_some()
    }

    /// A step that only captures, or that takes any reply, just prepares for another one.
    pub fn expects_anything(&self) -> bool {
        if self.stream_expect.is_some() || self.cancel_after_events.is_some() {
            return true;
        }
        match &self.expect {
            None => self.capture.is_empty(),
            Some(expect) if expect.status != Some(Status::Any) => true,
            Some(expect) => {
                expect.result.is_some()
                    || expect.error.is_some()
                    || expect.is_about_http()
                    || expect.is_about_messages()
            }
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
        self.defaults
            .client_mode
            .as_ref()
            .is_some_and(|mode| mode.eq_ignore_ascii_case("cli"))
    }

    pub fn auto_initializes(&self) -> bool {
        !self.is_cli()
            && self
                .pre
                .auto_initialize
                .unwrap_or(!self.begins_with_initialize())
    }

    pub fn begins_with_initialize(&self) -> bool {
        self.steps[0].value.method() == "initialize"
    }

    pub fn needs_greeting(&self) -> bool {
        self.auto_initializes()
            || !self.requires.capabilities.is_empty()
            || !self.requires.tools.is_empty()
    }

    pub fn uses_tools(&self) -> bool {
        !self.requires.tools.is_empty()
            || self
                .steps
                .iter()
                .any(|step| step.value.method() == "tools/call")
    }

    pub fn needs_http(&self) -> bool {
        let step_needs_it = |step: &Step| {
            step.is_plain_http()
                || step.op == OAUTH_DISCOVERY
                || step.other_identity().is_some()
                || !step.headers.is_empty()
                || step
                    .expect
                    .as_ref()
                    .is_some_and(|expect| expect.http_status.is_some() || expect.headers.is_some())
        };
        !self.defaults.headers.is_empty()
            || self.steps.iter().any(|step| step_needs_it(&step.value))
    }

    pub fn identities(&self) -> impl Iterator<Item = &str> {
        self.steps
            .iter()
            .filter_map(|step| step.value.other_identity())
    }
}
