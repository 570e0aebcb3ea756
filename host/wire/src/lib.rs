//! How cf-integration speaks MCP. It knows nothing of plugins, arguments or the terminal.

mod conversation;
mod fault;
mod harmless;
pub mod http;
pub mod json;
pub mod judge;
mod list;
pub mod redact;
mod reply;
mod revision;
mod tools;
pub mod transport;

pub use conversation::{Conversation, Message, PROTOCOL_VERSION, SESSION_ID, response_to};
pub use fault::{Fault, FaultKind};
pub use harmless::HarmlessCall;
pub use judge::{Flaw, FlawKind, Outcome, RpcError};
pub use list::List;
pub use reply::{Answer, Event, Reply, RequestId, server_request};
pub use revision::Revision;
pub use transport::{Features, Transport};

/// A name that no server has for a tool, a prompt or a method.
pub const ABSENT: &str = "cf_integration_absent";

/// Property tests that are quick, and the same every time.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
