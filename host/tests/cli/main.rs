//! The real binary, with real components, the real runner and the real control plane.

#[cfg(target_os = "linux")]
mod action;
mod baselines;
mod browse;
mod causes;
#[cfg(unix)]
mod check;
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
mod gateways;
#[cfg(unix)]
mod generations;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(unix)]
mod live;
mod load;
mod load_faults;
mod load_variables;
mod manual;
#[cfg(unix)]
mod moving;
#[cfg(unix)]
mod networks;
#[cfg(unix)]
mod oauth;
mod outages;
mod packs;
mod pinning;
mod plugins;
mod probe;
#[cfg(unix)]
mod project_lanes;
mod replies;
mod revisions;
#[cfg(unix)]
mod routing;
mod runners;
mod scenarios;
#[cfg(unix)]
mod sdk_servers;
mod secrets;
#[cfg(unix)]
mod server_files;
mod settings;
#[cfg(unix)]
mod signals;
#[cfg(unix)]
mod stdio;
mod stored;
#[path = "../support/mod.rs"]
mod support;
mod traces;
