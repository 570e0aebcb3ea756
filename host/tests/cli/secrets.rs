//! A secret that a server repeats stays out of everything that a command writes.

use crate::support::mock::{Act, Mock};
use crate::support::{Fixture, Workspace};

const TOKEN: &str = "Zq7/secret+Zq7";

#[test]
fn however_it_is_spelt_and_wherever_it_is_cut() {
    let fixture = Fixture::start("dual");
    let mock = Mock::on(&fixture.url, "tools/call", |request| {
        let said = format!(
            r"{}{TOKEN} Zq7\/secret\u002BZq7 Zq7%2Fsecret%2BZq7 Zq7-cookie",
            "x".repeat(190)
        );
        Act::Json(200, request.error(-1).replace("no", &said.repeat(3)))
    });
    let diff = format!("diff --reference-url {} --bless", fixture.url);
    for command in [
        "probe --bless",
        "scenario run --pack catalogs --bless",
        &diff,
        "conformance run --scenario tools-call-image --bless",
        "load --smoke --run-time 200ms",
    ] {
        let mut workspace = Workspace::new();
        let credential = "--bearer-env TOKEN --header 'Cookie: a=b; id=Zq7-cookie'";
        let line = format!(
            "{command} --url {} {credential} --junit a.xml --html a.html",
            mock.url
        );
        workspace
            .set("TOKEN", TOKEN)
            .run(&line)
            .says("xxxxx")
            .never_says("Zq");
        for (path, text) in workspace.files("") {
            assert!(!text.contains("Zq"), "{command}: {}", path.display());
        }
    }
}

#[cfg(unix)]
#[test]
fn a_users_client_does_not_get_the_token() {
    let fixture = Fixture::start("dual");
    let mut workspace = Workspace::new();
    workspace.write(
        "cli.yml",
        "scenarios:\n- name: a\n  defaults: {client_mode: cli}\n  steps: [{op: A, expect_retry: \
         {contains: [unset]}}]\n",
    );
    let client = "--cli-command 'echo ${TOKEN-unset} >&2; false'";
    let line = format!(
        "scenario run cli.yml --url {} --bearer-env TOKEN {client}",
        fixture.url
    );
    workspace.set("TOKEN", TOKEN).run(&line).exits(0);
}
