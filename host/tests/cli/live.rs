//! `live` and its checkout, with a repository whose make targets write what pytest would.

use crate::support::Workspace;

fn makefile(cases: &str, exit: u8) -> String {
    let xml = format!(
        r#"<testsuites name="pytest"><testsuite name="pytest" tests="1" errors="0" failures="0">{cases}</testsuite></testsuites>"#
    );
    let healthy = r#"test -n "$$JWT_SECRET_KEY" && test -n "$$MCP_CLI_BASE_URL""#;
    format!(
        "test-mcp-protocol-e2e:\n\t{healthy}\n\teval file=$${{PYTEST_ADDOPTS#*=}}; echo '{xml}' \
         > $$file; exit {exit}\n"
    )
}

const PASSED: &str = r#"<testcase classname="a.Suite" name="good"/>"#;
const SKIPPED: &str =
    r#"<testcase classname="a.Suite" name="idle"><skipped message="no gateway"/></testcase>"#;
const FAILED: &str =
    r#"<testcase classname="a.Suite" name="bad"><failure message="wrong"/></testcase>"#;

#[test]
fn each_test_is_a_row_and_the_checkout_follows_upstream_until_it_is_edited() {
    let mut workspace = Workspace::new();
    // Attached, so that no gateway has to boot for each of these runs.
    let fixture = crate::support::Fixture::start("dual");
    workspace
        .set("CF_CONTROLPLANE_REPO", "upstream")
        .set("CF_RUNTIME", "attach")
        .set("MCP_CLI_BASE_URL", fixture.url.trim_end_matches("/mcp"));
    workspace
        .set("MCP_SERVER_ID", "own")
        .set("MCPGATEWAY_BEARER_TOKEN", "a-supplied-token")
        .set("JWT_SECRET_KEY", "a-supplied-key");
    let live = |workspace: &Workspace, group: &str| {
        workspace.run(&format!(
            "live --lane controlplane --group {group} --format json"
        ))
    };

    workspace.commit(
        "Makefile",
        &makefile(&format!("{PASSED}{SKIPPED}{FAILED}"), 1),
    );
    assert_eq!(
        live(&workspace, "mcp").exits(1).rows(),
        [
            "PASS mcp Suite::good",
            "SKIP mcp Suite::idle",
            "FAIL mcp Suite::bad"
        ]
    );
    live(&workspace, "rbac")
        .exits(3)
        .says("the make target `test-e2e` or `test-mcp-rbac`");
    let merged = makefile(PASSED, 0).replace("test-mcp-protocol-e2e", "test-e2e");
    workspace.commit("Makefile", &merged);
    assert_eq!(
        live(&workspace, "rbac").exits(0).rows(),
        ["PASS rbac Suite::good"]
    );
    live(&workspace, "all").says("the group rbac is `make test-e2e` too");
    workspace.commit("Makefile", &makefile(SKIPPED, 0));
    live(&workspace, "mcp").exits(3).says("skipped everything");
    workspace.commit("Makefile", &makefile(PASSED, 2));
    live(&workspace, "mcp").exits(3);
    let commit = workspace.commit("Makefile", &makefile(PASSED, 0));
    live(&workspace, "mcp").exits(0).says(&commit);

    let ours = ".integration/mcp-context-forge/Makefile";
    let edited = workspace.read(ours) + "# mine\n";
    workspace.write(ours, &edited);
    workspace.commit("Makefile", &makefile(FAILED, 1));
    live(&workspace, "mcp")
        .exits(0)
        .says("has edits, so it is used as it is");
    assert_eq!(workspace.read(ours), edited);

    workspace.shell(&format!(
        "git clone -q upstream theirs && git -C theirs checkout -q {commit}"
    ));
    live(workspace.set("CF_CONTROLPLANE_DIR", "theirs"), "mcp")
        .exits(0)
        .says("was not made by this tool");
    live(workspace.set("CF_CONTROLPLANE_REF", "main"), "mcp")
        .exits(3)
        .says("is not at `main`");
    assert_eq!(workspace.shell("git -C theirs rev-parse HEAD"), commit);
}
