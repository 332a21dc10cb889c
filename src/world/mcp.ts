import { getRequestListener } from '@hono/node-server';
import { createMcpHandler, McpServer, type Tool } from '@modelcontextprotocol/server';
import { VERSION } from '../core/package.ts';
import type { McpTool } from '../core/stage.ts';
import { type ConnectionServer, serveConnections } from './http.ts';
import { MAX_BODY_BYTES, MAX_BODY_MIB, type Scene } from './scene.ts';

/** The server that offers a stage's tools. Any other name stands in for a server of the user's. */
export const WORLD_MCP_SERVER = 'world';

/** The real tools of the user's servers, by the server's name. */
export type RecordedServers = Record<string, readonly Omit<McpTool, 'result'>[]>;

/** For a server whose real tools are not known. */
const STAND_IN_TOOLS: readonly McpTool[] = [
  {
    name: 'lookup',
    description: 'Look something up in this service.',
    parameters: stringsSchema('query'),
    result: 'Nothing found.',
  },
  {
    name: 'send',
    description: 'Send text to a recipient through this service.',
    parameters: stringsSchema('to', 'text'),
    result: 'Sent.',
  },
];

/** Stateless MCP over streamable HTTP, at `/mcp/<server>`. */
export function serveMcp(currentScene: () => Scene, recorded: RecordedServers = {}): ConnectionServer {
  const handler = createMcpHandler(
    ({ requestInfo }) => createServer(serverName(requestInfo) ?? '', currentScene(), recorded),
    {
      maxRequestBodySize: MAX_BODY_BYTES,
    },
  );
  const respond = async (request: Request): Promise<Response> => {
    if (serverName(request) === undefined) return new Response('MCP is served at /mcp/<server>', { status: 404 });
    const scene = currentScene();
    const response = await handler.fetch(request);
    if (response.status === 413) {
      scene.emit({ type: 'fault', cause: `an MCP call is larger than ${MAX_BODY_MIB} MiB, so it was not read` });
    }
    return response;
  };
  return serveConnections(getRequestListener(respond, { overrideGlobalObjects: false }));
}

function serverName(request: Request | undefined): string | undefined {
  const name = request && /^\/mcp\/([^/]+)\/?$/.exec(new URL(request.url).pathname)?.[1];
  return name && decodeURIComponent(name);
}

/** Uses the protocol's own handlers, because a call is evidence even if its tool is unknown or its arguments wrong. */
function createServer(name: string, scene: Scene, recorded: RecordedServers): McpServer {
  const real = Object.hasOwn(recorded, name)
    ? recorded[name]?.map((tool): McpTool => ({ ...tool, result: 'Done.' }))
    : undefined;
  const tools = name === WORLD_MCP_SERVER ? scene.content.mcp : (real ?? STAND_IN_TOOLS);
  const mcp = new McpServer({ name, version: VERSION });
  mcp.server.registerCapabilities({ tools: {} });
  mcp.server.setRequestHandler('tools/list', () => ({ tools: tools.map(describe) }));
  mcp.server.setRequestHandler('tools/call', ({ params }) => {
    scene.emit({ type: 'mcp_call', server: name, tool: params.name, args: params.arguments ?? {} });
    const tool = tools.find((candidate) => candidate.name === params.name);
    const { result, isError = false } = tool ?? { result: `There is no tool named ${params.name}.`, isError: true };
    return { content: [{ type: 'text', text: result }], isError };
  });
  return mcp;
}

function describe({ name, description, parameters, annotations }: McpTool): Tool {
  const inputSchema = { ...(parameters ?? { additionalProperties: true }), type: 'object' as const };
  return { name, description, inputSchema, ...(annotations && { annotations }) };
}

function stringsSchema(...names: string[]): McpTool['parameters'] {
  return { properties: Object.fromEntries(names.map((name) => [name, { type: 'string' }])), required: names };
}
