//! The one MCP client. `conversation` and `reply` hold the protocol, and do no I/O.

mod client;
mod conversation;
mod endpoint;
mod reply;
mod revision;
mod safe_tools;
mod survey;

pub use client::{Client, PAGE_LIMIT};
pub use conversation::{Conversation, Message, PROTOCOL_VERSION, SESSION_ID};
pub use endpoint::Endpoint;
pub use reply::{Answer, Reply};
pub use revision::Revision;
pub use safe_tools::SafeTool;
pub use survey::{Health, declares, health, spoken_revisions};
