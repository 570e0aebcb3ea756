//! Comparators decide what counts as a regression.

use std::marker::PhantomData;

use crate::Result;
use crate::bindings::comparator::exports::cf::integration::comparator::Guest;
pub use crate::bindings::comparator::exports::cf::integration::comparator::{
    Baseline, Entry, Input, Judgement, Reporting, Row, Verdict,
};

/// Judges the results of one target.
pub trait Comparator {
    /// Gives a row for each scenario, and proposes the baseline that these results would meet.
    fn compare(input: &Input) -> Result<Judgement>;
}

#[doc(hidden)]
pub struct Exported<T>(PhantomData<T>);

impl<T: Comparator> Guest for Exported<T> {
    fn compare(input: Input) -> Result<Judgement> {
        T::compare(&input)
    }
}
