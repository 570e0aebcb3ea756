"""Starts the servers that commands are aimed at, over either transport."""

import json
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from counts import matches
from programs import CF, ROOT, inspector
from quick_server import CALL_MARK, REVISION
from timing import Command, NoEvidence

FIXTURE = f"{CF} fixture serve"
LEDGER = Path("ledger")


class Transport(StrEnum):
    HTTP = "HTTP"
    STDIO = "stdio"


@dataclass(frozen=True)
class Server:
    transport: Transport
    # A URL, or a command line.
    address: str

    @property
    def options(self) -> str:
        flag = "--url" if self.transport == Transport.HTTP else "--stdio"
        return f"{flag} {shlex.quote(self.address)}"

    def inspector(self, arguments: str) -> str:
        if self.transport == Transport.HTTP:
            return f"{inspector()} --cli {self.address} --transport http {arguments}"
        # The Inspector would take the server's options for its own.
        program, *words = shlex.split(self.address)
        Path("mcp.json").write_text(json.dumps({"mcpServers": {"a": {"command": program, "args": words}}}))
        return f"{inspector()} --cli --config mcp.json --server a {arguments}"


def quick(tools: int) -> str:
    return f"{sys.executable} {ROOT}/host/bench/quick_server.py {LEDGER.resolve()} {tools}"


def clear_ledger() -> None:
    LEDGER.write_bytes(b"")


def calls_received(_: str) -> int:
    return LEDGER.read_bytes().count(CALL_MARK)


def requests_received(_: str) -> int:
    return LEDGER.stat().st_size


@contextmanager
def serving(line: str, transport: Transport = Transport.HTTP) -> Iterator[Server]:
    """Each of our servers prints its URL, or takes `--stdio`."""
    if transport == Transport.STDIO:
        yield Server(transport, f"{line} --stdio")
        return
    with subprocess.Popen(shlex.split(line), stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            url = process.stdout.readline().strip()
            if not url:
                raise NoEvidence(f"{line} did not start")
            yield Server(transport, url)
        finally:
            process.kill()


def start_and_stop(server: Server) -> Command:
    """A stdio server's own life: it answers one handshake, and its input ends."""
    params = {"protocolVersion": REVISION, "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    hello = Path("hello.json")
    hello.write_text(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}) + "\n")
    return Command(server.address, matches("serverInfo"), stdin=hello)
