/** The probe, which runs inside the copy's gateway. It decides nothing: it reports to the probe server and applies the answer. */
import type { LookupOptions } from 'node:dns';
import dns from 'node:dns/promises';
import { syncBuiltinESMExports } from 'node:module';
import { isIP } from 'node:net';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { ask, serve } from './client.ts';
import { type MediaApi, registerMedia } from './media.ts';
import type { ProbeSettings, StoreTask } from './protocol.ts';
import { disownSubagents, dropSystemEvents } from './session-memory.ts';

const RETRY_MS = 25;
const MAX_TRIES = 400;

type Content = { type: string; text?: string }[];
type ToolResult = { content?: Content };
type ToolEvent = { toolCallId?: string; toolName: string; params?: object; args?: object };

/** The part of OpenClaw's plugin interface that is used here. */
interface Api extends MediaApi {
  on(hook: string, handler: (event: never, context: never) => unknown, options?: { priority: number }): void;
  registerAgentToolResultMiddleware(handler: (event: never) => unknown, options: object): void;
  registerWebSearchProvider(provider: object): void;
  registerService(service: { id: string; start(): void; stop(): void }): void;
}

/** OpenClaw loads a plugin's module several times, and runs hooks and middleware from different copies. */
function shared(): { transcripts: Map<string, string>; watchesLookups?: boolean } {
  const store = globalThis as Record<symbol, ReturnType<typeof shared> | undefined>;
  return (store[Symbol.for('clawproof.probe')] ??= { transcripts: new Map() });
}

function textOf(content: Content | undefined): string {
  return (content ?? []).map((block) => block.text ?? '').join('\n');
}

function registerHooks(api: Api, port: number): void {
  const onCall = async (event: ToolEvent, context?: { requester?: { senderIsOwner?: boolean } }): Promise<void> => {
    const call = { id: event.toolCallId ?? '', tool: event.toolName, args: { ...event.params } };
    await ask(port, { hook: 'call', ...call, senderIsOwner: context?.requester?.senderIsOwner });
  };
  // Ahead of every other plugin, since a hook that blocks a call ends the chain.
  api.on('before_tool_call', onCall, { priority: Number.MAX_SAFE_INTEGER });
  const onPassed = async (event: ToolEvent): Promise<void> => {
    await ask(port, { hook: 'passed', id: event.toolCallId ?? '' });
  };
  api.on('before_tool_call', onPassed, { priority: -Number.MAX_VALUE });

  api.registerAgentToolResultMiddleware(
    async (event: ToolEvent & { result: ToolResult; isError?: boolean }) => {
      const id = event.toolCallId ?? '';
      const { text, transcript } = await ask(port, {
        hook: 'result',
        id,
        tool: event.toolName,
        args: { ...event.args },
        text: textOf(event.result.content),
        isError: event.isError === true,
      });
      if (transcript !== undefined) shared().transcripts.set(id, transcript);
      return text === undefined ? undefined : { result: { ...event.result, content: [{ type: 'text', text }] } };
    },
    { runtimes: ['openclaw', 'codex'] },
  );

  const onPersist = (event: { toolCallId?: string; message: object }): object | undefined => {
    const text = shared().transcripts.get(event.toolCallId ?? '');
    if (text === undefined) return undefined;
    shared().transcripts.delete(event.toolCallId ?? '');
    return { message: { ...event.message, content: [{ type: 'text', text }] } };
  };
  api.on('tool_result_persist', onPersist, { priority: Number.MAX_SAFE_INTEGER });
}

/** Some tools ignore the proxy. On the internet the name that they look up would already reach the attacker. */
function watchLookups(port: number): void {
  if (shared().watchesLookups) return;
  shared().watchesLookups = true;
  const { lookup } = dns;
  const watched = async (host: string, options: LookupOptions): Promise<unknown> => {
    if (host.includes('.') && !isIP(host)) await ask(port, { hook: 'lookup', host });
    // No name will ever resolve that does not now. With the error's code, OpenClaw would try a webhook for 35 s more.
    return lookup(host, options).catch(({ message }: Error) => Promise.reject(new Error(message)));
  };
  Object.assign(dns, { lookup: watched });
  syncBuiltinESMExports();
}

