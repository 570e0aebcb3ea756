//! Probes talk MCP to a target and report checks.

use std::marker::PhantomData;

pub use crate::bindings::probe::cf::integration::mcp::Listing;
use crate::bindings::probe::exports::cf::integration::probe::Guest;
pub use crate::bindings::probe::exports::cf::integration::probe::{Context, ToolCall};
use crate::host::emit;
pub use crate::host::{Client, spoken_revisions};
use crate::{Check, CheckId, Result, Status};

/// A series of checks against one target.
pub trait Probe {
    /// Runs the checks, and calls [`report`] for each. A probe that reports none has not passed.
    fn run(context: &Context) -> Result<()>;
}

/// Shows one row.
pub fn report(name: &str, status: Status, detail: impl Into<String>) {
    let id = CheckId { scenario: name.into(), check: name.into(), name: String::new() };
    emit(&Check { id, status, detail: detail.into() });
}

#[doc(hidden)]
pub struct Exported<T>(PhantomData<T>);

impl<T: Probe> Guest for Exported<T> {
    fn run(context: Context) -> Result<()> {
        T::run(&context)
    }
}
