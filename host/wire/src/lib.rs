//! How cf-integration speaks MCP. It knows nothing of plugins, arguments or the terminal.
//!
//! A [`Session`] sends requests to an [`Endpoint`], whose [`Transport`] carries them. The judge
//! says whether each reply is sound, and the [`policy`] says whose fault it is when none comes.

mod clock;
mod conversation;
mod endpoint;
mod fault;
mod harmless;
pub mod http;
pub mod json;
pub mod judge;
pub mod layer;
mod list;
mod pace;
pub mod policy;
mod prefix;
pub mod redact;
pub mod relay;
mod reply;
mod revision;
mod session;
pub mod stdio;
pub mod survey;
mod tools;
pub mod trace;
pub mod transport;

pub use conversation::{Conversation, Message, PROTOCOL_VERSION, SESSION_ID, response_to};
pub use endpoint::{Endpoint, Quirks};
pub use fault::{Death, Fault, FaultKind};
pub use harmless::HarmlessCall;
pub use judge::{Flaw, FlawKind, Outcome, RpcError};
pub use layer::Credential;
pub use list::List;
pub use pace::Pace;
pub use prefix::Prefix;
pub use reply::{Answer, Event, Reply, RequestId, server_request};
pub use revision::Revision;
pub use session::{Exchange, Listing, Options, RawRequest, Session, Until};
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
