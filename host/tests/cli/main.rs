//! The real binary, with real components, the real runner and the real control plane.

mod baselines;
mod compose;
mod conformance;
#[cfg(unix)]
mod controlplane;
mod diff;
mod expected_failures;
#[cfg(unix)]
mod faults;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(unix)]
mod live;
mod load;
mod manual;
mod outages;
mod packs;
mod pinning;
mod plugins;
mod probe;
#[cfg(unix)]
mod routing;
mod scenarios;
#[cfg(unix)]
mod sdk_servers;
mod settings;
#[path = "../support/mod.rs"]
mod support;
