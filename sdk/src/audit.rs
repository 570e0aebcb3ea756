//! Audits are comparators that judge files, such as those of a load run.

use std::marker::PhantomData;

use serde_json::Value;

use crate::Result;
use crate::bindings::audit::exports::cf::integration::audit::Guest;
pub use crate::bindings::audit::exports::cf::integration::audit::{Audited, File, Outcome, Row};

/// Judges a set of files.
pub trait Audit {
    /// `options` holds what the command line asked for. An audit with no rows has not passed.
    fn run(files: &[File], options: &Value, settings: &[(String, String)]) -> Result<Audited>;
}

impl Row {
    /// A row that passes if `met`.
    pub fn new(name: &str, met: bool, note: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            outcome: if met { Outcome::Pass } else { Outcome::Fail },
            note: note.into(),
        }
    }
}

#[doc(hidden)]
pub struct Exported<T>(PhantomData<T>);

impl<T: Audit> Guest for Exported<T> {
    fn run(files: Vec<File>, options: String, settings: Vec<(String, String)>) -> Result<Audited> {
        T::run(&files, &options.parse()?, &settings)
    }
}
