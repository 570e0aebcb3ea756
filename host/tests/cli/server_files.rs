//! Servers in the project file, and in the files of clients.

use serde_json::{Value, json};

use crate::support::mock::{Act, Mock};
use crate::support::{BINARY, Fixture, Workspace, component};

/// With the server as `work/server.py`.
fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("work/server.py", include_str!("../servers/stdio_server.py"));
    workspace
}

fn surroundings(workspace: &Workspace, variable: &str, options: &str) -> Value {
    let line = format!(r#"call surroundings --args '{{"name":"{variable}"}}' {options}"#);
    workspace.run(&line).exits(0).never_says("Zq7").json()
}

#[test]
fn the_only_target_is_the_default_and_has_baselines_of_its_own() {
    let mut workspace = workspace();
    let project = "targets:\n  tracker: { stdio: python3 server.py noisy, cwd: work, env: { LEVEL: 1.10 } }\n";
    workspace.write("cf-integration.yml", project);
    workspace
        .run("probe --bless")
        .exits(0)
        .says("probe::@tracker::tool_call");
    assert!(
        workspace
            .path("tests/conformance/baselines/2025-11-25/probe/@tracker.yml")
            .exists()
    );
    workspace
        .run("conformance run --scenario tools-list")
        .says("server::@tracker::tools-list");
    workspace
        .run("conformance gate --lane @tracker")
        .says("server::@tracker::tools-list");

    workspace
        .run(&format!("plugin add {}", component("lenient-gate")))
        .exits(0);
    let seen = surroundings(&workspace, "LEVEL", "");
    assert_eq!(seen["value"], "1.10");
    assert!(seen["cwd"].as_str().unwrap().ends_with("/work"));

    workspace
        .run("probe --lane fixture-direct")
        .exits(0)
        .says("probe::fixture-direct::");
    workspace
        .set("CF_MCP_LANE", "fixture-direct")
        .run("probe")
        .exits(0)
        .says("probe::fixture-direct::");
}

#[test]
fn a_target_may_be_a_url_with_credentials_or_a_command() {
    let fixture = Fixture::start("dual");
    let mock = Mock::start(&fixture.url, |_| Act::Pass);
    let mut workspace = Workspace::new();
    let staging = json!({ "url": mock.url, "bearer-env": "TOKEN", "headers": { "X-Tenant": "${TENANT}" }, "protocol-version": "legacy" });
    let local = json!({ "url": "http://127.0.0.1:{port}/mcp", "server-command": format!("{BINARY} fixture serve --port {{port}}") });
    workspace.write(
        "cf-integration.yml",
        json!({ "targets": { "staging": staging, "local": local } }).to_string(),
    );
    workspace.write(".env", "TOKEN=Zq7-token\n");

    workspace
        .run("list")
        .exits(2)
        .says("several targets: local, staging");
    workspace
        .run("list --target stagin")
        .exits(2)
        .says("did you mean `staging`?");
    workspace
        .run("list --target local")
        .exits(0)
        .says("2026-07-28");
    workspace
        .run("list --target staging")
        .exits(2)
        .says("`${TENANT}` has no value");
    workspace
        .set("TENANT", "acme")
        .run("list --target staging")
        .exits(0);
    let first = &mock.seen()[0];
    assert!(first.is("initialize"));
    assert_eq!(
        [first.header("authorization"), first.header("x-tenant")],
        [Some("Bearer Zq7-token"), Some("acme")]
    );
}

#[test]
fn a_mistake_in_a_target_gets_its_line() {
    let workspace = Workspace::new();
    for (entry, said) in [
        ("{ stdoi: a }", "stdoi"),
        (
            "{ stdio: a, url: b }",
            "cf-integration.yml:3: the target `a`: it needs either",
        ),
        ("{ stdio: a, bearer-env: B }", "go with `url`"),
        ("{ stdio: a, timeout: soon }", "timeout"),
        ("{ stdio: a, cwd: absent }", "is not a folder"),
        ("{ stdio: [] }", "is empty"),
    ] {
        workspace.write(
            "cf-integration.yml",
            format!("# mine\ntargets:\n  a: {entry}\n"),
        );
        workspace.run("probe").exits(2).says(said);
    }
}

#[test]
fn the_files_of_clients_are_read_as_people_save_them() {
    let mut workspace = workspace();
    workspace
        .set("FROM_SHELL", "shell")
        .set("API_KEY", "Zq7-input");
    workspace.write("work/more.env", "FROM_FILE=file\n");
    let vs_code = r#"{
        // A comment.
        "inputs": [{ "id": "api-key", "password": true }, { "id": "size", "default": "large" }],
        "servers": {
            "mine": {
                "type": "stdio", /* and another */
                "command": "python3",
                "args": ["${workspaceFolder}/server.py", "${env:FROM_SHELL}", "${ABSENT:-usual}", "${input:size}", 8, "${FROM_FILE}", "a b; c",],
                "env": { "UPSTREAM": "${input:api-key}", "UNSET": null, },
                "envFile": "${workspaceFolder}/more.env",
            },
        },
    }"#;
    workspace.write(
        "work/.vscode/mcp.json",
        format!("\u{feff}{}", vs_code.replace('\n', "\r\n")),
    );
    let seen = surroundings(
        &workspace,
        "UPSTREAM",
        "--client-config work/.vscode/mcp.json",
    );
    assert_eq!(
        seen["args"],
        json!(["shell", "usual", "large", "8", "file", "a b; c"])
    );
    assert_eq!(seen["value"], "*********");
    assert!(seen["cwd"].as_str().unwrap().ends_with("/work"));

    let server = json!({ "command": "python3", "args": ["server.py"], "cwd": "work", "env": { "BOT": "Zq7-0123456789abcdefghij" } });
    for file in [
        json!({ "mcpServers": { "a b": server } }),
        json!({ "mcp": { "servers": { "a b": server } } }),
    ] {
        workspace.write("claude.json", file.to_string());
        assert_eq!(
            surroundings(&workspace, "BOT", "--client-config claude.json")["value"],
            "*".repeat(24)
        );
    }
}

