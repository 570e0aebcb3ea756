//! The contract's types, generated from `wit/`. They stay inside `plugin`.

pub use audit_world::exports::cf::integration::audit;
pub use comparator_world::exports::cf::integration::comparator;
pub use contract_world::exports::cf::integration::contract;
pub use differ_world::exports::cf::integration::differ;
pub use lane_world::cf::integration::{admin, plans, types};
pub use lane_world::exports::cf::integration::lane;
pub use linter_world::cf::integration::catalogs;
pub use linter_world::exports::cf::integration::linter;
pub use probe_world::cf::integration::{mcp, report};
pub use probe_world::exports::cf::integration::probe;

pub(super) mod lane_world {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "lane-plugin",
        imports: { default: async },
        exports: { default: async },
        additional_derives: [PartialEq],
    });
}

pub(super) mod probe_world {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "probe-plugin",
        imports: { default: async | trappable },
        exports: { default: async },
        with: { "cf:integration/types": super::lane_world::cf::integration::types },
    });
}

pub(super) mod comparator_world {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "comparator-plugin",
        exports: { default: async },
        with: { "cf:integration/types": super::lane_world::cf::integration::types },
    });
}

pub(super) mod audit_world {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "audit-plugin",
        exports: { default: async },
        with: { "cf:integration/types": super::lane_world::cf::integration::types },
    });
}

pub(super) mod differ_world {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "differ-plugin",
        exports: { default: async },
        with: { "cf:integration/types": super::lane_world::cf::integration::types },
    });
}

pub(super) mod linter_world {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "linter-plugin",
        exports: { default: async },
        with: { "cf:integration/types": super::lane_world::cf::integration::types },
    });
}

pub(super) mod contract_world {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "contract-plugin",
        exports: { default: async },
        with: {
            "cf:integration/types": super::lane_world::cf::integration::types,
            "cf:integration/catalogs": super::linter_world::cf::integration::catalogs,
        },
    });
}
