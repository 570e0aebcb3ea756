//! A real engine, real Compose and a real registry, as `.ci/with-docker` provides them.

use std::net::TcpListener;
use std::sync::Once;

use crate::support::{BINARY, REPOSITORY, Workspace};

const PROBE: &str = "probe --lane controlplane --protocol-version legacy";

const ENTRY_POINT: &str = r#"ENTRYPOINT ["/program"]"#;

pub fn registry() -> Option<String> {
    std::env::var("CF_TEST_REGISTRY").ok()
}

fn build(tag: &str, program: &str, start: &str) {
    let context = Workspace::new();
    context.write(
        "Dockerfile",
        format!("FROM cf-test/base\nCOPY program /\n{start}\n"),
    );
    context.shell(&format!(
        "cp '{program}' program && DOCKER_BUILDKIT=0 docker build --quiet --tag {tag} ."
    ));
}

pub fn workspace() -> Workspace {
    // Our fixture has Fast Time's two harmless tools, and stands in for it.
    static SERVER: Once = Once::new();
    SERVER.call_once(|| {
        build(
            "cf-test/server",
            BINARY,
            "CMD exec /program fixture serve --host 0.0.0.0 --port ${PORT:-9080} --allow-host fast-time-server \
             --allow-host fast-test-server",
        )
    });
    let mut workspace = Workspace::new();
    workspace
        .set("CF_CONTROLPLANE_IMAGE", "cf-test/gateway")
        .set("CF_CONTROLPLANE_PULL_POLICY", "never");
    workspace
        .set("CF_POSTGRES_IMAGE", "cf-test/postgres")
        .set("CF_FAST_TIME_EXPECTED_IMAGE", "cf-test/server");
    workspace
        .set("CF_REDIS_IMAGE", "cf-test/base")
        .set("CF_NGINX_IMAGE", "cf-test/base");
    workspace
}

fn project(workspace: &Workspace, lane: &str) -> String {
    let config = workspace
        .run(&format!("stack config --topology {lane} --runtime docker"))
        .exits(0)
        .stdout;
    config
        .lines()
        .find_map(|line| line.strip_prefix("name: "))
        .unwrap()
        .into()
}

/// How many containers, networks and volumes a project has.
fn holdings(workspace: &Workspace, project: &str) -> [usize; 3] {
    let count = |list| {
        workspace
            .shell(&format!(
                "docker {list} --quiet --filter label=com.docker.compose.project={project}"
            ))
            .lines()
            .count()
    };
    ["ps --all", "network ls", "volume ls"].map(count)
}

pub fn a_stack_comes_up_serves_every_command_and_goes_down() {
    let workspace = workspace();
    let project = project(&workspace, "controlplane");
    workspace.write(
        "overlay.yml",
        "services:\n  gateway:\n    labels:\n      mine: ${LABEL}\n",
    );
    workspace.write(".env", "LABEL=from-the-overlay\n");
    workspace
        .run("stack up --topology controlplane --overlay overlay.yml")
        .exits(0);
    let ours = format!(
        "docker ps --filter label=com.docker.compose.project={project} --format '{{{{.Ports}}}} \
         {{{{.Labels}}}}'"
    );
    let containers = workspace.shell(&ours);
    assert!(
        containers.contains("mine=from-the-overlay")
            && containers
                .lines()
                .all(|line| line.contains("127.0.0.1:") && !line.contains("0.0.0.0"))
    );

    let config = workspace
        .run("stack config --topology controlplane --overlay overlay.yml")
        .exits(0)
        .says("mine")
        .never_says(&workspace.secret("JWT_SECRET_KEY"));
    workspace.write("printed.yml", config.stdout);
    workspace.shell("docker-compose --file printed.yml config --quiet");
    workspace
        .run("stack status")
        .exits(0)
        .says("postgres         running");
    workspace
        .run("stack logs cf-controlplane")
        .exits(0)
        .says("gateway | ")
        .never_says(&workspace.secret("POSTGRES_PASSWORD"));
    workspace
        .run(PROBE)
        .exits(0)
        .says("fast_time_")
        .says("runtime docker")
        .never_says("Start the");
    workspace
        .run("debug inspect --lane controlplane")
        .exits(0)
        .says("fast_time_echo");
    for engine in ["native", "locust"] {
        workspace
            .run(&format!(
                "load --lane controlplane --protocol-version legacy --smoke \
            --run-time 1s --engine {engine}"
            ))
            .exits(0);
    }
    let token = workspace.run("debug token --kind scoped").exits(0).stdout;

    workspace.run("stack down").exits(0);
    assert_eq!(holdings(&workspace, &project), [0, 0, 1]);
    workspace
        .run("stack logs --topology controlplane gateway")
        .exits(0)
        .says("gateway | ");
    // The image has an older release than the embedded baselines.
    workspace
        .run("conformance run --lane controlplane -C 2025-11-25 --server-era dual --bless")
        .exits(0)
        .says("PASS 2025-11-25/dual server::built-in-data-plane::tools-call-with-progress");
    let mut workspace = workspace;
    workspace
        .set("MCPGATEWAY_BEARER_TOKEN", token.trim())
        .run(PROBE)
        .exits(0);
    workspace.run("stack down --volumes").exits(0);
    assert_eq!(holdings(&workspace, &project), [0, 0, 0]);
}

