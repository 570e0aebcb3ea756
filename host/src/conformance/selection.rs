//! Which scenarios run, and which of them count.

use std::collections::BTreeSet;

use super::catalog::{Catalog, Suite};
use super::matrix::Cell;
use crate::error::{Result, usage};

pub struct Selection {
    pub catalog: Catalog,
    /// Empty for all.
    pub scenarios: Vec<String>,
    /// The group that they are, unless the user has named them one by one.
    pub suite: Option<Suite>,
    pub declared_only: bool,
}

impl Selection {
    pub fn of_suite(catalog: Catalog, suite: Suite) -> Self {
        Self {
            scenarios: suite.scenarios(&catalog),
            catalog,
            suite: Some(suite),
            declared_only: false,
        }
    }

    pub fn of_scenarios(catalog: Catalog, scenarios: &[String]) -> Result<Self> {
        for name in scenarios {
            if !catalog.names().any(|known| known == name) {
                return Err(usage!("no scenario is called `{name}`").suggest(name, catalog.names()));
            }
        }
        Ok(Self {
            catalog,
            scenarios: scenarios.to_vec(),
            suite: None,
            declared_only: false,
        })
    }

    pub fn scenarios_of(&self, cell: &Cell) -> BTreeSet<&str> {
        let mut scenarios = self.catalog.scenarios(cell);
        if !self.scenarios.is_empty() {
            scenarios.retain(|scenario| self.scenarios.iter().any(|name| name == scenario));
        }
        scenarios
    }
}
