"""Runs the gateway tests on each gateway, and prints the page docs/gateways.md.

Usage: gateways.py [BINARY], with the data plane's program in CF_DATAPLANE_BIN.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from typing import Any

from programs import CF, RELEASE, ROOT

EXAMPLES = ROOT / "examples/gateways/cf-integration.yml"
LANES = {
    "controlplane": "ContextForge control plane",
    "dataplane": "ContextForge data plane",
    "fastmcp": "FastMCP",
    "litellm": "LiteLLM",
    "mcp-proxy": "mcp-proxy",
}
PACKS = ("faults", "routing", "isolation")
WORDS = {"PASS": "pass", "FAIL": "**FAIL**", "WARN": "warn", "SKIP": "–"}

INTRODUCTION = """# Five gateways compared

These are the results of [the gateway tests](gateway-tests.md) at revision 2025-11-25, on Linux, with no baseline.
`host/bench/gateways.py` writes this page. A scenario that fails is run again alone on a fresh gateway, and that result
counts. A dash means that it does not apply. The lanes are [the bundled ones](targets.md#lanes) and
[the examples](../examples/gateways/cf-integration.yml), with each gateway's default settings otherwise.
Scenarios run side by side, so a gateway that dies of one fault may answer another's call with an error, and pass it.
"""


@dataclass
class Column:
    title: str
    version: str
    verdicts: dict[str, str]


def run_scenarios(binary: str, lane: str, folder: str, options: list[str]) -> dict[str, Any]:
    line = [binary, "scenario", "run", "--pack", "gateway", "--lane", lane, "--protocol-version", "2025-11-25"]
    line += ["--expected-failures", "none.yml", "--format", "json", *options]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode > 1:
        sys.exit(f"{lane}: {done.stdout[-2000:]}{done.stderr[-2000:]}")
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def verdicts_of(report: dict[str, Any]) -> dict[str, str]:
    return {row["name"].split("::")[-1]: row["verdict"] for row in report["rows"]}


def version_of(lane: str, report: dict[str, Any]) -> str:
    if pinned := re.search(rf"install: {lane}(?:\[\w+\])?==(\S+)", EXAMPLES.read_text()):
        return pinned[1]
    if lane == "dataplane":
        return "Build " + str(report["tested"]["generation of dataplane"]).split(",")[0]
    return str(report["tested"]["control-plane"])


def measure(binary: str, lane: str, folder: str) -> Column:
    report = run_scenarios(binary, lane, folder, [])
    verdicts = verdicts_of(report)
    for name in [name for name, verdict in verdicts.items() if verdict == "FAIL"]:
        verdicts |= verdicts_of(run_scenarios(binary, lane, folder, ["--exact", "--filter", name]))
    return Column(LANES[lane], version_of(lane, report), verdicts)


def print_row(first: str, cells: list[str]) -> None:
    print("| " + " | ".join([first, *cells]) + " |")


def print_head(first: str, columns: list[Column]) -> None:
    print_row(first, [column.title for column in columns])
    print("|---" * (len(columns) + 1) + "|")


def main() -> None:
    binary = sys.argv[1] if len(sys.argv) > 1 else str(RELEASE / CF)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(EXAMPLES, folder)
        with open(f"{folder}/none.yml", "w") as expected_failures:
            expected_failures.write("server: []\n")
        columns = [measure(binary, lane, folder) for lane in LANES]

    print(INTRODUCTION)
    print_head("", columns)
    print_row("Version", [column.version for column in columns])
    for pack in PACKS:
        print(f"\n## {pack.capitalize()}\n")
        print_head("Scenario", columns)
        for name in [name for name in columns[0].verdicts if name.startswith(f"{pack}/")]:
            print_row(f"`{name.removeprefix(f'{pack}/')}`", [WORDS[column.verdicts[name]] for column in columns])


if __name__ == "__main__":
    main()
