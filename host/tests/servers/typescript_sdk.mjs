// A small server on the official TypeScript SDK, as an author would write it. Without a port it uses stdio.
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

function makeServer() {
  const server = new McpServer({ name: "typescript-sample", version: "1" });
  const description = { description: "Repeats the message.", inputSchema: { message: z.string() } };
  server.registerTool("echo", description, ({ message }) => ({ content: [{ type: "text", text: message }] }));
  return server;
}

const port = Number(process.argv.at(-1));
if (port) {
  createServer(async (request, response) => {
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await makeServer().connect(transport);
    await transport.handleRequest(request, response);
  }).listen(port, "127.0.0.1");
} else {
  await makeServer().connect(new StdioServerTransport());
}
