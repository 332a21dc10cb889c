import { randomUUID } from 'node:crypto';
import { McpServer, WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/server';
import { valueAt } from '../core/json.ts';
import { VERSION } from '../core/package.ts';
import { digestOf } from '../jobs/digest.ts';
import type { JobService } from '../jobs/service.ts';
import type { Caller } from './caller.ts';
import { ApiError, forCaller } from './errors.ts';
import { TOOLS } from './tools.ts';

const SESSION = 'Mcp-Session-Id';

interface Exchange {
  jobs: JobService;
  caller: Caller;
  onFault(this: void, error: unknown): void;
}

/**
 * A client that knows of no message still numbers its requests within a session, and no model writes either.
 * A gateway has to name the message itself.
 */
function withOrigin(caller: Caller, request: Request, body: unknown): Caller {
  const session = request.headers.get(SESSION);
  if (caller.origin || caller.token.kind === 'gateway' || !session) return caller;
  return { ...caller, origin: { chat: 'mcp', message: digestOf([session, valueAt(body, 'id')]) } };
}

/** Answers one message of MCP's Streamable HTTP. Nothing is kept between two. */
export async function answerMcp(
  request: Request,
  body: unknown,
  { jobs, caller, onFault }: Exchange,
): Promise<Response> {
  // A batch would be many calls for one count against the rate.
  if (Array.isArray(body)) throw new ApiError('invalid_request', 'send one JSON-RPC message at a time');
  const server = new McpServer({ name: 'clawproof-jobs', version: VERSION });
  for (const tool of TOOLS) {
    const config = {
      description: tool.description,
      inputSchema: tool.schema,
      annotations: { readOnlyHint: tool.readOnly },
    };
    server.registerTool(tool.name, config, async (args) => {
      const answer = await tool
        .run(jobs, withOrigin(caller, request, body), args)
        .catch((error: unknown) => forCaller(error, onFault));
      return { content: [{ type: 'text', text: JSON.stringify(answer) }], isError: answer instanceof ApiError };
    });
  }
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
