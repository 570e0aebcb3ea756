//! What stands between a client and a real server: proxies, TLS, compression and balancers.

use std::io::Write;
use std::process::Command;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use serde_json::json;

use crate::support::mock::{Act, Mock, Request, tool};
use crate::support::{BINARY, Fixture, Helper, REPOSITORY, Workspace};

/// Each has its own way to the network.
const COMMANDS: [&str; 4] = [
    "probe",
    "conformance run --scenario tools-list",
    "load -u 2 -t 300ms",
    "load -u 2 -t 1s --engine locust",
];
/// The fixture answers only to its own names.
const AS_LOCAL: &str = "--header 'Host: localhost'";

fn port_of(url: &str) -> &str {
    url.split([':', '/']).nth(4).unwrap()
}

fn front_end(workspace: &Workspace, port: &str, certificate: &[&str]) -> Helper {
    let mut command = Command::new("python3");
    command
        .arg(format!("{REPOSITORY}/host/tests/servers/front_end.py"))
        .arg(port);
    Helper::start(
        command.args(certificate.iter().map(|file| workspace.path(file))),
        "",
    )
}

fn make_certificate(workspace: &Workspace, name: &str, options: &str) {
    workspace.shell(&format!(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 \
         -subj /CN={name} -keyout {name}.key -out {name}.pem {options}"
    ));
}

/// Installs the tools, which proxies and certificates of the tests' own would keep from working.
fn workspace_with_tools(fixture: &Fixture) -> Workspace {
    let workspace = Workspace::new();
    for command in COMMANDS {
        workspace
            .run(&format!("{command} --url {}", fixture.url))
            .exits(0);
    }
    workspace
}

#[test]
fn a_proxy_is_used_but_never_for_loopback() {
    let fixture = Fixture::start("dual");
    let proxy = Mock::start(&fixture.url, |_| Act::Pass);
    let mut workspace = workspace_with_tools(&fixture);
    workspace.set(
        "http_proxy",
        format!("http://me:Zq7-proxy@127.0.0.1:{}", port_of(&proxy.url)),
    );
    workspace.set("no_proxy", "").set("NO_PROXY", "");
    workspace
        .run(&format!("probe --url {}", fixture.url))
        .exits(0);
    assert!(proxy.seen().is_empty());

    for command in &COMMANDS[1..] {
        workspace
            .run(&format!(
                "{command} -vv --url http://mcp.invalid/mcp {AS_LOCAL}"
            ))
            .exits(0)
            .never_says("Zq7");
    }
    for request in proxy.seen() {
        assert_eq!(
            request.head.split(' ').nth(1),
            Some("http://mcp.invalid/mcp")
        );
        assert_eq!(
            request.header("proxy-authorization"),
            Some("Basic bWU6WnE3LXByb3h5")
        );
    }
}

#[test]
fn a_certificate_is_trusted_only_as_the_user_says_and_through_a_tunnel_too() {
    let fixture = Fixture::start("dual");
    let mut workspace = workspace_with_tools(&fixture);
    let names = "-addext subjectAltName=IP:127.0.0.1,DNS:mcp.invalid";
    make_certificate(&workspace, "ca", "");
    make_certificate(
        &workspace,
        "leaf",
        &format!("{names} -addext basicConstraints=CA:FALSE -CA ca.pem -CAkey ca.key"),
    );
    make_certificate(&workspace, "own", names);

    for (served, trusted) in [("leaf", "ca.pem"), ("own", "own.pem")] {
        let tls = front_end(
            &workspace,
            port_of(&fixture.url),
            &[&format!("{served}.pem"), &format!("{served}.key")],
        );
        let url = format!("https://127.0.0.1:{}/mcp", tls.said);
        let other = if served == "own" { "ca.pem" } else { "own.pem" };
        workspace.set("SSL_CERT_FILE", workspace.path(other).display().to_string());
        workspace
            .run(&format!("probe --url {url}"))
            .exits(3)
            .says("certificate")
            .says("SSL_CERT_FILE");

        workspace.set(
            "SSL_CERT_FILE",
            workspace.path(trusted).display().to_string(),
        );
        for command in COMMANDS {
            workspace.run(&format!("{command} --url {url}")).exits(0);
        }
        let misnamed = url.replace("127.0.0.1", "localhost");
        workspace
            .run(&format!("probe --url {misnamed}"))
            .exits(3)
            .says("certificate");

        let proxy = front_end(&workspace, &tls.said, &[]);
        workspace.set("no_proxy", "").set("NO_PROXY", "");
        workspace.set(
            "https_proxy",
            format!("http://me:Zq7-proxy@127.0.0.1:{}", proxy.said),
        );
        for command in &COMMANDS[1..] {
            workspace
                .run(&format!(
                    "{command} --url https://mcp.invalid/mcp {AS_LOCAL}"
                ))
                .exits(0);
        }
    }
}

