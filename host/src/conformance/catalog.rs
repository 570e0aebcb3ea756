//! The scenarios that the pinned runner has. A run that lacks one is incomplete.

use std::collections::BTreeSet;

use super::matrix::Direction;
use wire::Revision;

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

/// Those that the runner does not count as settled.
const PENDING: &str = "json-schema-2020-12 server-sse-polling http-header-validation \
    http-custom-header-server-validation";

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
    pub fn scenarios(self) -> Vec<String> {
        let is_in = |group: &str, name: &str| group.split_whitespace().any(|own| own == name);
        let belongs = |name: &&str| match self {
            Self::All => false,
            Self::Required => ![PENDING, AS_CLIENT].iter().any(|group| is_in(group, name)),
            Self::Active => ![PENDING, STATELESS, AS_CLIENT]
                .iter()
                .any(|group| is_in(group, name)),
            Self::Draft => is_in(STATELESS, name),
            Self::Pending => is_in(PENDING, name),
        };
        every_scenario()
            .into_iter()
            .filter(belongs)
            .map(String::from)
            .collect()
    }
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

pub fn scenarios(direction: Direction, revision: &Revision) -> BTreeSet<&'static str> {
    let groups: &[&str] = match (direction, revision.as_str()) {
        (Direction::Client, Revision::MODERN) => &[AS_CLIENT],
        (Direction::Client, _) => &[],
        (Direction::Server, Revision::MODERN) => &[EVERY_REVISION, SINCE_2025_11, STATELESS],
        (Direction::Server, Revision::LEGACY) => {
            &[EVERY_REVISION, WITH_SESSIONS, SINCE_2025_11, ONLY_2025_11]
        }
        (Direction::Server, _) => &[EVERY_REVISION, WITH_SESSIONS],
    };
    groups
        .iter()
        .flat_map(|group| group.split_whitespace())
        .collect()
}

pub fn every_scenario() -> BTreeSet<&'static str> {
    let both_ways = |revision: Revision| {
        [Direction::Server, Direction::Client].map(|direction| scenarios(direction, &revision))
    };
    Revision::known()
        .into_iter()
        .flat_map(both_ways)
        .flatten()
        .collect()
}
