//! The data plane's lane with real nginx, Redis and control plane. A mock has the data plane's
//! port, so that these run without that program and can make it fail.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::Value;

use crate::controlplane::url_in;
use crate::support::mock::{Act, INITIALIZE, Mock, Request, fetch, header};
use crate::support::{Fixture, Run, Workspace, wait_for};

const SERVER: &str = "3f33286667d34b65a31c3bafd30e4c21";
const MARKER: &str = "x-cf-integration-backend";

fn start(
    workspace: &mut Workspace,
    command: &str,
    real: &str,
    act: impl Fn(&Request) -> Act + Send + Sync + 'static,
) -> (Run, Mock) {
    let program = workspace.path("data-plane");
    let address = workspace.path("address");
    workspace.write(
        "data-plane",
        format!(
            "#!/bin/sh\n[ \"$1\" = --help ] && exit\necho $CONTEXTFORGE_DATA_PLANE_ADDRESS > {}\nexec sleep 900\n",
            address.display()
        ),
    );
    fs::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
    let running = workspace
        .set("CF_DATAPLANE_BIN", "./data-plane")
        .start(command);
    wait_for("the data plane's address", || {
        fs::read_to_string(&address).is_ok_and(|address| address.ends_with('\n'))
    });
    let mock = Mock::start_on(workspace.read("address").trim(), real, act);
    (running.wait(), mock)
}

fn redis(workspace: &Workspace, command: &str) -> String {
    let mut stream = std::net::TcpStream::connect(format!(
        "127.0.0.1:{}",
        workspace.service("dataplane", "redis").unwrap()["port"]
    ))
    .unwrap();
    let mut answer = Vec::new();
    write!(stream, "{command}\r\nQUIT\r\n")
        .and_then(|()| stream.read_to_end(&mut answer))
        .unwrap();
    String::from_utf8_lossy(&answer).into()
}

fn token_part(request: &Request, index: usize) -> Value {
    let part = request
        .header("authorization")
        .unwrap()
        .trim_start_matches("Bearer ")
        .split('.')
        .nth(index)
        .unwrap();
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(part).unwrap()).unwrap()
}

#[test]
fn routes_tokens_and_publishing_work_and_fail_closed() {
    let fixture = Fixture::start("dual");
    let mut workspace = Workspace::new();
    let broken = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
    let is_broken = broken.clone();
    let act = move |_: &Request| {
        if is_broken.load(std::sync::atomic::Ordering::Relaxed) {
            Act::Raw(String::new())
        } else {
            Act::Pass
        }
    };
    let (up, data_plane) = start(&mut workspace, "stack up", &fixture.url, act);
    let up = up.exits(0).stdout;
    let gateway = url_in(&up, "gateway");
    let route = url_in(&up, "mcp");

    let call = data_plane.seen().remove(0);
    assert!(
        call.is("tools/call")
            && call
                .head
                .starts_with(&format!("POST /contextforge-rs/servers/{SERVER}/mcp "))
    );
    let claims = token_part(&call, 1);
    assert_eq!(claims["scopes"]["server_id"], SERVER);
    assert!(
        (86_300..=86_400)
            .contains(&(claims["exp"].as_u64().unwrap() - claims["iat"].as_u64().unwrap()))
    );
    let read_route = format!(
        "EVAL \"return redis.call('get', redis.call('keys', '*UserConfig*{}')[1] or '')\" 0",
        claims["sub"].as_str().unwrap()
    );
    wait_for("the route in Redis", || {
        redis(&workspace, &read_route).contains(SERVER)
    });

    let token = call
        .header("authorization")
        .unwrap()
        .trim_start_matches("Bearer ");
    let answered = |url: &str| {
        let (status, head, _) = fetch("POST", url, token, INITIALIZE);
        (status, header(&head, MARKER).unwrap().to_owned())
    };
    assert_eq!(
        answered(&format!("{route}/?a=b")),
        (200, "dataplane".into())
    );
    assert!(
        data_plane
            .seen()
            .last()
            .unwrap()
            .head
            .contains(&format!("{SERVER}/mcp?a=b "))
    );
    assert_eq!(
        answered(&format!("{gateway}/mcp")),
        (200, "controlplane".into())
    );
    assert_eq!(fetch("GET", &format!("{gateway}/health"), "", "").0, 200);

    let head = format!("{token}\r\nMcp-Param-tenant_id: 1\r\nMcp-Param-a.b: 2");
    fetch("POST", &route, &head, INITIALIZE);
    let forwarded = data_plane.seen().pop().unwrap();
    assert_eq!(forwarded.header("mcp-param-tenant_id"), Some("1"));
    assert_eq!(forwarded.header("mcp-param-a.b"), Some("2"));
    workspace
        .run("probe")
        .says("Tested dataplane a script")
        .says("path of dataplane /")
        .says("nginx opens a new connection");

    broken.store(true, std::sync::atomic::Ordering::Relaxed);
    assert_eq!(answered(&route), (502, "nginx".into()));
    assert_eq!(
        answered(&format!("{gateway}/mcp")),
        (200, "controlplane".into())
    );
    workspace
        .run("probe")
        .exits(3)
        .says("HTTP 502 did not come from `dataplane`");
    workspace.kill_service("dataplane", "dataplane");
    workspace
        .run("probe")
        .exits(3)
        .says("the service `dataplane` of the dataplane lane is down");
    workspace.run("stack status").exits(1);
    workspace.run("stack down").exits(0);
    workspace.assert_no_processes();
    assert!(
        workspace
            .read(".integration/stacks/dataplane/stack.json")
            .contains("\"undo\": []")
    );
}

