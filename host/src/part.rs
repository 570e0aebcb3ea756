//! The parts of `check`.

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::Deserialize;

/// In the order in which they run. The last may leave a gateway unfit for the others.
#[derive(Clone, Copy, PartialEq, ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    /// A handshake, the tool list and one call
    Probe,
    /// The bundled packs
    Protocol,
    /// Faults in schemas and names, and what model hosts reject
    Catalog,
    /// Changes to the blessed catalog that can break a caller
    Contract,
    /// Calls with arguments made from each tool's schema
    Calls,
    /// The project's own scenarios
    Scenarios,
    /// The official suite
    Conformance,
    /// What a lane's gateway changes, how it routes, and how it copes with a failing backend
    Gateway,
}

impl Part {
    pub fn name(self) -> String {
        let value = self.to_possible_value().expect("no part is hidden");
        value.get_name().into()
    }

    /// The folder of its baselines, which is that of the command whose work it does.
    pub fn baseline_folder(self) -> String {
        match self {
            Self::Protocol | Self::Scenarios | Self::Gateway => "scenario".into(),
            _ => self.name(),
        }
    }
}
