//! The scripts of the GitHub action, with the variables that a job gives them.

use std::path::Path;

use crate::support::{BINARY, Fixture, REPOSITORY, Run, Workspace};

const ARCHIVE: &str = "cf-integration-x86_64-unknown-linux-gnu.tar.gz";

/// The workspace's `bin` comes first on `PATH`.
fn script(workspace: &mut Workspace, name: &str) -> Run {
    let path = format!(
        "{}:{}:{}",
        workspace.path("bin").display(),
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let folder = workspace.path("");
    workspace
        .set("PATH", path)
        .set("RUNNER_TEMP", folder.display())
        .set("GITHUB_OUTPUT", folder.join("output").display())
        .set("GITHUB_PATH", folder.join("path").display())
        .wrap(&["bash", &format!("{REPOSITORY}/.github/action/{name}")])
        .run("")
}

#[test]
fn it_runs_check_and_keeps_the_report_of_a_failure() {
    let mut workspace = Workspace::new();
    workspace
        .set("INPUT_STDIO", format!("'{BINARY}' fixture serve --stdio"))
        .set("INPUT_ONLY", "probe,catalog")
        .set("INPUT_STRICT", "true");
    script(&mut workspace, "run").exits(1).says("WARN");

    let output = workspace.read("output");
    let report = output.trim().strip_prefix("report=").unwrap();
    let page = workspace.read(&format!("{report}/report.html"));
    assert!(page.contains("no-description"));

    workspace.set("INPUT_STRICT", "yes");
    script(&mut workspace, "run")
        .exits(2)
        .says("strict must be true or false");
}

#[test]
fn an_input_of_conformance_chooses_that_command() {
    let fixture = Fixture::start("dual");
    let mut workspace = Workspace::new();
    workspace
        .set("INPUT_URL", &fixture.url)
        .set("INPUT_SUITE", "pending")
        .set("INPUT_SPEC_VERSION", "2025-11-25");
    script(&mut workspace, "run")
        .exits(0)
        .says("server-sse-polling")
        .never_says("probe::");
}

/// GitHub cannot be reached from a test, so `gh` copies the release from a folder.
#[test]
fn a_release_is_installed_only_if_its_checksum_is_right() {
    let mut workspace = Workspace::new();
    workspace.write("release/cf-integration", "the program");
    let release = workspace.path("release");
    workspace.write("bin/gh", format!("#!/bin/sh\ncp {}/* .", release.display()));
    workspace.shell(&format!(
        "chmod +x bin/gh && cd release && tar -czf {ARCHIVE} cf-integration && \
         sha256sum {ARCHIVE} >SHA256SUMS"
    ));
    workspace
        .set("RUNNER_OS", "Linux")
        .set("RUNNER_ARCH", "X64")
        .set("ACTION_REPOSITORY", "owner/repository")
        .set("ACTION_REF", "v1.0.0");
    script(&mut workspace, "install").exits(0);
    let folder = workspace.read("path");
    let program = workspace.read(&format!("{}/cf-integration", folder.trim()));
    assert_eq!(program, "the program");

    workspace.shell(&format!("echo changed >>release/{ARCHIVE}"));
    script(&mut workspace, "install").exits(1).says("FAILED");
}
