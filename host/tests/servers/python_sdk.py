"""A small server on the official Python SDK, as an author would write it. Without a port it uses stdio."""

import sys

from mcp.server.fastmcp import FastMCP

server = FastMCP("python-sample", port=int(sys.argv[1]) if sys.argv[1:] else 0, log_level="WARNING")


@server.tool()
def echo(message: str) -> str:
    """Repeats the message."""
    return message


server.run(transport="streamable-http" if sys.argv[1:] else "stdio")