pub fn what_is_not_ours_survives() {
    let workspace = workspace();
    let ours = project(&workspace, "fixture-direct");
    let theirs = "services:\n  fixture:\n    image: cf-test/base\n    command: sleep 600\n    volumes: [data:/data]\nvolumes:\n  data:\n";
    workspace.write("theirs.yml", theirs);
    let compose = format!("docker-compose --project-name {ours}-too --file theirs.yml");
    workspace.shell(&format!("{compose} up --detach"));

    // Killed outright, so that `down` has something of ours to sweep.
    let mut running = workspace.start("conformance run --lane fixture-direct --runtime docker");
    running.wait_for_stderr("⠋ Run");
    drop(running);
    assert_eq!(holdings(&workspace, &ours), [1, 1, 0]);
    workspace
        .run("stack down --topology all --volumes")
        .exits(0);
    assert_eq!(
        [
            holdings(&workspace, &ours),
            holdings(&workspace, &format!("{ours}-too"))
        ],
        [[0, 0, 0], [1, 1, 1]]
    );
    workspace.shell(&format!("{compose} down --volumes --timeout 0"));
}

pub fn an_overlay_builds_its_own_services_and_no_others() {
    let workspace = workspace();
    workspace.write(
        "mine/Dockerfile",
        "FROM cf-test/base\nCMD echo built here; sleep 600\n",
    );
    workspace.write("own.yml", "services:\n  gateway:\n    build: mine\n");
    workspace
        .run(&format!("{PROBE} --overlay own.yml"))
        .exits(2)
        .says("cannot give `gateway` a `build`");
    workspace.write("own.yml", "services:\n  helper:\n    build: mine\n");
    workspace
        .run("stack up --topology fixture-direct --overlay own.yml")
        .exits(0);
    workspace
        .run("stack logs helper")
        .exits(0)
        .says("built here");
}

pub fn a_stack_is_not_forgotten_when_the_engine_changes() {
    let mut workspace = workspace();
    let own = std::env::var("DOCKER_HOST").unwrap();
    let project = project(&workspace, "fixture-direct");
    let other = format!("unix://{}", workspace.path("absent").display());
    workspace.write(
        ".env",
        format!("DOCKER_HOST={other}\nDOCKER_CONFIG=/absent\n"),
    );
    workspace
        .run("stack up --topology fixture-direct --runtime docker")
        .exits(0);
    workspace
        .set("DOCKER_HOST", other)
        .run("stack down")
        .exits(3)
        .says(&format!("DOCKER_HOST={own}"));
    workspace.set("DOCKER_HOST", own).run("stack down").exits(0);
    assert_eq!(holdings(&workspace, &project), [0, 0, 0]);
}

pub fn the_live_suites_find_both_sample_servers() {
    let mut workspace = workspace();
    let gateway = format!(
        "docker exec {}-gateway-1",
        project(&workspace, "controlplane")
    );
    let database = gateway.replace("gateway-1", "postgres-1");
    let checks = format!(
        "{gateway} getent hosts fast_time_server && {database} sh -c \
         'PGPASSWORD=$$POSTGRES_PASSWORD psql -h 127.0.0.1 -U postgres mcp -c \"select name from tools\"' | grep fast-test-echo"
    );
    let xml = r#"<testsuites><testsuite name="a" tests="1" errors="0" failures="0"><testcase name="b"/></testsuite></testsuites>"#;
    workspace.commit(
        "Makefile",
        &format!(
            "test-mcp-rbac:\n\t{checks}\n\teval \
        file=$${{PYTEST_ADDOPTS#*=}}; echo '{xml}' > $$file\n"
        ),
    );
    workspace
        .set("CF_CONTROLPLANE_REPO", "upstream")
        .run("live --lane controlplane --group rbac")
        .exits(0);
}

