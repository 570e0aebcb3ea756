"""Running and timing commands, and printing rows."""

import os
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "target/release"
CF = str(RELEASE / "cf-integration")
ECHO_TARGET = str(RELEASE / "examples/echo-target")
CACHE = Path(os.environ.get("CF_CACHE_DIR", Path.home() / ".cache/cf-integration"))
NPX = "npx --yes @modelcontextprotocol/conformance@0.2.0-alpha.12"
REVISIONS = ["2025-06-18", "2025-11-25", "2026-07-28"]


@dataclass
class Run:
    seconds: float
    cpu: float
    output: str


def build() -> None:
    subprocess.run(["cargo", "build", "--quiet", "--release", "--bins", "--examples"], cwd=ROOT, check=True)


def run(line: str, must_pass: bool = True) -> Run:
    began, before = time.perf_counter(), os.times()
    done = subprocess.run(shlex.split(line), capture_output=True, text=True, check=False)
    seconds, after = time.perf_counter() - began, os.times()
    if must_pass and done.returncode:
        sys.exit(f"{line}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Run(seconds, cpu, done.stdout)


def median(line: str, times: int) -> float:
    run(line)
    return statistics.median(run(line).seconds for _ in range(times))


def peak_mebibytes(line: str) -> float:
    """A child's ru_maxrss starts at its parent's size, so this reads the kernel's own mark."""
    child, peak = subprocess.Popen(shlex.split(line), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while child.poll() is None:
        for field in Path(f"/proc/{child.pid}/status").read_text().splitlines():
            peak = int(field.split()[1]) if field.startswith("VmHWM") else peak
    return peak / 1024


def row(what: str, ours: str, peer: str = "", ratio: str = "") -> None:
    print(f"| {what} | {ours} | {peer} | {ratio} |", flush=True)


def race(what: str, ours: float, peer_name: str, peer: float) -> None:
    row(what, f"{ours:.4g} s", f"{peer_name}: {peer:.3f} s", f"{peer / ours:.1f}× as fast")


def alone(what: str, line: str, times: int = 10) -> None:
    row(what, f"{median(line, times) * 1000:.1f} ms")


def growth(what: str, small: str, large: str) -> None:
    times, sizes = [median(line, 3) for line in (small, large)], [peak_mebibytes(line) for line in (small, large)]
    figures = f"{times[0]:.3f} → {times[1]:.3f} s, {sizes[0]:.0f} → {sizes[1]:.0f} MiB"
    row(what, figures, "", f"{times[1] / times[0]:.1f}× the time")


def tool(pattern: str) -> str:
    return str(next(CACHE.glob(f"tools/{pattern}")))


@contextmanager
def serving(line: str) -> Iterator[str]:
    with subprocess.Popen(line.split(), stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()
