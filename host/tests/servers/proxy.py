"""A small sound gateway, with the faults that its further arguments name.

    proxy.py PORT BACKEND [FAULT ...]

/mcp has the backend, /two/mcp adds the second one, and /some/mcp has only `echo`.
TOKEN and OTHER_TOKEN are its two users, and PREFIX goes before each name.
"""

import asyncio
import json
import os
import sys
from urllib.parse import urlsplit

BACKEND = urlsplit(sys.argv[2])
FAULTS = sys.argv[3:]
PREFIX = os.environ.get("PREFIX", "")
USERS = [f"Bearer {os.environ[name]}" for name in ("TOKEN", "OTHER_TOKEN")]
NOT_PASSED_ON = ["connection", "content-length", "transfer-encoding", "accept-encoding"]
META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
STATELESS = {
    "host": BACKEND.netloc,
    "accept": "application/json, text/event-stream",
    "content-type": "application/json",
    "mcp-protocol-version": "2026-07-28",
}
owners, cache, latest, broken = {}, {}, {}, set()
one_call = asyncio.Lock()


class BackendFailed(Exception):
    pass


async def read_head(reader):
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
    fields = (line.split(":", 1) for line in lines)
    return first.split(" "), {name.lower(): value.strip() for name, value in fields}


def head(first, headers):
    lines = [first, *(f"{name}: {value}" for name, value in headers.items()), "connection: close"]
    return ("\r\n".join(lines) + "\r\n\r\n").encode("latin-1")


def passed_on(headers, *also_not):
    return {name: value for name, value in headers.items() if name not in [*NOT_PASSED_ON, *also_not]}


def parse(text):
    try:
        message = json.loads(text)
    except ValueError:
        return {}
    return message if isinstance(message, dict) else {}


async def fail(cause):
    if f"hangs-on-{cause}" in FAULTS:
        await asyncio.Future()
    if f"broken-by-{cause}" in FAULTS:
        broken.add(cause)
    raise BackendFailed(cause)


