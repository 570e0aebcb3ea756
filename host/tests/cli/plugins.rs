//! The plugin host: limits, confinement and the compiled cache.

use std::fs;

use crate::support::mock::{Act, Mock};
#[cfg(unix)]
use crate::support::wait_for;
use crate::support::{Fixture, REPOSITORY, Run, Workspace, component};

fn faulty(fault: &str, argument: &str) -> (Workspace, String) {
    let mut workspace = Workspace::new();
    workspace.write(
        "cf-integration.yml",
        "plugins:\n  faulty:\n    allow: {programs: [sh], secrets: [LICENCE]}\n",
    );
    workspace
        .set("FAULTY_MODE", fault)
        .set("FAULTY_ARGUMENT", argument)
        .set("CF_PLUGIN_TIMEOUT", "2s");
    (
        workspace,
        format!("--lane faulty --plugin {}", component("faulty-lane")),
    )
}

/// The run must exit 3, bless nothing and leave nothing running.
fn stopped(fault: &str, argument: &str) -> Run {
    let (workspace, lane) = faulty(fault, argument);
    let run = workspace
        .run(&format!(
            "conformance run {lane} --server-era legacy --bless"
        ))
        .exits(3);
    assert!(workspace.files("tests").is_empty());
    workspace.assert_no_processes();
    run
}

#[test]
fn a_new_lane_needs_no_change_to_the_host() {
    let (workspace, lane) = faulty("none", "");
    workspace
        .run(&format!("probe {lane}"))
        .exits(0)
        .says("probe::faulty::tool_call");
    let command = format!("conformance run {lane} --server-era dual --scenario tools-list");
    workspace
        .run(&command)
        .exits(1)
        .says("faulty.yml is missing");
    workspace
        .run(&format!("{command} --bless"))
        .exits(0)
        .says("PASS 2026-07-28/dual server::faulty::tools-list");
}

#[test]
fn a_plugin_that_runs_wild_is_stopped_and_named() {
    stopped("loop", "").says("the plugin `faulty` was stopped at the time limit of 2s");
    stopped("allocate", "")
        .says("the plugin `faulty`")
        .says("limit of 512 MiB");
    stopped("panic", "")
        .says("the plugin `faulty`")
        .says("the lane's own words");
    stopped("huge-result", "").says("the plugin `faulty` was stopped");
}

#[cfg(unix)]
#[test]
fn the_time_limit_covers_a_wait_in_the_host() {
    let (workspace, lane) = faulty("slow-service", "");
    let running = workspace.start(&format!("probe {lane}"));
    let port = workspace.path(".integration/stacks/faulty/work/broken/port");
    wait_for("the service's port", || {
        fs::read_to_string(&port).is_ok_and(|port| port.ends_with('\n'))
    });
    let address = format!("127.0.0.1:{}", fs::read_to_string(&port).unwrap().trim());
    let _slow = Mock::start_on(&address, "", |_| {
        Act::Drip("HTTP/1.1 200 OK\r\n\r\n".into(), "x")
    });
    running
        .wait()
        .exits(3)
        .says("the plugin `faulty` was stopped at the time limit");
    workspace.assert_no_processes();
}

#[test]
fn a_plugin_has_no_files_sockets_variables_or_secrets() {
    let listening = Mock::start("", |_| Act::Json(200, String::new()));
    let address = listening.url.split('/').nth(2).unwrap();
    stopped("file", &format!("{REPOSITORY}/Cargo.toml")).says("refused");
    stopped("socket", address).says("refused");
    stopped("environment", "").says("refused");
    stopped("read-secret", "").says("refused");
    stopped("other-host", &format!("@{address}/")).says("does not start with a slash");
    assert!(listening.seen().is_empty());
}

#[test]
fn a_plan_cannot_write_outside_its_folder_or_show_a_secret() {
    for name in ["../escaped", "..", "a/b", "a\\b"] {
        stopped("file-outside", name).says("not a plain file name");
    }
    stopped("other-program", "true").says("its manifest does not ask for the program `true`");
    stopped("secret-argument", "").says("a secret in an argument");
}

#[cfg(unix)]
#[test]
fn a_service_that_fails_shows_its_log_without_secrets_and_gets_no_other_variables() {
    let (mut workspace, lane) = faulty("script", "echo key=$KEY other=$UNRELATED.; exit 9");
    let run = workspace
        .set("UNRELATED", "visible")
        .run(&format!("probe {lane}"))
        .exits(3);
    run.says("broken exited before it was ready")
        .says("| key=****")
        .says("other=.")
        .never_says(
            workspace
                .read(".integration/plugins/faulty/secrets.env")
                .trim()
                .trim_start_matches("KEY="),
        );
}

#[test]
fn a_damaged_cache_is_repaired_and_a_replaced_file_runs_its_new_code() {
    let fixture = Fixture::start("dual");
    let mut workspace = Workspace::new();
    let cache = workspace.path("cache");
    workspace.set("CF_CACHE_DIR", cache.display());
    let probe = format!("probe --url {}", fixture.url);
    workspace.run(&probe).exits(0);
    let entry = fs::read_dir(cache.join("plugins"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let good = fs::read(&entry).unwrap();
    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 1;
    for damaged in [Vec::new(), flipped] {
        fs::write(&entry, damaged).unwrap();
        workspace.run(&probe).exits(0);
        assert!(fs::read(&entry).unwrap() == good);
    }

    let original = fs::read(format!("{REPOSITORY}/plugins/dist/mcp-probe.wasm")).unwrap();
    workspace.write("probe.wasm", &original);
    workspace
        .run(&format!("{probe} --plugin probe.wasm"))
        .exits(0)
        .says("has no credential");
    workspace.write(
        "probe.wasm",
        replaced(&original, "has no credential", "has NO credential"),
    );
    workspace
        .run(&format!("{probe} --plugin probe.wasm"))
        .exits(0)
        .says("has NO credential");
}

pub fn replaced(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
    let mut changed = bytes.to_vec();
    for start in memchr::memmem::find_iter(bytes, from) {
        changed[start..start + from.len()].copy_from_slice(to.as_bytes());
    }
    assert!(changed != bytes);
    changed
}

#[test]
fn a_file_that_is_no_plugin_gets_its_own_message() {
    let workspace = Workspace::new();
    let probe = fs::read(format!("{REPOSITORY}/plugins/dist/mcp-probe.wasm")).unwrap();
    for (bytes, cause) in [
        (b"hello".to_vec(), "not WebAssembly"),
        (b"\0asm\x01\0\0\0".to_vec(), "core WebAssembly module"),
        (b"\0asm\x0d\0\x01\0".to_vec(), "no manifest"),
        (probe[..1000].to_vec(), "damaged"),
        (
            replaced(&probe, "probe@0.2.0", "probe@0.3.0"),
            "built for version 0.3.0 of the plugin interface",
        ),
        (
            replaced(&probe, r#""kind": "probe""#, r#""kind": "audit""#),
            "does not export",
        ),
    ] {
        workspace.write("plugin.wasm", bytes);
        workspace
            .run("probe --lane fixture-direct --plugin plugin.wasm")
            .exits(2)
            .says(cause);
    }
}
