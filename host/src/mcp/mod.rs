//! The one MCP client. `conversation` and `reply` hold the protocol, and do no I/O.

mod client;
mod conversation;
mod endpoint;
mod reply;
mod revision;
mod survey;

pub use client::Client;
pub use conversation::{PROTOCOL_VERSION, SESSION_ID};
pub use endpoint::Endpoint;
pub use reply::Reply;
pub use revision::Revision;
pub use survey::{Health, health, spoken_revisions};
