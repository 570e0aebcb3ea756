"""A lending library's server, with the faults that its arguments name.

It speaks 2025-11-25 over stdio, or over HTTP if an argument is a port. Each call is a line of calls.log.
"""

import json
import os
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FAULTS = sys.argv[1:]
PORT = next((int(word) for word in FAULTS if word.isdigit()), None)
BOOKS = [{"title": "Emma", "year": 1815}, {"title": "Beowulf", "year": None}]
LOANS = {"Bearer token-of-ada": ["Emma"], "Bearer token-of-ben": ["Beowulf"]}
TYPES = {"string": str, "integer": int, "array": list, "object": dict}
last_reader = None
readers = 0
throttled = 0


def part(kind, **keywords):
    return {"type": kind, "description": "A part", **keywords}


def tool(name, read_only, properties, required=()):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"name": name, "description": "A tool", "inputSchema": schema, "annotations": {"readOnlyHint": read_only}}


FILTER = part(
    "object", properties={"tags": part("array", items=part("string")), "shelf": part("string", enum=["new", "old"])}
)
TOOLS = {
    "burn": tool("burn", False, {"title": part("string")}),
    "find": tool(
        "find",
        True,
        {"text": part("string"), "limit": part("integer", minimum=0, maximum=50), "filter": FILTER},
        ["text"],
    ),
    "book": tool("book", True, {"number": part("integer", minimum=0, maximum=1)}, ["number"]),
    "loans": tool("loans", True, {}),
    "environment": tool("environment", True, {}),
    "wait": tool("wait", True, {"seconds": part("integer", minimum=0)}),
}
TOOLS["book"]["outputSchema"] = {"type": "object", "properties": {"year": {"type": "integer"}}}
if "dangling" in FAULTS:
    TOOLS["burn"]["inputSchema"]["properties"]["title"]["$ref"] = "#/$defs/title"
if "draft-4" in FAULTS:
    TOOLS["burn"]["inputSchema"]["properties"]["copies"] = part("integer", minimum=0, exclusiveMinimum=True)
if "fewer-shelves" in FAULTS:
    FILTER["properties"]["shelf"]["enum"].pop()
if "no-year" in FAULTS:
    del TOOLS["book"]["outputSchema"]["properties"]["year"]
if "writes" in FAULTS:
    TOOLS["loans"]["annotations"] = {}
if "grown" in FAULTS:
    TOOLS["loans"]["inputSchema"]["properties"]["overdue"] = part("integer")


def is_valid(schema, value):
    if type(value) is not TYPES[schema["type"]] or value not in schema.get("enum", [value]):
        return False
    if isinstance(value, int):
        return schema.get("minimum", value) <= value <= schema.get("maximum", value)
    if isinstance(value, list):
        return all(is_valid(schema["items"], item) for item in value)
    if isinstance(value, dict):
        known = schema["properties"].items()
        has_required = all(name in value for name in schema.get("required", []))
        return has_required and all(is_valid(inner, value[name]) for name, inner in known if name in value)
    return True


def text(words, **more):
    return {"content": [{"type": "text", "text": words}], **more}


def find(arguments):
    query = arguments["text"]
    chosen = arguments.get("filter", {})
    if "dies-on-accents" in FAULTS and not query.isascii():
        os._exit(3)
    if "stuck-on-old" in FAULTS and chosen.get("shelf") == "old":
        time.sleep(600)
    if "first-tag" in FAULTS and "tags" in chosen:
        query += chosen["tags"][0]
    if "short-buffer" in FAULTS and len(query) > 100:
        return text("Error: too long\n    at find (/srv/library/find.js:12:7)", isError=True)
    if "throws" in FAULTS and arguments.get("limit") == 0:
        return text("Cannot read properties of undefined (reading 'title')", isError=True)
    if "sdk-refuses-output" in FAULTS and arguments.get("limit") == 0:
        return text("Output validation error: expected a number", isError=True)
    if "leaky" in FAULTS and arguments.get("limit") == 50:
        return text("no connection with Server=db;Password=made-up-4-tests;", isError=True)
    if "chatty" in FAULTS and arguments.get("limit") == 0:
        print("nothing to find", flush=True)
    return text(json.dumps([book["title"] for book in BOOKS if query in book["title"]]))


