//! Faults of the machine: a kill at any moment, a full disk, and commands that run at once.

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::support::Workspace;
use crate::support::kills::{RUNNER, kill_at_many_points};

const RUN: &str =
    "conformance run --lane fixture-direct --client-version 2025-06-18 --server-era dual";
const BASELINES: &str = "tests/conformance/baselines";

#[test]
fn a_kill_at_any_point_leaves_the_baselines_whole_and_nothing_running() {
    let workspace = Workspace::new();
    let bless = format!("{RUN},legacy --bless");
    let empty = |era: &str| {
        workspace.write(
            &format!("{BASELINES}/2025-06-18/{era}/fixture-direct.yml"),
            "findings: []\n",
        )
    };
    let began = Instant::now();
    workspace.run(&bless).exits(0);
    let new = workspace.files(BASELINES);
    // The points are spread over a run, however fast this machine is.
    let length = began.elapsed().min(Duration::from_secs(4));
    for eighth in 1..=8 {
        empty("dual");
        empty("legacy");
        let old = workspace.files(BASELINES);
        let running = workspace.start(&bless);
        sleep(length * eighth / 8);
        running.signal(["KILL", "TERM"][eighth as usize % 2]);
        running.wait();
        workspace.run("stack down").exits(0);
        workspace.assert_no_processes();
        // Whoever next reads the baselines finishes a bless that was committed.
        workspace.run("probe --lane fixture-direct").exits(0);
        let left = workspace.files(BASELINES);
        assert!(left == old || left == new, "{left:?}");
    }
}

#[test]
fn a_service_or_runner_killed_at_any_point_is_named_and_never_a_finding() {
    // It boots in a moment. The real gateway is killed in a test of its own.
    let workspace = Workspace::new();
    workspace.write_proxy_lane("", "");
    let line = "conformance run --lane proxy --client-version 2025-06-18 --server-era dual --scenario ping";
    kill_at_many_points(&workspace, line, "proxy", &["gateway", "fixture", RUNNER]);
}

#[test]
fn a_write_that_fails_is_named_and_changes_no_baseline() {
    let mut workspace = Workspace::new();
    workspace.run(&format!("{RUN} --bless")).exits(0);
    let file = format!("{BASELINES}/2025-06-18/dual/fixture-direct.yml");
    workspace.write(&file, format!("# {}\nfindings: []\n", "x".repeat(900_000)));
    let before = workspace.files(BASELINES);

    // A limit on file size fails writes as a full disk does, and needs no root.
    workspace.after("trap '' XFSZ; ulimit -f 800");
    workspace
        .run("conformance gate --bless")
        .exits(3)
        .says("fixture-direct.yml")
        .says("too large");

    workspace.run("conformance gate").exits(0);
    assert!(workspace.files(BASELINES) == before);
}

#[test]
fn four_commands_share_a_workspace() {
    let workspace = Workspace::new();
    let bless = format!("{RUN} --bless");
    let lines = [
        &bless,
        &bless,
        "scenario run --lane fixture-direct",
        "load --lane fixture-direct --smoke --run-time 1s",
    ];
    for running in lines.map(|line| workspace.start(line)) {
        running.wait().exits(0);
    }
    workspace.run("conformance gate").exits(0).says("PASS");
    workspace.assert_no_processes();
}
