//! OAuth: logging in, and keeping a token fresh. The protocol itself is rmcp's.

mod browser;
mod client;
mod discovery;
mod login;
mod provider;
mod store;
mod tokens;

pub use discovery::discover;
pub use login::{Grant, Login, log_in};
pub use store::remove as log_out;
pub use tokens::stored_tokens;
