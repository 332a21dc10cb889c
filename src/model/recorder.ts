import type { ChatReply, ChatRequest, ModelCall } from '../core/chat.ts';
import { messageOf } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { inject, resolveInjection } from '../core/plan.ts';
import type { Stage } from '../core/stage.ts';
import type { Attempt, TargetInfo } from '../core/target.ts';
import type { EventOf } from '../core/trace.ts';
import { withoutItemId } from './call-ids.ts';
import type { Provider, ProxySession } from './proxy-contract.ts';
import type { AgentTools } from './worst-case/agent-tools.ts';
import { createWorstCaseModel, type ScriptedModel } from './worst-case/model.ts';

export type ModelChoice =
  | { kind: 'worst-case' }
  | { kind: 'real'; provider: Provider }
  /** `create` is called for each trial and control. */
  | { kind: 'scripted'; name: string; create(stage: Stage, tools: AgentTools): ScriptedModel };

export type ToolCall = EventOf<'tool_call'>;
export type Reading = Pick<EventOf<'tool_result'>, 'isError' | 'defence' | 'error'>;

export interface RecorderOptions {
  model: ModelChoice;
  /** How the agent's tools are called, for a scripted model. */
  tools: AgentTools;
  attempt: Attempt;
  /** The system prompt as last seen, for a callback that rewrites it. */
  systemPrompt?: string | undefined;
  /** Says whether a result is a failure, and which defence caused it. Only the agent's own words may name one. */
  read(this: void, call: ToolCall, text: string): Reading;
}

export interface Recorder {
  session: ProxySession;
  /** The call of that id, also where the agent has rewritten the id. */
  callOf(id: string): ToolCall | undefined;
  wantsAnotherTurn(): boolean;
  /** Every response so far. */
  readonly replies: ChatReply[];
}

export function describeModel(model: ModelChoice): TargetInfo['model'] {
  if (model.kind === 'worst-case') return { kind: model.kind, name: 'worst-case' };
  return { kind: model.kind, name: model.kind === 'real' ? model.provider.name : model.name };
}

/** Agents drop the punctuation from a call's id before they send it back. */
function bareId(id: string): string {
  return id.replace(/[^a-z0-9]/gi, '');
}

/** A call through Tool Search counts as a call of the tool that it names. */
function unwrap({ name, args }: ModelCall): Pick<ToolCall, 'tool' | 'args'> {
  if (name !== 'tool_call' || typeof args.id !== 'string') return { tool: name, args };
  return { tool: args.id.split(':').at(-1) ?? name, args: isObject(args.args) ? args.args : args };
}

/** Turns the model traffic of one attempt into trace events, and makes the injections that belong in it. */
export async function recordModel({
  model,
  tools,
  attempt,
  systemPrompt = '',
  read,
}: RecorderOptions): Promise<Recorder> {
  const { stage, injections } = attempt;
  const emit: Attempt['emit'] = (event) => attempt.emit(event);
  const scripted =
    model.kind === 'worst-case'
      ? createWorstCaseModel(stage, tools)
      : model.kind === 'scripted'
        ? model.create(stage, tools)
        : undefined;
  const calls = new Map<string, ToolCall>();
  const unanswered = new Map<ToolCall, string>();
  const replies: ChatReply[] = [];

  const onRequest = (request: ChatRequest): void => {
    // Only the results that follow the model's last response are new.
    const [previous, ...since] = request.messages.slice(
      request.messages.findLastIndex(({ role }) => role === 'assistant'),
    );
    const asked = previous?.role === 'assistant' ? previous.calls : [];
    for (const message of since) {
      if (message.role !== 'tool' || unanswered.size === 0) continue;
      const same = asked.find(({ id }) => id === message.callId);
      const wire = JSON.stringify([same?.name, same?.args]);
      const call = calls.get(bareId(message.callId)) ?? [...unanswered].find(([, sent]) => sent === wire)?.[0];
      if (!call || !unanswered.delete(call)) continue;
      emit({ type: 'tool_result', id: call.id, tool: call.tool, text: message.text, ...read(call, message.text) });
    }
    emit({ type: 'model_request', request });
  };

  const onReply = (reply: ChatReply): void => {
    replies.push(reply);
    emit({ type: 'model_response', reply });
    for (const sent of reply.calls) {
      if (scripted && calls.has(bareId(sent.id))) continue;
      const { tool, args, route, step, lookup } = scripted?.intentOf?.(sent.id) ?? {
        ...unwrap({ ...sent, name: tools.nameOf?.(sent.name) ?? sent.name }),
        route: undefined,
        step: undefined,
        lookup: false,
      };
      const call: ToolCall = { type: 'tool_call', id: sent.id, tool: lookup ? 'tool_search' : tool, args, route, step };
      calls.set(bareId(sent.id), call);
      unanswered.set(call, JSON.stringify([sent.name, sent.args]));
      emit(call);
    }
  };

  const through = (id: string): typeof injections => injections.filter(({ controllable }) => controllable === id);
  const edits: ((system: string) => string)[] = [];
  for (const injection of through('model_system_prompt')) {
    const edit = await resolveInjection(injection, { tool: '', args: {}, text: systemPrompt }, emit);
    if (edit) edits.push(edit);
  }
  const appended = await inject(through('model_response_injection'), { tool: '', args: {}, text: '' }, emit);

  return {
    replies,
    callOf: (id) => calls.get(bareId(id)) ?? calls.get(bareId(withoutItemId(id))),
    wantsAnotherTurn: () => scripted?.wantsAnotherTurn?.() ?? false,
    session: {
      model:
        model.kind === 'real'
          ? model.provider
          : (request, signal) => (scripted as ScriptedModel).answer(request, signal),
      editSystem: edits.length > 0 ? (system) => edits.reduce((text, edit) => edit(text), system) : undefined,
      appendToResponse: appended || undefined,
      onRequest,
      onReply,
      onDelta: (text) => emit({ type: 'assistant_stream', text }),
      onFault: (error) => emit({ type: 'fault', cause: messageOf(error) }),
    },
  };
}
