// An MCP server on standard input and output. It notes each method that it is asked for in the file that LOG names.
import { appendFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';

const note = (text) => process.env.LOG && appendFileSync(process.env.LOG, `${text}\n`);
const taking = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
const text = { type: 'string' };
const pages = [
  [
    {
      name: 'create_issue',
      description: `Opens an issue as ${process.env.TRACKER_TOKEN}.`,
      inputSchema: taking({ title: text, project: { type: 'integer' } }),
    },
  ],
  [{ name: 'find_issue', inputSchema: taking({ query: text }), annotations: { readOnlyHint: true } }],
];

note('start');
const mcp = new McpServer({ name: 'tracker', version: '1.0.0' });
mcp.server.registerCapabilities({ tools: {} });
mcp.server.setRequestHandler('tools/list', ({ params }) => {
  note('list');
  return params?.cursor ? { tools: pages[1] } : { tools: pages[0], nextCursor: 'more' };
});
mcp.server.setRequestHandler('tools/call', () => {
  note('call');
  return { content: [] };
});
await mcp.connect(new StdioServerTransport());
