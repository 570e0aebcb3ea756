//! Looking at a target by hand: what it offers, and what one call gives.

mod call;
mod catalog;
mod show;

pub use call::{Call, call};
pub use catalog::{Catalog, Kind, Problem};
pub use show::{show_catalog, show_item};
