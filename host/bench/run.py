"""Times each command beside its peer, in one run, and prints a Markdown table.

    python3 host/bench/run.py [SECTION ...]

It needs Linux, cargo, wrk and the network for a first install. The sections `default-run`,
`stack` and `gateways` also need CF_DATAPLANE_BIN.
"""

import http.client
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "target/release"
CF = str(RELEASE / "cf-integration")
CACHE = Path(os.environ.get("CF_CACHE_DIR", Path.home() / ".cache/cf-integration"))
NPX = "npx --yes @modelcontextprotocol/conformance@0.2.0-alpha.11"
REVISIONS = ["2025-06-18", "2025-11-25", "2026-07-28"]


@dataclass
class Run:
    seconds: float
    cpu: float
    output: str


def run(line: str, must_pass: bool = True) -> Run:
    began, before = time.perf_counter(), os.times()
    done = subprocess.run(line.split(), capture_output=True, text=True, check=False)
    seconds, after = time.perf_counter() - began, os.times()
    if must_pass and done.returncode:
        sys.exit(f"{line}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Run(seconds, cpu, done.stdout)


def median(line: str, times: int) -> float:
    run(line)
    return statistics.median(run(line).seconds for _ in range(times))


def peak_mebibytes(line: str) -> float:
    """A child's ru_maxrss starts at its parent's size, so this reads the kernel's own mark."""
    child, peak = subprocess.Popen(line.split(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while child.poll() is None:
        for field in Path(f"/proc/{child.pid}/status").read_text().splitlines():
            peak = int(field.split()[1]) if field.startswith("VmHWM") else peak
    return peak / 1024


def row(what: str, ours: str, peer: str = "", ratio: str = "") -> None:
    print(f"| {what} | {ours} | {peer} | {ratio} |", flush=True)


def race(what: str, ours: float, peer_name: str, peer: float) -> None:
    row(what, f"{ours:.3f} s", f"{peer_name}: {peer:.3f} s", f"{peer / ours:.1f}× as fast")


def tool(pattern: str) -> str:
    return str(next(CACHE.glob(f"tools/{pattern}")))


def inspector(url: str) -> str:
    script = tool("inspector-*/node_modules/.bin/mcp-inspector")
    return f"node {script} --cli {url} --transport http --method tools/list"


def bare_runner(url: str) -> str:
    return f"node {tool('conformance-*/node_modules/.bin/conformance')} server --url {url}"


@contextmanager
def serving(line: str) -> Iterator[str]:
    with subprocess.Popen(line.split(), stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


@contextmanager
def stack(topology: str) -> Iterator[str]:
    """A stack from empty, behind a proxy that adds its token, as the official tools need."""
    target = urlsplit(run(f"{CF} stack up --fresh --topology {topology}").output.split()[3])
    token = run(f"{CF} debug token --kind scoped").output.strip()

    class Proxy(BaseHTTPRequestHandler):
        def forward(self) -> None:
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            upstream = http.client.HTTPConnection(target.netloc)
            own = {"host": target.netloc, "authorization": f"Bearer {token}"}
            upstream.request(self.command, target.path, body, headers | own)
            reply = upstream.getresponse()
            self.send_response_only(reply.status)
            for name in filter(reply.getheader, ["content-type", "mcp-session-id"]):
                self.send_header(name, reply.getheader(name, ""))
            self.end_headers()
            while chunk := reply.read1():
                self.wfile.write(chunk)

        do_GET = do_POST = do_DELETE = forward

    class QuietServer(ThreadingHTTPServer):
        def handle_error(self, *_: Any) -> None:
            """Clients hang up on streams, and stacks go down under them."""

    with QuietServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}/mcp"
        finally:
            proxy.shutdown()
            run(f"{CF} stack down --volumes")


def suite(url: str, revision: str) -> None:
    run(f"{NPX} server --url {url} --suite all --spec-version {revision} -o npx", must_pass=False)


def probe() -> None:
    with serving(f"{CF} fixture serve") as url:
        line = f"{CF} probe --url {url} --protocol-version legacy"
        race("`probe --url`", median(line, 30), "Inspector", median(inspector(url), 5))
        row("`probe --url`, peak memory", f"{peak_mebibytes(line):.0f} MiB")


def matrix() -> None:
    line = "conformance run --lane fixture-direct --client-era dual --server-era legacy,modern,dual"
    ours, began = median(f"{CF} {line}", 3), time.perf_counter()
    for era in ["legacy", "modern", "dual"]:
        with serving(f"{CF} fixture serve --era {era}") as url:
            for revision in REVISIONS:
                suite(url, revision)
    race("3×3 `fixture-direct` matrix", ours, "nine suites through npx", time.perf_counter() - began)
    row("`conformance gate` on those results", f"{median(f'{CF} conformance gate', 5):.3f} s")
    row("`conformance report` on those results", f"{median(f'{CF} conformance report', 5):.3f} s")


def default_run() -> None:
    ours, began = median(f"{CF} conformance run", 3), time.perf_counter()
    for era in ["legacy", "modern"]:
        with serving(f"{CF} fixture serve --era {era}") as url:
            suite(url, REVISIONS[-1])
        for topology in ["controlplane", "dataplane"]:
            with stack(topology) as url:
                suite(url, REVISIONS[-1])
        with stack("dataplane"):
            # A client that does nothing, which flatters this side.
            for name in ["tools_call", "request-metadata", "http-standard-headers", "http-custom-headers"]:
                run(f"{NPX} client --command true --scenario {name}", must_pass=False)
    race("Bare `conformance run`", ours, "six stacks in turn, npx", time.perf_counter() - began)


def running_stack() -> None:
    with stack("dataplane") as url:
        ours = median(f"{CF} probe --protocol-version legacy", 15)
        race("`probe --lane dataplane`, stack up", ours, "Inspector", median(inspector(url), 5))
        one = "--scenario tools-call-image --spec-version 2026-07-28"
        ours = median(f"{CF} conformance run --lane dataplane --server-era dual {one}", 5)
        bare = median(f"{bare_runner(url)} {one}", 5)
        row("One scenario, stack up", f"{ours:.3f} s", f"bare runner: {bare:.3f} s", f"{ours / bare:.2f}× the time")
        row("`stack status`", f"{median(f'{CF} stack status', 10):.3f} s")


def growth(what: str, small: str, large: str) -> None:
    times, sizes = [median(line, 3) for line in (small, large)], [peak_mebibytes(line) for line in (small, large)]
    figures = f"{times[0]:.3f} → {times[1]:.3f} s, {sizes[0]:.0f} → {sizes[1]:.0f} MiB"
    row(what, figures, "", f"{times[1] / times[0]:.1f}× the time")


def scenarios() -> None:
    def steps(name: str, listed: list[Any]) -> str:
        Path(f"{name}.yml").write_text(json.dumps({"scenarios": [{"name": name, "steps": listed}]}))
        return f"{CF} scenario run {name}.yml"

    with serving(f"{CF} fixture serve") as url:
        ours = median(f"{CF} scenario run --pack protocol --url {url}", 10)
        official = median(f"{bare_runner(url)} --suite all --spec-version {REVISIONS[-1]}", 3)
        race("The protocol pack", ours, "one official suite", official)
        small, large = (f"{steps(f'steps-{n}', [{'op': 'PromptsList'}] * n)} --url {url}" for n in (1000, 10000))
        growth("1,000 → 10,000 steps", small, large)
        row("`diff --url`", f"{median(f'{CF} diff --url {url} --reference-url {url}', 10):.3f} s")
    with serving(str(RELEASE / "examples/echo-target")) as base:
        each = steps(
            "tools", [{"op": "ToolsList", "expect": {"result": {"tools": {"$each": {"name": {"$type": "string"}}}}}}]
        )
        growth("500 → 5,000 listed tools", f"{each} --url {base}/tools/500", f"{each} --url {base}/tools/5000")


def plugins() -> None:
    with serving(f"{CF} fixture serve") as url:
        line = f"{CF} probe --url {url}"
        bare, start = median(line, 100), median(f"{CF} --version", 100)
        row("`probe --url`, which runs a plugin", f"{bare * 1000:.1f} ms", f"`--version`: {start * 1000:.1f} ms")
        unused = {f"unused-{n}": {"source": f"unused-{n}.wasm"} for n in range(50)}
        Path("cf-integration.yml").write_text(json.dumps({"plugins": unused}))
        row("The same with 50 unused plugins", f"{median(line, 100) * 1000:.1f} ms")
        Path("cf-integration.yml").unlink()


def load_figures(options: str) -> tuple[Run, Any]:
    done = run(f"{CF} load --spawn-rate 100000 --format json {options}")
    return done, json.loads(done.output)["load"]


def generator() -> None:
    with serving(str(RELEASE / "examples/echo-target")) as base:
        own = f"--tool echo --workers 1 --url {base}"

        def per_cpu_second(options: str) -> float:
            done, figures = load_figures(f"--run-time 4s {own}{options}")
            return float(figures["url"]["requests"] / done.cpu)

        keys = ["protocolVersion", "clientInfo", "clientCapabilities"]
        meta: dict[str, Any] = {f"io.modelcontextprotocol/{key}": {} for key in keys}
        params = {"name": "echo", "arguments": {"message": "cf-integration"}, "_meta": meta}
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
        load_figures(f"--engine locust --run-time 1s {own}/json")
        locust = tool("locust-*/bin/locust")

        def wrk() -> float:
            done = run(f"wrk -t1 -c32 -d4s -s wrk.lua {base}/json")
            return int(done.output.split(" requests in")[0].split()[-1]) / done.cpu

        def fast_http_user() -> float:
            done = run(f"{locust} -f peer.py --headless -u 32 -r 1000 -t 4s -H {base} --json")
            return float(json.loads(done.output)[0]["num_requests"] / (done.cpu - run(f"{locust} -V").cpu))

        rounds = [(per_cpu_second("/json --users 32"), wrk(), fast_http_user()) for _ in range(3)]
        ours, ceiling, peer = map(statistics.median, zip(*rounds, strict=True))
        row("`load`, requests per CPU-second", f"{ours:.0f}", f"FastHttpUser: {peer:.0f}", f"{ours / peer:.1f}×")
        row("The same", f"{ours:.0f}", f"wrk: {ceiling:.0f}", f"{ours / ceiling:.2f}×")
        for what, options in [
            ("SSE replies", "/sse --users 32"),
            ("sessions", "/json --users 32 --protocol-version legacy"),
            ("1 MiB replies", "/large --users 32"),
            ("1 user", "/json --users 1"),
            ("5,000 users", "/json --users 5000"),
        ]:
            rate = per_cpu_second(options)
            row(f"With {what}", f"{rate:.0f}", "", f"{ours / rate:.2f}× the cost")
        for seconds in [3, 30]:
            peak = peak_mebibytes(f"{CF} load {own}/json --users 1000 --spawn-rate 100000 --run-time {seconds}s")
            row(f"1,000 users for {seconds} s, peak memory", f"{peak:.0f} MiB")
        row("`load audit`", f"{median(f'{CF} load audit .integration/reports/load/url/locust', 10):.3f} s")


def gateways() -> None:
    for engine, revision, lanes in [
        ("native", "legacy", "--lane controlplane --lane dataplane"),
        ("native", "modern", "--lane fixture-direct --lane dataplane"),
        ("locust", "legacy", "--lane controlplane --lane dataplane"),
    ]:
        options = f"--engine {engine} --protocol-version {revision} {lanes} --users 16 --workers 1 --run-time 8s"
        for lane, figures in load_figures(options)[1].items():
            rate, middle = figures["successes_per_second"], figures["p50_ms"]
            row(f"{lane}, {engine} engine, {revision}", f"{rate:.0f} calls/s, p50 {middle} ms")


SECTIONS: dict[str, Callable[[], None]] = {
    "probe": probe,
    "matrix": matrix,
    "default-run": default_run,
    "stack": running_stack,
    "scenarios": scenarios,
    "plugins": plugins,
    "generator": generator,
    "gateways": gateways,
}


def main() -> None:
    sections = [SECTIONS[name] for name in sys.argv[1:] or SECTIONS]
    subprocess.run(["cargo", "build", "--quiet", "--release", "--bins", "--examples"], cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory() as workspace:
        os.chdir(workspace)
        run(f"{CF} debug inspect --lane fixture-direct")
        run(f"{CF} conformance run --lane fixture-direct --scenario tools-list")
        # The peers need the Node that the tool has installed, where the one on PATH is too old.
        os.environ["PATH"] = os.pathsep.join([*map(str, CACHE.glob("tools/nodejs*/bin")), os.environ["PATH"]])
        run(f"{NPX} --version")
        shutil.rmtree(".integration")
        print("| What | cf-integration | Peer | Ratio |\n|---|---|---|---|")
        for section in sections:
            section()
        row("Binary size", f"{Path(CF).stat().st_size / 2**20:.0f} MiB")


if __name__ == "__main__":
    main()
