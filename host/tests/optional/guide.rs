//! New plugins, built outside the workspace against the SDK that the binary hands out.

use std::path::Path;
use std::process::Command;

use crate::support::{BINARY, REPOSITORY, Workspace};

const IMPORTS: &str = "use cf_integration_sdk::lane::{Generated, SecretKind};";

pub fn has_wasm_target() -> bool {
    let answer = Command::new("rustc")
        .args(["--print", "target-libdir", "--target", "wasm32-wasip2"])
        .output();
    cfg!(unix)
        && answer
            .is_ok_and(|answer| Path::new(String::from_utf8_lossy(&answer.stdout).trim()).exists())
}

/// Runs shell lines as a user would. Cargo's intermediate files are shared, to save their rebuild.
fn follow(workspace: &Workspace, lines: &str) -> String {
    let folder = Path::new(BINARY).parent().unwrap().display();
    let shared = env!("CARGO_TARGET_TMPDIR");
    workspace.shell(&format!(
        "set -e; unset CARGO_TARGET_DIR; export PATH='{folder}':$PATH \
        CARGO_BUILD_BUILD_DIR='{shared}/guide'\n{lines}"
    ))
}

pub fn the_guide_ends_with_results_for_a_new_lane() {
    let workspace = Workspace::new();
    let guide =
        std::fs::read_to_string(format!("{REPOSITORY}/docs/jobs/plugin-author.md")).unwrap();
    let lines = guide
        .split("```sh\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    assert!(
        follow(&workspace, lines)
            .contains("PASS 2026-07-28/dual server::my-gateway::tools-call-simple-text")
    );
    assert!(
        workspace
            .read("reports/conformance/index.html")
            .contains("<th>my-gateway</th>")
    );

    workspace
        .run("stack up --topology my-gateway --locked")
        .exits(0);
    workspace
        .run("load --lane my-gateway --smoke --run-time 1s")
        .exits(0);
    for command in ["scenario run --pack catalogs", "diff"] {
        workspace
            .run(&format!("{command} --lane my-gateway --bless"))
            .exits(0)
            .says("PASS");
    }
    let source = workspace.read("my-gateway/src/lib.rs");
    let plan = guide.split("```rust\n").nth(1).unwrap();
    let (before, rest) = source.split_once("-> Result<Plan> {").unwrap();
    let plan = plan.split("```").next().unwrap();
    let after = rest.split_once("\n    }\n").unwrap().1;
    workspace.write(
        "my-gateway/src/lib.rs",
        format!("{before}-> Result<Plan> {{{IMPORTS}{plan}}}\n{after}"),
    );
    follow(
        &workspace,
        "cd my-gateway; cargo build --release --target wasm32-wasip2",
    );
    // As in a fresh clone.
    workspace.shell("rm -r my-gateway/target");
    workspace
        .run("stack status --topology my-gateway --locked")
        .exits(0);
    // Its services are stopped even if the plugin is gone.
    workspace.shell("rm -r plugins");
    workspace
        .run("probe --lane my-gateway --locked")
        .exits(2)
        .says("plugin add");
    workspace.run("stack down").exits(0);
    workspace.assert_no_processes();
}

pub fn a_new_probe_and_a_new_comparator_build_and_run() {
    let workspace = Workspace::new();
    for (name, kind) in [("greets", "probe"), ("strict", "comparator")] {
        let build = "cargo test && cargo build --release --target wasm32-wasip2";
        let add =
            format!("cf-integration plugin add {name}/target/wasm32-wasip2/release/{name}.wasm");
        follow(
            &workspace,
            &format!(
                "cf-integration plugin new {name} --kind {kind}\n(cd {name} && {build})\n{add}"
            ),
        );
    }
    for revision in ["legacy", "modern"] {
        workspace
            .run(&format!(
                "probe --lane fixture-direct --probe greets --protocol-version {revision}"
            ))
            .exits(0)
            .says("handshake");
    }
    let run = |era| {
        workspace.run(&format!(
            "conformance run --lane fixture-direct --scenario tools-list \
            --server-era {era} --comparator strict"
        ))
    };
    run("dual").exits(0).says("plugin strict");
    run("legacy").exits(3).says("FAIL 2026-07-28/legacy");
}
