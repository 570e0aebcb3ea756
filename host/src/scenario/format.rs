//! The file format. An unknown key is refused, since a misspelt `expect` would check nothing.

use std::collections::BTreeMap;
use std::num::NonZeroU8;

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use serde_saphyr::Spanned;
use wire::Revision;

use crate::fixture::Era;
use crate::lane::Layout;
use crate::matcher::Matcher;
use crate::variables::Capture;

/// A null value takes the header out.
pub type Headers = BTreeMap<String, Option<String>>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct File {
    #[schemars(with = "Vec<Scenario>")]
    pub scenarios: Vec<Spanned<Scenario>>,
    /// A place for YAML anchors.
    #[serde(default, rename = "definitions")]
    #[schemars(with = "Value")]
    _definitions: serde::de::IgnoredAny,
}

#[derive(Deserialize, JsonSchema)]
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
    /// Values for `${name}`.
    #[serde(default)]
    pub vars: Map<String, Value>,
    /// What is to be behind the gateway, in place of the whole fixture.
    pub layout: Option<Layout>,
    /// It runs this many times at once, each in a session of its own.
    pub copies: Option<NonZeroU8>,
    #[schemars(with = "Vec<Step>")]
    pub steps: Vec<Spanned<Step>>,
}

/// Without these a scenario is skipped, with the reason.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Requires {
    pub era: Option<Era>,
    /// The oldest revision that it is for.
    #[schemars(with = "Option<String>")]
    pub since: Option<Revision>,
    /// Declared capabilities, such as `resources.subscribe`.
    pub capabilities: Vec<String>,
    /// Tools that the server lists.
    pub tools: Vec<String>,
    /// The server gives a session id.
    pub session: bool,
    /// The target has a credential.
    pub credential: bool,
    /// The target has an Authorization header.
    pub authorization: bool,
    /// The target is on loopback.
    pub loopback: bool,
    /// A lane with a gateway, and our own fixture behind it.
    pub gateway: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Defaults {
    /// Passed to `--cli-command` as MCP_CLIENT.
    pub client: Option<String>,
    /// `cli` runs `--cli-command`. With any other, the requests are sent directly.
    pub client_mode: Option<String>,
    /// In place of `--timeout`. A request that outlasts it is a finding, and no outage.
    pub timeout_ms: Option<u32>,
    /// Request headers. A null value takes one out.
    #[schemars(with = "BTreeMap<String, Value>")]
    pub headers: Headers,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pre {
    /// Shake hands first. The default is true, unless the first step is `Initialize`.
    pub auto_initialize: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// Shown when the step fails.
    pub name: Option<String>,
    /// In place of `defaults.client`.
    pub client: Option<String>,
    /// An operation, or any JSON-RPC method.
    #[schemars(extend("examples" = super::needs::operation_names()))]
    pub op: String,
    /// The params. For `Http`: `method`, `url` and `body`.
    pub input: Option<Map<String, Value>>,
    /// Request headers. A null value takes one out.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Value>")]
    pub headers: Headers,
    /// It is sent without an id.
    #[serde(default)]
    pub notification: bool,
    /// Whose token the request carries, such as `none`, `invalid` or `other-user`.
    pub(super) identity: Option<String>,
    /// If it is not met, that is a warning.
    #[serde(default)]
    pub advice: bool,
    /// The step runs only if the variables match this.
    #[schemars(with = "Option<Matcher>")]
    pub when: Option<Value>,
    /// Results for the server's own requests.
    #[serde(default)]
    pub answers: Answers,
    /// Asks for progress notifications.
    #[serde(default)]
    pub progress: bool,
    /// Cancels the request once this many events have come.
    pub cancel_after_events: Option<usize>,
    /// The next step does not wait for its reply, and nobody looks at that.
    #[serde(default)]
    pub background: bool,
    /// It is sent again until it is met, for so long.
    pub retry_for_ms: Option<u32>,
    /// Follows the cursors of a list, and joins its pages.
    #[serde(default)]
    pub all_pages: bool,
    /// Variables to take from the reply, by JSON pointer.
    #[serde(default)]
    pub capture: BTreeMap<String, Capture>,
    pub expect: Option<Expect>,
    pub stream_expect: Option<StreamExpect>,
    /// With `client_mode: cli`, the command must fail.
    pub expect_retry: Option<ExpectRetry>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Answers {
    #[serde(skip_serializing_if = "Option::is_none")]
    sampling: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    elicitation: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    roots: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, JsonSchema)]
#[schemars(rename_all = "snake_case")]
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
    /// Any response. A bare HTTP error is a warning, since it still ends the wait.
    Responded,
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
            "responded" => Ok(Self::Responded),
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
                    "responded",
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

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    #[serde(deserialize_with = "not_blank", skip_serializing)]
    pub status: Option<Status>,
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(with = "Option<Matcher>")]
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
    #[schemars(with = "Option<Matcher>")]
    pub http_status: Option<Value>,
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(with = "Option<BTreeMap<String, Matcher>>")]
    pub headers: Option<Map<String, Value>>,
    /// The body as JSON, for replies that are not JSON-RPC.
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(with = "Option<Matcher>")]
    pub body: Option<Value>,
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(with = "Option<Matcher>")]
    pub notifications: Option<Value>,
    /// What the server asked of the client.
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(with = "Option<Matcher>")]
    pub requests: Option<Value>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExpectedError {
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(with = "Option<Matcher>")]
    pub code: Option<Value>,
    /// Plain text here is looked for anywhere in the message.
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(with = "Option<Matcher>")]
    message: Option<Value>,
    #[serde(
        deserialize_with = "not_blank",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(with = "Option<Matcher>")]
    data: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StreamExpect {
    #[serde(default)]
    min_events: usize,
    pub timeout_ms: Option<u32>,
    #[serde(default)]
    pub events: Vec<ExpectedEvent>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpectedEvent {
    #[serde(skip_serializing_if = "Option::is_none")]
    event: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Matcher>")]
    pub data: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpectRetry {
    /// Text on stderr.
    pub prompt_contains: Option<String>,
    /// Further texts on stderr.
    #[serde(default)]
    pub contains: Vec<String>,
}

pub const OAUTH_DISCOVERY: &str = "OAuthDiscovery";
/// Sends the HTTP request that `input` describes: `method`, `url` and `body`.
pub const RAW_HTTP: &str = "Http";
/// Sends the `body` of its `input` as it is, over any transport.
pub const RAW_MESSAGE: &str = "RawMessage";
pub const END_SESSION: &str = "EndSession";
pub const NEW_SESSION: &str = "NewSession";
/// Tells the fixture to misbehave.
pub const ORDER: &str = "Order";
/// Gives what the fixture has got of this scenario.
pub const LEDGER: &str = "Ledger";
/// Cancels the requests that are in the background.
pub const CANCEL: &str = "Cancel";
pub const WAIT: &str = "Wait";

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
