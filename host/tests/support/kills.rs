//! Killing the parts of a run while it goes on.

use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;

use super::{Workspace, wait_for};

pub const RUNNER: &str = "the runner";
const BASELINES: &str = "tests/conformance/baselines";

/// A line of progress, and how long after it the kill comes: while the services boot, as the
/// suites start, and while they run.
const POINTS: [(&str, u64); 4] = [
    ("⠋ Start", 0),
    ("⠋ Start", 1500),
    ("⠋ Run", 0),
    ("⠋ Run", 900),
];

/// Blesses with `line`, and does so again for each victim and point. Such a run must name what
/// died and exit with 3, unless it had no more use for it. It never changes a baseline.
pub fn kill_at_many_points(workspace: &Workspace, line: &str, lane: &str, victims: &[&str]) {
    let bless = format!("{line} --bless");
    workspace.run(&bless).exits(0);
    let before = workspace.files(BASELINES);
    for victim in victims {
        let mut outages = 0;
        // There is no runner until the suites start.
        for (progress, millis) in POINTS.iter().skip(if *victim == RUNNER { 2 } else { 0 }) {
            let mut running = workspace.start(&bless);
            let is_the_lanes = |line: &str| line.starts_with(progress) && !line.contains("direct");
            wait_for("the point", || {
                running.has_ended() || running.stderr().lines().any(is_the_lanes)
            });
            sleep(Duration::from_millis(*millis));
            wait_for(victim, || {
                running.has_ended() || kill(workspace, lane, victim)
            });
            let run = running.wait();
            if run.code != 0 {
                let error = run
                    .exits(3)
                    .stderr
                    .split_once("error:")
                    .unwrap()
                    .1
                    .to_owned();
                assert!(
                    error.contains(victim),
                    "{victim} after {progress} + {millis}: {error}"
                );
                outages += 1;
            }
            assert_eq!(
                workspace.files(BASELINES),
                before,
                "{victim} after {progress} + {millis}"
            );
            workspace.assert_no_processes();
        }
        assert!(outages > 0, "no kill of {victim} came in time");
    }
    workspace.run(line).exits(0);
}

fn kill(workspace: &Workspace, lane: &str, victim: &str) -> bool {
    let pid = if victim == RUNNER {
        let mut processes = workspace.processes().into_iter();
        processes
            .find(|(_, command)| command.contains("conformance/dist"))
            .map(|(pid, _)| pid.into())
    } else {
        let journal: Value = workspace
            .read(&format!(".integration/stacks/{lane}/stack.json"))
            .parse()
            .unwrap();
        let mut services = journal["live"]["services"].as_array().unwrap().iter();
        services
            .find(|service| service[0] == victim)
            .and_then(|service| service[1]["pid"].as_u64())
    };
    let kill = |pid| {
        Command::new("sh")
            .args(["-c", &format!("kill -s KILL {pid}")])
            .output()
    };
    pid.is_some_and(|pid| kill(pid).unwrap().status.success())
}
