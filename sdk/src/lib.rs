//! Write plugins for cf-integration.
//!
//! A plugin is a `cdylib` built for `wasm32-wasip2`, with a `plugin.json` beside its
//! `Cargo.toml`. It implements [`lane::Lane`], [`probe::Probe`] or [`comparator::Comparator`],
//! and names the type in [`export_lane!`], [`export_probe!`] or [`export_comparator!`].
//!
//! On any other target the host's functions are fakes, so that `cargo test` works: see [`testing`].
//!
//! ```
//! use cf_integration_sdk::probe::{Client, Context, Probe, report};
//! use cf_integration_sdk::{Result, Status, json, testing};
//!
//! pub struct Greets;
//!
//! impl Probe for Greets {
//!     fn run(_: &Context) -> Result<()> {
//!         let reply = Client::new(false).handshake()?;
//!         let status = if reply.result().is_some() { Status::Success } else { Status::Failure };
//!         report("greets", status, reply.summary);
//!         Ok(())
//!     }
//! }
//!
//! testing::answer_mcp(|_method, _params| Ok(json!({ "capabilities": {} })));
//! Greets::run(&testing::probe_context()).unwrap();
//! assert_eq!(testing::checks()[0].status, Status::Success);
//! ```
#![warn(missing_docs)]

pub mod audit;
pub mod comparator;
pub mod contract;
pub mod differ;
pub mod lane;
pub mod linter;
pub mod probe;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
mod types;

pub use serde_json::{self, Value, json};
pub use types::{
    Check, CheckId, Exchange, Flaw, Outcome, Problem, Result, RpcError, Status, setting,
};

/// The host's functions: the real ones in a component, and fakes anywhere else.
mod host {
    #[cfg(target_arch = "wasm32")]
    pub use crate::bindings::{
        lane::cf::integration::admin::{
            converse, remember, render, send, sign_jwt, sleep, try_mcp,
        },
        probe::cf::integration::mcp::{Client, spoken_revisions},
        probe::cf::integration::report::{deselect, emit},
    };
    #[cfg(not(target_arch = "wasm32"))]
    pub use crate::testing::fakes::*;
}

#[doc(hidden)]
#[allow(missing_docs)]
pub mod bindings {
    pub mod audit {
        wit_bindgen::generate!({
            path: "wit",
            world: "audit-plugin",
            pub_export_macro: true,
            export_macro_name: "export_audit_world",
            with: { "cf:integration/types@0.2.0": crate::bindings::lane::cf::integration::types },
        });
    }
    pub mod differ {
        wit_bindgen::generate!({
            path: "wit",
            world: "differ-plugin",
            pub_export_macro: true,
            export_macro_name: "export_differ_world",
            with: { "cf:integration/types@0.2.0": crate::bindings::lane::cf::integration::types },
        });
    }
    pub mod linter {
        wit_bindgen::generate!({
            path: "wit",
            world: "linter-plugin",
            pub_export_macro: true,
            export_macro_name: "export_linter_world",
            with: { "cf:integration/types@0.2.0": crate::bindings::lane::cf::integration::types },
        });
    }

    pub mod contract {
        wit_bindgen::generate!({
            path: "wit",
            world: "contract-plugin",
            pub_export_macro: true,
            export_macro_name: "export_contract_world",
            with: {
                "cf:integration/types@0.2.0": crate::bindings::lane::cf::integration::types,
                "cf:integration/catalogs@0.2.0": crate::bindings::linter::cf::integration::catalogs,
            },
        });
    }

    pub mod lane {
        wit_bindgen::generate!({
            path: "wit",
            world: "lane-plugin",
            pub_export_macro: true,
            export_macro_name: "export_lane_world",
            additional_derives: [PartialEq, Eq, PartialOrd, Ord],
        });
    }
    pub mod probe {
        wit_bindgen::generate!({
            path: "wit",
            world: "probe-plugin",
            pub_export_macro: true,
            export_macro_name: "export_probe_world",
            with: { "cf:integration/types@0.2.0": crate::bindings::lane::cf::integration::types },
        });
    }
    pub mod comparator {
        wit_bindgen::generate!({
            path: "wit",
            world: "comparator-plugin",
            pub_export_macro: true,
            export_macro_name: "export_comparator_world",
            additional_derives: [PartialEq, Eq],
            with: { "cf:integration/types@0.2.0": crate::bindings::lane::cf::integration::types },
        });
    }
}

/// Export names contain `:` and `#`, which only the WebAssembly linker accepts. Other targets
/// get just enough to keep the plugin's code in use, so that it can be tested natively.
#[doc(hidden)]
#[macro_export]
macro_rules! export_plugin {
    ($plugin:ty, $kind:ident, $export:ident) => {
        #[doc(hidden)]
        pub type ExportedPlugin = $crate::$kind::Exported<$plugin>;

        #[cfg(target_arch = "wasm32")]
        const _: () = {
            const TEXT: &[u8] = include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/plugin.json"));
            #[used]
            #[unsafe(link_section = "cf-integration-manifest")]
            static MANIFEST: [u8; TEXT.len()] = *TEXT.first_chunk().unwrap();

    $crate::bindings::$kind::$export!(ExportedPlugin with_types_in $crate::bindings::$kind);
        };
    };
}

/// Makes a public type that implements [`lane::Lane`] the component's export.
#[macro_export]
macro_rules! export_lane {
    ($plugin:ty) => {
        $crate::export_plugin!($plugin, lane, export_lane_world);
    };
}

/// Makes a public type that implements [`probe::Probe`] the component's export.
#[macro_export]
macro_rules! export_probe {
    ($plugin:ty) => {
        $crate::export_plugin!($plugin, probe, export_probe_world);
    };
}

/// Makes a public type that implements [`comparator::Comparator`] the component's export.
#[macro_export]
macro_rules! export_comparator {
    ($plugin:ty) => {
        $crate::export_plugin!($plugin, comparator, export_comparator_world);
    };
}

/// Makes a public type that implements [`audit::Audit`] the component's export.
#[macro_export]
macro_rules! export_audit {
    ($plugin:ty) => {
        $crate::export_plugin!($plugin, audit, export_audit_world);
    };
}

/// Makes a public type that implements [`differ::Differ`] the component's export.
#[macro_export]
macro_rules! export_differ {
    ($plugin:ty) => {
        $crate::export_plugin!($plugin, differ, export_differ_world);
    };
}

/// Makes a public type that implements [`linter::Linter`] the component's export.
#[macro_export]
macro_rules! export_linter {
    ($plugin:ty) => {
        $crate::export_plugin!($plugin, linter, export_linter_world);
    };
}

/// Makes a public type that implements [`contract::Contract`] the component's export.
#[macro_export]
macro_rules! export_contract {
    ($plugin:ty) => {
        $crate::export_plugin!($plugin, contract, export_contract_world);
    };
}
