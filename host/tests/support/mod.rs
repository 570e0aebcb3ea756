//! Runs the real binary in a workspace of its own.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod kills;
pub mod mock;

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Once};
use std::time::{Duration, Instant};

use serde_json::Value;
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_cf-integration");
pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub struct Workspace {
    folder: TempDir,
    variables: BTreeMap<String, String>,
    wrapper: Vec<String>,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A command that runs in the background, and is killed if the test ends first.
pub struct Running {
    pub child: Child,
    outputs: [PathBuf; 2],
}

impl Workspace {
    pub fn new() -> Self {
        Self {
            folder: TempDir::new().unwrap(),
            variables: BTreeMap::new(),
            wrapper: Vec::new(),
        }
    }

    pub fn set(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.variables.insert(name.into(), value.to_string());
        self
    }

    /// Gives later commands a cache without tools. It shares the compiled plugins, since a debug
    /// build takes seconds for each.
    pub fn use_empty_cache(&mut self) -> &mut Self {
        let cache = self.path(".cache");
        fs::create_dir(&cache).unwrap();
        #[cfg(unix)]
        std::os::unix::fs::symlink(CACHE.join("plugins"), cache.join("plugins")).unwrap();
        self.set("CF_CACHE_DIR", cache.display())
    }

    /// Starts later commands through these words, which get the binary and its arguments.
    pub fn wrap(&mut self, words: &[&str]) -> &mut Self {
        self.wrapper = words.iter().map(|word| word.to_string()).collect();
        self
    }

    /// Starts later commands from a shell that has run `line`, such as a `ulimit`.
    pub fn after(&mut self, line: &str) -> &mut Self {
        self.wrap(&["sh", "-c", &format!("{line}; exec \"$0\" \"$@\"")])
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative))
            .unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), content).unwrap();
    }

    /// Every file under a folder, by its path there.
    pub fn files(&self, relative: &str) -> BTreeMap<PathBuf, String> {
        let root = self.path(relative);
        let entries = walkdir::WalkDir::new(&root)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        let content = |path: &Path| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
        entries
            .map(|entry| {
                (
                    entry.path().strip_prefix(&root).unwrap().into(),
                    content(entry.path()),
                )
            })
            .collect()
    }

    /// Words are split at spaces, except inside single quotes.
    pub fn command(&self, line: &str) -> Command {
        let words = line
            .split('\'')
            .enumerate()
            .flat_map(|(index, part)| match index % 2 {
                0 => part.split_whitespace().collect(),
                _ => vec![part],
            });
        let mut words = self
            .wrapper
            .iter()
            .map(String::as_str)
            .chain([BINARY])
            .chain(words);
        let mut command = Command::new(words.next().unwrap());
        for (name, _) in std::env::vars() {
            let ours = [
                "CF_",
                "MCP",
                "LOCUST_",
                "GITHUB_STEP",
                "NO_COLOR",
                "CARGO_TERM_COLOR",
            ]
            .iter()
            .any(|start| name.starts_with(start));
            if ours && name != "CF_CACHE_DIR" {
                command.env_remove(name);
            }
        }
        command
            .args(words)
            .envs(&self.variables)
            .current_dir(self.folder.path())
            .stdin(Stdio::null());
        command
    }

    pub fn start(&self, line: &str) -> Running {
        let outputs = [(); 2].map(|()| {
            tempfile::Builder::new()
                .prefix(".output")
                .tempfile_in(self.folder.path())
                .unwrap()
                .keep()
                .unwrap()
        });
        let [(stdout, stdout_path), (stderr, stderr_path)] = outputs;
        Running {
            child: self
                .command(line)
                .stdout(stdout)
                .stderr(stderr)
                .spawn()
                .unwrap(),
            outputs: [stdout_path, stderr_path],
        }
    }

    pub fn run(&self, line: &str) -> Run {
        self.start(line).wait()
    }

    /// Processes that work in this workspace.
    pub fn processes(&self) -> Vec<(u32, String)> {
        let mut system = System::new().unwrap();
        let root = self.folder.path().canonicalize().unwrap();
        system.refresh_processes_specifics(
            ProcessesToUpdate::All,
            true,
            ProcessRefreshKind::everything().without_tasks(),
        );
        let here = |process: &&sysinfo::Process| {
            process.status() != ProcessStatus::Zombie
                && process
                    .cwd()
                    .is_some_and(|cwd| cwd.canonicalize().unwrap_or(cwd.into()).starts_with(&root))
        };
        system
            .processes()
            .values()
            .filter(here)
            .map(|process| (process.pid().as_u32(), format!("{:?}", process.cmd())))
            .collect()
    }

    #[track_caller]
    pub fn assert_no_processes(&self) {
        let deadline = Instant::now() + Duration::from_secs(2);
        while !self.processes().is_empty() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(20));
        }
        assert_eq!(self.processes(), []);
    }

    /// A service of a running stack, as `stack status` has it.
    pub fn service(&self, lane: &str, name: &str) -> Option<Value> {
        let status = self
            .run(&format!("stack status --topology {lane} --format json"))
            .json();
        status["services"]
            .as_array()?
            .iter()
            .find(|service| service["name"] == name)
            .cloned()
    }

    pub fn kill_service(&self, lane: &str, name: &str) {
        signal(
            self.service(lane, name).unwrap()["id"].as_str().unwrap(),
            "KILL",
        );
        wait_for("the service to end", || {
            self.service(lane, name)
                .is_none_or(|service| service["running"] == false)
        });
    }

    /// Runs another program here, which must succeed, and gives its output.
    #[track_caller]
    pub fn shell(&self, line: &str) -> String {
        let output = Command::new("sh")
            .args(["-c", line])
            .current_dir(self.folder.path())
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{line}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// Commits a file to `main` of the repository in `upstream`, and gives the commit.
    pub fn commit(&self, file: &str, content: &str) -> String {
        self.write(&format!("upstream/{file}"), content);
        let commit = "git -c user.name=test -c user.email=test@example.com commit -q -m change";
        self.shell(&format!(
            "cd upstream && git init -q -b main && git add . && {commit} && git rev-parse HEAD"
        ))
    }

    /// A generated secret.
    pub fn secret(&self, name: &str) -> String {
        let secrets = self.read(".integration/secrets.env");
        secrets
            .lines()
            .find_map(|line| line.strip_prefix(&format!("{name}=")))
            .unwrap()
            .into()
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        if self.path(".integration/stacks").exists() {
            self.wrap(&[])
                .command("stack down --volumes")
                .output()
                .unwrap();
        }
    }
}

