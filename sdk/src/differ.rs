//! Differs say what a gateway changes in the traffic.

use std::marker::PhantomData;

use crate::bindings::differ::exports::cf::integration::differ::Guest;
pub use crate::bindings::differ::exports::cf::integration::differ::{
    Input, Observation, Pair, RequestKind,
};
use crate::{Check, Result};

/// Compares what the same requests gave, directly and through a gateway.
pub trait Differ {
    /// For each request, gives one success or skip, or else a failure for each difference.
    fn compare(input: &Input) -> Result<Vec<Check>>;
}

#[doc(hidden)]
pub struct Exported<T>(PhantomData<T>);

impl<T: Differ> Guest for Exported<T> {
    fn compare(input: Input) -> Result<Vec<Check>> {
        T::compare(&input)
    }
}
