//! How cf-integration speaks MCP. It knows nothing of plugins, arguments or the terminal.

mod fault;
pub mod http;
pub mod json;
pub mod redact;
mod revision;
pub mod transport;

pub use fault::{Fault, FaultKind};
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
