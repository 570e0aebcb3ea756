//! The scenarios that a runner has. A run that lacks one is incomplete.

use std::collections::{BTreeMap, BTreeSet};

use super::matrix::{Cell, Direction};
use wire::Revision;

/// The runners whose scenarios are those below.
pub const KNOWN_RUNNERS: [&str; 2] = ["0.2.0-alpha.11", "0.2.0-alpha.12"];

const EVERY_REVISION: &str =
    "completion-complete tools-list tools-call-simple-text tools-call-image
    tools-call-audio tools-call-embedded-resource tools-call-mixed-content tools-call-error
    tools-call-with-progress resources-list resources-read-text resources-read-binary
    resources-templates-read prompts-list prompts-get-simple prompts-get-with-args
    prompts-get-embedded-resource prompts-get-with-image";

const WITH_SESSIONS: &str = "server-initialize server-session-lifecycle logging-set-level ping
    tools-call-with-logging tools-call-sampling tools-call-elicitation resources-subscribe
    resources-unsubscribe";

const ONLY_2025_11: &str =
    "elicitation-sep1034-defaults elicitation-sep1330-enums server-sse-polling";

const SINCE_2025_11: &str =
    "json-schema-2020-12 server-sse-multiple-streams dns-rebinding-protection";

const STATELESS: &str =
    "server-stateless sep-2164-resource-not-found caching http-header-validation
    http-custom-header-server-validation input-required-result-basic-elicitation
    input-required-result-basic-sampling input-required-result-basic-list-roots
    input-required-result-request-state input-required-result-multiple-input-requests
    input-required-result-multi-round input-required-result-missing-input-response
    input-required-result-non-tool-request input-required-result-result-type
    input-required-result-unsupported-methods input-required-result-tampered-state
    input-required-result-capability-check input-required-result-ignore-extra-params
    input-required-result-validate-input";

/// Those that a gateway can be driven through.
const AS_CLIENT: &str = "tools_call request-metadata http-standard-headers http-custom-headers";

/// Those that call no tool, and name no prompt or resource that only a fixture has.
pub const FOR_ANY_SERVER: [&str; 12] = [
    "caching",
    "dns-rebinding-protection",
    "input-required-result-unsupported-methods",
    "logging-set-level",
    "ping",
    "prompts-list",
    "resources-list",
    "sep-2164-resource-not-found",
    "server-initialize",
    "server-session-lifecycle",
    "server-sse-multiple-streams",
    "tools-list",
];

/// Those that the runner does not count as settled.
const PENDING: &str = "json-schema-2020-12 server-sse-polling http-header-validation \
    http-custom-header-server-validation";

/// It waits as little as half a second for a reply, and fails a check if none has come.
pub const HURRIED: &str = "server-stateless";
/// Its checks that have such a deadline.
pub const HURRIED_CHECKS: [&str; 7] = [
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
    "sep-2575-server-sends-subscription-ack",
    "sep-2575-server-tags-subscription-id",
    "sep-2575-server-honors-notification-filter",
    "sep-2575-server-sends-prompts-list-changed-on-subscription",
    "sep-2575-server-sends-tools-list-changed-on-subscription",
];

const HTTP_CHECKS: [&str; 2] = ["-http-server-", "-http-400"];

/// Scenarios that the error for an unknown tool satisfies, and the tools that they mean to call.
pub const PASSED_BY_AN_UNKNOWN_TOOL: [(&str, &str); 4] = [
    ("tools-call-simple-text", "test_simple_text"),
    ("tools-call-error", "test_error_handling"),
    (
        "input-required-result-ignore-extra-params",
        "test_input_required_result_elicitation",
    ),
    (
        "input-required-result-validate-input",
        "test_input_required_result_elicitation",
    ),
];

