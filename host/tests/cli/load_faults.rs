//! Faults that show only under load: leaks, slow recovery, and one slow call in a mix.

use std::time::Duration;

use crate::load::{summary, target};
use crate::support::mock::Act;
use crate::support::{Run, Workspace};

const PLOTS: &str = "reports/load/index.html";

fn has_row(run: &Run, row: &str) -> bool {
    run.rows().iter().any(|own| own == row)
}

#[test]
fn a_leak_in_a_child_of_the_server_is_found() {
    let workspace = Workspace::new();
    workspace.write("leaky.py", include_str!("../servers/leaky.py"));
    let load = |kibibytes: u32, options: &str| {
        workspace.run(&format!(
            "load --stdio 'python3 leaky.py {kibibytes}' --protocol-version legacy --tool any \
             --rate 100 --users 300 --run-time 3s --output-dir out --format json {options}"
        ))
    };
    assert!(has_row(
        &load(0, "--max-memory-growth 20MiB").exits(0),
        "PASS stdio memory"
    ));

    let unlimited = load(256, "").exits(0);
    assert!(has_row(&unlimited, "WARN stdio memory"));
    unlimited.says("KiB for each of");
    assert!(workspace.read(PLOTS).contains("Memory, MiB"));
    workspace
        .run("load audit out --max-memory-growth 20MiB")
        .exits(1)
        .says("FAIL audit memory");
}

#[test]
fn the_errors_of_an_ordered_fault_are_counted_apart() {
    let workspace = Workspace::new();
    workspace.write(
        "faults.yml",
        "think_time: 5ms\ncalls: [{ tool: echo }]\nfaults:\n\
         - { fault: fail, at: 1s, for: 500ms }\n- { fault: freeze, at: 3s, for: 500ms }\n- { fault: restart, at: 5s, for: 500ms }",
    );
    let line = "load --lane fixture-direct --protocol-version legacy --workload faults.yml --users 2 --format json";
    let run = workspace
        .run(&format!("{line} --run-time 7s --max-recovery 2s"))
        .exits(0);
    for fault in ["fail at 1 s", "freeze at 3 s", "restart at 5 s"] {
        assert!(
            has_row(&run, &format!("PASS fixture-direct recovery from {fault}")),
            "{fault}"
        );
        assert!(workspace.read(PLOTS).contains(&format!(">{fault}</text>")));
    }
    run.says("HTTP 500")
        .says("connection closed")
        .says("more came of ordered faults");
    workspace
        .run(&format!("{line} --run-time 5s"))
        .exits(2)
        .says("no time to recover");
}

#[test]
fn a_gateway_that_does_not_recover_fails_and_the_other_backend_is_reported() {
    let workload = "think_time: 5ms\ncalls: [{ tool: echo }, { tool: echo, backend: second }]\n\
        faults: [{ fault: restart, at: 1s }]";
    for (fault, verdict, code) in [("", "PASS", 0), ("hides-404", "FAIL", 1)] {
        let workspace = Workspace::new();
        workspace.write_proxy_lane("", fault);
        workspace.write("faults.yml", workload);
        let line = "load --lane proxy --protocol-version legacy --workload faults.yml --users 2 --run-time 4s --format json";
        let run = workspace.run(line).exits(code);
        assert!(has_row(
            &run,
            &format!("{verdict} proxy recovery from restart at 1 s")
        ));
        run.says("of the other backend's, 0 failed");
    }
}

#[test]
fn one_slow_call_does_not_hide_in_the_mix() {
    let workspace = Workspace::new();
    workspace.write(
        "mix.yml",
        "calls: [{ tool: usual, weight: 30 }, { tool: rare }]",
    );
    for (folder, rare_ms) in [("before", 5), ("after", 400)] {
        let (_fixture, mock) = target(move |_, request| {
            let is_rare = request.json["params"]["name"] == "rare";
            std::thread::sleep(Duration::from_millis(if is_rare { rare_ms } else { 5 }));
            Act::Json(200, request.text("done"))
        });
        let line = format!(
            "load --url {} --workload mix.yml --users 10 --run-time 2s --output-dir {folder} --format json",
            mock.url
        );
        assert_eq!(
            summary(&workspace.run(&line).exits(0))["rows"]
                .as_array()
                .unwrap()
                .len(),
            2
        );
    }
    workspace
        .run("load compare before after --latency-slack 200ms")
        .exits(1)
        .says("PASS compare p50")
        .says("PASS compare MCP tools/call usual")
        .says("FAIL compare MCP tools/call rare");
    let page = workspace.read(PLOTS).replace("&#x2f;", "/");
    assert!(page.contains("before tools/call rare") && page.contains("after tools/call rare"));
}
