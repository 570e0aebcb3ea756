//! What can be told of a step or a scenario before it runs.

use serde_json::json;

use super::format::{
    CANCEL, END_SESSION, Expect, LEDGER, NEW_SESSION, OAUTH_DISCOVERY, ORDER, RAW_HTTP,
    RAW_MESSAGE, Scenario, Status, Step, WAIT,
};
use crate::fixture::orders::Order;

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

pub fn operation_names() -> Vec<&'static str> {
    let mut names = Vec::from(OPERATIONS.map(|(name, _)| name));
    names.extend([
        RAW_HTTP,
        RAW_MESSAGE,
        END_SESSION,
        NEW_SESSION,
        ORDER,
        LEDGER,
        CANCEL,
        WAIT,
        OAUTH_DISCOVERY,
    ]);
    names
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
        if !self.op.starts_with(char::is_uppercase) {
            return None;
        }
        let distance =
            |name: &&str| strsim::osa_distance(&name.to_lowercase(), &self.op.to_lowercase());
        let closest = operation_names().into_iter().min_by_key(distance);
        closest.filter(|name| *name != self.op && distance(name) <= 1)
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

    pub fn order(&self) -> serde_json::Result<Order> {
        serde_json::from_value(json!(self.input.clone().unwrap_or_default()))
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

    /// Whether it gives orders or reads the ledger.
    pub fn uses_fixture(&self) -> bool {
        !self.is_cli()
            && self
                .steps
                .iter()
                .any(|step| [ORDER, LEDGER].contains(&step.value.op.as_str()))
    }

    pub fn orders(&self) -> impl Iterator<Item = Order> {
        let steps = self.steps.iter().filter(|step| step.value.op == ORDER);
        steps.filter_map(|step| step.value.order().ok())
    }

    pub fn identities(&self) -> impl Iterator<Item = &str> {
        self.steps
            .iter()
            .filter_map(|step| step.value.other_identity())
    }
}
