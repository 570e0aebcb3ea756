//! The real binary, with real components, the real runner and the real control plane.

mod baselines;
mod browse;
mod causes;
mod compose;
mod conformance;
#[cfg(unix)]
mod controlplane;
#[cfg(unix)]
mod deaths;
mod diff;
mod expected_failures;
#[cfg(unix)]
mod faults;
mod gate;
#[cfg(unix)]
mod generations;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(unix)]
mod live;
mod load;
mod manual;
#[cfg(unix)]
mod moving;
mod outages;
mod packs;
mod pinning;
mod plugins;
mod probe;
mod replies;
#[cfg(unix)]
mod routing;
mod runners;
mod scenarios;
#[cfg(unix)]
mod sdk_servers;
mod secrets;
mod settings;
#[cfg(unix)]
mod signals;
mod stored;
#[path = "../support/mod.rs"]
mod support;
mod traces;
