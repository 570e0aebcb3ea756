//! The commands of each page of the manual, run in order as a reader would.

use std::collections::BTreeMap;
use std::path::Path;

use libtest_mimic::Trial;

use crate::support::{BINARY, Fixture, REPOSITORY, Workspace, node, pages};
use crate::{dataplane, docker};

/// How a load run is judged depends on the machine. That it ran does not.
const PRELUDE: &str = r#"set -e
cf-integration() { echo "+ $*" >&2; command cf-integration "$@" || [[ $? == 1 && $1 == load ]]; }
"#;

/// A test for each page, and for each thing that some of its blocks need.
pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (path, text) in pages() {
        let mut scripts = BTreeMap::<String, String>::new();
        let mut files = Vec::new();
        let parts: Vec<_> = text.split("```").collect();
        for [before, block] in parts.as_chunks().0 {
            let comment = before.trim_end().lines().last().unwrap_or_default().trim();
            match (
                block.split_once('\n').unwrap(),
                comment.strip_prefix("<!-- needs: "),
            ) {
                (("sh", _), None) if comment.starts_with("<!--") => {}
                (("sh", lines), need) => {
                    let need = need.map_or("plain", |need| need.trim_end_matches(" -->"));
                    *scripts.entry(need.into()).or_default() += lines
                }
                (("yaml", content), _) => {
                    let name = content.lines().next().unwrap().strip_prefix("# ");
                    files.extend(
                        name.filter(|name| name.ends_with(".yml"))
                            .map(|name| (name.to_owned(), content.to_owned())),
                    );
                }
                _ => {}
            }
        }
        for (need, script) in scripts {
            let (is_there, workspace): (_, fn() -> Workspace) = match need.as_str() {
                "plain" => (true, Workspace::new),
                "dataplane" => (dataplane::program().is_some(), dataplane::workspace),
                "docker" => (docker::registry().is_some(), docker::workspace),
                other => panic!("{} needs `{other}`", path.display()),
            };
            let name = format!("manual::{}::{need}", path.file_stem().unwrap().display());
            let files = files.clone();
            let run = move || {
                follow(workspace(), &script, &files);
                Ok(())
            };
            trials.push(Trial::test(name, run).with_ignored_flag(!is_there));
        }
    }
    trials
}

fn follow(mut workspace: Workspace, script: &str, files: &[(String, String)]) {
    files
        .iter()
        .for_each(|(name, content)| workspace.write(name, content));
    let names_server = |text: &str| text.contains("server.js");
    if names_server(script) || files.iter().any(|(_, content)| names_server(content)) {
        workspace.write_typescript_server();
    }
    let fixture = Fixture::start("dual");
    let script: String = script.split_inclusive('\n').map(briefly).collect();
    let script = script
        .replace("cargo run --release --", "cf-integration")
        .replace("http://127.0.0.1:3000/mcp", &fixture.url)
        .replace("plugins/dist", &format!("'{REPOSITORY}'/plugins/dist"))
        .replace("~/", "home/");
    let programs =
        [Path::new(BINARY), &node()].map(|program| program.parent().unwrap().display().to_string());
    let script = format!("PATH='{}':$PATH\n{PRELUDE}{script}", programs.join(":"));
    workspace.wrap(&["bash", "-c", &script]).run("").exits(0);
}

/// With a load run cut to a fraction of a second, unless it has a fault to wait for.
fn briefly(line: &str) -> String {
    if line.contains("--max-recovery") {
        return line.into();
    }
    match line.split_once("--run-time ") {
        Some((start, rest)) => {
            let rest = rest.trim_start_matches(char::is_alphanumeric);
            format!("{start}--run-time 300ms{rest}")
        }
        None => line.replace("--smoke", "--smoke --run-time 300ms"),
    }
}
