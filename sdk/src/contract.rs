//! Contracts hold a catalog to the one that the user has blessed.

use std::marker::PhantomData;

use crate::bindings::contract::exports::cf::integration::contract::Guest;
pub use crate::bindings::contract::exports::cf::integration::contract::Input;
pub use crate::linter::{Item, ItemKind};
use crate::{Check, Result};

/// Compares two catalogs of one server.
pub trait Contract {
    /// Gives a failure for each change that can break a caller, and a success for any other.
    fn compare(input: &Input) -> Result<Vec<Check>>;
}

#[doc(hidden)]
pub struct Exported<T>(PhantomData<T>);

impl<T: Contract> Guest for Exported<T> {
    fn compare(input: Input) -> Result<Vec<Check>> {
        T::compare(&input)
    }
}
