"""The speed of `check`, and of its generated calls beside toolproof's."""

import shutil
import sys
from pathlib import Path

from timing import CF, ROOT, alone, growth, row, run

TOOLPROOF = "uvx --quiet --from mcp-toolproof==0.3.1 toolproof"


def server(tools: int) -> str:
    return f"{sys.executable} {ROOT}/host/bench/quick_server.py {tools}"


def calls_per_second(line: str) -> float:
    Path("calls").unlink(missing_ok=True)
    seconds = run(line, must_pass=False).seconds
    return Path("calls").stat().st_size / seconds


def check() -> None:
    run(f"{TOOLPROOF} --help")
    alone("`check` without `conformance`, 20 tools", f"{CF} check --skip conformance --stdio '{server(20)}'", 5)
    # toolproof's number is for valid calls, and as many again for invalid ones.
    for tools, examples in [(5, 100), (20, 250)]:
        ours = calls_per_second(f"{CF} check --only calls --examples {2 * examples} --stdio '{server(tools)}'")
        peer = calls_per_second(f"{TOOLPROOF} fuzz --examples {examples} -- {server(tools)}")
        what = f"Generated calls, {2 * examples} for each of {tools} tools"
        row(what, f"{ours:.0f}/s", f"toolproof: {peer:.0f}/s", f"{ours / peer:.0f}× as fast")

    lines = []
    for tools in (2_000, 20_000):
        line = f"{CF} check --only catalog,contract --baseline-dir blessed-{tools} --stdio '{server(tools)}'"
        run(f"{line} --bless")
        lines.append(line)
    growth("`catalog` and `contract`, 2,000 to 20,000 tools", *lines)
    shutil.rmtree("reports")
