"""A server on stdio with the faults that its arguments name. Each start is a line of starts.log."""

import json
import os
import signal
import subprocess
import sys
import time

FAULTS = sys.argv[1:]
REVISION = "2024-11-05" if "oldest" in FAULTS else "2025-11-25"
calls = 0
is_initialized = False


def call(name, arguments):
    global calls
    calls += 1
    if name == "crash":
        sys.exit("boom")
    if name == "hang":
        time.sleep(600)
    if name == "audio":
        return {"type": "audio", "data": "AAAA", "mimeType": "audio/wav"}
    if name == "surroundings":
        text = json.dumps({"cwd": os.getcwd(), "args": FAULTS, "value": os.environ.get(arguments["name"])})
        print(text, file=sys.stderr, flush=True)
        return {"type": "text", "text": text}
    if "noisy" in FAULTS:
        print("debug: a call")
        print("no line break", end="")
    return {"type": "text", "text": arguments.get("message", str(calls))}


def outcome(method, params):
    global is_initialized
    if "slow-dual" in FAULTS and not is_initialized and method in ("server/discover", "tools/list"):
        offer = {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, "tools": []}
        return {"result": {"resultType": "complete", "ttlMs": 0, "cacheScope": "public", **offer}}
    if method == "initialize" and is_initialized:
        return {"error": {"code": -32600, "message": "once is enough"}}
    if method == "initialize":
        is_initialized = True
        info = {"name": "faulty", "version": "1"}
        return {"result": {"protocolVersion": REVISION, "capabilities": {"tools": {}}, "serverInfo": info}}
    if method == "tools/list":
        names = ["echo", "crash", "hang", "audio", "surroundings"]
        return {"result": {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in names]}}
    if method == "tools/call":
        return {"result": {"content": [call(params["name"], params.get("arguments", {}))]}}
    return {"error": {"code": -32601, "message": "no such method"}}


with open("starts.log", "a") as log:
    print("start", file=log)
if "stubborn" in FAULTS:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    subprocess.Popen(["sleep", "600"])
if "slow-dual" in FAULTS:
    time.sleep(1.5)
if "detaching" in FAULTS:
    subprocess.Popen(["sleep", "600"], start_new_session=True, stdout=subprocess.DEVNULL)

for line in sys.stdin:
    if not line.startswith("{"):
        print('{"jsonrpc": "2.0", "id": null, "error": {"code": -32700, "message": "no JSON"}}', flush=True)
        continue
    message = json.loads(line)
    while "asks-without-end" in FAULTS:
        print(json.dumps({"jsonrpc": "2.0", "id": "a" * 100_000, "method": "ping"}))
    if message.get("method") == "server/discover":
        if "fragile" in FAULTS:
            sys.exit("the first message must be initialize")
        if "silent" in FAULTS:
            continue
    if "id" in message:
        answered = str(message["id"]) if "text-ids" in FAULTS and message["method"] == "tools/call" else message["id"]
        answer = outcome(message["method"], message.get("params"))
        if "json-log" in FAULTS:
            print(json.dumps({"level": "info", "id": answered}))
        for _ in range(2 if "twice" in FAULTS else 1):
            print(json.dumps({"jsonrpc": "2.0", "id": answered, **answer}), end="\r\n", flush=True)
        if "short-lived" in FAULTS and calls:
            sys.exit(9)

with open("starts.log", "a") as log:
    print("end of input", file=log)
if "farewell" in FAULTS:
    print(os.environ.get("FAREWELL", "shutting down"))
if "stubborn" in FAULTS:
    time.sleep(600)
