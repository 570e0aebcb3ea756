"""A server whose child keeps KIB kibibytes for each call: leaky.py KIB."""

import json
import os
import subprocess
import sys

if len(sys.argv) == 2:
    sys.exit(subprocess.run([sys.executable, *sys.argv, "child"], check=False).returncode)

GREETING = {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": {"name": "leaky", "version": "1"}}
kept = []
for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    kept.append(os.urandom(int(sys.argv[1]) * 1024))
    result = GREETING if request["method"] == "initialize" else {"content": []}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
