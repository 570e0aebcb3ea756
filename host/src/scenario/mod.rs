//! YAML scenarios: read and checked whole, then run, each in a session of its own.

mod background;
mod command_line;
mod expectation;
mod forgery;
mod format;
mod ledger;
mod library;
mod needs;
mod observation;
mod play;
mod runner;
mod send;
mod server;
mod source;
mod unmet;
mod validation;
mod variables;

#[cfg(test)]
pub use format::File;
pub use library::{
    GATEWAY_PACKS, Loaded, PROTOCOL_PACKS, bundled_text, from_files, from_packs, pack_names, parse,
    scenario_files,
};
pub use runner::{Options, run};
