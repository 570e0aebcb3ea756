//! WebAssembly plugins: finding them, compiling them, and calling them within limits.

mod cache;
mod comparator;
mod lane;
mod manifest;
mod probe;
mod registry;
mod sandbox;
pub mod wit;

pub use comparator::{audit, compare};
pub use lane::Lane;
pub use manifest::{Kind, is_plain_name};
pub use probe::run_probe;
pub use registry::{Plugin, Plugins};
