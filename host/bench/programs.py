"""Where our programs and their peers are."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "target/release"
CACHE = Path(os.environ.get("CF_CACHE_DIR", Path.home() / ".cache/cf-integration"))

# `put_on_path` decides which builds these two names stand for.
CF = "cf-integration"
ECHO_TARGET = "echo-target"

RUNNER_VERSION = "0.2.0-alpha.12"
INSPECTOR_VERSION = "2.19.0"
NPX = f"npx --yes @modelcontextprotocol/conformance@{RUNNER_VERSION}"
TOOLPROOF = "uvx --quiet --from mcp-toolproof==0.3.1 toolproof"
REVISIONS = ["2025-06-18", "2025-11-25", "2026-07-28"]


def build() -> None:
    subprocess.run(["cargo", "build", "--quiet", "--release", "--bins", "--examples"], cwd=ROOT, check=True)


def put_on_path(folder: Path, binary: Path, echo_target: Path) -> None:
    folder.mkdir()
    (folder / CF).symlink_to(binary)
    (folder / ECHO_TARGET).symlink_to(echo_target)
    prepend_to_path(folder)


def prepend_to_path(folder: Path) -> None:
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"


def node_script(package: str, version: str, script: str) -> str:
    """The cache may hold several versions, and the peer must be the one that we run."""
    for modules in CACHE.glob(f"tools/{package}-*/node_modules"):
        manifest = modules / "@modelcontextprotocol" / package / "package.json"
        if manifest.exists() and json.loads(manifest.read_text())["version"] == version:
            return f"node {modules}/.bin/{script}"
    raise FileNotFoundError(f"{package} {version} is not in {CACHE}")


def inspector() -> str:
    return node_script("inspector", INSPECTOR_VERSION, "mcp-inspector")


def runner() -> str:
    return node_script("conformance", RUNNER_VERSION, "conformance")


def locust() -> str:
    installed = list(CACHE.glob("tools/locust-*/bin/locust"))
    if not installed:
        raise FileNotFoundError(f"Locust is not in {CACHE}")
    return str(max(installed, key=os.path.getmtime))
