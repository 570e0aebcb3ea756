"""The commands that have no peer and no input that grows."""

import json
from dataclasses import replace
from pathlib import Path

from browse import probe
from counts import LINES, files, matches, number, rows_passed
from programs import CF, ROOT
from results import Results, print_head
from rows import alone
from servers import FIXTURE, Transport, serving
from timing import Command, removing

COMPONENT = ROOT / "host/tests/components/lenient-gate.wasm"
PINNED = number(r"pinned (\d+) plugins")
PLAIN = {
    "--version": Command(f"{CF} --version", LINES),
    "completions bash": Command(f"{CF} completions bash", LINES, 100),
    "doctor": Command(f"{CF} doctor", rows_passed, 3),
    "probe --lane fixture-direct": probe("--lane fixture-direct"),
    "live --lane fixture-direct": Command(f"{CF} live --lane fixture-direct", rows_passed, 20),
    "scenario show": Command(f"{CF} scenario show lifecycle", matches("- name:"), 3),
    "stack config": Command(f"{CF} stack config", matches("program:|image:"), 2),
    "plugin list": Command(f"{CF} plugin list", matches("sha256:"), 5),
    "plugin check": Command(f"{CF} plugin check {COMPONENT}", rows_passed, 2),
}


def in_own_folder(name: str, command: Command) -> Command:
    """For a command that reads or writes a project file."""
    Path(name).mkdir()
    return replace(command, folder=Path(name))


def plugin_commands(results: Results) -> None:
    clear = removing("mine", "cf-integration.yml", "cf-integration.lock")
    for name, command in {
        "new": Command(f"{CF} plugin new mine --kind lane", files("mine/*"), 2, prepare=clear),
        "add": Command(f"{CF} plugin add {COMPONENT}", PINNED, prepare=clear),
        "lock": Command(f"{CF} plugin lock", PINNED, prepare=clear),
    }.items():
        alone(results, f"`plugin {name}`", in_own_folder(name, command))


def probes(results: Results) -> None:
    own_server = f"--url http://127.0.0.1:{{port}}/mcp --server-command '{FIXTURE} --port {{port}}'"
    alone(results, "`probe --server-command`", probe(own_server))
    with serving(FIXTURE) as server:
        plain = probe(server.options)
        alone(results, "`probe --url`", plain)

        crowded = in_own_folder("crowded", plain)
        unused = {f"unused-{index}": {"source": f"unused-{index}.wasm"} for index in range(50)}
        (crowded.folder / "cf-integration.yml").write_text(json.dumps({"plugins": unused}))
        alone(results, "The same, with 50 unused plugins configured", crowded)

        first = replace(plain, line=f"env CF_CACHE_DIR=cache {plain.line}", prepare=removing("cache"))
        alone(results, "The same for the first time, when it compiles its plugins", first)


def diffs(results: Results) -> None:
    with serving(FIXTURE) as reference:
        for transport in Transport:
            with serving(FIXTURE, transport) as server:
                line = f"{CF} diff {server.options} --reference-url {reference.address}"
                alone(results, f"`diff`, {transport}, the fixture", Command(line, rows_passed, 10))


def section(results: Results) -> None:
    print_head("Other commands", "What", "Time")
    for name, command in PLAIN.items():
        alone(results, f"`{name}`", command)
    plugin_commands(results)
    probes(results)
    diffs(results)
