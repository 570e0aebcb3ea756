//! Transports that wrap another one.

mod credential;
mod early_forbidden;
mod recorder;

pub(crate) use credential::Authenticated;
pub use credential::{Credential, ExactHeaders};
pub use early_forbidden::EarlyForbidden;
pub use recorder::{Recorder, Traffic};
