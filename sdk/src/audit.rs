//! Audits judge a load run by its statistics.

use std::marker::PhantomData;

use crate::Result;
use crate::bindings::audit::exports::cf::integration::audit::Guest;
pub use crate::bindings::audit::exports::cf::integration::audit::{
    Audited, Cause, Figures, File, Input, Latencies, Moment, Run, Statistics, Thresholds,
};

/// Judges one load run.
pub trait Audit {
    /// An audit with no checks has not passed.
    fn judge(input: &Input) -> Result<Audited>;
}

#[doc(hidden)]
pub struct Exported<T>(PhantomData<T>);

impl<T: Audit> Guest for Exported<T> {
    fn judge(input: Input) -> Result<Audited> {
        T::judge(&input)
    }
}
