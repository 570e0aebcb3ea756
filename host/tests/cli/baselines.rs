//! The gate and bless, on saved results of a real run.

use std::fs;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::mock::{Act, Mock};
use crate::support::{Fixture, Workspace, component};

const CELL: &str = ".integration/conformance/2025-06-18/dual/url";
const BASELINE: &str = "tests/conformance/baselines/2025-06-18/dual/url.yml";
const FINDING: &str = "- scenario: prompts-list\n  check: prompts-list\n  name: PromptsList\n  status: FAILURE\n  \
    fault: \"Failed: no\"\n";

/// A workspace with blessed results, in which `prompts-list` fails.
fn blessed() -> Workspace {
    static FILES: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
        let fixture = Fixture::start("dual");
        let workspace = Workspace::new();
        let mock = Mock::start(&fixture.url, |request| {
            if request.is("prompts/list") {
                Act::Json(200, request.error(-1))
            } else {
                Act::Pass
            }
        });
        workspace
            .run(&format!(
                "conformance run --url {} --client-version 2025-06-18 --bless",
                mock.url
            ))
            .exits(0);
        workspace
            .files("")
            .into_iter()
            .map(|(path, text)| (path.display().to_string(), text))
            .collect()
    });
    let workspace = Workspace::new();
    FILES
        .iter()
        .for_each(|(path, text)| workspace.write(path, text));
    workspace
}

fn edit(workspace: &Workspace, file: &str, from: &str, to: &str) {
    let text = workspace.read(file);
    assert!(text.contains(from), "no {from:?} in {text}");
    workspace.write(file, text.replacen(from, to, 1));
}

fn checks_file(workspace: &Workspace, scenario: &str) -> String {
    let files = workspace
        .files(CELL)
        .into_keys()
        .map(|path| path.display().to_string());
    format!(
        "{CELL}/{}",
        files
            .into_iter()
            .find(|path| path.contains(&format!("server-{scenario}-2")))
            .unwrap()
    )
}

#[test]
fn an_entry_taken_out_fails_and_one_for_a_passing_check_is_stale() {
    let workspace = blessed();
    workspace
        .run("conformance gate")
        .exits(0)
        .says("XFAIL 2025-06-18/dual server::url::prompts-list");
    edit(&workspace, BASELINE, FINDING, "");
    workspace
        .run("conformance gate")
        .exits(1)
        .says(" FAIL 2025-06-18/dual server::url::prompts-list");
    assert!(
        workspace
            .read("reports/conformance/2025-06-18/dual/url/baseline-comparison.yml")
            .contains(&format!("unexpected:\n{FINDING}"))
    );

    let passing =
        "- scenario: tools-list\n  check: tools-list\n  name: ToolsList\n  status: FAILURE\n";
    workspace.write(BASELINE, format!("findings:\n{FINDING}{passing}"));
    workspace
        .run("conformance gate")
        .exits(1)
        .says("XPASS 2025-06-18/dual server::url::tools-list");
}

#[test]
fn another_gate_gives_another_verdict() {
    let workspace = blessed();
    edit(&workspace, BASELINE, FINDING, "");
    workspace.run("conformance gate").exits(1);
    workspace
        .run(&format!(
            "conformance gate --plugin {}",
            component("lenient-gate")
        ))
        .exits(0)
        .says("conformance-gate 9.0.0");
}

#[test]
fn a_pass_that_turns_into_a_skip_or_vanishes_fails() {
    let workspace = blessed();
    let file = checks_file(&workspace, "ping");
    edit(&workspace, &file, "SUCCESS", "SKIPPED");
    workspace
        .run("conformance gate")
        .exits(1)
        .says("ping (Ping) used to pass, and is now skipped");
    let checks: Vec<Value> = serde_json::from_str(&workspace.read(&file)).unwrap();
    workspace.write(&file, json!(checks[1..]).to_string());
    workspace
        .run("conformance gate")
        .exits(1)
        .says("ping (Ping) used to pass, and is now absent");
}

#[test]
fn damaged_results_are_neither_judged_nor_blessed() {
    type Damage = fn(&Workspace);
    let damages: [(Damage, &str); 9] = [
        (
            |workspace| workspace.write(&checks_file(workspace, "ping"), "[]"),
            "ping has no checks",
        ),
        (
            |workspace| workspace.write(&checks_file(workspace, "ping"), "[{"),
            "malformed",
        ),
        (
            |workspace| {
                edit(
                    workspace,
                    &checks_file(workspace, "ping"),
                    "SUCCESS",
                    "FINE",
                )
            },
            "unknown status `FINE`",
        ),
        (
            |workspace| {
                fs::remove_dir_all(
                    workspace
                        .path(&checks_file(workspace, "ping"))
                        .parent()
                        .unwrap(),
                )
                .unwrap()
            },
            "they lack ping",
        ),
        (
            |workspace| {
                workspace.write(
                    &format!("{CELL}/official/server-ping-2020-01-01T00-00-00-000Z/checks.json"),
                    r#"[{"id":"a","status":"SUCCESS"}]"#,
                )
            },
            "recorded twice",
        ),
        (
            |workspace| fs::remove_file(workspace.path(CELL).join("complete")).unwrap(),
            "incomplete",
        ),
        (
            |workspace| {
                edit(
                    workspace,
                    &format!("{CELL}/metadata.json"),
                    "2025-06-18",
                    "2025-11-25",
                )
            },
            "metadata.json is that of",
        ),
        (
            |workspace| fs::remove_file(workspace.path(CELL).join("evidence.json")).unwrap(),
            "no evidence",
        ),
        (
            |workspace| {
                for path in workspace
                    .files(CELL)
                    .keys()
                    .filter(|path| path.ends_with("checks.json"))
                {
                    workspace.write(
                        &format!("{CELL}/{}", path.display()),
                        r#"[{"id":"a","status":"SKIPPED"}]"#,
                    );
                }
            },
            "every check was skipped",
        ),
    ];
    for (damage, cause) in damages {
        let workspace = blessed();
        let before = workspace.files("tests");
        damage(&workspace);
        workspace
            .run("conformance gate --bless")
            .exits(3)
            .says(cause);
        assert_eq!(workspace.files("tests"), before);
    }
    blessed()
        .run("conformance gate --lane builtin")
        .exits(3)
        .says("missing");
    Workspace::new()
        .run("conformance gate")
        .exits(3)
        .says("no conformance results");
}