#[test]
fn of_several_servers_none_is_started_unasked() {
    let fixture = Fixture::start("dual");
    let mock = Mock::start(&fixture.url, |_| Act::Pass);
    let workspace = Workspace::new();
    let file = format!(
        r#"{{ "mcpServers": {{
            "local": {{ "command": "touch", "args": ["started"] }},
            "remote": {{ "type": "streamable-http", "url": "{}", "headers": {{ "X-Api-Key": "Zq7-key" }} }},
            "old": {{ "type": "sse", "url": "http://127.0.0.1:1/sse" }},
            "odd": {{ "command": "a", "env": "KEY=Zq7-key" }},
            "absent": {{ "command": "no-such-program" }}
        }} }}"#,
        mock.url
    );
    workspace.write("mcp.json", &file);
    let list = |options: &str| {
        workspace
            .run(&format!("-vv list --client-config mcp.json {options}"))
            .never_says("Zq7")
    };
    list("")
        .exits(2)
        .says("local, remote, old, odd, absent")
        .says("--server");
    list("--server remot")
        .exits(2)
        .says("did you mean `remote`?");
    list("--server old")
        .exits(2)
        .says("mcp.json:4: the server `old`: it uses the HTTP+SSE transport");
    list("--server odd").exits(2).says("mcp.json:5:");
    list("--server absent").exits(3).says("no-such-program");
    list("--server remote").exits(0);
    assert_eq!(mock.seen()[0].header("x-api-key"), Some("Zq7-key"));
    assert!(!workspace.path("started").exists());

    workspace.write("mcp.json", file.replace(r#"["started"]"#, r#"["started"}"#));
    list("").exits(2).says("mcp.json:2:");
}

#[test]
fn a_secret_stays_one_wherever_a_reference_puts_it() {
    let fixture = Fixture::start("dual");
    let mut workspace = Workspace::new();
    let file = json!({
        "inputs": [{ "id": "door", "password": true }],
        "servers": {
            "remote": { "url": format!("{}/${{env:MY_TOKEN}}/${{input:door}}", fixture.url) },
            "typed": "server --token Zq7-typed",
        },
    });
    workspace
        .set("MY_TOKEN", "Zq7-token")
        .set("DOOR", "Zq7-door")
        .write("mcp.json", file.to_string());
    for (server, said) in [
        ("remote", "/*********/********"),
        ("typed", "must be an object"),
    ] {
        workspace
            .run(&format!("probe --client-config mcp.json --server {server}"))
            .says(said)
            .never_says("Zq7");
    }
}
