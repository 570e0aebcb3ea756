"""This build beside an earlier one."""

from collections.abc import Callable
from contextlib import ExitStack, chdir
from dataclasses import replace
from functools import partial
from pathlib import Path

from browse import probe
from conformance import MATRIX, ON_SAVED_RESULTS
from counts import rows_passed
from inputs import INPUTS, Setting
from load import ECHO, timed_load
from programs import CF, ECHO_TARGET
from results import Results, duration, print_head
from servers import FIXTURE, Transport, serving
from small import PLAIN
from stacks import CLEAN_UP, require_data_plane, stack_up
from targets import Target
from timing import Command, Run, in_turns, run

# The oldest build that we compare with lacks these, or cannot read today's plugins.
NEWER_COMMANDS = ("check", "list", "call", "scenario show", "plugin check")


class Builds:
    """Each has a folder of its own, since one may not read what the other writes."""

    def __init__(self, results: Results, earlier: Path) -> None:
        self.results = results
        self.folders = {CF: Path("now"), str(earlier): Path("earlier")}
        for folder in self.folders.values():
            folder.mkdir()

    def both(self, make: Callable[[], Command]) -> list[Command]:
        commands = []
        for binary, folder in self.folders.items():
            with chdir(folder):
                command = make()
            commands.append(replace(command, line=binary + command.line.removeprefix(CF), folder=folder))
        return commands

    def compare(self, what: str, make: Callable[[], Command], cost: Callable[[Run], float], rounds: int = 3) -> None:
        with self.results.row(what, Target.REGRESSION) as row:
            now, earlier = map(cost, in_turns(*self.both(make), rounds=rounds))
            row.value = now / earlier
            row.cells = [duration(now), duration(earlier), f"{row.value:.2f}×"]

    def time(self, what: str, command: Command, rounds: int = 3) -> None:
        self.compare(what, lambda: command, seconds, rounds)


def seconds(done: Run) -> float:
    return done.seconds


def cpu_for_1000_requests(done: Run) -> float:
    return 1000 * done.own_cpu / done.count


def commands(builds: Builds) -> None:
    with serving(FIXTURE) as server, serving(FIXTURE) as reference:
        for era in ["legacy", "modern"]:
            options = f"{server.options} --protocol-version {era}"
            builds.time(f"`probe`, `{era}`", probe(options))
            diff = Command(f"{CF} diff {options} --reference-url {reference.address}", rows_passed)
            builds.time(f"`diff`, `{era}`", diff)
        pack = Command(f"{CF} scenario run --pack protocol {server.options}", rows_passed, 15)
        builds.time("The protocol pack", pack)
    for name, command in PLAIN.items():
        if not name.startswith(NEWER_COMMANDS):
            builds.time(f"`{name}`", command)
    builds.time("The direct matrix", MATRIX, rounds=1)
    for name, command in ON_SAVED_RESULTS.items():
        builds.time(f"`conformance {name}`", command)


def large_inputs(builds: Builds) -> None:
    for case in INPUTS:
        if case.command.startswith(NEWER_COMMANDS):
            continue
        with ExitStack() as running:
            setting = Setting(case.size * 10, Transport.HTTP, running)
            builds.compare(f"`{case.command}`: {setting.size:,} {case.unit}", partial(case.make, setting), seconds)


def loads(builds: Builds) -> None:
    with serving(ECHO_TARGET) as server:
        for path in ["json", "sse", "large", "json --protocol-version legacy"]:
            make = partial(timed_load, f"{ECHO} --url {server.address}/{path}")
            builds.compare(f"`load`, CPU time for 1,000 requests: `{path}`", make, cpu_for_1000_requests, rounds=1)


def lanes(builds: Builds) -> None:
    require_data_plane()
    three_lanes = Command(f"{CF} conformance run --client-era dual --server-era dual", rows_passed, 50)
    builds.time("`conformance run`, three lanes", three_lanes, rounds=1)
    try:
        builds.time("`stack up`", stack_up("dataplane"), rounds=1)
        builds.time("`probe`, stack up", probe("--lane dataplane --protocol-version legacy"))
    finally:
        for command in builds.both(lambda: CLEAN_UP):
            run(command)


def section(results: Results, earlier: Path) -> None:
    print_head("Beside an earlier build", "What", "Now", "Earlier", "Ratio")
    builds = Builds(results, earlier)
    commands(builds)
    large_inputs(builds)
    loads(builds)
    lanes(builds)
