//! Probes talk MCP to a target and report checks.

use std::marker::PhantomData;

pub use crate::bindings::probe::cf::integration::mcp::{Listing, ToolCall};
use crate::bindings::probe::exports::cf::integration::probe::Guest;
pub use crate::bindings::probe::exports::cf::integration::probe::{Context, Credential};
pub use crate::host::{Client, deselect, emit, spoken_revisions};
use crate::{Check, Result, Status};

/// A series of checks against one target.
pub trait Probe {
    /// Runs the checks, and calls [`report`] or [`emit`] for each. A probe that reports none has
    /// not passed.
    fn run(context: &Context) -> Result<()>;
}

/// Reports a check that has a row of its own.
pub fn report(name: &str, status: Status, detail: impl Into<String>) {
    emit(&Check::new(name, name, status, detail));
}

#[doc(hidden)]
pub struct Exported<T>(PhantomData<T>);

impl<T: Probe> Guest for Exported<T> {
    fn run(context: Context) -> Result<()> {
        T::run(&context)
    }
}
