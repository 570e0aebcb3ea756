"""The load engines beside their peers, and the gateways under them."""

import json
import statistics
from pathlib import Path
from typing import Any

from timing import CF, ECHO_TARGET, REVISIONS, Run, peak_mebibytes, row, run, serving, tool

CAPTURES = """
calls:
  - { tool: echo, capture: { last: /result/content/0/text } }
  - { tool: echo, args: { message: "${unique}", after: "${last}" } }
"""


def load_figures(options: str) -> tuple[Run, Any]:
    done = run(f"{CF} load --spawn-rate 100000 --format json {options}")
    return done, json.loads(done.output)["load"]


def generator() -> None:
    with serving(ECHO_TARGET) as base:
        own = f"--workers 1 --url {base}"
        Path("captures.yml").write_text(CAPTURES)

        def per_cpu_second(options: str) -> float:
            calls = "" if "--workload" in options else "--tool echo"
            done, figures = load_figures(f"--run-time 4s {calls} {own}{options}")
            return float(figures["url"]["requests"] / done.cpu)

        keys = ["protocolVersion", "clientInfo", "clientCapabilities"]
        meta: dict[str, Any] = {f"io.modelcontextprotocol/{key}": {} for key in keys}
        params = {"name": "echo", "arguments": {"message": "cf000000u000001n0000000001"}, "_meta": meta}
        body = {"jsonrpc": "2.0", "method": "tools/call", "params": params, "id": 1}
        headers = {
            "content-type": "application/json",
            "accept": "application/json, text/event-stream",
            "mcp-protocol-version": REVISIONS[-1],
            "mcp-method": "tools/call",
            "mcp-name": "echo",
        }
        script = "".join(f"wrk.headers['{name}'] = '{value}'\n" for name, value in headers.items())
        Path("wrk.lua").write_text(f"{script}wrk.method = 'POST'\nwrk.body = '{json.dumps(body)}'\n")
        Path("peer.py").write_text(
            "from locust import FastHttpUser, task\nclass Peer(FastHttpUser):\n    @task\n    def call(self):\n"
            f"        self.client.post('/json', json={body}, headers={headers}).json()\n"
        )
        load_figures(f"--engine locust --run-time 1s --tool echo {own}/json")
        locust = tool("locust-*/bin/locust")

        def wrk() -> float:
            done = run(f"wrk -t1 -c32 -d4s -s wrk.lua {base}/json")
            return int(done.output.split(" requests in")[0].split()[-1]) / done.cpu

        def fast_http_user() -> float:
            done = run(f"{locust} -f peer.py --headless -u 32 -r 1000 -t 4s -H {base} --json")
            return float(json.loads(done.output)[0]["num_requests"] / done.cpu)

        rounds = [(per_cpu_second("/json --users 32"), wrk(), fast_http_user()) for _ in range(3)]
        ours, ceiling, peer = map(statistics.median, zip(*rounds, strict=True))
        row("`load`, requests per CPU-second", f"{ours:.0f}", f"FastHttpUser: {peer:.0f}", f"{ours / peer:.1f}×")
        row("The same", f"{ours:.0f}", f"wrk: {ceiling:.0f}", f"{ours / ceiling:.2f}×")
        for what, options in [
            ("SSE replies", "/sse --users 32"),
            ("sessions", "/json --users 32 --protocol-version legacy"),
            ("captures", "/json --users 32 --workload captures.yml"),
            ("1 MiB replies", "/large --users 32"),
            ("1 user", "/json --users 1"),
            ("5,000 users", "/json --users 5000"),
        ]:
            rate = per_cpu_second(options)
            row(f"With {what}", f"{rate:.0f}", "", f"{ours / rate:.2f}× the cost")
        # Our own CPU time alone, since this target is our child.
        costs = []
        for target in [f"--url {base}/json", f"--stdio '{ECHO_TARGET} --stdio'"]:
            (figures,) = load_figures(f"--run-time 4s --tool echo --workers 1 --users 32 {target}")[1].values()
            costs.append(figures["run"]["generator_cpu_seconds"] / figures["requests"])
        row("Over stdio", f"{1 / costs[1]:.0f}", "", f"{costs[1] / costs[0]:.2f}× the cost")
        for seconds in [3, 30]:
            peak = peak_mebibytes(
                f"{CF} load --tool echo {own}/json --users 1000 --spawn-rate 100000 --run-time {seconds}s"
            )
            row(f"1,000 users for {seconds} s, peak memory", f"{peak:.0f} MiB")


def gateways() -> None:
    for engine, revision, lanes in [
        ("native", "legacy", "--lane controlplane --lane dataplane"),
        ("native", "modern", "--lane controlplane --lane dataplane"),
        ("locust", "legacy", "--lane controlplane --lane dataplane"),
    ]:
        options = f"--engine {engine} --protocol-version {revision} {lanes} --users 16 --workers 1 --run-time 8s"
        for lane, figures in load_figures(options)[1].items():
            rate, middle = figures["successes_per_second"], figures["p50_ms"]
            row(f"{lane}, {engine} engine, {revision}", f"{rate:.0f} calls/s, p50 {middle} ms")
