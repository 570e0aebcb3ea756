"""Runs a command, measures it, and refuses a run that did not do its work."""

import os
import select
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

from counts import Counter

DEADLINE = 240
SAMPLE_SECONDS = 0.002
MOST_ROUNDS = 40


class NoEvidence(Exception):
    """A command failed, or did less than it was asked to."""


@dataclass(frozen=True)
class Command:
    line: str
    counter: Counter
    least: int = 1
    exit_codes: tuple[int, ...] = (0,)
    folder: Path = Path()
    stdin: Path = Path(os.devnull)
    # It is called before each run, and is not timed.
    prepare: Callable[[], object] | None = None


@dataclass(frozen=True)
class Run:
    seconds: float
    own_cpu: float
    peak_mebibytes: float
    count: int
    stdout: str


def removing(*paths: str) -> Callable[[], None]:
    def remove() -> None:
        for path in map(Path, paths):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)

    return remove


def high_water_mark(pid: int) -> float:
    """A child's ru_maxrss starts at its parent's size, so this reads the kernel's own mark."""
    for field in Path(f"/proc/{pid}/status").read_text().splitlines():
        if field.startswith("VmHWM"):
            return int(field.split()[1]) / 1024
    return 0


def own_cpu_seconds(pid: int) -> float:
    """The clock of clock_getcpuclockid(3), which leaves out a server that the process has started."""
    return time.clock_gettime((~pid << 3) | 2)


def wait_for_end(child: subprocess.Popen[bytes], watch_memory: bool) -> float:
    """Gives its peak memory, and leaves it unreaped so that its clock can still be read."""
    deadline = time.monotonic() + DEADLINE
    peak = 0.0
    with open(os.pidfd_open(child.pid), "rb", buffering=0) as ended:
        while not select.select([ended], [], [], SAMPLE_SECONDS if watch_memory else 1)[0]:
            peak = max(peak, high_water_mark(child.pid))
            if time.monotonic() > deadline:
                child.terminate()
                raise NoEvidence(f"{child.args!r} took more than {DEADLINE} s")
    return peak


def run(command: Command, watch_memory: bool = False) -> Run:
    # Files, since a reader of pipes would compete for the cores.
    with (
        chdir(command.folder),
        command.stdin.open() as given,
        tempfile.TemporaryFile("w+") as out,
        tempfile.TemporaryFile("w+") as err,
    ):
        if command.prepare:
            command.prepare()
        words = shlex.split(command.line)
        began = time.perf_counter()
        with subprocess.Popen(words, stdin=given, stdout=out, stderr=err) as child:
            peak = wait_for_end(child, watch_memory)
            seconds = time.perf_counter() - began
            own_cpu = own_cpu_seconds(child.pid)
        out.seek(0)
        err.seek(0)
        stdout = out.read()
        stderr = err.read()
        count = command.counter(stdout + stderr)

    details = f"{command.line}\n{stdout[-1500:]}{stderr[-1500:]}"
    if child.returncode not in command.exit_codes:
        raise NoEvidence(f"exit code {child.returncode}\n{details}")
    if count < command.least:
        raise NoEvidence(f"counted {count:,} of {command.least:,}\n{details}")
    return Run(seconds, own_cpu, peak, count, stdout)


def middle(runs: list[Run]) -> Run:
    """The run of median time."""
    seconds = statistics.median_low(done.seconds for done in runs)
    return next(done for done in runs if done.seconds == seconds)


def repeat(command: Command, budget: float, watch_memory: bool = False) -> list[Run]:
    """Runs it once, and again until the seconds of `budget` are spent."""
    runs = [run(command, watch_memory)]
    while len(runs) < MOST_ROUNDS and sum(done.seconds for done in runs) < budget:
        runs.append(run(command, watch_memory))
    return runs


def median(command: Command, budget: float = 0.4) -> float:
    return middle(repeat(command, budget)).seconds


def in_turns(*commands: Command, rounds: int = 3, budget: float = 0.2) -> list[Run]:
    """The median run of each. They take turns, since a machine's speed drifts."""
    runs: list[list[Run]] = [[] for _ in commands]
    for _ in range(rounds):
        for own, command in zip(runs, commands, strict=True):
            own += repeat(command, budget)
    return [middle(own) for own in runs]
