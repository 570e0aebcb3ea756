//! A signal ends any command at any stage, after its clean-up and before any bless.

use crate::support::mock::{Mock, silence};
use crate::support::{BINARY, Fixture, Workspace, wait_for};

#[test]
fn a_command_that_waits_for_a_reply_ends_and_its_old_report_is_gone() {
    let fixture = Fixture::start("dual");
    let diff = format!("diff --reference-url {} --bless", fixture.url);
    for command in [
        "probe --bless",
        "scenario run --bless",
        &diff,
        "conformance run --bless",
        "load",
    ] {
        let mock = Mock::start("", |_| silence());
        let workspace = Workspace::new();
        workspace.write("junit.xml", "an earlier pass");
        let running = workspace.start(&format!(
            "{command} --url {} --timeout 1h --junit junit.xml",
            mock.url
        ));
        wait_for("a request", || !mock.seen().is_empty());
        assert!(workspace.read("junit.xml").contains("did not finish"));
        running.signal("TERM");
        running.wait().exits(143);
        assert!(workspace.files("tests").is_empty());
    }
}

#[test]
fn a_server_behind_a_start_script_gets_its_time_and_a_signal_does_not_cut_that_short() {
    let workspace = Workspace::new();
    let server = format!(
        "trap 'touch stopping; sleep 1; touch saved; exit' TERM\n{BINARY} fixture serve --port \
         $PORT & wait\n"
    );
    workspace.write("server.sh", server);
    let running = workspace.start(
        "probe --url http://127.0.0.1:{port}/mcp --server-command 'sh server.sh; true' --bless",
    );
    wait_for("the clean-up", || workspace.path("stopping").exists());
    running.signal("TERM");
    running.wait().exits(143);
    assert!(workspace.path("saved").exists());
    assert!(workspace.files("tests").is_empty());
    workspace.assert_no_processes();
}

#[test]
fn a_stack_whose_state_folder_was_deleted_is_still_stopped() {
    let workspace = Workspace::new();
    workspace.run("stack up --lane fixture-direct").exits(0);
    let service = workspace.service("fixture-direct", "fixture").unwrap();
    std::fs::remove_dir_all(workspace.path(".integration")).unwrap();
    workspace.run("stack down").exits(0);
    assert!(std::net::TcpStream::connect(format!("127.0.0.1:{}", service["port"])).is_err());
}
