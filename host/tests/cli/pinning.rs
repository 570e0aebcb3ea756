//! The project file, the lock file and grants.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpListener;

use crate::plugins::replaced;
use crate::support::{REPOSITORY, Workspace, component};

const PROBE: &str = "probe --lane fixture-direct";

fn bytes(path: &str) -> Vec<u8> {
    fs::read(format!("{REPOSITORY}/{path}")).unwrap()
}

#[test]
fn a_changed_byte_is_refused_until_it_is_locked_and_never_falls_through() {
    let workspace = Workspace::new();
    let original = bytes("plugins/dist/mcp-probe.wasm");
    workspace.write(
        "cf-integration.yml",
        "# Ours.\nplugins:\n  dataplane:\n    version: 0.2 # stays\n",
    );
    workspace.write("probe.wasm", &original);
    workspace
        .run(&format!("{PROBE} --locked"))
        .exits(2)
        .says("is not in cf-integration.lock");
    workspace.run("plugin add probe.wasm").exits(0);
    assert!(workspace.read("cf-integration.yml").starts_with("# Ours.\nplugins:\n  dataplane:\n    version: ^0.2 # stays\n  mcp-probe:\n    source: probe.wasm\n"));
    workspace.run(&format!("{PROBE} --locked")).exits(0);
    workspace
        .run(&format!("{PROBE} --locked --plugin probe.wasm"))
        .exits(2)
        .says("refuses --plugin");

    workspace.write(
        "probe.wasm",
        replaced(&original, "has no credential", "has No credential"),
    );
    let refusal = workspace.run(PROBE).exits(2).says("plugin lock").stderr;
    assert_eq!(refusal.matches("sha256:").count(), 2);
    workspace
        .run(&format!("plugin add {}", component("lenient-gate")))
        .exits(2)
        .says("`mcp-probe` has changed");
    workspace.run("plugin lock").exits(0);
    workspace
        .run(&format!("{PROBE} --locked"))
        .exits(0)
        .says("conformance-gate 9.0.0");
    workspace
        .run("plugin list")
        .exits(0)
        .says("conformance-gate   9.0.0    comparator")
        .says("probe.wasm");

    fs::remove_file(workspace.path("probe.wasm")).unwrap();
    workspace.run(PROBE).exits(2).says("probe.wasm");
}

#[test]
fn a_bundled_plugin_is_pinned_too_and_versions_are_required() {
    let workspace = Workspace::new();
    workspace.run("plugin lock").exits(0);
    workspace.write(
        "cf-integration.lock",
        workspace
            .read("cf-integration.lock")
            .replace("sha256:", "sha256:0"),
    );
    workspace.run(PROBE).exits(2).says("of another release");
    workspace.run("plugin lock").exits(0);
    workspace.write(
        "cf-integration.yml",
        "plugins: {mcp-probe: {version: '>=2'}}",
    );
    workspace.run(PROBE).exits(2).says("asks for >=2");
}

#[test]
fn a_download_is_cached_and_then_needs_no_network() {
    let mut workspace = Workspace::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/probe.wasm", listener.local_addr().unwrap());
    workspace.use_empty_cache();
    let server = std::thread::spawn(move || {
        let component = bytes("plugins/dist/mcp-probe.wasm");
        let file = [
            format!(
                "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n",
                component.len()
            )
            .into_bytes(),
            component,
        ]
        .concat();
        // `plugin add` reads it, and then pins it.
        for answer in [
            &b"HTTP/1.1 302 X\r\nlocation: /moved\r\ncontent-length: 0\r\n\r\n"[..],
            &file,
            &file,
        ] {
            let mut stream = listener.accept().unwrap().0;
            assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
            stream.write_all(answer).unwrap();
        }
    });
    workspace.run(&format!("plugin add {url}")).exits(0);
    server.join().unwrap();
    workspace.run(&format!("{PROBE} --locked")).exits(0);
    fs::remove_file(workspace.path("cf-integration.lock")).unwrap();
    workspace
        .run(PROBE)
        .exits(2)
        .says("is not in cf-integration.lock");
    workspace
        .run("plugin add http://plugins.invalid/a.wasm")
        .exits(2)
        .says("not an HTTPS URL");
}

#[test]
fn a_download_that_is_refused_or_led_away_from_https_adds_nothing() {
    let workspace = Workspace::new();
    for (head, cause) in [
        ("404 X", "404"),
        (
            "302 X\r\nlocation: http://plugins.invalid/a.wasm",
            "not an HTTPS URL",
        ),
    ] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let running = workspace.start(&format!("plugin add http://{address}/probe.wasm"));
        let mut stream = listener.accept().unwrap().0;
        assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
        write!(stream, "HTTP/1.1 {head}\r\ncontent-length: 0\r\n\r\n").unwrap();
        running.wait().exits(3).says(cause);
    }
    assert!(workspace.files("").is_empty());
}

#[test]
fn a_refusal_prints_the_line_that_grants() {
    let workspace = Workspace::new();
    workspace
        .run(&format!("plugin check {}", component("faulty-lane")))
        .exits(0)
        .says("PASS faulty plan::process");
    assert!(workspace.files("").is_empty());
    workspace
        .run(&format!("plugin add {}", component("faulty-lane")))
        .exits(0);
    let refusal = workspace
        .run("probe --lane faulty")
        .exits(2)
        .says("asks for the program `sh`")
        .stderr;
    let line = refusal.lines().last().unwrap();
    workspace.write(
        "cf-integration.yml",
        format!("{}{line}\n", workspace.read("cf-integration.yml")),
    );
    workspace.run("probe --lane faulty").exits(0);
    workspace.write(
        "cf-integration.yml",
        workspace.read("cf-integration.yml") + "    settings: {FAULTY_MODE: panic}\n",
    );
    workspace
        .run("probe --lane faulty")
        .exits(3)
        .says("the lane's own words");
}

#[test]
fn plugins_that_a_command_does_not_use_are_not_read() {
    let workspace = Workspace::new();
    workspace.write(
        "cf-integration.yml",
        "plugins: {unused: {source: absent.wasm}}",
    );
    workspace.run(PROBE).exits(0);
}
