"""Commands on a gateway's lane."""

import shutil
from pathlib import Path

from browse import inspector_list, probe
from conformance import ONE_SCENARIO, bare_runner
from counts import FINDINGS, LINES, matches, rows_passed
from inputs import write_scenarios
from load import load_figures
from programs import CF, ROOT
from results import Results, duration, print_head
from rows import alone, race, race_head
from stacks import STACK_DOWN, TOKEN, Stack, require_data_plane, stack, stack_up
from targets import Target
from timing import Command, median, run

PROXY = ROOT / "host/tests/servers/proxy"
WAIT_SECONDS = 1
# As many as the packs run at once.
PACK_JOBS = 16
LEGACY = "--protocol-version legacy"


def write_proxy_lane() -> None:
    """The tests' small sound gateway."""
    shutil.copy(PROXY.with_suffix(".py"), ".")
    lane = PROXY.with_suffix(".yml").read_text()
    Path("cf-integration.yml").write_text(lane.replace(" FAULTS", "").replace("THE_PREFIX", ""))


def check(lane: str) -> str:
    return f"{CF} check --skip conformance --lane {lane} {LEGACY}"


def beyond_boot(results: Results, lane: str, what: str, command: Command, target: Target) -> None:
    with results.row(what, target) as row:
        # A probe is little more than the lane's start and stop.
        boot = median(probe(f"--lane {lane} {LEGACY}"))
        seconds = run(command).seconds
        row.value = seconds - boot
        row.cells = [duration(seconds), f"Its start and stop: {duration(boot)}", f"+{duration(row.value)}"]


def side_by_side(results: Results) -> None:
    steps = f"- {{ op: Wait, input: {{ ms: {WAIT_SECONDS * 1000} }} }}\n- op: ToolsList\n"
    file = write_scenarios(Path("waits.yml"), PACK_JOBS, steps)
    with results.row(f"{PACK_JOBS} scenarios that wait, through that proxy", Target.SIDE_BY_SIDE) as row:
        line = f"{CF} scenario run {file} --jobs {PACK_JOBS} --lane proxy {LEGACY}"
        seconds = run(Command(line, rows_passed, PACK_JOBS)).seconds
        row.value = seconds / WAIT_SECONDS
        row.cells = [duration(seconds), f"One wait: {duration(WAIT_SECONDS)}", f"{row.value:.1f}× the time"]


def gateway_checks(results: Results) -> None:
    race_head("Checking a gateway")
    write_proxy_lane()
    sound = Command(check("proxy"), rows_passed, 50)
    beyond_boot(results, "proxy", "`check`, a small sound proxy", sound, Target.SOUND_LANE)
    side_by_side(results)
    # Its faults take as long whether or not a baseline excuses them.
    faulty = Command(check("controlplane"), FINDINGS, 5, exit_codes=(0, 1))
    beyond_boot(results, "controlplane", "`check`, the control plane", faulty, Target.FAILING_LANE)


def beside_peers(results: Results, up: Stack) -> None:
    with results.row("`probe --lane dataplane`") as row:
        race(row, probe(f"--lane dataplane {LEGACY}"), "Inspector", inspector_list(up.server))
    with results.row("One conformance scenario") as row:
        ours = Command(f"{CF} conformance run --lane dataplane --server-era dual {ONE_SCENARIO}", rows_passed)
        race(row, ours, "The runner", bare_runner(up.server, ONE_SCENARIO))


def running_stack(results: Results) -> None:
    race_head("With the data plane's stack up")
    require_data_plane()
    with stack("dataplane") as up:
        beside_peers(results, up)
        print_head("The stack's own commands", "What", "Time")
        with results.row("`stack up`, from empty") as row:
            row.cells = [duration(up.boot_seconds)]
        alone(results, "`stack up`, when it is up", stack_up("dataplane"))
        alone(results, "`stack status`", Command(f"{CF} stack status", matches("running"), 5))
        alone(results, "`stack logs`", Command(f"{CF} stack logs", LINES, 5))
        alone(results, "`debug token`", TOKEN)
        with results.row("`stack down`") as row:
            row.cells = [duration(run(STACK_DOWN).seconds)]


def load_on(results: Results, lane: str) -> None:
    for engine, era in [("native", "legacy"), ("native", "modern"), ("locust", "legacy")]:
        with results.row(f"`{lane}`, {engine} engine, `{era}`") as row:
            options = f"--lane {lane} --engine {engine} --protocol-version {era} --users 16 --run-time 2s"
            figures = load_figures(options)
            row.cells = [f"{figures.successes_per_second:,.0f}", f"{figures.p50_ms:.1f} ms"]


def under_load(results: Results) -> None:
    print_head("The gateways under load", "What", "Calls a second", "Median latency")
    load_on(results, "fixture-direct")
    with stack("controlplane"):
        load_on(results, "controlplane")
    require_data_plane()
    with stack("dataplane"):
        load_on(results, "dataplane")
