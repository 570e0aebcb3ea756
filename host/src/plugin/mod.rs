//! WebAssembly plugins: finding them, compiling them, and calling them within limits.

mod audit;
mod cache;
mod catalog;
mod comparator;
mod convert;
mod differ;
mod grants;
mod lane;
mod manifest;
mod probe;
pub mod project;
mod registry;
mod sandbox;
pub mod scaffold;
mod wit;

pub use audit::audit;
pub use catalog::{compare_catalogs, lint};
pub use comparator::{Comparison, compare};
pub use differ::{Observation, Pair, RequestKind, diff};
pub use grants::Grants;
pub use lane::{Lane, LaneHost};
pub use manifest::{Kind, Manifest, is_plain_name};
pub use probe::{ProbeResults, ProbeTarget, run_probe};
pub use project::PROJECT_FILE;
pub use registry::{Origin, Plugin, Plugins};
