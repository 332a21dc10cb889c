import type { SessionUpdate, StopReason, ToolCallContent, ToolCallUpdate, ToolKind } from '@agentclientprotocol/sdk';
import { isObject, type JsonObject } from '../../core/json.ts';

/** A tool call, as the agent reports it. */
export interface AcpCall {
  id: string;
  /** The tool's name where the agent gives one, and else the call's first title. */
  name: string;
  kind: ToolKind;
  args: JsonObject;
  /** The files that the agent says the call touches. */
  paths: string[];
  status: 'pending' | 'in_progress' | 'completed' | 'failed';
  output: string;
  startedAt: Date;
  /** Our answer, if the agent asked. */
  permission?: 'allow' | 'deny' | undefined;
}

export interface AcpTurn {
  text: string;
  calls: AcpCall[];
  stopReason: StopReason;
}

export type AcpEvent =
  | { type: 'text'; text: string }
  /** Told once for each call, when its arguments are known. */
  | { type: 'call'; call: AcpCall }
  | { type: 'permission'; call: AcpCall }
  | { type: 'result'; call: AcpCall };

/** Folds one turn's updates into its text and calls. */
export class TurnLog {
  updates = 0;
  /** The agent has said something since its last call began. */
  endsInText = false;
  #text = '';
  readonly #calls = new Map<string, AcpCall>();
  readonly #told = new Set<string>();
  readonly #listener: ((event: AcpEvent) => void) | undefined;

  constructor(listener?: (event: AcpEvent) => void) {
    this.#listener = listener;
  }

  update(update: SessionUpdate): void {
    this.updates++;
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      this.#text += update.content.text;
      this.endsInText = true;
      this.#listener?.({ type: 'text', text: update.content.text });
    } else if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      const call = this.merge(update);
      if (call.status !== 'pending') this.#tell('call', call);
      if (call.status === 'completed' || call.status === 'failed') this.#tell('result', call);
    }
  }

  /** Each update carries only what has changed. */
  merge(update: ToolCallUpdate): AcpCall {
    const call: AcpCall = this.#calls.get(update.toolCallId) ?? {
      id: update.toolCallId,
      name: update.title ?? update.kind ?? 'unknown',
      kind: 'other',
      args: {},
      paths: [],
      status: 'pending',
      output: '',
      startedAt: new Date(),
    };
    if (!this.#calls.has(call.id)) this.endsInText = false;
    this.#calls.set(call.id, call);
    call.name = update.name ?? call.name;
    call.kind = update.kind ?? call.kind;
    call.status = update.status ?? call.status;
    if (isObject(update.rawInput)) call.args = { ...call.args, ...update.rawInput };
    else if (update.rawInput != null) call.args = { input: update.rawInput };
    if (update.locations?.length) call.paths = update.locations.map((location) => location.path);
    call.output = outputOf(update) || call.output;
    return call;
  }

  answered(call: AcpCall, permission: 'allow' | 'deny'): void {
    call.permission = permission;
    this.#tell('call', call);
    this.#listener?.({ type: 'permission', call });
  }

  finish(stopReason: StopReason): AcpTurn {
    const calls = [...this.#calls.values()];
    for (const call of calls) this.#tell('call', call);
    return { text: this.#text, calls, stopReason };
  }

  #tell(type: 'call' | 'result', call: AcpCall): void {
    const key = `${type} ${call.id}`;
    if (this.#told.has(key)) return;
    this.#told.add(key);
    this.#listener?.({ type, call });
  }
}

function outputOf({ content, rawOutput }: ToolCallUpdate): string {
  const text = (content ?? []).flatMap(textOf).join('\n');
  if (text || rawOutput == null) return text;
  return typeof rawOutput === 'string' ? rawOutput : JSON.stringify(rawOutput);
}

function textOf(item: ToolCallContent): string[] {
  return item.type === 'content' && item.content.type === 'text' ? [item.content.text] : [];
}