fn compressed(encoding: &str, content_type: &str, body: &[u8]) -> Act {
    let mut encoded = Vec::new();
    let mut encoder: Box<dyn Write> = match encoding {
        "gzip" => Box::new(GzEncoder::new(&mut encoded, Compression::fast())),
        _ => Box::new(ZlibEncoder::new(&mut encoded, Compression::fast())),
    };
    encoder.write_all(body).unwrap();
    drop(encoder);
    let head = format!(
        "HTTP/1.1 200 OK\r\ncontent-type: {content_type}\r\ncontent-encoding: {encoding}\r\n\
         connection: close\r\ncontent-length: {}\r\n\r\n",
        encoded.len()
    );
    Act::Bytes([head.as_bytes(), &encoded].concat())
}

#[test]
fn a_compressed_reply_is_decoded_masked_and_bounded() {
    let fixture = Fixture::start("dual");
    let mock = Mock::start(&fixture.url, |request| {
        if request.is("tools/list") {
            let mut echo = tool("echo");
            echo["description"] = "Zq7-token".into();
            return compressed(
                "deflate",
                "application/json",
                request.result(json!({ "tools": [echo] })).as_bytes(),
            );
        }
        match request.json["params"]["name"].as_str() {
            Some("echo") => {
                let event = format!("data: {}\n\n", request.text(request.message()));
                compressed("gzip", "text/event-stream", event.as_bytes())
            }
            Some("bomb") => compressed("gzip", "application/json", &vec![b' '; 33 << 20]),
            _ => Act::Pass,
        }
    });
    let workspace = Workspace::new();
    let target = format!("--url {} --header 'X-Key: Zq7-token'", mock.url);
    for command in COMMANDS {
        workspace
            .run(&format!("{command} -vv {target}"))
            .exits(0)
            .never_says("Zq7");
    }
    assert!(
        workspace
            .files("")
            .values()
            .all(|text| !text.contains("Zq7"))
    );
    workspace
        .run(&format!("call bomb --kind tool {target}"))
        .exits(3)
        .says("larger than the limit");
}

#[test]
fn each_session_returns_the_cookie_of_its_own_replica() {
    let session = |request: &Request| request.header("mcp-session-id").map(String::from);
    let mock = Mock::start("", move |request| {
        let reply = |status, headers: &str, body: String| {
            let length = body.len();
            Act::Raw(format!(
                "HTTP/1.1 {status} X\r\n{headers}content-type: application/json\r\n\
                 connection: close\r\ncontent-length: {length}\r\n\r\n{body}"
            ))
        };
        if request.is("initialize") && request.header("cookie") == Some("mine=1") {
            let id: u32 = rand::random();
            let info = json!({ "name": "balanced", "version": "1" });
            let result = json!({ "protocolVersion": "2025-11-25", "capabilities": { "tools": {} }, "serverInfo": info });
            return reply(
                200,
                &format!("mcp-session-id: {id}\r\nset-cookie: node={id}; Path=/\r\n"),
                request.result(result),
            );
        }
        let expected = session(request).map(|id| format!("mine=1; node={id}"));
        match request.json["method"].as_str() {
            _ if request.header("cookie").is_none() => reply(401, "", String::new()),
            _ if request.header("cookie") != expected.as_deref() => reply(404, "", String::new()),
            Some("tools/list") => {
                let mut echo = tool("echo");
                echo["description"] = "Repeats it.".into();
                reply(200, "", request.result(json!({ "tools": [echo] })))
            }
            Some("tools/call") => reply(200, "", request.text(request.message())),
            Some(_) => reply(202, "", String::new()),
            None => reply(405, "", String::new()),
        }
    });
    for command in COMMANDS {
        Workspace::new()
            .run(&format!(
                "{command} --url {} -p legacy --header 'Cookie: mine=1'",
                mock.url
            ))
            .exits(0);
    }
}

#[test]
fn a_port_that_opens_before_the_server_is_ready_is_waited_for() {
    let workspace = Workspace::new();
    workspace.write(
        "early.py",
        "import http.server, sys\n\
         class Early(http.server.BaseHTTPRequestHandler):\n    \
             do_GET = do_POST = lambda self: self.send_error(503)\n\
         with http.server.HTTPServer(('127.0.0.1', int(sys.argv[1])), Early) as server:\n    \
             for _ in range(3): server.handle_request()\n",
    );
    let command = format!("python3 early.py {{port}} && {BINARY} fixture serve --port {{port}}");
    workspace
        .run(&format!(
            "probe --url http://127.0.0.1:{{port}}/mcp --server-command '{command}'"
        ))
        .exits(0);
}