#[test]
fn a_data_plane_that_does_not_fit_is_diagnosed() {
    for (status, cause) in [
        (500, "schema mismatch"),
        (401, "refuses the token"),
        (400, "no route for this user"),
    ] {
        let mut workspace = Workspace::new();
        start(&mut workspace, "probe --standalone", "", move |_| {
            Act::Json(status, "no".into())
        })
        .0
        .exits(3)
        .says(cause);
        workspace.assert_no_processes();
    }
}

#[test]
fn a_fixture_without_the_tool_for_readiness_is_told_so() {
    let error = r#"{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"no such tool"}}"#;
    let refuse = move |_: &Request| Act::Json(200, error.into());
    start(&mut Workspace::new(), "probe --standalone", "", refuse)
        .0
        .exits(3)
        .says("must have the tool `test_simple_text`");
}

#[test]
fn a_gateway_that_never_calls_the_scenario_server_does_not_pass_as_a_client() {
    let fixture = Fixture::start("dual");
    let mut workspace = Workspace::new();
    let command = "conformance run --lane dataplane --standalone --server-era dual --scenario \
        http-standard-headers --bless";
    start(&mut workspace, command, &fixture.url, |_| Act::Pass)
        .0
        .exits(3)
        .says("the gateway never called");
    assert!(workspace.files("tests").is_empty());
}

#[test]
fn the_served_key_set_verifies_the_token() {
    use jsonwebtoken::{Algorithm, DecodingKey, Validation, jwk::JwkSet};
    let fixture = Fixture::start("dual");
    let mut workspace = Workspace::new();
    let (up, data_plane) = start(
        workspace.set("CF_TOKEN_SIGNING", "rs256"),
        "stack up --standalone",
        &fixture.url,
        |_| Act::Pass,
    );
    let url = format!(
        "{}/.well-known/cf-integration/jwks.json",
        url_in(&up.exits(0).stdout, "gateway")
    );
    let keys: JwkSet = serde_json::from_str(&fetch("GET", &url, "", "").2).unwrap();

    let call = data_plane.seen().remove(0);
    let key = DecodingKey::from_jwk(
        keys.find(token_part(&call, 0)["kid"].as_str().unwrap())
            .unwrap(),
    )
    .unwrap();
    let mut validation = Validation::new(Algorithm::RS256);
    validation.set_audience(&["mcpgateway-api"]);
    let token = call
        .header("authorization")
        .unwrap()
        .trim_start_matches("Bearer ");
    assert_eq!(
        jsonwebtoken::decode::<Value>(token, &key, &validation)
            .unwrap()
            .claims["iss"],
        "mcpgateway"
    );
}
