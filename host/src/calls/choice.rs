//! Which tools may be called: those that are declared read-only, and those that the user names.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::catalog::Inventory;
use crate::error::{Result, usage};

#[derive(Default)]
pub struct ToolChoice {
    pub named: Vec<String>,
    /// This beats both other reasons.
    pub excluded: Vec<String>,
}

pub struct Chosen<'a> {
    pub name: &'a str,
    pub schema: &'a Value,
    pub is_read_only: bool,
}

impl ToolChoice {
    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && self.excluded.is_empty()
    }

    /// With a slip in an excluded name, the tool would be called after all.
    pub fn check_names(&self, inventory: &Inventory) -> Result<()> {
        let listed: BTreeSet<_> = inventory.tools().map(|tool| tool.name.as_str()).collect();
        let mut given = self.named.iter().chain(&self.excluded);
        match given.find(|name| !listed.contains(name.as_str())) {
            Some(name) => Err(usage!("the target lists no tool `{name}`").suggest(name, listed)),
            None => Ok(()),
        }
    }

    /// The tools to call, and the names of those that are left out without the user's wish.
    pub fn divide<'a>(&self, inventory: &'a Inventory) -> (Vec<Chosen<'a>>, Vec<&'a str>) {
        // Of two tools with one name, it cannot be told which one a call reaches.
        let may_write: BTreeSet<_> = inventory
            .tools()
            .filter(|tool| tool.listed["annotations"]["readOnlyHint"] != true)
            .map(|tool| &tool.name)
            .collect();

        let mut seen = BTreeSet::new();
        let mut chosen = Vec::new();
        let mut left_out = Vec::new();
        for tool in inventory.tools() {
            if !seen.insert(&tool.name) {
                continue;
            }
            let is_read_only = !may_write.contains(&tool.name);
            if tool.name.is_empty() || self.excluded.contains(&tool.name) {
                continue;
            }
            if is_read_only || self.named.contains(&tool.name) {
                chosen.push(Chosen {
                    name: &tool.name,
                    schema: &tool.listed["inputSchema"],
                    is_read_only,
                });
            } else {
                left_out.push(tool.name.as_str());
            }
        }
        (chosen, left_out)
    }
}
