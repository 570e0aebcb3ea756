"""`probe`, `list` and `call` beside the Inspector."""

from dataclasses import dataclass

from counts import matches, number
from programs import CF
from quick_server import REVISION
from results import Results, duration
from rows import race, race_head
from servers import FIXTURE, Server, Transport, clear_ledger, quick, requests_received, serving, start_and_stop
from targets import Target
from timing import Command, in_turns, run

MANY_TOOLS = 1_700
MESSAGE = "pallet-7"


@dataclass(frozen=True)
class Pair:
    name: str
    target: Target
    ours: Command
    peer: Command


def probe(options: str, tools: int = 1) -> Command:
    return Command(f"{CF} probe {options}", number(r"(\d+) listed"), tools)


def inspector_list(server: Server, tools: int = 1) -> Command:
    return Command(server.inspector("--method tools/list"), matches('"inputSchema"'), tools)


def pairs(server: Server, tools: int) -> list[Pair]:
    peer_list = inspector_list(server, tools)
    peer_call = server.inspector(f"--method tools/call --tool-name echo --tool-arg message={MESSAGE}")
    our_list = Command(f"{CF} list {server.options}", number(r"(\d[\d,]*) tools"), tools)
    our_call = f"""{CF} call echo --args '{{"message": "{MESSAGE}"}}' {server.options}"""
    return [
        Pair("probe", Target.PROBE, probe(server.options, tools), peer_list),
        Pair("list", Target.LIST, our_list, peer_list),
        Pair("call", Target.CALL, Command(our_call, matches(MESSAGE)), Command(peer_call, matches(MESSAGE))),
    ]


def beside_the_inspector(results: Results, transport: Transport) -> None:
    with serving(FIXTURE, transport) as server:
        for pair in pairs(server, tools=10):
            # Over stdio the server's own start is much of the time, so these targets are for HTTP.
            target = pair.target if transport == Transport.HTTP else None
            with results.row(f"`{pair.name}`, {transport}, the fixture", target) as row:
                race(row, pair.ours, "Inspector", pair.peer)
    with serving(quick(MANY_TOOLS), transport) as server:
        for pair in pairs(server, MANY_TOOLS):
            with results.row(f"`{pair.name}`, {transport}, {MANY_TOOLS:,} tools") as row:
                race(row, pair.ours, "Inspector", pair.peer, rounds=1)


def probe_overhead(results: Results) -> None:
    with (
        serving(FIXTURE, Transport.STDIO) as server,
        results.row("`probe`, stdio, beside the fixture alone", Target.STDIO_PROBE) as row,
    ):
        ours, bare = in_turns(probe(server.options), start_and_stop(server))
        row.value = (ours.seconds - bare.seconds) * 1000
        row.cells = [duration(ours.seconds), f"Its start and stop: {duration(bare.seconds)}", f"{row.value:+.1f} ms"]


def finding_the_revision(results: Results, transport: Transport) -> None:
    with (
        serving(quick(3), transport) as server,
        results.row(f"`probe`, {transport}, an older server", Target.REVISION) as row,
    ):
        line = f"{CF} probe {server.options}"
        found = run(Command(line, requests_received, prepare=clear_ledger)).count
        told = run(Command(f"{line} -p {REVISION}", requests_received, prepare=clear_ledger)).count
        row.value = found - told
        row.cells = [f"{found} requests", f"With its revision named: {told}", f"{found - told:+}"]


def section(results: Results) -> None:
    race_head("Probe, list and call")
    for transport in Transport:
        beside_the_inspector(results, transport)
    probe_overhead(results)
    for transport in Transport:
        finding_the_revision(results, transport)
    with serving(FIXTURE) as server:
        with results.row("`debug inspect`, HTTP") as row:
            ours = Command(f"{CF} debug inspect {server.options}", matches('"inputSchema"'))
            race(row, ours, "Inspector", inspector_list(server))
        with results.row("`probe`, HTTP, peak memory") as row:
            peak = run(probe(server.options), watch_memory=True).peak_mebibytes
            row.cells = [f"{peak:.0f} MiB", "", ""]
