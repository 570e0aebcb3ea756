//! The real control plane.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::support::Workspace;
use crate::support::mock::{INITIALIZE, fetch};

const MAIN_JOB: &str = "conformance run --lane controlplane --client-era legacy --server-era dual";
const PROBE: &str = "probe --lane controlplane --protocol-version legacy";

pub fn url_in(output: &str, name: &str) -> String {
    output
        .lines()
        .find_map(|line| line.strip_prefix(name))
        .unwrap()
        .trim()
        .into()
}

/// A list from the control plane's API, as its administrator.
pub fn listed(workspace: &Workspace, gateway: &str, path: &str) -> Vec<Value> {
    let admin = workspace.run("debug token --kind admin").exits(0).stdout;
    let reply: Value = fetch("GET", &format!("{gateway}/v1/{path}"), admin.trim(), "")
        .2
        .parse()
        .unwrap();
    reply
        .get("tokens")
        .unwrap_or(&reply)
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn the_main_job_passes_and_leaves_no_process_and_no_secret() {
    let workspace = Workspace::new();
    let run = workspace
        .run(&format!("{MAIN_JOB} --format json"))
        .exits(0)
        .never_says("were blessed with");
    assert_eq!(run.rows().len(), 2 * (27 + 33));
    assert!(run.rows().contains(
        &"PASS 2025-11-25/dual server::built-in-data-plane::tools-call-with-progress".into()
    ));
    workspace.assert_no_processes();

    let secrets = [
        "JWT_SECRET_KEY",
        "AUTH_ENCRYPTION_SECRET",
        "PLATFORM_ADMIN_PASSWORD",
    ]
    .map(|name| workspace.secret(name));
    let written = [".integration/conformance", "reports"]
        .into_iter()
        .flat_map(|folder| workspace.files(folder));
    for (path, text) in written.chain([("output".into(), run.stdout + &run.stderr)]) {
        // Every JWT starts with these letters.
        assert!(
            !text.contains("eyJhbGci") && !secrets.iter().any(|secret| text.contains(secret)),
            "{}",
            path.display()
        );
    }
    let added = workspace.shell("git init -q && git add --dry-run .");
    assert!(added.contains("index.html") && !added.contains(".integration"));
    let mode = workspace
        .path(".integration/secrets.env")
        .metadata()
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
    let comparison =
        workspace.read("reports/conformance/2025-11-25/dual/mcp-conformance-comparison.md");
    assert!(
        comparison.contains(
            "| tools-call-sampling | compliant | failure | failure of built-in dataplane, not of \
             the fixture |"
        ),
        "{comparison}"
    );
}

#[test]
fn the_default_matrix_runs_whole_against_both_eras() {
    let workspace = Workspace::new();
    let run = workspace
        .run("conformance run --lane controlplane --format json")
        .exits(0)
        .says("conformance@0.2.0-alpha.12")
        .never_says("were blessed with");
    let rows = run.rows();
    let through_gateway = rows
        .iter()
        .filter(|row| row.contains("built-in-data-plane"));
    assert_eq!(through_gateway.count(), 2 * 40);
    for (verdict, era, scenario) in [
        ("PASS", "legacy", "tools-call-simple-text"),
        ("PASS", "modern", "dns-rebinding-protection"),
        ("SKIP", "legacy", "input-required-result-multi-round"),
        ("XFAIL", "modern", "input-required-result-multi-round"),
    ] {
        let row = format!("{verdict} 2026-07-28/{era} server::built-in-data-plane::{scenario}");
        assert!(rows.contains(&row), "{row}");
    }
    crate::traces::assert_known_faults_show_on_both_sides(&workspace);
}

#[test]
fn a_gateway_killed_in_mid_run_is_an_outage() {
    let workspace = Workspace::new();
    let mut running = workspace.start(&format!("{MAIN_JOB} --bless"));
    running.wait_for_stderr("⠋ Run 2025-11-25/dual built-in-data-plane");
    workspace.kill_service("controlplane", "gateway");
    running
        .wait()
        .exits(3)
        .says("the service `gateway` of the controlplane lane is down")
        .says("nothing was blessed");
    assert!(workspace.files("tests").is_empty());
    workspace.assert_no_processes();
}

#[test]
fn signals_leave_nothing_behind() {
    let workspace = Workspace::new();
    for (signal, code, moment) in [
        ("INT", 130, "✓ Start the fixture-direct lane"),
        ("TERM", 143, "⠋ Run 2025-11-25/dual built-in"),
    ] {
        let mut running = workspace.start(&format!("{MAIN_JOB} --bless"));
        running.wait_for_stderr(moment);
        running.signal(signal);
        running.wait().exits(code);
        assert_eq!(workspace.processes(), []);
        assert!(workspace.files("tests").is_empty());
    }
}

#[test]
fn after_a_hard_kill_the_next_command_finishes_the_clean_up() {
    let workspace = Workspace::new();
    let mut running = workspace.start(MAIN_JOB);
    running.wait_for_stderr("⠋ Run 2025-11-25/dual built-in");
    running.signal("KILL");
    running.wait();
    let secrets = workspace.read(".integration/secrets.env");
    // With the gateway dead too, the token can only be revoked at the next start.
    workspace.kill_service("controlplane", "gateway");
    workspace.run("stack down --topology all").exits(0);
    workspace.assert_no_processes();

    let gateway = url_in(
        &workspace
            .run("stack up --topology controlplane")
            .exits(0)
            .stdout,
        "gateway",
    );
    let active: Vec<_> = listed(&workspace, &gateway, "tokens?include_inactive=true")
        .iter()
        .map(|token| token["is_active"].clone())
        .collect();
    assert_eq!(
        active,
        [true, true, false],
        "the two newest are the running stack's"
    );
    assert_eq!(workspace.read(".integration/secrets.env"), secrets);
}

#[test]
fn a_stack_that_is_up_is_used_and_left_running() {
    let mut workspace = Workspace::new();
    workspace
        .run("debug token --kind admin")
        .exits(3)
        .says("stack up");
    assert!(workspace.files("").is_empty());
    let up = workspace
        .run("stack up --topology controlplane")
        .exits(0)
        .stdout;
    assert_eq!(
        workspace.run("stack up --topology builtin").exits(0).stdout,
        up
    );

    workspace
        .run(PROBE)
        .exits(0)
        .never_says("Start the")
        .says("PASS 2025-11-25 probe::built-in-data-plane::auth_negative");
    workspace
        .run("probe --lane controlplane")
        .exits(0)
        .says("control-plane 1.1.0");
    workspace
        .run("l r -l builtin -c legacy -u 2 -t 1s")
        .exits(0);
    assert!(
        workspace
            .path(".integration/reports/load/legacy/builtin/locust/run.json")
            .exists()
    );
    workspace
        .run(
            "debug inspect --lane controlplane --method tools/call --tool-name echo \
        --tool-arg message=hello",
        )
        .exits(0)
        .says("hello");
    for engine in ["native", "locust"] {
        let lanes = "--lane controlplane --lane fixture-direct --protocol-version legacy";
        workspace
            .run(&format!(
                "load {lanes} --smoke --run-time 1s --engine {engine}"
            ))
            .exits(0)
            .says("Against the direct fixture it adds");
    }
    workspace
        .run("scenario run --lane controlplane --protocol-version legacy")
        .exits(0)
        .says("PASS 2025-11-25 scenario::built-in-data-plane::access/revoked-token");
    workspace
        .run("live --lane controlplane --group protocol")
        .exits(0)
        .says("PASS 2026-07-28 scenario");
    workspace
        .run("diff --lane controlplane --protocol-version legacy")
        .exits(0)
        .says("XFAIL");
    // The diff and the packs have turned the gateway's log level up.
    let log_size = || {
        workspace
            .read(".integration/stacks/controlplane/logs/gateway.log")
            .matches("DEBUG")
            .count()
    };
    let before = log_size();
    workspace.run(PROBE).exits(0);
    assert_eq!(log_size(), before);
    workspace
        .run("stack status")
        .exits(0)
        .says("gateway          running");
    workspace
        .run("stack logs gateway")
        .exits(0)
        .says("gateway | ");
    workspace
        .run("stack config --topology controlplane")
        .exits(0)
        .says("${JWT_SECRET_KEY}")
        .never_says(&workspace.secret("JWT_SECRET_KEY"));

    let absent = "00000000000000000000000000000bad";
    assert_ne!(
        workspace
            .set("MCP_SERVER_ID", absent)
            .run(PROBE)
            .never_says("PASS 2025-11-25 probe::built-in-data-plane::tool_call")
            .code,
        0
    );
    workspace
        .set("MCP_SERVER_ID", "3f33286667d34b65a31c3bafd30e4c21")
        .run(PROBE)
        .exits(0);
    workspace.set("MCP_SERVER_ID", "");

    let token = workspace
        .run("debug token --kind scoped")
        .exits(0)
        .stdout
        .trim()
        .to_owned();
    workspace
        .set("MCPGATEWAY_BEARER_TOKEN", "not-a-real-token")
        .run(PROBE)
        .exits(3)
        .says("refused the credential");
    workspace
        .set("MCPGATEWAY_BEARER_TOKEN", &token)
        .run(PROBE)
        .exits(0)
        .never_says("Start the");
    workspace.run("stack down").exits(0);
    workspace.assert_no_processes();

    // The data stays, and the user's token with it, until it is deleted.
    let mcp = url_in(
        &workspace
            .run("stack up --topology controlplane")
            .exits(0)
            .stdout,
        "mcp",
    );
    assert_eq!(fetch("POST", &mcp, &token, INITIALIZE).0, 200);
    workspace.run("stack down --volumes").exits(0);
    assert!(
        !workspace
            .path(".integration/stacks/controlplane/data")
            .exists()
    );
}

#[test]
fn an_attached_stack_loses_only_what_we_put_in_it() {
    let mut owner = Workspace::new();
    let gateway = url_in(
        &owner
            .run("stack up --topology controlplane")
            .exits(0)
            .stdout,
        "gateway",
    );
    let mut guest = Workspace::new();
    guest
        .set("CF_RUNTIME", "attach")
        .set("MCP_CLI_BASE_URL", &gateway);
    guest
        .run(PROBE)
        .exits(3)
        .says("PLATFORM_ADMIN_PASSWORD is not set");
    guest.set(
        "PLATFORM_ADMIN_PASSWORD",
        owner.secret("PLATFORM_ADMIN_PASSWORD"),
    );

    // The owner's fixture has the one name that keeps tools unprefixed, and it is left alone.
    guest.run(PROBE).exits(3).says("409");
    owner
        .set("MCP_PROTOCOL_VERSION", "legacy")
        .run("probe --lane controlplane")
        .exits(0);
    let admin = owner.run("debug token --kind admin").stdout;
    for kind in ["servers", "gateways"] {
        let id = listed(&owner, &gateway, kind)[0]["id"].clone();
        assert_eq!(
            fetch(
                "DELETE",
                &format!("{gateway}/v1/{kind}/{}", id.as_str().unwrap()),
                admin.trim(),
                ""
            )
            .0,
            200
        );
    }

    let counts =
        || ["servers", "gateways", "tokens"].map(|kind| listed(&owner, &gateway, kind).len());
    let before = counts();
    guest.run(PROBE).exits(0).says("runtime attach");
    assert_eq!(counts(), before);
    guest.assert_no_processes();
    guest
        .set("MCP_CLI_BASE_URL", "http://gateway.invalid")
        .run(PROBE)
        .exits(3)
        .says("without TLS");
}

#[test]
fn in_its_checkout_the_release_is_not_tested_unasked_and_edits_are_not_missed() {
    let mut workspace = Workspace::new();
    let project = "[project]\nname = 'mcp-contextforge-gateway'\nversion = '9'\nscripts = { \
        mcpgateway = 'mine:main' }\n";
    workspace.write("pyproject.toml", project);
    workspace
        .run(PROBE)
        .exits(2)
        .says("CF_CONTROLPLANE_PACKAGE=. to test the checkout");

    // This checkout stands for the real one, by starting the installed release.
    let release = crate::support::control_plane_file("bin/mcpgateway");
    let start = format!("import os, sys\ndef main(): os.execv({release:?}, sys.argv)\n");
    // In the shared cache, other tests would take its environment for the release's.
    workspace.use_empty_cache();
    workspace
        .set("CF_CONTROLPLANE_PACKAGE", ".")
        .write("mine.py", &start);
    let commit = "git -c user.name=test -c user.email=test@example.com commit -q -m change";
    let commit = workspace.shell(&format!(
        "git init -q && git add mine.py && {commit} && git rev-parse HEAD"
    ));
    workspace.write("mine.py", start + "# edited\n");
    workspace.run("stack up --topology controlplane").exits(0);
    workspace
        .run(PROBE)
        .exits(0)
        .never_says("Start the")
        .says(&format!("gateway commit {commit:.12}, modified"))
        .says("path of gateway /");
    workspace.write("mine.py", "def main(): exit('the edit')\n");
    workspace
        .run(PROBE)
        .exits(3)
        .says("older code")
        .says("the edit");
}
