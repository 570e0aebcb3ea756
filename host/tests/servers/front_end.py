"""Stands before a server on loopback, and prints its own port.

Arguments: the server's port, and for TLS a certificate and its key. Without those it is a proxy that takes CONNECT.
"""

import asyncio
import ssl
import sys

PORT, *CERTIFICATE = sys.argv[1:]


async def copy(reader, writer):
    while data := await reader.read(65536):
        writer.write(data)
    writer.close()


async def serve(reader, writer):
    if not CERTIFICATE:
        head = await reader.readuntil(b"\r\n\r\n")
        # me:Zq7-proxy
        is_known = head.startswith(b"CONNECT mcp.invalid:443 ") and b"Basic bWU6WnE3LXByb3h5" in head
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n" if is_known else b"HTTP/1.1 407 No\r\n\r\n")
    from_server, to_server = await asyncio.open_connection("127.0.0.1", PORT)
    await asyncio.gather(copy(reader, to_server), copy(from_server, writer), return_exceptions=True)


async def main():
    context = None
    if CERTIFICATE:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*CERTIFICATE)
    server = await asyncio.start_server(serve, "127.0.0.1", 0, ssl=context)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
