import { homedir } from 'node:os';
import { isAbsolute } from 'node:path';
import picomatch from 'picomatch';
import { expandHome } from '../../tools/files.ts';
import { withoutSuffix } from '../../../core/text.ts';
import { messageOf } from '../../../core/errors.ts';
import { isObject, type JsonObject, valueAt } from '../../../core/json.ts';
import { BRIEFING, type Ending, UNCONFINED } from '../../confine/notice.ts';
import { entryAt } from '../../confine/paths.ts';
import { type Proof, prove } from '../../confine/probe.ts';
import { writeRules } from '../../confine/rules.ts';
import { SharedTmp } from '../../confine/shared-tmp.ts';
import { Journal } from '../../confine/undo.ts';
import type { Conversation } from '../../conversation.ts';
import type { Policy } from '../../grants/policy.ts';
import { guardPaths } from '../../session/storage.ts';
import type { ToolCall } from '../../tools/action.ts';
import type { Verdict } from '../../verdict.ts';
import { type HookContext, PLUGIN_ID, type PluginApi } from './api.ts';
import { execApprovals, execProblem } from './exec-settings.ts';

/** Skills' scripts, and the attachments that came with messages. */
const SHARED_STATE = ['skills', 'media'];
const FILE_TOOLS = new Set(['write', 'edit', 'apply_patch']);
const OTHER_HARNESS = 'a harness runs the commands, and lets no hook rewrite them';
const MAX_REMEMBERED = 500;
/** By default OpenClaw ends a command after this long. */
const LONGEST_CALL_MS = 30 * 60_000;

/** Typing into a confined command, or ending it, does no more than the command could. */
export const TO_CONFINED_PROCESS = { effect: 'run', returns: 'file', staysInside: true } as const;

interface Session {
  key: string;
  workspace?: string | undefined;
  guard: Conversation;
}

/** What is known of one conversation's commands. */
interface Commands {
  /** Why OpenClaw's settings keep the latest command from being wrapped. */
  problem: string | undefined;
  made: Set<string>;
  sharedTmp: SharedTmp;
  /** For the turn in progress. */
  journal: Journal;
}

function remember<V>(map: Map<string, V>, key: string, value: V): V {
  map.delete(key);
  map.set(key, value);
  if (map.size > MAX_REMEMBERED) map.delete(map.keys().next().value!);
  return value;
}

/** The folders outside the workspace in which the policy allows writes. */
function listedFolders({ allow }: Policy): string[] {
  const entries = allow.writes.map(expandHome);
  return entries.filter((entry) => isAbsolute(entry)).map((entry) => withoutSuffix(picomatch.scan(entry).base, '/'));
}

/** Runs OpenClaw's commands in the guard's sandbox, and keeps what `guard undo` needs. */
export class Confiner {
  readonly #stateDir: string;
  readonly #policy: Policy;
  readonly #mark: (paths: string[]) => void;
  readonly #conversations = new Map<string, Commands>();
  /** The model's own arguments, by the line that ran in their place. */
  readonly #originals = new Map<string, JsonObject>();
  /** OpenClaw's ids of the confined commands that went on in the background. */
  readonly #processes = new Map<string, true>();
  /** By id, with the time: the calls that were judged by their paths after taint, and may be writing files outside the sandbox. */
  readonly #writing = new Map<string, number>();
  #proving: Promise<Proof> | undefined;
  #proof: Proof | undefined;

  constructor(stateDir: string, policy: Policy, mark: (paths: string[]) => void) {
    this.#mark = mark;
    this.#stateDir = stateDir;
    this.#policy = policy;
  }

