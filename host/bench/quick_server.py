"""A quick, sound server of revision 2025-11-25.

    quick_server.py LEDGER TOOLS [--stdio]

It adds a byte to the file LEDGER for each request, so that a client's work is counted by the other side.
The unlisted tool `stream` sends as many notifications as its argument `events` says.
"""

import json
import sys
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import catalog
from catalog import Json

CALL_MARK = b"c"
OTHER_MARK = b"."
REVISION = "2025-11-25"
GREETING = {
    "protocolVersion": REVISION,
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "quick", "version": "1"},
}


def error(code: int, message: str) -> Json:
    return {"error": {"code": code, "message": message}}


def text(words: str, is_error: bool = False) -> Json:
    return {"result": {"content": [{"type": "text", "text": words}], "isError": is_error}}


def parse(body: bytes) -> Json:
    """What is no message comes out empty."""
    try:
        message = json.loads(body)
    except ValueError:
        return {}
    return message if isinstance(message, dict) and "method" in message else {}


def is_stream(request: Json) -> bool:
    params = request.get("params")
    return isinstance(params, dict) and params.get("name") == "stream"


class Depot:
    def __init__(self, ledger: str, tools: int) -> None:
        self.ledger = open(ledger, "ab", buffering=0)
        self.tools = catalog.tools(tools)
        self.schemas = {tool["name"]: tool["inputSchema"] for tool in self.tools}

    def receive(self, body: bytes) -> Json:
        message = parse(body)
        if "id" in message:
            self.ledger.write(CALL_MARK if message["method"] == "tools/call" else OTHER_MARK)
        return message

    def call(self, params: Any) -> Json:
        if not isinstance(params, dict) or str(params.get("name")) not in self.schemas:
            return error(-32602, "no such tool")
        arguments = params.get("arguments", {})
        if not catalog.is_valid(arguments, self.schemas[params["name"]]):
            return text("the arguments are not valid", is_error=True)
        return text(arguments["message"] if params["name"] == "echo" else "done")

    def outcome(self, request: Json) -> Json:
        match request["method"]:
            case "initialize":
                return {"result": GREETING}
            case "ping":
                return {"result": {}}
            case "tools/list":
                return {"result": {"tools": self.tools}}
            case "tools/call":
                return text("done") if is_stream(request) else self.call(request.get("params"))
        return error(-32601, "no such method")

    def messages(self, request: Json) -> Iterator[bytes]:
        if is_stream(request):
            for event in range(request["params"]["arguments"]["events"]):
                params = {"level": "info", "data": f"crate {event} is loaded"}
                yield json.dumps({"jsonrpc": "2.0", "method": "notifications/message", "params": params}).encode()
        yield json.dumps({"jsonrpc": "2.0", "id": request["id"], **self.outcome(request)}).encode()


def serve_stdio(depot: Depot) -> None:
    for line in sys.stdin.buffer:
        request = depot.receive(line)
        if "id" in request:
            sys.stdout.buffer.writelines(message + b"\n" for message in depot.messages(request))
            sys.stdout.buffer.flush()


def serve_http(depot: Depot) -> None:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True
        wbufsize = -1

        def log_message(self, *_: Any) -> None:
            """A line for each request would slow it down."""

        def begin(self, status: int, headers: dict[str, str]) -> None:
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

        def reply(self, status: int, body: bytes = b"") -> None:
            self.begin(status, {"content-type": "application/json", "content-length": str(len(body))})
            self.wfile.write(body)

        def do_POST(self) -> None:
            request = depot.receive(self.rfile.read(int(self.headers.get("content-length", 0))))
            if not self.headers.get("origin", "http://127.0.0.1").startswith("http://127.0.0.1"):
                self.reply(403)
            elif not request or self.headers.get("mcp-protocol-version", REVISION) != REVISION:
                self.reply(400)
            elif "id" not in request:
                self.reply(202)
            elif is_stream(request):
                self.begin(200, {"content-type": "text/event-stream", "connection": "close"})
                self.wfile.writelines(b"data: %b\n\n" % message for message in depot.messages(request))
            else:
                self.reply(200, next(depot.messages(request)))

        def do_GET(self) -> None:
            self.reply(405)

        do_DELETE = do_OPTIONS = do_GET

    with QuietServer(("127.0.0.1", 0), Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}/mcp", flush=True)
        server.serve_forever()


class QuietServer(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_: Any) -> None:
        """Clients hang up on streams, and stacks go down under them."""


if __name__ == "__main__":
    serve = serve_stdio if "--stdio" in sys.argv else serve_http
    serve(Depot(sys.argv[1], int(sys.argv[2])))
