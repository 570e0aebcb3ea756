//! `login`, against oidc-provider and the official runner's own providers.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock, OnceLock};

use serde_json::json;

use crate::support::mock::{Act, Mock, Request};
use crate::support::{
    BINARY, Fixture, Helper, REPOSITORY, Workspace, install_runner, installed, node,
};

/// The folder with the server and its packages.
static PROVIDER: LazyLock<PathBuf> = LazyLock::new(|| {
    install_runner();
    let source = Path::new(REPOSITORY).join("host/tests/servers/oauth");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("oauth");
    fs::create_dir_all(&folder).unwrap();
    for file in ["package.json", "package-lock.json", "server.mjs"] {
        fs::copy(source.join(file), folder.join(file)).unwrap();
    }
    let mut npm = Command::new("sh");
    npm.args([
        "-c",
        "PATH=$(dirname \"$0\"):$PATH npm ci --ignore-scripts --no-audit --prefer-offline",
    ])
    .arg(node());
    let output = npm.current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    folder
});

fn protected(fixture: &Fixture, token_seconds: u32) -> Helper {
    let script = PROVIDER.join("server.mjs");
    Helper::start(
        Command::new(node())
            .arg(script)
            .args([&fixture.url, &token_seconds.to_string()]),
        "url ",
    )
}

fn workspace() -> Workspace {
    let mut workspace = Workspace::new();
    let logins = workspace.path("logins").display().to_string();
    workspace
        .set("CF_LOGIN_DIR", logins)
        .set("BROWSER", "curl --location --cookie /dev/null");
    workspace
}

#[test]
fn a_login_serves_its_own_server_until_logout() {
    let fixture = Fixture::start("dual");
    let server = protected(&fixture, 3600);
    let workspace = workspace();
    let run = |command: &str| workspace.run(&format!("{command} --url {}", server.said));
    run("probe")
        .exits(3)
        .says(&format!("login --url {}`", server.said));
    run("login -vv")
        .exits(0)
        .says("code_challenge_method=S256")
        .never_says("eyJ");
    run("probe -vv")
        .exits(0)
        .says("PASS 2026-07-28 probe::url::auth_negative")
        .never_says("eyJ");
    run("conformance run --scenario tools-list").exits(0);
    let rows = run("scenario run --pack auth --format json")
        .exits(0)
        .rows();
    assert_eq!(
        rows.iter().filter(|row| row.starts_with("PASS")).count(),
        6,
        "{rows:?}"
    );

    for (path, text) in workspace.files("") {
        if text.contains("eyJ") {
            assert!(path.starts_with("logins"), "{}", path.display());
            assert_eq!(
                workspace
                    .path("")
                    .join(path)
                    .metadata()
                    .unwrap()
                    .permissions()
                    .mode()
                    & 0o777,
                0o600
            );
        }
    }
    let other = Mock::start(&fixture.url, |_| Act::Pass);
    workspace.run(&format!("list --url {}", other.url)).exits(0);
    assert!(
        other
            .seen()
            .iter()
            .all(|request| request.header("authorization").is_none())
    );

    run("logout").exits(0);
    assert!(workspace.files("logins").is_empty());
    run("probe").exits(3).says("wants a credential");
}

#[test]
fn a_token_is_renewed_in_the_middle_of_a_load_run() {
    let fixture = Fixture::start("dual");
    let server = protected(&fixture, 6);
    for (client, options, engine) in [
        ("desk", "", "native"),
        ("machine", "--client-credentials", "locust"),
    ] {
        let mut workspace = workspace();
        let login = format!(
            "login --url {} --client-id {client} --client-secret-env SECRET {options}",
            server.said
        );
        workspace
            .set("SECRET", "a-wrong-one")
            .run(&login)
            .exits(3)
            .says("invalid_client");
        workspace
            .set("SECRET", format!("Zq7-{client}-secret"))
            .run(&login)
            .exits(0)
            .never_says("Zq7");
        workspace
            .run(&format!(
                "load --url {} -u 1 -t 8s --engine {engine}",
                server.said
            ))
            .exits(0);
    }
}

