// A small server on the official TypeScript SDK, as an author would write it.
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

createServer(async (request, response) => {
  const server = new McpServer({ name: "typescript-sample", version: "1" });
  const description = { description: "Repeats the message.", inputSchema: { message: z.string() } };
  server.registerTool("echo", description, ({ message }) => ({ content: [{ type: "text", text: message }] }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  await transport.handleRequest(request, response);
}).listen(Number(process.argv.at(-1)), "127.0.0.1");