#[test]
fn a_bad_baseline_stops_the_run_before_it_starts_and_a_missing_one_fails_it() {
    let workspace = Workspace::new();
    let command =
        "conformance run --lane fixture-direct --client-version 2025-06-18 --server-era dual";
    let file = "tests/conformance/baselines/2025-06-18/dual/fixture-direct.yml";
    workspace.write(file, format!("findings:\n{FINDING}{FINDING}"));
    workspace
        .run(command)
        .exits(2)
        .says("fixture-direct.yml:7: the entry for prompts-list:prompts-list is a duplicate");
    workspace.write(file, format!("findings: []\n#{}", " ".repeat(16 << 20)));
    workspace.run(command).exits(2).says("limit of 16 MiB");
    #[cfg(unix)]
    {
        fs::remove_file(workspace.path(file)).unwrap();
        std::os::unix::fs::symlink("elsewhere.yml", workspace.path(file)).unwrap();
        workspace.run(command).exits(2).says("symbolic link");
    }
    workspace
        .run(&format!("{command} --baseline-dir typo"))
        .exits(2)
        .says("typo is not a folder");
    assert!(!workspace.path(".integration").exists());

    let workspace = blessed();
    fs::remove_file(workspace.path(BASELINE)).unwrap();
    workspace
        .run("conformance gate --baseline-dir tests")
        .exits(1)
        .says("url.yml is missing");
}

#[test]
fn a_bless_keeps_reasons_flaky_entries_and_comments() {
    let workspace = blessed();
    let flaky = "- scenario: tools-list\n  check: tools-list\n  name: ToolsList\n  status: \
        FAILURE\n  flaky: true\n";
    let kept = format!(
        "# Ours.\nfindings:\n# See the tracker.\n{FINDING}  reason: not built yet # soon\n{flaky}"
    );
    let stale = "- scenario: zz\n  check: z\n  name: Z\n  status: WARNING\n";
    workspace.write(
        BASELINE,
        format!("\u{feff}{kept}{stale}").replace('\n', "\r\n"),
    );
    workspace
        .run("conformance gate --bless")
        .exits(0)
        .says("0 added, 1 removed");
    let text = workspace.read(BASELINE);
    assert!(text.starts_with(&format!("{kept}passing:\n")), "{text}");
    workspace.run("conformance gate --bless").exits(0);
    assert_eq!(workspace.read(BASELINE), text);
}

#[test]
fn a_narrowed_bless_keeps_what_did_not_run() {
    let workspace = blessed();
    let fixture = Fixture::start("dual");
    let before = workspace.read(BASELINE);
    let command = format!(
        "conformance run --url {} --client-version 2025-06-18 --bless",
        fixture.url
    );
    workspace
        .run(&format!("{command} --scenario ping"))
        .exits(0);
    assert_eq!(workspace.read(BASELINE), before);
    workspace
        .run(&format!("{command} --scenario prompts-list"))
        .exits(0);
    assert!(
        workspace
            .read(BASELINE)
            .starts_with("findings: []\npassing:\n  completion-complete:")
    );
}

#[test]
fn a_killed_bless_is_finished_if_it_was_committed_and_dropped_if_not() {
    let workspace = blessed();
    let before = workspace.files("tests");
    let old = workspace.read(BASELINE);
    workspace.write(
        "tests/conformance/baselines/.bless-staged/2025-06-18/dual/url.yml",
        "findings: [",
    );
    workspace.run("conformance gate").exits(0);
    assert_eq!(workspace.files("tests"), before);

    workspace.write(BASELINE, "findings: []\n");
    workspace.write(
        "tests/conformance/baselines/.bless-committed/2025-06-18/dual/url.yml",
        old,
    );
    workspace.run("conformance gate").exits(0);
    assert_eq!(workspace.files("tests"), before);
}

#[test]
fn the_report_is_rebuilt_to_the_byte() {
    let workspace = blessed();
    let mut before = workspace.files("reports");
    // The page also has the notes of the command that wrote it, such as those of the bless.
    before.retain(|path, _| path.extension().unwrap() == "md");
    for folder in ["again", "once-more"] {
        workspace
            .run(&format!("conformance report --output-dir {folder}"))
            .exits(0);
    }
    let mut again = workspace.files("again");
    assert_eq!(workspace.files("once-more"), again);
    again.retain(|path, _| !path.ends_with("index.html"));
    assert_eq!(again, before);
    assert!(!workspace.path(".integration/secrets.env").exists());
}
