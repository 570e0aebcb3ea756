//! The real data plane, named by `CF_DATAPLANE_BIN`.

use std::path::PathBuf;

use crate::support::Workspace;
use crate::support::mock::{INITIALIZE, fetch};

const PROBE: &str = "probe --lane dataplane --protocol-version 2025-11-25";

pub fn program() -> Option<PathBuf> {
    std::path::absolute(std::env::var_os("CF_DATAPLANE_BIN")?).ok()
}

pub fn workspace() -> Workspace {
    let mut workspace = Workspace::new();
    workspace.set("CF_DATAPLANE_BIN", program().unwrap().display());
    workspace
}

/// Whether it is the generation with a key set and route maps.
pub fn has_route_maps() -> bool {
    let Some(program) = program() else {
        return false;
    };
    let help = std::process::Command::new(program)
        .arg("--help")
        .output()
        .unwrap();
    String::from_utf8_lossy(&[help.stdout, help.stderr].concat()).contains("--jwks-url")
}

pub fn route_maps_serve_the_control_planes_tokens_and_our_own() {
    let workspace = workspace();
    workspace
        .run("probe --standalone")
        .exits(0)
        .says("refuses lists by design");
    workspace
        .run("conformance run --lane dataplane --standalone")
        .exits(0);
    workspace.run("stack up").exits(0);
    workspace
        .run(&format!("{PROBE} --server-era legacy"))
        .exits(0)
        .says("control-plane 1.1.0");
    // The control plane publishes no revision, without which a stateless backend is not reached.
    workspace.run("probe").exits(1).says("backend unavailable");
}

pub fn the_default_run_passes_its_gate() {
    let workspace = workspace();
    let rows = workspace
        .run("conformance run --format json")
        .exits(0)
        .rows();
    assert!(
        rows.contains(&"PASS 2026-07-28/modern client::external-data-plane::tools_call".into())
    );
    assert!(
        rows.contains(&"PASS 2026-07-28/modern server::built-in-data-plane::tools-list".into())
    );
    for (path, text) in [".integration/conformance", "reports"]
        .into_iter()
        .flat_map(|folder| workspace.files(folder))
    {
        assert!(
            !text.contains("eyJ0eXAi")
                && !text.contains("eyJhbGci")
                && !text.contains(&workspace.secret("JWT_SECRET_KEY")),
            "{}",
            path.display()
        );
    }
    workspace.assert_no_processes();
}

pub fn suites_side_by_side_each_get_a_user() {
    workspace()
        .run("conformance run --lane dataplane --client-era legacy --server-era dual --jobs 4")
        .exits(0);
}

pub fn tokens_are_verified_with_a_shared_secret_or_a_public_key() {
    let mut workspace = workspace();
    workspace
        .run(&format!("{PROBE} --standalone"))
        .exits(0)
        .never_says("control-plane");
    workspace
        .set("CF_TOKEN_SIGNING", "rs256")
        .run(&format!("{PROBE} --standalone"))
        .exits(0);
    workspace.run(PROBE).exits(0).says("control-plane");
}

pub fn a_stopped_data_plane_is_named_and_never_replaced() {
    let workspace = workspace();
    let up = workspace.run("stack up").exits(0).stdout;
    let urls: Vec<_> = up
        .lines()
        .filter_map(|line| line.split_whitespace().nth(1))
        .collect();
    workspace.run(PROBE).exits(0).never_says("Start the");
    let token = workspace.run("debug token --kind scoped").exits(0).stdout;

    workspace.kill_service("dataplane", "dataplane");
    assert_eq!(fetch("POST", urls[1], token.trim(), INITIALIZE).0, 502);
    assert_eq!(
        fetch(
            "POST",
            &format!("{}/mcp", urls[0]),
            token.trim(),
            INITIALIZE
        )
        .0,
        200
    );
    workspace
        .run(PROBE)
        .exits(3)
        .says("the service `dataplane`");
    workspace.run("stack up").exits(0);
    workspace.run(PROBE).exits(0);
}

pub fn both_engines_load_it() {
    let workspace = workspace();
    workspace.run("stack up").exits(0);
    for options in [
        "--engine native",
        "--engine locust",
        "--protocol-version legacy",
        "--protocol-version legacy --engine locust",
    ] {
        workspace
            .run(&format!(
                "load --users 4 --spawn-rate 100 --run-time 1s {options}"
            ))
            .exits(0);
    }
}

pub fn the_packs_and_the_diff_find_its_known_faults() {
    let workspace = workspace();
    workspace.run("stack up").exits(0);
    for revision in ["2025-11-25", "2026-07-28"] {
        let run = workspace.run(&format!("scenario run --protocol-version {revision}"));
        run.exits(0).says(&format!(
            "XFAIL {revision} scenario::external-data-plane::access/revoked-token"
        ));
        workspace
            .run(&format!("diff --protocol-version {revision}"))
            .exits(0)
            .says("XFAIL");
    }
    workspace.run("live --group protocol").exits(0);
}

pub fn a_service_killed_at_any_point_is_named_and_never_a_finding() {
    let line = "conformance run --lane dataplane --client-version 2025-06-18 --server-era dual";
    let services = ["gateway", "redis", "dataplane", "nginx"];
    crate::support::kills::kill_at_many_points(&workspace(), line, "dataplane", &services);
}