/// The checks of the scenario `caching` that each need a capability.
pub const CACHING_CHECKS: [(&str, &str); 5] = [
    ("caching:sep-2549-tools-list-caching-hints", "/tools"),
    ("caching:sep-2549-prompts-list-caching-hints", "/prompts"),
    (
        "caching:sep-2549-resources-list-caching-hints",
        "/resources",
    ),
    (
        "caching:sep-2549-resources-read-caching-hints",
        "/resources",
    ),
    (
        "caching:sep-2549-resources-templates-list-caching-hints",
        "/resources",
    ),
];

/// Groups of scenarios.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Suite {
    All,
    /// All that the revision requires, which is all but the pending ones
    Required,
    /// Neither pending nor new in 2026-07-28
    #[value(alias = "core")]
    Active,
    /// New in 2026-07-28
    Draft,
    Pending,
}

impl Suite {
    /// The runner's smallest group that has all of this one.
    pub fn runners_group(self, revision: &Revision) -> &'static str {
        match self {
            Self::All => "all",
            Self::Required if revision.is_stateless() => "all",
            Self::Required | Self::Active => "active",
            Self::Draft => "draft",
            Self::Pending => "pending",
        }
    }

    /// Its scenarios, or none to mean all.
    pub fn scenarios(self, catalog: &Catalog) -> Vec<String> {
        if self == Self::All {
            return Vec::new();
        }
        let belongs = |(name, revisions): &(&String, &BTreeSet<String>)| {
            let is_pending = is_in(PENDING, name);
            let is_draft = revisions.iter().all(|own| own.as_str() >= Revision::MODERN);
            match self {
                Self::All => true,
                Self::Required => !is_pending,
                Self::Active => !is_pending && !is_draft,
                Self::Draft => is_draft,
                Self::Pending => is_pending,
            }
        };
        let chosen = catalog.server.iter().filter(belongs);
        chosen.map(|(name, _)| name.clone()).collect()
    }
}

fn is_in(group: &str, name: &str) -> bool {
    group.split_whitespace().any(|own| own == name)
}

/// The revisions that each scenario is for.
type Scenarios = BTreeMap<String, BTreeSet<String>>;

#[derive(Debug, Default, PartialEq)]
pub struct Catalog {
    server: Scenarios,
    client: Scenarios,
}

impl Catalog {
    /// That of [`KNOWN_RUNNERS`]. The fixture serves all of it.
    pub fn built_in() -> Self {
        let mut catalog = Self::default();
        for revision in Revision::KNOWN {
            let groups: &[&str] = match revision {
                Revision::MODERN => &[EVERY_REVISION, SINCE_2025_11, STATELESS],
                Revision::LEGACY => &[EVERY_REVISION, WITH_SESSIONS, SINCE_2025_11, ONLY_2025_11],
                _ => &[EVERY_REVISION, WITH_SESSIONS],
            };
            for name in groups.iter().flat_map(|group| group.split_whitespace()) {
                catalog.add(Direction::Server, name, revision);
            }
        }
        for name in AS_CLIENT.split_whitespace() {
            catalog.add(Direction::Client, name, Revision::MODERN);
        }
        catalog
    }

    /// Reads the output of a runner's `list`: headings, and lines like `  - ping [2025-11-25]`.
    pub fn from_list(list: &str) -> Option<Self> {
        let mut catalog = Self::default();
        let mut direction = None;
        for line in list.lines() {
            let Some(item) = line.trim().strip_prefix("- ") else {
                direction = match line.split_whitespace().next() {
                    Some("Server") => Some(Direction::Server),
                    Some("Client") => Some(Direction::Client),
                    _ => None,
                };
                continue;
            };
            let Some(direction) = direction else { continue };
            let (name, revisions) = item.strip_suffix(']')?.split_once(" [")?;
            for revision in revisions.split(',').map(str::trim) {
                catalog.add(direction, name, revision);
            }
        }
        (!catalog.server.is_empty()).then_some(catalog)
    }

