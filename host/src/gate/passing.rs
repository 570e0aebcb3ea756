//! The checks that passed, as both kinds of file write them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_saphyr::FlowSeq;

use crate::check::CheckId;

/// Names by check, by scenario.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Passing(BTreeMap<String, BTreeMap<String, FlowSeq<Vec<String>>>>);

impl Passing {
    pub fn of(ids: &BTreeSet<CheckId>) -> Self {
        let mut passing = Self::default();
        for id in ids.iter().cloned() {
            let checks = passing.0.entry(id.scenario).or_default();
            checks
                .entry(id.check)
                .or_insert(FlowSeq(Vec::new()))
                .0
                .push(id.name);
        }
        passing
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ids(&self) -> BTreeSet<CheckId> {
        let mut ids = BTreeSet::new();
        for (scenario, checks) in &self.0 {
            for (check, FlowSeq(names)) in checks {
                ids.extend(names.iter().map(|name| CheckId {
                    name: name.clone(),
                    ..CheckId::new(scenario, check)
                }));
            }
        }
        ids
    }
}
