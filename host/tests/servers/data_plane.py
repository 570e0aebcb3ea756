#!/usr/bin/env python3
"""Stands in for the data plane with a key set and route maps, for machines that have no build of it.

It enforces what that program demands of its flags, tokens and Redis values, and has its cache.
Words in its file name choose a variant: `strict`, `with-tools` or `interim`.
"""

import base64
import hashlib
import json
import os
import re
import socket
import sys
import time
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

MODERN = "2026-07-28"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
SHA256_PREFIX = bytes.fromhex("3031300d060960864801650304020105000420")
ROUTED = {"tools/call": ("tools", "name"), "prompts/get": ("prompts", "name"), "resources/read": ("resources", "uri")}
VARIANT = Path(sys.argv[0]).name
FLAGS = ["--address", "--jwks-url", "--cel-principal-extractor-path"]
FLAGS += ["--jwt-issuer"] if "strict" in VARIANT else []
FLAGS += ["--token-verification-private-key"] if "with-tools" in VARIANT else []
FLAGS += ["--mcp-allowed-hosts", "--mcp-allowed-origins"] if "interim" in VARIANT else []
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))
cache = {}


class Refusal(Exception):
    """Holds an HTTP status."""


def setting(name):
    return os.environ[f"CONTEXTFORGE_DATA_PLANE_{name}"]


def unpack(stream):
    def number(size):
        return int.from_bytes(stream.read(size))

    tag = number(1)
    if tag < 0x80 or tag >= 0xE0:
        return tag if tag < 0x80 else tag - 256
    if tag < 0x90 or tag == 0xDE:
        return {unpack(stream): unpack(stream) for _ in range(tag - 0x80 if tag < 0x90 else number(2))}
    if tag < 0xA0 or tag == 0xDC:
        return [unpack(stream) for _ in range(tag - 0x90 if tag < 0xA0 else number(2))]
    if tag < 0xC0 or tag in (0xD9, 0xDA):
        return stream.read(tag - 0xA0 if tag < 0xC0 else number(tag - 0xD8)).decode()
    if 0xCC <= tag <= 0xCF:
        return number(1 << (tag - 0xCC))
    return {0xC0: None, 0xC2: False, 0xC3: True}[tag]


def redis_get(key):
    with socket.create_connection((setting("REDIS_HOSTNAME"), int(setting("REDIS_PORT")))) as connection:
        connection.sendall(b"*2\r\n$3\r\nGET\r\n$%d\r\n%s\r\n" % (len(key), key))
        stream = connection.makefile("rb")
        return None if stream.readline().startswith(b"$-1") else unpack(stream)


def decode(part):
    return base64.urlsafe_b64decode(part + "==")


def verified_claims(authorization):
    head, body, signature = authorization.removeprefix("Bearer ").split(".")
    header = json.loads(decode(head))
    claims = json.loads(decode(body))
    key = json.load(OPENER.open(setting("JWKS_URL")))["keys"][0]
    signed, exponent, modulus = (int.from_bytes(decode(part)) for part in (signature, key["e"], key["n"]))
    digest = SHA256_PREFIX + hashlib.sha256(f"{head}.{body}".encode()).digest()
    assert header["alg"] == "RS256" and pow(signed, exponent, modulus).to_bytes(256).endswith(digest)
    assert header.get("kid", key["kid"]) == key["kid"] and claims["exp"] > time.time()
    if "strict" in VARIANT:
        assert "kid" in header and claims["role"] in ("admin", "builder", "user")
        assert claims["iss"] == setting("JWT_ISSUER") and claims["aud"] in setting("JWT_AUDIENCES").split(",")
    return claims


def user_of(authorization):
    try:
        claims = verified_claims(authorization)
        principal = {"user_id": claims["sub"], "tenant_id": claims.get("tenant_id")}
        if path := options.get("--cel-principal-extractor-path"):
            principal = json.loads(Path(path).read_text().replace("claims.sub", json.dumps(claims["sub"])))
        assert all(isinstance(principal[key], str) for key in ("user_id", "tenant_id"))
        return principal["user_id"]
    except (AssertionError, KeyError, OSError, ValueError) as error:
        raise Refusal(401) from error