pub fn faults_give_their_cause_and_the_log() {
    let mut workspace = workspace();
    let sick = "    entrypoint: [sh, -c, 'echo feeling ill; sleep 600']\n    healthcheck: {test: \
        [CMD, 'false'], interval: 200ms, retries: 1}\n";
    for service in ["postgres", "gateway"] {
        workspace.write("sick.yml", format!("services:\n  {service}:\n{sick}"));
        workspace
            .run(&format!("{PROBE} --overlay sick.yml"))
            .exits(3)
            .says(&format!("`{service}`"))
            .says("unhealthy")
            .says("| feeling ill");
    }
    workspace.write(
        "sick.yml",
        "services:\n  gateway:\n    command: [sh, -c, 'echo last words; exit 4']\n",
    );
    workspace
        .run(&format!("{PROBE} --overlay sick.yml"))
        .exits(3)
        .says("Exited (4)")
        .says("| last words");

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    workspace
        .set("NGINX_PORT", taken.local_addr().unwrap().port())
        .run(PROBE)
        .exits(3)
        .says("is in use");
    workspace
        .set("NGINX_PORT", "")
        .set("CF_CONTROLPLANE_IMAGE", "cf-test/absent")
        .run(PROBE)
        .exits(3)
        .says("cf-test/absent for `gateway` is absent")
        .never_says("is down");
    assert_eq!(
        holdings(&workspace, &project(&workspace, "controlplane"))[..2],
        [0, 0]
    );
}

pub fn the_image_is_that_of_the_newest_commit_that_has_one() {
    let mut workspace = workspace();
    let repository = format!("{}/gateway", registry().unwrap());
    workspace
        .set("CF_CONTROLPLANE_IMAGE", "")
        .set("CF_CONTROLPLANE_IMAGE_REPOSITORY", &repository)
        .set("CF_CONTROLPLANE_REPO", "upstream");
    // It ends at once, and says which image it is. That is enough to see what was chosen.
    let image = format!(
        "{repository}:{}",
        workspace.commit("file", &workspace.path("").display().to_string())
    );
    workspace.write(
        "tiny/Dockerfile",
        "FROM scratch\nCOPY . /\nCMD [\"/bin/echo\", \"the published one\"]\n",
    );
    workspace.shell("cp --parents -L /bin/echo $(ldd /bin/echo | grep -o '/[^ ]*') tiny");
    workspace.shell(&format!(
        "DOCKER_BUILDKIT=0 docker build --quiet --tag {image} tiny && \
        docker push {image} && docker rmi {image}"
    ));

    workspace
        .run(PROBE)
        .exits(3)
        .says(&format!("the engine has no image {image}"));
    assert_eq!(
        workspace.shell(&format!("docker images --quiet {image}")),
        ""
    );
    workspace
        .set("CF_CONTROLPLANE_PULL_POLICY", "always")
        .run(PROBE)
        .exits(3)
        .says("| the published one");
    workspace.commit("file", "newer");
    let unpublished = workspace.commit("file", "newest");
    workspace
        .run(PROBE)
        .exits(3)
        .says(&format!("no image of commit {unpublished:.12}"))
        .says("which is 2 before it")
        .says("| the published one");
    workspace
        .set("CF_CONTROLPLANE_REF", &unpublished)
        .run(PROBE)
        .exits(3)
        .says(&format!("has no image {repository}:{unpublished}"))
        .never_says("the published one");
    let closed = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    workspace
        .set("CF_CONTROLPLANE_REF", "")
        .set(
            "CF_CONTROLPLANE_IMAGE_REPOSITORY",
            format!("{closed}/gateway"),
        )
        .run(PROBE)
        .exits(3)
        .says("the registry does not say")
        .never_says("has no image");
    workspace.shell(&format!("docker rmi {image}"));
}

