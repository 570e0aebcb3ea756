//! The findings of one item, with a row for each rule that it breaks.

use std::collections::BTreeMap;

use cf_integration_sdk::linter::{Item, ItemKind};
use cf_integration_sdk::{Check, Status};

const PLACES_SHOWN: usize = 10;

pub struct Findings<'a> {
    item: &'a Item,
    pub revision: &'a str,
    rows: BTreeMap<(&'static str, Status), Row>,
}

struct Row {
    /// Each begins with a JSON pointer.
    places: Vec<String>,
    remedy: &'static str,
}

impl<'a> Findings<'a> {
    pub fn new(item: &'a Item, revision: &'a str) -> Self {
        Self {
            item,
            revision,
            rows: BTreeMap::new(),
        }
    }

    /// `what` reads on from the pointer.
    pub fn fail(&mut self, rule: &'static str, pointer: &str, what: &str, remedy: &'static str) {
        self.add((rule, Status::Failure), format!("{pointer} {what}"), remedy);
    }

    pub fn warn(&mut self, rule: &'static str, pointer: &str, what: &str, remedy: &'static str) {
        self.add((rule, Status::Warning), format!("{pointer} {what}"), remedy);
    }

    fn add(&mut self, key: (&'static str, Status), place: String, remedy: &'static str) {
        let row = self.rows.entry(key).or_insert(Row {
            places: Vec::new(),
            remedy,
        });
        row.places.push(place);
    }

    pub fn into_checks(self) -> Vec<Check> {
        let mut checks = Vec::new();
        for (&(rule, status), row) in &self.rows {
            let name = format!("{}/{rule}", self.item.title());
            let shown = row.places.len().min(PLACES_SHOWN);
            let mut detail = row.places[..shown].join("\n");
            if shown < row.places.len() {
                detail += &format!("\nand {} more", row.places.len() - shown);
            }
            detail += &format!("\nremedy: {}", row.remedy);

            let mut check = Check::new(&name, rule, status, detail).fault(row.places.join("; "));
            if status == Status::Failure {
                check = check.rule(&self.page());
            }
            checks.push(check);
        }
        checks
    }

    fn page(&self) -> String {
        let page = match self.item.kind {
            ItemKind::Tool => "tools",
            ItemKind::Prompt => "prompts",
            ItemKind::Resource | ItemKind::Template => "resources",
        };
        format!(
            "https://modelcontextprotocol.io/specification/{}/server/{page}",
            self.revision
        )
    }
}
