"""`conformance` beside the official runner."""

import time

from counts import RUNNER_PASSED, files, matches, rows_passed
from programs import CF, NPX, REVISIONS, runner
from results import Results, duration, print_head
from rows import alone, race, race_head, show_race
from servers import FIXTURE, Server, Transport, serving
from stacks import LANES, require_data_plane, stack
from targets import Target
from timing import Command, median, removing, run

ERAS = ["legacy", "modern", "dual"]
CLIENT_SCENARIOS = ["tools_call", "request-metadata", "http-standard-headers", "http-custom-headers"]
ONE_SCENARIO = f"--scenario tools-call-image --spec-version {REVISIONS[-1]}"
MATRIX = Command(
    f"{CF} conformance run --lane fixture-direct --client-era dual --server-era {','.join(ERAS)}", rows_passed, 100
)
ON_SAVED_RESULTS = {
    "gate": Command(f"{CF} conformance gate", rows_passed),
    "gate --bless": Command(f"{CF} conformance gate --bless --baseline-dir new", rows_passed, prepare=removing("new")),
    "report": Command(f"{CF} conformance report", files("reports/conformance/**/*.md"), prepare=removing("reports")),
}


def suite_through_npx(server: Server, revision: str) -> None:
    """Some cells fail by design, so the evidence is that each scenario left its checks."""
    line = f"{NPX} server --url {server.address} --suite all --spec-version {revision} -o npx"
    run(Command(line, files("npx/*/checks.json"), 20, exit_codes=(0, 1), prepare=removing("npx")))


def bare_runner(server: Server, options: str, least: int = 1) -> Command:
    return Command(f"{runner()} server --url {server.address} {options}", RUNNER_PASSED, least)


def one_server(results: Results) -> None:
    whole_suite = f"--suite all --spec-version {REVISIONS[-1]}"
    with serving(FIXTURE) as reference:
        for transport in Transport:
            with serving(FIXTURE, transport) as server:
                for what, options, least in [("One scenario", ONE_SCENARIO, 1), ("One suite", whole_suite, 20)]:
                    with results.row(f"{what}, {transport}") as row:
                        ours = Command(f"{CF} conformance run {options} {server.options}", rows_passed, least)
                        race(row, ours, "The runner, over HTTP", bare_runner(reference, options, least), rounds=1)
                with results.row(f"`scenario run --pack protocol`, {transport}") as row:
                    ours = Command(f"{CF} scenario run --pack protocol {server.options}", rows_passed, 15)
                    race(row, ours, "One official suite", bare_runner(reference, whole_suite, 20), rounds=1)
        # Recording cannot be turned off, but it is a part of all that our own process does.
        with results.row("One suite, HTTP, own CPU time", Target.RECORDING) as row:
            done = run(Command(f"{CF} conformance run {whole_suite} {reference.options}", rows_passed, 20))
            row.value = 100 * done.own_cpu / done.seconds
            total = f"The whole run: {duration(done.seconds)}"
            row.cells = [duration(done.own_cpu), total, f"{row.value:.1f}%"]


def matrix(results: Results) -> None:
    with results.row("The 3×3 `fixture-direct` matrix", Target.MATRIX) as row:
        ours = median(MATRIX, budget=8)
        began = time.perf_counter()
        for era in ERAS:
            with serving(f"{FIXTURE} --era {era}") as server:
                for revision in REVISIONS:
                    suite_through_npx(server, revision)
        show_race(row, ours, "Nine suites in turn through `npx`", time.perf_counter() - began)


def saved_results(results: Results) -> None:
    print_head("Saved conformance results", "What", "Time")
    for name, command in ON_SAVED_RESULTS.items():
        alone(results, f"`conformance {name}`, nine cells", command)
    removing(".integration")()
    run(Command(f"{CF} conformance run --lane fixture-direct --server-era dual {ONE_SCENARIO}", rows_passed))
    for name in ["gate", "report"]:
        alone(results, f"`conformance {name}`, one scenario", ON_SAVED_RESULTS[name])


def section(results: Results) -> None:
    race_head("Conformance")
    one_server(results)
    removing(".integration")()
    matrix(results)
    saved_results(results)


def a_stack_for_each_cell() -> None:
    for era in ERAS[:2]:
        with serving(f"{FIXTURE} --era {era}") as server:
            suite_through_npx(server, REVISIONS[-1])
        for lane in LANES:
            with stack(lane) as up:
                suite_through_npx(up.server, REVISIONS[-1])
        with stack("dataplane"):
            # A client that does nothing, which flatters this side.
            for name in CLIENT_SCENARIOS:
                run(Command(f"{NPX} client --command true --scenario {name}", matches("Passed: "), exit_codes=(0, 1)))


def default_run(results: Results) -> None:
    race_head("The default conformance run")
    with results.row("A bare `conformance run`", Target.DEFAULT_RUN) as row:
        require_data_plane()
        ours = run(Command(f"{CF} conformance run", rows_passed, 50)).seconds
        began = time.perf_counter()
        a_stack_for_each_cell()
        show_race(row, ours, "Each cell in turn, with six fresh stacks and `npx`", time.perf_counter() - began)
