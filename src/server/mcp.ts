import { randomUUID } from 'node:crypto';
import {
  createMcpHandler,
  isLegacyRequest,
  McpServer,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import { valueAt } from '../core/json.ts';
import { VERSION } from '../core/package.ts';
import { digestOf } from '../jobs/digest.ts';
import type { JobService } from '../jobs/service.ts';
import type { Caller } from './caller.ts';
import { ApiError, forCaller } from './errors.ts';
import { TOOLS } from './tools.ts';

const SESSION = 'Mcp-Session-Id';
/** How long an identical call counts as a retry, where the protocol has no session. */
const RETRY_WINDOW_MS = 10 * 60 * 1000;

interface Exchange {
  jobs: JobService;
  caller: Caller;
  onFault(this: void, error: unknown): void;
}

/**
 * A client that knows of no message still numbers its requests, and no model writes the number. Within a session
 * that is enough. MCP 2026-07-28 has none, so the arguments and the time tell two clients' requests apart.
 * A gateway has to name the message itself.
 */
function withOrigin(caller: Caller, session: unknown, body: unknown): Caller {
  if (caller.origin || caller.token.kind === 'gateway' || !session) return caller;
  return { ...caller, origin: { chat: 'mcp', message: digestOf([session, valueAt(body, 'id')]) } };
}

function createServer({ jobs, caller, onFault }: Exchange): McpServer {
  const server = new McpServer(
    { name: 'clawproof-jobs', version: VERSION },
    { capabilities: { tools: { listChanged: false } } },
  );
  for (const tool of TOOLS) {
    const config = {
      description: tool.description,
      inputSchema: tool.schema,
      annotations: { readOnlyHint: tool.readOnly },
    };
    server.registerTool(tool.name, config, async (args) => {
      const answer = await tool.run(jobs, caller, args).catch((error: unknown) => forCaller(error, onFault));
      return { content: [{ type: 'text', text: JSON.stringify(answer) }], isError: answer instanceof ApiError };
    });
  }
  return server;
}

/** The protocol's revisions up to 2025, which open with `initialize` and name a session. */
async function answerInSession(request: Request, body: unknown, server: McpServer): Promise<Response> {
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: undefined,
    enableJsonResponse: true,
  });
  await server.connect(transport);
  try {
    const response = await transport.handleRequest(request, { parsedBody: body });
    if (valueAt(body, 'method') === 'initialize') response.headers.set(SESSION, randomUUID());
    return response;
  } finally {
    await server.close();
  }
}

/** Answers one message of MCP's Streamable HTTP. Nothing is kept between two. */
export async function answerMcp(request: Request, body: unknown, exchange: Exchange): Promise<Response> {
  // A batch would be many calls for one count against the rate.
  if (Array.isArray(body)) throw new ApiError('invalid_request', 'send one JSON-RPC message at a time');
  const serverFor = (session: unknown): McpServer =>
    createServer({ ...exchange, caller: withOrigin(exchange.caller, session, body) });
  if (await isLegacyRequest(request, body))
    return answerInSession(request, body, serverFor(request.headers.get(SESSION)));
  // Such a stream would stay open past its token's end, and the tools never change.
  if (valueAt(body, 'method') === 'subscriptions/listen') {
    const error = { code: -32601, message: 'this server sends no notifications' };
    return Response.json({ jsonrpc: '2.0', id: valueAt(body, 'id'), error }, { status: 404 });
  }
  const session = [valueAt(body, 'params', 'arguments'), Math.floor(Date.now() / RETRY_WINDOW_MS)];
  return createMcpHandler(() => serverFor(session), { legacy: 'reject' }).fetch(request, { parsedBody: body });
}