impl Running {
    pub fn stderr(&self) -> String {
        fs::read_to_string(&self.outputs[1]).unwrap()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn wait_for_stderr(&mut self, text: &str) {
        wait_for(text, || {
            let ended = self.has_ended();
            let seen = self.stderr().contains(text);
            assert!(seen || !ended, "it ended first: {}", self.stderr());
            seen
        });
    }

    pub fn signal(&self, name: &str) {
        signal(self.child.id(), name);
    }

    pub fn wait(mut self) -> Run {
        wait_for("the command to end", || self.has_ended());
        let [stdout, stderr] = self
            .outputs
            .each_ref()
            .map(|path| fs::read_to_string(path).unwrap());
        self.outputs
            .iter()
            .for_each(|path| fs::remove_file(path).unwrap());
        Run {
            code: self.child.wait().unwrap().code().unwrap_or(-1),
            stdout,
            stderr,
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        self.stdout
            .parse()
            .unwrap_or_else(|error| panic!("{error}\n{}\n{}", self.stdout, self.stderr))
    }

    /// `<verdict> <suite> <name>` for each row of a JSON report.
    pub fn rows(&self) -> Vec<String> {
        let line = |row: &Value| {
            ["verdict", "suite", "name"]
                .map(|key| row[key].as_str().unwrap())
                .join(" ")
        };
        self.json()["rows"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect()
    }
}

/// The real fixture.
pub struct Fixture {
    pub url: String,
    pub child: Child,
}

impl Fixture {
    pub fn start(era: &str) -> Self {
        let mut child = Command::new(BINARY)
            .args(["fixture", "serve", "--era", era])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let url = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        Self { url, child }
    }
}

impl Drop for Fixture {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// A server of the tests' own, with the address that it has printed.
pub struct Helper {
    pub said: String,
    child: Child,
}

impl Helper {
    /// Waits for a line that starts with `prefix`.
    pub fn start(command: &mut Command, prefix: &str) -> Self {
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .map_while(Result::ok);
        let said = lines
            .find_map(|line| line.strip_prefix(prefix).map(String::from))
            .unwrap();
        std::thread::spawn(move || lines.count());
        Self { said, child }
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub fn signal(pid: impl ToString, name: &str) {
    let line = format!("kill -s {name} {}", pid.to_string());
    assert!(
        Command::new("sh")
            .args(["-c", &line])
            .status()
            .unwrap()
            .success()
    );
}

/// The deadline only ends a test that would hang. It leaves room for a first install.
#[track_caller]
pub fn wait_for(what: &str, mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(900);
    while !done() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// One of the components that exist only for tests.
pub fn component(name: &str) -> String {
    format!("'{REPOSITORY}/host/tests/components/{name}.wasm'")
}

/// The user's cache, with the tools and the compiled plugins.
static CACHE: LazyLock<PathBuf> = LazyLock::new(|| {
    let doctor = Workspace::new().run("doctor --format json").json();
    doctor["rows"][0]["notes"][0].as_str().unwrap().into()
});

/// Sees to it that the official runner and its Node are there.
pub fn install_runner() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        Workspace::new()
            .run("conformance run --lane fixture-direct --server-era dual --scenario tools-list")
            .exits(0);
    });
}

/// A file of the control plane's environment, which is installed if need be.
pub fn control_plane_file(file: &str) -> PathBuf {
    const TOOL: &str = "mcp-contextforge-gateway";
    if installed(TOOL, file).is_none() {
        Workspace::new().run("probe --lane controlplane").exits(0);
    }
    installed(TOOL, file).unwrap()
}

/// A file of a tool that an earlier command has installed.
pub fn installed(tool: &str, file: &str) -> Option<PathBuf> {
    let tools = CACHE.join("tools");
    let folders = fs::read_dir(tools)
        .ok()?
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(tool));
    folders
        .map(|entry| entry.path())
        .filter(|folder| folder.join(".complete").exists())
        .map(|folder| folder.join(file))
        .find(|path| path.exists())
}

/// A Node that is new enough for the official runner, once that has run.
pub fn node() -> PathBuf {
    installed("nodejs", "bin/node").unwrap_or("node".into())
}

/// The README and every page of the manual, with their text.
pub fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(REPOSITORY);
    let docs = walkdir::WalkDir::new(root.join("docs"))
        .sort_by_file_name()
        .into_iter();
    docs.map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain([root.join("README.md")])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

impl Workspace {
    /// Writes `server.js`, a small server on npm's `@modelcontextprotocol/sdk`. The runner's
    /// packages include that, pinned.
    #[cfg(unix)]
    pub fn write_typescript_server(&self) {
        install_runner();
        std::os::unix::fs::symlink(
            installed("conformance", "node_modules").unwrap(),
            self.path("node_modules"),
        )
        .unwrap();
        self.write("package.json", r#"{"type": "module"}"#);
        self.write("server.js", include_str!("../servers/typescript_sdk.mjs"));
    }
}

impl Workspace {
    /// Makes the tests' own gateway the project's only lane, with these faults switched on.
    pub fn write_proxy_lane(&self, prefix: &str, faults: &str) {
        self.write("proxy.py", include_str!("../servers/proxy.py"));
        let lane = include_str!("../servers/proxy.yml");
        self.write(
            "cf-integration.yml",
            lane.replace("FAULTS", faults).replace("THE_PREFIX", prefix),
        );
    }
}