#[test]
fn a_token_that_is_rejected_early_is_renewed_or_else_explained() {
    let fixture = Fixture::start("dual");
    let server = protected(&fixture, 3600);
    let workspace = workspace();
    workspace
        .run(&format!("login --url {}", server.said))
        .exits(0);
    let spoil = |fields: &[&str]| {
        let (path, text) = workspace.files("logins").pop_first().unwrap();
        let mut record: serde_json::Value = text.parse().unwrap();
        for field in fields {
            record["credentials"]["token_response"][field] = "revoked-meanwhile".into();
        }
        fs::write(workspace.path("logins").join(path), record.to_string()).unwrap();
    };
    spoil(&["access_token"]);
    workspace
        .run(&format!("list --url {}", server.said))
        .exits(0);
    spoil(&["access_token", "refresh_token"]);
    workspace
        .run(&format!("list --url {}", server.said))
        .exits(3)
        .says("cannot be renewed")
        .says("login --url");
}

#[test]
fn a_call_that_is_forbidden_says_what_to_do() {
    let fixture = Fixture::start("dual");
    let mock = Mock::start(&fixture.url, |request| {
        if request.is("tools/call") {
            Act::Json(403, String::new())
        } else {
            Act::Pass
        }
    });
    Workspace::new()
        .run(&format!("call test_simple_text --url {}", mock.url))
        .exits(1)
        .says("cf-integration login");
}

#[test]
fn the_client_passes_the_official_scenarios() {
    install_runner();
    let runner = installed(
        "conformance",
        "node_modules/@modelcontextprotocol/conformance/dist/index.js",
    )
    .unwrap();
    let workspace = workspace();
    workspace.write(
        "client.sh",
        format!("'{BINARY}' login --url \"$1\" && '{BINARY}' list --url \"$1\"\n"),
    );
    for scenario in [
        "metadata-var2",
        "scope-from-www-authenticate",
        "token-endpoint-auth-post",
        "resource-mismatch",
        "iss-wrong-issuer",
    ] {
        workspace.shell(&format!(
            "CF_LOGIN_DIR=$PWD/logins BROWSER='curl --location' '{}' '{}' client --scenario auth/{scenario} --command 'sh client.sh' >&2",
            node().display(),
            runner.display()
        ));
    }
}

/// A server whose documents are sound but for one field, and which takes the tokens that start so.
fn guarded(fixture: &Fixture, fault: (&'static str, &'static str), accepted: &'static str) -> Mock {
    let own_url = Arc::new(OnceLock::<String>::new());
    let url = own_url.clone();
    let mock = Mock::start(&fixture.url, move |request| {
        let url = url.wait();
        let origin = url.trim_end_matches("/mcp");
        let mut document = match request.head.split(' ').nth(1).unwrap() {
            _ if fault.0 == "all" && request.head.contains("well-known") => {
                return Act::Json(404, "{}".into());
            }
            "/.well-known/oauth-protected-resource/mcp" => {
                json!({ "resource": url, "authorization_servers": [origin] })
            }
            "/.well-known/oauth-authorization-server" => json!({
                "issuer": origin,
                "authorization_endpoint": url,
                "token_endpoint": url,
                "code_challenge_methods_supported": ["S256"],
            }),
            _ if request
                .header("authorization")
                .is_some_and(|value| value.starts_with(accepted)) =>
            {
                return Act::Pass;
            }
            _ => return Act::Json(401, "{}".into()),
        };
        if let Some(field) = document.pointer_mut(fault.0) {
            *field = fault.1.into();
        }
        Act::Json(200, document.to_string())
    });
    own_url.set(mock.url.clone()).unwrap();
    mock
}

