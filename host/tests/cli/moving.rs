//! The command line of the earlier tool, and a first run.

use serde_json::json;

use crate::support::Workspace;

#[test]
fn aliases_and_short_flags_work() {
    let workspace = Workspace::new();
    workspace
        .run("p -l fixture-direct -p legacy")
        .exits(0)
        .says("PASS 2025-11-25");
    workspace
        .run("v -l fixture-direct -g protocol -p modern")
        .exits(0);
    let options = "-l fixture-direct -C 2025-11-25 -e dual -r raw -o out --scenario ping";
    workspace
        .run(&format!("c r {options} -b blessed -B"))
        .exits(0);
    assert!(
        workspace
            .path("blessed/2025-11-25/dual/fixture-direct.yml")
            .exists()
    );
    workspace.run("c p -r raw -o again").exits(0).says("again");
    workspace
        .run("c r -l fixture-direct --protocol-version legacy -e dual --scenario ping")
        .exits(0);
    workspace
        .run("s u -l fixture-direct -f -p modern")
        .exits(0)
        .says("--protocol-version has no effect");
    workspace
        .run("s s -l fixture-direct")
        .exits(0)
        .says("running");
    workspace.run("s l -l fixture-direct").exits(0);
    workspace.run("s c -l fixture-direct").exits(0);
    workspace
        .run("d t -k scoped -i some")
        .exits(3)
        .says("this lane has no tokens");
    workspace
        .run("d i -l fixture-direct -m prompts/list")
        .exits(0)
        .says("test_simple_prompt");
    workspace.run("s d -v").exits(0);
    workspace.assert_no_processes();
}

#[test]
fn an_option_without_effect_says_so() {
    let mut workspace = Workspace::new();
    let names = [
        "CF_CONFORMANCE_IMAGE",
        "CF_OBSERVABILITY_UI_PORT",
        "IMAGE_LOCAL",
    ];
    for name in names {
        workspace.set(name, "1");
    }
    let mut run = workspace
        .run("l r -l fixture-direct -c modern -S -t 300ms -w 1 -o -i")
        .exits(0);
    for name in names
        .into_iter()
        .chain(["--observability", "--isolate-cpus"])
    {
        run = run.says(&format!("{name} has no effect"));
    }
    assert!(
        workspace
            .path(".integration/reports/load/modern/fixture-direct/locust/run.json")
            .exists()
    );
    workspace
        .set("CF_CONTROLPLANE_PACKAGE", "./absent")
        .run("l r -l builtin -m 1G --runtime process")
        .says("no use for GATEWAY_MEM_LIMIT");
}

#[test]
fn the_server_era_is_that_of_the_option() {
    let workspace = Workspace::new();
    workspace.run("stack up -l fixture-direct").exits(0);
    for command in ["probe", "scenario run --pack catalogs"] {
        let line = format!("{command} -l fixture-direct");
        assert_ne!(workspace.run(&format!("{line} -e legacy")).code, 0);
        workspace
            .run(&format!("{line} -e legacy -p legacy"))
            .exits(0)
            .says("server era legacy");
        workspace.run(&line).exits(0);
    }
    workspace
        .run("debug inspect -l fixture-direct -e legacy")
        .exits(0)
        .says("echo");
    workspace
        .run("debug inspect -l fixture-direct -e modern")
        .exits(0)
        .says("echo");
}

/// Compose is there, and no engine.
fn with_idle_compose() -> Workspace {
    let mut workspace = Workspace::new();
    workspace.write("bin/docker-compose", "#!/bin/sh\necho 2.30.0\n");
    workspace.shell("chmod +x bin/docker-compose");
    let path = workspace.path("bin");
    workspace
        .set("PATH", path.display())
        .set("DOCKER_HOST", "unix:///absent.sock");
    workspace
}

#[test]
fn without_an_engine_the_message_has_a_command_that_runs() {
    let workspace = with_idle_compose();
    for (line, offered) in [
        ("probe", "probe --lane controlplane\n"),
        ("c r -c dual", "c r --lane controlplane -c dual\n"),
        (
            "--runtime process stack up",
            "--runtime process stack up --lane controlplane\n",
        ),
        (
            "debug inspect --tool-name 'a b'",
            "debug inspect --lane controlplane --tool-name 'a b'\n",
        ),
        ("live", "live --lane controlplane\n"),
    ] {
        workspace.run(line).exits(3).says(offered);
    }
    assert!(!workspace.path(".integration").exists());
    workspace
        .run("doctor")
        .says("PASS doctor compose")
        .says("SKIP doctor docker");
    workspace.run("probe --lane fixture-direct").exits(0);
}

#[test]
fn the_ref_of_the_live_suites_does_not_choose_docker_over_a_program() {
    let mut workspace = with_idle_compose();
    workspace.set("CF_CONTROLPLANE_REF", "v1");
    workspace.run("stack config").exits(0).says("pull_policy");
    workspace
        .set("CF_DATAPLANE_BIN", "./mine")
        .run("stack config")
        .exits(0)
        .says("program: ./mine")
        .says("no use for CF_CONTROLPLANE_REF");
}

/// GitHub cannot be reached from a test, so scripts stand for `gh` and for the build.
#[test]
fn an_image_is_prepared_from_the_artifact_of_this_commit() {
    let mut workspace = Workspace::new();
    let commit = workspace.commit("file", "");
    let artifact = |run, expired, commit| json!({ "expired": expired, "workflow_run": { "id": run, "head_sha": commit } });
    let listed = [
        artifact(1, false, "other"),
        artifact(2, true, &commit),
        artifact(3, false, &commit),
    ];
    workspace.write(
        "listed",
        listed.map(|artifact| artifact.to_string()).join("\n"),
    );
    workspace.write(
        "bin/gh",
        "#!/bin/sh\n[ $1 = api ] && exec cat listed\nfor last; do :; done\necho \"run $3\" > $last/program\n",
    );
    workspace.write(
        "bin/docker",
        "#!/bin/sh\necho \"$@\" > built\nprogram=${9#prebuilt=}/program\ntest -x $program && cat $program >> built\n",
    );
    workspace.shell("chmod +x bin/* && mv upstream/.git .");
    let path = format!(
        "{}:{}",
        workspace.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    workspace
        .set("PATH", path)
        .set("GITHUB_REPOSITORY", "owner/name");

    let line = "ci prepare-image --artifact built --image mine:ci";
    workspace.run(&format!("{line} --binary program")).exits(0);
    let built = workspace.read("built");
    assert!(built.starts_with("buildx build --load --target conformance-prebuilt --tag mine:ci"));
    assert!(built.ends_with("run 3\n"), "{built}");
    for (options, cause) in [
        ("--binary absent", "has no file absent"),
        ("--binary ../../../../listed", "has no file"),
        (
            &format!("--binary program --revision {}", "a".repeat(40)),
            "has no artifact",
        ),
    ] {
        workspace
            .run(&format!("{line} {options}"))
            .exits(3)
            .says(cause);
    }
}
