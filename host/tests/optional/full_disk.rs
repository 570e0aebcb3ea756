//! Runs on a real file system that fills up, at a later point each time.

use std::process::Command;

use crate::support::{Fixture, Run, Workspace};

const UNSHARE: [&str; 3] = ["unshare", "--map-root-user", "--mount"];
const CAUSE: &str = "No space left on device";

pub fn can_mount() -> bool {
    let mount = ["mount", "-t", "tmpfs", "none", env!("CARGO_TARGET_TMPDIR")];
    let tried = Command::new(UNSHARE[0])
        .args(&UNSHARE[1..])
        .args(mount)
        .output();
    tried.is_ok_and(|tried| tried.status.success())
}

/// Runs in a copy of the folder `seed` that has `pages` of 4 KiB to spare. The folder `left` then
/// holds what the command left there.
fn run_with_room(workspace: &mut Workspace, pages: usize, line: &str) -> Run {
    let script = format!(
        r#"rm -rf left; mkdir -p disk && mount -t tmpfs none disk && cp -r seed/. disk || exit 99
        used=$(df -k --output=used disk | tail -n 1)
        mount -o remount,size=$((used + {pages} * 4))k disk && cd disk || exit 99
        "$0" "$@"; code=$?; cp -r . ../left; exit $code"#
    );
    let run = workspace
        .wrap(&[&UNSHARE[..], &["sh", "-c", &script]].concat())
        .run(line);
    workspace.wrap(&[]).assert_no_processes();
    run
}

pub fn a_bless_names_the_cause_and_changes_all_or_nothing() {
    let mut workspace = Workspace::new();
    let line = "conformance run --lane fixture-direct --client-version 2025-06-18 \
        --server-era legacy,dual --suite active --baseline-dir own --bless";
    for era in ["legacy", "dual"] {
        workspace.write(
            &format!("seed/own/2025-06-18/{era}/fixture-direct.yml"),
            "findings: []\n",
        );
    }
    let old = workspace.files("seed/own");
    run_with_room(&mut workspace, 1000, line).exits(0);
    let new = workspace.files("left/own");
    assert_ne!(new, old);

    let mut failures = 0;
    for pages in (0..4).chain((4..200).step_by(5)) {
        let run = run_with_room(&mut workspace, pages, line);
        let left = workspace.files("left/own");
        if run.code == 0 {
            assert_eq!(left, new);
            break;
        }
        assert!(left == old || left == new, "with {pages} pages: {left:?}");
        run.exits(3).says(CAUSE);
        failures += 1;
    }
    assert!(failures > 10, "the disk filled up only {failures} times");
}

pub fn a_load_run_names_the_cause_and_leaves_nothing_that_passes() {
    let mut workspace = Workspace::new();
    let fixture = Fixture::start("dual");
    workspace.write("seed/notes.txt", "mine");
    let line = format!(
        "load --url {} --smoke --run-time 200ms --output-dir run",
        fixture.url
    );
    for pages in 0..5 {
        run_with_room(&mut workspace, pages, &line)
            .exits(3)
            .says(CAUSE);
        assert_eq!(workspace.read("left/notes.txt"), "mine");
        assert_ne!(
            workspace.run("load audit left/run").code,
            0,
            "with {pages} pages"
        );
    }
    run_with_room(&mut workspace, 100, &line).exits(0);
    workspace.run("load audit left/run").exits(0);
}
