//! The real binary, with real components, the real runner and the real control plane.

mod baselines;
mod compose;
mod conformance;
#[cfg(unix)]
mod controlplane;
#[cfg(unix)]
mod live;
mod diff;
mod expected_failures;
mod load;
mod packs;
mod scenarios;
#[cfg(unix)]
mod sdk_servers;
mod outages;
mod plugins;
mod probe;
#[cfg(unix)]
mod routing;
mod settings;
#[path = "../support/mod.rs"]
mod support;