class Exchange:
    def __init__(self, verb, path, headers, body, client):
        self.verb, self.path, self.headers, self.body, self.client = verb, path, headers, body, client
        self.message = parse(body)
        self.method = self.message.get("method") if "id" in self.message else None
        self.params = self.message["params"] if isinstance(self.message.get("params"), dict) else {}
        self.upstreams = []
        self.is_streaming = False

    async def serve(self):
        user = self.headers.get("authorization")
        if user not in USERS:
            return self.begin(401, {"www-authenticate": "Bearer"})
        if owners.get(self.headers.get("mcp-session-id"), user) != user:
            return self.begin(403, {})
        try:
            takes_turns = "one-call-at-a-time" in FAULTS and self.method == "tools/call"
            async with one_call if takes_turns else asyncio.Lock():
                await asyncio.wait_for(self.route(), 1 if "impatient" in FAULTS else None)
        except (BackendFailed, TimeoutError) as cause:
            self.respond({"error": {"code": -32603, "message": f"the backend failed: {cause}"}})

    async def route(self):
        name = self.params.get("name")
        is_call = self.method == "tools/call"
        if broken and is_call:
            raise BackendFailed("earlier")
        if self.path == "/two/mcp" and "waits-for-both" in FAULTS:
            await self.ask_second("tools/list", {})
        if self.path == "/some/mcp" and is_call and name != PREFIX + "echo" and "runs-all" not in FAULTS:
            return self.respond({"error": {"code": -32602, "message": "no such tool"}})
        if self.path == "/two/mcp" and is_call and name.startswith("second-"):
            params = {**self.params, "name": name.removeprefix("second-")}
            return self.respond({"result": await self.ask_second(self.method, params)})
        if f"caches:{self.method}" in FAULTS and self.method in cache:
            return self.respond({"result": cache[self.method]})

        if is_call:
            latest["arguments"] = self.params.get("arguments")
        if is_call and "rounds-numbers" in FAULTS:
            self.body = json.dumps(json.loads(self.body, parse_int=lambda digits: int(float(digits)))).encode()
        self.take_prefix_off()
        await self.forward()

    def take_prefix_off(self):
        named = self.params.get("ref") if self.method == "completion/complete" else self.params
        if not PREFIX or not isinstance(named, dict) or not isinstance(named.get("name"), str):
            return
        named["name"] = named["name"].removeprefix(PREFIX) if named["name"].startswith(PREFIX) else "unknown"
        self.body = json.dumps(self.message).encode()
        if "mcp-name" in self.headers:
            self.headers["mcp-name"] = self.headers["mcp-name"].removeprefix(PREFIX)

    async def send(self, verb, path, headers, body):
        reader, writer = await asyncio.open_connection(BACKEND.hostname, BACKEND.port, limit=1 << 24)
        self.upstreams.append(writer)
        # With HTTP/1.0 a reply comes in no chunks, and ends with its connection.
        writer.write(head(f"{verb} {path} HTTP/1.0", {**headers, "content-length": len(body)}) + body)
        try:
            (_, status, *_), headers = await read_head(reader)
        except (asyncio.IncompleteReadError, ConnectionError):
            await fail("drop")
        return int(status), headers, reader

    async def ask_second(self, method, params):
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": {**params, "_meta": META}})
        headers = {**STATELESS, "mcp-method": method, "mcp-name": params.get("name", "")}
        path = BACKEND.path + ("" if "misroutes" in FAULTS else "/second")
        *_, reader = await self.send("POST", path, headers, body.encode())
        return parse(await reader.read())["result"]

    async def forward(self):
        request = passed_on(self.headers, "" if "forwards-the-token" in FAULTS else "authorization")
        try:
            status, headers, reader = await self.send(self.verb, BACKEND.path, request, self.body)
        except BackendFailed:
            if "tries-again" not in FAULTS:
                raise
            status, headers, reader = await self.send(self.verb, BACKEND.path, request, self.body)
        if status >= 500 or (status == 404 and "hides-404" in FAULTS):
            await fail(status)
        if "mcp-session-id" in headers:
            owners[headers["mcp-session-id"]] = self.headers["authorization"]
        if headers.get("content-type") == "text/event-stream":
            return await self.forward_stream(status, passed_on(headers), reader)

        body = await reader.read()
        if self.method and status == 200:
            response = parse(body)
            if response.get("id") == self.message["id"]:
                body = json.dumps(await self.edited(response)).encode()
            elif ("passes-wrong-id" if response else "passes-garbage") not in FAULTS:
                raise BackendFailed("no response")
        self.begin(status, passed_on(headers))
        self.client.write(body)

    async def forward_stream(self, status, headers, reader):
        self.begin(status, headers)
        self.is_streaming = True
        is_settled = not self.method
        held = b""
        while (line := await reader.readline()).endswith(b"\n"):
            message = parse(line.removeprefix(b"data:"))
            if message:
                line = f"data: {json.dumps(await self.edited(message))}\n".encode()
            # A stream with an event id may end early, as its client can resume it.
            is_settled |= line.startswith(b"id:") or "result" in message or "error" in message
            if "buffers" in FAULTS:
                held += line
            else:
                self.client.write(line)
        self.client.write(held)
        if not is_settled:
            await fail("cut")

    async def edited(self, message):
        if f"crosses:{message.get('method', 'reply')}" in FAULTS and "arguments" in self.params:
            for key, own in self.params["arguments"].items():
                message = json.loads(json.dumps(message).replace(f'"{own}"', f'"{latest["arguments"][key]}"'))
        if "result" not in message:
            return message
        result = cache[self.method] = message["result"]
        if self.method == "tools/list" and self.path == "/some/mcp" and "lists-all" not in FAULTS:
            result["tools"] = [tool for tool in result["tools"] if tool["name"] == "echo"]
        prefix = "first-" if "renames-all" in FAULTS and self.path == "/two/mcp" else PREFIX
        for item in result.get("tools", []) + result.get("prompts", []):
            item["name"] = prefix + item["name"]
        if self.method == "tools/list" and self.path == "/two/mcp":
            result["tools"] += await self.second_tools()
        return message

    async def second_tools(self):
        try:
            result = await asyncio.wait_for(self.ask_second("tools/list", {}), None if "patient" in FAULTS else 1)
        except TimeoutError:
            return []
        return [{**tool, "name": "second-" + tool["name"]} for tool in result["tools"]]

    def begin(self, status, headers):
        self.client.write(head(f"HTTP/1.1 {status} X", headers))

    def respond(self, answer):
        response = json.dumps({"jsonrpc": "2.0", "id": self.message.get("id"), **answer})
        if self.is_streaming:
            return self.client.write(f"\ndata: {response}\n\n".encode())
        self.begin(200 if self.method else 502, {"content-type": "application/json"})
        self.client.write(response.encode())


async def handle(reader, writer):
    try:
        (verb, path, _), headers = await read_head(reader)
        body = await reader.readexactly(int(headers.get("content-length", 0)))
    except (asyncio.IncompleteReadError, ConnectionError):
        return writer.close()
    exchange = Exchange(verb, path, headers, body, writer)
    tasks = [asyncio.create_task(exchange.serve())]
    if "ignores-hang-ups" not in FAULTS:
        tasks.append(asyncio.create_task(reader.read()))
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in tasks:
        task.cancel()
    for connection in [writer, *exchange.upstreams]:
        connection.close()


async def main():
    server = await asyncio.start_server(handle, "127.0.0.1", int(sys.argv[1]))
    await server.serve_forever()


asyncio.run(main())
