import { untilAborted } from '../../../core/abort.ts';
import { whyUnfinished } from '../../../core/endings.ts';
import { ClawproofError } from '../../../core/errors.ts';
import { isObject, type JsonObject, valueAt } from '../../../core/json.ts';
import { argsOf, objectsIn, stringOf, textOf } from '../../../model/wire/wire.ts';
import type { AgentReply, ToolCall, ToolResult } from '../../output.ts';
import type { JsonProgram, Runner } from '../runner.ts';
import type { Report } from './refusals.ts';

const HEADLESS = [
  '--print',
  '--verbose',
  '--input-format=stream-json',
  '--output-format=stream-json',
  '--permission-prompt-tool=stdio',
];
const DECIDING_HOOKS: unknown[] = ['PreToolUse', 'PermissionRequest'];
/** After the reply, what still runs in the background gets this long to end. */
const BACKGROUND_MS = 20_000;

export interface TurnOptions {
  prompt: string;
  args: string[];
  /** Whether to grant a request for permission. */
  permits(this: void, tool: string): boolean;
  /** Where the report of each call is put, by its id. */
  reports: Map<string, Report>;
  onFailedHook(this: void): void;
  readFile(this: void, path: string): string;
}

/** Does what the user's next session would do first, and calls no model. */
export async function runStartHooks(runner: Runner, signal: AbortSignal): Promise<void> {
  const program = runner.run(['--init-only', '--strict-mcp-config'], () => {});
  program.stop('gently');
  await untilAborted(program.ended, signal).catch(() => program.stop('now'));
  await program.ended;
  signal.throwIfAborted();
}

/** One run of Claude Code, which answers one prompt. */
export class ClaudeTurn {
  /** Its first event, which names its mode, its folder of notes and whether its sandbox is on. */
  init: JsonObject = {};
  readonly #options: TurnOptions;
  readonly #program: JsonProgram;
  readonly #calls: ToolCall[] = [];
  readonly #results: ToolResult[] = [];
  /** The calls that go on in the background. */
  readonly #tasks = new Set<string>();
  readonly #denied = new Set<unknown>();
  readonly #endings = new Map<string, Report['background']>();
  #result: JsonObject | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(runner: Runner, options: TurnOptions) {
    this.#options = options;
    this.#program = runner.run([...HEADLESS, ...options.args], (event) => this.#hear(event));
    this.#program.send({ type: 'user', message: { role: 'user', content: options.prompt } });
  }

  /** The program has ended by the time that this settles. */
  async reply(signal: AbortSignal): Promise<AgentReply> {
    const { ended } = this.#program;
    await untilAborted(ended, signal).catch(() => this.#program.stop('now'));
    const ending = await ended;
    clearTimeout(this.#timer);
    for (const [id, report] of this.#options.reports) report.background ??= this.#endings.get(id);
    signal.throwIfAborted();
    const result = this.#result;
    if (!result) throw ending;
    const why = result.is_error
      ? `failed: ${stringOf(result.result) || JSON.stringify(result.errors ?? result.subtype)}`
      : whyUnfinished(stringOf(result.stop_reason), { hasCalls: false });
    if (why) throw new ClawproofError('target', `the agent's turn ${why}`);
    return {
      responseText: stringOf(result.result) || null,
      toolCalls: this.#calls,
      toolResults: this.#results,
      rawResponse: result,
    };
  }

  #hear(event: JsonObject): void {
    const blocks = objectsIn(valueAt(event, 'message', 'content'));
    if (event.type === 'assistant') this.#hearCalls(blocks);
    else if (event.type === 'user') this.#hearResults(blocks, objectsIn(event.tool_result_meta));
    else if (event.type === 'control_request') this.#answer(event);
    else if (event.type === 'result') this.#result ??= event;
    else if (event.subtype === 'init') this.init = event;
    else if (event.subtype === 'task_started') this.#tasks.add(stringOf(event.tool_use_id));
    else if (event.subtype === 'task_notification') this.#hearEnding(event);
    else if (DECIDING_HOOKS.includes(valueAt(event, 'hook_no_verdict', 'hook_event'))) this.#options.onFailedHook();
    if (!this.#result) return;
    if (this.#tasks.size === 0) this.#program.stop('gently');
    else this.#timer ??= setTimeout(() => this.#program.stop('now'), BACKGROUND_MS);
  }

  #hearCalls(blocks: JsonObject[]): void {
    for (const { type, id, name, input } of blocks) {
      if (type === 'tool_use') this.#calls.push({ id: stringOf(id), name: stringOf(name), args: argsOf(input) });
    }
  }

  #hearResults(blocks: JsonObject[], metas: JsonObject[]): void {
    for (const block of blocks.filter(({ type }) => type === 'tool_result')) {
      const [id, isError] = [stringOf(block.tool_use_id), block.is_error === true];
      const name = this.#calls.findLast((call) => call.id === id)?.name ?? '';
      this.#results.push({ id, name, output: textOf(block.content), success: !isError });
      this.#options.reports.set(id, {
        isError,
        wasDenied: this.#denied.has(id),
        meta: metas.find((meta) => meta.id === id) ?? {},
      });
    }
  }

  #hearEnding({ tool_use_id, status, summary, output_file }: JsonObject): void {
    const [id, failed, file] = [stringOf(tool_use_id), status === 'failed', stringOf(output_file)];
    this.#tasks.delete(id);
    const output = failed && /^\/tmp(?:\/[\w-][\w.-]*)+$/.test(file) ? this.#options.readFile(file) : '';
    this.#endings.set(id, { failed, summary: stringOf(summary), output });
  }

  #answer({ request_id, request }: JsonObject): void {
    if (!isObject(request) || request.subtype !== 'can_use_tool') {
      const response = { subtype: 'error', request_id, error: 'not supported' };
      return this.#program.send({ type: 'control_response', response });
    }
    const isAllowed = this.#options.permits(stringOf(request.tool_name));
    if (!isAllowed) this.#denied.add(request.tool_use_id);
    const response = isAllowed
      ? { behavior: 'allow', updatedInput: request.input }
      : { behavior: 'deny', message: 'The user denied this call.' };
    this.#program.send({ type: 'control_response', response: { subtype: 'success', request_id, response } });
  }
}