def virtual_host(user, server):
    if user not in cache:
        name = user.encode()
        length = bytes([0xA0 + len(name)] if len(name) < 32 else [0xD9, len(name)])
        config = redis_get(b"\x92\xaaUserConfig" + length + name)
        if config is None:
            raise Refusal(400)
        backends = [backend for host in config["virtual_hosts"].values() for backend in host["backends"].values()]
        if not all({"name", "url", "mcp_protocol_version", "passthrough_headers"} <= set(own) for own in backends):
            raise Refusal(500)
        cache[user] = config["virtual_hosts"]
    if server not in cache[user]:
        raise Refusal(404)
    return cache[user][server]


def post(url, headers, method, params):
    message = {"jsonrpc": "2.0", "method": method, "params": params}
    message |= {} if method.startswith("notifications/") else {"id": 1}
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream", **headers}
    try:
        reply = OPENER.open(urllib.request.Request(url, json.dumps(message).encode(), headers), timeout=10)
    except urllib.error.HTTPError as refusal:
        reply = refusal
    messages = re.findall(r"^(?:data: ?)?(\{.*)$", reply.read().decode(), re.MULTILINE)
    return reply.headers, json.loads(messages[-1]) if messages else {}


def call_backend(backend, method, params, name):
    url = backend["url"]
    version = backend["mcp_protocol_version"]
    meta = {VERSION_KEY: version, "io.modelcontextprotocol/clientCapabilities": {}}
    headers = {"MCP-Protocol-Version": version, "Mcp-Method": "server/discover"}
    _, discovered = post(url, headers, "server/discover", {"_meta": meta})
    if "result" in discovered:
        return post(url, headers | {"Mcp-Method": method, "Mcp-Name": name}, method, params | {"_meta": meta})[1]
    if discovered.get("error", {}).get("code") != -32601:
        return {"error": {"code": -32603, "message": "no connection to the backend"}}
    client = {"name": "stand-in", "version": "0"}
    head, _ = post(url, {}, "initialize", {"protocolVersion": version, "capabilities": {}, "clientInfo": client})
    session = {"Mcp-Session-Id": head["Mcp-Session-Id"]}
    post(url, session, "notifications/initialized", {})
    answer = post(url, session, method, params | {"_meta": {}})[1]
    if "result" in answer:
        answer["result"]["resultType"] = "complete"
    return answer


def answer(host, method, params):
    if method == "server/discover":
        hints = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        return {"result": {"supportedVersions": [MODERN], "capabilities": {}, **hints}}
    if method not in ROUTED:
        return {"error": {"code": -32600, "message": "not served"}}
    kind, key = ROUTED[method]
    route = host.get(kind, {}).get(params.get(key))
    if route is None:
        return {"error": {"code": -32602, "message": "no such route"}}
    name = route["upstream_name"]
    return call_backend(host["backends"][route["backend_name"]], method, params | {key: name}, name)


class Handler(BaseHTTPRequestHandler):
    def reply(self, status, body=b""):
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.reply(200 if self.path == "/contextforge-rs/health" else 405)

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            origin = self.headers["Origin"]
            if (hosts and self.headers["Host"] not in hosts) or (origin and origin not in origins):
                raise Refusal(403)
            host = virtual_host(user_of(self.headers.get("Authorization", "")), self.path.split("/")[3])
            request = json.loads(body)
        except Refusal as refusal:
            return self.reply(refusal.args[0])
        except ValueError:
            return self.reply(400)
        response = answer(host, request["method"], request.get("params", {}))
        self.reply(200, json.dumps(response | {"jsonrpc": "2.0", "id": request.get("id")}).encode())


if "--help" in sys.argv:
    sys.exit(f"Error: DisplayHelp {FLAGS}")
options = dict(zip(sys.argv[1::2], sys.argv[2::2], strict=True))
assert set(options) <= set(FLAGS), "an unknown flag"
assert urlsplit(setting("JWKS_URL")).hostname in ("127.0.0.1", "localhost"), "keys over HTTP from another host"
if "with-tools" in VARIANT:
    assert "PRIVATE KEY" in Path(options["--token-verification-private-key"]).read_text()
if "interim" in VARIANT:
    hosts = options["--mcp-allowed-hosts"].split(",")
    origins = options["--mcp-allowed-origins"].split(",")
else:
    shared = redis_get(b"\x90") or {}
    hosts = [f"{own['hostname']}:{own['port']:d}" for own in shared.get("mcp_allowed_hosts", [])]
    origins = shared.get("mcp_allowed_origins", [])
address, port = setting("ADDRESS").split(":")
ThreadingHTTPServer((address, int(port)), Handler).serve_forever()
