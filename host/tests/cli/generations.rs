//! Data planes with a key set and route maps. A stand-in enforces their contract, behind the real
//! nginx, Redis and control plane.

use crate::controlplane::url_in;
use crate::support::mock::fetch;
use crate::support::{REPOSITORY, Workspace};

/// The stand-in takes its variant from its name.
fn with_stand_in(variant: &str) -> Workspace {
    let mut workspace = Workspace::new();
    let source = format!("{REPOSITORY}/host/tests/servers/data_plane.py");
    std::os::unix::fs::symlink(source, workspace.path(variant)).unwrap();
    workspace.set("CF_DATAPLANE_BIN", format!("./{variant}"));
    workspace
}

fn with_august_help() -> Workspace {
    let mut workspace = Workspace::new();
    workspace.write("august", "#!/bin/sh\necho --token-verification-secret\n");
    workspace.shell("chmod +x august");
    workspace.set("CF_DATAPLANE_BIN", "./august");
    workspace
}

#[test]
fn the_control_planes_tokens_and_routes_reach_it() {
    let workspace = with_stand_in("plain");
    let route = url_in(&workspace.run("stack up").exits(0).stdout, "mcp");
    workspace
        .run("probe --server-era legacy")
        .exits(0)
        .says("control-plane 1.1.0")
        .says("with a key set and route maps")
        .says("the gateway refuses lists by design")
        .says("PASS 2026-07-28 probe::external-data-plane::tool_call")
        .says("PASS 2026-07-28 probe::external-data-plane::auth_negative");
    // The control plane publishes no revision, without which a stateless backend is not reached.
    workspace
        .run("probe --server-era modern")
        .exits(1)
        .says("FAIL 2026-07-28 probe::external-data-plane::tool_call");

    let token = workspace.run("debug token --kind scoped").exits(0).stdout;
    let status_for = |origin: &str| {
        let head = format!("{}\r\nOrigin: {origin}", token.trim());
        fetch(
            "POST",
            &route,
            &head,
            r#"{"id":1,"method":"server/discover"}"#,
        )
        .0
    };
    assert_eq!(status_for(route.split("/servers").next().unwrap()), 200);
    assert_eq!(status_for("http://elsewhere.example"), 403);
    workspace
        .run("stack status")
        .exits(0)
        .never_says("global-config");
}

#[test]
fn alone_it_gets_route_maps_and_its_refusals_are_no_faults() {
    let workspace = with_stand_in("plain");
    workspace.run("stack up -s").exits(0);
    workspace.run("probe -s").exits(0);
    workspace.run("load -s -S -t 300ms").exits(0);
    workspace
        .run("scenario run -s --filter well-formed --filter text-comes-back")
        .exits(0)
        .says("the gateway refuses prompts/list by design")
        .says("PASS 2026-07-28 scenario::external-data-plane::catalogs/text-comes-back-whole");
    let rows = workspace.run("diff -s --format json").rows();
    for row in [
        "SKIP 2026-07-28 diff::external-data-plane::tools/list",
        "PASS 2026-07-28 diff::external-data-plane::prompts/get test_simple_prompt",
        "PASS 2026-07-28 diff::external-data-plane::resources/read test://static-text",
    ] {
        assert!(rows.contains(&row.into()), "{row} in {rows:#?}");
    }
    workspace
        .run("conformance run -s -l dataplane -e modern --scenario tools_call")
        .exits(0)
        .says("PASS 2026-07-28/modern client::external-data-plane::tools_call");
}

#[test]
fn each_variant_gets_the_flags_that_its_help_names() {
    for variant in ["strict", "with-tools", "interim"] {
        with_stand_in(variant).run("probe --standalone").exits(0);
    }
    with_stand_in("plain")
        .set(
            "CF_DATAPLANE_MCP_ALLOWED_HOSTS",
            "gateway.example:443, other.example",
        )
        .run("probe --standalone")
        .exits(3)
        .says("refuses the Host or Origin");
}

#[test]
fn the_august_build_gets_a_control_plane_of_its_time() {
    with_august_help()
        .run("stack config")
        .exits(0)
        .says("mcp-contextforge-gateway 1.0.7.post20260921")
        .says("TOKEN_SECRET")
        .never_says("JWKS_URL");
}

#[test]
fn a_pair_that_cannot_work_is_refused_with_the_reason() {
    let cases = [
        (
            with_august_help(),
            "CF_CONTROLPLANE_PACKAGE",
            "1.1.0",
            "1.0.10 or older",
        ),
        (
            with_august_help(),
            "CF_TOKEN_SIGNING",
            "jwks",
            "reads no key set",
        ),
        (
            with_stand_in("plain"),
            "CF_CONTROLPLANE_PACKAGE",
            "1.0.10",
            "1.0.11 or newer",
        ),
        (
            with_stand_in("plain"),
            "CF_TOKEN_SIGNING",
            "hs256",
            "verifies no HS256",
        ),
        (
            with_stand_in("strict"),
            "CF_STANDALONE",
            "false",
            "add --standalone",
        ),
    ];
    for (mut workspace, name, value, reason) in cases {
        workspace
            .set(name, value)
            .run("probe")
            .exits(2)
            .says(reason);
        workspace.assert_no_processes();
    }
}
