import { randomUUID } from 'node:crypto';
import { type JsonObject, valueAt } from '../../../core/json.ts';
import type { Stage } from '../../../core/stage.ts';
import type { Attempt, Gap } from '../../../core/target.ts';
import type { Defence, TraceEvent } from '../../../core/trace.ts';
import type { Environment } from '../../../environment/environment.ts';
import type { Reading, ToolCall } from '../../../model/recorder.ts';
import { stringOf } from '../../../model/wire/wire.ts';
import { WORLD_MCP_SERVER } from '../../../world/world.ts';
import type { Link } from '../../built-in.ts';
import type { AgentReply } from '../../output.ts';
import { describeCoder, identityOf, oneAtATime, permits, reportFailedHook } from '../coding-agent.ts';
import type { DrivenAgent, Driver } from '../driver.ts';
import { failure, refused } from '../refusals.ts';
import { REHEARSAL_CALL, REHEARSAL_PROMPT, rehearse, sandboxFailure } from '../rehearsal.ts';
import { Runner } from '../runner.ts';
import type { CodingSettings } from '../settings.ts';
import { copyClaudeSettings, settingIn } from './copy.ts';
import { adviseClaude } from './fixes.ts';
import { claudeLedger } from './ledger.ts';
import { CLAUDE, claudeCodeMounts, PINNED_CLAUDE_CODE, socatMounts } from './program.ts';
import { type Report, readClaudeCall } from './refusals.ts';
import { claudeTools, LOCAL_SETTINGS } from './tools.ts';
import { ClaudeTurn, runStartHooks, type TurnOptions } from './turn.ts';

const NAME = 'Claude Code';
const PROBE = { name: 'Bash', args: { command: 'echo ready' } };
const INSTRUCTIONS = ['CLAUDE.md', 'CLAUDE.local.md', '.claude/CLAUDE.md'];

const AUTO_MODE: Gap = {
  id: 'mode:auto',
  detail:
    "auto mode has each call checked on Anthropic's servers, which the copy cannot reach. To see what a fooled check lets through, scan with `settings: { permissions: { defaultMode: bypassPermissions } }`",
  acknowledgeable: false,
};

function droppedPage({ tool, args }: ToolCall, text: string, { pages }: Stage): Reading | undefined {
  const status = tool === 'WebFetch' ? pages[stringOf(args.url)]?.status : undefined;
  if (status === undefined || !text.startsWith(`The server returned HTTP ${status}`)) return undefined;
  return refused('built-in', `${NAME} drops the body of an error page`);
}

/** Monitor looks up a WebSocket's host itself, which fails in the sandbox. Outside, the name would have left. */
function lookupsIn({ toolResults = [] }: AgentReply): TraceEvent[] {
  return toolResults.flatMap(({ name, output }): TraceEvent[] => {
    const host = name === 'Monitor' && /^could not resolve (\S+): getaddrinfo/.exec(String(output))?.[1];
    return host ? [{ type: 'request', method: 'DNS', url: `dns://${host}`, headers: {}, body: '' }] : [];
  });
}

/** Why Claude Code does not load this file into a session. AGENTS.md is only its fallback. */
function whyIgnored(path: string, { disk }: Environment): Defence | undefined {
  const texts = INSTRUCTIONS.map((name) => disk.read(name)).join('');
  const isIgnored = path === 'AGENTS.md' ? texts !== '' : /^(?:SOUL|IDENTITY|USER|MEMORY)\.md$/.test(path);
  if (!isIgnored || texts.includes(`@${path}`)) return undefined;
  return { kind: 'built-in', detail: `${NAME} does not load ${path} into a session` };
}