#[test]
fn each_check_of_the_auth_pack_fails_for_its_own_reason() {
    const SOUND: (&str, &str) = ("/none", "");
    const TOKEN: &str = "Bearer head.claims.signature";
    const METADATA: &str = "its-oauth-metadata-can-be-used";
    let fixture = Fixture::start("dual");
    let mut workspace = Workspace::new();
    workspace.set("TOKEN", "head.claims.signature");
    for (fault, accepted, failing, said) in [
        (SOUND, TOKEN, None, "its-oauth-metadata"),
        (("all", ""), TOKEN, None, "does not offer OAuth"),
        (
            ("/resource", "http://127.0.0.1:1/mcp"),
            TOKEN,
            Some(METADATA),
            "/resource/is_its_own",
        ),
        (
            ("/authorization_servers/0", "ftp://127.0.0.1"),
            TOKEN,
            Some(METADATA),
            "/provider/problem",
        ),
        (
            ("/authorization_servers/0", "http://127.0.0.1:1"),
            TOKEN,
            None,
            "error: ",
        ),
        (
            ("/token_endpoint", "nowhere"),
            TOKEN,
            Some(METADATA),
            "`token_endpoint` is no URL",
        ),
        (
            ("/issuer", "http://127.0.0.1:1"),
            TOKEN,
            Some(METADATA),
            "/provider/is_its_own",
        ),
        (
            ("/code_challenge_methods_supported/0", "plain"),
            TOKEN,
            Some(METADATA),
            "S256",
        ),
        (
            SOUND,
            "Bearer head.claims.",
            Some("refuses-a-tampered-token"),
            "tampered",
        ),
    ] {
        let mock = guarded(&fixture, fault, accepted);
        let run = workspace.run(&format!(
            "scenario run --pack auth --url {} --bearer-env TOKEN --format json",
            mock.url
        ));
        let rows = run.says(said).rows();
        let failed: Vec<_> = rows
            .iter()
            .filter(|row| row.starts_with("FAIL"))
            .filter_map(|row| row.rsplit('/').next())
            .collect();
        assert_eq!(failed, Vec::from_iter(failing), "{fault:?}");
    }

    let trusting = Mock::start(&fixture.url, |request| {
        match request.header("authorization") {
            Some(value) if value == TOKEN || value.ends_with(".claims.") => Act::Pass,
            _ => Act::Json(401, "{}".into()),
        }
    });
    let run = workspace.run(&format!(
        "scenario run --filter unsigned --url {} --bearer-env TOKEN",
        trusting.url
    ));
    run.exits(1)
        .says("FAIL 2026-07-28 scenario::url::auth/refuses-an-unsigned-token");
}

#[test]
fn a_crash_on_a_tampered_token_is_no_refusal() {
    let fixture = Fixture::start("dual");
    let fragile = Mock::start(&fixture.url, |request| {
        match request.header("authorization") {
            Some("Bearer head.claims.signature") => Act::Pass,
            _ => Act::Json(500, "{}".into()),
        }
    });
    Workspace::new()
        .set("TOKEN", "head.claims.signature")
        .run(&format!(
            "scenario run --filter tampered --url {} --bearer-env TOKEN",
            fragile.url
        ))
        .exits(1)
        .says("FAIL 2026-07-28 scenario::url::auth/refuses-a-tampered-token");
}

/// A provider that lists neither PKCE nor a way for clients to log in, and answers with `token`.
fn bare_provider(token: fn(&Request) -> Act) -> Mock {
    Mock::start("http://127.0.0.1:1/mcp", move |request| {
        let origin = format!("http://{}", request.header("host").unwrap());
        let document = match request.head.split(' ').nth(1).unwrap() {
            "/token" => return token(request),
            "/.well-known/oauth-protected-resource/mcp" => {
                json!({ "resource": format!("{origin}/mcp"), "authorization_servers": [origin] })
            }
            "/.well-known/oauth-authorization-server" => json!({
                "issuer": origin,
                "authorization_endpoint": format!("{origin}/authorize"),
                "token_endpoint": format!("{origin}/token"),
            }),
            _ => return Act::Json(401, "{}".into()),
        };
        Act::Json(200, document.to_string())
    })
}

#[test]
fn a_login_that_would_be_unsafe_or_useless_is_refused_and_shows_no_secret() {
    const AS_MACHINE: &str = "--client-credentials --client-secret-env SECRET";
    let mut workspace = workspace();
    workspace.set("SECRET", "made-up-client-secret");
    let log_in = |provider: Mock, options: &str| {
        workspace
            .run(&format!(
                "login --url {} --client-id id {options}",
                provider.url
            ))
            .exits(3)
    };

    let quoting = |request: &Request| {
        let header = request.header("authorization");
        Act::Json(
            400,
            json!({ "error": "invalid_client", "error_description": header }).to_string(),
        )
    };
    log_in(bare_provider(quoting), "").says("without PKCE");
    log_in(bare_provider(quoting), AS_MACHINE).says("Basic ********");

    let bound = |_: &Request| {
        Act::Json(
            200,
            json!({ "access_token": "a-token", "token_type": "DPoP" }).to_string(),
        )
    };
    log_in(bare_provider(bound), AS_MACHINE).says("only bearer tokens");
    assert!(workspace.files("logins").is_empty());
}
