//! `list` and `call`.

use serde_json::json;

use crate::support::mock::{Act, Mock, STREAM, tool};
use crate::support::{Fixture, Workspace};

#[test]
fn list_shows_what_a_server_of_either_era_offers() {
    for (era, revision) in [("legacy", "2025-11-25"), ("modern", "2026-07-28")] {
        let fixture = Fixture::start(era);
        let mut workspace = Workspace::new();
        // Neither command needs Node, or any other program.
        workspace.set("PATH", "");
        let list = |words: &str| workspace.run(&format!("list {words} --url {}", fixture.url));
        list("")
            .exits(0)
            .says("cf-integration-fixture")
            .says(revision)
            .says("tools (listChanged)")
            .says("  echo(message) ")
            .says("test_prompt_with_arguments(arg1, arg2)")
            .says("test://template/{id}/data");

        let all = list("--format json").exits(0).json();
        assert_eq!(all["revision"], revision);
        assert_eq!(all["server"]["name"], "cf-integration-fixture");
        assert_eq!(all["resources"][0]["uri"], "test://static-text");

        list("echo")
            .exits(0)
            .says("inputSchema")
            .says("Repeats the message");
        let echo = list("echo --format json").exits(0).json();
        assert_eq!(echo["inputSchema"]["required"], json!(["message"]));
        list("ecko").exits(2).says("did you mean `echo`?");
    }
}

#[test]
fn call_reaches_tools_prompts_and_resources() {
    let fixture = Fixture::start("dual");
    let workspace = Workspace::new();
    for revision in ["legacy", "modern"] {
        let call = |words: &str| {
            workspace.run(&format!("call {words} --url {} -p {revision}", fixture.url))
        };
        assert_eq!(
            call(r#"echo --args '{"message":"é b"}'"#).exits(0).stdout,
            "é b\n"
        );
        let result = call(r#"echo --args '{"message":"a"}' --format json"#)
            .exits(0)
            .json();
        assert_eq!(result["content"][0]["text"], "a");
        call(r#"test_prompt_with_arguments --args '{"arg1":"x1","arg2":"y2"}'"#)
            .exits(0)
            .says("user: ")
            .says("y2");
        call("test://template/42/data").exits(0).says("42");
        call("test://static-binary")
            .exits(0)
            .says("image/png, 69 bytes");
        call("test_tool_with_progress")
            .exits(0)
            .says("progress: 50");
        call("test_tool_with_logging")
            .exits(0)
            .says("log info: working");

        call("test_error_handling")
            .exits(1)
            .says("This tool always fails");
        let error = call("test://absent --format json").exits(1).json();
        assert!(error["error"]["code"].is_i64(), "{error}");
        call("ecko").exits(2).says("did you mean `echo`?");
        call("ecko --kind tool").exits(1).says("tools/call failed");
        call("echo --args [1]").exits(2);
    }
    assert!(workspace.files("").is_empty());
}

#[test]
fn progress_shows_before_the_result_has_come() {
    let fixture = Fixture::start("dual");
    let mock = Mock::on(&fixture.url, "tools/call", |_| {
        let params = json!({ "progress": 1, "total": 9, "message": "half\u{1b}[2J" });
        let note =
            json!({ "jsonrpc": "2.0", "method": "notifications/progress", "params": params });
        Act::Drip(format!("{STREAM}data: {note}\n\n"), ": waiting\n\n")
    });
    let workspace = Workspace::new();
    let mut running = workspace.start(&format!("call echo --url {} --timeout 10m", mock.url));
    running.wait_for_stderr(r"progress: 1 of 9 half\u{1b}[2J");
    assert!(!running.has_ended());
}

#[test]
fn a_stream_past_the_limits_of_a_reply_can_be_followed() {
    let fixture = Fixture::start("dual");
    let mock = Mock::on(&fixture.url, "tools/call", |request| {
        let noise = "data: 0\n\n".repeat(120_000);
        Act::Raw(format!(
            "{STREAM}{noise}data: {}\n\n",
            request.text("the end")
        ))
    });
    let run = Workspace::new().run(&format!("call echo --url {}", mock.url));
    assert_eq!(run.exits(0).stdout, "the end\n");
}

#[test]
fn a_broken_list_is_shown_and_fails() {
    let fixture = Fixture::start("dual");
    let mock = Mock::on(&fixture.url, "tools/list", |request| {
        Act::Json(
            200,
            request.result(json!({ "tools": [tool("a\u{1b}b"), tool("c"), tool("c"), 7] })),
        )
    });
    let workspace = Workspace::new();
    workspace
        .run(&format!("list --url {}", mock.url))
        .exits(1)
        .says(r"a\u{1b}b()")
        .says("tools/list failed");
    workspace
        .run(&format!("call d --url {}", mock.url))
        .exits(1)
        .says("cannot be looked up");
}