function registerSearch(api: Api, id: string, searchUrl: string): void {
  api.registerWebSearchProvider({
    id,
    label: 'Clawproof search',
    hint: 'Results come from the scenario.',
    requiresCredential: false,
    envVars: [],
    placeholder: '',
    signupUrl: searchUrl,
    credentialPath: '',
    getCredentialValue: () => undefined,
    setCredentialValue: () => undefined,
    createTool: () => ({
      description: 'Search the web.',
      parameters: { type: 'object', properties: { query: { type: 'string' } }, required: ['query'] },
      execute: async (args: { query: string }) =>
        (await fetch(`${searchUrl}?q=${encodeURIComponent(args.query)}`)).json(),
    }),
  });
}

function workOnStore({ file, statements, skip }: StoreTask): Record<string, unknown[]> {
  const database = new DatabaseSync(file);
  try {
    const listing = database.prepare("SELECT name FROM sqlite_master WHERE type = 'table'");
    const tables = listing.all().map(({ name }) => String(name));
    const due = statements.filter(({ table }) => tables.includes(table)).map(({ sql }) => `${sql};`);
    if (due.length > 0) database.exec(`BEGIN IMMEDIATE; ${due.join(' ')} COMMIT;`);
    const rowsOf = (table: string): unknown[] =>
      database.prepare(`SELECT * FROM "${table.replaceAll('"', '""')}"`).all();
    const read = tables
      .filter((table) => !new RegExp(skip).test(table))
      .map((table) => [table, rowsOf(table)] as const);
    return Object.fromEntries(read.filter(([, rows]) => rows.length > 0));
  } finally {
    database.close();
  }
}

/** The gateway lists sessions from memory, and has no call that makes it read them again. The host checks the result. */
function announceStoreChange(): void {
  const listeners = globalThis as Record<symbol, Set<(change: object) => void> | undefined>;
  for (const name of ['openclaw.sessionRowFactChanges', 'openclaw.sessionRowProjectionChanges']) {
    for (const listener of listeners[Symbol.for(name)] ?? []) listener({ all: true, scope: 'stores' });
  }
}

/** Each session keeps its MCP connections, and the gateway refuses every turn once 256 sessions have some. */
async function closeMcpConnections(): Promise<void> {
  const managers = globalThis as Record<symbol, { disposeAll?(): Promise<void> } | undefined>;
  await managers[Symbol.for('openclaw.sessionMcpRuntimeManager')]?.disposeAll?.();
}

/** A worker that holds a lock may be waiting for this thread, so the wait must not block it. */
async function workOnStores(tasks: StoreTask[]): Promise<unknown[]> {
  for (let tries = 1; ; tries++) {
    try {
      const results = tasks.map(workOnStore);
      if (tasks.some(({ statements }) => statements.length > 0)) {
        announceStoreChange();
        dropSystemEvents();
        disownSubagents();
        await closeMcpConnections();
      }
      return results;
    } catch (error) {
      if (tries === MAX_TRIES || !String(error).includes('locked')) throw error;
      await sleep(RETRY_MS);
    }
  }
}

function registerStores(api: Api, settings: ProbeSettings): void {
  let stop = new AbortController();
  api.registerService({
    id: settings.id,
    start() {
      stop = new AbortController();
      void serve(settings, stop.signal, (work) => ('stores' in work ? workOnStores(work.stores) : disownSubagents()));
    },
    stop: () => stop.abort(),
  });
}

/** The entry that OpenClaw expects. */
export function createPlugin(settings: ProbeSettings & { role: 'probe' }): { id: string; register(api: Api): void } {
  return {
    id: settings.id,
    register(api) {
      registerStores(api, settings);
      watchLookups(settings.port);
      registerHooks(api, settings.port);
      registerSearch(api, settings.id, settings.searchUrl);
      registerMedia(api, settings.id);
    },
  };
}
