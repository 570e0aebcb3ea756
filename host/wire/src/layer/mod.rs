//! Transports that wrap another one.

mod cookies;
mod credential;
mod early_forbidden;
mod recorder;

pub use cookies::{CookieJar, Cookies};
pub(crate) use credential::Authenticated;
pub use credential::{Credential, ExactHeaders, TokenSource};
pub use early_forbidden::EarlyForbidden;
pub use recorder::{Recorder, Traffic};
