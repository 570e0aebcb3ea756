"""Each input that can grow: how to make it at a size, and the command that takes it."""

import json
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from browse import probe
from counts import EXPECTED_FAILURES, LOAD_REQUESTS, matches, number, rows_passed
from programs import CF
from quick_server import REVISION
from servers import Transport, calls_received, clear_ledger, quick, serving
from targets import Target
from timing import Command, removing, run

ITEMS = number(r"(\d+) (?:items|tools)")
ECHO_STEP = """\
- op: ToolsCall
  input: { name: echo, arguments: { message: "Kiste ${unique} → 倉庫" } }
  expect: { result: { content: { $contains: { text: { $pattern: "^Kiste .+ 倉庫$" } } } } }
  capture: { said: /result/content/0/text }
"""
FAILING_STEP = """\
- op: ToolsCall
  input: { name: depot_1, arguments: { lines: [{ amount: 2 }] } }
  expect: { result: { content: [{ text: sent }] } }
"""


@dataclass(frozen=True)
class Setting:
    size: int
    transport: Transport
    running: ExitStack

    def server(self, tools: int = 5) -> str:
        """Starts the quick server, and gives the options that name it."""
        server = self.running.enter_context(serving(quick(tools), self.transport))
        # An earlier build may not find the revision by itself.
        return f"{server.options} --protocol-version {REVISION}"


@dataclass(frozen=True)
class Input:
    command: str
    unit: str
    # The small size. The large one is ten times that.
    size: int
    make: Callable[[Setting], Command]
    target: Target = Target.GROWTH
    has_server: bool = True
    # Over stdio each scenario starts a server of its own, so fewer of them fit in the time.
    stdio_size: int | None = None

    def size_over(self, transport: Transport) -> int:
        return self.stdio_size if self.stdio_size and transport == Transport.STDIO else self.size


def write_scenarios(file: Path, count: int, steps: str) -> Path:
    body = indent(steps, " " * 6)
    file.parent.mkdir(exist_ok=True, parents=True)
    file.write_text("scenarios:\n" + "".join(f"  - name: crate-{n}\n    steps:\n{body}" for n in range(count)))
    return file


def steps(setting: Setting) -> Command:
    file = write_scenarios(Path(f"steps-{setting.size}.yml"), 1, ECHO_STEP * setting.size)
    return Command(f"{CF} scenario run {file} {setting.server()}", calls_received, setting.size, prepare=clear_ledger)


def blessed_passes(setting: Setting) -> Command:
    file = write_scenarios(Path(f"passing-{setting.size}.yml"), setting.size, ECHO_STEP)
    options = "--bless --baseline-dir blessed --format json --junit junit.xml"
    line = f"{CF} scenario run {file} {options} {setting.server()}"
    return Command(line, number(r'"pass": (\d+)'), setting.size, prepare=removing("blessed"))


def blessed_failures(setting: Setting) -> Command:
    file = write_scenarios(Path(f"failing-{setting.size}.yml"), setting.size, FAILING_STEP)
    line = f"{CF} scenario run {file} --bless --expected-failures known.yml {setting.server()}"
    return Command(line, EXPECTED_FAILURES, setting.size, prepare=removing("known.yml"))


def scenario_files(setting: Setting) -> Command:
    folder = Path(f"files-{setting.size}")
    for index in range(setting.size):
        write_scenarios(folder / f"aisle-{index % 13}" / f"{index}.yml", 2, ECHO_STEP + FAILING_STEP)
    return Command(f"{CF} scenario check {folder}", rows_passed, setting.size)


def any_order(setting: Setting) -> Command:
    wanted = json.dumps([{"name": f"depot_{index}"} for index in range(setting.size - 1, 0, -1)])
    step = f"- op: ToolsList\n  expect: {{ result: {{ tools: {{ $any_order: {wanted} }} }} }}\n"
    file = write_scenarios(Path(f"order-{setting.size}.yml"), 1, step)
    return Command(f"{CF} scenario run {file} {setting.server(setting.size)}", rows_passed)


def probed_tools(setting: Setting) -> Command:
    return probe(setting.server(setting.size), setting.size)


def listed_tools(setting: Setting) -> Command:
    return Command(f"{CF} list --format json {setting.server(setting.size)}", matches('"inputSchema"'), setting.size)


def compared_tools(setting: Setting) -> Command:
    reference = setting.running.enter_context(serving(quick(setting.size)))
    line = f"{CF} diff --reference-url {reference.address} {setting.server(setting.size)}"
    return Command(line, rows_passed, 3)


def catalog(setting: Setting) -> Command:
    return Command(f"{CF} check --only catalog {setting.server(setting.size)}", ITEMS, setting.size)


def contract(setting: Setting) -> Command:
    line = f"{CF} check --only contract --baseline-dir contract-{setting.size} {setting.server(setting.size)}"
    run(Command(f"{line} --bless", ITEMS, setting.size))
    return Command(line, number(r"(\d+) of \d+ blessed items"), setting.size)


def events(setting: Setting) -> Command:
    line = f"""{CF} call stream --kind tool --args '{{"events": {setting.size}}}' {setting.server()}"""
    return Command(line, matches("is loaded"), setting.size)


def saved_run(folder: str, seconds: int) -> str:
    """A short run, with its history drawn out to so many seconds."""
    line = f"{CF} load --lane fixture-direct --smoke --run-time 100ms --format json --output-dir {folder}"
    run(Command(line, LOAD_REQUESTS))
    file = Path(folder, "locust_stats_history.csv")
    headings, first, *_ = file.read_text().splitlines()
    figures = first.split(",", 1)[1]
    file.write_text("\n".join([headings, *(f"{second},{figures}" for second in range(seconds))]))
    return folder


def audit(setting: Setting) -> Command:
    return Command(f"{CF} load audit {saved_run(f'audit-{setting.size}', setting.size)}", rows_passed, 5)


def comparison(setting: Setting) -> Command:
    before = saved_run(f"before-{setting.size}", setting.size)
    after = shutil.copytree(before, f"after-{setting.size}")
    return Command(f"{CF} load compare {before} {after}", rows_passed, 5)


INPUTS = [
    Input("scenario run", "steps", 270, steps),
    Input("scenario run --bless", "scenarios, with JSON and JUnit", 130, blessed_passes, Target.BLESS, stdio_size=3),
    Input("scenario run --bless", "expected failures", 130, blessed_failures, Target.BLESS, stdio_size=3),
    Input("scenario run", "tools in any order", 730, any_order),
    Input("scenario check", "files", 310, scenario_files, has_server=False),
    Input("probe", "tools", 730, probed_tools),
    Input("list", "tools", 730, listed_tools),
    Input("diff", "tools", 730, compared_tools),
    Input("check --only catalog", "tools", 2_000, catalog, Target.CATALOG),
    Input("check --only contract", "tools", 2_000, contract, Target.CONTRACT),
    Input("call", "events", 9_000, events, Target.STREAM),
    Input("load audit", "seconds of history", 6_100, audit, has_server=False),
    Input("load compare", "seconds of history", 6_100, comparison, has_server=False),
]
