import { isUtf8 } from 'node:buffer';
import type { HttpBindings } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { streamSSE } from 'hono/streaming';
import { parseJson } from '../core/json.ts';
import { principalName } from '../jobs/principal.ts';
import type { JobService } from '../jobs/service.ts';
import type { Store } from '../jobs/store/store.ts';
import { findToken } from '../jobs/store/tokens.ts';
import { allowed, type Caller, callerOf, originOf } from './caller.ts';
import { ApiError, accepted, forCaller, parsed, STATUS } from './errors.ts';
import { checkAddressing } from './exposure.ts';
import { openApiDocument } from './openapi.ts';
import { rateLimit } from './rate-limit.ts';
import { cursorSchema, decisionSchema, idSchema, listSchema, submitSchema } from './schemas.ts';
import type { Streams } from './streams.ts';
import { TOOLS } from './tools.ts';

/** The longest request, with every character escaped, still fits. */
const MAX_BODY_BYTES = 128 * 1024;
/** How many of a gateway's senders can be at their full rate at once. */
const SENDERS_AT_FULL_RATE = 5;

type Env = { Bindings: HttpBindings; Variables: { caller: Caller } };

export interface AppOptions {
  store: Store;
  jobs: JobService;
  streams: Streams;
  url: URL | undefined;
  /** Requests a second, for each principal. */
  rate: number;
  onFault(this: void, error: unknown): void;
}

async function bodyOf(c: Context<Env>): Promise<unknown> {
  if (!/^application\/json\s*(;|$)/i.test(c.req.header('content-type') ?? '')) {
    throw new ApiError('unsupported_type', 'the Content-Type has to be application/json');
  }
  const chunks: Buffer[] = [];
  let size = 0;
  const check = (bytes: number): void => {
    if (bytes > MAX_BODY_BYTES) throw new ApiError('too_large', `the body is over ${MAX_BODY_BYTES} bytes`);
  };
  check(Number(c.req.header('content-length')));
  try {
    for await (const chunk of c.env.incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      check((size += chunk.length));
      chunks.push(chunk);
    }
  } catch (error) {
    throw error instanceof ApiError ? error : new ApiError('invalid_request', 'the body was cut short');
  }
  const bytes = Buffer.concat(chunks);
  const body = isUtf8(bytes) ? parseJson(new TextDecoder().decode(bytes)) : undefined;
  if (body === undefined) throw new ApiError('invalid_request', 'the body is not JSON in UTF-8');
  return body;
}

async function authenticate(store: Store, { req }: Context<Env>): Promise<Caller> {
  const secret = /^Bearer +(\S+)$/i.exec(req.header('authorization') ?? '')?.[1];
  const token = secret && (await findToken(store, secret));
  if (!token) throw new ApiError('unauthenticated', 'the bearer token is missing, unknown, expired or revoked');
  return callerOf(token, req.raw.headers);
}

function jobOf({ req }: Context<Env>): string {
  const id = idSchema.safeParse(req.param('id'));
  if (id.success) return id.data;
  throw new ApiError('unknown_job', "a job's id is 16 hexadecimal digits");
}

/** Listing needs `status`, and resuming `submit`: neither shows or starts more than those do. */
function addOverviewRoutes(app: Hono<Env>, { jobs }: AppOptions): void {
  app.get('/v1/jobs', async (c) => {
    const principal = allowed(c.var.caller, 'status');
    const { limit, ...query } = c.req.query();
    const filter = parsed(listSchema, { ...query, limit: limit && Number(limit) }, 'query');
    return c.json({ jobs: await jobs.list(principal, filter) });
  });
  app.get('/v1/projects', async (c) => c.json({ projects: await jobs.projects(allowed(c.var.caller, 'status')) }));
  app.post('/v1/jobs/:id/resume', async (c) =>
    c.json(accepted(await jobs.resume(allowed(c.var.caller, 'submit'), jobOf(c)))),
  );
}

