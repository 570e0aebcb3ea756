//! `cargo plugins` rebuilds the checked-in components. `cargo plugins --check` compares them
//! with a fresh build instead.

mod sdk;
mod sources;

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TARGET: &str = "wasm32-wasip2";
const BUNDLED: &str = "plugins/dist";
const FOR_TESTS: &str = "host/tests/components";
const COMPONENTS: [(&str, &str); 11] = [
    (BUNDLED, "conformance-gate"),
    (BUNDLED, "controlplane"),
    (BUNDLED, "dataplane"),
    (BUNDLED, "fixture-direct"),
    (BUNDLED, "locust-audit"),
    (BUNDLED, "mcp-catalog"),
    (BUNDLED, "mcp-contract"),
    (BUNDLED, "mcp-diff"),
    (BUNDLED, "mcp-probe"),
    (FOR_TESTS, "faulty-lane"),
    (FOR_TESTS, "lenient-gate"),
];
/// Digests of the sources and of what was built from them.
const STAMP: &str = "plugins/dist/digests.txt";

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("xtask is in the workspace")
}

fn cargo() -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(root());
    command
}

fn main() -> Result<()> {
    let check = match env::args().nth(1).as_deref() {
        None => false,
        Some("--check") => true,
        Some(_) => return Err("usage: cargo plugins [--check]".into()),
    };
    let metadata = cargo()
        .args(["metadata", "--format-version=1", "--no-deps"])
        .output()?;
    let metadata: Value = serde_json::from_slice(&metadata.stdout)?;
    let built = Path::new(
        metadata["target_directory"]
            .as_str()
            .ok_or("no target directory")?,
    );
    if !check {
        sdk::write(root())?;
    }
    build()?;

    for (folder, name) in COMPONENTS {
        let bytes =
            fs::read(built.join(format!("{TARGET}/plugin/{}.wasm", name.replace('-', "_"))))?;
        let path = root().join(format!("{folder}/{name}.wasm"));
        if fs::read(&path).is_ok_and(|current| current == bytes) {
            continue;
        }
        if check {
            return Err(format!(
                "{} differs from a fresh build; run `cargo plugins`",
                path.display()
            )
            .into());
        }
        fs::create_dir_all(root().join(folder))?;
        fs::write(path, bytes)?;
    }
    if !check {
        fs::write(root().join(STAMP), stamp()?)?;
    }
    Ok(())
}

/// Panic messages hold paths, so each machine's own are mapped to fixed ones.
fn build() -> Result<()> {
    let home = env::home_dir().ok_or("no home directory")?;
    let cargo_home = env::var_os("CARGO_HOME").map_or(home.join(".cargo"), Into::into);
    let mut flags = vec![format!("--remap-path-prefix={}=.", root().display())];
    let mut registries: Vec<_> = fs::read_dir(cargo_home.join("registry/src"))?
        .flatten()
        .map(|entry| entry.path())
        .collect();
    registries.sort();
    flags.extend(
        registries
            .iter()
            .map(|path| format!("--remap-path-prefix={}=crates", path.display())),
    );

    let mut command = cargo();
    command.args(["build", "--profile=plugin", "--target", TARGET]);
    command.args(COMPONENTS.map(|(_, name)| format!("--package={name}")));
    if command
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .status()?
        .success()
    {
        return Ok(());
    }
    Err(format!("the build failed; it needs `rustup target add {TARGET}`").into())
}

fn stamp() -> Result<String> {
    let mut lines = format!(
        "{}  sources\n",
        sources::digest(root(), &COMPONENTS.map(|(_, name)| name))?
    );
    for (folder, name) in COMPONENTS {
        let bytes = fs::read(root().join(format!("{folder}/{name}.wasm")))?;
        lines += &format!("{}  {folder}/{name}.wasm\n", sources::sha256(&bytes));
    }
    Ok(lines)
}

#[test]
fn checked_in_components_are_current() {
    assert!(
        sdk::is_current(root()).unwrap(),
        "the SDK's copy of the WIT or its archive is stale; run `cargo plugins`"
    );
    let recorded = fs::read_to_string(root().join(STAMP)).unwrap();
    assert_eq!(
        recorded,
        stamp().unwrap(),
        "the components are stale; run `cargo plugins`"
    );
}
