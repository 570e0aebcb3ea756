//! The recipe for server authors, on servers written with the official SDKs.

use crate::support::{REPOSITORY, Workspace, control_plane_file};

const ECHO: &str = "scenarios:\n- name: echoes\n  steps:\n  - op: ToolsCall\n    input: {name: \
    echo, arguments: {message: hi}}\n    expect: {result: {content: [{text: hi}]}}\n";

fn follow_the_recipe(workspace: &Workspace, server: &str) {
    let target =
        format!("--url http://127.0.0.1:{{port}}/mcp --server-command '{server} {{port}}'");
    workspace
        .run(&format!("probe {target} --protocol-version legacy"))
        .exits(0)
        .says("PASS 2025-11-25 probe::url::tool_call");

    let conformance = format!("conformance run {target} --expected-failures expected-failures.yml");
    workspace.write("expected-failures.yml", "server: []\n");
    workspace
        .run(&conformance)
        .exits(1)
        .says("FAIL 2025-11-25/dual server::url::tools-call-image");
    workspace.run(&format!("{conformance} --bless")).exits(0);
    workspace
        .run(&conformance)
        .exits(0)
        .says("PASS 2025-11-25/dual server::url::tools-list");

    workspace.write("echo.yml", ECHO);
    workspace
        .run(&format!(
            "scenario run echo.yml {target} --protocol-version legacy"
        ))
        .exits(0);
    workspace
        .run(&format!(
            "scenario run --pack catalogs --filter tool {target} --protocol-version legacy"
        ))
        .exits(0);

    for command in [
        "probe",
        "list",
        "scenario run echo.yml",
        "conformance run --scenario tools-list",
        "load -u 2 -t 300ms",
    ] {
        workspace
            .run(&format!("{command} --stdio '{server}'"))
            .exits(0);
    }
    workspace.assert_no_processes();
}

/// The control plane's environment has PyPI's `mcp`, pinned.
#[test]
fn a_server_on_the_python_sdk() {
    let workspace = Workspace::new();
    let python = control_plane_file("bin/python");
    follow_the_recipe(
        &workspace,
        &format!(
            "{} {REPOSITORY}/host/tests/servers/python_sdk.py",
            python.display()
        ),
    );
}

#[test]
fn a_server_on_the_typescript_sdk() {
    let workspace = Workspace::new();
    workspace.write_typescript_server();
    follow_the_recipe(
        &workspace,
        &format!("{} server.js", crate::support::node().display()),
    );
}
