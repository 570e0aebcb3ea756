"""A quick stdio server with as many read-only tools as its argument says. Each call adds a byte to `calls`."""

import json
import sys
from typing import Any

PROPERTIES = {
    "query": {"type": "string", "description": "The text to find"},
    "limit": {"type": "integer", "minimum": 1, "maximum": 100, "description": "The most results"},
    "tags": {"type": "array", "items": {"type": "string"}, "description": "Tags to match"},
}
SCHEMA = {"type": "object", "properties": PROPERTIES, "required": ["query"]}


def is_valid(arguments: dict[str, Any]) -> bool:
    limit, tags = arguments.get("limit", 1), arguments.get("tags", [])
    has_tags = isinstance(tags, list) and all(isinstance(tag, str) for tag in tags)
    return isinstance(arguments.get("query"), str) and type(limit) is int and 1 <= limit <= 100 and has_tags


def main() -> None:
    common = {"description": "Finds things.", "inputSchema": SCHEMA, "annotations": {"readOnlyHint": True}}
    tools = {f"find_{number}": {"name": f"find_{number}", **common} for number in range(int(sys.argv[1]))}
    info = {"name": "quick", "version": "1"}
    greeting = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}
    results = {"initialize": greeting, "ping": {}, "tools/list": {"tools": list(tools.values())}}

    with open("calls", "ab", buffering=0) as calls:
        for line in sys.stdin:
            try:
                message = json.loads(line)
                method, answer = message["method"], {"jsonrpc": "2.0", "id": message["id"]}
            except (ValueError, KeyError, TypeError):
                continue
            params = message.get("params")
            if method == "tools/call" and isinstance(params, dict):
                calls.write(b".")
                is_good = str(params.get("name")) in tools and is_valid(params.get("arguments") or {})
                answer["result"] = {"content": [{"type": "text", "text": "done"}], "isError": not is_good}
            elif method in results:
                answer["result"] = results[method]
            else:
                answer["error"] = {"code": -32601, "message": "no such method"}
            print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
