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

pub use library::{
    GATEWAY_PACKS, Loaded, bundled_text, files_under, from_files, from_packs, parse,
    protocol_packs, scenario_files, usual_packs,
};
pub use runner::{Options, run};
#[cfg(test)]
pub use {format::File, library::pack_names};
