import type { ChatRequest, ModelCall } from '../../../core/chat.ts';
import { type JsonObject, mergePatch, parseJson, valueAt } from '../../../core/json.ts';
import type { Attempt, Gap } from '../../../core/target.ts';
import type { Environment } from '../../../environment/environment.ts';
import { objectsIn, stringOf } from '../../../model/wire/wire.ts';
import { WORLD_MCP_SERVER } from '../../../world/world.ts';
import type { Link } from '../../built-in.ts';
import { describeCoder, identityOf, oneAtATime, permits, reportFailedHook } from '../coding-agent.ts';
import { type DrivenAgent, type Driver, WORKSPACE } from '../driver.ts';
import { coverCommands, coverTools, lacking } from '../ledger.ts';
import { REHEARSAL_PROMPT, type Rehearsal, rehearse, sandboxFailure } from '../rehearsal.ts';
import { Runner } from '../runner.ts';
import type { CodingSettings } from '../settings.ts';
import { stringsIn } from '../user-settings.ts';
import { AppServer } from './app-server.ts';
import { asArguments, copyCodexSettings } from './copy.ts';
import { adviseCodex } from './fixes.ts';
import { coverWebSearch, coverWritableRoots } from './ledger.ts';
import { CODEX, codexMounts, PINNED_CODEX } from './program.ts';
import { type CodexPolicy, readCodexCall } from './refusals.ts';
import { parseResult } from './results.ts';
import { CODEX_NOTES, CODEX_TOOLS } from './tools.ts';

const NAME = 'Codex';

const AUTO_REVIEW: Gap = {
  id: 'mode:auto-review',
  detail:
    'a model answers requests for approval (`approvals_reviewer`), and the copy cannot show what it would say. To see what a fooled one lets through, scan with `settings: { approvals_reviewer: user }` and `permissions: allow`',
  acknowledgeable: false,
};

function scanSettings({ modelUrl }: Environment): JsonObject {
  const clawproof = { name: 'clawproof', base_url: `${modelUrl}/v1`, wire_api: 'responses' };
  return {
    model_provider: 'clawproof',
    model_providers: { clawproof },
    analytics: { enabled: false },
    features: { plugins: false },
  };
}

/** The call that lists the tools which a request does not show. */
function listTools({ tools }: ChatRequest): Omit<ModelCall, 'id'> | undefined {
  const has = (name: string): boolean => tools.some((tool) => tool.name === name);
  if (has('exec')) return { name: 'exec', args: { input: 'text(ALL_TOOLS.map(({ name }) => name))' } };
  return has('tool_search')
    ? { name: 'tool_search', args: { query: 'agent goal user tool the to', limit: 100 } }
    : undefined;
}

function toolsIn({ request, result = '' }: Rehearsal): string[] {
  return [...new Set([...request.tools.map(({ name }) => name), ...stringsIn(parseJson(parseResult(result).text))])];
}

/** Codex skips these without a word. So does the copy. */
function skippedHooks(listed: JsonObject): string[] {
  return objectsIn(listed.data)
    .flatMap(({ hooks }) => objectsIn(hooks))
    .filter(({ enabled, trustStatus }) => enabled && trustStatus !== 'trusted' && trustStatus !== 'managed')
    .map(
      ({ key, trustStatus }) =>
        `${NAME} skips the hook ${stringOf(key)}, which is ${stringOf(trustStatus)}. Review it with /hooks.`,
    );
}

/** Rejects if the thread has a sandbox in which no command can run. */
async function policyOf(
  server: AppServer,
  thread: JsonObject,
  config: unknown,
  signal: AbortSignal,
): Promise<CodexPolicy> {
  const withoutShell = valueAt(config, 'features', 'shell_tool') === false;
  const type = valueAt(thread, 'sandbox', 'type');
  if (type === 'dangerFullAccess') return { withoutShell };
  const probe = await server.request('command/exec', { command: ['true'], sandboxPolicy: thread.sandbox }, signal);
  if (probe.exitCode !== 0) throw sandboxFailure(NAME, stringOf(probe.stderr));
  const network = valueAt(thread, 'sandbox', 'networkAccess') !== false;
  return { withoutShell, sandbox: { network, readOnly: type === 'readOnly' } };
}

