//! The contract's types, generated from `wit/`.

pub use audit_world::exports::cf::integration::audit;
pub use comparator_world::exports::cf::integration::comparator;
pub use lane_world::cf::integration::{admin, plans, types};
pub use lane_world::exports::cf::integration::lane;
pub use probe_world::cf::integration::{mcp, report};
pub use probe_world::exports::cf::integration::probe;

use crate::error::{Error, failure};
use crate::mcp::Reply;
use crate::redact;

pub(super) mod lane_world {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "lane-plugin",
        imports: { default: async },
        exports: { default: async },
        additional_derives: [serde::Serialize, serde::Deserialize, PartialEq, Eq, PartialOrd, Ord],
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
        additional_derives: [PartialEq],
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

impl From<Error> for types::Problem {
    fn from(error: Error) -> Self {
        Self { message: redact::text(error.message), hint: error.hint }
    }
}

impl From<types::Problem> for Error {
    fn from(problem: types::Problem) -> Self {
        Self { hint: problem.hint, ..failure!("{:.20000}", problem.message) }
    }
}

impl From<Reply> for types::Exchange {
    fn from(reply: Reply) -> Self {
        Self {
            http_status: reply.status.as_u16(),
            headers: reply
                .headers
                .iter()
                .map(|(name, value)| (name.to_string(), redact::text(value)))
                .collect(),
            response: reply.response().map(redact::text),
            summary: reply.summary(),
            empty_body: reply.is_empty(),
        }
    }
}
