//! A secret that a server repeats stays out of everything that a command writes.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::support::mock::{Act, Mock, STREAM};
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

/// Replies with `said` in a header, a notification and the result, and sets a cookie.
fn repeating(real: &str, said: String) -> Mock {
    Mock::on(real, "tools/call", move |request| {
        let in_header = said.rsplit(' ').next().unwrap();
        let head = STREAM.replacen(
            "\r\n",
            &format!("\r\nx-seen: {in_header}\r\nset-cookie: a=Zq\r\n"),
            1,
        );
        let note = json!({ "jsonrpc": "2.0", "method": "notifications/message", "params": { "level": "info", "data": said } });
        Act::Raw(format!(
            "{head}data: {note}\n\ndata: {}\n\n",
            request.text(&said)
        ))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_log_trace_or_report_holds_one(
        secret in r#"Zq7[a-z0-9/+<>"\\]{6,30}Zq"#,
        option in prop::sample::select(&["--bearer-env TOKEN", "--header 'X-Api-Key: SECRET'", "--header 'X-Tenant: SECRET'"][..]),
        command in prop::sample::select(&[
            "probe", "call echo", "scenario run --filter text-comes-back", "load --smoke --run-time 100ms",
        ][..]),
        // Just before each place at which a message, a cause or a trace is cut.
        padding in prop::sample::select(&[0..1usize, 280..400, 680..800, 130_900..131_072][..]).prop_flat_map(|range| range),
    ) {
        let fixture = Fixture::start("dual");
        let mock = repeating(&fixture.url, format!("{0} {secret} {0} {secret}", "x".repeat(padding)));
        let mut workspace = Workspace::new();
        workspace.set("TOKEN", &secret).set("GITHUB_STEP_SUMMARY", "summary.md");
        let option = option.replace("SECRET", &secret);
        workspace
            .run(&format!("-vv {command} --url {}?sig=Zq7-in-the-query {option}", mock.url))
            .says("x-seen: *")
            .never_says("Zq");
        for (path, text) in workspace.files("") {
            prop_assert!(!text.contains("Zq"), "{}", path.display());
        }
    }
}
