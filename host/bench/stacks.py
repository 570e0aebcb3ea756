"""Brings a lane's stack up, and gives it an address that the official tools can use."""

import http.client
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from counts import LINES, matches
from programs import CF
from quick_server import QuietServer
from servers import Server, Transport
from timing import Command, NoEvidence, run

LANES = ["controlplane", "dataplane"]
STACK_DOWN = Command(f"{CF} stack down --volumes", LINES)
# It prints nothing if the stack is down already.
CLEAN_UP = replace(STACK_DOWN, least=0)
TOKEN = Command(f"{CF} debug token --kind scoped", matches(r"^eyJ"))


@dataclass(frozen=True)
class Stack:
    server: Server
    boot_seconds: float


def require_data_plane() -> None:
    """Without it the lane would fall back on Docker, whose times are another matter."""
    if not os.environ.get("CF_DATAPLANE_BIN"):
        raise NoEvidence("CF_DATAPLANE_BIN is not set")


def stack_up(lane: str, options: str = "") -> Command:
    return Command(f"{CF} stack up --topology {lane} {options}", matches("http://"))


@contextmanager
def adding_token(url: str, token: str) -> Iterator[Server]:
    target = urlsplit(url)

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

    with QuietServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield Server(Transport.HTTP, f"http://127.0.0.1:{proxy.server_port}/mcp")
        finally:
            proxy.shutdown()


@contextmanager
def stack(lane: str) -> Iterator[Stack]:
    try:
        up = run(stack_up(lane, "--fresh"))
        url = next(word for word in up.stdout.split() if word.endswith("/mcp"))
        with adding_token(url, run(TOKEN).stdout.strip()) as server:
            yield Stack(server, up.seconds)
    finally:
        run(CLEAN_UP)
