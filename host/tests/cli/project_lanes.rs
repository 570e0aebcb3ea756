//! Lanes in the project file.

use crate::support::{REPOSITORY, Workspace};

#[test]
fn a_prefix_works_in_every_command() {
    let workspace = Workspace::new();
    workspace.write_proxy_lane("up-", "");
    workspace.run("stack up").exits(0);
    let commands = [
        "probe",
        "list echo",
        r#"call echo --args {"message":"hi"}"#,
        r#"call up-echo --args {"message":"hi"} --kind tool"#,
        "diff",
        "scenario run --pack streams -p legacy",
        "conformance run --server-era dual --scenario tools-call-simple-text --bless",
        "load -u 2 -t 300ms",
        "load -u 2 -t 1s --engine locust",
    ];
    for command in commands {
        workspace.run(command).exits(0);
    }
    workspace.run("stack down").exits(0);
    workspace.assert_no_processes();
}

#[test]
fn a_mistake_is_refused_with_its_line() {
    let mistakes = [
        (
            "command: proxy {prot} {backend}",
            ":3: no placeholder is called `{prot}`",
        ),
        (
            "command: proxy {port} {backend} --key {secret}",
            ":3: any user of this machine",
        ),
        (
            "command: KEY=1 proxy {port} {backend}",
            ":3: no shell reads",
        ),
        (
            "command: proxy '{port} {backend}",
            ":3: the command has a quote",
        ),
        ("command: proxy {port}", "has no `{backend}`"),
        ("command: proxy {backend}", "has no `{port}`"),
        ("path: /mcp", "needs a `command` or an `image`"),
        ("comand: proxy", "did you mean `command`?"),
        (
            "command: proxy {port} {backend}\n    path: mcp",
            ":4: the path `mcp`",
        ),
        (
            "command: proxy {port} {backend}\n    install: proxy",
            ":4: `install` takes",
        ),
        (
            "command: proxy {port} {backend}\n    env: { A: '{file:a}' }",
            ":4: `files` has no `a`",
        ),
        (
            "command: proxy {port} {backend}\n    layouts: { two-backends: { path: /a } }",
            ":4: `two-backends` needs",
        ),
    ];
    for (entry, message) in mistakes {
        let workspace = Workspace::new();
        workspace.write(
            "cf-integration.yml",
            format!("lanes:\n  mine:\n    {entry}\n"),
        );
        workspace
            .run("probe")
            .exits(2)
            .says("cf-integration.yml")
            .says(message);
    }
}

#[test]
fn a_gateway_that_does_not_start_shows_its_log() {
    let workspace = Workspace::new();
    let lane = "lanes:
  mine:
    command: sh start.sh
    files:
      start.sh: |
        echo 'cannot serve {backend} on {port} with {secret}, says {\"json\": 1}'
        exit 7
";
    workspace.write("cf-integration.yml", lane);
    workspace
        .run("probe")
        .exits(3)
        .says("cannot serve http://127.0.0.1:")
        .says("****, says {\"json\": 1}");
    workspace.assert_no_processes();
}

#[test]
fn the_example_lanes_work() {
    let workspace = Workspace::new();
    let examples = std::fs::read(format!("{REPOSITORY}/examples/gateways/cf-integration.yml"));
    workspace.write("cf-integration.yml", examples.unwrap());
    workspace
        .run("probe")
        .exits(2)
        .says("choose one with --lane");
    for lane in ["fastmcp", "litellm", "mcp-proxy"] {
        workspace
            .run(&format!(
                "scenario run --lane {lane} --pack routing --filter arguments --filter its-backend"
            ))
            .exits(0);
        workspace.assert_no_processes();
    }
}

#[test]
fn a_stack_that_is_up_does_not_stand_in_for_edited_code() {
    let workspace = Workspace::new();
    workspace.write_proxy_lane("", "");
    workspace.run("stack up").exits(0);
    workspace.write("gateway.log", "written while it runs");
    workspace.run("probe").exits(0).never_says("Start the");

    workspace.write("imported.py", "");
    workspace.run("probe").exits(0).says("Start the");
    workspace.write("proxy.py", "exit('the edit')");
    workspace.run("probe").exits(3).says("the edit");
}
