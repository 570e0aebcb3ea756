//! The docker runtime, as far as it goes without an engine.

use serde_json::Value;

use crate::support::Workspace;

fn without_docker() -> Workspace {
    let mut workspace = Workspace::new();
    workspace
        .set("DOCKER_HOST", "unix:///absent.sock")
        .set("PATH", "");
    workspace
}

fn config(workspace: &Workspace, options: &str) -> Value {
    serde_saphyr::from_str(
        &workspace
            .run(&format!("stack config {options}"))
            .exits(0)
            .stdout,
    )
    .unwrap()
}

#[test]
fn the_file_needs_no_engine_and_holds_no_secret() {
    let mut workspace = without_docker();
    workspace
        .set("JWT_SECRET_KEY", "a-secret-of-the-user")
        .set("PLATFORM_ADMIN_EMAIL", "$HOME@example.com");
    let file = config(&workspace, "--runtime docker");
    let gateway = &file["services"]["gateway"];
    assert_eq!(
        gateway["environment"]["JWT_SECRET_KEY"],
        "${CF_STACK_JWT_SECRET_KEY:-}"
    );
    assert_eq!(
        gateway["environment"]["PLATFORM_ADMIN_EMAIL"],
        "$$HOME@example.com"
    );
    assert_eq!(
        gateway["depends_on"]["postgres"]["condition"],
        "service_healthy"
    );
    for (name, service) in file["services"].as_object().unwrap() {
        assert!(service["ulimits"]["nofile"].as_u64() > Some(1024), "{name}");
        if ["jwks", "global-config"].contains(&name.as_str()) {
            assert_eq!(service["ports"], Value::Null, "{name}");
        } else {
            let published = service["ports"][0].as_str().unwrap();
            assert!(published.starts_with("127.0.0.1:"), "{name}");
        }
    }
    assert!(workspace.files("").is_empty());
}

#[test]
fn the_file_has_all_that_the_data_planes_image_needs() {
    let file = config(&without_docker(), "--topology dataplane --runtime docker");
    let services = &file["services"];
    let data_plane = &services["dataplane"];
    let keys = data_plane["environment"]["CONTEXTFORGE_DATA_PLANE_JWKS_URL"]
        .as_str()
        .unwrap();
    assert!(keys.starts_with("http://127.0.0.1:4446/"));
    assert_eq!(services["jwks"]["network_mode"], "service:dataplane");
    assert_eq!(data_plane["command"][0], "--cel-principal-extractor-path");
    assert_eq!(
        data_plane["depends_on"]["global-config"]["condition"],
        "service_completed_successfully"
    );
    let gateway = &services["gateway"];
    assert_eq!(gateway["environment"]["JWT_ALGORITHM"], "RS256");
    assert_eq!(gateway["environment"]["DB_POOL_SIZE"], "20");
    assert_eq!(gateway["healthcheck"]["test"][0], "NONE");
    assert_eq!(services["postgres"]["command"][1], "max_connections=800");
}

#[test]
fn image_settings_choose_docker_and_the_image() {
    let image = |settings: &[(&str, &str)], service: &str| {
        let mut workspace = without_docker();
        settings
            .iter()
            .for_each(|(name, value)| _ = workspace.set(name, value));
        let service = &config(&workspace, "")["services"][service];
        format!(
            "{} {} {}",
            service["image"], service["pull_policy"], service["platform"]
        )
        .replace('"', "")
    };
    assert_eq!(
        image(&[("CF_CONTROLPLANE_VERSION", "1.0")], "gateway"),
        "ghcr.io/ibm/mcp-context-forge:1.0 always null"
    );
    assert_eq!(
        image(
            &[
                ("CF_CONTROLPLANE_VERSION", "1.0"),
                ("CF_CONTROLPLANE_IMAGE", "mine")
            ],
            "gateway"
        ),
        "mine always null"
    );
    let published = "ghcr.io/contextforge-org/contextforge-data-plane:latest never linux/amd64";
    assert_eq!(
        image(&[("CF_DATAPLANE_PULL_POLICY", "Never")], "dataplane"),
        published
    );
    assert_eq!(
        image(
            &[
                ("CF_DATAPLANE_REF", "v1"),
                ("CF_DATAPLANE_LOCAL_IMAGE", "built")
            ],
            "dataplane"
        ),
        "built never null"
    );
}

#[test]
fn no_setting_is_ignored_in_silence() {
    for (name, value, instead) in [
        ("CONTROLPLANE_ENABLE_SSO", "true", "--overlay"),
        ("GATEWAY_REPLICAS", "3", "GUNICORN_WORKERS"),
        ("CF_CONFORMANCE_SERVER_ERA", "legacy", "--server-era"),
        ("CF_DATAPLANE_PULL_POLICY", "sometimes", "always or never"),
        (
            "MCP_CLI_BASE_URL",
            "https://gateway.invalid",
            "--runtime attach",
        ),
    ] {
        without_docker()
            .set(name, value)
            .run("stack config")
            .exits(2)
            .says(name)
            .says(instead);
    }
    without_docker()
        .set("CONTROLPLANE_ENABLE_SSO", "false")
        .set("GATEWAY_REPLICAS", "1")
        .run("stack config")
        .exits(0);
    without_docker()
        .set("GATEWAY_MEM_LIMIT", "1G")
        .run("stack config --runtime process")
        .exits(0)
        .says("no use for GATEWAY_MEM_LIMIT");
    without_docker()
        .set("CF_INTEGRATION_ROOT", ".")
        .run("stack config --runtime docker")
        .exits(2)
        .says("not a checkout");
}

/// Elsewhere this lane has no container.
#[cfg(target_os = "linux")]
#[test]
fn a_stopped_engine_is_named() {
    let workspace = without_docker();
    workspace
        .run("probe --lane fixture-direct --runtime docker")
        .exits(3)
        .says("the Docker engine does not answer");
    workspace.run("stack down").exits(0);
}
