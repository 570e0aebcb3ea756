"""Times this build and an earlier one in turns, and prints a Markdown table.

    python3 host/bench/regressions.py EARLIER_BINARY [WORDS]

WORDS picks the rows that hold it. The rows of lanes need CF_DATAPLANE_BIN.
"""

import json
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sizes import inputs
from timing import CF, ECHO_TARGET, build, row, run, serving

MATRIX = "conformance run --lane fixture-direct --client-era dual --server-era legacy,modern,dual"


class Builds:
    """Each has a folder of its own, since one may not read what the other writes."""

    def __init__(self, earlier: str, folder: Path, wanted: str) -> None:
        self.folders = {CF: folder / "now", earlier: folder / "earlier"}
        self.wanted = wanted
        for own in self.folders.values():
            own.mkdir()

    def each(self, measure: Callable[[str], float]) -> list[float]:
        figures = []
        for binary, folder in self.folders.items():
            os.chdir(folder)
            figures.append(measure(binary))
        return figures

    def compare(self, what: str, measure: Callable[[str], float], rounds: int) -> None:
        if self.wanted not in what:
            return
        if rounds > 3:
            self.each(measure)
        columns = zip(*(self.each(measure) for _ in range(rounds)), strict=True)
        now, earlier = map(statistics.median, columns)
        row(what, f"{now * 1000:.4g} ms", f"{earlier * 1000:.4g} ms", f"{now / earlier:.2f}")

    def time(self, arguments: str, rounds: int, what: str = "") -> None:
        self.compare(what or f"`{arguments}`", partial(seconds, arguments), rounds)


def seconds(arguments: str, binary: str) -> float:
    return run(f"{binary} {arguments}").seconds


def cpu_for_1000_requests(options: str, binary: str) -> float:
    done = run(f"{binary} load --tool echo --workers 1 -r 100000 -t 2s --format json {options}")
    return float(1000 * done.cpu / json.loads(done.output)["load"]["url"]["requests"])


def commands(builds: Builds) -> None:
    with serving(f"{CF} fixture serve") as url:
        builds.time(f"probe --url {url} --protocol-version legacy", 200, "`probe --url`, sessions")
        builds.time(f"probe --url {url}", 200, "`probe --url`, stateless")
        builds.time(f"scenario run --pack protocol --url {url}", 20, "The protocol pack")
        for revision in ["legacy", "modern"]:
            sides = f"--url {url} --reference-url {url.replace('/mcp', '/dual/mcp')}"
            builds.time(f"diff {sides} --protocol-version {revision}", 5, f"`diff --url`, {revision}")
    for arguments in ["probe --lane fixture-direct", "live --lane fixture-direct", "doctor", "plugin list"]:
        builds.time(arguments, 20)
    builds.time(MATRIX, 3, "`conformance run`, the direct matrix")
    builds.time("conformance gate", 20)
    builds.time("conformance gate --bless --baseline-dir blessed", 20)
    builds.time("conformance report", 20)
    builds.time("conformance run --client-era dual --server-era dual", 1)
    if builds.wanted in "`probe`, stack up":
        builds.each(partial(seconds, "stack up"))
        builds.time("probe --protocol-version legacy", 20, "`probe`, stack up")
        builds.each(partial(seconds, "stack down"))


def large_inputs(builds: Builds) -> None:
    with serving(ECHO_TARGET) as base:
        for case in inputs(base):
            if builds.wanted not in case.what:
                continue
            for folder in builds.folders.values():
                os.chdir(folder)
                arguments = case.arguments(case.size * 10)
            builds.time(arguments, 4, f"{case.what}: {case.size * 10:,}")
        for path in ["json -u 32", "sse -u 32", "large -u 32", "json -u 1", "json -u 32 --protocol-version legacy"]:
            measure = partial(cpu_for_1000_requests, f"--url {base}/{path}")
            builds.compare(f"`load`, CPU for 1,000 requests: {path}", measure, 3)


def main() -> None:
    earlier = str(Path(sys.argv[1]).resolve())
    build()
    with tempfile.TemporaryDirectory() as folder:
        builds = Builds(earlier, Path(folder), " ".join(sys.argv[2:]))
        print("| What | Now | Earlier | Ratio |\n|---|---|---|---|")
        commands(builds)
        large_inputs(builds)


if __name__ == "__main__":
    main()
