//! Reads a JSON Schema, for code that makes values for one or compares two. It validates nothing.
//!
//! A [`Schema`] is taken apart into [`Alternative`]s. Each has one type, and no reference or
//! combinator is left in it.

mod alternative;
mod expansion;
mod reference;
mod size;
mod types;
mod walk;

pub use alternative::{Alternative, Bound};
pub use expansion::{Schema, TooComplex};
pub use reference::resolve;
pub use size::{TooLarge, check_size};
pub use types::Type;
pub use walk::{pointer_step, subschemas};