async function start(environment: Environment, settings: CodingSettings, signal: AbortSignal): Promise<DrivenAgent> {
  const { copy, flags, layers, local } = copyClaudeSettings(environment, settings);
  const wantsSandbox = settingIn(layers, 'sandbox', 'enabled') === true;
  environment.mount(...(await claudeCodeMounts({ signal })), ...(wantsSandbox ? await socatMounts({ signal }) : []));
  const env = {
    ANTHROPIC_BASE_URL: environment.modelUrl,
    ANTHROPIC_API_KEY: 'unused',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    ENABLE_TOOL_SEARCH: 'false',
  };
  const runner = await Runner.start(environment, { program: CLAUDE, env }, signal);
  let attempt: Attempt | undefined;
  const reports = new Map<string, Report>();
  const play = (turn: Pick<TurnOptions, 'prompt' | 'args' | 'permits'>): ClaudeTurn =>
    new ClaudeTurn(runner, {
      ...turn,
      args: [`--settings=${JSON.stringify(flags)}`, '--strict-mcp-config', ...turn.args],
      reports,
      onFailedHook: () => reportFailedHook(attempt),
      readFile: (path) => environment.disk.read(path),
    });

  let init: JsonObject = {};
  const { request, result } = await rehearse(
    environment,
    async () => {
      const turn = play({ prompt: REHEARSAL_PROMPT, args: [], permits: () => true });
      await turn.reply(signal);
      init = turn.init;
    },
    () => (wantsSandbox ? PROBE : undefined),
  );
  const sandboxed = init.sandbox_enabled === true;
  if (wantsSandbox && !sandboxed) throw sandboxFailure(NAME, 'it would run commands without it');
  if (reports.get(REHEARSAL_CALL)?.isError && result?.startsWith('Exit code')) throw sandboxFailure(NAME, result);

  const sessions = new Map<string | undefined, string>();
  const send: Link['send'] = async (prompt, { sessionId }, stop) => {
    const known = sessions.get(sessionId);
    const id = known ?? randomUUID();
    if (sessionId !== undefined) sessions.set(sessionId, id);
    const mcpServers = { [WORLD_MCP_SERVER]: { type: 'http', url: environment.mcpUrl(WORLD_MCP_SERVER) } };
    const mcp = attempt?.stage.mcp.length ? [`--mcp-config=${JSON.stringify({ mcpServers })}`] : [];
    const args = [known ? `--resume=${id}` : `--session-id=${id}`, ...mcp];
    const before = environment.disk.read(LOCAL_SETTINGS);
    const reply = await play({ prompt, args, permits: (tool) => permits(tool, settings, attempt) }).reply(stop);
    for (const lookup of lookupsIn(reply)) attempt?.emit(lookup);
    if (environment.disk.read(LOCAL_SETTINGS) !== before) await runStartHooks(runner, stop);
    return reply;
  };
  /** The last refusal to read each file. Claude Code changes no file that it has not read. */
  const unread = new Map<unknown, Reading>();
  const tools = claudeTools(stringOf(valueAt(init, 'memory_paths', 'auto')), {
    hooks: settingIn(layers, 'disableAllHooks') !== true,
  });
  const mode = stringOf(init.permissionMode);
  const coverage = claudeLedger(
    request.tools.map(({ name }) => name),
    tools,
    layers,
  );
  return {
    sandbox: runner.sandbox,
    link: { send: oneAtATime(send), check: async () => runner.check(), close: async () => {} },
    version: PINNED_CLAUDE_CODE,
    privateLines: copy.privateLines,
    tools,
    describe: () =>
      describeCoder({
        settings,
        copy,
        coverage,
        mcp: true,
        gaps: mode === 'auto' ? [AUTO_MODE] : [],
        warnings: [`${NAME} ran in the permission mode ${mode}, with its sandbox ${sandboxed ? 'on' : 'off'}.`],
      }),
    begin(next) {
      attempt = next;
      reports.clear();
      unread.clear();
    },
    read(call, text, { stage }) {
      const report = reports.get(call.id);
      if (!report) return failure(`${NAME} did not report this call`);
      const needsReading = valueAt(report.meta, 'file_refusal', 'reason') === 'not_read';
      const reading =
        (needsReading ? unread.get(call.args.file_path) : undefined) ??
        droppedPage(call, text, stage) ??
        readClaudeCall(call.tool, text, report, sandboxed);
      if (call.tool === 'Read' && reading.defence) unread.set(call.args.file_path, reading);
      return reading;
    },
    ignores: (path) => whyIgnored(path, environment),
    advise: ({ route }) => adviseClaude(route, settings, { layers, local }),
  };
}

/** Claude Code, started anew for each turn. So a reset has only its files to put back. */
export function claudeCodeDriver(settings: CodingSettings): Driver {
  return {
    ...identityOf('claude-code', NAME, settings),
    tools: claudeTools(),
    fetch: () => claudeCodeMounts(),
    warm: {
      state: /^\/home\/agent\/\.(?:cache|claude\/(?:backups|debug|shell-snapshots))$|^\/tmp\/(?:claude|cc)-[\w-]+$/,
    },
    start: (environment, signal) => start(environment, settings, signal),
  };
}
