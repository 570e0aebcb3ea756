//! The one MCP client. `conversation`, `reply` and `pages` hold the protocol, and do no I/O.

mod client;
mod conversation;
mod endpoint;
mod pages;
mod reply;
mod revision;
mod safe_tools;
mod survey;

pub use client::Client;
pub use conversation::{Conversation, Message, PROTOCOL_VERSION, SESSION_ID, response_to};
pub use endpoint::Endpoint;
pub use pages::Pages;
pub use reply::{Answer, Envelope, Reply, is_complete, too_large};
pub use revision::Revision;
pub use safe_tools::SafeTool;
pub use survey::{Health, declares, greeting, health, list_tools, spoken_revisions};

/// A name that no server has for a tool, a prompt or a method.
pub const ABSENT: &str = "cf_integration_absent";
