"""Times each command beside its peer, and prints Markdown tables that end with the targets and the gaps."""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import browse
import check
import conformance
import lanes
import load
import page
import regressions
import sizes
import small
from counts import matches, rows_passed
from programs import CACHE, CF, NPX, RELEASE, RUNNER_VERSION, build, prepend_to_path, put_on_path
from results import Results
from timing import Command, run

Section = Callable[[Results], None]

SECTIONS: dict[str, Section] = {
    "browse": browse.section,
    "check": check.parts,
    "calls": check.calls,
    "gateway": lanes.gateway_checks,
    "conformance": conformance.section,
    "default-run": conformance.default_run,
    "stack": lanes.running_stack,
    "small": small.section,
    "sizes": sizes.section,
    "report": page.section,
    "generator": load.section,
    "gateway-load": lanes.under_load,
}


@dataclass(frozen=True)
class Options:
    sections: dict[str, Section]
    binary: Path | None
    echo_target: Path


def absolute(path: str) -> Path:
    return Path(path).resolve()


def parse_options() -> Options:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}, regressions")
    parser.add_argument("--binary", type=absolute, help="time this build, and build nothing")
    parser.add_argument("--echo-target", type=absolute, default=RELEASE / "examples/echo-target", help="that example")
    parser.add_argument("--earlier", type=absolute, help="the build that the section `regressions` compares with")
    given = parser.parse_args()

    known = dict(SECTIONS)
    if given.earlier:
        known["regressions"] = partial(regressions.section, earlier=given.earlier)
    for name in given.sections:
        if name not in known:
            parser.error("`regressions` needs --earlier" if name == "regressions" else f"there is no section `{name}`")
    if given.binary and not given.binary.is_file():
        parser.error(f"there is no file {given.binary}")
    return Options({name: known[name] for name in given.sections or known}, given.binary, given.echo_target)


def warm_up() -> None:
    """Installs the official tools and compiles the plugins, so that no row pays for that."""
    run(Command(f"{CF} debug inspect --lane fixture-direct", matches("inputSchema")))
    run(Command(f"{CF} conformance run --lane fixture-direct --scenario tools-list", rows_passed))
    run(Command(f"{CF} probe --lane fixture-direct", rows_passed))
    # The peers need the Node that the tool has installed, where the one on PATH is too old.
    for folder in CACHE.glob("tools/nodejs*/bin"):
        prepend_to_path(folder)
    run(Command(f"{NPX} --version", matches(RUNNER_VERSION)))


def run_section(name: str, section: Section, results: Results) -> None:
    """Each has an empty folder, so that it measures the same alone as after the others."""
    began = time.perf_counter()
    Path(name).mkdir()
    with chdir(name), results.guard(f"The rest of the section `{name}`"):
        section(results)
    print(f"note: `{name}` took {time.perf_counter() - began:.0f} s", file=sys.stderr)


def main() -> int:
    options = parse_options()
    if not options.binary:
        build()
    binary = options.binary or RELEASE / CF
    results = Results()
    with tempfile.TemporaryDirectory() as workspace, chdir(workspace):
        put_on_path(Path(workspace, "bin"), binary, options.echo_target)
        warm_up()
        print(f"The binary has {binary.stat().st_size / 2**20:.0f} MiB.")
        for name, section in options.sections.items():
            run_section(name, section, results)
    results.print_targets()
    results.print_gaps()
    return 1 if results.errors else 0


if __name__ == "__main__":
    sys.exit(main())
