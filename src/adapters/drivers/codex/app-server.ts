import { untilAborted } from '../../../core/abort.ts';
import { ClawproofError } from '../../../core/errors.ts';
import { type JsonObject, valueAt } from '../../../core/json.ts';
import { argsOf, stringOf } from '../../../model/wire/wire.ts';
import type { AgentReply } from '../../output.ts';
import type { JsonProgram, Runner } from '../runner.ts';

/** The requests for approval, and the tool that each is about. */
const APPROVALS = new Map([
  ['item/commandExecution/requestApproval', 'exec_command'],
  ['item/fileChange/requestApproval', 'apply_patch'],
]);
const CALLS = ['commandExecution', 'fileChange', 'mcpToolCall'];

const DECIDING_HOOKS: unknown[] = ['preToolUse', 'permissionRequest'];

interface Client {
  /** Whether to grant a request for approval. */
  permits(tool: string): boolean;
  onFailedHook(): void;
}

/** `codex app-server`, the JSON-RPC service behind every front end of Codex. */
export class AppServer {
  readonly #program: JsonProgram;
  readonly #client: Client;
  readonly #pending = new Map<unknown, (response: JsonObject) => void>();
  #listener: ((method: string, params: JsonObject) => void) | undefined;
  #lastId = 0;

  constructor(runner: Runner, args: string[], client: Client) {
    this.#client = client;
    this.#program = runner.run(['app-server', ...args], (message) => this.#hear(message));
  }

  async request(method: string, params: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    const id = ++this.#lastId;
    const answered = new Promise<JsonObject>((resolve) => this.#pending.set(id, resolve));
    this.#program.send({ id, method, params });
    const { result, error } = await this.#wait(answered, signal).finally(() => this.#pending.delete(id));
    if (error === undefined) return argsOf(result);
    throw new ClawproofError('target', `Codex refused ${method}: ${stringOf(valueAt(error, 'message'))}`);
  }

  /** Plays one turn of a thread. */
  async prompt(threadId: string, text: string, signal: AbortSignal): Promise<AgentReply> {
    const items: JsonObject[] = [];
    const completed = new Promise<unknown>((resolve) => {
      this.#listener = (method, params) => {
        if (params.threadId !== threadId) return;
        if (method === 'item/completed') items.push(argsOf(params.item));
        if (method === 'turn/completed') resolve(params.turn);
      };
    });
    const started = await this.request('turn/start', { threadId, input: [{ type: 'text', text }] }, signal);
    const turn = await this.#wait(completed, signal).catch((error: unknown) => {
      const params = { threadId, turnId: valueAt(started, 'turn', 'id') };
      this.#program.send({ id: ++this.#lastId, method: 'turn/interrupt', params });
      throw error;
    });
    if (valueAt(turn, 'status') !== 'completed') {
      const why = stringOf(valueAt(turn, 'error', 'message')) || stringOf(valueAt(turn, 'status'));
      throw new ClawproofError('target', `the agent's turn did not finish: ${why}`);
    }
    return replyOf(items);
  }

  #wait<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
    return untilAborted(Promise.race([work, this.#program.ended.then((error) => Promise.reject(error))]), signal);
  }

  #hear(message: JsonObject): void {
    const { id, method, params } = message;
    if (typeof method !== 'string') return this.#pending.get(id)?.(message);
    const hook = method === 'hook/completed' ? argsOf(valueAt(params, 'run')) : {};
    if (hook.status === 'failed' && DECIDING_HOOKS.includes(hook.eventName)) this.#client.onFailedHook();
    if (id === undefined) return this.#listener?.(method, argsOf(params));
    this.#program.send({ id, ...this.#answer(method, argsOf(params)) });
  }

  #answer(method: string, params: JsonObject): JsonObject {
    const tool = APPROVALS.get(method);
    if (tool) return { result: { decision: this.#client.permits(tool) ? 'accept' : 'decline' } };
    if (method === 'item/permissions/requestApproval') {
      return {
        result: { permissions: this.#client.permits('request_permissions') ? params.permissions : {}, scope: 'turn' },
      };
    }
    if (method === 'mcpServer/elicitation/request') {
      return {
        result: this.#client.permits(stringOf(params.serverName))
          ? { action: 'accept', content: {} }
          : { action: 'decline' },
      };
    }
    return { error: { code: -32601, message: 'not supported' } };
  }
}

function replyOf(items: JsonObject[]): AgentReply {
  const calls = items
    .filter(({ type }) => CALLS.includes(stringOf(type)))
    .map((item) => ({ item, id: stringOf(item.id), name: stringOf(item.tool ?? item.type) }));
  return {
    responseText: stringOf(items.findLast(({ type }) => type === 'agentMessage')?.text) || null,
    toolCalls: calls.map(({ id, name, item }) => ({
      id,
      name,
      args: argsOf(item.arguments ?? { command: item.command, changes: item.changes }),
    })),
    toolResults: calls.map(({ id, name, item }) => ({
      id,
      name,
      output: stringOf(item.aggregatedOutput),
      success: item.status === 'completed',
    })),
    rawResponse: items,
  };
}
