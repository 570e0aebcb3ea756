use crate::support::Workspace;

#[test]
fn a_flag_beats_a_variable_which_beats_the_env_file() {
    let mut workspace = Workspace::new();
    workspace.write(".env", "\u{feff}export MCP_PROTOCOL_VERSION='2025-06-18'\r\n\r\ncf_mcp_stack_mode = fixture-direct # why\r\nCF_INTEGRATION_DIR=state\r\n");
    workspace
        .run("probe")
        .exits(0)
        .says("PASS 2025-06-18 probe::fixture-direct");
    workspace
        .set("MCP_PROTOCOL_VERSION", "legacy")
        .run("probe")
        .exits(0)
        .says("PASS 2025-11-25");
    workspace
        .run("probe --protocol-version 2025-06-18")
        .exits(0)
        .says("PASS 2025-06-18");
    workspace
        .set("MCP_PROTOCOL_VERSION", "")
        .run("probe")
        .exits(0)
        .says("PASS 2026-07-28");
    assert!(workspace.path("state/stacks").exists() && !workspace.path(".integration").exists());
}

#[test]
fn a_bad_setting_is_named_and_nothing_is_written() {
    for (name, value) in [
        ("CF_RUNTIME", "vm"),
        ("CF_PROBE_REQUEST_TIMEOUT", "0"),
        ("CF_TOKEN_SIGNING", "md5"),
        ("CF_MCP_LANE", "x"),
        ("CF_INTEGRATION_ROOT", "absent"),
    ] {
        let mut workspace = Workspace::new();
        workspace.set(name, value).run("probe").exits(2).says(name);
        assert!(workspace.files("").is_empty());
    }
}

#[test]
fn colour_follows_the_variables() {
    let mut workspace = Workspace::new();
    let probe = "probe --lane fixture-direct";
    workspace.run(probe).never_says("\x1b");
    workspace
        .set("CARGO_TERM_COLOR", "always")
        .run(probe)
        .says("\x1b[32m        PASS");
    workspace.set("NO_COLOR", "").run(probe).never_says("\x1b");
}

#[test]
fn without_tools_or_conda_one_error_gives_the_install_command() {
    let mut workspace = Workspace::new();
    let nothing = workspace.path("nothing");
    workspace.set("PATH", nothing.display()).use_empty_cache();
    workspace
        .run("doctor")
        .exits(1)
        .says("FAIL doctor node")
        .says("install Node 26 or newer");
    workspace
        .run("conformance run --lane fixture-direct")
        .exits(3)
        .says("install Node 26 or newer");
    workspace
        .run("probe --lane dataplane")
        .exits(3)
        .says("CF_DATAPLANE_BIN")
        .says("--lane controlplane");
}

#[test]
fn commands_at_once_in_one_workspace_do_no_harm() {
    let workspace = Workspace::new();
    let run =
        "conformance run --lane fixture-direct --server-era dual --scenario tools-list --bless";
    let probe = "probe --lane fixture-direct";
    for running in [run, probe, run, probe].map(|line| workspace.start(line)) {
        running.wait().exits(0);
    }
    workspace.run("conformance gate").exits(0);
    workspace.assert_no_processes();
}