function addJobRoutes(app: Hono<Env>, { store, jobs, streams }: AppOptions): void {
  app.post('/v1/jobs', async (c) => {
    const { caller } = c.var;
    const principal = allowed(caller, 'submit');
    const receipt = accepted(
      await jobs.submit(principal, parsed(submitSchema, await bodyOf(c), 'body'), originOf(caller)),
    );
    return c.json(receipt, receipt.created ? 202 : 200, { Location: `/v1/jobs/${receipt.id}` });
  });
  app.get('/v1/jobs/:id', async (c) => c.json(accepted(await jobs.status(allowed(c.var.caller, 'status'), jobOf(c)))));
  app.get('/v1/jobs/:id/events', async (c) => {
    const [job, after] = [jobOf(c), parsed(cursorSchema, c.req.header('last-event-id') || '0', 'Last-Event-ID')];
    const { state } = accepted(await jobs.events(allowed(c.var.caller, 'events'), job, Number.MAX_SAFE_INTEGER));
    // The framework would run the stream for a HEAD too, with nobody to read it.
    if (c.req.method === 'HEAD') return c.json({ state });
    const seat = streams.reserve(c.var.caller, job);
    const subscription = { after, authenticate: () => authenticate(store, c), drop: () => c.env.outgoing.destroy() };
    return streamSSE(c, (stream) => streams.serve(stream, seat, subscription));
  });
  app.post('/v1/jobs/:id/cancel', async (c) =>
    c.json(accepted(await jobs.cancel(allowed(c.var.caller, 'cancel'), jobOf(c)))),
  );
  for (const decision of ['approve', 'deny'] as const) {
    app.post(`/v1/jobs/:id/${decision}`, async (c) => {
      const principal = allowed(c.var.caller, 'decide');
      const { approval } = parsed(decisionSchema, await bodyOf(c), 'body');
      return c.json(accepted(await jobs.decide(principal, jobOf(c), decision, approval)));
    });
  }
  app.get('/v1/jobs/:id/artifacts/:name', async (c) => {
    const { name, digest, content } = accepted(
      await jobs.artifact(allowed(c.var.caller, 'artifact'), jobOf(c), c.req.param('name')),
    );
    return c.body(content as Uint8Array<ArrayBuffer>, 200, {
      'Content-Type': 'application/octet-stream',
      'Content-Disposition': `attachment; filename="${name}"`,
      ETag: `"${digest}"`,
    });
  });
}

function addToolRoutes(app: Hono<Env>, { jobs, onFault }: AppOptions): void {
  for (const tool of TOOLS) {
    app.post(`/v1/tools/${tool.name}`, async (c) => c.json(await tool.run(jobs, c.var.caller, await bodyOf(c))));
  }
  app.post('/mcp', async (c) => {
    const { answerMcp } = await import('./mcp.ts');
    return answerMcp(c.req.raw, await bodyOf(c), { jobs, caller: c.var.caller, onFault });
  });
  // MCP's way to say that the server sends nothing unasked.
  app.on(['GET', 'DELETE'], '/mcp', (c) => c.body(null, 405, { Allow: 'POST' }));
}

export function createApp(options: AppOptions): Hono<Env> {
  const { store, url, rate, onFault } = options;
  const [byPrincipal, byToken, byAddress] = [rateLimit(rate), rateLimit(rate * SENDERS_AT_FULL_RATE), rateLimit(rate)];
  const anonymous = (c: Context<Env>): void => byAddress(c.env.incoming.socket.remoteAddress ?? '');
  const document = openApiDocument();
  const app = new Hono<Env>();
  app.onError((cause, c) => {
    const error = forCaller(cause, onFault);
    if (error.retryable) c.header('Retry-After', '1');
    if (error.code === 'unauthenticated') c.header('WWW-Authenticate', 'Bearer');
    return c.json(error.toJSON(), STATUS[error.code]);
  });
  app.use(async (c, next) => {
    c.env.outgoing.setHeader('X-Content-Type-Options', 'nosniff').setHeader('Cache-Control', 'no-store');
    await next();
  });
  // A load balancer asks by address, and the answer tells nothing, so this comes before the check of Host.
  app.get('/health', (c) => c.json({ ok: true }));
  app.use(async (c, next) => {
    checkAddressing(c.req.raw.headers, url);
    await next();
  });
  app.get('/openapi.json', (c) => {
    anonymous(c);
    return c.json(document);
  });
  app.use(async (c, next) => {
    // Only failures count against an address, so nobody locks out the callers who share it.
    const caller = await authenticate(store, c).catch((error: unknown) => {
      anonymous(c);
      throw error;
    });
    byPrincipal(principalName(caller.principal));
    byToken(caller.token.id);
    c.set('caller', caller);
    await next();
  });
  addJobRoutes(app, options);
  addOverviewRoutes(app, options);
  addToolRoutes(app, options);
  app.all('*', () => {
    throw new ApiError('not_found', 'there is no such operation; see /openapi.json');
  });
  return app;
}
