"""Each input that can grow, at a large size and at ten times that."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from timing import CF, ECHO_TARGET, growth, run, serving


def scenario_file(path: str, scenarios: int, steps: list[Any]) -> str:
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps({"scenarios": [{"name": f"n{n}", "steps": steps} for n in range(scenarios)]}))
    return path


def tenfold(what: str, size: int, line: Callable[[int], str]) -> None:
    growth(f"{what}: {size:,} → {size * 10:,}", f"{CF} {line(size)}", f"{CF} {line(size * 10)}")


def sizes() -> None:
    with serving(ECHO_TARGET) as base:
        ping = {"op": "Ping"}

        def steps(count: int) -> str:
            return f"scenario run {scenario_file(f'steps{count}.yml', 1, [ping] * count)} --url {base}/json"

        def scenarios(count: int) -> str:
            file = scenario_file(f"many{count}.yml", count, [ping])
            return f"scenario run {file} --url {base}/json --bless --baseline-dir b{count} --format json --junit j.xml"

        def files(count: int) -> str:
            for number in range(count):
                scenario_file(f"files{count}/{number}.yml", 1, [ping])
            return f"scenario check files{count}"

        def listed(count: int) -> str:
            wanted = {"$any_order": [{"name": f"tool-{number}"} for number in reversed(range(count))]}
            file = scenario_file(f"tools{count}.yml", 1, [{"op": "ToolsList", "expect": {"result": {"tools": wanted}}}])
            return f"scenario run {file} --url {base}/tools/{count}"

        def history(seconds: int) -> str:
            run(f"{CF} load --url {base}/json --tool echo --smoke --run-time 100ms --output-dir h{seconds}")
            file = Path(f"h{seconds}/locust_stats_history.csv")
            headings, first = file.read_text().splitlines()[:2]
            rest = first.split(",", 1)[1]
            file.write_text("\n".join([headings, *(f"{second},{rest}" for second in range(seconds))]))
            return f"load audit h{seconds}"

        tenfold("`scenario run`, steps", 1000, steps)
        tenfold("`scenario run --bless`, JSON and JUnit, scenarios", 500, scenarios)
        tenfold("`scenario check`, files", 500, files)
        tenfold("`scenario run`, tools matched in any order", 2000, listed)
        tenfold("`probe`, tools", 2000, lambda count: f"probe --url {base}/tools/{count}")
        tenfold("`diff`, tools", 2000, lambda n: f"diff --url {base}/tools/{n} --reference-url {base}/tools/{n}")
        tenfold("`load audit`, seconds of history", 8640, history)