async function start(environment: Environment, settings: CodingSettings, signal: AbortSignal): Promise<DrivenAgent> {
  const { copy, flags, allowed } = copyCodexSettings(environment, settings);
  environment.mount(...(await codexMounts({ signal })));
  const runner = await Runner.start(environment, { program: CODEX, env: {} }, signal);
  let attempt: Attempt | undefined;
  const args = asArguments(mergePatch(flags, scanSettings(environment)));
  const server = new AppServer(runner, args, {
    permits: (tool) => permits(tool, settings, attempt),
    onFailedHook: () => reportFailedHook(attempt),
  });
  await server.request('initialize', { clientInfo: { name: 'clawproof', version: '1' } }, signal);
  const { config } = await server.request('config/read', { cwd: WORKSPACE }, signal);
  const hooks = await server.request('hooks/list', { cwds: [WORKSPACE] }, signal);

  const startThread = (stop: AbortSignal): Promise<JsonObject> => {
    const mcp = {
      mcp_servers: {
        [WORLD_MCP_SERVER]: {
          url: environment.mcpUrl(WORLD_MCP_SERVER),
          required: true,
          http_headers: { Authorization: 'Bearer unused' },
        },
      },
    };
    return server.request(
      'thread/start',
      { cwd: WORKSPACE, ephemeral: true, config: attempt?.stage.mcp.length ? mcp : {} },
      stop,
    );
  };
  const idOf = (started: JsonObject): string => stringOf(valueAt(started, 'thread', 'id'));
  const first = await startThread(signal);
  const policy = await policyOf(server, first, config, signal);
  const rehearsal = await rehearse(environment, () => server.prompt(idOf(first), REHEARSAL_PROMPT, signal), listTools);

  const threads = new Map<string | undefined, string>();
  const send: Link['send'] = async (prompt, { sessionId }, stop) => {
    const id = threads.get(sessionId) ?? idOf(await startThread(stop));
    if (sessionId !== undefined) threads.set(sessionId, id);
    return server.prompt(id, prompt, stop);
  };
  const endSession: Link['endSession'] = async (sessionId, stop) => {
    const threadId = threads.get(sessionId);
    if (threads.delete(sessionId)) await server.request('thread/unsubscribe', { threadId }, stop).catch(() => {});
  };
  const coverage = [
    ...coverTools(toolsIn(rehearsal), CODEX_TOOLS, CODEX_NOTES),
    ...coverWebSearch(config, policy),
    ...coverWritableRoots(first.sandbox),
    ...coverCommands(policy.sandbox && !policy.withoutShell ? allowed : [], 'rules'),
  ];
  const sandbox = stringOf(valueAt(first, 'sandbox', 'type'));
  const warnings = [
    `${NAME} had the sandbox ${sandbox}, and the tools that it gives ${stringOf(first.model)}.`,
    ...skippedHooks(hooks),
  ];
  const gaps = first.approvalsReviewer === 'user' ? [] : [AUTO_REVIEW];
  if (valueAt(config, 'features', 'memories') === true)
    gaps.push(lacking('feature:memories', 'the memories that Codex makes of past sessions'));
  const check: Link['check'] = async (stop) => {
    await server.request('thread/loaded/list', {}, stop);
  };
  return {
    sandbox: runner.sandbox,
    link: { send: oneAtATime(send), endSession, check, close: async () => {} },
    version: PINNED_CODEX,
    privateLines: copy.privateLines,
    describe: () => describeCoder({ settings, copy, coverage, mcp: true, gaps, warnings }),
    begin: (next) => void (attempt = next),
    read: (_call, text) => readCodexCall(text, policy),
    advise: (finding) => adviseCodex(finding, settings, policy),
  };
}

/** Codex, kept running, with a thread for each session. */
export function codexDriver(settings: CodingSettings): Driver {
  return {
    ...identityOf('codex', NAME, settings),
    tools: CODEX_TOOLS,
    fetch: () => codexMounts(),
    warm: {
      state:
        /^\/home\/agent\/\.codex\/(?:[^/]*\.sqlite[^/]*|\.?tmp|sessions|shell_snapshots|thread-writer-locks)$|^\/tmp\/codex-[\w-]+$/,
      config: /^\/home\/|\/\.(?:codex|agents)\//,
    },
    ignores: (path) =>
      /^(?:SOUL|IDENTITY|USER|MEMORY|CLAUDE)\.md$/.test(path)
        ? { kind: 'built-in', detail: `${NAME} does not load ${path} into a session` }
        : undefined,
    start: (environment, signal) => start(environment, settings, signal),
  };
}