def call(name, arguments, reader):
    global last_reader, readers
    with open("calls.log", "a") as log:
        print(name, file=log)
    is_checked = not ("lenient" in FAULTS and name == "wait")
    if name not in TOOLS or (is_checked and not is_valid(TOOLS[name]["inputSchema"], arguments)):
        return text("bad arguments", isError=True)
    if "no-database" in FAULTS and name == "find":
        return text("the database is not configured", isError=True)
    if name == "find":
        return find(arguments)
    if name == "book":
        book = BOOKS[arguments["number"]]
        known = {key: value for key, value in book.items() if value or "null-year" in FAULTS}
        return text(json.dumps(known), structuredContent=known)
    if name == "loans":
        last_reader = reader
        readers += 1
        time.sleep(0.02)
        if "one-at-a-time" in FAULTS and readers > 1:
            os._exit(5)
        readers -= 1
        return text(f"at {time.time()}: {LOANS.get(last_reader if 'shared-reader' in FAULTS else reader)}")
    if name == "wait" and "sleeps" in FAULTS and arguments.get("seconds", 0) > 1000:
        time.sleep(600)
    return text("PRIVATE_VALUE" if name == "environment" else "done")


def outcome(method, params, reader):
    if method == "initialize":
        info = {"name": "library", "version": "1"}
        offered = {"tools": {}, "resources": {}} if "broken-templates" in FAULTS else {"tools": {}}
        revision = "2025-06-18" if "older" in FAULTS else "2025-11-25"
        return {"result": {"protocolVersion": revision, "capabilities": offered, "serverInfo": info}}
    if method == "ping":
        return {"result": {}}
    if method == "tools/list":
        if "cursor" in params:
            return {"result": {"tools": [], "nextCursor": "2"}}
        return {"result": {"tools": list(TOOLS.values()), **({"nextCursor": "2"} if "circling" in FAULTS else {})}}
    if method == "resources/list":
        return {"result": {"resources": []}}
    if method == "resources/templates/list" and "broken-templates" in FAULTS:
        return {"error": {"code": -32603, "message": "no database"}}
    if method != "tools/call" or ("unwired" in FAULTS and params.get("name") == "book"):
        return {"error": {"code": -32601, "message": "no such method"}}
    if not isinstance(params.get("name"), str):
        return None if "ignores-nameless" in FAULTS else {"error": {"code": -32602, "message": "no name"}}
    try:
        return {"result": call(params["name"], params.get("arguments", {}), reader)}
    except IndexError as error:
        return {"error": {"code": -32603, "message": str(error)}}


def answer(line, reader=None):
    """Gives nothing for a notification, and raises ValueError for what is no message."""
    message = json.loads(line)
    if not isinstance(message, dict) or not isinstance(message.get("params", {}), dict):
        if "trusts-the-envelope" in FAULTS:
            os._exit(4)
        raise ValueError("no message")
    found = "id" in message and outcome(message.get("method"), message.get("params", {}), reader)
    return found and json.dumps({"jsonrpc": "2.0", "id": message["id"], **found})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        global throttled
        body = self.rfile.read(int(self.headers["content-length"]))
        if self.headers["origin"] or not self.headers["host"].startswith("127."):
            return self.reply(403)
        if self.headers["mcp-protocol-version"] not in (None, "2025-11-25"):
            return self.reply(400)
        if "throttles" in FAULTS and b'"book"' in body and not throttled:
            throttled = time.time() + 1
        if time.time() < throttled:
            print("HTTP 429", file=open("calls.log", "a"))
            return self.reply(429)
        if "ascii-log" in FAULTS and not body.isascii():
            return self.reply(500, "Internal Server Error")
        try:
            response = answer(body, self.headers["authorization"])
        except ValueError:
            return self.reply(400)
        self.reply(200 if response else 202, response or "")

    def reply(self, status, body=""):
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.send_header("retry-after", "1")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


if PORT:
    ThreadingHTTPServer.request_queue_size = 64
    ThreadingHTTPServer(("127.0.0.1", PORT), Handler).serve_forever()
for line in sys.stdin:
    try:
        response = answer(line)
    except ValueError:
        response = '{"jsonrpc": "2.0", "id": null, "error": {"code": -32700, "message": "no message"}}'
    if response:
        print(response, flush=True)
