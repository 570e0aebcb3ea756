//! What a released version stored still opens, and gives the verdict that it gave.

use std::fs;
use std::path::Path;

use crate::support::{Fixture, REPOSITORY, Workspace};

fn stored(release: &str) -> Workspace {
    let workspace = Workspace::new();
    let folder = Path::new(REPOSITORY)
        .join("host/tests/stored")
        .join(release);
    for entry in walkdir::WalkDir::new(&folder).into_iter().flatten() {
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(&folder).unwrap();
            workspace.write(&name.to_string_lossy(), fs::read(entry.path()).unwrap());
        }
    }
    workspace
}

/// After the one step that the changelog asks for.
fn upgraded(release: &str) -> Workspace {
    let workspace = stored(release);
    workspace.run("plugin lock").exits(0);
    workspace
}

#[test]
fn an_old_lock_file_and_an_old_plugin_name_the_upgrade_step() {
    let workspace = stored("7ba87fa");
    workspace
        .run("load audit load")
        .exits(2)
        .says("0.1.0 of another release")
        .says("`cf-integration plugin lock`");
    workspace
        .run("probe --lane fixture-direct --plugin fixture-direct.wasm")
        .exits(2)
        .says("built for version 0.1.0")
        .says("build it again");
}

#[test]
fn results_and_their_baselines() {
    let workspace = upgraded("7ba87fa");
    let run = workspace
        .run("conformance gate --results-dir results --baseline-dir baselines --format json");
    assert_eq!(
        run.exits(0).rows(),
        [
            "PASS 2025-11-25/dual server::url::ping",
            "XFAIL 2025-11-25/dual server::url::tools-call-image",
            "PASS 2025-11-25/dual server::url::tools-list",
        ]
    );
    workspace
        .run("conformance report --results-dir results")
        .exits(0);
}

#[test]
fn scenarios_with_a_baseline_or_expected_failures() {
    let workspace = upgraded("7ba87fa");
    let fixture = Fixture::start("dual");
    for file in [
        "--baseline-dir baselines",
        "--expected-failures expected-failures.yml",
    ] {
        let options = format!("{file} --protocol-version legacy --format json");
        let run = workspace.run(&format!(
            "scenario run known.yml --url {} {options}",
            fixture.url
        ));
        assert_eq!(
            run.exits(0).rows(),
            [
                "PASS 2025-11-25 scenario::url::known/echoes",
                "XFAIL 2025-11-25 scenario::url::known/shouts"
            ]
        );
    }
}

#[test]
fn a_load_run() {
    let workspace = upgraded("7ba87fa");
    workspace
        .run("load audit load")
        .exits(0)
        .says("PASS audit complete");
    workspace
        .run("load --lane fixture-direct --smoke --run-time 200ms --output-dir new")
        .exits(0);
    workspace
        .run("load compare load new --max-regression 1000000")
        .exits(0)
        .says("PASS compare p99");
}
