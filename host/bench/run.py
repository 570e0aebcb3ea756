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
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from check import check
from load import gateways, generator
from sizes import sizes
from timing import CACHE, CF, NPX, REVISIONS, ROOT, alone, build, median, peak_mebibytes, race, row, run, serving, tool


def inspector(url: str) -> str:
    script = tool("inspector-*/node_modules/.bin/mcp-inspector")
    return f"node {script} --cli {url} --transport http --method tools/list"


def bare_runner(url: str) -> str:
    return f"node {tool('conformance-*/node_modules/.bin/conformance')} server --url {url}"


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
        echo = inspector(url).replace("tools/list", "tools/call --tool-name echo --tool-arg message=hi")
        for command, peer_line in [
            ("probe", inspector(url)),
            ("list", inspector(url)),
            ("""call echo --args '{"message": "hi"}'""", echo),
        ]:
            for revision in ["legacy", "modern"]:
                line = f"{CF} {command} --url {url} --protocol-version {revision}"
                # In turns, since a machine's speed drifts.
                ours, peer = zip(*[(median(line, 20), median(peer_line, 1)) for _ in range(5)], strict=True)
                what = f"`{command.split()[0]} --url`, {revision}"
                race(what, statistics.median(ours), "Inspector", statistics.median(peer))
        row("`probe --url`, peak memory", f"{peak_mebibytes(f'{CF} probe --url {url}'):.0f} MiB")


def stdio() -> None:
    server = f"{CF} fixture serve --stdio"
    ours = median(f"{CF} probe --stdio '{server}'", 50)
    hello = {"protocolVersion": REVISIONS[1], "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    Path("hello").write_text(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}) + "\n")
    own = median(f"sh -c '{server} < hello'", 50)
    row("`probe --stdio`", f"{ours * 1000:.1f} ms", f"the server's own start and stop: {own * 1000:.1f} ms")
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"a": {"command": CF, "args": server.split()[1:]}}}))
    script = tool("inspector-*/node_modules/.bin/mcp-inspector")
    race(
        "The same",
        ours,
        "Inspector",
        median(f"node {script} --cli --config mcp.json --server a --method tools/list", 5),
    )


def matrix() -> None:
    line = "conformance run --lane fixture-direct --client-era dual --server-era legacy,modern,dual"
    ours, began = median(f"{CF} {line}", 3), time.perf_counter()
    for era in ["legacy", "modern", "dual"]:
        with serving(f"{CF} fixture serve --era {era}") as url:
            for revision in REVISIONS:
                suite(url, revision)
    race("3×3 `fixture-direct` matrix", ours, "nine suites through npx", time.perf_counter() - began)
    for line in ["conformance gate", "conformance gate --bless --baseline-dir blessed", "conformance report"]:
        alone(f"`{line}` on those results", f"{CF} {line}")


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
        for line in ["stack status", "stack logs", "stack up", "debug token --kind scoped"]:
            alone(f"`{line}`, stack up", f"{CF} {line}")
    for line in ["stack up", "stack down"]:
        row(f"`{line}`, five services", f"{run(f'{CF} {line}').seconds:.2f} s")


def scenarios() -> None:
    with serving(f"{CF} fixture serve") as url:
        ours = median(f"{CF} scenario run --pack protocol --url {url}", 10)
        official = median(f"{bare_runner(url)} --suite all --spec-version {REVISIONS[-1]}", 3)
        race("The protocol pack", ours, "one official suite", official)
        alone("`diff --url`", f"{CF} diff --url {url} --reference-url {url.replace('/mcp', '/dual/mcp')}")
        ours, bare = median(f"{CF} debug inspect --url {url}", 5), median(inspector(url), 5)
        row("`debug inspect`", f"{ours:.3f} s", f"bare Inspector: {bare:.3f} s", f"{ours / bare:.2f}× the time")


def small_commands() -> None:
    component = ROOT / "host/tests/components/lenient-gate.wasm"
    run(f"{CF} load --lane fixture-direct --smoke --run-time 1s --output-dir saved")
    shutil.copytree("saved", "copy")
    for line in [
        "--version",
        "completions bash",
        "doctor",
        "probe --lane fixture-direct",
        "live --lane fixture-direct",
        "load audit saved",
        "load compare saved copy",
        "stack config",
        "plugin list",
        f"plugin check {component}",
    ]:
        alone(f"`{line.replace(str(component), 'FILE')}`", f"{CF} {line}")
    own_server = f"--url http://127.0.0.1:{{port}}/mcp --server-command '{CF} fixture serve --port {{port}}'"
    alone("`probe --server-command`", f"{CF} probe {own_server}")
    in_an_empty_folder = 'sh -c \'cd "$(mktemp -d -p .)" && exec "$@"\' sh'
    for line in ["plugin new mine --kind lane", f"plugin add {component}", "plugin lock"]:
        alone(f"`{line[:11].strip()}`", f"{in_an_empty_folder} {CF} {line}")
    alone(
        "The first `probe` ever, which compiles", f"{in_an_empty_folder} env CF_CACHE_DIR=c {CF} probe {own_server}", 3
    )


def plugins() -> None:
    with serving(f"{CF} fixture serve") as url:
        line = f"{CF} probe --url {url}"
        unused = {f"unused-{n}": {"source": f"unused-{n}.wasm"} for n in range(50)}
        rounds = []
        for _ in range(10):
            bare, start = median(line, 10), median(f"{CF} --version", 10)
            Path("cf-integration.yml").write_text(json.dumps({"plugins": unused}))
            rounds.append((bare, start, median(line, 10)))
            Path("cf-integration.yml").unlink()
        bare, start, crowded = (statistics.median(times) * 1000 for times in zip(*rounds, strict=True))
        row("`probe --url`, which runs a plugin", f"{bare:.1f} ms", f"`--version`: {start:.1f} ms")
        row("The same with 50 unused plugins", f"{crowded:.1f} ms")


SECTIONS: dict[str, Callable[[], None]] = {
    "check": check,
    "probe": probe,
    "stdio": stdio,
    "matrix": matrix,
    "default-run": default_run,
    "stack": running_stack,
    "scenarios": scenarios,
    "plugins": plugins,
    "small-commands": small_commands,
    "sizes": sizes,
    "generator": generator,
    "gateways": gateways,
}


def main() -> None:
    sections = [SECTIONS[name] for name in sys.argv[1:] or SECTIONS]
    build()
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
