"""Each input that can grow, at a large size and at ten times that."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timing import CF, ECHO_TARGET, growth, run, serving


def scenario_file(path: str, scenarios: int, steps: list[Any]) -> str:
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps({"scenarios": [{"name": f"n{n}", "steps": steps} for n in range(scenarios)]}))
    return path


@dataclass
class Input:
    what: str
    size: int
    # Writes the files for a size, and gives the arguments.
    arguments: Callable[[int], str]


def inputs(base: str) -> list[Input]:
    """`base` is the URL of the echo target."""
    ping = {"op": "Ping"}

    def steps(count: int) -> str:
        return f"scenario run {scenario_file(f'steps{count}.yml', 1, [ping] * count)} --url {base}/json"

    def scenarios(count: int) -> str:
        file = scenario_file(f"many{count}.yml", count, [ping])
        return f"scenario run {file} --url {base}/json --bless --baseline-dir b{count} --format json --junit j.xml"

    def failures(count: int) -> str:
        file = scenario_file(f"failing{count}.yml", count, [ping | {"expect": {"error": {}}}])
        return f"scenario run {file} --url {base}/json --bless --expected-failures known{count}.yml"

    def files(count: int) -> str:
        for number in range(count):
            scenario_file(f"files{count}/{number}.yml", 1, [ping])
        return f"scenario check files{count}"

    def listed(count: int) -> str:
        wanted = {"$any_order": [{"name": f"tool-{number}"} for number in reversed(range(count))]}
        file = scenario_file(f"tools{count}.yml", 1, [{"op": "ToolsList", "expect": {"result": {"tools": wanted}}}])
        return f"scenario run {file} --url {base}/tools/{count}"

    def diff(count: int) -> str:
        return f"diff --url {base}/tools/{count} --reference-url {base}/tools/{count}?direct"

    def history(seconds: int) -> str:
        run(f"{CF} load --url {base}/json --tool echo --smoke --run-time 100ms --output-dir h{seconds}")
        file = Path(f"h{seconds}/locust_stats_history.csv")
        headings, first = file.read_text().splitlines()[:2]
        rest = first.split(",", 1)[1]
        file.write_text("\n".join([headings, *(f"{second},{rest}" for second in range(seconds))]))
        return f"load audit h{seconds}"

    return [
        Input("`scenario run`, steps", 1000, steps),
        Input("`scenario run --bless`, JSON and JUnit, scenarios", 500, scenarios),
        Input("`scenario run --bless`, expected failures", 500, failures),
        Input("`scenario check`, files", 500, files),
        Input("`scenario run`, tools matched in any order", 2000, listed),
        Input("`probe`, tools", 2000, lambda count: f"probe --url {base}/tools/{count}"),
        Input("`diff`, tools", 2000, diff),
        Input("`load audit`, seconds of history", 8640, history),
    ]


def sizes() -> None:
    with serving(ECHO_TARGET) as base:
        for case in inputs(base):
            small = f"{CF} {case.arguments(case.size)}"
            large = f"{CF} {case.arguments(case.size * 10)}"
            growth(f"{case.what}: {case.size:,} → {case.size * 10:,}", small, large)