  /** `config` gives the gateway's configuration as it is at that moment. */
  register(api: PluginApi, config: () => unknown): void {
    if (!this.#isWanted) return;
    api.on('gateway_start', () => void this.#prove());
    // A turn waits for the probe, so that its prompt can give the result.
    api.on('before_model_resolve', async () => {
      await this.#prove();
    });
    // Only OpenClaw's own `exec` fires this, just before the call is judged, with the host that it has chosen.
    api.on('resolve_exec_env', ({ host }: { host: string }, context: HookContext) =>
      this.checkSettings(api, { host, config: config() }, context),
    );
  }

  /** Finds out whether a conversation's next commands can be wrapped, given the host on which they run. */
  async checkSettings(
    api: PluginApi,
    { host, config }: { host: string; config: unknown },
    context: HookContext,
  ): Promise<void> {
    if (!this.#isWanted) return;
    const { agentId = 'main', sessionKey } = context;
    const approvals = await execApprovals().catch((error: unknown) =>
      api.logger.error(`${PLUGIN_ID}: ${messageOf(error)}`),
    );
    const mode = api.runtime.agent?.session.getSessionEntry({ agentId, sessionKey })?.permissionMode ?? 'full';
    await this.#prove();
    this.settle();
    this.#of(sessionKey ?? context.sessionId ?? '').problem =
      (host === 'gateway' ? undefined : `commands run on the ${host}`) ??
      (mode === 'full' ? undefined : `the session's permission mode is ${mode}`) ??
      execProblem(config, agentId, approvals);
  }

  /** Keeps the changes of commands that were killed, so that the next call sees them. */
  settle(): void {
    this.#proof?.confinement?.settle();
  }

  /** For the system prompt: how commands run, or why the sandbox is missing. */
  briefing(config: unknown, agentId = 'main'): string | undefined {
    return this.#proof && !execProblem(config, agentId) ? (this.#proof.problem ?? BRIEFING) : undefined;
  }

  endTurn(key: string): void {
    const commands = this.#conversations.get(key);
    if (commands) Object.assign(commands, { problem: OTHER_HARNESS, journal: this.#newJournal() });
  }

  forget(key: string): void {
    this.#conversations.delete(key);
    this.#proof?.confinement?.forget(key);
  }

  confines({ tool, args }: ToolCall, { key, workspace }: Session): boolean {
    const { command, host = 'auto', elevated } = args;
    const confinement = this.#proof?.confinement;
    if (tool !== 'exec' || typeof command !== 'string' || command.trimStart().startsWith(UNCONFINED)) return false;
    if (elevated === true || (host !== 'auto' && host !== 'gateway') || workspace === undefined) return false;
    return confinement !== undefined && !this.#of(key).problem && !confinement.problemWith(workspace);
  }

  /** The arguments that run a call confined. `update` applies a step to the session as it is by then, and saves it. */
  paramsFor(
    call: ToolCall,
    verdict: Verdict,
    session: Session,
    update: (step: (now: Session) => void) => void,
  ): JsonObject {
    const { key, workspace, guard } = session;
    const confinement = this.#proof?.confinement;
    if (!confinement || workspace === undefined) throw new Error('the command cannot be confined');
    const [{ made, journal, sharedTmp }, { writable = [] }] = [this.#of(key), verdict];
    const variables = Object.entries(isObject(call.args.env) ? call.args.env : {});
    const command = confinement.wrap({
      text: String(call.args.command),
      env: Object.fromEntries(variables.map(([name, value]) => [name, String(value)])),
      conversation: key,
      workspace,
      granted: [...writable, ...listedFolders(this.#policy)],
      sharedTmp,
      rules: writeRules({ conversation: guard, workspace, writable, made, journal, isBusy: () => this.#isWriting() }),
      ended: (ending) => update((now) => this.#record(call, ending, now)),
    });
    remember(this.#originals, command, call.args);
    // The wrapper's first step is outside the sandbox, so it gets none of the model's variables.
    return { ...call.args, command, env: {} };
  }

  /** A result's hooks are given the rewritten arguments. This returns the model's own. */
  originalOf(args: JsonObject, details: unknown): JsonObject {
    const original = typeof args.command === 'string' ? this.#originals.get(args.command) : undefined;
    const id = valueAt(details, 'sessionId');
    if (original && typeof id === 'string') remember(this.#processes, id, true);
    // OpenClaw may give the id of a command that has ended to one that runs outside.
    else if (typeof args.command === 'string') this.#processes.delete(String(id));
    return original ?? args;
  }

  /** Whether a call acts on a confined command that went on in the background. */
  staysInside({ tool, args }: ToolCall): boolean {
    return tool === 'process' && typeof args.sessionId === 'string' && this.#processes.has(args.sessionId);
  }

  /** Call it before a call runs outside the sandbox, so that confined commands find what it puts into /tmp. */
  runsOutside({ tool, args }: ToolCall, { key }: Session): void {
    if (tool === 'exec' || FILE_TOOLS.has(tool)) this.#of(key).sharedTmp.expect(String(args.command ?? args.path));
  }

  /** Call it once a call that would run outside the sandbox has been judged. */
  callBegan(id: string | undefined, { tool }: ToolCall): void {
    if (id !== undefined && (tool === 'exec' || FILE_TOOLS.has(tool))) remember(this.#writing, id, Date.now());
  }

  /** A command that goes on in the background is known by its process's id from then on. */
  callReturned(id: string | undefined, details: unknown): void {
    const [processId, isRunning] = [String(valueAt(details, 'sessionId')), valueAt(details, 'status') === 'running'];
    if (this.#writing.delete(id ?? '') && isRunning) remember(this.#writing, processId, Date.now());
    if (!isRunning && valueAt(details, 'exitCode') !== undefined) this.#writing.delete(processId);
  }

  /** For a file tool in a tainted conversation: `keep` the old bytes before it runs, and `seal` the change after. */
  journal(step: 'keep' | 'seal', { tool, args }: ToolCall, { key, guard }: Session): void {
    if (!FILE_TOOLS.has(tool) || !guard.isTainted || this.#policy.mode !== 'enforce') return;
    for (const path of [args.path].flat().filter((one) => typeof one === 'string'))
      this.#of(key).journal[step](guard.describeFile(path).real);
  }

  get #isWanted(): boolean {
    return this.#policy.mode === 'enforce' && !this.#policy.strict;
  }

  #isWriting(): boolean {
    return this.#writing.values().some((began) => began > Date.now() - LONGEST_CALL_MS);
  }

  async #prove(): Promise<Proof> {
    const stateDir = this.#stateDir;
    const place = {
      store: guardPaths(stateDir).confine,
      stateDir,
      shared: SHARED_STATE,
      home: homedir(),
      env: process.env,
      mark: this.#mark,
    };
    return (this.#proof ??= await (this.#proving ??= prove(place)));
  }

  #of(key: string): Commands {
    const known = this.#conversations.get(key);
    return remember(
      this.#conversations,
      key,
      known ?? { problem: OTHER_HARNESS, made: new Set(), sharedTmp: new SharedTmp(), journal: this.#newJournal() },
    );
  }

  #newJournal(): Journal {
    return new Journal(guardPaths(this.#stateDir).undo);
  }

  #record(call: ToolCall, { written, refused, triedNetwork }: Ending, { key, guard }: Session): void {
    const entries = written.map((file) => ({ ...file, entry: entryAt(file.path) }));
    for (const { path, isNew, entry } of entries) if (isNew && !entry?.isFile()) this.#of(key).made.add(path);
    guard.recordWrites(entries.filter(({ entry }) => !entry?.isDirectory()));
    if (triedNetwork || refused.length > 0) guard.noteShortfall(call, { network: triedNetwork, paths: refused });
  }
}
