"""The load engine beside wrk and Locust."""

import json
import statistics
from dataclasses import dataclass
from pathlib import Path

from counts import LOAD_REQUESTS, number
from programs import CF, ECHO_TARGET, REVISIONS, locust
from results import Results, print_head
from servers import serving
from targets import Target
from timing import Command, run

SECONDS = 3
USERS = 24
ECHO = f"--tool echo --users {USERS}"
CAPTURES = """
calls:
  - { tool: echo, capture: { last: /result/content/0/text } }
  - { tool: echo, args: { message: "${unique}", after: "${last}" } }
"""

# What the native engine sends, for the peers to send too.
META: dict[str, object] = {
    f"io.modelcontextprotocol/{key}": {} for key in ["protocolVersion", "clientInfo", "clientCapabilities"]
}
PARAMS = {"name": "echo", "arguments": {"message": "cf000000u000001n0000000001"}, "_meta": META}
BODY = {"jsonrpc": "2.0", "method": "tools/call", "params": PARAMS, "id": 1}
HEADERS = {
    "content-type": "application/json",
    "accept": "application/json, text/event-stream",
    "mcp-protocol-version": REVISIONS[-1],
    "mcp-method": "tools/call",
    "mcp-name": "echo",
}
LOCUST_FILE = f"""
from locust import FastHttpUser, task

class Peer(FastHttpUser):
    @task
    def call(self):
        self.client.post("/json", json={BODY}, headers={HEADERS}).json()
"""


@dataclass(frozen=True)
class Figures:
    successes_per_second: float
    p50_ms: float


@dataclass(frozen=True)
class Variant:
    what: str
    options: str
    target: Target | None = None


def load(options: str) -> Command:
    """Any failed request gives exit code 1."""
    return Command(f"{CF} load --workers 1 --spawn-rate 100000 --format json {options}", LOAD_REQUESTS, 16)


def load_figures(options: str) -> Figures:
    *_, figures = json.loads(run(load(options)).stdout)["load"].values()
    return Figures(figures["successes_per_second"], figures["p50_ms"])


def timed_load(options: str) -> Command:
    return load(f"--run-time {SECONDS}s {options}")


def wrk(base: str) -> Command:
    lines = [f"wrk.headers['{name}'] = '{value}'" for name, value in HEADERS.items()]
    lines += ["wrk.method = 'POST'", f"wrk.body = '{json.dumps(BODY)}'"]
    Path("wrk.lua").write_text("\n".join(lines))
    return Command(f"wrk -t1 -c{USERS} -d{SECONDS}s -s wrk.lua {base}/json", wrk_requests, 100)


def wrk_requests(output: str) -> int:
    """wrk exits with 0 whatever the replies are."""
    has_failures = "Non-2xx" in output or "Socket errors" in output
    return 0 if has_failures else number(r"(\d+) requests in")(output)


def fast_http_user(base: str) -> Command:
    Path("peer.py").write_text(LOCUST_FILE)
    line = f"{locust()} -f peer.py --headless -u {USERS} -r 1000 -t {SECONDS}s -H {base} --json"
    return Command(line, number(r'"num_requests": (\d+)'), 100)


def per_cpu_second(command: Command) -> float:
    done = run(command)
    return done.count / done.own_cpu


def beside_peers(results: Results, base: str) -> float:
    """Gives the native engine's rate."""
    commands = [timed_load(f"--url {base}/json {ECHO}"), wrk(base), fast_http_user(base)]
    rounds = [[per_cpu_second(command) for command in commands] for _ in range(3)]
    ours, wrk_rate, locust_rate = map(statistics.median, zip(*rounds, strict=True))
    with results.row("Native, stateless JSON") as row:
        row.cells = [f"{ours:,.0f}", ""]
    for name, rate, target in [("wrk", wrk_rate, Target.WRK), ("Locust's `FastHttpUser`", locust_rate, Target.LOCUST)]:
        with results.row(name, target) as row:
            row.value = ours / rate
            row.cells = [f"{rate:,.0f}", f"{row.value:.2f}×"]
    return float(ours)


def variants(base: str) -> list[Variant]:
    Path("captures.yml").write_text(CAPTURES)
    plain = f"--url {base}/json"
    return [
        Variant("SSE replies", f"--url {base}/sse {ECHO}", Target.LOAD_STREAMS),
        Variant("sessions", f"{plain} {ECHO} --protocol-version legacy", Target.LOAD_SESSIONS),
        Variant("a session for each 7 calls", f"{plain} {ECHO} --protocol-version legacy --calls-per-session 7"),
        Variant("captured values", f"{plain} --users {USERS} --workload captures.yml", Target.LOAD_CAPTURES),
        Variant("1 MiB replies", f"--url {base}/large {ECHO}"),
        Variant("1 user", f"{plain} --tool echo --users 1"),
        Variant("5,000 users", f"{plain} --tool echo --users 5000", Target.LOAD_CROWD),
        Variant("over stdio", f"--stdio '{ECHO_TARGET} --stdio' {ECHO}", Target.LOAD_STDIO),
    ]


def peak_mebibytes(base: str, seconds: int) -> float:
    command = load(f"--url {base}/json --tool echo --users 1000 --run-time {seconds}s")
    return run(command, watch_memory=True).peak_mebibytes


def memory(results: Results, base: str) -> None:
    print_head("The load generator's memory", "What", "Peak memory")
    short = peak_mebibytes(base, SECONDS)
    long = peak_mebibytes(base, SECONDS * 5)
    with results.row(f"1,000 users for {SECONDS} s", Target.LOAD_MEMORY) as row:
        row.value = max(short, long)
        row.cells = [f"{short:.0f} MiB"]
    with results.row(f"1,000 users for {SECONDS * 5} s", Target.LOAD_FLAT) as row:
        row.value = long / short
        row.cells = [f"{long:.0f} MiB"]


def section(results: Results) -> None:
    print_head("The load generator", "Generator", "Requests per CPU-second", "Cost against the first row")
    with serving(ECHO_TARGET) as server:
        base = server.address
        # This installs Locust.
        run(load(f"--engine locust --run-time 1s --url {base}/json {ECHO}"))
        ours = beside_peers(results, base)
        for variant in variants(base):
            with results.row(f"Native, {variant.what}", variant.target) as row:
                rate = per_cpu_second(timed_load(variant.options))
                row.value = ours / rate
                row.cells = [f"{rate:,.0f}", f"{row.value:.2f}×"]
        memory(results, base)
