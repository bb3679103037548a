// A stateless MCP server on the official TypeScript SDK, whose one tool reads from a map.
import { createServer } from "node:http";
import { createRequire } from "node:module";

const require = createRequire(process.argv[2] + "/");
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StreamableHTTPServerTransport } = require("@modelcontextprotocol/sdk/server/streamableHttp.js");
const { z } = require("zod");

const memories = new Map([["key-1", "A short memory."]]);
const listener = createServer(async (request, response) => {
  const server = new McpServer({ name: "stateless", version: "1.0.0" });
  server.registerTool("read_memory", { inputSchema: { key: z.string() } }, ({ key }) => ({
    content: [{ type: "text", text: JSON.stringify({ key, value: memories.get(key) }) }],
  }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
  response.on("close", () => server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response);
});
listener.listen(0, "127.0.0.1", () => console.log(JSON.stringify({ url: `http://127.0.0.1:${listener.address().port}` })));
