//! WebAssembly plugins: finding them, compiling them, and calling them within limits.

mod cache;
mod comparator;
mod grants;
mod lane;
mod manifest;
mod probe;
pub mod project;
mod registry;
mod sandbox;
pub mod scaffold;
pub mod wit;

pub use comparator::{audit, compare};
pub use grants::Grants;
pub use lane::Lane;
pub use manifest::{Kind, Manifest, is_plain_name};
pub use probe::run_probe;
pub use registry::{Origin, Plugin, Plugins};
