//! The page that lists the bundled checks.

use wire::Revision;

use super::{NOTICE, assert_is_current, table_head, table_row};
use crate::check::STDOUT_ROW;
use crate::conformance::{Catalog, Cell, Direction, FOR_ANY_SERVER};
use crate::fixture::Era;
use crate::scenario;
use crate::symptom::Kind;

const OPENING: &str = "\
# List of checks

Look up the name of a row here. To read a scenario's steps, print it:

```sh
cf-integration scenario show lists-its-versions
```
";

const ELSEWHERE: &str = "\
The rows of the probe, the catalog and the contract come from plugins, and are explained under
[`probe`](probe.md) and [`check`](check.md). A `WARN` fails a run only under `--strict`.
";

fn verdict(is_advice: bool) -> &'static str {
    if is_advice { "WARN" } else { "FAIL" }
}

fn generated_calls() -> String {
    let mut text = "\n## Generated calls\n\n".to_owned();
    text += &table_head(&["Name", "Verdict", "What happens"]);
    for kind in Kind::ALL {
        let name = format!("`{}`", kind.name());
        text += &table_row(&[&name, verdict(kind.is_advice()), kind.description()]);
    }
    text
}

fn whole_run() -> String {
    let mut text = "\n## The whole run\n\n".to_owned();
    text += &table_head(&["Name", "Verdict", "What happens"]);
    let noise = "a stdio server writes text to stdout that is no message";
    text += &table_row(&[&format!("`{STDOUT_ROW}`"), "FAIL", noise]);
    let death = "a server that the tool started dies, and no other row shows it";
    text += &table_row(&["`stays-up`", "FAIL", death]);
    let left_out = "some tools get no generated calls, as they are not declared read-only";
    text += &table_row(&["`left-out`", "SKIP", left_out]);
    text
}

fn pack(name: &str) -> String {
    let mut text = format!("\n## The pack `{name}`\n\n");
    text += &table_head(&["Scenario", "If it is not met", "What is expected"]);
    for loaded in scenario::from_packs(&[name]).unwrap() {
        let scenario = loaded.scenario;
        let mut expected = scenario.description.trim().to_owned();
        if let Some(rule) = &scenario.rule {
            let rule = rule.replace("${revision}", Revision::LEGACY);
            expected += &format!(" [Rule]({rule})");
        }
        let name = format!("`{}`", loaded.name);
        text += &table_row(&[&name, verdict(scenario.advice), &expected]);
    }
    text
}

fn official_suite() -> String {
    let catalog = Catalog::built_in();
    let is_run = |name: &str, revision: &Revision, direction| {
        let cell = Cell {
            revision: revision.clone(),
            era: Era::Dual,
            direction,
            lane: String::new(),
        };
        catalog.scenarios(&cell).contains(name)
    };

    let mut text = "\n## The official suite\n\n".to_owned();
    text += &table_head(&["Scenario", "Revisions", "It tests"]);
    for name in catalog.names() {
        let mut revisions = Vec::new();
        let mut subject = "a server with the fixture's tools";
        for revision in Revision::known() {
            if is_run(name, &revision, Direction::Client) {
                subject = "a gateway as a client";
            } else if !is_run(name, &revision, Direction::Server) {
                continue;
            }
            revisions.push(revision.to_string());
        }
        if FOR_ANY_SERVER.contains(&name.as_str()) {
            subject = "any server";
        }
        text += &table_row(&[&format!("`{name}`"), &revisions.join(", "), subject]);
    }
    text
}

#[test]
fn the_page_is_current() {
    let example = scenario::bundled_text("lists-its-versions").unwrap();
    let mut page = format!(
        "{NOTICE}\n\n{OPENING}\n```text\n{}\n```\n\n{ELSEWHERE}",
        example.trim()
    );
    page += &whole_run();
    page += &generated_calls();
    for name in scenario::pack_names() {
        page += &pack(name);
    }
    page += &official_suite();
    assert_is_current("checks.md", &page);
}