    /// Leaves out what we cannot run: other revisions, extensions, and client scenarios for which
    /// we know no calls.
    fn add(&mut self, direction: Direction, name: &str, revision: &str) {
        let scenarios = match direction {
            Direction::Server if Revision::KNOWN.contains(&revision) => &mut self.server,
            Direction::Client if revision == Revision::MODERN && is_in(AS_CLIENT, name) => {
                &mut self.client
            }
            _ => return,
        };
        let revisions = scenarios.entry(name.into()).or_default();
        revisions.insert(revision.into());
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.server.keys().chain(self.client.keys())
    }

    pub fn scenarios(&self, cell: &Cell) -> BTreeSet<&str> {
        let scenarios = match cell.direction {
            Direction::Server => &self.server,
            Direction::Client => &self.client,
        };
        scenarios
            .iter()
            .filter(|(_, revisions)| revisions.contains(cell.revision.as_str()))
            .map(|(name, _)| name.as_str())
            .collect()
    }
}

/// Whether the scenario's tools ask the client for input, which they can do in one era only.
pub fn needs_own_era(scenario: &str) -> bool {
    match scenario {
        "tools-call-sampling" | "tools-call-elicitation" => true,
        "input-required-result-unsupported-methods" => false,
        _ => scenario.starts_with("input-required-result-") || scenario.starts_with("elicitation-"),
    }
}

/// Scenarios, and then single checks, that over stdio would test our bridge.
pub fn is_about_http(name: &str) -> bool {
    let starts = ["dns-rebinding", "http-", "server-sse", "server-session"];
    starts.iter().any(|start| name.starts_with(start))
        || HTTP_CHECKS.iter().any(|part| name.contains(part))
}

/// Whether the fixture was written with this scenario in mind.
pub fn is_served_by_fixture(scenario: &str) -> bool {
    [
        EVERY_REVISION,
        WITH_SESSIONS,
        SINCE_2025_11,
        ONLY_2025_11,
        STATELESS,
    ]
    .iter()
    .any(|group| is_in(group, scenario))
}

/// The JSON pointers of the server capabilities without which a scenario cannot pass.
pub fn capabilities_for(scenario: &str) -> &'static [&'static str] {
    let starts = |starts: &[&str]| starts.iter().any(|start| scenario.starts_with(start));
    match scenario {
        "tools-call-with-logging" => &["/tools", "/logging"],
        "logging-set-level" => &["/logging"],
        "completion-complete" => &["/completions"],
        "resources-subscribe" | "resources-unsubscribe" => &["/resources/subscribe"],
        "input-required-result-unsupported-methods" => &[],
        _ if starts(&["prompts-", "input-required-result-non-tool"]) => &["/prompts"],
        _ if starts(&["resources-", "sep-2164"]) => &["/resources"],
        _ if starts(&[
            "tools-",
            "elicitation-",
            "json-schema",
            "input-required",
            "server-sse-polling",
            "http-custom",
        ]) =>
        {
            &["/tools"]
        }
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_gives_the_scenarios_that_can_be_run() {
        let list = "Server scenarios (test against a server):\r
  - ping [2025-03-26,2025-11-25]\r
  - novel [2026-07-28]
  - tasks [extension]

Client scenarios (test against a client):
  - tools_call [2025-11-25,2026-07-28]
  - auth/basic [2026-07-28]

Authorization server scenarios:
  - grant [2026-07-28]";
        let catalog = Catalog::from_list(list).unwrap();
        assert_eq!(
            Vec::from_iter(catalog.names()),
            ["novel", "ping", "tools_call"]
        );
        assert_eq!(Suite::Draft.scenarios(&catalog), ["novel"]);
        assert_eq!(Suite::Active.scenarios(&catalog), ["ping"]);
    }

    #[test]
    fn a_list_without_revisions_is_refused() {
        assert_eq!(Catalog::from_list("Server scenarios:\n  - ping"), None);
        assert_eq!(Catalog::from_list(""), None);
    }
}