pub fn a_source_build_happens_once_for_each_commit() {
    let mut workspace = workspace();
    let tag = format!("cf-test/built:{}", std::process::id());
    workspace
        .set("CF_DATAPLANE_REPO", "upstream")
        .set("CF_DATAPLANE_REF", "main")
        .set("CF_DATAPLANE_LOCAL_IMAGE", &tag);
    let commit = |workspace: &Workspace, words| {
        workspace.commit(
            "docker/Dockerfile",
            &format!("FROM cf-test/base\nCMD echo {words}\n"),
        )
    };
    let probe = "probe --standalone";
    let built = format!("Build {tag}");

    commit(&workspace, "first");
    workspace
        .set("CF_COMPOSE_BUILD", "false")
        .run(probe)
        .exits(3)
        .says("is absent");
    workspace
        .set("CF_COMPOSE_BUILD", "auto")
        .run(probe)
        .exits(3)
        .says(&built)
        .says("| first");
    workspace
        .run(probe)
        .exits(3)
        .never_says(&built)
        .says("| first");
    commit(&workspace, "second");
    workspace.run(probe).exits(3).says(&built).says("| second");
    workspace
        .set("CF_COMPOSE_BUILD", "true")
        .run(probe)
        .exits(3)
        .says(&built);
    workspace.shell(&format!("docker rmi {tag}"));
}

pub fn another_fixture_runs_from_its_image() {
    let mut workspace = workspace();
    let run = workspace
        .set("CF_FIXTURE_IMAGE", "cf-test/server")
        .run("conformance run --lane fixture-direct");
    run.exits(0)
        .says("fixture cf-test/server")
        .says("PASS 2026-07-28/modern server::fixture-direct::dns-rebinding-protection");
}

pub fn a_lane_of_the_project_file_runs_its_image_and_is_measured() {
    let workspace = workspace();
    let lane = serde_json::json!({
        "image": "cf-test/base",
        "port": 8080,
        "command": "python3 proxy.py {port} {backend}",
        "files": { "proxy.py": include_str!("../servers/proxy.py").replace("127.0.0.1", "{host}") },
        "env": { "TOKEN": "{secret}", "OTHER_TOKEN": "{secret:other}", "PREFIX": "" },
        "bearer": "{secret}",
    });
    workspace.write("cf-integration.yml", format!("lanes: {{ proxy: {lane} }}"));
    workspace
        .run("load --lane proxy --users 2 --run-time 12s --max-memory-growth 100MiB")
        .exits(0)
        .says("PASS proxy memory")
        .says("  gateway ")
        .says("runtime docker");
}

pub fn the_data_plane_passes_its_gate_in_both_directions() {
    build(
        "cf-test/data-plane",
        &crate::dataplane::program().unwrap().display().to_string(),
        ENTRY_POINT,
    );
    let mut workspace = workspace();
    workspace
        .set("CF_DATAPLANE_IMAGE", "cf-test/data-plane")
        .set("CF_DATAPLANE_PULL_POLICY", "never");
    // The control plane's image is too old for route maps.
    workspace.set("CF_STANDALONE", crate::dataplane::has_route_maps());
    workspace.run("stack up").exits(0);
    workspace.run("probe --protocol-version legacy").exits(0);
    workspace
        .run("conformance run --lane dataplane")
        .exits(0)
        .says("PASS 2026-07-28/modern client::external-data-plane::tools_call");
}

pub fn a_data_plane_with_route_maps_finds_its_keys_and_settings() {
    let stand_in = format!("{REPOSITORY}/host/tests/servers/data_plane.py");
    build("cf-test/stand-in", &stand_in, ENTRY_POINT);
    let mut workspace = workspace();
    workspace
        .set("CF_DATAPLANE_IMAGE", "cf-test/stand-in")
        .set("CF_DATAPLANE_PULL_POLICY", "never");
    let printed = workspace.run("stack config --topology dataplane").exits(0);
    workspace.write("printed.yml", printed.stdout);
    workspace.shell("docker-compose --file printed.yml config --quiet");

    workspace.run("stack up --standalone").exits(0);
    workspace
        .run("probe --standalone")
        .exits(0)
        .says("with a key set and route maps")
        .says("PASS 2026-07-28 probe::external-data-plane::tool_call");
    workspace
        .run("stack status")
        .exits(0)
        .says("jwks             running");
    workspace.run("stack down").exits(0);
    // The image of the control plane does not say its age until it runs.
    workspace
        .run("probe")
        .exits(3)
        .says("cannot decode the routes that control plane 1.0.7");
    assert_eq!(
        holdings(&workspace, &project(&workspace, "dataplane"))[..2],
        [0, 0]
    );
}
