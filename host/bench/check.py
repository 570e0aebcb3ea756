"""`check` and each of its parts, and its generated calls beside toolproof's."""

from contextlib import ExitStack
from pathlib import Path

from counts import rows_passed
from inputs import ECHO_STEP, write_scenarios
from programs import CF, TOOLPROOF
from results import Results, duration, print_head
from servers import Server, Transport, calls_received, clear_ledger, quick, serving, start_and_stop
from targets import Target
from timing import Command, median, removing, run

FEW_TOOLS = 20
MANY_TOOLS = 70
SCENARIOS = 6
PARTS = ["probe", "protocol", "catalog", "contract", "calls", "scenarios"]
WITHOUT_CONFORMANCE = "--skip conformance"


def check(server: Server, tools: int, choice: str) -> Command:
    least = {"--only calls": tools, WITHOUT_CONFORMANCE: tools, "--only scenarios": SCENARIOS}.get(choice, 1)
    # Only these have a blessed catalog to hold the server to.
    baselines = f"--baseline-dir blessed-{tools}" if choice in ("--only contract", WITHOUT_CONFORMANCE) else ""
    return Command(f"{CF} check {choice} {baselines} {server.options}", rows_passed, least)


def parts_over(results: Results, transport: Transport) -> None:
    with ExitStack() as running:
        servers = {tools: running.enter_context(serving(quick(tools), transport)) for tools in (FEW_TOOLS, MANY_TOOLS)}
        for tools, server in servers.items():
            line = check(server, tools, WITHOUT_CONFORMANCE).line
            run(Command(f"{line} --bless --examples 1", rows_passed, prepare=removing(f"blessed-{tools}")))
        for part in PARTS:
            with results.row(f"`--only {part}`, {transport}") as row:
                commands = [check(server, tools, f"--only {part}") for tools, server in servers.items()]
                row.cells = [duration(median(command)) for command in commands]
        # It calls no tool, so a second size would add only time.
        with results.row(f"`--only conformance`, {transport}") as row:
            row.cells = [duration(median(check(servers[FEW_TOOLS], FEW_TOOLS, "--only conformance"))), ""]
        with results.row(f"`{WITHOUT_CONFORMANCE}`, {transport}", Target.CHECK) as row:
            few, many = (median(check(server, tools, WITHOUT_CONFORMANCE), 1.5) for tools, server in servers.items())
            start = median(start_and_stop(servers[FEW_TOOLS])) if transport == Transport.STDIO else 0
            row.value = few - start
            row.cells = [duration(few), duration(many)]


def parts(results: Results) -> None:
    print_head("Check", "Parts", f"{FEW_TOOLS} tools", f"{MANY_TOOLS} tools")
    write_scenarios(Path("scenarios/depot.yml"), SCENARIOS, ECHO_STEP)
    for transport in Transport:
        parts_over(results, transport)


def calls_per_second(line: str, least: int) -> float:
    done = run(Command(line, calls_received, least, prepare=clear_ledger))
    return done.count / done.seconds


def calls(results: Results) -> None:
    print_head("Generated calls", "What", "Calls a second", "toolproof", "Ratio")
    run(Command(f"{TOOLPROOF} --version", lambda output: output.count("0.3.1")))
    for transport in Transport:
        for tools, examples in [(2, 70), (4, 170)]:
            what = f"{examples} for each of {tools} tools, {transport}"
            target = Target.CALLS if transport == Transport.STDIO else None
            with serving(quick(tools), transport) as server, results.row(what, target) as row:
                # Either side may stop early with a tool that has few distinct arguments.
                least = tools * examples // 4
                ours = calls_per_second(f"{CF} check --only calls --examples {examples} {server.options}", least)
                address = server.options if transport == Transport.HTTP else f"-- {server.address}"
                # toolproof's number is for valid calls, and it makes as many again that are invalid.
                peer = calls_per_second(f"{TOOLPROOF} fuzz --seed 1 --examples {examples // 2} {address}", least)
                row.value = ours / peer
                row.cells = [f"{ours:,.0f}", f"{peer:,.0f}", f"{row.value:.1f}× as fast"]
